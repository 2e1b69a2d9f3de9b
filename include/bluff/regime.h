/* What a model may read as it answers. Passages are retrieved as a sweep is loaded, and kept in the
 * columns of its items, so that workers, snapshots and results need no corpus. */
#pragma once

#include "bluff/plan.h"

/* In both open-book regimes, for an item with answers: whether what is shown has one of them. */
#define BLUFF_ANSWER_SHOWN "answer_shown"

/* Under retrieval: the passages, best first, each {text, score, file, line, has_answer}. They
 * stand for {context}, and the item's own column of that name stays as it is. */
#define BLUFF_RETRIEVED "retrieved"

/* "closed-book", "open-book" (with the item's own context) or "retrieval". */
const char *bluff_series_regime(const bluff_series *series);

/* A sentence on what an open-book task shows, for g_free; NULL if there is nothing to say. */
char *bluff_task_describe_regime(const bluff_task *task);
