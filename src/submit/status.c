/* `bluff status`. */
#include "batch_queue.h"
#include "bluff/outcome.h"
#include "bluff/progress.h"
#include "bluff/submit.h"
#include "bluff/text.h"
#include "traces.h"
#include <math.h>

static double number(const cJSON *json, const char *key)
{
    return bluff_json_number(json, key, 0);
}

static bool is_state(const cJSON *json, const char *state)
{
    return g_strcmp0(bluff_json_text(json, "state"), state) == 0;
}

/* An empty object before there are results. */
static cJSON *read_counts(const char *path, bool is_alive, bluff_error *err)
{
    if (!traces_have_results(path))
        return cJSON_CreateObject();
    cJSON *counts = is_alive || traces_progress_holds(path) ? bluff_progress_file_read(path) : NULL;
    if (counts)
        return counts;
    g_autoptr(bluff_store) store = NULL;
    if (!traces_read_results(path, &store, err))
        return NULL;
    return store ? bluff_progress_file_count(store) : cJSON_CreateObject();
}

static double sum_of(const cJSON *counts, const char *key)
{
    const cJSON *models = bluff_json_get(counts, "models"), *model;
    double sum = 0;
    cJSON_ArrayForEach (model, models)
        sum += number(model, key);
    return sum;
}

/* Gives the state, and says more in `detail`. */
static const char *state_after_run(const char *path, const cJSON *counts, GString *detail)
{
    g_autoptr(cJSON) outcome = bluff_outcome_read(path);
    bool is_whole = sum_of(counts, "units") && sum_of(counts, "done") == sum_of(counts, "units");
    if (number(outcome, "status") != BLUFF_OK) {
        const char *message = bluff_json_text(outcome, "message");
        g_string_assign(detail, message ? message : "");
        return number(outcome, "status") == BLUFF_STOPPED ? "stopped" : "failed";
    }
    if (is_whole && (outcome || !traces_have_journal(path)))
        return "done";
    g_string_assign(detail, "the command that began it resumes it");
    return "stopped";
}

static const char *find_state(const char *path, const char *host, const batch_job *job,
                              const cJSON *counts, GString *detail)
{
    if (host) {
        g_string_printf(detail, "on %s", host);
        return "running";
    }
    if (job->phase == BATCH_RUNNING) {
        g_string_assign(detail, "starting or ending");
        return "running";
    }
    if (job->phase == BATCH_QUEUED) {
        g_string_printf(detail, "Slurm's reason: %s", job->remark ? job->remark : "None");
        return "queued";
    }
    if (batch_is_claimed(path)) {
        g_string_assign(detail, "models are being fetched and checked");
        return "queued";
    }
    const char *state = state_after_run(path, counts, detail);
    if (job->phase != BATCH_UNKNOWN || g_str_equal(state, "done"))
        return state;
    g_string_assign(detail, "nothing runs, and Slurm does not say whether the job is queued");
    return "unknown";
}

static void add_pace(cJSON *json, bool is_running, double rate, double seconds_left)
{
    cJSON_AddItemToObject(json, "rate", cJSON_CreateNumber(is_running ? rate : NAN));
    cJSON_AddItemToObject(json, "seconds_left",
                          cJSON_CreateNumber(is_running ? round(seconds_left) : NAN));
}

static cJSON *describe_model(const cJSON *counts, bool is_running, bool goes_on)
{
    double left = number(counts, "units") - number(counts, "done"), rate = number(counts, "rate");
    bool is_busy = rate > 0 || number(counts, "in_hand") > 0;
    cJSON *json = cJSON_CreateObject();
    bluff_json_add_text(json, "model", bluff_json_text(counts, "model"));
    bluff_json_add_text(json, "state",
                        left <= 0                                    ? "done"
                        : bluff_json_flag(counts, "given_up", false) ? "failed"
                        : is_running && is_busy                      ? "running"
                        : goes_on                                    ? "waiting"
                                                                     : "stopped");
    for (const char *const *key = (const char *[]){"units", "done", "failed", NULL}; *key; key++)
        cJSON_AddNumberToObject(json, *key, number(counts, *key));
    add_pace(json, is_state(json, "running"), rate, left / rate);
    return json;
}

static cJSON *describe(const char *path, const char *host, const batch_job *job,
                       const cJSON *counts)
{
    g_autoptr(GString) detail = g_string_new(NULL);
    g_autofree char *log = job->id ? batch_path(path, "log") : NULL;
    cJSON *json = cJSON_CreateObject();
    bluff_json_add_text(json, "state", find_state(path, host, job, counts, detail));
    bluff_json_add_text(json, "detail", detail->len ? detail->str : NULL);
    bluff_json_add_text(json, "job", job->id);
    bluff_json_add_text(json, "log", log);
    for (const char *const *key = (const char *[]){"units", "done", "failed", NULL}; *key; key++)
        cJSON_AddNumberToObject(json, *key, sum_of(counts, *key));
    cJSON_AddNumberToObject(json, "judged", number(counts, "judged"));
    add_pace(json, host != NULL, number(counts, "rate"),
             bluff_json_number(counts, "seconds_left", NAN));
    cJSON *models = cJSON_AddArrayToObject(json, "models");
    const cJSON *listed = bluff_json_get(counts, "models"), *model;
    bool goes_on = is_state(json, "running") || is_state(json, "queued");
    cJSON_ArrayForEach (model, listed)
        cJSON_AddItemToArray(models, describe_model(model, host != NULL, goes_on));
    return json;
}

static cJSON *row_for_people(const char *name, const char *state, const cJSON *of)
{
    double rate = bluff_json_number(of, "rate", NAN);
    double left = bluff_json_number(of, "seconds_left", NAN);
    long whole = isfinite(left) ? CLAMP(left, 0, 1e9) : 0;
    /* Rounded down, so that 100% means all. */
    g_autofree char *share =
        g_strdup_printf("%.1f%%", floor(1000 * number(of, "done") / number(of, "units")) / 10);
    g_autofree char *pace = g_strdup_printf("%.1f", rate);
    g_autofree char *clock =
        g_strdup_printf("%ld:%02ld:%02ld", whole / 3600, whole / 60 % 60, whole % 60);
    cJSON *row = cJSON_CreateObject();
    bluff_json_add_text(row, "model", name);
    bluff_json_add_text(row, "state", state);
    cJSON_AddNumberToObject(row, "units", number(of, "units"));
    cJSON_AddNumberToObject(row, "done", number(of, "done"));
    bluff_json_add_text(row, "share", share);
    cJSON_AddNumberToObject(row, "failed", number(of, "failed"));
    bluff_json_add_text(row, "units/s", isfinite(rate) ? pace : NULL);
    bluff_json_add_text(row, "time left", isfinite(left) ? clock : NULL);
    return row;
}

static void print_for_people(const char *path, const cJSON *status, FILE *out)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s: %s", path, bluff_json_text(status, "state"));
    if (bluff_json_get(status, "detail"))
        g_string_append_printf(text, " (%s)", bluff_json_text(status, "detail"));
    if (bluff_json_get(status, "job"))
        g_string_append_printf(text, "\nSlurm job %s; its log is %s",
                               bluff_json_text(status, "job"), bluff_json_text(status, "log"));
    if (number(status, "judged"))
        g_string_append_printf(text, "\nModel judges have read %.0f replies in this run.",
                               number(status, "judged"));
    bluff_print_labelled(out, "", text->str);
    const cJSON *models = bluff_json_get(status, "models"), *model;
    if (!models->child)
        return;
    fputc('\n', out);
    bluff_table table = bluff_table_open(out, BLUFF_FORMAT_TEXT);
    cJSON_ArrayForEach (model, models)
        bluff_table_add(&table, row_for_people(bluff_json_text(model, "model"),
                                               bluff_json_text(model, "state"), model));
    bluff_table_add(&table, row_for_people("all", "", status));
    bluff_table_close(&table);
    if (number(status, "failed"))
        fputs("\n`bluff show RESULTS --label failed` gives the causes of the failures.\n", out);
}

bool bluff_job_status(const char *results_path, bluff_format format, FILE *out, bluff_error *err)
{
    g_autofree char *host = traces_writer(results_path);
    g_auto(batch_job) job = batch_look(results_path);
    if (!host && !job.id && !traces_have_results(results_path) && !batch_is_claimed(results_path))
        return bluff_refuse(err, "%s: no results or job there; give the path that followed -o",
                            results_path);
    g_autoptr(cJSON) counts = read_counts(results_path, host != NULL, err);
    if (!counts)
        return false;
    g_autoptr(cJSON) status = describe(results_path, host, &job, counts);
    if (format == BLUFF_FORMAT_TEXT) {
        print_for_people(results_path, status, out);
        return true;
    }
    g_autofree char *line = bluff_json_print(status), *safe = bluff_text_printable_json(line);
    fprintf(out, "%s\n", safe);
    return true;
}
