/* Handing a sweep to Slurm, and looking at how far it has come. */
#pragma once

#include "bluff/jobs.h"
#include "bluff/table.h"

typedef struct {
    const char *sweep_path, *results_path;
    const cJSON *slurm; /* Keys that go before those of the sweep's block; "options" add to its. */
    bool is_dry_run;
    bluff_resources resources;
} bluff_submit_options;

/* Prints the job's id to `out` or, in a dry run, its script. Under a disk limit it returns only
 * once the last wave is submitted. */
bool bluff_job_submit(const bluff_submit_options *options, FILE *out, bluff_error *err);

/* The format is text or JSON. */
bool bluff_job_status(const char *results_path, bluff_format format, FILE *out, bluff_error *err);
