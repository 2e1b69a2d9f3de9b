/* `bluff submit`. */
#include "bluff/submit.h"
#include "batch_queue.h"
#include "bluff/file.h"
#include "bluff/outcome.h"
#include "bluff/prepare.h"
#include "bluff/refusals.h"
#include "job_script.h"
#include "staging.h"
#include <math.h>
#include <unistd.h>

enum { FIRST_POLL_MS = 500, LONGEST_POLL_MS = 30 * 1000 };

typedef struct {
    const bluff_submit_options *options;
    char *results; /* Absolute. */
    staging staged;
    cJSON *block;
    char *script;
    unsigned failed_waves;
} submission;

static void submission_clear(submission *self)
{
    staging_clear(&self->staged);
    cJSON_Delete(self->block);
    g_free(self->results);
    g_free(self->script);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(submission, submission_clear)

static cJSON *merge_blocks(const cJSON *of_sweep, const char *sweep_path, const cJSON *of_flags)
{
    cJSON *block = of_sweep ? cJSON_Duplicate(of_sweep, true) : cJSON_CreateObject();
    if (!job_script_is_shipped(block)) {
        g_autofree char *folder = g_path_get_dirname(sweep_path);
        g_autofree char *path = bluff_file_resolve(folder, bluff_json_text(block, "template"));
        bluff_json_put_last(block, "template", cJSON_CreateString(path));
    }
    g_auto(GStrv) first = bluff_json_strings(bluff_json_get(block, "options"));
    cJSON *options = bluff_json_from_strings(first);
    const cJSON *further = bluff_json_get(of_flags, "options"), *each;
    cJSON_ArrayForEach (each, further)
        cJSON_AddItemToArray(options, cJSON_Duplicate(each, true));
    cJSON_ArrayForEach (each, of_flags)
        bluff_json_put_last(block, each->string, cJSON_Duplicate(each, true));
    bluff_json_put_last(block, "options", options);
    return block;
}

static double limit_bytes(const submission *self)
{
    return 1e9 * bluff_json_number(self->block, "disk_gb", INFINITY);
}

/* The job gets its keys from this environment, unless a template of the user's sets them. */
static bool check_keys(const submission *self, bluff_error *err)
{
    if (self->options->is_dry_run || !job_script_is_shipped(self->block))
        return true;
    for (guint i = 0; i < self->staged.plan->models->len; i++) {
        const bluff_model *model = self->staged.plan->models->pdata[i];
        if (model->hosting != BLUFF_IN_ENGINE && !bluff_backend_check_key(model, err))
            return bluff_prepare_fail_in(model, err);
    }
    return true;
}

static bool check_and_size(submission *self, bluff_error *err)
{
    return check_keys(self, err) &&
           staging_check(&self->staged, (waves_limits){limit_bytes(self), limit_bytes(self)}, err);
}

static void wait_for_job(const char *results)
{
    for (gulong pause_ms = FIRST_POLL_MS;; pause_ms = MIN(pause_ms * 9 / 8, LONGEST_POLL_MS)) {
        g_auto(batch_job) job = batch_look(results);
        if (job.phase == BATCH_ENDED)
            return;
        g_usleep(pause_ms * 1000);
    }
}

static bool check_no_job(const submission *self, bluff_error *err)
{
    if (isinf(limit_bytes(self)))
        return staging_check_no_job(&self->staged, err);
    g_auto(batch_job) job = batch_look(self->results);
    if (job.phase == BATCH_ENDED)
        return staging_check_no_job(&self->staged, err);
    bluff_log("waiting for job %s, to go on with the next wave", job.id);
    wait_for_job(self->results);
    return true;
}

static bool submit_wave(submission *self, FILE *out, bluff_error *err)
{
    g_autofree char *snapshot = staging_next(&self->staged, err);
    g_autofree char *id = snapshot ? batch_submit(self->results, self->script, err) : NULL;
    if (!id)
        return false;
    fprintf(out, "%s\n", id);
    fflush(out);
    bluff_log("job %s is submitted; follow it with `bluff status %s`", id,
              self->options->results_path);
    return true;
}

/* A wave that ran through with failures does not hold up the others. */
static bool await_wave(submission *self, bluff_error *err)
{
    bluff_log("%u more model%s to be fetched once it ends; keep this command running, or give it "
              "again later",
              waves_models_left(self->staged.waves),
              waves_models_left(self->staged.waves) == 1 ? " is" : "s are");
    wait_for_job(self->results);
    g_autoptr(cJSON) outcome = bluff_outcome_read(self->results);
    g_autofree char *log = batch_path(self->results, "log");
    double status = bluff_json_number(outcome, "status", BLUFF_STOPPED);
    if (!staging_ran_through(&self->staged, status))
        return bluff_fail(err,
                          "the job ended before its wave was done; see %s, and the same command "
                          "goes on",
                          log);
    if (status != BLUFF_OK)
        bluff_log("part of that wave failed, and the others go on; see %s", log);
    self->failed_waves += status != BLUFF_OK;
    return true;
}

static bool submit_all(submission *self, FILE *out, bluff_error *err)
{
    if (!check_no_job(self, err) || !check_and_size(self, err) || !submit_wave(self, out, err))
        return false;
    while (waves_models_left(self->staged.waves))
        if (!await_wave(self, err) || !submit_wave(self, out, err))
            return false;
    /* The last wave's job answers only for its own models, so nothing else would say so. */
    return !self->failed_waves ||
           bluff_fail(err,
                      "the last wave is submitted, but %u before it left units without a verdict; "
                      "mend the cause, and the same command asks just those",
                      self->failed_waves);
}

/* As `bluff plan`, it does without models that are merely out of reach. */
static bool print_script(submission *self, FILE *out, bluff_error *err)
{
    if (!check_and_size(self, err)) {
        if (bluff_refusals_blame_sweep(err))
            return false;
        bluff_log("not checked: %s", err->message);
    }
    fputs(self->script, out);
    return true;
}

bool bluff_job_submit(const bluff_submit_options *options, FILE *out, bluff_error *err)
{
    g_autofree char *here = g_get_current_dir();
    g_auto(submission) self = {options, .results = bluff_file_resolve(here, options->results_path)};
    self.staged =
        (staging){options->sweep_path, self.results, &options->resources, options->is_dry_run,
                  .plan = bluff_sweep_load(options->sweep_path, err)};
    if (!self.staged.plan)
        return false;
    if (g_str_has_suffix(self.results, "/") || g_file_test(self.results, G_FILE_TEST_IS_DIR))
        return bluff_refuse(err, "\"%s\" is a folder; name a file, as in results.h5", self.results);
    self.block = merge_blocks(self.staged.plan->slurm, options->sweep_path, options->slurm);
    if (!(self.script = job_script_write(self.staged.plan, self.block, self.results, err)))
        return false;
    if (options->is_dry_run)
        return print_script(&self, out, err);
    int claim = batch_try(self.script, err) ? batch_claim(self.results, err) : -1;
    if (claim < 0)
        return false;
    bool submitted = submit_all(&self, out, err);
    close(claim);
    return submitted;
}
