/* Models that share an attribute, taken as one. */
#pragma once

#include "bluff/study.h"

/* Of one task's series, lists of those with the same value, as they first appear. Models that saw
 * the questions' contexts never share a list with models that did not. */
GPtrArray *pools_of(bluff_series *const *series, size_t count, const char *attribute);

/* Interned. */
const char *pool_name(const bluff_series *series, const char *attribute);

/* One frame with all of these frames' samples, so that an item stays one cluster. It has the first
 * one's series, and the columns that rates use. */
bluff_frame *frames_pool(const GPtrArray *frames);
