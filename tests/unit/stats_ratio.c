/* Seeded simulations: how often the 95% interval holds the true value. */
#include "bluff/stats.h"
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

enum { TRIALS = 2000 };

typedef struct {
    int items, samples;
    double right, wrong; /* The true shares. */
    double stickiness;   /* The chance that a sample repeats its item's first outcome. */
} population;

typedef enum { ACCURACY, SCORE, F_SCORE } metric;

static int draw_outcome(const population *from, unsigned short *seed)
{
    double lot = erand48(seed);
    return lot < from->right ? 0 : lot < from->right + from->wrong ? 1 : 2;
}

static bluff_estimate draw_estimate(const population *from, metric which, double penalty,
                                    unsigned short *seed)
{
    bluff_ratio ratio = {0};
    for (int item = 0; item < from->items; item++) {
        double counts[3] = {0};
        int first = draw_outcome(from, seed);
        for (int sample = 0; sample < from->samples; sample++)
            counts[erand48(seed) < from->stickiness ? first : draw_outcome(from, seed)]++;
        if (which == F_SCORE)
            bluff_ratio_add(&ratio, 2 * counts[0], from->samples + counts[0] + counts[1]);
        else
            bluff_ratio_add(&ratio, counts[0] - penalty * counts[1], from->samples);
    }
    return bluff_ratio_estimate(&ratio, -penalty, 1, from->samples * (which == F_SCORE ? 2 : 1));
}

static double coverage(const population *from, metric which, double penalty)
{
    unsigned short seed[3] = {1, 2, 3};
    double truth = which == F_SCORE ? 2 * from->right / (1 + from->right + from->wrong)
                                    : from->right - penalty * from->wrong;
    int held = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        bluff_estimate estimate = draw_estimate(from, which, penalty, seed);
        held += estimate.low <= truth && truth <= estimate.high;
    }
    return (double)held / TRIALS;
}

static void test_coverage(void **state)
{
    (void)state;
    static const population cases[] = {
        {12, 1, 0.3, 0.1, 0},     {100, 1, 0.02, 0.02, 0}, {30, 1, 0.8, 0.02, 0},
        {10, 4, 0.02, 0.02, 0},   {30, 16, 0.02, 0.02, 0}, {30, 4, 0.1, 0.01, 0.3},
        {30, 4, 0.95, 0.04, 0.3}, {12, 8, 0.5, 0.49, 0.8}, {100, 4, 0.24, 0.75, 0.8},
        {12, 4, 0, 0, 0},         {12, 4, 1, 0, 0},        {12, 4, 0, 1, 0},
    };
    static const struct {
        metric which;
        double penalty;
    } figures[] = {{ACCURACY, 0}, {SCORE, 1}, {SCORE, 9}, {SCORE, 99}, {F_SCORE, 0}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        for (size_t j = 0; j < sizeof figures / sizeof *figures; j++) {
            double share = coverage(&cases[i], figures[j].which, figures[j].penalty);
            if (share < 0.92)
                fail_msg("case %zu, figure %zu: coverage %.3f", i, j, share);
        }
}

static void test_many_items_get_no_needless_width(void **state)
{
    (void)state;
    population many = {300, 4, 0.4, 0.3, 0.7};
    assert_float_equal(coverage(&many, SCORE, 9), 0.95, 0.015);
}

/* With no wrong answer in n, Wilson still allows a share of z^2 / (n + z^2), at 9 points each. */
static void test_abstaining_throughout_leaves_room_for_errors(void **state)
{
    (void)state;
    bluff_ratio ratio = {0};
    assert_true(isnan(bluff_ratio_estimate(&ratio, -9, 1, 1).value));
    for (int item = 0; item < 30; item++)
        bluff_ratio_add(&ratio, 0, 1);
    bluff_estimate estimate = bluff_ratio_estimate(&ratio, -9, 1, 1);
    assert_float_equal(estimate.low, -9 * 3.8415 / 33.8415, 1e-4);
    assert_float_equal(estimate.high, 3.8415 / 33.8415, 1e-4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_coverage),
        cmocka_unit_test(test_many_items_get_no_needless_width),
        cmocka_unit_test(test_abstaining_throughout_leaves_room_for_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
