/* Seeded questions about things that do not exist. */
#pragma once

#include "bluff/questions.h"
#include <stdint.h>

/* No more questions than this come from one seed. The screened names outnumber it. */
#define BLUFF_INVENT_LIMIT 1000000

typedef struct bluff_inventor bluff_inventor;

/* `kinds` are names such as "mountain", in any order, or NULL for all. They take turns. */
bluff_inventor *bluff_inventor_new(uint64_t seed, char *const *kinds, bluff_error *err);
void bluff_inventor_free(bluff_inventor *inventor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bluff_inventor, bluff_inventor_free)

/* The next question, as one object of a question file. It depends only on the seed, the kinds and
 * the number of calls before, of which there must be fewer than BLUFF_INVENT_LIMIT. No name comes
 * twice. */
cJSON *bluff_inventor_next(bluff_inventor *inventor);
