/* Matrix products. An output is summed along its inputs, in blocks at fixed places, so it depends
 * neither on the other rows nor on how many there are. */
#pragma once

#include "../bfloat16.h"
#include "../kernels.h"
#include "vector.h"

/* A patch of sums fills the registers that its weights and one input leave. */
enum {
    PATCH_ROWS = LANES == 16 ? 8 : 6,
    PATCH_VECTORS = LANES == 16 ? 3 : 2,
    PATCH_COLUMNS = PATCH_VECTORS * LANES,
};

/* Words of a column that are summed at once. Their part of a panel stays in the level 2 cache. */
enum { WORD_BLOCK = 384 };

typedef struct {
    int row, column, first_word, end_word;
    uintptr_t ahead, pace; /* The next address to fetch, and the bytes from one to the next. */
} patch;

INLINE floats add_paired_products(floats sum, floats inputs, floats weights)
{
#if LANES == 16
    /* The intrinsic would need a fourth copy of all the kernels, for CPUs that have it. */
    __asm__("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(inputs), "v"(weights));
    return sum;
#else
    (void)inputs, (void)weights;
    return sum;
#endif
}

INLINE floats load_weights(const float *from, product_format format, int half)
{
    words both = (words)load(from);
    return (floats)(format != PRODUCT_WIDENED ? both : half ? both & 0xffff0000 : both << 16);
}

INLINE void multiply_patch(const product_tile *task, patch *at, product_format format, int rows,
                           float *tile)
{
    const int halves = format == PRODUCT_WIDENED ? 2 : 1;
    const float *in = task->in + at->row * task->in_stride, *columns[PATCH_VECTORS];
    floats sums[PATCH_ROWS][PATCH_VECTORS] = {0};
    uintptr_t ahead = at->ahead;
    UNROLL
    for (int v = 0; v < PATCH_VECTORS; v++)
        columns[v] = task->weights + strip_offset(at->column + v * LANES, task->words);
    for (ptrdiff_t word = at->first_word; word < at->end_word; word++, ahead += at->pace) {
        __builtin_prefetch((const void *)ahead, 0, 2);
        UNROLL
        for (int half = 0; half < halves; half++) {
            floats weights[PATCH_VECTORS];
            UNROLL
            for (int v = 0; v < PATCH_VECTORS; v++)
                weights[v] = load_weights(columns[v] + word * STRIP_COLUMNS, format, half);
            UNROLL
            for (int row = 0; row < rows; row++) {
                floats input = splat(in[row * task->in_stride + word * halves + half]);
                UNROLL
                for (int v = 0; v < PATCH_VECTORS; v++)
                    sums[row][v] = format == PRODUCT_PAIRED
                                       ? add_paired_products(sums[row][v], input, weights[v])
                                       : (floats)multiply_add(input, weights[v], sums[row][v]);
            }
        }
    }
    at->ahead = ahead;
    UNROLL
    for (int row = 0; row < rows; row++) {
        UNROLL
        for (int v = 0; v < PATCH_VECTORS; v++) {
            float *to = tile + (at->row + row) * TILE_COLUMNS + at->column + v * LANES;
            store(to, at->first_word ? load(to) + sums[row][v] : sums[row][v]);
        }
    }
}

INLINE void multiply_as(const product_tile *task, product_format format, float *tile)
{
    size_t patches = (task->rows + PATCH_ROWS - 1) / PATCH_ROWS * (TILE_COLUMNS / PATCH_COLUMNS);
    patch at = {.ahead = task->ahead, .pace = task->ahead_bytes / (patches * task->words)};
    for (; at.first_word < task->words; at.first_word = at.end_word) {
        at.end_word = MIN(at.first_word + WORD_BLOCK, task->words);
        for (at.row = 0; at.row < task->rows; at.row += PATCH_ROWS)
            for (at.column = 0; at.column < TILE_COLUMNS; at.column += PATCH_COLUMNS)
                if (task->rows - at.row > PATCH_ROWS / 2)
                    multiply_patch(task, &at, format, PATCH_ROWS, tile);
                else
                    multiply_patch(task, &at, format, PATCH_ROWS / 2, tile);
    }
}

static void multiply_tile(const product_tile *task, float *tile)
{
    if (task->format == PRODUCT_FLOAT32)
        multiply_as(task, PRODUCT_FLOAT32, tile);
    else if (LANES == 16 && task->format == PRODUCT_PAIRED)
        multiply_as(task, PRODUCT_PAIRED, tile);
    else
        multiply_as(task, PRODUCT_WIDENED, tile);
}

/* An odd count is filled up with a zero. */
static void round_inputs(const float *restrict in, int count, product_format format,
                         float *restrict out)
{
    if (format == PRODUCT_PAIRED) {
        for (int i = 0; i < count / 2; i++)
            out[i] = bfloat16_pair(in[2 * i], in[2 * i + 1]);
        out[count / 2] = bfloat16_pair(count % 2 ? in[count - 1] : 0, 0);
    } else {
        for (int i = 0; i < count; i++)
            out[i] = float_from_bits(bfloat16_bits(in[i]));
        out[count] = 0;
    }
}
