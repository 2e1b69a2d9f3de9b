#include "bluff/progress.h"
#include "bluff/workload.h"
#include <fcntl.h>
#include <glib/gstdio.h>
#include <math.h>
#include <sys/stat.h>

/* Looking for failures takes at most a twentieth of rank 0's time, and lags if that is too little.
 */
enum { WRITE_MS = 2000, SCAN_EVERY_MS = 100, SCAN_MS = 5, UNITS_BETWEEN_CLOCKS = 256 };

/* Rates are over about this long, so that they follow the models that are running now. */
enum { RATE_SECONDS = 60 };

enum { MAX_FILE_BYTES = 16 << 20 };

typedef struct {
    uint64_t scanned, failed; /* The second: among the units before `scanned`. */
    uint64_t done;            /* At the last write. */
    double rate;
} stream_state;

struct bluff_progress_file {
    char *path;
    const bluff_store *store;
    const bluff_schedule *schedule;
    const bluff_plan *plan;
    stream_state *streams;
    bluff_progress at_start;
    gint64 start, written, next_scan;
    uint64_t to_retry; /* Units that are done for this run only. */
};

static void count_failure(bluff_progress_file *self, uint32_t stream, uint64_t index)
{
    if (!bluff_store_has_failures(self->store))
        return;
    bluff_conversation found;
    found.unit = bluff_series_unit(self->plan->series->pdata[stream], index, NULL);
    bluff_store_find(self->store, &found);
    if (!found.steps || found.turns[found.steps - 1].label != BLUFF_LABEL_FAILED)
        return;
    self->streams[stream].failed++;
    self->to_retry += !bluff_conversation_is_settled(&found);
}

/* Units end nearly in order, so each is looked at once, when all before it are done. */
static void scan(bluff_progress_file *self, gint64 deadline)
{
    uint64_t looked_at = 0;
    for (guint i = 0; i < self->plan->series->len; i++)
        for (stream_state *state = &self->streams[i];
             bluff_schedule_is_done(self->schedule, i, state->scanned);) {
            count_failure(self, i, state->scanned++);
            if (++looked_at % UNITS_BETWEEN_CLOCKS == 0 && g_get_monotonic_time() > deadline)
                return;
        }
}

static void scan_the_rest(bluff_progress_file *self)
{
    for (guint i = 0; i < self->plan->series->len; i++) {
        stream_state *state = &self->streams[i];
        bluff_progress counts = bluff_schedule_stream_progress(self->schedule, i);
        for (; counts.done && state->scanned < counts.total; state->scanned++)
            if (bluff_schedule_is_done(self->schedule, i, state->scanned))
                count_failure(self, i, state->scanned);
    }
}

static void update_rates(bluff_progress_file *self, gint64 now)
{
    double seconds = (double)(now - self->written + 1) / G_TIME_SPAN_SECOND;
    for (guint i = 0; i < self->plan->series->len; i++) {
        stream_state *state = &self->streams[i];
        uint64_t done = bluff_schedule_stream_progress(self->schedule, i).done;
        double weight = state->rate ? fmin(seconds / RATE_SECONDS, 1) : 1;
        state->rate += weight * ((done - state->done) / seconds - state->rate);
        state->done = done;
    }
    self->written = now;
}

static cJSON *describe_model(const bluff_progress_file *self, guint index)
{
    const bluff_model *model = self->plan->models->pdata[index];
    double units = 0, done = 0, failed = 0, abandoned = 0, rate = 0;
    for (guint task = 0; task < self->plan->tasks->len; task++) {
        uint32_t stream = index * self->plan->tasks->len + task;
        bluff_progress counts = bluff_schedule_stream_progress(self->schedule, stream);
        units += counts.total;
        done += counts.done;
        abandoned += counts.abandoned;
        failed += self->streams[stream].failed;
        rate += self->streams[stream].rate;
    }
    cJSON *json = cJSON_CreateObject();
    bluff_json_add_text(json, "model", model->name);
    cJSON_AddNumberToObject(json, "units", units);
    cJSON_AddNumberToObject(json, "done", done);
    cJSON_AddNumberToObject(json, "failed", failed);
    cJSON_AddNumberToObject(json, "rate", done + abandoned < units ? rate : 0);
    cJSON_AddNumberToObject(
        json, "in_hand",
        bluff_schedule_activity(self->schedule, index * self->plan->tasks->len).leased);
    cJSON_AddBoolToObject(json, "given_up", abandoned && !model->is_set_aside);
    return json;
}

/* By cost, not by count: the units of a large model take longer. */
static double seconds_left(const bluff_progress_file *self, double elapsed)
{
    bluff_progress now = bluff_schedule_progress(self->schedule);
    double longest = 0;
    for (bluff_lane lane = 0; lane < BLUFF_LANES; lane++) {
        double left = now.cost_left[lane], done = self->at_start.cost_left[lane] - left;
        if (left >= 1)
            longest = fmax(longest, elapsed * left / done);
    }
    return longest;
}

static cJSON *describe(const bluff_progress_file *self)
{
    double elapsed = (double)(self->written - self->start + 1) / G_TIME_SPAN_SECOND;
    cJSON *json = cJSON_CreateObject();
    uint64_t added = bluff_schedule_progress(self->schedule).done - self->at_start.done;
    /* The job script requeues only a run that has advanced. */
    cJSON_AddNumberToObject(json, "advanced", added - self->to_retry);
    cJSON_AddNumberToObject(json, "rate", added / elapsed);
    cJSON_AddItemToObject(json, "seconds_left", cJSON_CreateNumber(seconds_left(self, elapsed)));
    cJSON *models = cJSON_AddArrayToObject(json, "models");
    for (guint i = 0; i < self->plan->models->len; i++)
        cJSON_AddItemToArray(models, describe_model(self, i));
    return json;
}

/* Neither synced nor checked: the job must not wait for this file, or stop for it. */
static void replace_file(const char *path, const cJSON *json)
{
    g_autofree char *text = bluff_json_print(json), *draft = g_strconcat(path, ".new", NULL);
    g_remove(draft); /* GLib would not shorten one that a kill has left. */
    if (!g_file_set_contents_full(draft, text, -1, G_FILE_SET_CONTENTS_NONE, 0666, NULL) ||
        g_rename(draft, path) != 0) {
        g_remove(draft);
        g_remove(path);
    }
}

static void write_file(bluff_progress_file *self)
{
    update_rates(self, g_get_monotonic_time());
    g_autoptr(cJSON) json = describe(self);
    replace_file(self->path, json);
}

static bluff_progress_file *progress_new(const bluff_store *store, const bluff_schedule *schedule)
{
    const bluff_plan *plan = bluff_store_plan(store);
    gint64 now = g_get_monotonic_time();
    bluff_progress_file *self = g_new(bluff_progress_file, 1);
    *self = (bluff_progress_file){.store = store,
                                  .schedule = schedule,
                                  .plan = plan,
                                  .streams = g_new0(stream_state, plan->series->len),
                                  .at_start = bluff_schedule_progress(schedule),
                                  .start = now,
                                  .written = now};
    for (guint i = 0; i < plan->series->len; i++)
        self->streams[i].done = bluff_schedule_stream_progress(schedule, i).done;
    return self;
}

static void progress_free(bluff_progress_file *self)
{
    g_free(self->streams);
    g_free(self->path);
    g_free(self);
}

bluff_progress_file *bluff_progress_file_start(const char *results_path, const bluff_store *store,
                                               const bluff_schedule *schedule)
{
    bluff_progress_file *self = progress_new(store, schedule);
    self->path = g_strconcat(results_path, BLUFF_PROGRESS_SUFFIX, NULL);
    write_file(self);
    return self;
}

void bluff_progress_file_tick(bluff_progress_file *self)
{
    gint64 now = g_get_monotonic_time();
    if (now < self->next_scan)
        return;
    self->next_scan = now + SCAN_EVERY_MS * G_TIME_SPAN_MILLISECOND;
    scan(self, now + SCAN_MS * G_TIME_SPAN_MILLISECOND);
    if (now >= self->written + WRITE_MS * G_TIME_SPAN_MILLISECOND)
        write_file(self);
}

void bluff_progress_file_end(bluff_progress_file *self)
{
    scan_the_rest(self);
    write_file(self);
    progress_free(self);
}

cJSON *bluff_progress_file_count(const bluff_store *store)
{
    g_autoptr(bluff_schedule) schedule =
        bluff_workload_schedule(store, bluff_store_plan(store), 1, true);
    bluff_progress_file *self = progress_new(store, schedule);
    scan_the_rest(self);
    cJSON *json = describe(self);
    progress_free(self);
    return json;
}

cJSON *bluff_progress_file_read(const char *results_path)
{
    g_autofree char *path = g_strconcat(results_path, BLUFF_PROGRESS_SUFFIX, NULL);
    g_autoptr(cJSON) json = bluff_json_load(path, MAX_FILE_BYTES, &(bluff_error){0});
    return cJSON_IsArray(bluff_json_get(json, "models")) ? g_steal_pointer(&json) : NULL;
}

void bluff_progress_file_note_judged(const char *results_path, uint64_t count)
{
    g_autoptr(cJSON) json = bluff_progress_file_read(results_path);
    g_autofree char *path = g_strconcat(results_path, BLUFF_PROGRESS_SUFFIX, NULL);
    cJSON_DeleteItemFromObjectCaseSensitive(json, "judged");
    if (cJSON_AddNumberToObject(json, "judged", count))
        replace_file(path, json);
}

void bluff_progress_file_confirm(const char *results_path)
{
    g_autofree char *path = g_strconcat(results_path, BLUFF_PROGRESS_SUFFIX, NULL);
    utimensat(AT_FDCWD, path, NULL, 0);
}
