/* Packing and products, with each instruction set and precision, against sums in double. */
#include "engine/matrix.h"
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* An odd number of inputs, in several blocks; more than a tile both ways, and none of them whole.
 */
enum { INPUTS = 801, OUTPUTS = 100, ROWS = 51, ROOM = 2 * TILE_ROWS, STRIDE = 816 };

typedef struct {
    float weights[OUTPUTS][INPUTS], in[ROOM][STRIDE], rounded[ROOM][STRIDE];
    float out[ROOM][STRIDE], alone[ROOM][STRIDE];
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
        assert_true(fabs(n->out[row][output] - sum) < 1e-4);
    }
}

static void check_products(bool bfloat16)
{
    g_autofree numbers *n = draw_numbers();
    bluff_error err;
    arena memory = {0};
    product_format format;
    matrix packed;
    product_batch batch = {kernels_choose(bfloat16, &format, &err), .rows = ROWS,
                           .rounded = {n->rounded[0], STRIDE}};
    assert_true(matrix_create(&packed, INPUTS, OUTPUTS, format, &memory, &err));
    matrix_pack(&packed,
                &(tensor){TENSOR_F32, OUTPUTS, INPUTS, (char *)n->weights, sizeof n->weights, true},
                false, NULL, (placement){0, TILE_COLUMNS});
    matrix_multiply(&packed, &batch, (row_buffer){n->in[0], STRIDE}, TILE_STORE,
                    (row_buffer){n->out[0], STRIDE});
    batch.rows = 1;
    for (int row = 0; row < ROWS; row += 5) {
        check_row(n, row, bfloat16);
        matrix_multiply(&packed, &batch, (row_buffer){n->in[row], STRIDE}, TILE_STORE,
                        (row_buffer){n->alone[0], STRIDE});
        assert_memory_equal(n->alone[0], n->out[row], OUTPUTS * sizeof(float));
    }
    matrix_add_column(&packed, OUTPUTS - 1, n->alone[1]);
    for (int i = 0; i < INPUTS; i++)
        assert_true(n->alone[1][i] == rounded(n->weights[OUTPUTS - 1][i], bfloat16));
    arena_clear(&memory);
}

static void products_are_right_and_the_same_in_any_batch(G_GNUC_UNUSED void **state)
{
    const char *levels[] = {"baseline", "avx2", "avx512", "avx512-bf16"};
    for (size_t i = 0; i < G_N_ELEMENTS(levels); i++) {
        g_setenv("BLUFF_INSTRUCTIONS", levels[i], TRUE);
        check_products(false);
        check_products(true);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_are_right_and_the_same_in_any_batch)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
