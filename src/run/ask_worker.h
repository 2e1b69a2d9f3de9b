/* A worker of `bluff run`: it asks each unit's turns in order, and judges the replies. */
#pragma once

#include "bluff/run.h"

typedef struct {
    const bluff_cluster *cluster;
    const bluff_ask_options *options;
} ask_setting;

/* The brief is a printed plan, and the context an ask_setting. */
void ask_work(bluff_worker *worker, bluff_reader brief, const void *context);
