/* Rank 0's side of asking: which unit goes out next, and what becomes of each attempt.
 *
 * A lease on a hosted model is leave for exactly one request. Retries and follow-ups come back
 * here, so that concurrency, rates and the budget hold in one place, whatever the number of ranks.
 */
#pragma once

#include "bluff/run.h"
#include "bluff/store.h"

typedef struct dispatcher dispatcher;

/* Schedules what a plan still lacks or, without `may_ask`, just the verdicts. Borrows both. */
dispatcher *dispatcher_new(bluff_store *store, const bluff_plan *plan, int ranks, bool may_ask);
void dispatcher_free(dispatcher *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dispatcher, dispatcher_free)

/* All of a job but its brief and its stall time. */
bluff_job dispatcher_job(dispatcher *self);

/* Leaves out a model, by its index. */
void dispatcher_drop_model(dispatcher *self, guint model);

/* Keeps each node's models within its memory. Logs and leaves out those that fit on none, and those
 * that keep crashing their ranks. */
void dispatcher_fit(dispatcher *self, const bluff_cluster *cluster,
                    const bluff_ask_options *options);

/* Afterwards: forgets the earlier crashes of the models that have worked this time. */
void dispatcher_acquit(const dispatcher *self, const char *results_path);

/* Keeps RESULTS.progress up to date from now on. */
void dispatcher_publish(dispatcher *self, const char *results_path);

bool dispatcher_ran_out_of_money(const dispatcher *self);
