/* Which models belong together. */
#pragma once

#include "bluff/comparison.h"

/* What is not known counts as the same. */
bool places_are_same(bluff_place a, bluff_place b);

/* Within 2%, since tuning often adds a few tokens. False if either is not known. */
bool sizes_are_alike(double a, double b);
