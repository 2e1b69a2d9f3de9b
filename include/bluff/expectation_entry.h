/* An expectation as a sweep states it. */
#pragma once

#include "bluff/plan.h"

/* Checks its keys, its bounds, and that the plan has the models and tasks that it names. Whether
 * they have its metric is for bluff_expectations_admit. */
bool bluff_expectation_entry_check(const cJSON *entry, const bluff_plan *plan, bluff_error *err);
