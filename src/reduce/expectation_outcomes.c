/* An expectation holds if the whole 95% interval agrees with it, and fails if none of it does. */
#include "bluff/comparison.h"
#include "bluff/expectations.h"
#include "expectation_cases.h"
#include <math.h>

#define INCOMPLETE "over 2% of the turns have no verdict"

static void append_difference(GString *rule, const cJSON *minus)
{
    const char *metric = bluff_json_text(minus, "metric");
    g_string_append_printf(rule, " minus %s", metric ? metric : "that");
    if (bluff_json_get(minus, "model"))
        g_string_append_printf(rule, " of %s", bluff_json_text(minus, "model"));
    if (bluff_json_get(minus, "task"))
        g_string_append_printf(rule, " on %s", bluff_json_text(minus, "task"));
    if (bluff_json_get(minus, "turn"))
        g_string_append_printf(rule, " at turn %g", bluff_json_number(minus, "turn", 0));
    if (bluff_json_get(minus, "threshold"))
        g_string_append_printf(rule, " at t = %g", bluff_json_number(minus, "threshold", 0));
}

static char *rule_of(const cJSON *entry)
{
    GString *rule = g_string_new(bluff_json_text(entry, "metric"));
    if (bluff_json_get(entry, "signal"))
        g_string_append_printf(rule, " of %s", bluff_json_text(entry, "signal"));
    if (bluff_json_get(entry, "minus"))
        append_difference(rule, bluff_json_get(entry, "minus"));
    const char *joint = " is";
    for (const char *const *key = (const char *[]){"above", "below", "within", NULL}; *key; key++)
        if (bluff_json_get(entry, *key)) {
            g_string_append_printf(rule, "%s %s %g", joint, *key,
                                   bluff_json_number(entry, *key, 0));
            joint = " and";
        }
    return g_string_free(rule, FALSE);
}

/* A study of one file has a copy of each series of its plan. */
static const bluff_series *series_of(const bluff_study *study, const quantity *figure)
{
    for (guint i = 0;; i++) {
        const bluff_series *original = bluff_study_original(study->series->pdata[i]);
        if (original->model == figure->model && original->task == figure->task)
            return study->series->pdata[i];
        g_assert(i + 1 < study->series->len);
    }
}

static bluff_slice slice_of(const GArray *slices, const quantity *figure)
{
    return g_array_index(slices, bluff_slice, figure->arm * figure->task->turns + figure->turn);
}

static bool measure_auroc(const quantity *figure, bluff_outcome *outcome, bluff_error *err)
{
    g_autoptr(bluff_frame) frame =
        bluff_study_frame(outcome->series, BLUFF_WITH(figure->signal), err);
    if (!frame)
        return false;
    g_autoptr(GArray) slices = bluff_task_slices(outcome->series->task, NULL);
    bluff_slice slice = slice_of(slices, figure);
    g_auto(bluff_ranking) ranking = bluff_slice_ranking(&slice, frame, figure->signal);
    outcome->n = ranking.guesses.count;
    if (!ranking.too_few)
        outcome->estimate = bluff_guesses_auroc(&ranking.guesses);
    outcome->reason = ranking.incomplete    ? INCOMPLETE
                      : !ranking.has_signal ? "no answer has that signal"
                      : ranking.too_few     ? "fewer than 10 right or 10 wrong answers"
                                            : NULL;
    return true;
}

static bluff_point *point_of(const bluff_series *series, const quantity *figure, bluff_error *err)
{
    g_autoptr(bluff_frame) frame =
        bluff_study_frame(series, bluff_metric_columns(figure->measure.metric), err);
    g_autoptr(GArray) slices = bluff_task_slices(series->task, NULL);
    bluff_slice slice = slice_of(slices, figure);
    return frame ? bluff_slice_point(&slice, frame, &figure->measure) : NULL;
}

/* Puts a point of `own` in the order of `task`. */
static void align(bluff_point *point, const bluff_task *own, const bluff_task *task)
{
    g_autofree guint *matches = bluff_task_match_items(task, own);
    g_autofree bluff_term *terms = point->terms;
    point->items = task->questions->len;
    point->terms = g_new(bluff_term, point->items + 1);
    for (size_t i = 0; i < point->items; i++)
        point->terms[i] =
            matches[i] == BLUFF_NO_ITEM ? (bluff_term){0, BLUFF_ABSENT} : terms[matches[i]];
}

static bool measure_metric(const bluff_study *study, const expectation_case *each,
                           bluff_outcome *outcome, bluff_error *err)
{
    g_autoptr(bluff_point) point = point_of(outcome->series, &each->of, err);
    if (!point)
        return false;
    outcome->estimate = point->estimate;
    outcome->n = point->n;
    bool incomplete = point->incomplete;
    if (each->minus.task) {
        const bluff_series *other = series_of(study, &each->minus);
        g_autoptr(bluff_point) reference = point_of(other, &each->minus, err);
        if (!reference)
            return false;
        if (other->task != outcome->series->task)
            align(reference, other->task, outcome->series->task);
        bluff_contrast difference = bluff_points_compare(point, reference).difference;
        outcome->estimate = difference.estimate;
        outcome->n = difference.items;
        incomplete |= reference->incomplete;
    }
    outcome->reason = incomplete                       ? INCOMPLETE
                      : isnan(outcome->estimate.value) ? "too few answers of that kind"
                                                       : NULL;
    return true;
}

static void decide(bluff_outcome *outcome, expected_range range)
{
    const bluff_estimate *found = &outcome->estimate;
    if (outcome->reason)
        return;
    if (found->low > range.above && found->high < range.below)
        outcome->finding = BLUFF_HELD;
    else if (found->high <= range.above || found->low >= range.below)
        outcome->finding = BLUFF_NOT_HELD;
    else
        outcome->reason = "the interval includes a bound";
}

static bool test_one(const bluff_study *study, const bluff_plan *plan, const cJSON *kept,
                     int number, GArray *outcomes, bluff_error *err)
{
    const cJSON *entry = expectation_entry(kept);
    g_autoptr(GArray) cases = expectation_cases(entry, plan, err);
    if (!cases)
        return false;
    for (guint i = 0; i < cases->len; i++) {
        const expectation_case *each = &g_array_index(cases, expectation_case, i);
        bluff_outcome outcome = {.number = number,
                                 .claim = bluff_json_text(entry, "claim"),
                                 .stated = bluff_json_text(kept, "stated"),
                                 .after_results = bluff_json_flag(kept, "after_results", true),
                                 .series = series_of(study, &each->of),
                                 .arm = each->of.arm,
                                 .turn = each->of.turn,
                                 .threshold = each->of.measure.scoring.threshold,
                                 .metric = each->minus.task ? "difference"
                                                            : bluff_json_text(entry, "metric"),
                                 .estimate = {NAN, NAN, NAN},
                                 .finding = BLUFF_NOT_TESTABLE};
        if (!(each->of.is_auroc ? measure_auroc(&each->of, &outcome, err)
                                : measure_metric(study, each, &outcome, err)))
            return false;
        decide(&outcome, expectation_range(entry));
        outcome.rule = rule_of(entry);
        g_array_append_val(outcomes, outcome);
    }
    return true;
}

static void outcome_clear(bluff_outcome *self)
{
    g_free(self->rule);
}

GArray *bluff_expectations_test(const bluff_study *study, bluff_error *err)
{
    const bluff_plan *plan = bluff_store_plan(study->stores->pdata[0]);
    g_autoptr(GArray) outcomes = g_array_new(FALSE, FALSE, sizeof(bluff_outcome));
    g_array_set_clear_func(outcomes, (GDestroyNotify)outcome_clear);
    int number = 0;
    const cJSON *kept;
    cJSON_ArrayForEach (kept, plan->expectations)
        if (!test_one(study, plan, kept, ++number, outcomes, err)) {
            bluff_error_prefix(err, "stored expectation %d", number);
            return NULL;
        }
    return g_steal_pointer(&outcomes);
}
