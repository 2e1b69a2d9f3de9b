/* Continuous batching: which sequences hold pages of the cache, and which tokens run next. */
#include "beam.h"
#include "rules.h"
#include <omp.h>

/* Each generating sequence, and each beam, adds one row to a batch. */
enum { MAX_ACTIVE = BATCH_ROWS };

typedef struct {
    bluff_sequence *sequence;
    beam_search *search; /* NULL without beams. */
    GArray *paths;       /* kv_path: the sequence's, or one for each running beam. */
    bool ready;          /* After this batch, all of its paths are computed. */
} job;

struct bluff_engine {
    network network;
    forward_pass pass;
    kv_tree tree;
    GQueue waiting, active; /* Of jobs, the oldest first. Only active ones hold pages. */
    size_t waiting_rows, active_rows;
    size_t newest_rows; /* Of the job that came last, as the next ones are likely to be alike. */
    token_batch batch, sources; /* For the decoder, and for an encoder. */
    GArray *predictions;
    int threads;
    uint64_t tokens_computed;
};

static bool is_bfloat16(const char *dtype)
{
    return strcmp(dtype, "bfloat16") == 0;
}

static bluff_engine_facts facts_of(const network_shape *shape, const char *dtype)
{
    uint64_t parameters = shape_parameters(shape);
    size_t weight_bytes = parameters * (is_bfloat16(dtype) ? 2 : 4);
    return (bluff_engine_facts){parameters,
                                shape->context,
                                shape->vocabulary,
                                weight_bytes,
                                MAX((size_t)2 << 30, parameters * 2),
                                shape->encoder_layers > 0,
                                shape->start_token};
}

bool bluff_engine_inspect(const char *folder, const char *dtype, bluff_engine_facts *facts,
                          bluff_error *err)
{
    network_shape shape;
    if (!shape_load(folder, &shape, err))
        return false;
    *facts = facts_of(&shape, dtype);
    return true;
}

bool bluff_engine_check_weights(const char *folder, bluff_error *err)
{
    network unloaded;
    bool sound = network_load(&unloaded, folder, false, true, err);
    network_clear(&unloaded);
    return sound;
}

bluff_engine *bluff_engine_load(const char *folder, const char *dtype, int threads,
                                size_t cache_bytes, bluff_error *err)
{
    g_autoptr(bluff_engine) self = g_new0(bluff_engine, 1);
    self->predictions = g_array_new(FALSE, FALSE, sizeof(prediction));
    self->threads = threads;
    self->newest_rows = 1;
    omp_set_num_threads(threads);
    if (!network_load(&self->network, folder, is_bfloat16(dtype), false, err) ||
        !forward_init(&self->pass, &self->network, threads, err))
        return NULL;
    const network_shape *shape = &self->network.shape;
    tree_init(&self->tree, forward_page_floats(shape),
              cache_bytes ? cache_bytes : facts_of(shape, dtype).cache_bytes);
    return g_steal_pointer(&self);
}

static void clear_path(void *path)
{
    g_ptr_array_unref(((kv_path *)path)->pages);
}

static GArray *new_paths(void)
{
    GArray *paths = g_array_new(FALSE, FALSE, sizeof(kv_path));
    g_array_set_clear_func(paths, clear_path);
    return paths;
}

static kv_path *path_at(const job *self, size_t index)
{
    return &g_array_index(self->paths, kv_path, index);
}

/* Whose tokens a path has. */
static bluff_sequence *sequence_at(const job *self, size_t index)
{
    return self->search ? &beam_at(self->search, index)->sequence : self->sequence;
}

static size_t rows_of(const job *self)
{
    return self->search ? self->sequence->decoding->beams : 1;
}

static void free_job(void *data)
{
    job *self = data;
    g_clear_pointer(&self->search, beam_search_free);
    g_array_unref(self->paths);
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

static kv_source source_of(const network_shape *shape, const bluff_sequence *sequence)
{
    int length = shape_source_length(shape, sequence->prompt_length);
    return (kv_source){bluff_hash_bytes(sequence->tokens->data, length * sizeof(int32_t)), length};
}

void bluff_engine_submit(bluff_engine *self, bluff_sequence *sequence)
{
    job *added = g_new(job, 1);
    *added = (job){.sequence = sequence, .paths = new_paths()};
    kv_path path = {g_ptr_array_new(), 0, source_of(&self->network.shape, sequence)};
    g_array_append_val(added->paths, path);
    if (sequence->decoding && sequence->decoding->beams > 1)
        added->search = beam_search_new(&self->network.shape, sequence);
    self->newest_rows = rows_of(added);
    self->waiting_rows += rows_of(added);
    if (sequence->urgent)
        g_queue_push_head(&self->waiting, added);
    else
        g_queue_push_tail(&self->waiting, added);
}

size_t bluff_engine_room(const bluff_engine *self)
{
    /* The queue covers the sequences that end while more are fetched. */
    size_t wanted = MAX_ACTIVE + MAX_ACTIVE / 4, held = self->waiting_rows + self->active_rows;
    return (wanted - MIN(wanted, held)) / self->newest_rows;
}

uint64_t bluff_engine_tokens_computed(const bluff_engine *self)
{
    return self->tokens_computed;
}

static void release(bluff_engine *self, job *released)
{
    for (guint i = 0; i < released->paths->len; i++)
        tree_release(&self->tree, path_at(released, i));
}

static void end_job(bluff_engine *self, job *ended, bluff_ending ending)
{
    bluff_sequence *sequence = ended->sequence;
    release(self, ended);
    free_job(ended);
    sequence->on_end(sequence, ending);
}

/* A scored sequence's last token is only predicted, so it needs no place. */
static int tokens_to_place(const bluff_sequence *sequence)
{
    return sequence->tokens->len - (sequence->decoding ? 0 : 1);
}

/* The best beams come first, and so go on in their parents' pages while the others branch off. */
static bool place(bluff_engine *self, job *placed)
{
    for (guint i = 0; i < placed->paths->len; i++) {
        const bluff_sequence *sequence = sequence_at(placed, i);
        const int32_t *tokens = &g_array_index(sequence->tokens, int32_t, 0);
        for (kv_path *path = path_at(placed, i); path->length < tokens_to_place(sequence);)
            if (!tree_extend(&self->tree, path, tokens[path->length]))
                return false;
    }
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
        release(self, youngest);
        self->active_rows -= rows_of(youngest);
        self->waiting_rows += rows_of(youngest);
        g_queue_push_head(&self->waiting, youngest);
    }
}

static void add_run(token_batch *batch, const kv_path *path, size_t page, int first, int rows)
{
    batch->runs[batch->run_count++] =
        (token_run){(kv_page **)path->pages->pdata, page + 1, first, rows, path->source.length};
    batch->rows += rows;
}

/* A source is computed whole or not at all. Its last page is the first to be recycled. */
static void schedule_source(token_batch *batch, const kv_path *path)
{
    int length = path->source.length;
    if (length == 0 || path_page(path, (length - 1) / PAGE_TOKENS)->computed >= length)
        return;
    for (int first = 0; first < length; first += PAGE_TOKENS) {
        int rows = MIN(PAGE_TOKENS, length - first);
        add_run(batch, path, first / PAGE_TOKENS, first, rows);
        path_page(path, first / PAGE_TOKENS)->computed = first + rows;
    }
}

/* Adds the path's tokens that nobody has computed to the batch. False if some do not fit. */
static bool schedule_path(token_batch *batch, const kv_path *path)
{
    for (size_t i = 0; i < path->pages->len; i++) {
        kv_page *page = path_page(path, i);
        int end = path_page_end(path, i),
            rows = MIN(end - page->computed, BATCH_ROWS - batch->rows);
        if (rows > 0) {
            add_run(batch, path, i, page->computed, rows);
            page->computed += rows;
        }
        if (page->computed < end)
            return false;
    }
    return true;
}

static void schedule(token_batch *batch, job *scheduled)
{
    scheduled->ready = true;
    for (guint i = 0; scheduled->ready && i < scheduled->paths->len; i++)
        scheduled->ready = schedule_path(batch, path_at(scheduled, i));
}

/* Leaves each row a page to grow into, and beams another to branch into, so that giving way is
 * rare. */
static bool place_beside_others(bluff_engine *self, job *next)
{
    size_t rows = self->active_rows + rows_of(next), spare = 2 * rows - self->active.length - 1;
    if (tree_available(&self->tree) >= spare && place(self, next) &&
        tree_available(&self->tree) >= spare)
        return true;
    release(self, next);
    return false;
}

/* A path through cached branches takes more pages than a fresh one. */
static bool place_alone(bluff_engine *self, job *next)
{
    if (place(self, next))
        return true;
    release(self, next);
    tree_forget(&self->tree);
    return place(self, next);
}

static void fill_batch(bluff_engine *self)
{
    self->batch.rows = self->batch.run_count = 0;
    self->sources.rows = self->sources.run_count = 0;
    place_new_tokens(self);
    for (GList *link = self->active.head; link; link = link->next)
        schedule(&self->batch, link->data);
    while (self->waiting.length && MAX(self->batch.rows, self->sources.rows) < BATCH_ROWS) {
        job *next = g_queue_peek_head(&self->waiting);
        bool alone = self->active.length == 0;
        if (!alone &&
            (self->active_rows + rows_of(next) > MAX_ACTIVE || !place_beside_others(self, next)))
            return;
        g_queue_pop_head(&self->waiting);
        self->waiting_rows -= rows_of(next);
        if (alone && !place_alone(self, next)) {
            end_job(self, next, BLUFF_SEQUENCE_CACHE_FULL);
            continue;
        }
        g_queue_push_tail(&self->active, next);
        self->active_rows += rows_of(next);
        schedule_source(&self->sources, path_at(next, 0));
        schedule(&self->batch, next);
    }
}

/* Asks for the next token of a generated sequence, or for every given token of a scored one. */
static void add_predictions(bluff_engine *self, const job *ready)
{
    bluff_sequence *sequence = ready->sequence;
    const kv_path *path = path_at(ready, 0);
    int first = sequence->decoding ? sequence->tokens->len : sequence->prompt_length;
    g_array_set_size(sequence->tokens, path->length + 1);
    g_array_set_size(sequence->logprobs, sequence->tokens->len - sequence->prompt_length);
    size_t page = path->pages->len - 1;
    for (int index = path->length; index >= first; index--) {
        if (path_page(path, page)->start > index - 1)
            page--;
        const float *state = forward_state(&self->network.shape, path_page(path, page), index - 1);
        g_array_append_vals(self->predictions, &(prediction){state, sequence, index, NULL}, 1);
    }
}

static void add_shortlists(bluff_engine *self, const job *ready)
{
    for (guint i = 0; i < ready->paths->len; i++) {
        const kv_path *path = path_at(ready, i);
        beam *each = beam_at(ready->search, i);
        const float *state = forward_state(&self->network.shape,
                                           path_page(path, path->pages->len - 1), path->length - 1);
        prediction wanted = {state, &each->sequence, path->length, &each->next};
        g_array_append_val(self->predictions, wanted);
    }
}

/* Gives each new beam its parent's path. Pages that no beam continues become idle. */
static void follow_beams(bluff_engine *self, job *advanced)
{
    GArray *paths = new_paths();
    for (guint i = 0; i < advanced->search->running->len; i++) {
        kv_path path = tree_fork(path_at(advanced, beam_at(advanced->search, i)->parent));
        g_array_append_val(paths, path);
    }
    release(self, advanced);
    g_array_unref(advanced->paths);
    advanced->paths = paths;
}

/* True if the job has ended. */
static bool advance(bluff_engine *self, job *ready, bluff_ending *ending)
{
    if (!ready->search)
        return rules_end(&self->network.shape, ready->sequence, ending);
    if (beam_search_advance(ready->search, ending))
        return true;
    follow_beams(self, ready);
    return false;
}

static void end_finished_jobs(bluff_engine *self)
{
    for (GList *link = self->active.head, *next; link; link = next) {
        job *each = link->data;
        bluff_ending ending;
        next = link->next;
        if (each->ready && advance(self, each, &ending)) {
            self->active_rows -= rows_of(each);
            g_queue_delete_link(&self->active, link);
            end_job(self, each, ending);
        }
    }
}

bool bluff_engine_step(bluff_engine *self, bluff_error *err)
{
    omp_set_num_threads(self->threads);
    fill_batch(self);
    if (self->sources.rows)
        forward_sources(&self->pass, &self->sources);
    if (self->batch.rows)
        forward_tokens(&self->pass, &self->batch);
    self->tokens_computed += self->sources.rows + self->batch.rows;

    g_array_set_size(self->predictions, 0);
    for (GList *link = self->active.head; link; link = link->next) {
        const job *each = link->data;
        if (each->ready)
            (each->search ? add_shortlists : add_predictions)(self, each);
    }
    predict(&self->pass, self->predictions);
    if (self->pass.products.failed)
        return bluff_fail(err, "oneDNN could not multiply matrices; check the node's free memory");
    end_finished_jobs(self);
    return true;
}
