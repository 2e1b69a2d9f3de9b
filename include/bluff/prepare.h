/* From a sweep as written to a plan that can run: finding, checking and naming its models. */
#pragma once

#include "bluff/backend.h"

/* A model whose small files are at hand. */
typedef struct {
    char *folder, *commit; /* Both may be NULL for a served model. */
    bluff_model_facts facts;
    bool is_recalled; /* Only its record counts: its files are gone, or of another wave. */
} bluff_found_model;

void bluff_found_model_clear(bluff_found_model *self);

/* Fetches all but the weights, checks it, and notes in `model` what it says. A `found->commit`
 * that is already set pins the revision. */
bool bluff_prepare_find(bluff_model *model, const bluff_resources *resources,
                        bluff_found_model *found, bluff_error *err);

/* Where a model comes from, as one text for g_free. */
char *bluff_prepare_source_key(const bluff_model *model);

bluff_checkpoint *bluff_prepare_copy_checkpoint(const bluff_checkpoint *checkpoint);

/* Seals a plan, and refuses what its served models are known not to do. */
bool bluff_prepare_seal(bluff_plan *plan, bluff_error *err);

static inline bool bluff_prepare_fail_in(const bluff_model *model, bluff_error *err)
{
    return bluff_fail_in(err, "model \"%s\"", model->name);
}

/* A unit's first turn as its model would get it. Refuses a chat template that does not render. */
bluff_reply *bluff_prepare_preview(bluff_backend *backend, const bluff_unit *unit,
                                   bluff_error *err);

/* Training runs remove old checkpoints, and clusters purge their scratch disks. A model whose path
 * is gone stays what `earlier` (may be NULL) or a snapshot found it to be: it keeps its place in
 * the tables, and fails alone if it has work left. Call it before bluff_prepare_plan. */
void bluff_prepare_recall_gone(bluff_plan *plan, const bluff_plan *earlier);

/* Checks every model before it downloads any weights, then digests them and seals the plan. A model
 * that `earlier` (may be NULL) took from the Hub stays at that commit, and a hosted one keeps its
 * findings. A checkpoint that a model has already, as from a snapshot, goes before that. */
bool bluff_prepare_plan(bluff_plan *plan, const bluff_plan *earlier,
                        const bluff_resources *resources, bluff_error *err);
