/* The vectorised inner loops. kernels/ is compiled once for each instruction set, and a process
 * takes the best that its CPU has. Each output depends on its own row alone, through operations in
 * a fixed order. */
#pragma once

#include "shape.h"
#include "tree.h"

/* The one shape in which matrices are multiplied. The rows are a multiple of the heights of
 * oneDNN's AVX2 and AVX-512 kernels, so that no row of a tile takes another path than the rest. */
enum { TILE_ROWS = 24, TILE_COLUMNS = 96 };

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

const kernel_set *kernels_for_this_cpu(void);
