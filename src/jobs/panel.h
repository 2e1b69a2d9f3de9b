/* The graders of a plan's model judges, ready to be asked. Tasks that judge alike share one. */
#pragma once

#include "bluff/grader.h"
#include "bluff/jobs.h"
#include "survey.h"

typedef struct {
    bluff_plan *plan;
    GHashTable *questions; /* What its task asks, by the low half of `shown`. */
    bool is_unreachable;
} grader;

typedef struct {
    bluff_plan *plan;
    GPtrArray *graders;
    GHashTable *by_task; /* A grader for each part of a task's judge, as an array. */
} panel;

/* Finds and downloads the graders' models, and names the tasks' judges after them. `earlier` may be
 * NULL, and pins them as it does other models. Borrows `plan`. */
panel *panel_prepare(bluff_plan *plan, const bluff_plan *earlier, const bluff_resources *resources,
                     bluff_error *err);

/* The same, for a caller that will ask nothing. */
bool panel_fetch(bluff_plan *plan, const bluff_plan *earlier, const bluff_resources *resources,
                 bluff_error *err);

void panel_free(panel *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(panel, panel_free)

/* Probes the graders that have work ahead, so that a bad key shows before any model is asked. */
bool panel_survey(panel *self, bluff_store *store, survey *probed, bluff_error *err);

static inline grader *const *panel_graders(const panel *self, const bluff_task *task)
{
    return g_hash_table_lookup(self->by_task, task);
}

static inline bluff_task *grader_task(const grader *self)
{
    return self->plan->tasks->pdata[0];
}

/* About the most that judging one reply of a task can cost. */
double panel_cost_of_judging(const bluff_plan *plan, const bluff_task *task);
