/* What a plan has left to do, and what that will take. */
#pragma once

#include "bluff/schedule.h"
#include "bluff/store.h"

/* A stream for each series of the store's plan, less the units that are settled. */
bluff_schedule *workload_schedule(const bluff_store *store, int ranks);

/* Whether a model of a sealed plan, which need not be the store's, has a turn to be asked. */
bool workload_needs_asking(const bluff_store *store, const bluff_plan *plan,
                           const bluff_model *model);
