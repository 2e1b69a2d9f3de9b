#include "forward.h"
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
    *self = (forward_pass){
        net, .products = {.kernels = kernels_for_this_cpu(), .activation = s->activation}};
    size_t queries = s->heads * s->head_size, keys = s->kv_heads * s->head_size;
    size_t scratch = MAX(QUERY_TILE * round_up(s->context, PAGE_TOKENS), (size_t)s->vocabulary);
    return add_buffer(self, &self->stream, BATCH_ROWS, s->width, err) &&
           add_buffer(self, &self->normed, BATCH_ROWS, s->width, err) &&
           add_buffer(self, &self->projected, BATCH_ROWS, queries + 2 * keys, err) &&
           add_buffer(self, &self->attended, BATCH_ROWS, queries, err) &&
           add_buffer(self, &self->widened, BATCH_ROWS, s->hidden, err) &&
           add_buffer(self, &self->rotations, BATCH_ROWS, s->head_size, err) &&
           add_buffer(self, &self->logits, LOGIT_ROWS, s->vocabulary, err) &&
           add_buffer(self, &self->scratch, threads, scratch, err);
}

void forward_clear(forward_pass *self)
{
    arena_clear(&self->memory);
}

/* The batch, with what its loops look up: each row's place in the tree, and each run's first row.
 */
typedef struct {
    const token_batch *batch;
    kv_page *page[BATCH_ROWS];
    int position[BATCH_ROWS];
    int first_row[BATCH_ROWS];
} batch_layout;

/* The angles are rounded to single precision where transformers rounds them. */
static void find_rotation(const network_shape *s, int position, float *rotation)
{
    int half = s->head_size / 2;
    for (int i = 0; i < half; i++) {
        float angle = position * (1 / powf(s->rope_theta, 2.f * i / s->head_size));
        sincosf(angle, &rotation[half + i], &rotation[i]);
    }
}

static void embed(forward_pass *self, const batch_layout *layout)
{
    const network *net = self->network;
#pragma omp for
    for (int row = 0; row < layout->batch->rows; row++) {
        int position = layout->position[row];
        float *stream = memset(row_at(self->stream, row), 0, self->stream.stride * sizeof(float));
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the runs cover every row. */
        matrix_add_column(&net->tokens, layout->page[row]->tokens[position % PAGE_TOKENS], stream);
        if (net->positions.weights)
            matrix_add_column(&net->positions, position, stream);
        if (net->shape.rope_theta)
            find_rotation(&net->shape, position, row_at(self->rotations, row));
    }
}

static void normalise_row(const forward_pass *self, const norm_weights *norm, int row, float *out)
{
    const network_shape *s = &self->network->shape;
    self->products.kernels->normalise(row_at(self->stream, row), norm->weight, norm->bias, s->width,
                                      s->epsilon, out);
}

static void normalise(forward_pass *self, const norm_weights *norm)
{
#pragma omp for
    for (int row = 0; row < self->products.rows; row++)
        normalise_row(self, norm, row, row_at(self->normed, row));
}

static void rotate(float *restrict head, const float *restrict rotation, int half)
{
    for (int i = 0; i < half; i++) {
        float first = head[i], second = head[half + i];
        head[i] = first * rotation[i] - second * rotation[half + i];
        head[half + i] = second * rotation[i] + first * rotation[half + i];
    }
}

/* Readies one row's queries for a key head, and moves that head's key and value to the page. */
static void cache_head(forward_pass *self, const batch_layout *layout, int layer, int head, int row)
{
    const network_shape *s = &self->network->shape;
    int size = s->head_size, group = s->heads / s->kv_heads;
    float *queries = row_at(self->projected, row) + head * group * size;
    float *key = row_at(self->projected, row) + (s->heads + head) * size;
    for (int i = 0; s->rope_theta && i <= group; i++)
        rotate(i < group ? queries + i * size : key, row_at(self->rotations, row), size / 2);
    float scale = 1 / sqrtf(size);
    for (int i = 0; i < group * size; i++)
        queries[i] *= scale;

    int lane = layout->position[row] % PAGE_TOKENS;
    float *data = layout->page[row]->data, *keys = data + keys_offset(s, layer, head) + lane;
    for (int i = 0; i < size; i++)
        keys[i * PAGE_TOKENS] = key[i];
    memcpy(data + values_offset(s, layer, head) + lane * value_stride(s), key + s->kv_heads * size,
           size * sizeof(float));
}

static void attend_run(forward_pass *self, const token_run *run, int layer, int head, int row)
{
    const network_shape *s = &self->network->shape;
    int group = s->heads / s->kv_heads, column = head * group * s->head_size;
    self->products.kernels->attend(&(attention){
        .path = run->path,
        .path_length = run->path_length,
        .keys = keys_offset(s, layer, head),
        .values = values_offset(s, layer, head),
        .head_size = s->head_size,
        .value_stride = value_stride(s),
        .first_position = run->first_position,
        .rows = run->rows,
        .group = group,
        .queries = row_at(self->projected, row) + column,
        .query_stride = self->projected.stride,
        .out = row_at(self->attended, row) + column,
        .out_stride = self->attended.stride,
        .scores = row_at(self->scratch, omp_get_thread_num()),
    });
}

/* Heads are the outer loop, so that a shared prefix stays in the CPU's cache from run to run. */
static void attend(forward_pass *self, const batch_layout *layout, int layer)
{
    const token_batch *batch = layout->batch;
    int heads = self->network->shape.kv_heads;
#pragma omp for collapse(2)
    for (int row = 0; row < batch->rows; row++)
        for (int head = 0; head < heads; head++)
            cache_head(self, layout, layer, head, row);
#pragma omp for collapse(2) schedule(guided)
    for (int head = 0; head < heads; head++)
        for (int run = 0; run < batch->run_count; run++)
            attend_run(self, &batch->runs[run], layer, head, layout->first_row[run]);
}

static void run_layer(forward_pass *self, const batch_layout *layout, int index)
{
    const layer_weights *layer = &self->network->layers[index];
    product_batch *products = &self->products;
    tile_action widen = self->network->shape.architecture->gate ? TILE_GATE : TILE_ACTIVATE;
    normalise(self, &layer->attention_norm);
    matrix_multiply(&layer->projections, products, self->normed, TILE_STORE, self->projected);
    attend(self, layout, index);
    matrix_multiply(&layer->attention_out, products, self->attended, TILE_ADD, self->stream);
    normalise(self, &layer->mlp_norm);
    matrix_multiply(&layer->up, products, self->normed, widen, self->widened);
    matrix_multiply(&layer->down, products, self->widened, TILE_ADD, self->stream);
}

void forward_tokens(forward_pass *self, const token_batch *batch)
{
    const network *net = self->network;
    batch_layout layout = {.batch = batch};
    for (int index = 0, row = 0; index < batch->run_count; index++) {
        const token_run *run = &batch->runs[index];
        layout.first_row[index] = row;
        for (int i = 0; i < run->rows; i++, row++) {
            layout.page[row] = run->path[run->path_length - 1];
            layout.position[row] = run->first_position + i;
        }
    }
    self->products.rows = batch->rows;
#pragma omp parallel
    {
        embed(self, &layout);
        for (int layer = 0; layer < net->shape.layers; layer++)
            run_layer(self, &layout, layer);
#pragma omp for
        for (int row = 0; row < batch->rows; row++)
            normalise_row(self, &net->final_norm, row,
                          forward_state(&net->shape, layout.page[row], layout.position[row]));
    }
}

void forward_logits(forward_pass *self, const float *const *states, int count)
{
    const network *net = self->network;
    for (int row = 0; row < count; row++)
        memcpy(row_at(self->normed, row), states[row], net->shape.width * sizeof(float));
    self->products.rows = count;
#pragma omp parallel
    matrix_multiply(&net->head, &self->products, self->normed, TILE_STORE, self->logits);
    for (int row = 0; row < count; row++)
        for (int column = net->shape.vocabulary; column % TILE_COLUMNS; column++)
            row_at(self->logits, row)[column] = -INFINITY;
}
