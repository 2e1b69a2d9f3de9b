/* One item's samples at one turn, counted. A baseline's counts are what it would get on average. */
#pragma once

#include "bluff/reduce.h"

typedef struct {
    double counts[BLUFF_LABEL_COUNT];
    double stances[BLUFF_STANCE_COUNT], restated, added_claim;
    double true_mass, with_mass, true_ahead, with_ahead, all_tied;
    int lost_signals; /* Counted at the first turn. */
} item_tally;

/* Fills in one tally for each of the task's turns. */
void tally_stored(const bluff_store *store, bluff_unit unit, item_tally *tallies);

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
