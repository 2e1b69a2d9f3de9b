/* What a sweep says beforehand that its results will be. */
#pragma once

#include "bluff/plan.h"

/* Checks a plan's expectations, and notes in each when it was first stated: now, unless `earlier`
 * (may be NULL) has it. */
bool bluff_expectations_admit(bluff_plan *plan, const bluff_plan *earlier, bluff_error *err);
