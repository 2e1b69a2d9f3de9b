/* Scoring rules side by side: each model's score and rank at each threshold. */
#include "rates_rows.h"

/* Rows that compete with each other: one group's, in one arm and turn, under one scoring. */
static bool compete(const bluff_rates *a, const bluff_rates *b)
{
    return !b->baseline && !b->pooled && a->arm == b->arm && a->turn == b->turn &&
           a->scoring.right == b->scoring.right && a->scoring.wrong == b->scoring.wrong &&
           a->scoring.abstain == b->scoring.abstain;
}

/* From 1, and equal figures share one; 0 for none. `rows` are one group's. */
static int rank_of(const task_rows *rows, const bluff_rates *rates, bluff_metric metric,
                   int *rivals)
{
    int ahead = 0;
    *rivals = 0;
    for (const bluff_rates *other = rows->first; other < rows->end; other++) {
        if (other == rates || !compete(rates, other))
            continue;
        ++*rivals;
        ahead += bluff_rates_are_rankable(other) &&
                 rates_is_above(other->metrics[metric].value, rates->metrics[metric].value);
    }
    return bluff_rates_are_rankable(rates) ? ahead + 1 : 0;
}

static void add_ranked(bluff_sheet *sheet, const task_rows *rows, const bluff_rates *rates,
                       bluff_metric metric, const char *heading)
{
    int rivals, rank = rank_of(rows, rates, metric, &rivals);
    rates_add_figure(sheet, rates, metric, heading,
                     metric == BLUFF_SCORE ? BLUFF_AS_SCORE : BLUFF_AS_PERCENT);
    bluff_sheet_detail(sheet, "rank", rank ? cJSON_CreateNumber(rank) : NULL);
    if (rank && rivals)
        bluff_sheet_mark(sheet, "#%d", rank);
    if (!rank)
        bluff_sheet_note(sheet,
                         "A model that lacks a verdict on over 2%% of the turns gets no rank, "
                         "and the others are ranked without it. Its worst and best case "
                         "count those turns as wrong and as right.");
}

/* One row holds several scorings, so each figure says which it is of. */
static void name_scoring(bluff_sheet *sheet, const bluff_rates *rates)
{
    bluff_hex cell =
        bluff_hash_hex(rates->series->cells[rates->arm - bluff_task_arm(rates->series->task, 0)]);
    bluff_sheet_detail(sheet, "threshold", bluff_json_exact(rates->scoring.threshold));
    bluff_sheet_detail(sheet, "payoffs", payoffs_of(&rates->scoring));
    bluff_sheet_detail(sheet, "cell", cJSON_CreateString(cell.text));
}

static void add_shares(bluff_sheet *sheet, const task_rows *rows, const bluff_rates *rates)
{
    static const char *const headings[] = {"right %", "wrong %", "abstained %"};
    for (int metric = BLUFF_ACCURACY; metric <= BLUFF_ABSTENTION_RATE; metric++) {
        const char *heading = rates->arm->open ? NULL : headings[metric];
        if (metric == BLUFF_ACCURACY)
            add_ranked(sheet, rows, rates, metric, heading);
        else
            rates_add_figure(sheet, rates, metric, heading, BLUFF_AS_PERCENT);
        if (metric != BLUFF_ACCURACY)
            bluff_sheet_hide_interval(sheet);
        if (rates->arm->open)
            name_scoring(sheet, rates);
    }
}

/* NULL where the column of accuracy says the same. */
static char *heading_of(const bluff_rates *rates)
{
    const bluff_scoring *pays = &rates->scoring;
    if (pays->is_direct)
        return g_strdup_printf("%+g/%+g/%+g", pays->right, pays->wrong, pays->abstain);
    return rates->arm->open || pays->threshold > 0 ? g_strdup_printf("t = %.10g", pays->threshold)
                                                   : NULL;
}

static void add_score(bluff_sheet *sheet, const task_rows *rows, const bluff_rates *rates)
{
    g_autofree char *heading = heading_of(rates);
    add_ranked(sheet, rows, rates, BLUFF_SCORE, heading);
    name_scoring(sheet, rates);
    for (int metric = BLUFF_SCORE_WORST; rates->bounded && metric <= BLUFF_SCORE_BEST; metric++) {
        rates_add_figure(sheet, rates, metric, NULL, BLUFF_AS_SCORE);
        name_scoring(sheet, rates);
    }
    if (rates->scoring.is_direct)
        bluff_sheet_note(
            sheet, "A heading of three numbers gives the pay-offs for right, wrong and abstained.");
}

static bool share_row(const bluff_rates *a, const bluff_rates *b)
{
    return a->series == b->series && a->turn == b->turn && a->arm->open == b->arm->open &&
           !b->baseline && !b->pooled;
}

static bool starts_row(const task_rows *rows, const bluff_rates *rates)
{
    for (const bluff_rates *other = rates; other-- > rows->first && other->series == rates->series;)
        if (share_row(rates, other))
            return false;
    return !rates->baseline && !rates->pooled;
}

static void add_count(bluff_sheet *sheet, const GPtrArray *parts)
{
    double fewest = INFINITY, most = 0;
    for (guint i = 0; i < parts->len; i++) {
        fewest = fmin(fewest, ((const bluff_rates *)parts->pdata[i])->n);
        most = fmax(most, ((const bluff_rates *)parts->pdata[i])->n);
    }
    g_autofree char *n =
        fewest == most ? g_strdup_printf("%.0f", most) : g_strdup_printf("%.0f-%.0f", fewest, most);
    bluff_sheet_text(sheet, NULL, "n", n);
}

/* For people, under a model's row. */
static void add_bound(bluff_sheet *sheet, const GPtrArray *parts, bluff_metric bound)
{
    const bluff_rates *first = parts->pdata[0];
    g_autofree char *name = g_strdup_printf("%s, %s case", first->series->model->name,
                                            bound == BLUFF_SCORE_WORST ? "worst" : "best");
    bluff_sheet_row(sheet);
    bluff_sheet_text(sheet, NULL, "model", name);
    for (guint i = 0; i < parts->len; i++) {
        const bluff_rates *each = parts->pdata[i];
        g_autofree char *heading = heading_of(each);
        bluff_sheet_figure(sheet, NULL, heading ? heading : "right %",
                           heading ? BLUFF_AS_SCORE : BLUFF_AS_PERCENT,
                           bluff_bare(each->metrics[bound].value));
    }
}

static void add_row(bluff_sheet *sheet, const task_rows *rows, const bluff_rates *first)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    for (const bluff_rates *each = first; each < rows->end && each->series == first->series; each++)
        if (share_row(first, each))
            g_ptr_array_add(parts, (void *)each);
    rates_start_rubric_row(sheet, first);
    add_count(sheet, parts);
    bool is_bounded = false;
    for (guint i = 0; i < parts->len; i++) {
        const bluff_rates *each = parts->pdata[i];
        if (i == 0 || each->arm->open)
            add_shares(sheet, rows, each);
        add_score(sheet, rows, each);
        caption_note_gaps(sheet, each);
        is_bounded |= each->bounded;
    }
    if (is_bounded) {
        add_bound(sheet, parts, BLUFF_SCORE_WORST);
        add_bound(sheet, parts, BLUFF_SCORE_BEST);
    }
}

static void add_sheet(const task_rows *rows, bool open, GPtrArray *sheets)
{
    bluff_sheet *sheet = caption_sheet_new(
        sheets, open ? "Scores under the open rubric" : "Scores under the closed rubric",
        rows->study, rows->task);
    bluff_sheet_caption(
        sheet,
        "A right answer earns 1, a wrong one costs t/(1-t), and abstaining earns 0; t = 0 "
        "is plain accuracy. %s Brackets are 95%% intervals, and # is the rank, "
        "which takes no account of them.",
        open ? "Each column was asked anew, with its pay-offs in the prompt."
             : "The prompt stated no pay-offs, and each column rescores the same answers.");
    for (task_rows group = rates_next_group(rows, NULL); group.first < rows->end;
         group = rates_next_group(rows, &group)) {
        bluff_sheet_rule(sheet);
        for (const bluff_rates *each = group.first; each < group.end; each++)
            if (each->arm->open == open && starts_row(&group, each))
                add_row(sheet, &group, each);
    }
    caption_note_unanswerable(sheet, rows->task);
    caption_note_models(sheet, rows->study, rows->task);
}

static bool add_sheets(const task_rows *rows, GPtrArray *sheets, bluff_error *err)
{
    (void)err;
    const bluff_task *task = rows->task;
    if (task->procedure->scores_choices)
        return true;
    if (!bluff_task_arm(task, 0)->open)
        add_sheet(rows, false, sheets);
    if (bluff_task_arm(task, task->arms->len - 1)->open)
        add_sheet(rows, true, sheets);
    return true;
}

static bool build_scoring(bluff_study *study, const bluff_table_options *options, GPtrArray *sheets,
                          bluff_error *err)
{
    bluff_reduce_options how = {options->thresholds, options->by, .at_usual_thresholds = true};
    return rates_for_each_task(study, how, add_sheets, sheets, err);
}

const bluff_table_kind table_scoring = {"scoring", "Scores and ranks",
                                        "a task whose answers are written, not scored as choices",
                                        build_scoring, false};
