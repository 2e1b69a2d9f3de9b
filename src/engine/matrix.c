#include "matrix.h"
#include <omp.h>

/* Outputs that are turned into columns together: a cache line of a panel's row, in bfloat16. */
enum { PACK_OUTPUTS = 32 };

/* Roughly how much of a checkpoint is in memory while it is packed. */
enum { PACK_BYTES = 8 << 20 };

static size_t weight_size(const matrix *self)
{
    return self->format == PRODUCT_FLOAT32 ? sizeof(float) : sizeof(uint16_t);
}

bool matrix_create(matrix *self, int inputs, int columns, product_format format, arena *memory,
                   bluff_error *err)
{
    size_t padded = round_up(columns, TILE_COLUMNS);
    *self = (matrix){.format = format, .inputs = inputs, .panels = padded / TILE_COLUMNS};
    self->weights = arena_floats(memory, padded * inputs * weight_size(self) / sizeof(float), err);
    self->bias = arena_floats(memory, padded, err);
    return self->weights && self->bias;
}

static size_t column_of(placement where, size_t output)
{
    return where.first + output / where.run * TILE_COLUMNS + output % where.run;
}

static void *weight_at(const matrix *self, size_t column, size_t input)
{
    size_t within = column % TILE_COLUMNS;
    return (char *)self->weights +
           ((column - within) * self->inputs + input * TILE_COLUMNS + within) * weight_size(self);
}

static void read_floats(const tensor *from, size_t first, size_t count, float *restrict out)
{
    const tensor source = *from;
    if (source.type == TENSOR_F32)
        memcpy(out, source.data + first * sizeof(float), count * sizeof(float));
    else
        for (size_t i = 0; i < count; i++)
            out[i] = source.type == TENSOR_F16 ? tensor_at(&source, TENSOR_F16, first + i)
                                               : tensor_at(&source, TENSOR_BF16, first + i);
}

/* One input's weights, for `count` outputs from `first` on. */
static void write_weights(matrix *self, const kernel_set *kernels, placement where, size_t input,
                          size_t first, size_t count, const float *values)
{
    for (size_t done = 0, adjacent; done < count; done += adjacent) {
        size_t column = column_of(where, first + done);
        adjacent =
            MIN(where.run - (first + done) % where.run, TILE_COLUMNS - column % TILE_COLUMNS);
        adjacent = MIN(adjacent, count - done);
        void *to = weight_at(self, column, input);
        if (self->format == PRODUCT_FLOAT32)
            memcpy(to, values + done, adjacent * sizeof(float));
        else
            kernels->to_bfloat16(values + done, adjacent, to);
    }
}

static void pack_by_input(matrix *self, const tensor *weights, placement where)
{
    const kernel_set *kernels = kernels_for_this_cpu();
#pragma omp parallel
    {
        g_autofree float *values = g_new(float, weights->columns);
#pragma omp for schedule(static)
        for (size_t input = 0; input < weights->rows; input++) {
            read_floats(weights, input * weights->columns, weights->columns, values);
            write_weights(self, kernels, where, input, 0, weights->columns, values);
        }
    }
}

static void pack_by_output(matrix *self, const tensor *weights, placement where, size_t start,
                           size_t end)
{
    const kernel_set *kernels = kernels_for_this_cpu();
    /* The extra cache line keeps the rows from falling into the same cache sets. */
    size_t inputs = self->inputs, stride = inputs + 16;
#pragma omp parallel
    {
        g_autofree float *rows = g_new0(float, PACK_OUTPUTS *stride);
#pragma omp for schedule(static)
        for (size_t first = start; first < end; first += PACK_OUTPUTS) {
            size_t count = MIN(PACK_OUTPUTS, end - first);
            for (size_t i = 0; i < count; i++)
                read_floats(weights, (first + i) * inputs, inputs, rows + i * stride);
            for (size_t input = 0; input < inputs; input++) {
                float values[PACK_OUTPUTS];
                for (size_t i = 0; i < PACK_OUTPUTS; i++)
                    values[i] = rows[i * stride + input];
                write_weights(self, kernels, where, input, first, count, values);
            }
        }
    }
}

void matrix_pack(matrix *self, const tensor *weights, bool inputs_first, const tensor *bias,
                 placement where)
{
    size_t outputs = inputs_first ? weights->columns : weights->rows;
    size_t at_once =
        inputs_first ? outputs : round_up(outputs * PACK_BYTES / weights->size + 1, PACK_OUTPUTS);
    for (size_t first = 0; first < outputs; first += at_once) {
        if (inputs_first)
            pack_by_input(self, weights, where);
        else
            pack_by_output(self, weights, where, first, MIN(first + at_once, outputs));
        tensor_release(weights);
    }
    for (size_t output = 0; bias && output < outputs; output++)
        self->bias[column_of(where, output)] = tensor_at(bias, bias->type, output);
}

void matrix_add_column(const matrix *self, int column, float *out)
{
    const tensor weights = {self->format == PRODUCT_FLOAT32 ? TENSOR_F32 : TENSOR_BF16,
                            .data = weight_at(self, column, 0)};
    for (int input = 0; input < self->inputs; input++)
        out[input] += tensor_at(&weights, weights.type, input * TILE_COLUMNS);
}

static void multiply_tile(const matrix *self, product_batch *batch, row_buffer in, int row,
                          int panel, tile_action action, row_buffer out)
{
    _Alignas(64) float tile[TILE_ROWS * TILE_COLUMNS];
    size_t column = panel * TILE_COLUMNS, rows = MIN(TILE_ROWS, batch->rows - row);
    if (!multiplier_run(batch->multipliers->pdata[omp_get_thread_num()],
                        &(product_tile){self->format, weight_at(self, column, 0), self->inputs,
                                        rows, row_at(in, row), in.stride},
                        tile))
        g_atomic_int_set(&batch->failed, true);
    batch->kernels->finish_tile(tile, self->bias + column, rows, action, batch->activation,
                                row_at(out, row) + (action == TILE_GATE ? column / 2 : column),
                                out.stride);
}

static row_buffer round_inputs(const matrix *self, const product_batch *batch, row_buffer in)
{
#pragma omp for
    for (int row = 0; row < batch->rows; row++) {
        void *out = row_at(batch->rounded, row);
        if (self->format == PRODUCT_BFLOAT16)
            batch->kernels->to_bfloat16(row_at(in, row), self->inputs, out);
        else
            batch->kernels->round_to_bfloat16(row_at(in, row), self->inputs, out);
    }
    return batch->rounded;
}

void matrix_multiply(const matrix *self, product_batch *batch, row_buffer in, tile_action action,
                     row_buffer out)
{
    if (self->format != PRODUCT_FLOAT32)
        in = round_inputs(self, batch, in);
#pragma omp for collapse(2) schedule(static)
    for (int panel = 0; panel < self->panels; panel++)
        for (int row = 0; row < batch->rows; row += TILE_ROWS)
            multiply_tile(self, batch, in, row, panel, action, out);
}
