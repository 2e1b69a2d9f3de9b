/* What a plan has left to do, and what that will take. */
#pragma once

#include "bluff/schedule.h"
#include "bluff/store.h"

/* A stream for each series of a plan, less the units that are settled but for a model judge.
 * Without `may_ask`, it has only those whose stored replies are to be judged. */
bluff_schedule *bluff_workload_schedule(const bluff_store *store, const bluff_plan *plan, int ranks,
                                        bool may_ask);

/* Whether a unit's stored replies call for a turn that has not been tried. */
bool bluff_workload_has_next_turn(const bluff_store *store, const bluff_series *series,
                                  uint64_t index);

/* Whether all of a series' units are settled. It need not be of the store's plan. */
bool bluff_workload_is_done(const bluff_store *store, const bluff_series *series);

/* Whether a model of a sealed plan, which need not be the store's, has a turn to be asked. */
bool bluff_workload_needs_asking(const bluff_store *store, const bluff_plan *plan,
                                 const bluff_model *model);
