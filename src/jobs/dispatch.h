/* Rank 0's side of asking: which unit goes out next, and what becomes of each attempt.
 *
 * A lease on a hosted model is leave for exactly one request. Retries and follow-ups come back
 * here, so that concurrency, rates and the budget hold in one place, whatever the number of ranks.
 */
#pragma once

#include "bluff/backend.h"
#include "bluff/cluster.h"
#include "bluff/store.h"

typedef struct dispatcher dispatcher;

/* Schedules what the store's plan still lacks. Borrows the store. */
dispatcher *dispatcher_new(bluff_store *store, int ranks);
void dispatcher_free(dispatcher *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dispatcher, dispatcher_free)

/* All of a job but its brief and its stall time. */
bluff_job dispatcher_job(dispatcher *self);

/* Leaves out a model, by its index. */
void dispatcher_drop_model(dispatcher *self, guint model);

bool dispatcher_ran_out_of_money(const dispatcher *self);
