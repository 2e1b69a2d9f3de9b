/* What a sweep says beforehand that its results will be. */
#pragma once

#include "bluff/slice.h"

/* Checks a plan's expectations, and notes in each when it was first stated: now, unless `earlier`
 * (may be NULL) has it or it is noted already. */
bool bluff_expectations_admit(bluff_plan *plan, const bluff_plan *earlier, bluff_error *err);

typedef enum { BLUFF_HELD, BLUFF_NOT_HELD, BLUFF_NOT_TESTABLE } bluff_finding;

/* An expectation, on one model and task. */
typedef struct {
    int number;         /* From 1. */
    const char *claim;  /* In the user's words, or NULL. */
    char *rule;         /* In bluff's: "accuracy below 0.2". */
    const char *stated; /* When, in UTC. */
    bool after_results; /* A run had begun by then. */
    const bluff_series *series;
    int arm, turn;
    double threshold; /* NaN where none applies. */
    const char *metric;
    bluff_estimate estimate;
    uint64_t n; /* Turns, or for a difference the shared items. */
    bluff_finding finding;
    const char *reason; /* Why it is not testable, or NULL. */
} bluff_outcome;

/* The outcomes in a study of one file, by expectation, task and model. They borrow from it. */
GArray *bluff_expectations_test(const bluff_study *study, bluff_error *err);
