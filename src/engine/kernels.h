/* The vectorised inner loops. kernels/ is compiled once for each instruction set, and a process
 * takes the best that its CPU has. Each output depends on its own row alone, through operations in
 * a fixed order. */
#pragma once

#include "shape.h"
#include "tree.h"

/* Products are computed a tile at a time. The last of a batch has fewer rows. */
enum { TILE_ROWS = 48, TILE_COLUMNS = 96 };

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
    /* The nearest bfloat16 values, as such or in float32. */
    void (*to_bfloat16)(const float *in, int count, uint16_t *out);
    void (*round_to_bfloat16)(const float *in, int count, float *out);
    void (*finish_tile)(const float *tile, const float *bias, int rows, tile_action action,
                        activation function, float *out, size_t out_stride);
    /* Turns the first `half` pairs of each of `count` heads, and scales the heads. */
    void (*rotate)(float *heads, int count, int size, const float *rotation, int half, float scale);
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
