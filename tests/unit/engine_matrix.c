/* Packing and products, in each format, against sums in double. */
#include "engine/matrix.h"
#include <math.h>
#include <omp.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* An odd number of inputs, in several blocks; more than a tile both ways, and none of them whole.
 */
enum { INPUTS = 3001, OUTPUTS = 100, ROWS = TILE_ROWS + 3, ROOM = 2 * TILE_ROWS, STRIDE = 3024 };

typedef struct {
    float weights[OUTPUTS][INPUTS], in[ROOM][STRIDE], rounded[ROOM][STRIDE];
    float out[ROOM][STRIDE], again[ROOM][STRIDE];
} numbers;

/* bfloat16 has eight significant bits. */
static double rounded(double value, bool bfloat16)
{
    int exponent;
    double fraction = frexp(value, &exponent);
    return bfloat16 ? ldexp(nearbyint(fraction * 256), exponent - 8) : value;
}

/* With ten significant bits at most, many of them lie halfway between two of bfloat16. What lies
 * past the inputs must not be read. */
static numbers *draw_numbers(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    numbers *self = g_new0(numbers, 1);
    for (int i = 0; i < STRIDE; i++) {
        for (int output = 0; i < INPUTS && output < OUTPUTS; output++)
            self->weights[output][i] = g_rand_int_range(random, -1024, 1024) / 1024.f;
        for (int row = 0; row < ROOM; row++) {
            self->in[row][i] = i < INPUTS && row < ROWS ? g_rand_double_range(random, -1, 1) : NAN;
            self->rounded[row][i] = NAN;
        }
    }
    return self;
}

static void check_row(const numbers *n, int row, bool bfloat16)
{
    for (int output = 0; output < OUTPUTS; output += 3) {
        double sum = 0;
        for (int i = 0; i < INPUTS; i++)
            sum += rounded(n->in[row][i], bfloat16) * rounded(n->weights[output][i], bfloat16);
        assert_true(fabs(n->out[row][output] - sum) < 3e-4);
    }
}

static void multiply(const matrix *packed, product_batch *batch, int rows, float *in, float *out)
{
    batch->rows = rows;
    matrix_multiply(packed, batch, (row_buffer){in, STRIDE}, TILE_STORE, (row_buffer){out, STRIDE});
}

static void check_products(product_format format)
{
    g_autofree numbers *n = draw_numbers();
    g_autoptr(GPtrArray) multipliers =
        g_ptr_array_new_with_free_func((GDestroyNotify)multiplier_free);
    g_ptr_array_add(multipliers, multiplier_new());
    bool bfloat16 = format != PRODUCT_FLOAT32;
    bluff_error err;
    arena memory = {0};
    matrix packed;
    product_batch batch = {kernels_for_this_cpu(), .rounded = {n->rounded[0], STRIDE},
                           .multipliers = multipliers};
    assert_true(matrix_create(&packed, INPUTS, OUTPUTS, format, &memory, &err));
    matrix_pack(&packed,
                &(tensor){TENSOR_F32, OUTPUTS, INPUTS, (char *)n->weights, sizeof n->weights, true},
                false, NULL, (placement){0, TILE_COLUMNS});
    multiply(&packed, &batch, ROWS, n->in[0], n->out[0]);
    for (int first = 0; first < ROWS; first += 5) {
        check_row(n, first, bfloat16);
        multiply(&packed, &batch, ROWS - first, n->in[first], n->again[first]);
        assert_memory_equal(n->again, n->out, sizeof n->out);
    }
    assert_false(batch.failed);
    float column[INPUTS] = {0};
    matrix_add_column(&packed, OUTPUTS - 1, column);
    for (int i = 0; i < INPUTS; i++)
        assert_true(column[i] == rounded(n->weights[OUTPUTS - 1][i], bfloat16));
    arena_clear(&memory);
}

static void products_are_right_and_the_same_in_any_batch(G_GNUC_UNUSED void **state)
{
    omp_set_num_threads(1);
    check_products(PRODUCT_FLOAT32);
    check_products(PRODUCT_WIDENED);
    check_products(product_format_for_this_cpu(true));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_are_right_and_the_same_in_any_batch)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
