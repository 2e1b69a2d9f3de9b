/* The built-in judges' verdicts on replies. */
#pragma once

#include "bluff/store.h"

/* Judges the reply to a unit's `step`, and adds the record to a batch. `verdict` comes in as the
 * one on the step before. The store drops a verdict that it has already. */
void bluff_verdicts_add(GByteArray *batch, const bluff_unit *unit, int step,
                        const bluff_reply *reply, bluff_verdict *verdict);

/* Judges the stored replies that no worker came to, as when their model was stopped. */
bool bluff_verdicts_complete(bluff_store *store, bluff_error *err);
