/* What the coordinator and the workers of `bluff run` tell each other about units. */
#pragma once

#include "bluff/schedule.h"
#include "bluff/store.h"

/* Leave for one request to a served model. It comes back with the attempt, so that the coordinator
 * keeps nothing for a request in flight. A managed server's is empty but for the failures. */
typedef struct {
    bluff_tokens most;
    uint64_t counted_prompt; /* Against the tokens a minute. */
    double reserved;
    uint32_t failures, timeouts; /* In this run. */
    bool failed_before;          /* In any run. */
} permit;

/* A computing worker's payload starts with the bound on the engine's cache. Any payload then has,
 * for each unit: its question as text, empty if it is the one before; a permit; a count; and so
 * many stored replies, so that no turn is asked twice. */

typedef enum {
    UNIT_FINISHED,
    UNIT_KEPT,     /* Its worker goes on to the next turn. */
    UNIT_RETURNED, /* For its next turn, or to be tried again. */
} unit_fate;

/* A worker's results are an array of records for the store and then, for each attempt at a served
 * model, one of these and the cause of failure as text. */
typedef struct {
    uint64_t stream, unit;
    permit permit;
    bluff_attempt attempt;
    unit_fate fate;
    bool was_tried; /* False if it is given back at a stop, unsent. */
    uint32_t prompt_tokens;
    double charge;
} attempt_report;
