/* `bluff judge audit`: having a person label the answers that an audit draws. */
#pragma once

#include "bluff/error.h"
#include <stdint.h>
#include <stdio.h>

enum { BLUFF_USUAL_AUDIT = 200 }; /* Answers. */

typedef struct {
    const char *results_path;
    const char *model, *task;             /* To audit alone, or NULL. */
    const char *sheet_path, *labels_path; /* To write and to read; with neither, it asks. */
    int size;                             /* Of all their draws together, or 0 to keep that. */
    int64_t seed;                         /* Or -1. */
} bluff_audit_options;

/* Asks on `out` and reads from `in`. Ends with the table of the audit. */
bool bluff_job_audit(const bluff_audit_options *options, FILE *in, FILE *out, bluff_error *err);
