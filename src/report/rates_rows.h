/* What the tables that are made of rates share. */
#pragma once

#include "bluff/tables.h"
#include "caption.h"

/* The rows of one task. */
typedef struct {
    const bluff_study *study;
    const bluff_task *task;
    const bluff_rates *first, *end;
} task_rows;

typedef bool task_sheets_fn(const task_rows *rows, GPtrArray *sheets, bluff_error *err);

/* Reduces the study, and hands over each task's rows. Refuses a `by` that nothing has. */
bool rates_for_each_task(const bluff_study *study, bluff_reduce_options options,
                         task_sheets_fn *add_sheets, GPtrArray *sheets, bluff_error *err);

/* A closed arm has a row for each scoring, all of the same turns. True for all but the first. */
bool rates_repeat_turns(const task_rows *rows, const bluff_rates *rates);

/* The row as a key for figures that no scoring bears on: only a stated threshold is left. */
bluff_rates rates_as_asked(const bluff_rates *rates);

/* Adds a metric with its own n. People see it unless `heading` is NULL. */
void rates_add_figure(bluff_sheet *sheet, const bluff_rates *rates, bluff_metric metric,
                      const char *heading, bluff_style style);

/* Gives the last figure an n and a count of items. */
void rates_add_basis(bluff_sheet *sheet, uint64_t n, uint64_t items);

bluff_table_builder rates_build, scoring_build, crossovers_build, calibration_build,
    behaviour_build, follow_ups_build, ablations_build, repeated_build;
