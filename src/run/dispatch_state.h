/* The dispatcher's insides. dispatch_hosted.c chooses the next request to a hosted model,
 * dispatch_attempt.c accounts for each attempt that comes back, and dispatch_fit.c leaves out the
 * models that would bring a rank down. */
#pragma once

#include "ask_lease.h"
#include "bluff/progress.h"
#include "bluff/workload.h"
#include "dispatch.h"
#include "gate.h"

typedef struct {
    gate gate;
    GHashTable *server_gates; /* By worker, of a managed model. NULL until one reports. */
    bool is_paid, is_sized;   /* The second: a limit needs the size of each request. */
    bool has_failed;
    double dearest; /* The most that a request has reserved, times the turns of its unit. */
    double overrun; /* The most that a bill has been of its supposed worst case; at least 1. */
    uint64_t fixed_bytes; /* In the engine: its memory, less the cache. */
    uint64_t done_before;
} served_model;

/* A unit that is being tried again. */
typedef struct {
    uint64_t key;
    uint32_t failures, timeouts;
    double retries_used;
} failing_unit;

struct dispatcher {
    bluff_store *store;
    const bluff_plan *plan;
    bluff_schedule *schedule;
    int ranks;
    bool may_ask;
    served_model *models;
    GArray *hosted; /* uint32_t: the streams of hosted models. */
    uint64_t share; /* The most requests that one rank has out. */
    GHashTable *failing;
    bluff_purse purse;
    double *judging_costs; /* Of one reply, by task. */
    double left_for_judges;
    bool has_prices, ran_out_of_money;
    uint64_t retries;
    char *last_cause;
    const bluff_question *last_printed;
    char *printed;
    bluff_progress_file *progress; /* NULL until it is published. */
};

static inline double seconds_now(void)
{
    return g_get_monotonic_time() / 1e6;
}

static inline const bluff_series *series_at(const dispatcher *self, uint32_t stream)
{
    return self->plan->series->pdata[stream];
}

static inline served_model *model_of(const dispatcher *self, uint32_t stream)
{
    return &self->models[stream / self->plan->tasks->len];
}

/* Leaves `lease` empty if no request may go now. */
bool dispatcher_lease_hosted(dispatcher *self, int worker, bluff_lease *lease, GByteArray *payload,
                             bluff_error *err);

void dispatcher_take_attempt(dispatcher *self, int worker, const attempt_report *report,
                             const char *cause);

/* A question as workers get it. It lasts until the next call. */
static inline const char *dispatcher_print(dispatcher *self, const bluff_question *question)
{
    if (question != self->last_printed) {
        g_free(self->printed);
        self->printed = bluff_question_print(question);
        self->last_printed = question;
    }
    return self->printed;
}

/* A unit's permit, with just its failures in this run filled in. */
permit dispatcher_blank_permit(const dispatcher *self, uint32_t stream, uint64_t unit);
