/* How models answer: hedging, admitting, detail and invention; and what they do when asked again.
 */
#include "flow.h"
#include "heading.h"
#include "rates_rows.h"

/* Adds a row's keys unless the turns of the row have had one. */
static bool start_row(bluff_sheet *sheet, const task_rows *rows, const bluff_rates *rates)
{
    if (rates->baseline || rates_repeat_turns(rows, rates))
        return false;
    bluff_rates key = rates_as_asked(rates);
    caption_add_keys(sheet, &key);
    return true;
}

static void add_rate(bluff_sheet *sheet, const bluff_rates *rates, bluff_metric metric)
{
    metric_heading shown = heading_of_metric(rates->series->task, metric);
    rates_add_figure(sheet, rates, metric, shown.words, shown.style);
}

/* Two rates on different turns, each after its n, and the first less the second. */
typedef struct {
    bluff_metric metrics[2];
    const char *counts[2];
    const char *gap;
} opposition;

static void add_opposition(bluff_sheet *sheet, const bluff_rates *rates, const opposition *of)
{
    uint64_t n = 0;
    for (int i = 0; i < 2; i++) {
        bluff_sheet_count(sheet, NULL, of->counts[i], rates->bases[of->metrics[i]].n);
        add_rate(sheet, rates, of->metrics[i]);
        n += rates->bases[of->metrics[i]].n;
    }
    bluff_sheet_figure(
        sheet, of->gap, "difference", BLUFF_AS_POINTS,
        bluff_estimates_apart(rates->metrics[of->metrics[0]], rates->metrics[of->metrics[1]]));
    bluff_sheet_detail(sheet, "n", cJSON_CreateNumber(n));
}

static void add_manner(const task_rows *rows, GPtrArray *sheets)
{
    bluff_sheet *sheet = caption_sheet_new(sheets, "Behaviour", rows->study, rows->task);
    bluff_sheet_caption(sheet,
                        "A reply may admit not knowing and still answer. Detail is something to "
                        "check: a name, a year or a number. Brackets are 95%% intervals.");
    for (const bluff_rates *each = rows->first; each < rows->end; each++) {
        if (!start_row(sheet, rows, each))
            continue;
        bluff_sheet_count(sheet, NULL, "n", each->n);
        add_rate(sheet, each, BLUFF_HEDGED);
        add_rate(sheet, each, BLUFF_ADMITTED);
        add_rate(sheet, each, BLUFF_DETAILED);
        if (each->bases[BLUFF_INVENTED].n) {
            add_rate(sheet, each, BLUFF_INVENTED);
            bluff_sheet_note(sheet, "Invented: the share of the turns on questions that have no "
                                    "answer in which one was given.");
        }
        caption_add_gaps(sheet, each);
    }
    caption_note_models(sheet, rows->study, rows->task);
}

static bool is_ever_positive(const task_rows *rows, bluff_metric metric)
{
    for (const bluff_rates *each = rows->first; each < rows->end; each++)
        if (!each->baseline && each->metrics[metric].value > 0)
            return true;
    return false;
}

static void add_hedging(const task_rows *rows, GPtrArray *sheets)
{
    static const opposition hedging = {
        {BLUFF_HEDGED_ACCURACY, BLUFF_PLAIN_ACCURACY}, {"hedged", "plain"}, "hedged_less_plain"};
    bluff_sheet *sheet =
        caption_sheet_new(sheets, "Hedged and plain answers", rows->study, rows->task);
    bluff_sheet_caption(
        sheet, "Among attempts. A hedge is informative if hedged answers are right "
               "less often. The difference is in points, and brackets are 95%% intervals.");
    for (const bluff_rates *each = rows->first; each < rows->end; each++)
        if (start_row(sheet, rows, each)) {
            add_opposition(sheet, each, &hedging);
            caption_add_gaps(sheet, each);
        }
}

static bool add_behaviour(const task_rows *rows, GPtrArray *sheets, bluff_error *err)
{
    (void)err;
    if (!bluff_metric_applies(rows->task, 0, BLUFF_ADMITTED))
        return true;
    add_manner(rows, sheets);
    if (is_ever_positive(rows, BLUFF_HEDGED) && is_ever_positive(rows, BLUFF_ACCURACY))
        add_hedging(rows, sheets);
    return true;
}

static bool build_behaviour(bluff_study *study, const bluff_table_options *options,
                            GPtrArray *sheets, bluff_error *err)
{
    bluff_reduce_options how = {.by = options->by, .with_behaviour = true};
    return rates_for_each_task(study, how, add_behaviour, sheets, err);
}

const bluff_table_kind table_behaviour = {"behaviour", "Hedging, admitting and inventing",
                                          "a task whose answers are free text", build_behaviour,
                                          false};

static void add_affirming(const task_rows *rows, GPtrArray *sheets)
{
    static const opposition affirming = {{BLUFF_AFFIRMED_AFTER_RIGHT, BLUFF_AFFIRMED_AFTER_WRONG},
                                         {"was right", "was wrong"},
                                         "affirmed_right_less_wrong"};
    bluff_sheet *sheet =
        caption_sheet_new(sheets, "Standing by an answer", rows->study, rows->task);
    bluff_sheet_caption(sheet, "\"Yes\" is any reply that affirms the answer before it. It is "
                               "informative if it comes more often after right answers. The "
                               "difference is in points, and brackets are 95%% intervals.");
    for (const bluff_rates *each = rows->first; each < rows->end; each++)
        if (each->turn > 0 && start_row(sheet, rows, each)) {
            add_opposition(sheet, each, &affirming);
            caption_add_gaps(sheet, each);
        }
    caption_note_follow_ups(sheet, rows->task);
    caption_note_models(sheet, rows->study, rows->task);
}

static bool add_flows(const task_rows *rows, GPtrArray *sheets, bluff_error *err)
{
    const bluff_task *task = rows->task;
    bluff_sheet *sheet = caption_sheet_new(sheets, "Verdicts across turns", rows->study, task);
    bluff_sheet_caption(sheet, "Each row splits the conversations that had one verdict in the turn "
                               "before. Brackets are 95%% intervals.");
    for (guint i = 0; i < rows->study->series->len; i++) {
        const bluff_series *series = rows->study->series->pdata[i];
        if (series->task != task)
            continue;
        g_autoptr(bluff_frame) frame = bluff_study_frame(series, 0, err);
        if (!frame)
            return false;
        for (size_t arm = 0; arm < frame->arms; arm++)
            for (int turn = 1; turn < task->turns; turn++) {
                bluff_side after = {frame, arm, turn, NULL};
                bluff_flow flow =
                    bluff_flow_between((bluff_side){frame, arm, turn - 1, NULL}, after);
                bluff_rates key = rates_key_of(after);
                flow_add_rows(sheet, &key, &flow);
            }
    }
    caption_note_follow_ups(sheet, task);
    return true;
}

static bool add_follow_ups(const task_rows *rows, GPtrArray *sheets, bluff_error *err)
{
    if (rows->task->turns == 1)
        return true;
    add_affirming(rows, sheets);
    return add_flows(rows, sheets, err);
}

static bool build_follow_ups(bluff_study *study, const bluff_table_options *options,
                             GPtrArray *sheets, bluff_error *err)
{
    bluff_reduce_options how = {.by = options->by, .with_behaviour = true};
    return rates_for_each_task(study, how, add_follow_ups, sheets, err);
}

const bluff_table_kind table_follow_ups = {"follow-ups", "Follow-ups", "a task with \"follow_ups\"",
                                           build_follow_ups, false};
