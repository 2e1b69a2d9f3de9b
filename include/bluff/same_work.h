/* Telling an edit of a sweep from another sweep. Another would lose no stored row, but readers see
 * only the latest sweep, so it would hide the earlier tables. */
#pragma once

#include "bluff/store.h"

/* Refuses a plan that looks like other work than the stored one, and logs the models and tasks
 * that an edit leaves out. The plan need not be sealed. */
bool bluff_same_work_check(const bluff_store *store, const bluff_plan *plan, const char *path,
                           bluff_error *err);
