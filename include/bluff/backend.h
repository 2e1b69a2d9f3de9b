/* One interface over everything that can answer a request. A back end is local to a rank and
 * serves one model. */
#pragma once

#include "bluff/plan.h"

/* What a rank can give its back ends. */
typedef struct {
    int threads;
    size_t cache_bytes; /* 0 for the default. */
    bluff_supervisor *supervisor;
} bluff_resources;

/* Takes the reply, whose head has only `finish` and `prompt_tokens` set. May submit requests. */
typedef void bluff_reply_fn(const bluff_request *request, bluff_reply *reply);

typedef struct {
    uint64_t parameters;
    size_t memory_bytes; /* The most that a rank needs for the weights and the cache. */
    int context;
    bool has_template;
} bluff_model_facts;

typedef struct bluff_backend bluff_backend;

typedef struct {
    /* Shows a request as the model would get it, without inference. The reply has the prompt and
     * its token count, and is a failure if the request cannot be served. */
    bluff_reply *(*preview)(bluff_backend *self, const bluff_request *request, bluff_error *err);
    /* Queues a request, which it borrows until `on_reply`. The first may load the model. */
    bool (*submit)(bluff_backend *self, const bluff_request *request, bluff_reply_fn *on_reply,
                   bluff_error *err);
    /* Advances all requests, and calls `on_reply` for each that ends. */
    bool (*step)(bluff_backend *self, bluff_error *err);
    /* How many more requests would keep it busy. */
    size_t (*room)(const bluff_backend *self);
    /* Drops unfinished requests without a call. */
    void (*close)(bluff_backend *self);
} bluff_backend_ops;

/* A request that cannot be served gets a failed reply. An error means that the model as a whole
 * cannot go on. */
struct bluff_backend {
    const bluff_backend_ops *ops;
    bluff_model_facts facts;
};

/* Checks all that is cheap to check: the weights need not be in `folder` yet. Borrows the model and
 * the supervisor. */
bluff_backend *bluff_backend_open(const bluff_model *model, const char *folder,
                                  const bluff_resources *resources, bluff_error *err);

/* Checks, without loading them, that a folder's weights go with its config. */
bool bluff_backend_check_weights(const char *folder, bluff_error *err);

void bluff_backend_close(bluff_backend *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bluff_backend, bluff_backend_close)
