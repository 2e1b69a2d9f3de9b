/* What users read: rates, exported turns and transcripts. */
#pragma once

#include "bluff/reduce.h"
#include "bluff/tables.h"

/* Writes every table that has anything to show in every format, the figures and index.html. Without
 * matplotlib it says so and writes the rest. It removes what an earlier report left there, and
 * nothing else. */
bool bluff_report_write(bluff_study *study, const bluff_table_options *options,
                        const char *directory, bluff_error *err);

/* Just the main sheet of each task, to end a job with. */
void bluff_report_rates(bluff_store *store, bluff_reduce_options options, bluff_format format,
                        FILE *out);

/* Which conversations to take. NULL, or 0 for the limit, takes all. */
typedef struct {
    char *model, *task, *item;
    char *label; /* Of any of its turns. */
    int limit;
} bluff_filter;

/* One row a turn. */
bool bluff_report_turns(bluff_store *store, const bluff_filter *filter, bluff_format format,
                        FILE *out, bluff_error *err);

bool bluff_report_transcripts(bluff_store *store, const bluff_filter *filter, bool with_prompts,
                              FILE *out, bluff_error *err);
