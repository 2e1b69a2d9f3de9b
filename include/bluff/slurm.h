/* A sweep's "slurm" block. */
#pragma once

#include "bluff/json.h"

#define BLUFF_DRAIN_SECONDS 120

/* Accepts NULL. */
bool bluff_slurm_check(const cJSON *block, bluff_error *err);

/* A time limit in any of Slurm's forms: infinite for none, NaN if it is malformed. */
double bluff_slurm_seconds(const char *time);
