/* RESULTS.progress: a small JSON file that rank 0 rewrites as it works, so that `bluff status` need
 * not read the results. The job script also looks at it, and no result rests on it. */
#pragma once

#include "bluff/schedule.h"
#include "bluff/store.h"

#define BLUFF_PROGRESS_SUFFIX ".progress"

typedef struct bluff_progress_file bluff_progress_file;

/* Borrows both. The schedule has a stream for each series of the store's plan. */
bluff_progress_file *bluff_progress_file_start(const char *results_path, const bluff_store *store,
                                               const bluff_schedule *schedule);

/* Call it often: it mostly just looks at the clock. */
void bluff_progress_file_tick(bluff_progress_file *self);

/* Writes the final counts. */
void bluff_progress_file_end(bluff_progress_file *self);

/* The same counts, from the results themselves. */
cJSON *bluff_progress_file_count(const bluff_store *store);

/* Adds how many replies model judges have dealt with in this run, once the asking is over. */
void bluff_progress_file_note_judged(const char *results_path, uint64_t count);

/* NULL if there is no such file, or a damaged one. */
cJSON *bluff_progress_file_read(const char *results_path);

/* Says that the file still holds, once a fold has made the results newer than it. */
void bluff_progress_file_confirm(const char *results_path);
