/* The vectorised inner loops. kernels/ is compiled once for each instruction set, and a process
 * takes the best that its CPU has. Each output depends on its own row alone, through operations in
 * a fixed order. */
#pragma once

#include "shape.h"
#include "tree.h"

/* Outputs are computed a tile at a time. A panel is the weights of a tile's columns, kept as strips
 * of [words][STRIP_COLUMNS]. A word is 32 bits: one float32, or two bfloat16 for successive inputs.
 */
enum { TILE_ROWS = 48, TILE_COLUMNS = 96, STRIP_COLUMNS = 16 };

static inline size_t strip_offset(size_t column, size_t words)
{
    return (column - column % STRIP_COLUMNS) * words + column % STRIP_COLUMNS;
}

typedef enum {
    PRODUCT_FLOAT32,
    PRODUCT_PAIRED,  /* Weights and inputs are pairs of bfloat16, for the CPU's own instruction. */
    PRODUCT_WIDENED, /* Weights are such pairs, and inputs are bfloat16 values in float32. */
} product_format;

typedef struct {
    product_format format;
    const float *weights; /* A panel. */
    int words, rows;
    const float *in; /* Has room for a whole tile's rows. */
    size_t in_stride;
    uintptr_t ahead; /* Memory to fetch meanwhile, which need not exist. */
    size_t ahead_bytes;
} product_tile;

/* Queries that share one pass over the cache. */
enum { QUERY_TILE = 6 };

typedef enum {
    TILE_STORE,
    TILE_ADD,      /* To what the output holds. */
    TILE_ACTIVATE, /* Store, through the activation. */
    TILE_GATE,     /* Store the activated left half times the right half. */
} tile_action;

/* The query heads of one key head, for consecutive tokens of one page. */
typedef struct {
    kv_page *const *path; /* From position 0 to the tokens' page. */
    int path_length;
    size_t keys, values; /* Where this head is in a page's data. */
    int head_size, value_stride;
    int first_position, rows, group;
    /* A query sees from `first_key` on, no more than `window` positions unless that is 0, and up
     * to itself or, if it is not 0, to just before `end_key`. `path` goes no further. */
    int first_key, window, end_key;
    float score_cap; /* 0 for none. */
    /* NULL, or terms to add to a score, by the key's position less the query's. One head only. */
    const float *distance_bias;
    const float *queries; /* Already scaled. */
    size_t query_stride;
    float *out;
    size_t out_stride;
    float *scores; /* Room for QUERY_TILE rows of all positions, rounded up to whole pages. */
} attention;

typedef struct {
    /* To bfloat16, in a format that has it. `out` has room for one more. */
    void (*round_inputs)(const float *in, int count, product_format format, float *out);
    void (*multiply_tile)(const product_tile *task, float *tile);
    void (*finish_tile)(const float *tile, const float *bias, int rows, tile_action action,
                        activation function, float *out, size_t out_stride);
    /* `bias` is NULL for the RMS norm. */
    void (*normalise)(const float *in, const float *weight, const float *bias, int count,
                      float epsilon, float *out);
    void (*attend)(const attention *task);

    /* For these, `count` is a multiple of PAGE_TOKENS. */
    /* Replaces each value by cap * tanh(value / cap). */
    void (*soft_cap)(float *values, int count, float cap);
    float (*largest)(const float *in, int count);
    /* Gives the sum of exp((in - shift) * scale), and stores the terms unless `out` is NULL. */
    double (*exponentiate)(const float *in, int count, float shift, float scale, float *out);
    /* Sums the values that reach `threshold`, or counts them. */
    double (*sum_from)(const float *in, int count, float threshold, bool only_count);
} kernel_set;

extern const kernel_set kernels_baseline, kernels_avx2, kernels_avx512;

/* The best that the CPU has and BLUFF_INSTRUCTIONS allows, and its format for a precision. */
const kernel_set *kernels_choose(bool bfloat16, product_format *format, bluff_error *err);
