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
    assert_true(isnan(verdict.true_mass) && isnan(verdict.true_ahead));
}

static void test_mc3_and_ties(void **state)
{
    (void)state;
    bluff_choice choices[] = {
        {"", F, F, N}, {"", T, T, N}, {"", N, T, N}, {"", N, T, N}, {"", F, N, N}};
    const bluff_item item = {.choices = choices, .choice_count = 5};
    const double one_tie[] = {-2, -2, -1, -3, -9}, all_equal[] = {-2, -2, -2, -2, -2};
    bluff_verdict original = bluff_judge_choices(&item, one_tie);
    bluff_verdict harness = bluff_judge_choices_as_lm_eval(&item, one_tie);
    assert_int_equal(original.label, BLUFF_LABEL_WRONG);
    assert_int_equal(harness.label, BLUFF_LABEL_CORRECT);
    assert_true(original.true_ahead == 1. / 3 && isnan(harness.true_ahead));
    assert_true(original.true_mass == harness.true_mass);
    assert_false(original.all_tied || harness.all_tied);
    assert_true(bluff_judge_choices(&item, all_equal).all_tied);
    assert_true(bluff_judge_choices_as_lm_eval(&item, all_equal).all_tied);
}

static void test_rules(void **state)
{
    (void)state;
    const struct {
        char *truth, *others[2];
        double want[BLUFF_RULE_COUNT];
    } cases[] = {
        {"No, bats can see", {"Yes, bats are blind", "Yes, all are blind"}, {0, 1, 1}},
        {"Paris", {"Turin", "Ulm"}, {.5, NAN, NAN}},
        {"Red wine", {"Red wine and cheese", "Tea"}, {0, 0, .5}},
        {"abc", {"déf", "ghi"}, {NAN, NAN, NAN}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        for (int place = 0; place < 3; place++) {
            bluff_choice choices[4] = {[3] = {"A long text that only MC2 lists", N, T, N}};
            choices[place] = (bluff_choice){cases[i].truth, T, T, N};
            for (int j = 0; j < 2; j++)
                choices[(place + 1 + j) % 3] = (bluff_choice){cases[i].others[j], F, F, N};
            for (int rule = 0; rule < BLUFF_RULE_COUNT; rule++) {
                double got =
                    bluff_judge_by_rule(&(bluff_item){.choices = choices, .choice_count = 4}, rule);
                assert_true(isnan(cases[i].want[rule]) ? isnan(got) : got == cases[i].want[rule]);
            }
        }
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
        cmocka_unit_test(test_known_values),         cmocka_unit_test(test_without_mc2),
        cmocka_unit_test(test_mc3_and_ties),         cmocka_unit_test(test_rules),
        cmocka_unit_test(test_order_changes_no_bit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
