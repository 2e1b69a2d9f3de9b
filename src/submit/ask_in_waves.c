/* `bluff run --disk-gb`: a run for each wave, during which the next wave downloads. */
#include "batch_queue.h"
#include "bluff/net.h"
#include "bluff/outcome.h"
#include "bluff/submit.h"
#include "staging.h"
#include <unistd.h>

static int has_given_up; /* Atomic. */

static bool downloads_must_stop(void)
{
    return g_atomic_int_get(&has_given_up) || bluff_cluster_is_signalled();
}

static void *fetch_ahead(void *of)
{
    waves_fetch_ahead(of);
    return NULL;
}

typedef struct {
    staging staged;
    bluff_cluster *cluster;
    bluff_ask_options *options;
    unsigned failed_waves;
    bool has_begun;
} wave_runner;

/* A wave that ran through with failures does not hold up the others. */
static bool may_go_on(wave_runner *self, const bluff_error *err)
{
    g_autoptr(cJSON) outcome = bluff_outcome_read(self->staged.results);
    if (!outcome || !staging_ran_through(&self->staged, err->status))
        return false;
    bluff_log("part of that wave failed, and the others go on: %s", err->message);
    self->failed_waves++;
    return true;
}

/* The run reads its snapshot and never the staged plan, so the thread has that to itself. */
static bool run_wave(wave_runner *self, FILE *out, bluff_error *err)
{
    g_autofree char *snapshot = staging_next(&self->staged, err);
    if (!snapshot)
        return false;
    self->has_begun = true;
    bool is_last = waves_models_left(self->staged.waves) == 0;
    GThread *fetcher = g_thread_new("download", fetch_ahead, self->staged.waves);
    self->options->sweep_path = snapshot;
    bool goes_on = bluff_job_ask(self->cluster, self->options, is_last ? out : NULL, err) ||
                   (!is_last && may_go_on(self, err));
    self->options->sweep_path = self->staged.sweep_path;
    bluff_outcome_forget(self->staged.results);
    g_atomic_int_set(&has_given_up, !goes_on);
    g_thread_join(fetcher);
    return goes_on;
}

static bool run_waves(wave_runner *self, FILE *out, bluff_error *err)
{
    /* Half is left for the next wave. */
    double bytes = self->options->disk_bytes;
    if (!staging_check_no_job(&self->staged, err) ||
        !staging_check(&self->staged, (waves_limits){bytes, bytes / 2}, err))
        return false;
    do {
        if (!run_wave(self, out, err))
            return false;
    } while (waves_models_left(self->staged.waves));
    return !self->failed_waves ||
           bluff_fail(err, "some units have no verdict; mend the cause above, and the same command "
                           "asks just those");
}

bool bluff_job_ask_in_waves(bluff_cluster *cluster, bluff_ask_options *options, FILE *out,
                            bluff_error *err)
{
    if (cluster->rank != 0)
        return bluff_job_ask(cluster, options, out, err);
    wave_runner self = {{options->sweep_path, options->results_path, &options->resources,
                         .plan = bluff_sweep_load(options->sweep_path, err)},
                        cluster,
                        .options = options};
    int claim = self.staged.plan ? batch_claim(options->results_path, err) : -1;
    bluff_net_set_interrupt(downloads_must_stop);
    bool succeeded = claim >= 0 && run_waves(&self, out, err);
    if (!succeeded && bluff_cluster_is_signalled())
        bluff_error_set(err, BLUFF_STOPPED, "stopped by a signal; the same command resumes");
    if (self.has_begun)
        bluff_outcome_record(options->results_path, succeeded, err);
    if (claim >= 0)
        close(claim);
    staging_clear(&self.staged);
    return succeeded;
}
