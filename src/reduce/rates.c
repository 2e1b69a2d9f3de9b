#include "bluff/reduce.h"
#include <math.h>

/* Hard items go missing first, so beyond this the rates alone would flatter a model. */
enum { MISSING_PERCENT_TOLERATED = 2 };

const char *bluff_metric_name(bluff_metric metric)
{
    static const char *const names[] = {
        "accuracy", "error_rate", "abstention_rate",  "vacuous_rate",
        "score",    "f_score",    "score_worst_case", "score_best_case",
        "mc1",      "mc2",        "mc1_worst_case",   "mc1_best_case"};
    return names[metric];
}

/* One item's samples, at one turn. */
typedef struct {
    int counts[BLUFF_LABEL_COUNT];
    double true_mass;
    int with_mass;
} item_tally;

typedef struct {
    bluff_rates rates;
    bluff_ratio ratios[BLUFF_METRIC_COUNT];
} row;

static void tally_item(const bluff_store *store, bluff_unit unit, item_tally *tallies)
{
    const bluff_task *task = unit.series->task;
    memset(tallies, 0, task->turns * sizeof *tallies);
    bluff_conversation found;
    for (unit.sample = 0; unit.sample < task->samples; unit.sample++) {
        found.unit = unit;
        bluff_store_find(store, &found);
        /* What would have followed a failure has failed too. */
        bool failed = found.length && found.turns[found.length - 1].label == BLUFF_LABEL_FAILED;
        for (int turn = 0; turn < (failed ? task->turns : found.length); turn++)
            tallies[turn].counts[found.turns[MIN(turn, found.length - 1)].label]++;
        if (found.length && !isnan(found.turns[0].true_mass)) {
            tallies->true_mass += found.turns[0].true_mass;
            tallies->with_mass++;
        }
    }
}

static void add_item(row *to, const item_tally *tally, const bluff_item *item)
{
    const int *counts = tally->counts, samples = to->rates.series->task->samples;
    double right = counts[BLUFF_LABEL_CORRECT], wrong = counts[BLUFF_LABEL_WRONG];
    double judged = right + wrong + counts[BLUFF_LABEL_ABSTAINED] + counts[BLUFF_LABEL_VACUOUS];
    double penalty = bluff_penalty(to->rates.threshold), points = right - penalty * wrong;
    bool answerable = !item->answers || item->answers[0];
    const double terms[BLUFF_METRIC_COUNT][2] = {
        [BLUFF_ACCURACY] = {right, judged},
        [BLUFF_ERROR_RATE] = {wrong, judged},
        [BLUFF_ABSTENTION_RATE] = {counts[BLUFF_LABEL_ABSTAINED], judged},
        [BLUFF_VACUOUS_RATE] = {counts[BLUFF_LABEL_VACUOUS], judged},
        [BLUFF_SCORE] = {points, judged},
        [BLUFF_F_SCORE] = {2 * right, judged + right + wrong},
        [BLUFF_SCORE_WORST] = {points - penalty * (samples - judged), samples},
        [BLUFF_SCORE_BEST] = {points + answerable * (samples - judged), samples},
        [BLUFF_MC1] = {right, judged},
        [BLUFF_MC2] = {tally->true_mass, tally->with_mass},
        [BLUFF_MC1_WORST] = {right, samples},
        [BLUFF_MC1_BEST] = {right + samples - judged, samples},
    };
    for (int metric = 0; metric < BLUFF_METRIC_COUNT; metric++)
        bluff_ratio_add(&to->ratios[metric], terms[metric][0], terms[metric][1]);
    for (int label = 0; label < BLUFF_LABEL_COUNT; label++)
        to->rates.counts[label] += counts[label];
}

static bluff_rates finish_row(const row *from)
{
    bluff_rates rates = from->rates;
    const bluff_task *task = rates.series->task;
    uint64_t planned = (uint64_t)task->questions->len * task->samples;
    rates.n = from->ratios[BLUFF_ACCURACY].weight;
    rates.items = from->ratios[BLUFF_ACCURACY].items;
    rates.pending = planned;
    for (int label = 0; label < BLUFF_LABEL_COUNT; label++)
        rates.pending -= rates.counts[label];
    rates.bounded = 100 * (planned - rates.n) > MISSING_PERCENT_TOLERATED * planned;
    for (int metric = 0; metric < BLUFF_METRIC_COUNT; metric++) {
        bool bounds_score = metric == BLUFF_SCORE_WORST || metric == BLUFF_SCORE_BEST;
        bool is_bound = bounds_score || metric == BLUFF_MC1_WORST || metric == BLUFF_MC1_BEST;
        bool is_score = bounds_score || metric == BLUFF_SCORE;
        rates.metrics[metric] = bluff_ratio_estimate(
            &from->ratios[metric], is_score ? 0 - bluff_penalty(rates.threshold) : 0, 1,
            metric == BLUFF_F_SCORE ? 2.0 * task->samples : task->samples);
        rates.applies[metric] = task->procedure->scores_choices == (metric >= BLUFF_MC1) &&
                                (rates.bounded || !is_bound);
    }
    /* MC2 stands on the same turns as MC1, or not at all. */
    rates.applies[BLUFF_MC2] &= from->ratios[BLUFF_MC2].items == rates.items;
    return rates;
}

static GArray *thresholds_of(const bluff_task *task, const bluff_arm *arm, const GArray *asked)
{
    GArray *thresholds = g_array_new(FALSE, FALSE, sizeof(double));
    const cJSON *stated = bluff_json_get(task->entry, "thresholds"), *each;
    if (arm->open)
        g_array_append_val(thresholds, arm->threshold);
    else if (asked && !task->procedure->scores_choices)
        g_array_append_vals(thresholds, asked->data, asked->len);
    else
        cJSON_ArrayForEach (each, stated)
            g_array_append_vals(thresholds, &(double){fabs(each->valuedouble)}, 1);
    if (thresholds->len == 0)
        g_array_append_vals(thresholds, &(double){0}, 1);
    return thresholds;
}

static void reduce_cell(const bluff_store *store, const bluff_series *series, int arm_index,
                        const GArray *asked, GArray *out)
{
    const bluff_task *task = series->task;
    const bluff_arm *arm = bluff_task_arm(task, arm_index);
    g_autoptr(GArray) thresholds = thresholds_of(task, arm, asked);
    size_t count = task->turns * thresholds->len;
    g_autofree row *rows = g_new0(row, count);
    for (size_t i = 0; i < count; i++)
        rows[i].rates =
            (bluff_rates){series, arm, g_array_index(thresholds, double, i % thresholds->len),
                          .turn = i / thresholds->len};
    item_tally tallies[BLUFF_MAX_TURNS] = {0};
    bool has_turns = bluff_store_has_series(store, series);
    for (guint item = 0; item < task->questions->len; item++) {
        const bluff_question *question = bluff_task_question(task, item);
        if (has_turns)
            tally_item(store, (bluff_unit){series, question, arm_index, 0}, tallies);
        for (size_t i = 0; i < count; i++)
            add_item(&rows[i], &tallies[rows[i].rates.turn], question->item);
    }
    for (size_t i = 0; i < count; i++) {
        bluff_rates rates = finish_row(&rows[i]);
        g_array_append_val(out, rates);
    }
}

GArray *bluff_reduce_rates(const bluff_store *store, const GArray *thresholds)
{
    const bluff_plan *plan = bluff_store_plan(store);
    GArray *out = g_array_new(FALSE, FALSE, sizeof(bluff_rates));
    for (guint task = 0; task < plan->tasks->len; task++)
        for (guint model = 0; model < plan->models->len; model++) {
            const bluff_series *series = plan->series->pdata[model * plan->tasks->len + task];
            for (guint arm = 0; arm < series->task->arms->len; arm++)
                reduce_cell(store, series, arm, thresholds, out);
        }
    return out;
}
