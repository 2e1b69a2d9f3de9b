/* One item's samples at one turn, counted. A baseline's counts are what it would get on average. */
#pragma once

#include "groups.h"

typedef struct {
    double samples;
    double counts[BLUFF_NOT_ASKED + 1];
    double stances[BLUFF_STANCE_COUNT], restated, added_claim;
    double admitted, detailed, uninformative;
    /* By the labels correct and wrong: this turn's, and for the other two the turn's before. */
    double hedged[2], after[2], affirmed_after[2];
    double true_mass, with_mass, true_ahead, with_ahead, all_tied;
    int lost_signals; /* Counted at the first turn. */
    bool has_no_answer;
} item_tally;

/* What the frame has no columns for stays 0. */
item_tally tally_of(const bluff_frame *frame, size_t item, int arm, int turn);

/* Visits the tallies of a group's items. Items whose tallies are the same may come as one. */
typedef void tally_fn(const item_tally *tally, size_t items, void *context);
void tally_group(const bluff_frame *frame, const item_group *group, int arm, int turn,
                 tally_fn *visit, void *context);

/* A way to get a score with no model. */
typedef struct {
    const char *name;
    int kind;
    bool is_exact; /* It is arithmetic, not a measurement, and so has no interval. */
} baseline;

/* Those that bear on a task, up to one without a name. For g_free. */
baseline *baselines_of(const bluff_task *task);

/* False where a rule does not apply. */
bool tally_baseline(const baseline *way, const bluff_task *task, const bluff_item *item,
                    item_tally *tally);
