/* Whole jobs, each composed from the folders above. */
#pragma once

#include "bluff/backend.h"
#include "bluff/cluster.h"
#include <stdio.h>

typedef struct {
    const char *judge, *task; /* NULL for each task's own judge, and for all tasks. */
    double budget;            /* NaN for the stored one. */
} bluff_rejudging;

typedef struct {
    const char *sweep_path; /* NULL to judge the stored replies again, and ask no more. */
    const char *results_path;
    int stall_seconds;
    bluff_resources resources;
    bluff_rejudging rejudging;
    uint64_t node_memory; /* For the models of each node; 0 for what it has to spare. */
    double disk_bytes;    /* For downloaded weights, in a run in waves. */
} bluff_ask_options;

/* Runs or resumes a sweep, and prints its rates to any `out`. Every rank calls it, and only rank 0
 * reads the sweep or can fail. `options` must stay valid until the cluster is left. */
bool bluff_job_ask(bluff_cluster *cluster, const bluff_ask_options *options, FILE *out,
                   bluff_error *err);

/* The same for as many models at a time as `disk_bytes` allows. Of the weights in the cache, it
 * removes only those that it, or `bluff submit`, downloaded for these results. */
bool bluff_job_ask_in_waves(bluff_cluster *cluster, bluff_ask_options *options, FILE *out,
                            bluff_error *err);

/* Checks a sweep and shows what it would do, without weights or inference. */
bool bluff_job_preview(const char *sweep_path, const bluff_resources *resources, FILE *out,
                       bluff_error *err);

/* Checks a sweep and downloads all that running it needs. */
bool bluff_job_fetch(const char *sweep_path, const bluff_resources *resources, bluff_error *err);
