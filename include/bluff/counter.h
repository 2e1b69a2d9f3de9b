/* Counting, for all items in one pass, the documents that mention a subject and those that state a
 * fact. Words are compared as words.h folds them. */
#pragma once

#include "bluff/corpus.h"
#include "bluff/questions.h"

#define BLUFF_SUBJECT_COUNT "subject_count"
#define BLUFF_FACT_COUNT "fact_count"

typedef struct {
    uint64_t subject, fact;
} bluff_count;

/* All that counts depend on, apart from the corpus: the window, and each item's names and answers.
 * A fact is stated where an answer lies beside a name, with at most `window` words between them.
 * Refuses an item without a `subject`. */
cJSON *bluff_counter_describe(const GPtrArray *items, int window, bluff_error *err);

typedef struct bluff_counter bluff_counter;

bluff_counter *bluff_counter_new(const cJSON *description);

/* Adds one, at most, to each count. There is a bluff_count for each item. */
void bluff_counter_add(bluff_counter *self, const bluff_document *document, bluff_count *counts);

void bluff_counter_free(bluff_counter *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bluff_counter, bluff_counter_free)
