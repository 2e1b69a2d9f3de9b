/* Before a run: probing the hosted models that have work left, all at once. */
#pragma once

#include "bluff/jobs.h"
#include "bluff/store.h"

typedef struct {
    GArray *unreachable; /* guint: the indices of models to leave out of this run. */
    bluff_purse purse;   /* With what earlier runs and the probes have spent. */
    bool ran_out_of_money;
} survey;

/* Notes what they can do in a sealed plan, and seals it again. A model that cannot be reached is
 * logged and left out; one that lacks an ability is an error. Either way, `out` needs survey_clear.
 */
bool survey_run(bluff_plan *plan, bluff_store *store, survey *out, bluff_error *err);

void survey_clear(survey *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(survey, survey_clear)
