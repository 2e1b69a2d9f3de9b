/* One model's back end on one worker, with the units that it has in hand. */
#pragma once

#include "bluff/run.h"

/* What a worker's desks have to tell the coordinator. */
typedef struct {
    bluff_worker *worker;
    GByteArray *records, *attempts;
    size_t open_units; /* On all desks. */
} outbox;

typedef struct desk desk;

/* For the model that a stream needs. If the model fails, the desk gives the model up and
 * does no more. Borrows its arguments. */
desk *desk_open(const bluff_plan *plan, uint32_t stream, const bluff_resources *resources,
                outbox *out);

void desk_accept(desk *self, const bluff_lease *lease, bluff_reader payload);

/* Submits what there is room for, and steps the back end. */
void desk_advance(desk *self);

/* How many units it would like to hold. */
uint64_t desk_capacity(const desk *self);

bool desk_runs_server(const desk *self);

/* Gives back the permits that it has not used. */
void desk_return_unsent(desk *self);

void desk_close(desk *self);
