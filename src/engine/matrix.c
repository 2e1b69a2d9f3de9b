#include "matrix.h"
#include <dnnl.h>

/* Outputs packed together: they fill one cache line of a panel's row. */
enum { PACK_OUTPUTS = 16 };

const kernel_set *kernels_for_this_cpu(void)
{
#ifdef __x86_64__
    /* Asking oneDNN lets ONEDNN_MAX_CPU_ISA limit its kernels and ours together. */
    unsigned features = dnnl_get_effective_cpu_isa();
    if ((features & dnnl_cpu_isa_avx512_core) == dnnl_cpu_isa_avx512_core)
        return &kernels_avx512;
    if ((features & dnnl_cpu_isa_avx2) == dnnl_cpu_isa_avx2)
        return &kernels_avx2;
#endif
    return &kernels_baseline;
}

bool matrix_create(matrix *self, int inputs, int columns, arena *memory, bluff_error *err)
{
    size_t padded = round_up(columns, TILE_COLUMNS);
    *self = (matrix){arena_floats(memory, padded * inputs, err), arena_floats(memory, padded, err),
                     inputs, padded / TILE_COLUMNS};
    return self->weights && self->bias;
}

static size_t column_of(placement where, size_t output)
{
    return where.first + output / where.run * TILE_COLUMNS + output % where.run;
}

static float *column_weights(const matrix *self, size_t column)
{
    return self->weights + (column - column % TILE_COLUMNS) * self->inputs + column % TILE_COLUMNS;
}

static inline __attribute__((always_inline)) void pack_outputs(matrix *self, const tensor *from,
                                                               tensor_type type, bool inputs_first,
                                                               placement where, size_t first)
{
    const tensor source = *from;
    size_t outputs = inputs_first ? source.columns : source.rows;
    size_t count = MIN(PACK_OUTPUTS, outputs - first);
    size_t output_step = inputs_first ? 1 : source.columns, input_step = inputs_first ? outputs : 1;
    float *columns[PACK_OUTPUTS];
    for (size_t i = 0; i < count; i++)
        columns[i] = column_weights(self, column_of(where, first + i));
    for (size_t input = 0; input < (size_t)self->inputs; input++)
        for (size_t i = 0; i < count; i++)
            columns[i][input * TILE_COLUMNS] =
                tensor_at(&source, type, (first + i) * output_step + input * input_step);
}

void matrix_pack(matrix *self, const tensor *weights, bool inputs_first, const tensor *bias,
                 placement where)
{
    size_t outputs = inputs_first ? weights->columns : weights->rows;
#pragma omp parallel for schedule(static)
    for (size_t first = 0; first < outputs; first += PACK_OUTPUTS) {
        if (weights->type == TENSOR_F32)
            pack_outputs(self, weights, TENSOR_F32, inputs_first, where, first);
        else if (weights->type == TENSOR_F16)
            pack_outputs(self, weights, TENSOR_F16, inputs_first, where, first);
        else
            pack_outputs(self, weights, TENSOR_BF16, inputs_first, where, first);
    }
    for (size_t output = 0; bias && output < outputs; output++)
        self->bias[column_of(where, output)] = tensor_at(bias, bias->type, output);
}

void matrix_add_column(const matrix *self, int column, float *out)
{
    const float *weights = column_weights(self, column);
    for (int input = 0; input < self->inputs; input++)
        out[input] += weights[input * TILE_COLUMNS];
}

/* oneDNN picks its blocking, and so the order of a sum, by the shape of the call. Every call here
 * has the same shape, so a row's result does not depend on its batch. */
static void multiply_tile(const matrix *self, product_batch *batch, row_buffer in, int row,
                          int panel, tile_action action, row_buffer out)
{
    _Alignas(64) float tile[TILE_ROWS * TILE_COLUMNS];
    size_t column = panel * TILE_COLUMNS;
    if (dnnl_sgemm('N', 'N', TILE_ROWS, TILE_COLUMNS, self->inputs, 1, row_at(in, row), in.stride,
                   column_weights(self, column), TILE_COLUMNS, 0, tile,
                   TILE_COLUMNS) != dnnl_success)
        g_atomic_int_set(&batch->failed, true);
    batch->kernels->finish_tile(
        tile, self->bias + column, MIN(TILE_ROWS, batch->rows - row), action, batch->activation,
        row_at(out, row) + (action == TILE_GATE ? column / 2 : column), out.stride);
}

void matrix_multiply(const matrix *self, product_batch *batch, row_buffer in, tile_action action,
                     row_buffer out)
{
#pragma omp for collapse(2) schedule(static)
    for (int panel = 0; panel < self->panels; panel++)
        for (int row = 0; row < batch->rows; row += TILE_ROWS)
            multiply_tile(self, batch, in, row, panel, action, out);
}
