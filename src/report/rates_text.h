/* The rates for people: a captioned table for each task. */
#pragma once

#include "bluff/reduce.h"
#include <stdio.h>

void rates_text_print(const bluff_rates *rows, size_t count, FILE *out);
