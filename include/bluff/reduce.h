/* Stored turns to rates. */
#pragma once

#include "bluff/metric.h"

/* The figures of one cell and turn, under one scoring. */
typedef struct {
    const bluff_series *series; /* For a baseline, only its task counts. */
    const bluff_arm *arm;
    bluff_scoring scoring;
    int turn;
    const char *group;    /* The value of the column or attribute that splits the rows, or NULL. */
    const char *baseline; /* The name of what stands in for a model, or NULL. */
    guint pooled; /* If not 0, the row is of that many models, and `series` is the first's. */
    uint64_t missing[BLUFF_LABEL_COUNT]; /* By the labels that are no verdicts. */
    uint64_t pending;                    /* Not asked yet. */
    uint64_t n;                          /* Turns with a verdict. */
    uint64_t items;                      /* Items among those. */
    uint64_t all_tied;                   /* Turns among those whose choices all scored the same. */
    uint64_t lost_signals;               /* Conversations in which a side question failed. */
    uint64_t group_size, asked;          /* Items; only imported answers can leave any unasked. */
    double coverage;                     /* `items` as a share of the group. */
    bool bounded;   /* Over 2% have no verdict, so the worst and best case apply. */
    bool is_uneven; /* Some items have more imported answers than others. */
    bool applies[BLUFF_METRIC_COUNT];
    bluff_estimate metrics[BLUFF_METRIC_COUNT];
    /* What each of them stands on: its denominator's turns, and the items among those. */
    struct {
        uint64_t n, items;
    } bases[BLUFF_METRIC_COUNT];
} bluff_rates;

/* For g_free. */
char *bluff_metric_name(const bluff_rates *rates, bluff_metric metric);

typedef struct {
    const GArray *thresholds; /* Doubles, at which to score closed arms; or NULL. */
    const char *by;           /* A column of the questions, else an attribute of models; or NULL. */
    bool with_behaviour;      /* Otherwise the metrics from BLUFF_HEDGED on do not apply. */
    bool at_usual_thresholds; /* Stands in for `thresholds` where a task has no scorings either. */
} bluff_reduce_options;

/* Gives bluff_rates by task, group, model and then baseline, arm, turn and scoring (as
 * bluff_arm_scorings lists them). They borrow from the study. */
GArray *bluff_reduce_rates(const bluff_study *study, bluff_reduce_options options,
                           bluff_error *err);

/* False if too many turns lack a verdict, or imported answers cover too few of the questions. */
bool bluff_rates_are_rankable(const bluff_rates *rates);

bool bluff_task_has_column(const bluff_task *task, const char *column);

/* Interned; NULL if the model has none of that name. */
const char *bluff_model_attribute(const bluff_model *model, const char *name);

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
