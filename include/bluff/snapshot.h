/* A sweep with all that it read, in one file: a queued job runs this, so later edits do not reach
 * it. It is a line with a checksum, and then a manifest. */
#pragma once

#include "bluff/plan.h"

#define BLUFF_SNAPSHOT_SUFFIX ".snapshot"

/* The plan is sealed. Its checkpoints pin the commits of models from the Hub. */
bool bluff_snapshot_write(const bluff_plan *plan, const char *path, bluff_error *err);

/* As bluff_sweep_load, which calls this for a path with the suffix. */
bluff_plan *bluff_snapshot_load(const char *path, bluff_error *err);
bluff_plan *bluff_snapshot_parse(const char *text, size_t size, bluff_error *err);
