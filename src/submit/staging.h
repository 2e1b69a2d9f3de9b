/* A sweep on its way to being run from snapshots, one for each wave of its models. */
#pragma once

#include "bluff/backend.h"
#include "waves.h"

/* Start it with the first group set. It owns the plans and the waves. */
typedef struct {
    const char *sweep_path, *results;
    const bluff_resources *resources;
    bool is_dry_run;
    bluff_plan *plan;

    bluff_plan *earlier; /* What the results hold, without its questions; or NULL. */
    waves *waves;
} staging;

/* Checks all that a run would, with no weights downloaded, and lays out the waves. */
bool staging_check(staging *self, waves_limits limits, bluff_error *err);

/* Fetches the next wave, and gives the path of its snapshot, for g_free. */
char *staging_next(staging *self, bluff_error *err);

void staging_clear(staging *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(staging, staging_clear)

/* Refuses results that a run is writing, or that a job is queued for: their snapshot and weights
 * must stay as they are. */
bool staging_check_no_job(const staging *self, bluff_error *err);

/* Whether a run that ended with `status` went through all its wave, even if with failures. */
bool staging_ran_through(const staging *self, double status);
