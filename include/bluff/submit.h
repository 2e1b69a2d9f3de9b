/* Runs from snapshots, by Slurm or in waves of downloads, and looking at how far one has come. */
#pragma once

#include "bluff/run.h"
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

/* bluff_job_ask for as many models at a time as `disk_bytes` allows. Of the weights in the cache,
 * it removes only those that it, or `bluff submit`, downloaded for these results. */
bool bluff_job_ask_in_waves(bluff_cluster *cluster, bluff_ask_options *options, FILE *out,
                            bluff_error *err);

/* The format is text or JSON. */
bool bluff_job_status(const char *results_path, bluff_format format, FILE *out, bluff_error *err);
