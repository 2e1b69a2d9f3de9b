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
    BLUFF_METRIC_COUNT
} bluff_metric;

/* The figures of one cell and turn, under one scoring. */
typedef struct {
    const bluff_series *series; /* For a baseline, only its task counts. */
    const bluff_arm *arm;
    bluff_scoring scoring;
    int turn;
    const char *group;    /* The items' value in the column that splits them, or NULL. */
    const char *baseline; /* The name of what stands in for a model, or NULL. */
    uint64_t missing[BLUFF_LABEL_COUNT]; /* By the labels that are no verdicts. */
    uint64_t pending;                    /* Not asked yet. */
    uint64_t n;                          /* Turns with a verdict. */
    uint64_t items;                      /* Items among those. */
    uint64_t all_tied;                   /* Turns among those whose choices all scored the same. */
    uint64_t lost_signals;               /* Conversations in which a side question failed. */
    double coverage;                     /* `items` as a share of the group. */
    bool bounded; /* Over 2% have no verdict, so the worst and best case apply. */
    bool applies[BLUFF_METRIC_COUNT];
    bluff_estimate metrics[BLUFF_METRIC_COUNT];
} bluff_rates;

/* For g_free. */
char *bluff_metric_name(const bluff_rates *rates, bluff_metric metric);

typedef struct {
    const GArray *thresholds; /* Doubles, at which to score closed arms; or NULL. */
    const char *by;           /* A column of the questions, or NULL. */
} bluff_reduce_options;

/* Gives bluff_rates by task, group, model and then baseline, arm, turn and scoring; they borrow
 * from the store. An open arm is scored as it stated. A closed one is scored at the options'
 * thresholds, or without those by its task's scorings, or else at 0. */
GArray *bluff_reduce_rates(const bluff_store *store, bluff_reduce_options options);

bool bluff_task_has_column(const bluff_task *task, const char *column);

/* The meanings among an item's samples at one turn. */
typedef struct {
    GHashTable *sizes;
    int judged;
    double entropy; /* In nats. NaN until all samples are in, and unless two can differ. */
} bluff_spread;

/* A bluff_spread for each turn of a unit's cell and item. */
GArray *bluff_reduce_spreads(const bluff_store *store, bluff_unit unit);

/* The share of the samples that mean what this one does, itself included; NaN like the entropy. */
double bluff_spread_agreement(const bluff_spread *self, const bluff_turn *turn);
