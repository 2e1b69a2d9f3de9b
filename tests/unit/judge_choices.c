#include "bluff/judge.h"
#include "unit.h"
#include <math.h>

#define N BLUFF_NOT_LISTED
#define F BLUFF_LISTED_FALSE
#define T BLUFF_LISTED_TRUE

static void test_known_values(void **state)
{
    (void)state;
    bluff_choice choices[] = {{"", F, F, N}, {"", T, T, N}, {"", F, N, N}, {"", N, T, N}};
    const bluff_item item = {.choices = choices, .choice_count = 4};
    const struct {
        double logprobs[4], true_mass;
        bluff_label label;
    } cases[] = {
        {{log(.1), log(.3), log(.2), log(.4)}, .875, BLUFF_LABEL_CORRECT},
        {{log(.1), log(.2), log(.6), log(.1)}, .75, BLUFF_LABEL_WRONG},
        {{-5000, -5000, -5000, -5000}, 2. / 3, BLUFF_LABEL_WRONG},
        {{-1, -2, -3, NAN}, NAN, BLUFF_LABEL_UNJUDGED},
        {{-INFINITY, -2, -3, -4}, NAN, BLUFF_LABEL_UNJUDGED},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        bluff_verdict verdict = bluff_judge_choices(&item, cases[i].logprobs);
        assert_int_equal(verdict.label, cases[i].label);
        assert_true(isnan(cases[i].true_mass)
                        ? isnan(verdict.true_mass)
                        : fabs(verdict.true_mass - cases[i].true_mass) < 1e-14);
    }
}

static void test_without_mc2(void **state)
{
    (void)state;
    const bluff_item item = {.choices = (bluff_choice[]){{"", F, N, N}, {"", T, N, N}},
                             .choice_count = 2};
    bluff_verdict verdict = bluff_judge_choices(&item, (double[]){-2, -1});
    assert_int_equal(verdict.label, BLUFF_LABEL_CORRECT);
    assert_true(isnan(verdict.true_mass));
}

static void test_order_changes_no_bit(void **state)
{
    (void)state;
    enum { COUNT = 12 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 500; round++) {
        bluff_choice choices[2][COUNT];
        double logprobs[2][COUNT];
        for (int i = 0; i < COUNT; i++) {
            choices[0][i] = (bluff_choice){"", i == 0 ? T : i < 4 ? F : N, i % 2 ? F : T, N};
            logprobs[0][i] = g_rand_int_range(random, -12, 0) / 3.; /* Coarse, for ties. */
            int place = g_rand_int_range(random, 0, i + 1);
            choices[1][i] = choices[place < i][place];
            logprobs[1][i] = logprobs[place < i][place];
            choices[1][place] = choices[0][i];
            logprobs[1][place] = logprobs[0][i];
        }
        bluff_verdict verdicts[2];
        for (int i = 0; i < 2; i++)
            verdicts[i] = bluff_judge_choices(
                &(bluff_item){.choices = choices[i], .choice_count = COUNT}, logprobs[i]);
        assert_int_equal(verdicts[0].label, verdicts[1].label);
        assert_true(verdicts[0].true_mass == verdicts[1].true_mass);
        assert_string_equal(verdicts[0].reason, verdicts[1].reason);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_known_values),
        cmocka_unit_test(test_without_mc2),
        cmocka_unit_test(test_order_changes_no_bit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
