/* One served model's limits over the whole job: how many requests may be out, how fast they may go,
 * when one is repeated, and when to give the model up. It reads no clock; times are in seconds. */
#pragma once

#include "bluff/plan.h"

typedef struct {
    const bluff_model *model;
    double concurrency, retries;
    double window;    /* Requests that may be out now. It follows the server's throttling. */
    double next_slot; /* When the rates allow the next request. */
    double paused_until;
    struct {
        uint32_t number; /* Rises when the window narrows. */
        int attempts, throttled;
    } round;
    struct {
        int attempts, fresh; /* The second leaves out units that had failed before. */
        double start;
        bool is_throttled;
    } failing; /* Since the last reply. */
} gate;

gate gate_new(const bluff_model *model, double now);

bool gate_is_open(const gate *self, uint64_t in_flight, double now);

/* Notes that a request of this size goes out. */
void gate_pass(gate *self, bluff_tokens most, double now);

/* Gives back the time that was set aside for prompt tokens which turned out not to be there. */
void gate_refund(gate *self, bluff_tokens most, uint64_t prompt_tokens);

/* Learns from an attempt that passed in round `round`. Gives false once the model should stop.
 * `in_flight` counts the others. */
bool gate_learn(gate *self, const bluff_attempt *attempt, uint32_t round, bool failed_before,
                uint64_t in_flight, double now);
