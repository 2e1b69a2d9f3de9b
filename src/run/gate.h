/* One served model's limits over the whole job: how many requests may be out, how fast they may go,
 * and when to give the model up. It reads no clock; times are in seconds. */
#pragma once

#include "bluff/plan.h"

/* So many different items must fail in a row before the server is blamed. */
enum { GATE_OUTAGE_ITEMS = 16 };

typedef struct {
    const bluff_model *model;
    double concurrency, retries;
    double window;    /* Requests that may be out now. It follows the server's throttling. */
    double next_slot; /* When the rates allow the next request. */
    double paused_until;
    double prompt_share; /* How much of a prompt's worst case the server counts; 0 until known. */
    struct {
        int attempts; /* Those that say something about the server. */
        int item_count;
        uint64_t items[GATE_OUTAGE_ITEMS];
        double start;
        int throttles; /* In a row. */
    } failing;         /* Since the last reply. */
} gate;

gate gate_new(const bluff_model *model, double now);

/* Requests to a hosted model then go one at a time, to see whether the server is back. */
bool gate_is_in_outage(const gate *self);

bool gate_is_open(const gate *self, uint64_t in_flight, double now);

/* Notes that a request of at most this size goes out. Gives the prompt tokens that it counted. */
uint64_t gate_pass(gate *self, bluff_tokens most, double now);

/* Learns what the server counted for such a prompt. */
void gate_correct(gate *self, bluff_tokens most, uint64_t counted, uint64_t prompt_tokens);

typedef struct {
    bluff_attempt attempt;
    uint64_t item;      /* Any number that tells items apart. */
    bool failed_before; /* Its unit, in any run. */
    uint64_t others;    /* Requests still in flight. */
} gate_news;

/* Gives false once the model should stop. */
bool gate_learn(gate *self, const gate_news *news, double now);

/* How long a unit waits after a failure, which the gate has learnt of. */
double gate_rest(const gate *self, const gate_news *news, int earlier_failures);
