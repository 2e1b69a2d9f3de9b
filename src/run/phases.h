/* The leased work of a run, in order: the models are asked, and then their judges. */
#pragma once

#include "bluff/jury.h"
#include "bluff/run.h"

typedef struct {
    bluff_cluster *cluster;
    const bluff_ask_options *options;
    bluff_store *store;
    bluff_jury *graders;
    bluff_survey probed;
    uint64_t judged; /* Requests that graders have dealt with in this run. */
} run_state;

/* Without a sweep in the options, no model under study is asked. */
bool phases_run(run_state *run, bluff_error *err);
