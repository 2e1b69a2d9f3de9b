#include "gate.h"
#include <math.h>

enum {
    OUTAGE_FAILURES = 16, /* From so many failures in a row, requests go one at a time. */
    OUTAGE_S = 30,
    THROTTLED_S = 150, /* A limit for each minute may take that long to lift, and again. */
    HOPELESS_FAILURES = 256,
};

/* Time not used is kept only long enough to cover the coordinator's ticks. */
#define SAVED_S 0.05
#define OUTAGE_PAUSE_S 0.5

gate gate_new(const bluff_model *model, double now)
{
    double concurrency = bluff_json_number(model->entry, "concurrency", 1);
    return (gate){model, concurrency, bluff_json_number(model->entry, "retries", 0), concurrency,
                  .next_slot = now};
}

static bool is_in_outage(const gate *self)
{
    return self->failing.fresh >= OUTAGE_FAILURES;
}

bool gate_is_open(const gate *self, uint64_t in_flight, double now)
{
    return in_flight + 1 <= (is_in_outage(self) ? 1 : self->window) && now >= self->next_slot &&
           now >= self->paused_until;
}

void gate_pass(gate *self, bluff_tokens most, double now)
{
    self->next_slot = fmax(self->next_slot, now - SAVED_S) + bluff_model_spacing(self->model, most);
}

/* Providers count the whole cap on output, used or not. */
void gate_refund(gate *self, bluff_tokens most, uint64_t prompt_tokens)
{
    bluff_tokens counted = {prompt_tokens, most.output};
    self->next_slot -=
        bluff_model_spacing(self->model, most) - bluff_model_spacing(self->model, counted);
}

/* After each window's worth of attempts, narrows it by the share that was throttled, or widens it.
 */
static void adapt(gate *self, bool throttled)
{
    self->round.attempts++;
    self->round.throttled += throttled;
    if (self->round.attempts < self->window && self->round.throttled < self->window / 2)
        return;
    double share = (double)self->round.throttled / self->round.attempts;
    double next = share > 0 ? self->window * fmax(1 - share, 0.5) : self->window * 1.05 + 1;
    self->window = CLAMP(next, 1, self->concurrency);
    self->round.number += share > 0;
    self->round.attempts = self->round.throttled = 0;
}

static bool is_hopeless(const gate *self, const bluff_attempt *attempt, uint64_t in_flight,
                        double now)
{
    /* A rejection comes at once, and a managed server has no window to narrow. */
    if (attempt->kind == BLUFF_ATTEMPT_REJECTED || self->model->hosting == BLUFF_MANAGED)
        return self->failing.fresh >= HOPELESS_FAILURES + 2 * self->concurrency;
    double patience = self->failing.is_throttled ? THROTTLED_S + attempt->retry_after_s : OUTAGE_S;
    return is_in_outage(self) && in_flight == 0 && now - self->failing.start > patience;
}

bool gate_learn(gate *self, const bluff_attempt *attempt, uint32_t round, bool failed_before,
                uint64_t in_flight, double now)
{
    bool throttled = attempt->kind == BLUFF_ATTEMPT_THROTTLED;
    if (round == self->round.number)
        adapt(self, throttled);
    if (attempt->kind >= BLUFF_ATTEMPT_HOPELESS)
        return false;
    if (attempt->kind == BLUFF_ATTEMPT_SETTLED) {
        memset(&self->failing, 0, sizeof self->failing);
        return true;
    }
    /* One refusal may be one busy machine behind the address. Two in a row are the account's limit.
     */
    if (throttled && (self->failing.is_throttled || self->window < 2))
        self->paused_until = fmax(self->paused_until, now + bluff_attempt_wait(attempt, 0));
    if (is_in_outage(self) && attempt->kind != BLUFF_ATTEMPT_REJECTED)
        self->paused_until = fmax(self->paused_until, now + OUTAGE_PAUSE_S);
    self->failing.start = self->failing.attempts++ ? self->failing.start : now;
    /* A rerun begins with the items that failed, which says nothing about the server. */
    self->failing.fresh += !failed_before || !attempt->was_sent || throttled;
    self->failing.is_throttled = throttled;
    return !is_hopeless(self, attempt, in_flight, now);
}
