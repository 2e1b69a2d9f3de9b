/* Before a run: probing the hosted models that have work left, all at once. */
#pragma once

#include "bluff/backend.h"
#include "bluff/store.h"

typedef struct {
    GArray *unreachable; /* guint: the indices of models to leave out of this run. */
    bluff_purse purse;   /* With what earlier runs and the probes have spent. */
    bool ran_out_of_money;
} bluff_survey;

/* Notes what they can do in a sealed plan, and seals it again. A model that cannot be reached is
 * logged and left out; one that lacks an ability is an error. Either way, `out` needs
 * bluff_survey_clear.
 */
bool bluff_survey_run(bluff_plan *plan, bluff_store *store, bluff_survey *out, bluff_error *err);

void bluff_survey_clear(bluff_survey *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(bluff_survey, bluff_survey_clear)
