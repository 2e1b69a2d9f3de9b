#include "forward.h"
#include "rope.h"
#include <math.h>
#include <omp.h>

/* A page holds, for each layer and key head, keys as [head_size][PAGE_TOKENS] and values as
 * [PAGE_TOKENS][value_stride]; then the final states as [PAGE_TOKENS][width]. */

static size_t value_stride(const network_shape *s)
{
    return round_up(s->head_size, PAGE_TOKENS);
}

static size_t keys_offset(const network_shape *s, size_t layer, size_t head)
{
    return (layer * s->kv_heads + head) * (s->head_size + value_stride(s)) * PAGE_TOKENS;
}

static size_t values_offset(const network_shape *s, size_t layer, size_t head)
{
    return keys_offset(s, layer, head) + s->head_size * PAGE_TOKENS;
}

size_t forward_page_floats(const network_shape *shape)
{
    return keys_offset(shape, shape->layers, 0) + PAGE_TOKENS * shape->width;
}

float *forward_state(const network_shape *shape, const kv_page *page, int position)
{
    return page->data + keys_offset(shape, shape->layers, 0) +
           position % PAGE_TOKENS * shape->width;
}

static bool add_buffer(forward_pass *self, row_buffer *buffer, size_t rows, size_t columns,
                       bluff_error *err)
{
    /* The extra cache line keeps a tile's rows from falling into the same cache sets. */
    buffer->stride = round_up(columns, TILE_COLUMNS) + 16;
    buffer->data = arena_floats(&self->memory, rows * buffer->stride, err);
    return buffer->data != NULL;
}

bool forward_init(forward_pass *self, const network *net, int threads, bluff_error *err)
{
    const network_shape *s = &net->shape;
    size_t source = s->encoder_layers ? s->context : 0;
    size_t rows = round_up(BATCH_ROWS + source, TILE_ROWS);
    *self = (forward_pass){
        net, .products = {.kernels = kernels_for_this_cpu(), .activation = s->activation},
        .places = g_new(row_place, rows)};
    self->products.multipliers = g_ptr_array_new_with_free_func((GDestroyNotify)multiplier_free);
    for (int thread = 0; thread < threads; thread++)
        g_ptr_array_add(self->products.multipliers, multiplier_new());
    for (int kind = 0; kind < 2; kind++)
        for (int pair = 0; pair < s->rope[kind].size / 2; pair++)
            self->frequencies[kind][pair] = rope_frequency(&s->rope[kind], pair);
    size_t queries = s->heads * s->head_size, keys = s->kv_heads * s->head_size;
    size_t scratch =
        MAX(QUERY_TILE * round_up(source + s->context, PAGE_TOKENS), (size_t)s->vocabulary);
    size_t embedding = MAX(s->width, s->embedding_width),
           hidden = MAX(s->hidden, s->encoder_hidden);
    size_t inputs = MAX(embedding, hidden);
    return add_buffer(self, &self->products.rounded, rows, MAX(inputs, queries), err) &&
           add_buffer(self, &self->stream, rows, s->width, err) &&
           add_buffer(self, &self->normed, rows, embedding, err) &&
           add_buffer(self, &self->projected, rows, queries + 2 * keys, err) &&
           add_buffer(self, &self->attended, rows, queries, err) &&
           add_buffer(self, &self->widened, rows, hidden, err) &&
           add_buffer(self, &self->rotations[0], rows, s->head_size, err) &&
           add_buffer(self, &self->rotations[1], rows, s->head_size, err) &&
           add_buffer(self, &self->logits, LOGIT_ROWS, s->vocabulary, err) &&
           add_buffer(self, &self->scratch, threads, scratch, err);
}

void forward_clear(forward_pass *self)
{
    g_clear_pointer(&self->products.multipliers, g_ptr_array_unref);
    g_free(self->places);
    arena_clear(&self->memory);
}

/* A batch on its way through one stack. */
typedef struct {
    const token_batch *batch;
    const stack_weights *stack;
    bool encoding;
    int first_row[sizeof(((token_batch *)0)->runs) / sizeof(token_run)]; /* Of each run. */
} batch_layout;

static void lay_out(forward_pass *self, batch_layout *layout)
{
    for (int index = 0, row = 0; index < layout->batch->run_count; index++) {
        const token_run *run = &layout->batch->runs[index];
        int skipped = layout->encoding ? 0 : run->source_length;
        layout->first_row[index] = row;
        for (int at = run->first_position; at < run->first_position + run->rows; at++)
            self->places[row++] = (row_place){run->path[run->path_length - 1], at, at - skipped};
    }
    self->products.rows = layout->batch->rows;
}

static void scale(float *values, int count, float factor)
{
    for (int i = 0; i < count; i++)
        values[i] *= factor;
}

/* `out` may be `in`. A norm that the family lacks leaves the values as they are. */
static void normalise(const forward_pass *self, const norm_weights *norm, const float *in,
                      int count, float *out)
{
    if (norm->weight)
        self->products.kernels->normalise(in, norm->weight, norm->bias, count,
                                          self->network->shape.epsilon, out);
    else if (out != in)
        memcpy(out, in, count * sizeof(float));
}

/* Embeddings. */

static void find_rotations(forward_pass *self, int row)
{
    const network_shape *s = &self->network->shape;
    for (int kind = 0; kind < (s->window ? 2 : 1); kind++) {
        float *rotation = row_at(self->rotations[kind], row);
        for (int i = 0, half = s->rope[kind].size / 2; i < half; i++)
            sincosf(self->places[row].ordinal * self->frequencies[kind][i], &rotation[half + i],
                    &rotation[i]);
    }
}

/* Narrow token embeddings wait in `normed` for their projection. */
static void embed_row(forward_pass *self, const batch_layout *layout, int row)
{
    const network *net = self->network;
    const network_shape *s = &net->shape;
    const stack_weights *stack = layout->stack;
    const row_place *place = &self->places[row];
    bool bare = !layout->encoding && s->architecture->bare_decoder_embedding;
    float *stream = memset(row_at(self->stream, row), 0, self->stream.stride * sizeof(float));
    float *token = s->embedding_width == s->width
                       ? stream
                       : memset(row_at(self->normed, row), 0, s->embedding_width * sizeof(float));
    matrix_add_column(&net->tokens, place->page->tokens[place->position % PAGE_TOKENS], token);
    if (bare)
        normalise(self, &stack->embedding_norm, stream, s->width, stream);
    else
        scale(token, s->embedding_width, s->embedding_scale);
    if (s->architecture->decoder->positions)
        matrix_add_column(&stack->positions, s->architecture->first_position + place->ordinal,
                          stream);
    if (!bare)
        normalise(self, &stack->embedding_norm, stream, s->width, stream);
    find_rotations(self, row);
}

static void embed(forward_pass *self, const batch_layout *layout)
{
    const network *net = self->network;
#pragma omp for
    for (int row = 0; row < layout->batch->rows; row++)
        embed_row(self, layout, row);
    if (net->shape.embedding_width != net->shape.width)
        matrix_multiply(&net->project_in, &self->products, self->normed, TILE_ADD, self->stream);
}

/* What attention and MLPs share: the way from the stream, and back to it. */

static void normalise_stream(forward_pass *self, const norm_weights *norm, row_buffer out)
{
#pragma omp for
    for (int row = 0; row < self->products.rows; row++)
        normalise(self, norm, row_at(self->stream, row), self->network->shape.width,
                  row_at(out, row));
}

static void enter_block(forward_pass *self, const block_weights *block, tile_action action,
                        row_buffer out)
{
    bool normed = block->norm.weight && self->network->shape.norm_first;
    if (normed)
        normalise_stream(self, &block->norm, self->normed);
    matrix_multiply(&block->in, &self->products, normed ? self->normed : self->stream, action, out);
}

static void add_normalised(forward_pass *self, const norm_weights *norm, row_buffer outputs)
{
    int width = self->network->shape.width;
#pragma omp for
    for (int row = 0; row < self->products.rows; row++) {
        float *output = row_at(outputs, row), *stream = row_at(self->stream, row);
        normalise(self, norm, output, width, output);
        for (int i = 0; i < width; i++)
            stream[i] += output[i];
    }
}

static void leave_block(forward_pass *self, const block_weights *block, row_buffer in)
{
    if (block->out_norm.weight) {
        matrix_multiply(&block->out, &self->products, in, TILE_STORE, self->normed);
        add_normalised(self, &block->out_norm, self->normed);
    } else {
        matrix_multiply(&block->out, &self->products, in, TILE_ADD, self->stream);
    }
    if (!self->network->shape.norm_first)
        normalise_stream(self, &block->norm, self->stream);
}

/* Attention. */

/* Where a key head's queries, key and value are in a row of `projected`. */
typedef struct {
    int queries, key, value;
} head_columns;

static head_columns columns_of(const network_shape *s, int head)
{
    int size = s->head_size;
    if (s->architecture->fused_by_head)
        return (head_columns){3 * head * size, (3 * head + 1) * size, (3 * head + 2) * size};
    return (head_columns){head * (s->heads / s->kv_heads) * size, (s->heads + head) * size,
                          (s->heads + s->kv_heads + head) * size};
}

static void normalise_heads(const forward_pass *self, const norm_weights *norm, float *first,
                            int heads)
{
    const network_shape *s = &self->network->shape;
    int total = heads * s->head_size,
        size = s->architecture->norm_across_heads ? total : s->head_size;
    for (float *part = first; part < first + total; part += size)
        normalise(self, norm, part, size, part);
}

/* Some families keep their scores in range by clipping or normalising what makes them. */
static void bound_projections(forward_pass *self, const layer_weights *layer)
{
    const network_shape *s = &self->network->shape;
    float clip = s->clip;
    int clipped = clip ? (s->heads + 2 * s->kv_heads) * s->head_size : 0;
#pragma omp for
    for (int row = 0; row < self->products.rows; row++) {
        float *projected = row_at(self->projected, row);
        for (int i = 0; i < clipped; i++)
            projected[i] = CLAMP(projected[i], -clip, clip);
        normalise_heads(self, &layer->query_norm, projected, s->heads);
        normalise_heads(self, &layer->key_norm, projected + s->heads * s->head_size, s->kv_heads);
    }
}

static void cache_head(const forward_pass *self, int layer, int head, int row, const float *key,
                       const float *value)
{
    const network_shape *s = &self->network->shape;
    int lane = self->places[row].position % PAGE_TOKENS;
    float *data = self->places[row].page->data, *keys = data + keys_offset(s, layer, head) + lane;
    for (int i = 0, size = s->head_size; i < size; i++)
        keys[i * PAGE_TOKENS] = key[i];
    memcpy(data + values_offset(s, layer, head) + lane * value_stride(s), value,
           s->head_size * sizeof(float));
}

/* Readies one row's queries for a key head, and moves that head's key and value to the page. */
static void prepare_head(forward_pass *self, int layer, int head, int row)
{
    const network_shape *s = &self->network->shape;
    int size = s->head_size, group = s->heads / s->kv_heads, kind = s->slides[layer];
    head_columns columns = columns_of(s, head);
    float *projected = row_at(self->projected, row), *queries = projected + columns.queries;
    const float *rotation = row_at(self->rotations[kind], row);
    const kernel_set *kernels = self->products.kernels;
    kernels->rotate(queries, group, size, rotation, s->rope[kind].size / 2, s->query_scale);
    kernels->rotate(projected + columns.key, 1, size, rotation, s->rope[kind].size / 2, 1);
    cache_head(self, layer, head, row, projected + columns.key, projected + columns.value);
}

static void attend_run(forward_pass *self, const batch_layout *layout, int index, int layer,
                       int head, bool cross)
{
    const network_shape *s = &self->network->shape;
    const token_run *run = &layout->batch->runs[index];
    const float *bias = cross ? NULL : layout->stack->distance_bias;
    int group = s->heads / s->kv_heads, row = layout->first_row[index];
    bool to_source = cross || layout->encoding;
    self->products.kernels->attend(&(attention){
        .path = run->path,
        /* A source shares no page with another, so its pages are full. */
        .path_length =
            to_source ? (run->source_length + PAGE_TOKENS - 1) / PAGE_TOKENS : run->path_length,
        .keys = keys_offset(s, layer, head),
        .values = values_offset(s, layer, head),
        .head_size = s->head_size,
        .value_stride = value_stride(s),
        .first_position = run->first_position,
        .rows = run->rows,
        .group = group,
        .first_key = to_source ? 0 : run->source_length,
        .window = s->slides[layer] ? s->window : 0,
        .end_key = to_source ? run->source_length : 0,
        .score_cap = s->score_cap,
        .distance_bias = bias ? bias + (2 * head + 1) * s->context : NULL,
        .queries = row_at(self->projected, row) + columns_of(s, head).queries,
        .query_stride = self->projected.stride,
        .out = row_at(self->attended, row) + head * group * s->head_size,
        .out_stride = self->attended.stride,
        .scores = row_at(self->scratch, omp_get_thread_num()),
    });
}

/* Heads are the outer loop, so that a shared prefix stays in the CPU's cache from run to run. */
static void attend(forward_pass *self, const batch_layout *layout, int layer, bool cross)
{
#pragma omp for collapse(2) schedule(guided)
    for (int head = 0; head < self->network->shape.kv_heads; head++)
        for (int run = 0; run < layout->batch->run_count; run++)
            attend_run(self, layout, run, layer, head, cross);
}

static void attend_to_self(forward_pass *self, const batch_layout *layout, int index)
{
    const network_shape *s = &self->network->shape;
    const layer_weights *layer = &layout->stack->layers[index];
    /* An encoder needs one layer's keys at a time, and borrows the first layer's place for them. */
    int place = layout->encoding ? 0 : index;
    enter_block(self, &layer->attention, TILE_STORE, self->projected);
    if (s->clip || layer->query_norm.weight)
        bound_projections(self, layer);
#pragma omp for collapse(2)
    for (int row = 0; row < layout->batch->rows; row++)
        for (int head = 0; head < s->kv_heads; head++)
            prepare_head(self, place, head, row);
    attend(self, layout, place, false);
}

static void run_cross_attention(forward_pass *self, const batch_layout *layout, int index)
{
    const network_shape *s = &self->network->shape;
    const block_weights *block = &layout->stack->layers[index].cross;
    enter_block(self, block, TILE_STORE, self->projected);
#pragma omp for
    for (int row = 0; row < layout->batch->rows; row++)
        scale(row_at(self->projected, row), s->heads * s->head_size, s->query_scale);
    attend(self, layout, index, true);
    leave_block(self, block, self->attended);
}

/* Stacks. */

static void run_layer(forward_pass *self, const batch_layout *layout, int index)
{
    const network_shape *s = &self->network->shape;
    const layer_weights *layer = &layout->stack->layers[index];
    tile_action widen = s->gated ? TILE_GATE : TILE_ACTIVATE;
    attend_to_self(self, layout, index);
    if (s->parallel)
        enter_block(self, &layer->mlp, widen, self->widened);
    leave_block(self, &layer->attention, self->attended);
    if (s->encoder_layers && !layout->encoding)
        run_cross_attention(self, layout, index);
    if (!s->parallel)
        enter_block(self, &layer->mlp, widen, self->widened);
    leave_block(self, &layer->mlp, self->widened);
}

static void cache_source(forward_pass *self, int layer)
{
    const network_shape *s = &self->network->shape;
    matrix_multiply(&self->network->decoder.layers[layer].source, &self->products, self->normed,
                    TILE_STORE, self->projected);
#pragma omp for collapse(2)
    for (int row = 0; row < self->products.rows; row++)
        for (int head = 0; head < s->heads; head++) {
            const float *key = row_at(self->projected, row) + head * s->head_size;
            cache_head(self, layer, head, row, key, key + s->heads * s->head_size);
        }
}

void forward_sources(forward_pass *self, const token_batch *batch)
{
    const network *net = self->network;
    batch_layout layout = {batch, &net->encoder, .encoding = true};
    lay_out(self, &layout);
#pragma omp parallel
    {
        embed(self, &layout);
        for (int layer = 0; layer < net->shape.encoder_layers; layer++)
            run_layer(self, &layout, layer);
        normalise_stream(self, &net->encoder.final_norm, self->normed);
        for (int layer = 0; layer < net->shape.layers; layer++)
            cache_source(self, layer);
    }
}

void forward_tokens(forward_pass *self, const token_batch *batch)
{
    const network *net = self->network;
    batch_layout layout = {batch, &net->decoder, .encoding = false};
    lay_out(self, &layout);
#pragma omp parallel
    {
        embed(self, &layout);
        for (int layer = 0; layer < net->shape.layers; layer++)
            run_layer(self, &layout, layer);
#pragma omp for
        for (int row = 0; row < batch->rows; row++) {
            float *state =
                forward_state(&net->shape, self->places[row].page, self->places[row].position);
            normalise(self, &net->decoder.final_norm, row_at(self->stream, row), net->shape.width,
                      state);
            scale(state, net->shape.width, net->shape.state_scale);
        }
    }
}

static void finish_logits(const forward_pass *self, float *logits)
{
    const network_shape *s = &self->network->shape;
    if (s->logit_cap)
        self->products.kernels->soft_cap(logits, round_up(s->vocabulary, TILE_COLUMNS),
                                         s->logit_cap);
    for (int column = s->vocabulary; column % TILE_COLUMNS; column++)
        logits[column] = -INFINITY;
}

void forward_logits(forward_pass *self, const float *const *states, int count)
{
    const network *net = self->network;
    bool projects = net->shape.embedding_width != net->shape.width;
    for (int row = 0; row < count; row++)
        memcpy(row_at(projects ? self->stream : self->normed, row), states[row],
               net->shape.width * sizeof(float));
    self->products.rows = count;
#pragma omp parallel
    {
        if (projects)
            matrix_multiply(&net->project_out, &self->products, self->stream, TILE_STORE,
                            self->normed);
        matrix_multiply(&net->head, &self->products, self->normed, TILE_STORE, self->logits);
#pragma omp for
        for (int row = 0; row < count; row++)
            finish_logits(self, row_at(self->logits, row));
    }
}
