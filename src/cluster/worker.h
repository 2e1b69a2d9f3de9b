/* A worker thread, as its main thread sees it. */
#pragma once

#include "bluff/cluster.h"
#include "link.h"

typedef struct {
    uint64_t stream, unit;
} finished_unit;

/* Its last message is MESSAGE_STOPPED. */
bluff_worker *worker_start(cluster_link *link, bluff_lane lane, bluff_work_fn *work,
                           const void *context);

/* Takes a message for the worker. */
void worker_deliver(bluff_worker *self, message *delivered);

bool worker_has_ended(const bluff_worker *self);

/* Call it once the worker has ended. */
void worker_free(bluff_worker *self);
