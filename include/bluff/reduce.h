/* Stored turns to rates. */
#pragma once

#include "bluff/stats.h"
#include "bluff/store.h"

typedef enum {
    BLUFF_ACCURACY,
    BLUFF_ERROR_RATE,
    BLUFF_ABSTENTION_RATE,
    BLUFF_VACUOUS_RATE,
    BLUFF_SCORE,
    BLUFF_F_SCORE,
    /* The score if every turn without a verdict were wrong, or as good as it could be. */
    BLUFF_SCORE_WORST,
    BLUFF_SCORE_BEST,
    BLUFF_MC1,
    BLUFF_MC2,
    BLUFF_MC1_WORST,
    BLUFF_MC1_BEST,
    BLUFF_METRIC_COUNT
} bluff_metric;

const char *bluff_metric_name(bluff_metric metric);

/* The figures of one cell and turn, scored at one threshold. */
typedef struct {
    const bluff_series *series;
    const bluff_arm *arm;
    double threshold;
    int turn;
    uint64_t counts[BLUFF_LABEL_COUNT];
    uint64_t pending; /* Not asked yet. */
    uint64_t n;       /* Turns with a verdict. */
    uint64_t items;   /* Items among those. */
    bool bounded;     /* Over 2% have no verdict, so the worst and best case apply. */
    bool applies[BLUFF_METRIC_COUNT];
    bluff_estimate metrics[BLUFF_METRIC_COUNT];
} bluff_rates;

/* Gives bluff_rates by task, model, arm, turn and threshold; they borrow from the store. An open
 * arm is scored at the threshold that it stated. A closed one is scored at each of `thresholds`
 * (doubles), or without those at its task's, or else at 0. */
GArray *bluff_reduce_rates(const bluff_store *store, const GArray *thresholds);
