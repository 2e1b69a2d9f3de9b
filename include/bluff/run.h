/* `bluff run` and `bluff judge run`: asking models, and then their judges, on all ranks. */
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
