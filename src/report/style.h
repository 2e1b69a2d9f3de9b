/* How one model was asked on one task, in words. */
#pragma once

#include "bluff/plan.h"

/* For g_free. */
char *style_describe(const bluff_series *series);
