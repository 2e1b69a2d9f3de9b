/* What a plan's hosted models will take, before any request. */
#pragma once

#include "bluff/plan.h"
#include <stdio.h>

/* Prints each one's requests, and the most money and the least time that they can take. */
void estimate_print(const bluff_plan *plan, FILE *out);
