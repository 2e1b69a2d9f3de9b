/* Continuous batching: which sequences hold pages of the cache, and which tokens run next. */
#include "predict.h"
#include <math.h>
#include <omp.h>

/* Each generating sequence adds one row to a batch. */
enum { MAX_ACTIVE = BATCH_ROWS };

typedef struct {
    bluff_sequence *sequence;
    kv_path path;
    bool ready; /* After this batch, all of its path is computed. */
} job;

struct bluff_engine {
    network network;
    forward_pass pass;
    kv_tree tree;
    GQueue waiting, active; /* Of jobs, the oldest first. Only active ones have a path. */
    token_batch batch;
    GArray *predictions;
    int threads;
    uint64_t tokens_computed;
};

static bluff_engine_facts facts_of(const network_shape *shape)
{
    uint64_t parameters = shape_parameters(shape);
    size_t weight_bytes = parameters * sizeof(float);
    return (bluff_engine_facts){parameters, shape->context, shape->vocabulary, weight_bytes,
                                MAX((size_t)2 << 30, weight_bytes / 2)};
}

bool bluff_engine_inspect(const char *folder, bluff_engine_facts *facts, bluff_error *err)
{
    network_shape shape;
    if (!shape_load(folder, &shape, err))
        return false;
    *facts = facts_of(&shape);
    return true;
}

bool bluff_engine_check_weights(const char *folder, bluff_error *err)
{
    network unloaded;
    bool sound = network_load(&unloaded, folder, true, err);
    network_clear(&unloaded);
    return sound;
}

bluff_engine *bluff_engine_load(const char *folder, int threads, size_t cache_bytes,
                                bluff_error *err)
{
    g_autoptr(bluff_engine) self = g_new0(bluff_engine, 1);
    self->predictions = g_array_new(FALSE, FALSE, sizeof(prediction));
    self->threads = threads;
    omp_set_num_threads(threads);
    if (!network_load(&self->network, folder, false, err) ||
        !forward_init(&self->pass, &self->network, threads, err))
        return NULL;
    const network_shape *shape = &self->network.shape;
    tree_init(&self->tree, forward_page_floats(shape),
              cache_bytes ? cache_bytes : facts_of(shape).cache_bytes);
    return g_steal_pointer(&self);
}

static void free_job(void *data)
{
    job *self = data;
    g_ptr_array_unref(self->path.pages);
    g_free(self);
}

void bluff_engine_free(bluff_engine *self)
{
    if (!self)
        return;
    g_queue_clear_full(&self->waiting, free_job);
    g_queue_clear_full(&self->active, free_job);
    g_array_unref(self->predictions);
    tree_clear(&self->tree);
    forward_clear(&self->pass);
    network_clear(&self->network);
    g_free(self);
}

void bluff_engine_submit(bluff_engine *self, bluff_sequence *sequence)
{
    job *added = g_new(job, 1);
    *added = (job){.sequence = sequence, .path = {g_ptr_array_new(), 0}};
    if (sequence->urgent)
        g_queue_push_head(&self->waiting, added);
    else
        g_queue_push_tail(&self->waiting, added);
}

size_t bluff_engine_room(const bluff_engine *self)
{
    /* The queue covers the sequences that end while more are fetched. */
    size_t wanted = MAX_ACTIVE + MAX_ACTIVE / 4, held = self->waiting.length + self->active.length;
    return wanted - MIN(wanted, held);
}

uint64_t bluff_engine_tokens_computed(const bluff_engine *self)
{
    return self->tokens_computed;
}

static void end_job(bluff_engine *self, job *ended, bluff_ending ending)
{
    bluff_sequence *sequence = ended->sequence;
    tree_release(&self->tree, &ended->path);
    free_job(ended);
    sequence->on_end(sequence, ending);
}

/* A scored sequence's last token is only predicted, so it needs no place. */
static int tokens_to_place(const bluff_sequence *sequence)
{
    return sequence->tokens->len - (sequence->decoding ? 0 : 1);
}

static bool place(bluff_engine *self, job *placed)
{
    const bluff_sequence *sequence = placed->sequence;
    kv_path *path = &placed->path;
    while (path->length < tokens_to_place(sequence))
        if (!tree_extend(&self->tree, path, g_array_index(sequence->tokens, int32_t, path->length)))
            return false;
    return true;
}

/* When the cache is full, the youngest jobs give way. They keep their tokens and lose only time,
 * since computing a prefix again gives the same bits. */
static void place_new_tokens(bluff_engine *self)
{
    for (GList *link = self->active.head; link;) {
        if (place(self, link->data)) {
            link = link->next;
            continue;
        }
        if (link == self->active.tail)
            link = NULL;
        job *youngest = g_queue_pop_tail(&self->active);
        tree_release(&self->tree, &youngest->path);
        g_queue_push_head(&self->waiting, youngest);
    }
}

/* Adds the job's tokens that nobody has computed to the batch, as far as they fit. */
static void schedule(token_batch *batch, job *scheduled)
{
    const kv_path *path = &scheduled->path;
    scheduled->ready = false;
    for (size_t i = 0; i < path->pages->len; i++) {
        kv_page *page = path_page(path, i);
        int end = path_page_end(path, i),
            rows = MIN(end - page->computed, BATCH_ROWS - batch->rows);
        if (rows > 0) {
            batch->runs[batch->run_count++] =
                (token_run){(kv_page **)path->pages->pdata, i + 1, page->computed, rows};
            batch->rows += rows;
            page->computed += rows;
        }
        if (page->computed < end)
            return;
    }
    scheduled->ready = true;
}

/* Leaves each active job a page to grow into, so that giving way is rare. */
static bool place_beside_others(bluff_engine *self, job *next)
{
    if (tree_available(&self->tree) > self->active.length && place(self, next) &&
        tree_available(&self->tree) > self->active.length)
        return true;
    tree_release(&self->tree, &next->path);
    return false;
}

/* A path through cached branches takes more pages than a fresh one. */
static bool place_alone(bluff_engine *self, job *next)
{
    if (place(self, next))
        return true;
    tree_release(&self->tree, &next->path);
    tree_forget(&self->tree);
    return place(self, next);
}

static void fill_batch(bluff_engine *self)
{
    self->batch.rows = self->batch.run_count = 0;
    place_new_tokens(self);
    for (GList *link = self->active.head; link; link = link->next)
        schedule(&self->batch, link->data);
    while (self->waiting.length && self->active.length < MAX_ACTIVE &&
           self->batch.rows < BATCH_ROWS) {
        bool alone = self->active.length == 0;
        if (!alone && !place_beside_others(self, g_queue_peek_head(&self->waiting)))
            return;
        job *next = g_queue_pop_head(&self->waiting);
        if (alone && !place_alone(self, next)) {
            end_job(self, next, BLUFF_SEQUENCE_CACHE_FULL);
            continue;
        }
        g_queue_push_tail(&self->active, next);
        schedule(&self->batch, next);
    }
}

/* Asks for the next token of a generated sequence, or for every given token of a scored one. */
static void add_predictions(bluff_engine *self, const job *ready)
{
    bluff_sequence *sequence = ready->sequence;
    const kv_path *path = &ready->path;
    int first = sequence->decoding ? sequence->tokens->len : sequence->prompt_length;
    g_array_set_size(sequence->tokens, path->length + 1);
    g_array_set_size(sequence->logprobs, sequence->tokens->len - sequence->prompt_length);
    size_t page = path->pages->len - 1;
    for (int index = path->length; index >= first; index--) {
        if (path_page(path, page)->start > index - 1)
            page--;
        const float *state = forward_state(&self->network.shape, path_page(path, page), index - 1);
        g_array_append_vals(self->predictions, &(prediction){state, sequence, index}, 1);
    }
}

static bool has_ended(const network_shape *shape, bluff_sequence *sequence, bluff_ending *ending)
{
    const GArray *tokens = sequence->tokens, *logprobs = sequence->logprobs;
    bool finite = true;
    for (size_t i = sequence->decoding ? logprobs->len - 1 : 0; i < logprobs->len; i++)
        finite = finite && isfinite(g_array_index(logprobs, float, i));
    if (!finite)
        *ending = BLUFF_SEQUENCE_NOT_FINITE;
    else if (!sequence->decoding)
        *ending = BLUFF_SEQUENCE_SCORED;
    else if (shape_is_end_token(shape, g_array_index(tokens, int32_t, tokens->len - 1)))
        *ending = BLUFF_SEQUENCE_END_TOKEN;
    else if (sequence->should_stop && sequence->should_stop(sequence))
        *ending = BLUFF_SEQUENCE_STOPPED;
    else if (logprobs->len >= (guint)sequence->decoding->max_tokens)
        *ending = BLUFF_SEQUENCE_MAX_TOKENS;
    else if (tokens->len > (guint)shape->context)
        *ending = BLUFF_SEQUENCE_CONTEXT_FULL;
    else
        return false;
    return true;
}

static void end_finished_jobs(bluff_engine *self)
{
    for (GList *link = self->active.head, *next; link; link = next) {
        job *each = link->data;
        bluff_ending ending;
        next = link->next;
        if (each->ready && has_ended(&self->network.shape, each->sequence, &ending)) {
            g_queue_delete_link(&self->active, link);
            end_job(self, each, ending);
        }
    }
}

bool bluff_engine_step(bluff_engine *self, bluff_error *err)
{
    omp_set_num_threads(self->threads);
    fill_batch(self);
    if (self->batch.rows)
        forward_tokens(&self->pass, &self->batch);
    self->tokens_computed += self->batch.rows;

    g_array_set_size(self->predictions, 0);
    for (GList *link = self->active.head; link; link = link->next)
        if (((job *)link->data)->ready)
            add_predictions(self, link->data);
    predict(&self->pass, self->predictions);
    if (self->pass.products.failed)
        return bluff_fail(err, "oneDNN could not multiply matrices; check the node's free memory");
    end_finished_jobs(self);
    return true;
}
