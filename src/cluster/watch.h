/* Rank 0's watch over its workers: taking work from those that are frozen or slow, and noticing
 * when nobody is left. It reads no clock. */
#pragma once

#include "bluff/error.h"
#include "bluff/schedule.h"

typedef struct watch watch;

/* Borrows the schedule. */
watch *watch_new(bluff_schedule *schedule, int ranks, int stall_seconds);
void watch_free(watch *self);

/* Notes that a worker has been heard from. */
void watch_hear(watch *self, int worker);

/* A worker that has stalled should get no work until it is heard from. */
bool watch_is_silent(const watch *self, int worker);

/* Lets time pass. Fails once the job has long had no worker that could go on. */
bool watch_advance(watch *self, double seconds, bluff_error *err);
