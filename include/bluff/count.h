/* `bluff count`: how often a corpus mentions each item's subject, and states its fact. */
#pragma once

#include "bluff/cluster.h"
#include "bluff/json.h"

typedef struct {
    const char *questions; /* A catalogue name or a file. */
    const cJSON *fields;   /* NULL, or as a task's "fields". */
    const char *const *corpus;
    const char *output;
    int window, stall_seconds;
    uint64_t piece_bytes; /* Plain files are leased in pieces of this size. */
} bluff_count_options;

/* Runs or resumes. Every rank calls it, and only rank 0 reads the questions or can fail. */
bool bluff_job_count(bluff_cluster *cluster, const bluff_count_options *options, bluff_error *err);
