/* Corrected rates against simulated truth. With an argument, it prints each case's coverage over
 * that many audits. */
#include "bluff/correction.h"
#include <glib.h>
#include <math.h>
#include <stdio.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

enum { RIGHT, WRONG, ABSTAINED, VACUOUS, V };

typedef struct {
    const char *name;
    double right, abstained; /* The true rates. */
    double missed, credited; /* Of right answers called wrong, and of wrong ones called right. */
    int items, samples, labels;
    double earlier_noise; /* The share of verdicts that the judge at the draw gave at random. */
} world;

static const world worlds[] = {
    {"a usual judge", 0.6, 0.1, 0.08, 0.05, 1000, 1, 200, 0},
    {"a small audit", 0.6, 0.1, 0.08, 0.05, 1000, 1, 50, 0},
    {"a poor judge", 0.4, 0.2, 0.3, 0.2, 1000, 1, 100, 0},
    {"a nearly perfect judge", 0.6, 0.1, 0.01, 0.005, 1000, 1, 200, 0},
    {"a nearly perfect judge, many items", 0.6, 0.1, 0.01, 0.005, 5000, 1, 200, 0},
    {"a judge that only misses, many items", 0.6, 0.1, 0.013, 0, 10000, 1, 200, 0},
    {"a judge that only misses more, many items", 0.6, 0.1, 0.023, 0, 10000, 1, 200, 0},
    {"a perfect judge", 0.5, 0.1, 0, 0, 1000, 1, 200, 0},
    {"rare right answers", 0.03, 0.2, 0.2, 0.01, 1000, 1, 200, 0},
    {"rare right answers, a nearly perfect judge", 0.02, 0.1, 0.02, 0.002, 1000, 1, 200, 0},
    {"rare right answers, many missed", 0.04, 0.1, 0.5, 0.002, 2000, 1, 200, 0},
    {"samples that go together", 0.4, 0.15, 0.08, 0.05, 150, 8, 200, 0},
    {"samples that go together, a large audit", 0.4, 0.15, 0.08, 0.05, 100, 8, 600, 0},
    {"another judge at the draw", 0.6, 0.1, 0.05, 0.03, 1000, 1, 200, 0.3},
};

typedef struct {
    int truth, judge, stratum;
} answer;

static int draw_truth(const world *in, GRand *random)
{
    double lot = g_rand_double(random);
    return lot < in->right ? RIGHT : lot < in->right + in->abstained ? ABSTAINED : WRONG;
}

static int draw_verdict(const world *in, int truth, GRand *random)
{
    double lot = g_rand_double(random);
    if (truth == ABSTAINED)
        return lot < in->credited ? WRONG : ABSTAINED;
    return truth == RIGHT ? (lot < in->missed ? WRONG : RIGHT)
                          : (lot < in->credited ? RIGHT : WRONG);
}

/* Most of an item's samples repeat one answer, and get one verdict. */
static void draw_item(const world *in, GRand *random, answer *samples, bluff_verdict_tally *tally)
{
    double counts[V] = {0};
    int usual = draw_truth(in, random), verdict = draw_verdict(in, usual, random);
    for (answer *each = samples; each < samples + in->samples; each++) {
        bool repeats = g_rand_double(random) < 0.75;
        each->truth = repeats ? usual : draw_truth(in, random);
        each->judge = repeats ? verdict : draw_verdict(in, each->truth, random);
        each->stratum = g_rand_double(random) < in->earlier_noise ? g_rand_int_range(random, 0, 3)
                                                                  : each->judge;
        counts[each->judge]++;
    }
    bluff_verdict_tally_add(tally, counts);
}

static void audit(const world *in, GRand *random, bluff_verdict_tally *tally, bluff_stratum *strata)
{
    int count = in->items * in->samples;
    g_autofree answer *all = g_new0(answer, count);
    uint64_t left[V] = {0}, wanted[V];
    for (int item = 0; item < in->items; item++)
        draw_item(in, random, all + (size_t)item * in->samples, tally);
    for (int i = 0; i < count; i++)
        strata[all[i].stratum].size = (double)++left[all[i].stratum];
    bluff_allocate(left, V, in->labels, wanted);
    for (const answer *each = all; each < all + count; each++)
        if (g_rand_double(random) * (double)left[each->stratum]-- < (double)wanted[each->stratum]) {
            wanted[each->stratum]--;
            strata[each->stratum].pairs[each->judge][each->truth]++;
        }
}

enum { METRICS = 4 };
static const double values[METRICS][V] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {1, -3, 0, 0}, {0, 0, 1, 0}};

static void measure(const world *in, int audits, int draws, int metrics, double *coverage)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2023);
    for (int i = 0; i < audits; i++) {
        bluff_verdict_tally tally = {0};
        bluff_stratum strata[V] = {0};
        audit(in, random, &tally, strata);
        for (int metric = 0; metric < metrics; metric++) {
            const double *value = values[metric];
            double truth = value[RIGHT] * in->right + value[ABSTAINED] * in->abstained +
                           value[WRONG] * (1 - in->right - in->abstained);
            bluff_estimate found = bluff_corrected_mean(&tally, strata, V, value, draws);
            coverage[metric] += (found.low <= truth && truth <= found.high) / (double)audits;
        }
    }
}

static void test_intervals_cover_the_true_accuracy(void **state)
{
    (void)state;
    double sum = 0, count = 0;
    for (const world *in = worlds; in < worlds + G_N_ELEMENTS(worlds); in++, count++) {
        double coverage = 0;
        measure(in, 600, 400, 1, &coverage);
        /* 93 to 97%, and the chance in so few audits. */
        if (coverage < 0.915 || coverage > 0.985)
            fail_msg("%s: %.3f", in->name, coverage);
        sum += coverage;
    }
    assert_float_equal(sum / count, 0.95, 0.01);
}

/* SciPy: binomtest(30, 100).proportion_ci(method="wilson"). */
static void test_a_census_gives_wilsons_interval_for_the_peoples_labels(void **state)
{
    (void)state;
    bluff_verdict_tally tally = {{40, 60}, {{40}, {0, 60}}};
    bluff_stratum strata[] = {{.size = 40, .pairs[RIGHT] = {25, 15}},
                              {.size = 60, .pairs[WRONG] = {5, 55}}};
    bluff_estimate found = bluff_corrected_mean(&tally, strata, 2, values[0], 100000);
    assert_float_equal(found.value, 0.3, 1e-9);
    assert_float_equal(found.low, 0.21895, 0.001);
    assert_float_equal(found.high, 0.39585, 0.001);
}

static void test_what_nobody_could_check_widens_the_interval(void **state)
{
    (void)state;
    bluff_verdict_tally tally = {{5e5, 5e5}, {{5e5}, {0, 5e5}}};
    bluff_stratum strata[] = {{.size = 5e5, .pairs[RIGHT] = {4e5}, .unsure = {1e5}},
                              {.size = 5e5, .pairs[WRONG] = {0, 5e5}}};
    bluff_estimate found = bluff_corrected_mean(&tally, strata, 2, values[0], 1000);
    assert_float_equal(found.value, 0.5, 1e-9);
    assert_float_equal(found.low, 0.4, 0.002);
    assert_float_equal(found.high, 0.5, 0.002);
    strata[1].pairs[WRONG][WRONG] = 0;
    assert_float_equal(bluff_corrected_mean(&tally, strata, 2, values[0], 1000).high, 1, 1e-9);
}

static void test_allocation_follows_the_roots_and_reaches_every_verdict(void **state)
{
    (void)state;
    uint64_t taken[V];
    bluff_allocate((uint64_t[]){100, 8100, 0, 2}, V, 102, taken);
    assert_memory_equal(taken, ((uint64_t[]){10, 90, 0, 2}), sizeof taken);
    bluff_allocate((uint64_t[]){1, 1000000, 0, 2}, V, 3, taken);
    assert_memory_equal(taken, ((uint64_t[]){1, 1, 0, 1}), sizeof taken);
}

int main(int argc, char **argv)
{
    for (const world *in = worlds; argc > 1 && in < worlds + G_N_ELEMENTS(worlds); in++) {
        double covered[METRICS] = {0};
        measure(in, (int)g_ascii_strtoll(argv[1], NULL, 10), 1000, METRICS, covered);
        printf("%-45s right %.3f  wrong %.3f  score %.3f  abstained %.3f\n", in->name, covered[0],
               covered[1], covered[2], covered[3]);
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_intervals_cover_the_true_accuracy),
        cmocka_unit_test(test_a_census_gives_wilsons_interval_for_the_peoples_labels),
        cmocka_unit_test(test_what_nobody_could_check_widens_the_interval),
        cmocka_unit_test(test_allocation_follows_the_roots_and_reaches_every_verdict),
    };
    return argc > 1 ? 0 : cmocka_run_group_tests(tests, NULL, NULL);
}
