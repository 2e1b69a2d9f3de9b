/* `bluff import`: answers that were produced elsewhere, judged and stored as a run's are. */
#pragma once

#include "bluff/json.h"
#include <stdio.h>

typedef struct {
    char *const *paths;
    const char *results_path;
    /* Each may be NULL. The first two go before what the files say. */
    const char *model, *task, *judge, *questions;
    const cJSON *fields;
    double threshold; /* Of answers that give none, or NaN. */
} bluff_import_options;

/* Prints the rates to `out`. A bad file leaves the results as they were. */
bool bluff_job_import(const bluff_import_options *options, FILE *out, bluff_error *err);
