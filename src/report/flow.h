#pragma once

#include "bluff/behaviour.h"
#include "caption.h"

/* Adds a row for each label that occurs before, with the shares of it that have each label after.
 */
void flow_add_rows(bluff_sheet *sheet, const bluff_rates *key, const bluff_flow *flow);

/* Footnotes that many turns were left out, if they were. The above does it too. */
void flow_note_gaps(bluff_sheet *sheet, const bluff_rates *key, const bluff_flow *flow);
