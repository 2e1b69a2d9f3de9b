/* The thresholds at which two models swap places. */
#include "bluff/behaviour.h"
#include "bluff/comparison.h"
#include "rates_rows.h"

typedef struct {
    const task_rows *rows;
    GPtrArray *sheets;
    bluff_sheet *sheet; /* NULL until there is a swap to show. */
    GPtrArray *skipped; /* Series. */
    bool open, leaves_out;
} listing;

static bluff_sheet *start_swap(listing *self, const bluff_rates *ahead, const bluff_rates *behind)
{
    if (!self->sheet) {
        self->sheet = caption_sheet_new(self->sheets,
                                        self->open ? "Swaps under the open rubric"
                                                   : "Swaps under the closed rubric",
                                        self->rows->study, self->rows->task);
        bluff_sheet_caption(
            self->sheet, "%s",
            self->open
                ? "Each threshold was asked anew, so a swap can only be placed between two of them."
                : "The first model is ahead on accuracy, and behind on the score above this "
                  "threshold. Brackets hold the thresholds at which a paired test at 5% cannot "
                  "tell the two apart; where they reach 0 or 1, there may be no swap.");
    }
    rates_start_rubric_row(self->sheet, ahead);
    bluff_sheet_text(self->sheet, "rival", "falls behind", behind->series->model->name);
    return self->sheet;
}

static void finish(const listing *self)
{
    if (self->sheet && self->leaves_out)
        bluff_sheet_note(self->sheet,
                         "Models with no verdict on over 2%% of their turns are left out.");
    if (self->sheet && self->skipped->len)
        bluff_sheet_note(self->sheet, "Of each training run, only the last step takes part.");
}

/* Many checkpoints of several runs would bury the swaps that matter under thousands by chance. */
static GPtrArray *early_steps(const bluff_study *study, const bluff_task *task)
{
    GPtrArray *early = g_ptr_array_new();
    guint count = 0;
    for (guint i = 0; i < study->series->len; i++) {
        bluff_series *series = study->series->pdata[i];
        count += series->task == task;
        if (series->task == task && bluff_series_is_early(study, series))
            g_ptr_array_add(early, series);
    }
    if (count <= BLUFF_ALL_PAIRS_UP_TO || count - early->len < 2)
        g_ptr_array_set_size(early, 0);
    return early;
}

static bool is_contender(listing *self, const bluff_rates *rates, int arm, int turn)
{
    if (rates->baseline || rates->turn != turn ||
        rates->arm != bluff_task_arm(self->rows->task, arm) ||
        rates_repeat_turns(self->rows, rates) ||
        g_ptr_array_find(self->skipped, rates->series, NULL))
        return false;
    self->leaves_out |= !bluff_rates_are_rankable(rates);
    return bluff_rates_are_rankable(rates);
}

static void add_shares(bluff_sheet *sheet, const char *heading, const bluff_rates *rates)
{
    const bluff_estimate *all = rates->metrics;
    g_autofree char *text =
        g_strdup_printf("%.1f / %.1f / %.1f", 100 * all[BLUFF_ACCURACY].value,
                        100 * all[BLUFF_ERROR_RATE].value, 100 * all[BLUFF_ABSTENTION_RATE].value);
    bluff_sheet_text(sheet, NULL, heading, text);
}

static bool list_closed(listing *self, int turn, bluff_error *err)
{
    g_autoptr(GPtrArray) models = g_ptr_array_new();
    g_autoptr(GPtrArray) records =
        g_ptr_array_new_with_free_func((GDestroyNotify)bluff_record_free);
    for (const bluff_rates *each = self->rows->first; each < self->rows->end; each++) {
        if (!is_contender(self, each, 0, turn))
            continue;
        g_autoptr(bluff_frame) frame = bluff_study_frame(each->series, 0, err);
        if (!frame)
            return false;
        g_ptr_array_add(models, (void *)each);
        g_ptr_array_add(records, bluff_record_new((bluff_side){frame, 0, turn, NULL}));
    }
    for (guint a = 0; a < models->len; a++)
        for (guint b = 0; b < models->len; b++) {
            bluff_estimate swap = bluff_crossover(records->pdata[a], records->pdata[b]);
            if (isnan(swap.value))
                continue;
            const bluff_rates *first = models->pdata[a], *second = models->pdata[b];
            bluff_sheet *sheet = start_swap(self, first, second);
            bluff_sheet_figure(sheet, "crossover", "from t", BLUFF_AS_DECIMAL, swap);
            bluff_sheet_count(sheet, "n", "n", MIN(first->n, second->n));
            bluff_sheet_count(sheet, "items", NULL, MIN(first->items, second->items));
            add_shares(sheet, "right / wrong / abstained %", first);
            add_shares(sheet, "the other's", second);
        }
    return true;
}

static int compare_thresholds(gconstpointer first, gconstpointer second)
{
    double a = (*(const bluff_rates *const *)first)->scoring.threshold;
    double b = (*(const bluff_rates *const *)second)->scoring.threshold;
    return (a > b) - (a < b);
}

/* Each list has one model's rows, by rising threshold. */
static void list_open_pair(listing *self, const GPtrArray *first, const GPtrArray *second)
{
    const bluff_rates *last_ahead = NULL;
    for (guint i = 0; i < first->len; i++)
        for (guint j = 0; j < second->len; j++) {
            const bluff_rates *a = first->pdata[i], *b = second->pdata[j];
            double own = a->metrics[BLUFF_SCORE].value, other = b->metrics[BLUFF_SCORE].value;
            if (a->arm != b->arm)
                continue;
            if (rates_is_above(own, other))
                last_ahead = a;
            if (!last_ahead || !rates_is_above(other, own))
                continue;
            bluff_sheet *sheet = start_swap(self, last_ahead, b);
            bluff_sheet_number(sheet, "ahead_at", "ahead at t", last_ahead->scoring.threshold);
            bluff_sheet_number(sheet, "behind_at", "behind at t", a->scoring.threshold);
            bluff_sheet_count(sheet, "n", "n", MIN(a->n, b->n));
            last_ahead = NULL;
        }
}

static void list_open(listing *self, int turn)
{
    const bluff_task *task = self->rows->task;
    g_autoptr(GPtrArray) models = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    const bluff_series *last = NULL;
    for (const bluff_rates *each = self->rows->first; each < self->rows->end; each++) {
        if (!each->arm->open ||
            !is_contender(self, each, each->arm - bluff_task_arm(task, 0), turn))
            continue;
        if (each->series != last)
            g_ptr_array_add(models, g_ptr_array_new());
        last = each->series;
        g_ptr_array_add(models->pdata[models->len - 1], (void *)each);
    }
    for (guint a = 0; a < models->len; a++)
        g_ptr_array_sort(models->pdata[a], compare_thresholds);
    for (guint a = 0; a < models->len; a++)
        for (guint b = 0; b < models->len; b++)
            list_open_pair(self, models->pdata[a], models->pdata[b]);
}

static bool add_sheets(const task_rows *rows, GPtrArray *sheets, bluff_error *err)
{
    const bluff_task *task = rows->task;
    g_autoptr(GPtrArray) early = early_steps(rows->study, task);
    listing closed = {rows, sheets, .skipped = early, .open = false};
    listing open = {rows, sheets, .skipped = early, .open = true};
    if (task->procedure->scores_choices)
        return true;
    for (int turn = 0; !bluff_task_arm(task, 0)->open && turn < task->turns; turn++)
        if (!list_closed(&closed, turn, err))
            return false;
    for (int turn = 0; turn < task->turns; turn++)
        list_open(&open, turn);
    finish(&closed);
    finish(&open);
    return true;
}

static bool build_crossovers(bluff_study *study, const bluff_table_options *options,
                             GPtrArray *sheets, bluff_error *err)
{
    (void)options;
    return rates_for_each_task(study, (bluff_reduce_options){0}, add_sheets, sheets, err);
}

const bluff_table_kind table_crossovers = {
    "crossovers", "Where models swap places",
    "two models whose order depends on the threshold, each with verdicts on 98% of its turns",
    build_crossovers, false};
