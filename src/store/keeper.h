/* A thread that syncs the journal and beats the lock, so that a slow disk never holds up leasing.
 */
#pragma once

#include "journal.h"
#include "lock.h"

typedef struct keeper keeper;

/* Borrows both. */
keeper *keeper_start(results_lock *lock, journal *records);

/* Reports the first failure so far. With `now`, does a round of its own first. */
bool keeper_check(keeper *self, bool now, bluff_error *err);

void keeper_stop(keeper *self);
