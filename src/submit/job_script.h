/* The job script: a template from slurm/ with the requests put in, and then slurm/job.sh. */
#pragma once

#include "bluff/plan.h"

/* `block` is a checked "slurm" block. The paths in it and `results_path` are absolute. For g_free.
 */
char *job_script_write(const bluff_plan *plan, const cJSON *block, const char *results_path,
                       bluff_error *err);

/* False if the block names a file of the user's. */
bool job_script_is_shipped(const cJSON *block);
