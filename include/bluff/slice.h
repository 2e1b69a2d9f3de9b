/* The parts of a task within which models can be set side by side. */
#pragma once

#include "bluff/metric.h"

typedef struct {
    const bluff_task *task;
    const char *group; /* The items' value in the column that splits them, or NULL. */
    GArray *items;     /* guint: indices into the task's questions. */
    int arm, turn;
} bluff_slice;

/* By group, arm and turn. `by` is a column of the questions, or NULL. */
GArray *bluff_task_slices(const bluff_task *task, const char *by);

typedef struct {
    bluff_metric metric;
    bluff_scoring
        scoring;   /* Its threshold is NaN for a closed arm, unless the metric is a score. */
    bool is_auroc; /* Of `signal`, in place of `metric`. */
    bluff_value signal;
} bluff_measure;

/* Its name in tables: a metric's, or one such as "auroc_mean_logprob". Interned. */
const char *bluff_measure_key(const bluff_task *task, const bluff_measure *measure);

/* Like bluff_metric_check_name, but it takes those names of AUROCs, and "auroc" for them all. */
bool bluff_measure_check_name(const bluff_task *task, const char *name, bluff_error *err);

bool bluff_metric_is_score(bluff_metric metric);

/* Refuses a name that no task could have, with the nearest of this task's or a list of them. */
bool bluff_metric_check_name(const bluff_task *task, const char *name, bluff_error *err);

/* Those of the named metrics that a slice has, or with NULL its main ones. A score comes once for
 * each of bluff_arm_scorings. */
GArray *bluff_slice_measures(const bluff_slice *self, char *const *names, const GArray *thresholds);

/* The frames that the named metrics need, for each model that was run on a task. */
GPtrArray *bluff_task_frames(const bluff_study *study, const bluff_task *task, char *const *names,
                             bluff_error *err);

/* One model's figure in a slice, with the terms from which to compare it with others. */
typedef struct {
    const bluff_series *series;
    bluff_term *terms; /* For each of the slice's items. */
    size_t items;
    double range, most_samples;
    bluff_estimate estimate;
    uint64_t judged; /* Turns with a verdict. */
    uint64_t n;      /* The metric's denominator, in turns. */
    bool incomplete; /* Over 2% of the turns have no verdict. */
    /* For an AUROC, whose terms are those of accuracy; otherwise NULL. */
    bluff_guesses *ranking;
    bool too_few; /* Right or wrong answers, to give one. */
} bluff_point;

bluff_point *bluff_slice_point(const bluff_slice *self, const bluff_frame *frame,
                               const bluff_measure *measure);

/* For each frame that has any verdict in the slice, and enough for an AUROC. */
GPtrArray *bluff_slice_points(const bluff_slice *self, const GPtrArray *frames,
                              const bluff_measure *measure);

void bluff_point_free(bluff_point *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bluff_point, bluff_point_free)
