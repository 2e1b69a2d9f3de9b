/* The graders of a plan's model judges, ready to be asked. Tasks that judge alike share one. */
#pragma once

#include "bluff/backend.h"
#include "bluff/grader.h"
#include "bluff/survey.h"

typedef struct {
    bluff_plan *plan;
    GHashTable *questions; /* What its task asks, by the low half of `shown`. */
    bool is_unreachable;
} bluff_grader;

typedef struct {
    bluff_plan *plan;
    GPtrArray *graders;
    GHashTable *by_task; /* A grader for each part of a task's judge, as an array. */
} bluff_jury;

/* Finds and downloads the graders' models, and names the tasks' judges after them. `earlier` may be
 * NULL, and pins them as it does other models. Borrows `plan`. */
bluff_jury *bluff_jury_prepare(bluff_plan *plan, const bluff_plan *earlier,
                               const bluff_resources *resources, bluff_error *err);

/* The same, for a caller that will ask nothing. */
bool bluff_jury_fetch(bluff_plan *plan, const bluff_plan *earlier, const bluff_resources *resources,
                      bluff_error *err);

void bluff_jury_free(bluff_jury *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bluff_jury, bluff_jury_free)

/* Probes the graders that have work ahead, so that a bad key shows before any model is asked. */
bool bluff_jury_survey(bluff_jury *self, bluff_store *store, bluff_survey *probed,
                       bluff_error *err);

static inline bluff_grader *const *bluff_jury_graders(const bluff_jury *self,
                                                      const bluff_task *task)
{
    return g_hash_table_lookup(self->by_task, task);
}

static inline bluff_task *bluff_grader_task(const bluff_grader *self)
{
    return self->plan->tasks->pdata[0];
}

/* About the most that judging one reply of a task can cost. */
double bluff_jury_cost_of_judging(const bluff_plan *plan, const bluff_task *task);
