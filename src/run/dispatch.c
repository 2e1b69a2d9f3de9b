#include "bluff/jury.h"
#include "dispatch_state.h"
#include "parcel.h"
#include <inttypes.h>
#include <math.h>

static void add_model(dispatcher *self, guint index, bool may_ask)
{
    const bluff_model *model = self->plan->models->pdata[index];
    bool is_paid = bluff_model_is_paid(model);
    self->models[index] =
        (served_model){gate_new(model, seconds_now()), NULL, is_paid,
                       is_paid || bluff_json_get(model->entry, "tokens_per_minute"), .overrun = 1};
    if (model->is_set_aside)
        dispatcher_drop_model(self, index);
    if (model->hosting != BLUFF_HOSTED || !may_ask)
        return;
    self->has_prices |= is_paid;
    self->share += ceil(self->models[index].gate.concurrency / self->ranks);
    for (guint task = 0; task < self->plan->tasks->len; task++)
        g_array_append_vals(self->hosted, &(uint32_t){index * self->plan->tasks->len + task}, 1);
}

dispatcher *dispatcher_new(bluff_store *store, const bluff_plan *plan, int ranks, bool may_ask)
{
    dispatcher *self = g_new(dispatcher, 1);
    *self =
        (dispatcher){store,
                     plan,
                     bluff_workload_schedule(store, plan, ranks, may_ask),
                     ranks,
                     may_ask,
                     g_new(served_model, plan->models->len),
                     g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                     .failing = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
                     .purse = {bluff_store_spent(store), plan->budget}};
    for (guint i = 0; i < plan->models->len; i++)
        add_model(self, i, may_ask);
    self->judging_costs = g_new(double, plan->tasks->len);
    for (guint i = 0; i < plan->tasks->len; i++)
        self->judging_costs[i] = bluff_jury_cost_of_judging(plan, plan->tasks->pdata[i]);
    return self;
}

void dispatcher_free(dispatcher *self)
{
    g_clear_pointer(&self->progress, bluff_progress_file_end);
    bluff_schedule_free(self->schedule);
    g_array_unref(self->hosted);
    g_hash_table_unref(self->failing);
    for (guint i = 0; i < self->plan->models->len; i++)
        g_clear_pointer(&self->models[i].server_gates, g_hash_table_unref);
    g_free(self->models);
    g_free(self->judging_costs);
    g_free(self->last_cause);
    g_free(self->printed);
    g_free(self);
}

void dispatcher_drop_model(dispatcher *self, guint model)
{
    bluff_schedule_abandon(self->schedule, model * self->plan->tasks->len);
}

void dispatcher_publish(dispatcher *self, const char *results_path)
{
    self->progress = bluff_progress_file_start(results_path, self->store, self->schedule);
}

bool dispatcher_ran_out_of_money(const dispatcher *self)
{
    return self->ran_out_of_money;
}

static bool pack(dispatcher *self, int worker, const bluff_lease *lease, GByteArray *payload,
                 bluff_error *err)
{
    bluff_put_u64(payload, bluff_schedule_holding(self->schedule, worker).memory -
                               model_of(self, lease->stream)->fixed_bytes);
    const bluff_question *previous = NULL;
    for (uint64_t index = lease->first; index < lease->first + lease->count; index++) {
        g_auto(parcel) next = {bluff_series_unit(series_at(self, lease->stream), index, NULL),
                               .permit = dispatcher_blank_permit(self, lease->stream, index)};
        if (!parcel_load(&next, self->store, err))
            return false;
        const bluff_question *question = next.unit.question;
        parcel_put(&next, question == previous ? "" : dispatcher_print(self, question), payload);
        previous = question;
    }
    return true;
}

static bool lease_next(void *context, int worker, uint64_t capacity, bluff_lease *lease,
                       GByteArray *payload, bluff_error *err)
{
    dispatcher *self = context;
    bluff_schedule_wake(self->schedule, g_get_monotonic_time());
    if (worker < self->ranks)
        return !bluff_schedule_lease(self->schedule, worker, capacity, lease) ||
               pack(self, worker, lease, payload, err);
    bool has_room = bluff_schedule_held(self->schedule, worker) < MIN(capacity, self->share) &&
                    !bluff_schedule_is_stalled(self->schedule, worker);
    return !has_room || dispatcher_lease_hosted(self, worker, lease, payload, err);
}

/* The worst case is on disk before a request goes out, so that no kill can hide spending. */
static bool commit(void *context, bluff_error *err)
{
    dispatcher *self = context;
    if (self->progress)
        bluff_progress_file_tick(self->progress);
    return bluff_store_set_spent(self->store, self->purse.spent, err);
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
        dispatcher_take_attempt(self, worker, &report, cause);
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
