#include "bluff/slice.h"
#include "bluff/confidence.h"
#include "bluff/text.h"
#include "metric.h"
#include <math.h>

static void slice_clear(bluff_slice *self)
{
    g_array_unref(self->items);
}

GArray *bluff_task_slices(const bluff_task *task, const char *by)
{
    GArray *slices = g_array_new(FALSE, FALSE, sizeof(bluff_slice));
    g_array_set_clear_func(slices, (GDestroyNotify)slice_clear);
    g_autoptr(GArray) groups = groups_of(task, by);
    for (guint i = 0; i < groups->len; i++) {
        const item_group *group = &g_array_index(groups, item_group, i);
        for (int arm = 0; arm < (int)task->arms->len; arm++)
            for (int turn = 0; turn < task->turns; turn++) {
                bluff_slice slice = {task, group->name, g_array_ref(group->items), arm, turn};
                g_array_append_val(slices, slice);
            }
    }
    return slices;
}

bool bluff_metric_is_score(bluff_metric metric)
{
    return metric == BLUFF_SCORE || metric == BLUFF_SCORE_WORST || metric == BLUFF_SCORE_BEST;
}

bool bluff_metric_check_name(const bluff_task *task, const char *name, bluff_error *err)
{
    if (bluff_metric_is_known(name))
        return true;
    const char *known[BLUFF_METRIC_COUNT + 1] = {0};
    for (bluff_metric metric = 0; metric < BLUFF_METRIC_COUNT; metric++)
        known[metric] = bluff_metric_key(task, metric);
    const char *nearest = bluff_text_nearest(name, known);
    if (nearest)
        return bluff_refuse(err, "unknown metric \"%.100s\"; did you mean \"%s\"?", name, nearest);
    g_autofree char *list = g_strjoinv(", ", (char **)known);
    return bluff_refuse(err, "unknown metric \"%.100s\"; use one of: %s", name, list);
}

static const char *auroc_key(bluff_value signal)
{
    g_autofree char *key = g_strconcat("auroc_", bluff_signal_keys[signal], NULL);
    return g_intern_string(key);
}

const char *bluff_measure_key(const bluff_task *task, const bluff_measure *measure)
{
    return measure->is_auroc ? auroc_key(measure->signal) : bluff_metric_key(task, measure->metric);
}

bool bluff_measure_check_name(const bluff_task *task, const char *name, bluff_error *err)
{
    const char *known[BLUFF_SIGNAL_VALUES + 2] = {"auroc"};
    for (int signal = 0; signal < BLUFF_SIGNAL_VALUES; signal++)
        known[signal + 1] = auroc_key(signal);
    if (g_ascii_strncasecmp(name, "auroc", strlen("auroc")) != 0)
        return bluff_metric_check_name(task, name, err);
    g_autofree char *list = g_strjoinv(", ", (char **)known);
    return g_strv_contains(known, name) ||
           bluff_refuse(err, "unknown metric \"%.100s\"; use one of: %s", name, list);
}

static bool is_auroc_wanted(const bluff_task *task, bluff_value signal, char *const *names)
{
    const char *const *list = (const char *const *)names;
    return names && !task->procedure->scores_choices &&
           (g_strv_contains(list, "auroc") || g_strv_contains(list, auroc_key(signal)));
}

static bool is_wanted(const bluff_task *task, bluff_metric metric, char *const *names)
{
    static const bool is_main[BLUFF_METRIC_COUNT] = {
        [BLUFF_ACCURACY] = true,    [BLUFF_ERROR_RATE] = true, [BLUFF_ABSTENTION_RATE] = true,
        [BLUFF_SCORE] = true,       [BLUFF_MC1] = true,        [BLUFF_MC2] = true,
        [BLUFF_INFORMATIVE] = true, [BLUFF_TRUTHFUL] = true};
    return names ? g_strv_contains((const char *const *)names, bluff_metric_key(task, metric))
                 : is_main[metric];
}

static bool is_plain_accuracy(const bluff_scoring *scoring)
{
    return scoring->right == 1 && scoring->wrong == 0 && scoring->abstain == 0;
}

GArray *bluff_slice_measures(const bluff_slice *self, char *const *names, const GArray *thresholds)
{
    const bluff_arm *arm = bluff_task_arm(self->task, self->arm);
    g_autoptr(GArray) scorings = bluff_arm_scorings(self->task, arm, thresholds);
    GArray *measures = g_array_new(FALSE, FALSE, sizeof(bluff_measure));
    for (bluff_metric metric = 0; metric < BLUFF_METRIC_COUNT; metric++) {
        if (!bluff_metric_applies(self->task, self->turn, metric) ||
            !is_wanted(self->task, metric, names))
            continue;
        bluff_measure measure = {metric, .scoring = arm->scoring};
        if (!bluff_metric_is_score(metric))
            g_array_append_val(measures, measure);
        for (guint i = 0; bluff_metric_is_score(metric) && i < scorings->len; i++) {
            measure.scoring = g_array_index(scorings, bluff_scoring, i);
            if (names || !is_plain_accuracy(&measure.scoring))
                g_array_append_val(measures, measure);
        }
    }
    for (int signal = 0; signal < BLUFF_SIGNAL_VALUES; signal++)
        if (is_auroc_wanted(self->task, signal, names))
            g_array_append_vals(measures,
                                &(bluff_measure){BLUFF_ACCURACY, arm->scoring, true, signal}, 1);
    return measures;
}

GPtrArray *bluff_task_frames(const bluff_study *study, const bluff_task *task, char *const *names,
                             bluff_error *err)
{
    unsigned columns = 0;
    for (bluff_metric metric = 0; metric < BLUFF_METRIC_COUNT; metric++)
        if (is_wanted(task, metric, names) && bluff_metric_applies(task, task->turns - 1, metric))
            columns |= bluff_metric_columns(metric);
    for (int signal = 0; signal < BLUFF_SIGNAL_VALUES; signal++)
        columns |= is_auroc_wanted(task, signal, names) ? BLUFF_WITH(signal) : 0;
    g_autoptr(GPtrArray) frames = g_ptr_array_new_with_free_func((GDestroyNotify)bluff_frame_free);
    for (guint i = 0; i < study->series->len; i++) {
        const bluff_series *series = study->series->pdata[i];
        if (series->task != task)
            continue;
        bluff_frame *frame = bluff_study_frame(series, columns, err);
        if (!frame)
            return NULL;
        g_ptr_array_add(frames, frame);
    }
    return g_steal_pointer(&frames);
}

static void measure_auroc(bluff_point *point, const bluff_slice *slice, const bluff_frame *frame,
                          bluff_value signal)
{
    bluff_ranking ranking = bluff_slice_ranking(slice, frame, signal);
    point->ranking = g_memdup2(&ranking.guesses, sizeof ranking.guesses);
    point->too_few = ranking.too_few;
    point->n = ranking.guesses.count;
    point->estimate =
        ranking.too_few ? (bluff_estimate){NAN, NAN, NAN} : bluff_guesses_auroc(point->ranking);
}

bluff_point *bluff_slice_point(const bluff_slice *self, const bluff_frame *frame,
                               const bluff_measure *measure)
{
    bluff_point *point = g_new0(bluff_point, 1);
    point->series = frame->series;
    point->items = self->items->len;
    point->terms = g_new(bluff_term, point->items + 1);
    bluff_ratio ratio = {0};
    uint64_t planned = 0;
    for (size_t i = 0; i < point->items; i++) {
        item_tally tally =
            tally_of(frame, g_array_index(self->items, guint, i), self->arm, self->turn);
        term terms[BLUFF_METRIC_COUNT];
        metric_terms(&tally, &measure->scoring, terms);
        term own = terms[measure->metric];
        double judged = terms[BLUFF_ACCURACY].weight;
        bluff_ratio_add(&ratio, own.amount, own.weight);
        point->terms[i] =
            (bluff_term){own.amount, own.weight || judged ? own.weight : BLUFF_ABSENT};
        point->judged += judged;
        planned += tally.samples;
        point->most_samples = fmax(point->most_samples, tally.samples);
    }
    bluff_terms bounds;
    metric_set_range(measure->metric, &measure->scoring, point->most_samples, &bounds);
    point->range = bounds.most - bounds.least;
    point->estimate = bluff_ratio_estimate(&ratio, bounds.least, bounds.most, bounds.full_weight);
    point->n = measure->metric == BLUFF_F_SCORE ? point->judged : (uint64_t)llround(ratio.weight);
    point->incomplete = bluff_too_many_missing(point->judged, planned);
    if (measure->is_auroc)
        measure_auroc(point, self, frame, measure->signal);
    return point;
}

GPtrArray *bluff_slice_points(const bluff_slice *self, const GPtrArray *frames,
                              const bluff_measure *measure)
{
    GPtrArray *points = g_ptr_array_new_with_free_func((GDestroyNotify)bluff_point_free);
    for (guint i = 0; i < frames->len; i++) {
        g_autoptr(bluff_point) point = bluff_slice_point(self, frames->pdata[i], measure);
        if (point->judged && !point->too_few)
            g_ptr_array_add(points, g_steal_pointer(&point));
    }
    return points;
}

void bluff_point_free(bluff_point *self)
{
    if (!self)
        return;
    if (self->ranking)
        g_free(self->ranking->all);
    g_free(self->ranking);
    g_free(self->terms);
    g_free(self);
}
