/* Which request to a hosted model goes next, and whether the money covers it. */
#include "dispatch_state.h"
#include "parcel.h"
#include <math.h>

/* How far a stream has come through its items: the share before its next item, and with it. */
typedef struct {
    uint32_t stream;
    uint64_t unit;
    double from, to;
} position;

static uint32_t hosted_stream(const dispatcher *self, guint index)
{
    return g_array_index(self->hosted, uint32_t, index);
}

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

/* No paid stream begins an item while another is still at the one before, so that whenever the
 * money ends, all have been asked the same items. */
static double paid_frontier(dispatcher *self)
{
    double frontier = INFINITY;
    position each;
    for (guint i = 0; self->has_prices && i < self->hosted->len; i++) {
        uint32_t stream = hosted_stream(self, i);
        if (model_of(self, stream)->is_paid && find_position(self, stream, &each))
            frontier = fmin(frontier, each.to);
    }
    return frontier;
}

/* The stream that is furthest behind, of those whose gate is open. */
static bool choose(dispatcher *self, double frontier, double now, position *chosen)
{
    *chosen = (position){.from = INFINITY};
    position each;
    for (guint i = 0; i < self->hosted->len; i++) {
        uint32_t stream = hosted_stream(self, i);
        const served_model *model = model_of(self, stream);
        uint64_t in_flight = bluff_schedule_activity(self->schedule, stream).leased;
        if (gate_is_open(&model->gate, in_flight, now) && find_position(self, stream, &each) &&
            each.from < chosen->from && (!model->is_paid || each.from < frontier))
            *chosen = each;
    }
    return !isinf(chosen->from);
}

/* What the paid units that have begun may yet need: their follow-ups, and a retry. */
static double money_promised(const dispatcher *self)
{
    double promised = 0;
    for (guint i = 0; i < self->hosted->len; i += self->plan->tasks->len) {
        uint32_t stream = hosted_stream(self, i);
        bluff_activity begun = bluff_schedule_activity(self->schedule, stream);
        promised += (begun.leased + begun.resting) * model_of(self, stream)->dearest;
    }
    return promised;
}

/* Units that have begun come first. Otherwise the end of the money would leave gaps at slow models
 * and at items that failed once. */
static bool pay_ahead(dispatcher *self, served_model *model, parcel *sent)
{
    const bluff_series *series = sent->unit.series;
    double cost = model->overrun * bluff_model_cost(series->model, sent->permit.most);
    model->dearest = fmax(model->dearest, cost * series->task->steps);
    bool begins = !sent->replies->len && !sent->permit.failures;
    guint task = 0;
    g_ptr_array_find(self->plan->tasks, series->task, &task);
    double for_judges = self->left_for_judges + series->task->turns * self->judging_costs[task];
    if (begins && self->purse.spent + money_promised(self) + cost + for_judges > self->purse.budget)
        return false;
    self->left_for_judges = begins ? for_judges : self->left_for_judges;
    sent->permit.reserved = cost;
    return bluff_purse_reserve(&self->purse, cost);
}

/* Requests in flight may yet cost less than their worst case. */
static void stop_paid_work_if_idle(dispatcher *self)
{
    if (money_promised(self) > 0)
        return;
    self->ran_out_of_money = true;
    for (guint i = 0; i < self->hosted->len; i++)
        if (model_of(self, hosted_stream(self, i))->is_paid)
            bluff_schedule_abandon(self->schedule, hosted_stream(self, i));
}

/* Completes a parcel's permit. False if the money does not cover it now. */
static bool admit(dispatcher *self, served_model *model, parcel *sent, double now)
{
    if (model->is_sized)
        sent->permit.most = parcel_most_tokens(sent);
    if (model->is_paid && !pay_ahead(self, model, sent)) {
        stop_paid_work_if_idle(self);
        return false;
    }
    sent->permit.counted_prompt = gate_pass(&model->gate, sent->permit.most, now);
    return true;
}

bool dispatcher_lease_hosted(dispatcher *self, int worker, bluff_lease *lease, GByteArray *payload,
                             bluff_error *err)
{
    double now = seconds_now(), frontier = paid_frontier(self);
    position next;
    while (choose(self, frontier, now, &next)) {
        g_auto(parcel) sent = {bluff_series_unit(series_at(self, next.stream), next.unit, NULL),
                               .permit = dispatcher_blank_permit(self, next.stream, next.unit)};
        if (!parcel_load(&sent, self->store, err))
            return false;
        if (!parcel_needs_asking(&sent) || admit(self, model_of(self, next.stream), &sent, now)) {
            *lease = bluff_schedule_take(self->schedule, worker, next.stream);
            parcel_put(&sent, dispatcher_print(self, sent.unit.question), payload);
            break;
        }
        frontier = 0; /* Models without a price may still go. */
    }
    return true;
}
