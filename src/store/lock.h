/* One writer for each results file. flock settles it on one host, but may not reach other nodes, so
 * the holder also keeps rewriting the lock file: a heartbeat. */
#pragma once

#include "bluff/error.h"

enum { HEARTBEAT_SECONDS = 2 };

typedef struct results_lock results_lock;

/* Refuses if a live job holds it. Telling that one on another host is dead takes some seconds. */
results_lock *lock_acquire(const char *path, bluff_error *err);

/* Fails if another job has taken the lock over. */
bool lock_beat(results_lock *self, bluff_error *err);

void lock_release(results_lock *self);
