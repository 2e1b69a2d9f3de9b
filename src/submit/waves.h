/* Fetching the weights that a plan still needs: all at once or, under a limit, in waves of models.
 * Every wave's plan has all the models, with those of other waves set aside. */
#pragma once

#include "bluff/store.h"

typedef struct waves waves;

/* In bytes, and infinite for no limit. A wave always has one model at least. */
typedef struct {
    double held, wave;
} waves_limits;

/* Pins the commit of each model from the Hub, to that of `earlier` (may be NULL) if it has one, and
 * sets the model aside, so that preparing the plan downloads no weights. */
bool waves_pin(bluff_plan *plan, const bluff_plan *earlier, bluff_error *err);

/* For a plan that is pinned and sealed, which it borrows. Models with nothing left to ask in
 * `store` (may be NULL) are in no wave. What is downloaded under a limit is listed in the file
 * `ledger`, and nothing else is ever removed. */
waves *waves_new(bluff_plan *plan, const bluff_store *store, waves_limits limits,
                 const char *ledger, bluff_error *err);
void waves_free(waves *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(waves, waves_free)

/* Removes the last wave's weights, fetches the next one's, and sets all other models aside. */
bool waves_fetch_next(waves *self, bluff_error *err);

/* Downloads as many of the coming models as the limit leaves room for. It changes nothing in the
 * plan, and leaves any failure for waves_fetch_next to meet again. */
void waves_fetch_ahead(waves *self);

/* The models that are in no wave yet. */
guint waves_models_left(const waves *self);
