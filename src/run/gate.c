#include "gate.h"
#include <math.h>

enum {
    THROTTLED_S = 150, /* A limit for each minute may take that long to lift, and again. */
    HOPELESS_FAILURES = 256,
    /* One refusal may be one busy machine behind the address. So many in a row are the account's
     * limit, and all requests wait. */
    THROTTLES_TO_PAUSE = 4,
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

bool gate_is_in_outage(const gate *self)
{
    return self->failing.item_count == GATE_OUTAGE_ITEMS;
}

/* About as long as one request's retries would take: half a minute by default. */
static double outage_patience(const gate *self)
{
    return fmax(8 * (self->retries - 4), 2);
}

bool gate_is_open(const gate *self, uint64_t in_flight, double now)
{
    return in_flight + 1 <= (gate_is_in_outage(self) ? 1 : self->window) &&
           now >= self->next_slot && now >= self->paused_until;
}

/* Providers count the whole cap on output, used or not. */
static double spacing(const gate *self, uint64_t prompt_tokens, bluff_tokens most)
{
    return bluff_model_spacing(self->model, (bluff_tokens){prompt_tokens, most.output});
}

uint64_t gate_pass(gate *self, bluff_tokens most, double now)
{
    uint64_t counted = self->prompt_share ? ceil(self->prompt_share * most.prompt) : most.prompt;
    self->next_slot = fmax(self->next_slot, now - SAVED_S) + spacing(self, counted, most);
    return counted;
}

/* Nothing is given back: slow replies would hand one minute's tokens to the next. Instead, the
 * estimate rises at once and sinks slowly. */
void gate_correct(gate *self, bluff_tokens most, uint64_t counted, uint64_t prompt_tokens)
{
    double share = (double)prompt_tokens / most.prompt;
    self->prompt_share = fmax(share, 0.99 * self->prompt_share + 0.01 * share);
    if (prompt_tokens > counted)
        self->next_slot += spacing(self, prompt_tokens, most) - spacing(self, counted, most);
}

/* A throttled request's place is not filled again. Each window's worth of replies adds a twentieth
 * and half a place, so the window settles at what the server admits. */
static void adapt(gate *self, bluff_attempt_kind kind)
{
    if (kind == BLUFF_ATTEMPT_THROTTLED)
        self->window = fmax(self->window - 1, 1);
    else if (kind == BLUFF_ATTEMPT_SETTLED)
        self->window = fmin(self->window + 0.05 + 0.5 / self->window, self->concurrency);
}

static void count_failure(gate *self, const gate_news *news, double now)
{
    if (self->failing.attempts++ == 0)
        self->failing.start = now;
    /* Without a connection, the item cannot be the cause. */
    for (int i = 0; news->attempt.was_sent && i < self->failing.item_count; i++)
        if (self->failing.items[i] == news->item)
            return;
    if (!gate_is_in_outage(self))
        self->failing.items[self->failing.item_count++] = news->item;
}

static bool is_hopeless(const gate *self, const gate_news *news, double now)
{
    if (!gate_is_in_outage(self))
        return false;
    /* A rejection comes at once, and a managed server has no window to narrow. */
    if (news->attempt.kind == BLUFF_ATTEMPT_REJECTED || self->model->hosting == BLUFF_MANAGED)
        return self->failing.attempts >= HOPELESS_FAILURES + 2 * self->concurrency;
    double patience = outage_patience(self);
    if (self->failing.throttles)
        patience = fmax(patience, THROTTLED_S + news->attempt.retry_after_s);
    return news->others == 0 && now - self->failing.start > patience;
}

bool gate_learn(gate *self, const gate_news *news, double now)
{
    const bluff_attempt *attempt = &news->attempt;
    bool throttled = attempt->kind == BLUFF_ATTEMPT_THROTTLED;
    adapt(self, attempt->kind);
    if (attempt->kind >= BLUFF_ATTEMPT_HOPELESS)
        return false;
    if (attempt->kind == BLUFF_ATTEMPT_SETTLED) {
        memset(&self->failing, 0, sizeof self->failing);
        return true;
    }
    self->failing.throttles = throttled ? self->failing.throttles + 1 : 0;
    if (self->failing.throttles >= fmin(THROTTLES_TO_PAUSE, self->concurrency))
        self->paused_until = fmax(self->paused_until, now + bluff_attempt_wait(attempt, 0));
    if (gate_is_in_outage(self) && news->others == 0 && attempt->kind != BLUFF_ATTEMPT_REJECTED)
        self->paused_until = fmax(self->paused_until, now + OUTAGE_PAUSE_S);
    /* A rerun begins with the items that failed, which says nothing about the server. */
    if (!news->failed_before || !attempt->was_sent || throttled)
        count_failure(self, news, now);
    return !is_hopeless(self, news, now);
}

/* In an outage, a unit that has tried alone makes way for others: the fault may be its own. */
double gate_rest(const gate *self, const gate_news *news, int earlier_failures)
{
    bool makes_way =
        gate_is_in_outage(self) && news->others == 0 && self->model->hosting == BLUFF_HOSTED;
    return fmax(bluff_attempt_wait(&news->attempt, earlier_failures),
                makes_way ? outage_patience(self) / 2 : 0);
}
