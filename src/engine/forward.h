/* The forward pass, for every architecture. It fills pages of the token tree with keys, values and
 * each token's final state. Logits are a separate step, taken only for the states that need them.
 */
#pragma once

#include "network.h"

/* Rows in a batch, and rows of logits held at once. Both are whole tiles. */
enum { BATCH_ROWS = 10 * TILE_ROWS, LOGIT_ROWS = 5 * TILE_ROWS };

/* Consecutive new tokens of one page. */
typedef struct {
    kv_page *const *path; /* From position 0 to that page. */
    int path_length;
    int first_position, rows;
    int source_length; /* The path's first positions, which are an encoder's. */
} token_run;

typedef struct {
    token_run runs[BATCH_ROWS + MAX_SOURCE_TOKENS / PAGE_TOKENS]; /* In the order of their rows. */
    int run_count, rows;
} token_batch;

typedef struct {
    kv_page *page;
    int position;
    int ordinal; /* Counted from the first token of its stack. */
} row_place;

typedef struct {
    const network *network;
    product_batch products;
    row_place *places;
    row_buffer stream, normed, projected, attended, widened, logits;
    float frequencies[2][MAX_HEAD_SIZE / 2]; /* For each of the shape's kinds of rope. */
    row_buffer rotations[2];                 /* Each row's cosines, then its sines. */
    row_buffer scratch; /* A row for each thread: attention scores, or one row of logits. */
    arena memory;
} forward_pass;

/* After a failure too, `self` needs forward_clear. */
bool forward_init(forward_pass *self, const network *network, int threads, bluff_error *err);
void forward_clear(forward_pass *self);

size_t forward_page_floats(const network_shape *shape);

/* Runs the encoder. Each source is whole in the batch, and the last starts before BATCH_ROWS. Its
 * positions get the keys and values that the decoder's cross-attention reads. */
void forward_sources(forward_pass *self, const token_batch *batch);

void forward_tokens(forward_pass *self, const token_batch *batch);

/* Where a page keeps a computed token's final state. */
float *forward_state(const network_shape *shape, const kv_page *page, int position);

/* Fills a row of `logits` for each state. Columns past the vocabulary are minus infinity. */
void forward_logits(forward_pass *self, const float *const *states, int count);
