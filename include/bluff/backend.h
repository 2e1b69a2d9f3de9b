/* One interface over everything that can answer a request. A back end is local to a rank and
 * serves one model. */
#pragma once

#include "bluff/plan.h"
#include "bluff/pool.h"

/* What a rank can give its back ends. */
typedef struct {
    int threads;
    size_t cache_bytes; /* 0 for the default. */
    bluff_supervisor *supervisor;
    bluff_pool *pool;       /* The calling thread's, on which it waits for servers. */
    const char *log_folder; /* For managed servers. */
    int rank;
} bluff_resources;

/* Takes the reply, whose head has only `finish` and the token counts set. May submit requests. */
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
     * its token count, and is a failure if the request cannot be served. Engine only. */
    bluff_reply *(*preview)(bluff_backend *self, const bluff_request *request, bluff_error *err);
    /* Queues a request, which it borrows until `on_reply`. The first may load the model. */
    bool (*submit)(bluff_backend *self, const bluff_request *request, bluff_reply_fn *on_reply,
                   bluff_error *err);
    /* Advances all requests, and calls `on_reply` for each that ends. A server gets one attempt at
     * each, which ends during a wait on the pool too. */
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

/* The engine. */

/* Checks all that is cheap to check: the weights need not be in `folder` yet. Borrows the model and
 * the supervisor. */
bluff_backend *bluff_backend_open(const bluff_model *model, const char *folder,
                                  const bluff_resources *resources, bluff_error *err);

/* Checks, without loading them, that a folder's weights go with its config. */
bool bluff_backend_check_weights(const char *folder, bluff_error *err);

/* Servers. */

/* A model's findings as far as its entry tells them. */
cJSON *bluff_backend_assume(const bluff_model *model);

/* Both work offline. The first refuses what the model's findings say that it cannot do. */
bool bluff_backend_check_series(const bluff_series *series, bluff_error *err);
bool bluff_backend_check_key(const bluff_model *model, bluff_error *err);

/* For a managed server: the first refuses a command that can work nowhere, and the second fails if
 * this node lacks its program. */
bool bluff_backend_check_command(const bluff_model *model, bluff_error *err);
bool bluff_backend_check_program(const bluff_model *model, bluff_error *err);

/* Borrows its arguments. A managed server starts, and is probed, over the first steps; until then
 * it has no room. */
bluff_backend *bluff_backend_connect(const bluff_plan *plan, const bluff_model *model,
                                     const bluff_resources *resources, bluff_error *err);

/* For replies that were produced elsewhere. The first reads a body of any of OpenAI's dialects, and
 * the second moves a reasoning trace out of the response. */
void bluff_reply_read_saved(bluff_reply *reply, const cJSON *body);
void bluff_reply_part_reasoning(bluff_reply *reply);

/* Money. What is spent includes the worst case of requests in flight. */
typedef struct {
    double spent, budget;
} bluff_purse;

static inline bool bluff_purse_reserve(bluff_purse *self, double amount)
{
    bool fits = amount == 0 || self->spent + amount <= self->budget;
    self->spent += fits * amount;
    return fits;
}

/* Makes a hosted model's next steps try what its series need, until it has findings or a step
 * fails: with bad input if the server lacks an ability, and with BLUFF_STOPPED if the purse is
 * empty. */
void bluff_backend_start_probe(bluff_backend *self, bluff_purse *purse);
const cJSON *bluff_backend_findings(const bluff_backend *self);

void bluff_backend_close(bluff_backend *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bluff_backend, bluff_backend_close)
