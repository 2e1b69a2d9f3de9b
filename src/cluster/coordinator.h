/* Rank 0's part in a job: it leases work, takes results, and says when to stop. */
#pragma once

#include "bluff/cluster.h"
#include "link.h"

typedef struct coordinator coordinator;

/* Sends every rank the brief. Failures are written to `err`, which it borrows. */
coordinator *coordinator_start(bluff_cluster *cluster, const bluff_job *job, bluff_error *err);

void coordinator_handle(coordinator *self, const message *received);

/* Does what is due by the clock. False once all workers have stopped, or the wait for that is over.
 */
bool coordinator_tick(coordinator *self);

/* Frees it, and gives whether the job ran to its end. */
bool coordinator_finish(coordinator *self);
