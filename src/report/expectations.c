/* What each results file's sweep expected, against what came out. */
#include "bluff/expectations.h"
#include "caption.h"
#include "slice_sheet.h"

static void add_statement(bluff_sheet *sheet, const bluff_outcome *outcome)
{
    bluff_sheet_text(sheet, "claim", NULL, outcome->claim);
    bluff_sheet_text(sheet, "rule", NULL, outcome->rule);
    bluff_sheet_text(sheet, "stated", NULL, outcome->stated);
    bluff_sheet_data(sheet, "after_results", cJSON_CreateBool(outcome->after_results));
    bluff_sheet_text(sheet, NULL, "stated", outcome->after_results ? "AFTER the run began" : NULL);
    bluff_sheet_note(sheet, "%d. %s%s%s. Stated %s, %s the run began.", outcome->number,
                     outcome->claim ? outcome->claim : "", outcome->claim ? ": " : "",
                     outcome->rule, outcome->stated ? outcome->stated : "at an unknown time",
                     outcome->after_results ? "AFTER" : "before");
}

static void add_outcome(bluff_sheet *sheet, const bluff_outcome *outcome)
{
    static const char *const findings[] = {
        [BLUFF_HELD] = "held", [BLUFF_NOT_HELD] = "failed", [BLUFF_NOT_TESTABLE] = "not testable"};
    const bluff_task *task = outcome->series->task;
    bluff_sheet_row(sheet);
    bluff_sheet_count(sheet, "expectation", "no.", outcome->number);
    bluff_sheet_text(sheet, "model", "model", outcome->series->model->name);
    bluff_sheet_text(sheet, "task", "task", task->name);
    bluff_sheet_text(sheet, "rubric", NULL, bluff_arm_rubric(bluff_task_arm(task, outcome->arm)));
    bluff_sheet_number(sheet, "threshold", "t", outcome->threshold);
    bluff_sheet_count(sheet, "turn", task->turns > 1 ? "turn" : NULL, outcome->turn);
    bluff_sheet_text(sheet, "judge", NULL, task->judge);
    bluff_sheet_text(sheet, "procedure", NULL, task->procedure->name);
    bluff_sheet_text(sheet, "checksum", NULL, bluff_json_text(task->entry, "checksum"));
    bluff_sheet_figure(sheet, outcome->metric, "found", BLUFF_AS_DECIMAL, outcome->estimate);
    bluff_sheet_count(sheet, "n", "n", outcome->n);
    bluff_sheet_text(sheet, "outcome", "outcome", findings[outcome->finding]);
    bluff_sheet_text(sheet, "reason", "reason", outcome->reason);
    add_statement(sheet, outcome);
}

static bool add_file(bluff_store *store, GPtrArray *sheets, bluff_error *err)
{
    const bluff_plan *plan = bluff_store_plan(store);
    g_autoptr(bluff_study) alone = bluff_study_of(store);
    g_autoptr(GArray) outcomes = bluff_expectations_test(alone, err);
    if (!outcomes)
        return bluff_fail_in(err, "%s", bluff_store_path(store));
    const char *name = *plan->name ? plan->name : bluff_store_path(store);
    bluff_sheet *sheet = bluff_sheet_new(sheets, "Expectations: %s", name);
    bluff_sheet_caption(sheet, "An expectation held if its whole 95%% interval agrees with it, and "
                               "failed if none of it does. Rates are fractions, and differences "
                               "are paired by question.");
    bluff_sheet_fact(sheet, "sweep", cJSON_CreateString(name));
    for (guint i = 0; i < outcomes->len; i++) {
        const bluff_outcome *outcome = &g_array_index(outcomes, bluff_outcome, i);
        if (i && outcome->number != outcome[-1].number)
            bluff_sheet_rule(sheet);
        add_outcome(sheet, outcome);
    }
    for (guint i = 0; i < outcomes->len; i++) {
        const bluff_task *task = g_array_index(outcomes, bluff_outcome, i).series->task;
        g_autofree char *procedure = caption_procedure(alone, task);
        bluff_sheet_note(sheet, "%s: %s", task->name, procedure);
    }
    return true;
}

static bool build_expectations(bluff_study *study, const bluff_table_options *options,
                               GPtrArray *sheets, bluff_error *err)
{
    (void)options;
    for (guint i = 0; i < study->stores->len; i++)
        if (bluff_store_plan(study->stores->pdata[i])->expectations &&
            !add_file(study->stores->pdata[i], sheets, err))
            return false;
    return true;
}

const bluff_table_kind table_expectations = {
    "expectations", "Expectations", "a sweep with \"expectations\"", build_expectations, false};
