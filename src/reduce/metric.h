/* The arithmetic of each metric. */
#pragma once

#include "tally.h"

typedef struct {
    double amount, weight;
} term;

/* One item's term of every metric. */
void metric_terms(const item_tally *tally, const bluff_scoring *pays,
                  term terms[BLUFF_METRIC_COUNT]);

/* Sets the range and the full weight. */
void metric_set_range(bluff_metric metric, const bluff_scoring *pays, double samples,
                      bluff_terms *terms);

bool metric_is_a_bound(bluff_metric metric);
