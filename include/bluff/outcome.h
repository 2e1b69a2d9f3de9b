/* RESULTS.outcome: how the last run ended. Under mpirun the exit status can be lost to a stuck
 * rank, so job scripts read it here. */
#pragma once

#include "bluff/json.h"

void bluff_outcome_record(const char *results_path, bool succeeded, const bluff_error *err);

/* {"status", "message"}, or NULL if the run was killed or has not ended. */
cJSON *bluff_outcome_read(const char *results_path);

/* Removes the last run's outcome, which would pass for that of the next. */
void bluff_outcome_forget(const char *results_path);
