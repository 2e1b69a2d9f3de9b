/* One attempt at a time for each request to a served model: which address it goes to, how long it
 * may take, and what came back. Whoever asks decides whether to try again. */
#pragma once

#include "wire.h"

typedef struct client client;

/* `urls` are roots of the API, and `served_name` is what requests call the model. Borrows the pool.
 */
client *client_open(wire way, char *const *urls, const char *served_name, bluff_pool *pool,
                    bluff_error *err);

/* Applies to the requests that follow. */
void client_set_wire(client *self, wire way);

/* Borrows the request until `on_reply`. Without a `patience_s`, the model's usual limit applies. */
void client_send(client *self, const bluff_request *request, double patience_s,
                 bluff_reply_fn *on_reply);

/* Ends the requests that have taken too long. */
void client_step(client *self);

size_t client_in_flight(const client *self);

/* Drops unfinished requests without a call. */
void client_close(client *self);
