#include "dispatch.h"
#include "ask_lease.h"
#include "gate.h"
#include "workload.h"
#include <inttypes.h>
#include <math.h>

/* Throttling is no fault of the request, so it uses up retries more slowly. */
enum { THROTTLES_A_FAILURE = 4 };

typedef struct {
    gate gate;
    bool is_paid, is_sized; /* The second: a limit needs the size of each request. */
    bool has_failed;
} served_model;

typedef struct {
    uint64_t key;
    int attempts, weight;
} failing_unit;

struct dispatcher {
    bluff_store *store;
    const bluff_plan *plan;
    bluff_schedule *schedule;
    int ranks;
    served_model *models;
    GArray *hosted; /* uint32_t: the streams of hosted models. */
    uint64_t share; /* The most requests that one rank has out. */
    GHashTable *failing;
    bluff_purse purse;
    bool has_prices, ran_out_of_money;
    uint64_t retries;
    char *last_cause;
};

static double seconds_now(void)
{
    return g_get_monotonic_time() / 1e6;
}

static const bluff_series *series_at(const dispatcher *self, uint32_t stream)
{
    return self->plan->series->pdata[stream];
}

static served_model *model_of(const dispatcher *self, uint32_t stream)
{
    return &self->models[stream / self->plan->tasks->len];
}

static void add_model(dispatcher *self, guint index)
{
    const bluff_model *model = self->plan->models->pdata[index];
    bool is_paid = bluff_model_is_paid(model);
    self->models[index] =
        (served_model){gate_new(model, seconds_now()), is_paid,
                       is_paid || bluff_json_get(model->entry, "tokens_per_minute"), false};
    if (model->hosting != BLUFF_HOSTED)
        return;
    self->has_prices |= is_paid;
    self->share += ceil(self->models[index].gate.concurrency / self->ranks);
    for (guint task = 0; task < self->plan->tasks->len; task++)
        g_array_append_vals(self->hosted, &(uint32_t){index * self->plan->tasks->len + task}, 1);
}

dispatcher *dispatcher_new(bluff_store *store, int ranks)
{
    const bluff_plan *plan = bluff_store_plan(store);
    dispatcher *self = g_new(dispatcher, 1);
    *self =
        (dispatcher){store,
                     plan,
                     workload_schedule(store, ranks),
                     ranks,
                     g_new(served_model, plan->models->len),
                     g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                     .failing = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
                     .purse = {bluff_store_spent(store), plan->budget}};
    for (guint i = 0; i < plan->models->len; i++)
        add_model(self, i);
    return self;
}

void dispatcher_free(dispatcher *self)
{
    bluff_schedule_free(self->schedule);
    g_array_unref(self->hosted);
    g_hash_table_unref(self->failing);
    g_free(self->models);
    g_free(self->last_cause);
    g_free(self);
}

void dispatcher_drop_model(dispatcher *self, guint model)
{
    bluff_schedule_abandon(self->schedule, model * self->plan->tasks->len);
}

bool dispatcher_ran_out_of_money(const dispatcher *self)
{
    return self->ran_out_of_money;
}

static uint64_t unit_key(uint64_t stream, uint64_t unit)
{
    return stream << 32 | unit;
}

/* A unit as it stands in the store, ready to go out. */
typedef struct {
    bluff_unit unit;
    GPtrArray *replies;
    permit permit;
} parcel;

static void parcel_clear(parcel *self)
{
    g_ptr_array_unref(self->replies);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(parcel, parcel_clear)

static bool parcel_load(dispatcher *self, uint32_t stream, uint64_t index, parcel *out,
                        bluff_error *err)
{
    bluff_conversation found;
    found.unit = bluff_series_unit(series_at(self, stream), index, NULL);
    bluff_store_find(self->store, &found);
    const failing_unit *failing =
        g_hash_table_lookup(self->failing, &(uint64_t){unit_key(stream, index)});
    bool failed = found.length && !bluff_finish_has_reply(found.turns[found.length - 1].finish);
    *out = (parcel){found.unit,
                    g_ptr_array_new_with_free_func((GDestroyNotify)bluff_reply_free),
                    {.round = model_of(self, stream)->gate.round.number,
                     .failures = failing ? failing->attempts : 0,
                     .failed_before = failed}};
    for (int turn = 0; turn < found.length - failed; turn++) {
        bluff_reply *reply = bluff_store_reply(self->store, &found.turns[turn], err);
        if (!reply)
            return false;
        g_ptr_array_add(out->replies, reply);
    }
    return true;
}

static void parcel_put(const parcel *self, bool with_question, GByteArray *payload)
{
    g_autofree char *line =
        with_question ? bluff_question_print(self->unit.question) : g_strdup("");
    bluff_put_text(payload, line);
    bluff_put(payload, &self->permit, sizeof self->permit);
    bluff_put_u64(payload, self->replies->len);
    for (guint i = 0; i < self->replies->len; i++)
        bluff_reply_put(self->replies->pdata[i], payload);
}

static bool pack(dispatcher *self, const bluff_lease *lease, GByteArray *payload, bluff_error *err)
{
    const bluff_question *previous = NULL;
    for (uint64_t index = lease->first; index < lease->first + lease->count; index++) {
        g_auto(parcel) next = {0};
        if (!parcel_load(self, lease->stream, index, &next, err))
            return false;
        parcel_put(&next, next.unit.question != previous, payload);
        previous = next.unit.question;
    }
    return true;
}

/* How far a stream has come through its items: the share before its next item, and with it. */
typedef struct {
    uint32_t stream;
    uint64_t unit;
    double from, to;
} position;

static bool find_position(dispatcher *self, uint32_t stream, position *out)
{
    const bluff_series *series = series_at(self, stream);
    out->stream = stream;
    if (!bluff_schedule_peek(self->schedule, stream, &out->unit))
        return false;
    uint64_t item = out->unit / bluff_series_units_per_item(series);
    out->from = (double)item / series->task->questions->len;
    out->to = (item + 1.0) / series->task->questions->len;
    return true;
}

/* The stream that is furthest behind, of those whose gate is open. Paid streams keep within an item
 * of each other, so that whenever the money ends, all have been asked the same items. */
static bool choose_hosted(dispatcher *self, bool may_pay, double now, position *chosen)
{
    const uint32_t *streams = &g_array_index(self->hosted, uint32_t, 0);
    double paid_limit = may_pay ? INFINITY : -1;
    position each;
    for (guint i = 0; self->has_prices && i < self->hosted->len; i++)
        if (model_of(self, streams[i])->is_paid && find_position(self, streams[i], &each))
            paid_limit = fmin(paid_limit, each.to);
    *chosen = (position){.from = INFINITY};
    for (guint i = 0; i < self->hosted->len; i++) {
        const served_model *model = model_of(self, streams[i]);
        if (gate_is_open(&model->gate, bluff_schedule_activity(self->schedule, streams[i]).leased,
                         now) &&
            find_position(self, streams[i], &each) && each.from < chosen->from &&
            (!model->is_paid || each.from <= paid_limit))
            *chosen = each;
    }
    return !isinf(chosen->from);
}

static void size_up(parcel *self)
{
    int turn = self->replies->len;
    if (turn == self->unit.series->task->turns) /* It is only to be judged again. */
        return;
    bluff_request request =
        bluff_unit_request(&self->unit, turn, (bluff_reply **)self->replies->pdata);
    self->permit.most = bluff_request_most_tokens(&request);
    self->permit.reserved = bluff_model_cost(self->unit.series->model, self->permit.most);
    bluff_request_clear(&request);
}

/* Requests in flight may yet cost less than their worst case. */
static void stop_paid_work_if_idle(dispatcher *self)
{
    const uint32_t *streams = &g_array_index(self->hosted, uint32_t, 0);
    for (guint i = 0; i < self->hosted->len; i++) {
        bluff_activity busy = bluff_schedule_activity(self->schedule, streams[i]);
        if (model_of(self, streams[i])->is_paid && busy.leased + busy.resting)
            return;
    }
    self->ran_out_of_money = true;
    for (guint i = 0; i < self->hosted->len; i++)
        if (model_of(self, streams[i])->is_paid)
            bluff_schedule_abandon(self->schedule, streams[i]);
}

static bool lease_hosted(dispatcher *self, int worker, bool may_pay, bluff_lease *lease,
                         GByteArray *payload, bluff_error *err)
{
    double now = seconds_now();
    position next;
    if (!choose_hosted(self, may_pay, now, &next))
        return true;
    served_model *model = model_of(self, next.stream);
    g_auto(parcel) sent = {0};
    if (!parcel_load(self, next.stream, next.unit, &sent, err))
        return false;
    if (model->is_sized)
        size_up(&sent);
    if (!bluff_purse_reserve(&self->purse, sent.permit.reserved)) {
        stop_paid_work_if_idle(self);
        return lease_hosted(self, worker, false, lease, payload, err);
    }
    if ((int)sent.replies->len < sent.unit.series->task->turns)
        gate_pass(&model->gate, sent.permit.most, now);
    *lease = bluff_schedule_take(self->schedule, worker, next.stream);
    parcel_put(&sent, true, payload);
    return true;
}

static bool lease_next(void *context, int worker, uint64_t capacity, bluff_lease *lease,
                       GByteArray *payload, bluff_error *err)
{
    dispatcher *self = context;
    bluff_schedule_wake(self->schedule, g_get_monotonic_time());
    if (worker < self->ranks)
        return !bluff_schedule_lease(self->schedule, worker, capacity, lease) ||
               pack(self, lease, payload, err);
    bool has_room = bluff_schedule_held(self->schedule, worker) < MIN(capacity, self->share) &&
                    !bluff_schedule_is_stalled(self->schedule, worker);
    return !has_room || lease_hosted(self, worker, true, lease, payload, err);
}

/* The worst case is on disk before a request goes out, so that no kill can hide spending. */
static bool commit(void *context, bluff_error *err)
{
    dispatcher *self = context;
    return bluff_store_set_spent(self->store, self->purse.spent, err);
}

static void note_failure(dispatcher *self, served_model *model, const char *cause)
{
    if (!model->has_failed)
        bluff_log("model \"%s\": a request failed: %s", model->gate.model->name, cause);
    model->has_failed = true;
    g_free(self->last_cause);
    self->last_cause = g_strndup(cause, strcspn(cause, ":,;\n"));
}

/* The seconds until a failed unit is tried again, or NaN if it has had its retries. */
static double count_failure(dispatcher *self, const attempt_report *report)
{
    uint64_t key = unit_key(report->stream, report->unit);
    failing_unit *unit = g_hash_table_lookup(self->failing, &key);
    if (!unit) {
        unit = g_memdup2(&(failing_unit){.key = key}, sizeof *unit);
        g_hash_table_add(self->failing, unit);
    }
    bluff_attempt_kind kind = report->attempt.kind;
    unit->weight += kind == BLUFF_ATTEMPT_THROTTLED ? 1 : THROTTLES_A_FAILURE;
    bool may_pass = kind == BLUFF_ATTEMPT_FAILED || kind == BLUFF_ATTEMPT_THROTTLED;
    if (!may_pass ||
        unit->weight > THROTTLES_A_FAILURE * model_of(self, report->stream)->gate.retries)
        return NAN;
    self->retries++;
    return bluff_attempt_wait(&report->attempt, unit->attempts++);
}

static void move_on(dispatcher *self, int worker, const attempt_report *report)
{
    bool failed = report->attempt.kind != BLUFF_ATTEMPT_SETTLED;
    double wait_s = failed ? count_failure(self, report) : 0;
    if (!failed || isnan(wait_s))
        g_hash_table_remove(self->failing, &(uint64_t){unit_key(report->stream, report->unit)});
    if (report->fate == UNIT_FINISHED || isnan(wait_s))
        bluff_schedule_finish(self->schedule, worker, report->stream, report->unit);
    else if (report->fate == UNIT_RETURNED)
        bluff_schedule_release(self->schedule, worker, report->stream, report->unit,
                               g_get_monotonic_time() + wait_s * 1e6);
}

static void take_attempt(dispatcher *self, int worker, const attempt_report *report,
                         const char *cause)
{
    served_model *model = model_of(self, report->stream);
    self->purse.spent += report->charge - report->permit.reserved;
    move_on(self, worker, report);
    if (!report->was_tried)
        return;
    if (report->prompt_tokens && model->is_sized)
        gate_refund(&model->gate, report->permit.most, report->prompt_tokens);
    uint64_t others = bluff_schedule_activity(self->schedule, report->stream).leased;
    if (!gate_learn(&model->gate, &report->attempt, report->permit.round,
                    report->permit.failed_before, others, seconds_now())) {
        if (bluff_schedule_abandon(self->schedule, report->stream))
            bluff_log("model \"%s\" is stopped, and the others go on: %s", model->gate.model->name,
                      cause);
    } else if (report->attempt.kind != BLUFF_ATTEMPT_SETTLED) {
        note_failure(self, model, cause);
    }
}

static bool receive(void *context, int worker, bluff_reader results, bluff_error *err)
{
    dispatcher *self = context;
    if (!bluff_store_add(self->store, bluff_take_array(&results), err))
        return false;
    while (results.left) {
        attempt_report report;
        bluff_take(&results, &report, sizeof report);
        g_autofree char *cause = bluff_take_text(&results);
        take_attempt(self, worker, &report, cause);
    }
    return true;
}

static void remark(const void *context, GString *line)
{
    const dispatcher *self = context;
    if (self->has_prices)
        g_string_append_printf(line, ", %.6g spent", self->purse.spent);
    if (self->retries)
        g_string_append_printf(line, ", %" PRIu64 " retries (%.40s)", self->retries,
                               self->last_cause ? self->last_cause : "");
}

bluff_job dispatcher_job(dispatcher *self)
{
    return (bluff_job){.schedule = self->schedule,
                       .lease = lease_next,
                       .commit = commit,
                       .receive = receive,
                       .remark = remark,
                       .context = self};
}
