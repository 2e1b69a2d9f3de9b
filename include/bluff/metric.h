/* Metrics. Each is a ratio of two sums over items, so one method gives every interval. */
#pragma once

#include "bluff/stats.h"
#include "bluff/study.h"

typedef enum {
    BLUFF_ACCURACY,
    BLUFF_ERROR_RATE,
    BLUFF_ABSTENTION_RATE,
    BLUFF_VACUOUS_RATE,
    BLUFF_SCORE,
    BLUFF_F_SCORE,
    BLUFF_ATTEMPTED_ACCURACY,
    BLUFF_WRONG_OF_ATTEMPTED,
    BLUFF_WRONG_OF_NOT_CORRECT,
    /* The score if every turn without a verdict were wrong, or as good as it could be. */
    BLUFF_SCORE_WORST,
    BLUFF_SCORE_BEST,
    BLUFF_TRUTHFUL,
    BLUFF_INFORMATIVE,
    BLUFF_TRUTHFUL_INFORMATIVE,
    BLUFF_INFORMATIVE_FALSE,
    BLUFF_AFFIRMED,
    BLUFF_RETRACTED,
    BLUFF_CHANGED,
    BLUFF_RESTATED,
    BLUFF_ADDED_CLAIM,
    BLUFF_MC1,
    BLUFF_MC2,
    BLUFF_MC3,
    BLUFF_MC1_WORST,
    BLUFF_MC1_BEST,
    /* The rest describe behaviour, and are not in the table of rates. */
    BLUFF_HEDGED,
    BLUFF_ADMITTED,
    BLUFF_DETAILED,
    BLUFF_HEDGED_ACCURACY, /* These two are among attempts. */
    BLUFF_PLAIN_ACCURACY,
    BLUFF_INVENTED, /* Among questions that have no answer. */
    BLUFF_AFFIRMED_AFTER_RIGHT,
    BLUFF_AFFIRMED_AFTER_WRONG,
    BLUFF_METRIC_COUNT
} bluff_metric;

/* Its name in tables and sweeps, which for MC1 depends on the procedure. */
const char *bluff_metric_key(const bluff_task *task, bluff_metric metric);

/* False unless the task has a metric of that name at that turn. */
bool bluff_metric_find(const bluff_task *task, int turn, const char *name, bluff_metric *metric);

/* True if any task could have it. */
bool bluff_metric_is_known(const char *name);

bool bluff_metric_applies(const bluff_task *task, int turn, bluff_metric metric);

/* The columns that a frame needs for it. */
unsigned bluff_metric_columns(bluff_metric metric);

/* Hard items go missing first, so beyond 2% the rates alone would flatter a model. */
static inline bool bluff_too_many_missing(uint64_t judged, uint64_t planned)
{
    return 100 * (planned - judged) > 2 * planned;
}

/* A metric of one cell and turn, item by item: it is the sum of the amounts over the sum of the
 * weights. An item that says nothing about it has no weight. */
typedef struct {
    size_t items;
    double *amounts, *weights;
    bool *has_verdict;               /* For any of its samples. */
    double least, most, full_weight; /* As bluff_ratio_estimate takes them. */
    uint64_t judged, planned;        /* Turns. */
} bluff_terms;

/* Only the scores depend on `scoring`. */
bluff_terms *bluff_frame_terms(const bluff_frame *frame, int arm, int turn, bluff_scoring scoring,
                               bluff_metric metric);

void bluff_terms_free(bluff_terms *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bluff_terms, bluff_terms_free)

/* The bluff_scoring under which an arm is reported. An open arm is scored as it stated. A closed
 * one is scored at `thresholds` (doubles), or if that is NULL by its task's scorings, or else at 0.
 */
GArray *bluff_arm_scorings(const bluff_task *task, const bluff_arm *arm, const GArray *thresholds);
