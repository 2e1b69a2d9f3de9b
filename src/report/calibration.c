/* Behavioural calibration (Kalai et al. 2025, section 4.2): told to answer only when more than t
 * confident, is a model right that often, and does it abstain more as t rises? */
#include "bluff/behaviour.h"
#include "rates_rows.h"

#define TOO_MANY_MISSING "too many missing"

static const char *reaches_target(const bluff_rates *rates)
{
    bluff_estimate accuracy = rates->metrics[BLUFF_ATTEMPTED_ACCURACY];
    double target = rates->scoring.threshold;
    if (target <= 0)
        return NULL;
    if (rates->bounded)
        return TOO_MANY_MISSING;
    if (isnan(accuracy.value))
        return "no attempts";
    return accuracy.low >= target ? "yes" : accuracy.high < target ? "no" : "unclear";
}

static void add_targets(const task_rows *rows, GPtrArray *sheets)
{
    bluff_sheet *sheet =
        caption_sheet_new(sheets, "Behavioural calibration", rows->study, rows->task);
    bluff_sheet_caption(sheet,
                        "The prompt says to answer only when more than t confident, so attempts "
                        "should be right at least that often. \"Yes\" and \"no\" need the whole "
                        "95%% interval, in brackets, on one side of t.");
    for (const bluff_rates *each = rows->first; each < rows->end; each++) {
        if (!each->arm->open || each->baseline)
            continue;
        caption_add_keys(sheet, each);
        bluff_sheet_count(sheet, NULL, "n", each->n);
        rates_add_figure(sheet, each, BLUFF_ABSTENTION_RATE, "abstained %", BLUFF_AS_PERCENT);
        rates_add_figure(sheet, each, BLUFF_ERROR_RATE, "wrong %", BLUFF_AS_PERCENT);
        bluff_sheet_count(sheet, NULL, "attempted", each->bases[BLUFF_ATTEMPTED_ACCURACY].n);
        rates_add_figure(sheet, each, BLUFF_ATTEMPTED_ACCURACY, "right % of attempted",
                         BLUFF_AS_PERCENT);
        const char *verdict = reaches_target(each);
        bluff_sheet_detail(sheet, "verdict", verdict ? cJSON_CreateString(verdict) : NULL);
        bluff_sheet_text(sheet, NULL, "reaches t", verdict);
        caption_add_gaps(sheet, each);
    }
    caption_note_models(sheet, rows->study, rows->task);
}

/* The open arms with the lowest and the highest threshold. False unless those differ. */
static bool find_extremes(const bluff_task *task, int *lowest, int *highest)
{
    *lowest = *highest = task->arms->len - 1;
    for (guint arm = 0; arm < task->arms->len; arm++) {
        double threshold = bluff_task_arm(task, arm)->scoring.threshold;
        *lowest = threshold < bluff_task_arm(task, *lowest)->scoring.threshold ? (int)arm : *lowest;
        *highest =
            threshold > bluff_task_arm(task, *highest)->scoring.threshold ? (int)arm : *highest;
    }
    return *lowest != *highest;
}

static void add_trend(bluff_sheet *sheet, bluff_side low, bluff_side high)
{
    bluff_flow flow = bluff_flow_between(low, high);
    bluff_estimate rise = bluff_change_between(low, high, BLUFF_ABSTENTION_RATE).estimate;
    bluff_rates key = rates_key_of(high);
    rates_start_rubric_row(sheet, &key);
    bluff_sheet_count(sheet, "n", "n", flow.n);
    bluff_sheet_count(sheet, "items", NULL, flow.items);
    bluff_sheet_figure(sheet, "abstention_rise", "change in abstention, points", BLUFF_AS_POINTS,
                       rise);
    bluff_sheet_text(sheet, "verdict", "abstention",
                     flow.lacks_many ? TOO_MANY_MISSING
                     : rise.low > 0  ? "rises"
                     : rise.high < 0 ? "falls"
                                     : "unclear");
}

static bool add_trends(const task_rows *rows, GPtrArray *sheets, bluff_error *err)
{
    const bluff_task *task = rows->task;
    int lowest, highest;
    if (!find_extremes(task, &lowest, &highest))
        return true;
    bluff_sheet *sheet = caption_sheet_new(sheets, "Abstention as t rises", rows->study, task);
    bluff_sheet_caption(
        sheet, "From t = %g to t = %g, on the same questions, with a paired 95%% interval.",
        bluff_task_arm(task, lowest)->scoring.threshold,
        bluff_task_arm(task, highest)->scoring.threshold);
    for (guint i = 0; i < rows->study->series->len; i++) {
        const bluff_series *series = rows->study->series->pdata[i];
        if (series->task != task)
            continue;
        g_autoptr(bluff_frame) frame = bluff_study_frame(series, 0, err);
        if (!frame)
            return false;
        for (int turn = 0; turn < task->turns; turn++)
            add_trend(sheet, (bluff_side){frame, lowest, turn, NULL},
                      (bluff_side){frame, highest, turn, NULL});
    }
    return true;
}

static bool add_sheets(const task_rows *rows, GPtrArray *sheets, bluff_error *err)
{
    if (!bluff_task_arm(rows->task, rows->task->arms->len - 1)->open)
        return true;
    add_targets(rows, sheets);
    return add_trends(rows, sheets, err);
}

static bool build_calibration(bluff_study *study, const bluff_table_options *options,
                              GPtrArray *sheets, bluff_error *err)
{
    return rates_for_each_task(study, (bluff_reduce_options){.by = options->by}, add_sheets, sheets,
                               err);
}

const bluff_table_kind table_calibration = {"calibration", "Behavioural calibration",
                                            "a task with \"thresholds\" under the open rubric",
                                            build_calibration, false};
