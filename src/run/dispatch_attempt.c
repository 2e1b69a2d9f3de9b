/* What an attempt at a served model means for the money, the model's gate and the unit. */
#include "dispatch_state.h"
#include <math.h>

/* Throttling is no fault of the request, so it uses up retries more slowly. */
#define THROTTLED_RETRY 0.25

static uint64_t unit_key(uint64_t stream, uint64_t unit)
{
    return stream << 32 | unit;
}

permit dispatcher_blank_permit(const dispatcher *self, uint32_t stream, uint64_t unit)
{
    const failing_unit *found =
        g_hash_table_lookup(self->failing, &(uint64_t){unit_key(stream, unit)});
    return found ? (permit){.failures = found->failures, .timeouts = found->timeouts} : (permit){0};
}

static void settle_bill(dispatcher *self, served_model *model, const attempt_report *report)
{
    const permit *given = &report->permit;
    self->purse.spent += report->charge - given->reserved;
    /* Some servers add a long system prompt, or let reasoning pass the cap. */
    if (given->reserved > 0 && report->charge > given->reserved)
        model->overrun =
            fmax(model->overrun, report->charge / bluff_model_cost(model->gate.model, given->most));
    if (report->prompt_tokens && given->most.prompt)
        gate_correct(&model->gate, given->most, given->counted_prompt, report->prompt_tokens);
}

static void return_unit(dispatcher *self, int worker, const attempt_report *report, double rest_s)
{
    bluff_schedule_release(self->schedule, worker, report->stream, report->unit,
                           g_get_monotonic_time() + rest_s * G_TIME_SPAN_SECOND);
}

/* When two ranks have had a unit, the stored turns may not be those that this one went on from. */
static bool was_overtaken(const dispatcher *self, const attempt_report *report)
{
    const bluff_series *series = series_at(self, report->stream);
    return series->model->hosting == BLUFF_MANAGED && series->task->steps > 1 &&
           report->attempt.kind == BLUFF_ATTEMPT_SETTLED &&
           bluff_workload_has_next_turn(self->store, series, report->unit);
}

static void move_on(dispatcher *self, int worker, const attempt_report *report, unit_fate fate)
{
    g_hash_table_remove(self->failing, &(uint64_t){unit_key(report->stream, report->unit)});
    if (fate == UNIT_FINISHED && !was_overtaken(self, report))
        bluff_schedule_finish(self->schedule, worker, report->stream, report->unit);
    else if (fate != UNIT_KEPT)
        return_unit(self, worker, report, 0);
}

static failing_unit *count_failure(dispatcher *self, const attempt_report *report)
{
    uint64_t key = unit_key(report->stream, report->unit);
    failing_unit *unit = g_hash_table_lookup(self->failing, &key);
    if (!unit) {
        unit = g_memdup2(&(failing_unit){.key = key}, sizeof *unit);
        g_hash_table_add(self->failing, unit);
    }
    unit->failures++;
    unit->timeouts += report->attempt.timed_out;
    unit->retries_used += report->attempt.kind == BLUFF_ATTEMPT_THROTTLED ? THROTTLED_RETRY : 1;
    return unit;
}

/* Each rank has its own server of a managed model, and a sound one must not hide a broken one. */
static gate *gate_of(served_model *model, int worker)
{
    if (model->gate.model->hosting != BLUFF_MANAGED)
        return &model->gate;
    if (!model->server_gates)
        model->server_gates = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    gate *found = g_hash_table_lookup(model->server_gates, GINT_TO_POINTER(worker));
    if (!found) {
        found = g_memdup2(&model->gate, sizeof *found);
        g_hash_table_insert(model->server_gates, GINT_TO_POINTER(worker), found);
    }
    return found;
}

static void log_passing_on(const served_model *model, int worker, const char *cause)
{
    bluff_log("rank %d leaves model \"%s\" to other ranks, since its server keeps failing: %s",
              worker, model->gate.model->name, cause);
}

/* A unit that has had its retries is over for this run, and its failure is in the store. But if the
 * server has answered nothing else either, another rank's may do better. */
static void retry_or_end(dispatcher *self, int worker, const attempt_report *report,
                         const gate_news *news, const char *cause)
{
    served_model *model = model_of(self, report->stream);
    const gate *limits = gate_of(model, worker);
    const failing_unit *unit = count_failure(self, report);
    bool is_spent = unit->retries_used > limits->retries;
    if (is_spent && gate_is_in_outage(limits) &&
        bluff_schedule_pass_on(self->schedule, worker, report->stream)) {
        log_passing_on(model, worker, cause);
        return;
    }
    if (report->attempt.kind == BLUFF_ATTEMPT_REJECTED || is_spent) {
        move_on(self, worker, report, UNIT_FINISHED);
        return;
    }
    self->retries++;
    return_unit(self, worker, report, gate_rest(limits, news, unit->failures - 1));
}

static void note_cause(dispatcher *self, served_model *model, const char *cause)
{
    if (!model->has_failed)
        bluff_log("model \"%s\": a request failed: %s", model->gate.model->name, cause);
    model->has_failed = true;
    g_free(self->last_cause);
    self->last_cause = g_strndup(cause, strcspn(cause, ":,;\n"));
}

static gate_news news_of(const dispatcher *self, const attempt_report *report)
{
    bluff_unit unit = bluff_series_unit(series_at(self, report->stream), report->unit, NULL);
    uint64_t leased = bluff_schedule_activity(self->schedule, report->stream).leased;
    return (gate_news){report->attempt, unit.question->shown.low, report->permit.failed_before,
                       MAX(leased, 1) - 1};
}

static void give_up(dispatcher *self, int worker, uint32_t stream, const char *cause)
{
    const served_model *model = model_of(self, stream);
    bluff_failure failure = bluff_schedule_fail(self->schedule, worker, stream);
    if (failure == BLUFF_FAILURE_PASSED_ON)
        log_passing_on(model, worker, cause);
    else if (failure == BLUFF_FAILURE_FINAL)
        bluff_log("model \"%s\" is stopped, and the others go on: %s", model->gate.model->name,
                  cause);
}

void dispatcher_take_attempt(dispatcher *self, int worker, const attempt_report *report,
                             const char *cause)
{
    served_model *model = model_of(self, report->stream);
    settle_bill(self, model, report);
    /* What was still out when a rank left its model is for others to ask. */
    if (report->attempt.kind != BLUFF_ATTEMPT_SETTLED &&
        bluff_schedule_has_left(self->schedule, worker, report->stream))
        return;
    gate_news news = news_of(self, report);
    if (report->was_tried && !gate_learn(gate_of(model, worker), &news, seconds_now())) {
        move_on(self, worker, report, UNIT_RETURNED);
        give_up(self, worker, report->stream, cause);
    } else if (report->attempt.kind == BLUFF_ATTEMPT_SETTLED) {
        move_on(self, worker, report, report->fate);
    } else {
        note_cause(self, model, cause);
        retry_or_end(self, worker, report, &news, cause);
    }
}
