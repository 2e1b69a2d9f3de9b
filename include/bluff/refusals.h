/* Models that are refused together, so that a sweep with many missing checkpoints is mended in one
 * pass and not in one for each. */
#pragma once

#include "bluff/error.h"

typedef struct {
    unsigned count;
    bluff_error first;
} bluff_refusals;

/* False if an error says only that a model is out of reach, as when the Hub is down or forbidden.
 */
bool bluff_refusals_blame_sweep(const bluff_error *err);

/* Notes a model's error. False if the sweep is not to blame: the other models would only wait to
 * fail in the same way. */
bool bluff_refusals_add(bluff_refusals *self, const bluff_error *err);

/* Fails if there were any. */
bool bluff_refusals_end(const bluff_refusals *self, bluff_error *err);
