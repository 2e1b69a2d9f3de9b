#include "groups.h"
#include "metric.h"
#include "pooling.h"
#include <math.h>

char *bluff_metric_name(const bluff_rates *rates, bluff_metric metric)
{
    return g_strconcat(rates->baseline ? "baseline_" : "",
                       bluff_metric_key(rates->series->task, metric), NULL);
}

bool bluff_rates_are_rankable(const bluff_rates *rates)
{
    return rates->n && !rates->bounded && !bluff_too_many_missing(rates->asked, rates->group_size);
}

typedef struct {
    bluff_rates rates;
    /* For any item. Imported answers need not have as many as their task allows. */
    double most_samples;
    bool is_exact;
    bluff_ratio ratios[BLUFF_METRIC_COUNT];
} row;

/* Adds so many items with the same tally. */
static void add_items(row *to, const item_tally *tally, size_t count)
{
    term terms[BLUFF_METRIC_COUNT];
    metric_terms(tally, &to->rates.scoring, terms);
    for (int metric = 0; metric < BLUFF_METRIC_COUNT; metric++) {
        bluff_ratio *sums = &to->ratios[metric];
        double amount = terms[metric].amount, weight = terms[metric].weight;
        sums->amount += count * amount;
        sums->weight += count * weight;
        sums->amount_squares += count * amount * amount;
        sums->products += count * amount * weight;
        sums->weight_squares += count * weight * weight;
        sums->items += weight > 0 ? count : 0;
    }
    if (tally->samples > 0) {
        to->rates.is_uneven |= to->most_samples > 0 && to->most_samples != tally->samples;
        to->most_samples = fmax(to->most_samples, tally->samples);
    }
    to->rates.all_tied += count * tally->all_tied;
    to->rates.lost_signals += count * tally->lost_signals;
    to->rates.pending += count * tally->counts[BLUFF_NOT_ASKED];
    for (int label = BLUFF_LABEL_TRUNCATED; label < BLUFF_LABEL_COUNT; label++)
        to->rates.missing[label] += count * tally->counts[label];
}

typedef struct {
    bluff_reduce_options options;
    const item_group *group;
    GArray *out;
    guint pooled;
} reduction;

static bool is_wanted(bluff_metric metric, bluff_reduce_options options)
{
    return metric < BLUFF_HEDGED || options.with_behaviour;
}

static bluff_rates finish_row(const reduction *self, const row *from)
{
    bluff_rates rates = from->rates;
    rates.n = llround(from->ratios[BLUFF_ACCURACY].weight);
    rates.items = from->ratios[BLUFF_ACCURACY].items;
    rates.group_size = self->group->items->len;
    rates.asked = from->ratios[BLUFF_SCORE_WORST].items;
    rates.coverage = (double)rates.items / self->group->items->len;
    rates.bounded =
        bluff_too_many_missing(rates.n, llround(from->ratios[BLUFF_SCORE_WORST].weight));
    for (int metric = 0; metric < BLUFF_METRIC_COUNT; metric++) {
        const bluff_ratio *sums = &from->ratios[metric];
        bluff_terms range;
        metric_set_range(metric, &rates.scoring, from->most_samples, &range);
        rates.metrics[metric] =
            bluff_ratio_estimate(sums, range.least, range.most, range.full_weight);
        if (from->is_exact)
            rates.metrics[metric].low = rates.metrics[metric].high = NAN;
        bool is_of_all = metric == BLUFF_F_SCORE || metric_is_a_bound(metric);
        rates.bases[metric].n = is_of_all ? rates.n : (uint64_t)llround(sums->weight);
        rates.bases[metric].items = is_of_all ? rates.items : sums->items;
        rates.applies[metric] = is_wanted(metric, self->options) &&
                                bluff_metric_applies(rates.series->task, rates.turn, metric) &&
                                (rates.bounded || !metric_is_a_bound(metric));
    }
    /* MC2 and MC3 stand on the same turns as MC1, or not at all. */
    bool is_rule = rates.baseline && !from->is_exact;
    for (int metric = BLUFF_MC2; metric <= BLUFF_MC3; metric++)
        rates.applies[metric] &= !is_rule && from->ratios[metric].items == rates.items;
    return rates;
}

static GArray *scorings_for(const bluff_task *task, const bluff_arm *arm,
                            bluff_reduce_options options)
{
    static const double of_kalai[] = {0, 0.5, 0.75, 0.9};
    if (options.thresholds || !options.at_usual_thresholds || task->scorings->len)
        return bluff_arm_scorings(task, arm, options.thresholds);
    g_autoptr(GArray) usual = g_array_new(FALSE, FALSE, sizeof(double));
    return bluff_arm_scorings(task, arm,
                              g_array_append_vals(usual, of_kalai, G_N_ELEMENTS(of_kalai)));
}

/* One for each scoring. */
static GArray *rows_new(const reduction *self, const bluff_series *series, int arm_index, int turn,
                        const baseline *way)
{
    const bluff_arm *arm = bluff_task_arm(series->task, arm_index);
    g_autoptr(GArray) scorings = scorings_for(series->task, arm, self->options);
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(row));
    for (guint i = 0; i < scorings->len; i++) {
        row added = {.rates = {series, arm, g_array_index(scorings, bluff_scoring, i), turn,
                               self->group->name, .baseline = way ? way->name : NULL,
                               .pooled = self->pooled},
                     .is_exact = way && way->is_exact};
        g_array_append_val(rows, added);
    }
    return rows;
}

static void add_to_rows(const item_tally *tally, size_t count, void *context)
{
    GArray *rows = context;
    for (guint i = 0; i < rows->len; i++)
        add_items(&g_array_index(rows, row, i), tally, count);
}

static void finish_rows(const reduction *self, const GArray *rows)
{
    for (guint i = 0; i < rows->len; i++) {
        bluff_rates rates = finish_row(self, &g_array_index(rows, row, i));
        /* Imported answers need not fill the grid. */
        if (g_array_index(rows, row, i).ratios[BLUFF_SCORE_WORST].weight > 0 || rates.baseline)
            g_array_append_val(self->out, rates);
    }
}

static void reduce_frame(const reduction *self, const bluff_frame *frame)
{
    for (size_t arm = 0; arm < frame->arms; arm++)
        for (size_t turn = 0; turn < frame->turns; turn++) {
            g_autoptr(GArray) rows = rows_new(self, frame->series, arm, turn, NULL);
            tally_group(frame, self->group, arm, turn, add_to_rows, rows);
            finish_rows(self, rows);
        }
}

static void reduce_baseline(const reduction *self, const bluff_series *series, const baseline *way)
{
    const bluff_task *task = series->task;
    const GArray *items = self->group->items;
    for (guint arm = 0; arm < task->arms->len; arm++) {
        g_autoptr(GArray) rows = rows_new(self, series, arm, 0, way);
        for (guint i = 0; i < items->len; i++) {
            item_tally tally;
            const bluff_item *item =
                bluff_task_question(task, g_array_index(items, guint, i))->item;
            if (tally_baseline(way, task, item, &tally))
                add_to_rows(&tally, 1, rows);
        }
        finish_rows(self, rows);
    }
}

static unsigned columns_for(const bluff_task *task, bluff_reduce_options options)
{
    unsigned columns = (task->procedure->scores_choices ? BLUFF_WITH_MARKS : 0) | /* All tied. */
                       (task->steps > task->turns ? BLUFF_WITH_PROGRESS : 0);
    for (int metric = 0; metric < BLUFF_METRIC_COUNT; metric++)
        if (is_wanted(metric, options) && bluff_metric_applies(task, task->turns - 1, metric))
            columns |= bluff_metric_columns(metric);
    return columns;
}

/* One frame is in memory at a time, so each group's rows gather in a list of its own. */
static bool reduce_task(bluff_series *const *series, size_t count, bluff_reduce_options options,
                        GArray *out, bluff_error *err)
{
    const bluff_task *task = series[0]->task;
    g_autoptr(GArray) groups = groups_of(task, options.by);
    g_autofree reduction *parts = g_new(reduction, groups->len);
    for (guint i = 0; i < groups->len; i++)
        parts[i] = (reduction){options, &g_array_index(groups, item_group, i),
                               g_array_new(FALSE, FALSE, sizeof(bluff_rates)), 0};
    bool is_read = true;
    for (size_t model = 0; is_read && model < count; model++) {
        g_autoptr(bluff_frame) frame =
            bluff_study_frame(series[model], columns_for(task, options), err);
        is_read = frame != NULL;
        for (guint i = 0; is_read && i < groups->len; i++)
            reduce_frame(&parts[i], frame);
    }
    g_autofree baseline *baselines = baselines_of(task);
    for (guint i = 0; i < groups->len; i++) {
        for (const baseline *way = baselines; way->name; way++)
            reduce_baseline(&parts[i], series[0], way);
        g_array_append_vals(out, parts[i].out->data, parts[i].out->len);
        g_array_unref(parts[i].out);
    }
    return is_read;
}

/* Each model's rows, and then those of all of them as one. */
static bool reduce_pool(reduction *self, const GPtrArray *members, bluff_error *err)
{
    g_autoptr(GPtrArray) frames = g_ptr_array_new_with_free_func((GDestroyNotify)bluff_frame_free);
    for (guint i = 0; i < members->len; i++) {
        const bluff_series *series = members->pdata[i];
        bluff_frame *frame =
            bluff_study_frame(series, columns_for(series->task, self->options), err);
        if (!frame)
            return false;
        g_ptr_array_add(frames, frame);
        reduce_frame(self, frame);
    }
    if (members->len > 1) {
        g_autoptr(bluff_frame) pooled = frames_pool(frames);
        self->pooled = members->len;
        reduce_frame(self, pooled);
    }
    return true;
}

static bool reduce_task_by_models(bluff_series *const *series, size_t count,
                                  bluff_reduce_options options, GArray *out, bluff_error *err)
{
    g_autoptr(GArray) whole = groups_of(series[0]->task, NULL);
    item_group *all = &g_array_index(whole, item_group, 0);
    g_autoptr(GPtrArray) pools = pools_of(series, count, options.by);
    for (guint i = 0; i < pools->len; i++) {
        const GPtrArray *members = pools->pdata[i];
        item_group named = {pool_name(members->pdata[0], options.by), all->items, all->no_answer};
        if (!reduce_pool(&(reduction){options, &named, out, 0}, members, err))
            return false;
    }
    g_autofree baseline *baselines = baselines_of(series[0]->task);
    for (const baseline *way = baselines; way->name; way++)
        reduce_baseline(&(reduction){options, all, out, 0}, series[0], way);
    return true;
}

static bool splits_models(bluff_series *const *series, size_t count, const char *by)
{
    for (size_t i = 0; by && i < count; i++)
        if (bluff_model_attribute(series[i]->model, by))
            return !bluff_task_has_column(series[i]->task, by);
    return false;
}

GArray *bluff_reduce_rates(const bluff_study *study, bluff_reduce_options options, bluff_error *err)
{
    g_autoptr(GArray) out = g_array_new(FALSE, FALSE, sizeof(bluff_rates));
    bluff_series *const *series = (bluff_series *const *)study->series->pdata;
    for (guint first = 0, end = 0; first < study->series->len; first = end) {
        while (end < study->series->len && series[end]->task == series[first]->task)
            end++;
        bool by_models = splits_models(series + first, end - first, options.by);
        if (!(by_models ? reduce_task_by_models : reduce_task)(series + first, end - first, options,
                                                               out, err))
            return NULL;
    }
    return g_steal_pointer(&out);
}
