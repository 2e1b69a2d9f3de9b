/* HTTP, thousands of requests at once on one thread, over kept connections and HTTP/2 where a
 * server has it. It follows no redirect and sends no request twice. */
#pragma once

#include "bluff/error.h"
#include <stdint.h>

enum { BLUFF_MAX_BODY_BYTES = 16 << 20 };

typedef struct bluff_pool bluff_pool;

/* An address with its headers and its connections. */
typedef struct bluff_route bluff_route;

/* A request in flight. */
typedef struct bluff_transfer bluff_transfer;

/* Valid during the call that gets it. */
typedef struct {
    const char *fault; /* Why no whole reply came, or NULL. */
    bool was_sent;     /* False if there was no connection to send it on. */
    long status;
    const GString *body;
    double retry_after_s;     /* 0 without such a header. */
    const char *should_retry; /* The header x-should-retry, or NULL. */
} bluff_http_reply;

/* May send and cancel other requests. */
typedef void bluff_http_fn(const bluff_http_reply *reply, void *owner);

/* A write to `wake_fd`, an eventfd or -1, ends a wait early. */
bluff_pool *bluff_pool_new(int wake_fd);

/* How many requests the system's limit on open files has room for. */
uint64_t bluff_pool_capacity(const bluff_pool *self);

/* Moves all requests on, calling back for those that end. Sleeps up to `ms` if none can move. */
void bluff_pool_wait(bluff_pool *self, int ms);

/* Close its routes first. */
void bluff_pool_free(bluff_pool *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bluff_pool, bluff_pool_free)

/* `headers` are whole lines, and may be NULL. Loopback addresses never go through a proxy. */
bluff_route *bluff_route_open(bluff_pool *pool, const char *url, char *const *headers);

/* POSTs `body`, which it takes, or GETs if that is NULL. */
bluff_transfer *bluff_route_send(bluff_route *self, char *body, bluff_http_fn *on_reply,
                                 void *owner);

/* Both drop requests without a call. */
void bluff_transfer_cancel(bluff_transfer *self);
void bluff_route_close(bluff_route *self);
