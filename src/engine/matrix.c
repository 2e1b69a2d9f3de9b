#include "matrix.h"
#include "bfloat16.h"

/* How much of a checkpoint is mapped at once, roughly, while it is packed. */
enum { PACK_BYTES = 8 << 20 };

bool matrix_create(matrix *self, int inputs, int columns, product_format format, arena *memory,
                   bluff_error *err)
{
    size_t padded = round_up(columns, TILE_COLUMNS);
    int words = format == PRODUCT_FLOAT32 ? inputs : (inputs + 1) / 2;
    *self = (matrix){arena_floats(memory, padded * words, err),
                     arena_floats(memory, padded, err),
                     format,
                     inputs,
                     words,
                     padded / TILE_COLUMNS};
    return self->weights && self->bias;
}

static size_t column_of(placement where, size_t output)
{
    return where.first + output / where.run * TILE_COLUMNS + output % where.run;
}

static float *column_weights(const matrix *self, size_t column)
{
    return self->weights + strip_offset(column, self->words);
}

static inline __attribute__((always_inline)) void pack_outputs(matrix *self, const tensor *from,
                                                               tensor_type type, bool inputs_first,
                                                               placement where, size_t first)
{
    const tensor source = *from;
    size_t outputs = inputs_first ? source.columns : source.rows, inputs = self->inputs;
    size_t count = MIN(STRIP_COLUMNS, outputs - first);
    size_t output_step = inputs_first ? 1 : source.columns, input_step = inputs_first ? outputs : 1;
    bool paired = self->format != PRODUCT_FLOAT32;
    float *columns[STRIP_COLUMNS];
    for (size_t i = 0; i < count; i++)
        columns[i] = column_weights(self, column_of(where, first + i));
    for (size_t input = 0, word = 0; input < inputs; input += 1 + paired, word++)
        for (size_t i = 0; i < count; i++) {
            size_t at = (first + i) * output_step + input * input_step;
            float value = tensor_at(&source, type, at);
            if (paired)
                value = bfloat16_pair(
                    value, input + 1 < inputs ? tensor_at(&source, type, at + input_step) : 0);
            columns[i][word * STRIP_COLUMNS] = value;
        }
}

static void pack_range(matrix *self, const tensor *weights, bool inputs_first, placement where,
                       size_t start, size_t end)
{
#pragma omp parallel for schedule(static)
    for (size_t first = start; first < end; first += STRIP_COLUMNS) {
        if (weights->type == TENSOR_F32)
            pack_outputs(self, weights, TENSOR_F32, inputs_first, where, first);
        else if (weights->type == TENSOR_F16)
            pack_outputs(self, weights, TENSOR_F16, inputs_first, where, first);
        else
            pack_outputs(self, weights, TENSOR_BF16, inputs_first, where, first);
    }
}

void matrix_pack(matrix *self, const tensor *weights, bool inputs_first, const tensor *bias,
                 placement where)
{
    size_t outputs = inputs_first ? weights->columns : weights->rows;
    size_t at_once =
        inputs_first ? outputs : round_up(outputs * PACK_BYTES / weights->size + 1, STRIP_COLUMNS);
    for (size_t first = 0; first < outputs; first += at_once) {
        pack_range(self, weights, inputs_first, where, first, MIN(first + at_once, outputs));
        tensor_release(weights);
    }
    for (size_t output = 0; bias && output < outputs; output++)
        self->bias[column_of(where, output)] = tensor_at(bias, bias->type, output);
}

void matrix_add_column(const matrix *self, int column, float *out)
{
    const float *weights = column_weights(self, column);
    for (int input = 0; input < self->inputs; input++)
        out[input] += self->format == PRODUCT_FLOAT32
                          ? weights[input * STRIP_COLUMNS]
                          : bfloat16_half(weights[input / 2 * STRIP_COLUMNS], input % 2);
}

/* While a panel's tiles are computed, each fetches its share of the next panel. */
static void multiply_tile(const matrix *self, const product_batch *batch, row_buffer in, int row,
                          int panel, tile_action action, row_buffer out)
{
    _Alignas(64) float tile[TILE_ROWS * TILE_COLUMNS];
    size_t column = panel * TILE_COLUMNS, rows = MIN(TILE_ROWS, batch->rows - row);
    size_t panel_bytes = sizeof(float) * self->words * TILE_COLUMNS;
    const float *weights = column_weights(self, column);
    batch->kernels->multiply_tile(
        &(product_tile){self->format, weights, self->words, rows, row_at(in, row), in.stride,
                        .ahead = (uintptr_t)weights + panel_bytes + panel_bytes * row / batch->rows,
                        .ahead_bytes = panel_bytes * rows / batch->rows},
        tile);
    batch->kernels->finish_tile(tile, self->bias + column, rows, action, batch->activation,
                                row_at(out, row) + (action == TILE_GATE ? column / 2 : column),
                                out.stride);
}

void matrix_multiply(const matrix *self, const product_batch *batch, row_buffer in,
                     tile_action action, row_buffer out)
{
    if (self->format != PRODUCT_FLOAT32) {
#pragma omp for
        for (int row = 0; row < batch->rows; row++)
            batch->kernels->round_inputs(row_at(in, row), self->inputs, self->format,
                                         row_at(batch->rounded, row));
        in = batch->rounded;
    }
#pragma omp for collapse(2) schedule(static)
    for (int panel = 0; panel < self->panels; panel++)
        for (int row = 0; row < batch->rows; row += TILE_ROWS)
            multiply_tile(self, batch, in, row, panel, action, out);
}
