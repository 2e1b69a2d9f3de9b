/* What the tables by count share. */
#pragma once

#include "bluff/frequency.h"
#include "slice_sheet.h"

/* Says, in the caption and for programs, where a task's counts come from. */
void counts_describe(bluff_sheet *sheet, const bluff_task *task);

/* Adds the cells that say which counts a row holds. */
void counts_add_band(bluff_sheet *sheet, const bluff_band *band);

/* Adds the singleton rate to a row, for programs, and tells people whether its bound says anything.
 */
void singletons_add_brief(bluff_sheet *sheet, const bluff_slice *slice, bluff_singletons found);
