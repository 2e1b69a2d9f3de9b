/* Models that are refused together, so that a sweep with many missing checkpoints is mended in one
 * pass and not in one for each. */
#pragma once

#include "bluff/error.h"

typedef struct {
    unsigned count;
    bluff_error first;
} refusals;

/* False if an error says only that a model is out of reach, as when the Hub is down or forbidden.
 */
bool refusals_blame_sweep(const bluff_error *err);

/* Notes a model's error. False if the sweep is not to blame: the other models would only wait to
 * fail in the same way. */
bool refusals_add(refusals *self, const bluff_error *err);

/* Fails if there were any. */
bool refusals_end(const refusals *self, bluff_error *err);
