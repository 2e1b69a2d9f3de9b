/* A server that this rank starts for one model, on the loopback address. */
#pragma once

#include "bluff/backend.h"

typedef struct managed_server managed_server;

/* Checks the checkpoint and the node. Borrows its arguments. */
managed_server *server_new(const bluff_plan *plan, const bluff_model *model,
                           const bluff_resources *resources, bluff_error *err);

/* Waits for GPUs, starts it and waits until it is ready, a little at a time. Fails, with the end of
 * its log, once it has died. */
bool server_step(managed_server *self, bluff_error *err);

/* The root of its API, or NULL until it is ready. */
const char *server_url(const managed_server *self);

/* What stands for {checkpoint}, or NULL. */
const char *server_checkpoint(const managed_server *self);

/* Returns once its GPUs are free. */
void server_stop(managed_server *self);
