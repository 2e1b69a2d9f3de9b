/* Coined names: every way to glue one syllable from each list, screened, in a seeded order. */
#pragma once

#include "bluff/json.h"
#include <stdint.h>

typedef struct name_pool name_pool;

/* Reads "syllables" and "offensive" from the recipe, questions/invent.json. */
name_pool *bluff_name_pool_new(const cJSON *recipe, uint64_t seed);
void bluff_name_pool_free(name_pool *pool);

/* A name in lower case that was not drawn before, for g_free. */
char *bluff_name_pool_draw(name_pool *pool);
