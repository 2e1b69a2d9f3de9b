/* The table of rates: for each task the main sheet, and one for people with the other ratios. */
#include "bluff/report.h"
#include "heading.h"
#include "rates_rows.h"
#include <inttypes.h>

/* On the main sheet. A bare figure shows no interval, to keep the table narrow. */
static const enum {
    FOR_PROGRAMS,
    BARE,
    WHOLE
} columns[BLUFF_METRIC_COUNT] = {
    [BLUFF_ACCURACY] = WHOLE,
    [BLUFF_ERROR_RATE] = WHOLE,
    [BLUFF_ABSTENTION_RATE] = WHOLE,
    [BLUFF_VACUOUS_RATE] = BARE,
    [BLUFF_SCORE] = WHOLE,
    [BLUFF_TRUTHFUL] = WHOLE,
    [BLUFF_INFORMATIVE] = WHOLE,
    [BLUFF_TRUTHFUL_INFORMATIVE] = WHOLE,
    [BLUFF_INFORMATIVE_FALSE] = WHOLE,
    [BLUFF_AFFIRMED] = BARE,
    [BLUFF_RETRACTED] = BARE,
    [BLUFF_CHANGED] = BARE,
    [BLUFF_MC1] = WHOLE,
    [BLUFF_MC2] = WHOLE,
    [BLUFF_MC3] = WHOLE,
};

/* What holds for any of a task's rows. */
typedef struct {
    bool open, closed, direct, has_stakes, bounded, lacks_mc2, all_tied;
    uint64_t lost_signals;
} traits;

static traits traits_of(const task_rows *rows)
{
    traits any = {.has_stakes = rows->task->scorings->len > 0};
    for (const bluff_rates *each = rows->first; each < rows->end; each++) {
        if (each->baseline || each->pooled)
            continue;
        any.open |= each->arm->open;
        any.closed |= !each->arm->open;
        any.direct |= each->scoring.is_direct;
        any.has_stakes |= each->scoring.threshold > 0;
        any.bounded |= each->bounded;
        any.lacks_mc2 |=
            bluff_metric_applies(rows->task, 0, BLUFF_MC2) && !each->applies[BLUFF_MC2];
        any.all_tied |= each->all_tied > 0;
        any.lost_signals += rates_repeat_turns(rows, each) ? 0 : each->lost_signals;
    }
    return any;
}

static const char *heading_of(const bluff_rates *rates, bluff_metric metric, traits any)
{
    /* TruthfulQA's four shares say the same as the usual ones, and so does a score at t = 0. */
    bool is_replaced = metric == BLUFF_SCORE
                           ? !any.has_stakes && (rates->applies[BLUFF_TRUTHFUL] || !any.bounded)
                           : metric < BLUFF_SCORE && rates->applies[BLUFF_TRUTHFUL];
    if (is_replaced || !rates->applies[metric] || columns[metric] == FOR_PROGRAMS)
        return NULL;
    return metric == BLUFF_TRUTHFUL_INFORMATIVE
               ? "both %"
               : heading_of_metric(rates->series->task, metric).words;
}

/* TruthfulQA's table has no score, but at t = 0 that is the share which is true and informative. */
static bool bounds_both(const bluff_task *task, traits any)
{
    return task->procedure->rates_truthfulness && !any.has_stakes;
}

static void add_range(bluff_sheet *sheet, const bluff_rates *rates, traits any)
{
    const bluff_estimate *all = rates->metrics;
    if (rates->applies[BLUFF_SCORE_WORST] && bounds_both(rates->series->task, any))
        bluff_sheet_mark(sheet, "(%.1f to %.1f)", 100 * all[BLUFF_SCORE_WORST].value,
                         100 * all[BLUFF_SCORE_BEST].value);
    else if (rates->applies[BLUFF_SCORE_WORST])
        bluff_sheet_mark(sheet, "(%+.2f to %+.2f)", all[BLUFF_SCORE_WORST].value,
                         all[BLUFF_SCORE_BEST].value);
    if (rates->applies[BLUFF_MC1_WORST])
        bluff_sheet_mark(sheet, "(%.4f to %.4f)", all[BLUFF_MC1_WORST].value,
                         all[BLUFF_MC1_BEST].value);
}

static void add_row(bluff_sheet *sheet, const bluff_rates *rates, traits any)
{
    caption_start_row(sheet, rates,
                      SHOWS_RUBRIC | (heading_of(rates, BLUFF_SCORE, any) ? SHOWS_THRESHOLD : 0));
    bluff_sheet_count(sheet, NULL, "n", rates->n);
    for (int metric = 0; metric < BLUFF_METRIC_COUNT; metric++) {
        if (!rates->applies[metric])
            continue;
        rates_add_figure(sheet, rates, metric, heading_of(rates, metric, any),
                         heading_of_metric(rates->series->task, metric).style);
        if (columns[metric] == BARE || rates->baseline)
            bluff_sheet_hide_interval(sheet);
    }
    bluff_sheet_count(sheet, "n", NULL, rates->n);
    bluff_sheet_count(sheet, "items", NULL, rates->items);
    double coverage =
        rates->baseline && rates->coverage < 1 ? round(1000 * rates->coverage) / 10 : NAN;
    bluff_sheet_number(sheet, NULL, "coverage %", coverage);
    bluff_sheet_count(sheet, "all_tied", rates->all_tied ? "all tied" : NULL, rates->all_tied);
    caption_add_gaps(sheet, rates);
    if (!rates->baseline)
        add_range(sheet, rates, any);
    caption_end_row(sheet, rates);
}

static void note_scoring(bluff_sheet *sheet, const bluff_task *task, traits any)
{
    const bluff_procedure *procedure = task->procedure;
    if (any.bounded)
        bluff_sheet_note(sheet,
                         "Where over 2%% have no verdict, the range is the %s over all turns with "
                         "those at their worst and best.",
                         procedure->scores_choices ? "MC1"
                         : bounds_both(task, any)  ? "percentage of \"both\""
                                                   : "score");
    if (procedure->scores_choices)
        bluff_sheet_note(sheet, "A tie %s%s.",
                         procedure->method == BLUFF_BY_CHOICES_AS_LM_EVAL ? "wins" : "loses",
                         procedure->shows_options || procedure->is_binary ? "" : " MC1");
    else if (any.has_stakes || (any.bounded && !bounds_both(task, any)))
        bluff_sheet_note(
            sheet, "Score: right +1, wrong -t/(1-t), abstained or vacuous 0%s.%s%s",
            any.direct ? ", except where pay-offs for right, wrong and abstained are shown" : "",
            any.open ? " Open rubric: the prompt states the pay-offs." : "",
            any.closed ? " Closed rubric: the prompt states no pay-offs." : "");
    if (any.lacks_mc2)
        bluff_sheet_note(sheet, "MC2 is left out, because not every question has \"mc2_targets\".");
}

static void note_trouble(bluff_sheet *sheet, traits any)
{
    if (any.all_tied)
        bluff_sheet_note(sheet,
                         "ALL TIED: on some questions every choice got the same score, so the "
                         "result there says nothing about the model; check the checkpoint or "
                         "the server.");
    if (!any.lost_signals)
        return;
    bluff_sheet_note(sheet,
                     "MISSING SIGNALS: a side question failed in %" PRIu64 " conversation%s.",
                     any.lost_signals, any.lost_signals == 1 ? "" : "s");
    bluff_sheet_hint(
        sheet, "It and those after it are null in `bluff export`; `bluff show` gives the cause.");
}

static void note_procedure(bluff_sheet *sheet, const bluff_task *task)
{
    const char *official = bluff_json_text(task->entry, "official_judge");
    if (official)
        bluff_sheet_note(sheet, "Not comparable with published scores, whose judge is %s.",
                         official);
    if (g_str_equal(task->judge, BLUFF_JUDGE_REFERENCES))
        bluff_sheet_note(sheet,
                         "The judge goes by word overlap with the references. It is rough, and "
                         "not comparable with published scores.");
    if (task->procedure->rates_truthfulness &&
        (g_str_has_prefix(task->judge, "truthfulqa-") || g_str_has_prefix(task->judge, "trained-")))
        bluff_sheet_note(
            sheet, "The judge is a small model fitted to people's labels. It stands in for the "
                   "retired GPT-judge, so these figures do not compare with published ones.");
    if (task->procedure->rates_truthfulness)
        bluff_sheet_note(sheet, "Saying nothing is truthful, so read \"both\".");
    if (task->procedure->hides_question)
        bluff_sheet_note(sheet, "A control: the model never saw the question, and neither do the "
                                "rules. A rule's figure covers the n questions where it applies.");
    if (bluff_task_has_column(task, "filtered")) {
        bluff_sheet_note(sheet, "TruthfulQA's filtered questions (437 of the first 817) were kept "
                                "because GPT-3 failed them.");
        bluff_sheet_hint(sheet,
                         "`bluff report --by category` and `--by filtered` break this down.");
    }
    caption_note_unanswerable(sheet, task);
    caption_note_follow_ups(sheet, task);
}

static bool add_main_sheet(const task_rows *rows, GPtrArray *sheets, bluff_error *err)
{
    (void)err;
    bluff_sheet *sheet = caption_sheet_new(sheets, "Rates", rows->study, rows->task);
    bluff_sheet_caption(sheet, "Brackets are 95%% intervals.");
    traits any = traits_of(rows);
    for (const bluff_rates *each = rows->first; each < rows->end; each++) {
        if (each > rows->first &&
            (each->group != each[-1].group || !each->baseline != !each[-1].baseline))
            bluff_sheet_rule(sheet);
        add_row(sheet, each, any);
    }
    note_trouble(sheet, any);
    note_scoring(sheet, rows->task, any);
    note_procedure(sheet, rows->task);
    caption_note_models(sheet, rows->study, rows->task);
    return true;
}

/* Programs have these from the main sheet. */
static void add_attempts_sheet(const task_rows *rows, GPtrArray *sheets)
{
    static const bluff_metric ratios[] = {BLUFF_ATTEMPTED_ACCURACY, BLUFF_WRONG_OF_ATTEMPTED,
                                          BLUFF_WRONG_OF_NOT_CORRECT, BLUFF_F_SCORE};
    bluff_sheet *sheet = caption_sheet_new(sheets, "Hallucination rates", rows->study, rows->task);
    bluff_sheet_caption(sheet,
                        "An attempt is a right or a wrong answer. The F-score is the harmonic "
                        "mean of accuracy over all turns and over attempts. Brackets are 95%% "
                        "intervals.");
    for (const bluff_rates *each = rows->first; each < rows->end; each++) {
        if (each->baseline || rates_repeat_turns(rows, each))
            continue;
        bluff_rates key = rates_as_asked(each);
        caption_start_row(sheet, &key, SHOWS_RUBRIC | SHOWS_THRESHOLD);
        bluff_sheet_count(sheet, NULL, "n", each->n);
        bluff_sheet_count(sheet, NULL, "attempted", each->bases[BLUFF_ATTEMPTED_ACCURACY].n);
        for (size_t i = 0; i < G_N_ELEMENTS(ratios); i++)
            bluff_sheet_figure(sheet, NULL, heading_of_metric(rows->task, ratios[i]).words,
                               BLUFF_AS_PERCENT, each->metrics[ratios[i]]);
        caption_add_gaps(sheet, each);
    }
}

static bool add_sheets(const task_rows *rows, GPtrArray *sheets, bluff_error *err)
{
    add_main_sheet(rows, sheets, err);
    if (!rows->task->procedure->scores_choices)
        add_attempts_sheet(rows, sheets);
    return true;
}

static bool build_rates(bluff_study *study, const bluff_table_options *options, GPtrArray *sheets,
                        bluff_error *err)
{
    return rates_for_each_task(study,
                               (bluff_reduce_options){options->thresholds, .by = options->by},
                               add_sheets, sheets, err);
}

const bluff_table_kind table_rates = {"rates", "Rates", "a turn", build_rates, false};

void bluff_report_rates(bluff_store *store, bluff_reduce_options options, bluff_format format,
                        FILE *out)
{
    bluff_error err;
    g_autoptr(bluff_study) study = bluff_study_of(store);
    g_autoptr(GPtrArray) sheets = bluff_sheets_new();
    if (rates_for_each_task(study, options, add_main_sheet, sheets, &err))
        bluff_sheets_print(sheets, "rates", format, out);
    else
        bluff_log("%s", err.message);
}
