/* A worker of `bluff run`: it asks each unit's turns in order, and judges the replies. */
#pragma once

#include "bluff/jobs.h"

/* The brief is a printed plan, and the context a bluff_resources. */
void ask_work(bluff_worker *worker, bluff_reader brief, const void *resources);
