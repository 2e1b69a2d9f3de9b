/* Weights packed once into panels of TILE_COLUMNS outputs, and products with them. */
#pragma once

#include "arena.h"
#include "product.h"
#include "tensors.h"

typedef struct {
    void *weights; /* [panels][inputs][TILE_COLUMNS]; unused columns are 0. */
    float *bias;   /* [panels][TILE_COLUMNS] */
    product_format format;
    int inputs, panels;
} matrix;

/* Where a tensor's outputs go: from column `first` on, `run` of them to each panel's width. */
typedef struct {
    int first, run;
} placement;

bool matrix_create(matrix *self, int inputs, int columns, product_format format, arena *memory,
                   bluff_error *err);

/* `bias` may be NULL. The caller has checked the shapes. Releases the weights' pages. */
void matrix_pack(matrix *self, const tensor *weights, bool inputs_first, const tensor *bias,
                 placement where);

/* Adds one output's weights to `out`: an embedding lookup. */
void matrix_add_column(const matrix *self, int column, float *out);

/* Rows of activations. There is room for whole tiles in both directions. */
typedef struct {
    float *data;
    size_t stride;
} row_buffer;

static inline float *row_at(row_buffer rows, size_t row)
{
    return rows.data + row * rows.stride;
}

typedef struct {
    const kernel_set *kernels;
    activation activation;
    int rows;
    row_buffer rounded;     /* Room for any matrix's inputs, to round them to bfloat16. */
    GPtrArray *multipliers; /* One for each thread. */
    int failed;             /* Set if oneDNN reports an error. */
} product_batch;

/* All threads of a parallel region call this together. */
void matrix_multiply(const matrix *self, product_batch *batch, row_buffer in, tile_action action,
                     row_buffer out);
