/* One tile of a matrix product, on oneDNN. A row's result does not depend on the tile's others. */
#pragma once

#include "kernels.h"

typedef enum {
    PRODUCT_FLOAT32,
    PRODUCT_BFLOAT16, /* Weights and inputs are bfloat16, and the CPU multiplies those. */
    PRODUCT_WIDENED,  /* Weights are bfloat16, and inputs are such values in float32. */
} product_format;

/* These two follow ONEDNN_MAX_CPU_ISA, which thus limits oneDNN's kernels and ours together. */
const kernel_set *kernels_for_this_cpu(void);
product_format product_format_for_this_cpu(bool bfloat16);

/* What one thread keeps from tile to tile. It serves one stride of bfloat16 inputs. */
typedef struct multiplier multiplier;

multiplier *multiplier_new(void);
void multiplier_free(multiplier *self);

typedef struct {
    product_format format;
    const void *weights; /* [inputs][TILE_COLUMNS] */
    int inputs, rows;
    const float *in; /* With room for a whole tile's rows. */
    size_t in_stride;
} product_tile;

/* Call it inside a parallel region, so that oneDNN starts no threads. False if oneDNN fails. */
bool multiplier_run(multiplier *self, const product_tile *task, float *tile);
