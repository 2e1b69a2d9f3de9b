/* What the tables that are made of rates share. */
#pragma once

#include "bluff/behaviour.h"
#include "bluff/tables.h"
#include "caption.h"

/* The rows of one task. */
typedef struct {
    const bluff_study *study;
    const bluff_task *task;
    const bluff_rates *first, *end;
} task_rows;

typedef bool task_sheets_fn(const task_rows *rows, GPtrArray *sheets, bluff_error *err);

/* Refuses a name that is neither a column nor an attribute. NULL passes. */
bool rates_check_by(const bluff_study *study, const char *by, bluff_error *err);

/* Checks that, reduces the study, and hands over each task's rows. */
bool rates_for_each_task(const bluff_study *study, bluff_reduce_options options,
                         task_sheets_fn *add_sheets, GPtrArray *sheets, bluff_error *err);

/* The rows of the group after `last`, or of the first; none at the end. */
task_rows rates_next_group(const task_rows *rows, const task_rows *last);

/* Scores that are equal can differ in their last bits. */
static inline bool rates_is_above(double a, double b)
{
    return a - b > 1e-12 * fmax(1, fabs(b));
}

/* A closed arm has a row for each scoring, all of the same turns. True for all but the first. */
bool rates_repeat_turns(const task_rows *rows, const bluff_rates *rates);

/* The row as a key for figures that no scoring bears on: only a stated threshold is left. */
bluff_rates rates_as_asked(const bluff_rates *rates);
bluff_rates rates_key_of(bluff_side side);

/* Starts a row that spans thresholds, on a sheet that has one rubric. */
void rates_start_rubric_row(bluff_sheet *sheet, const bluff_rates *rates);

/* Adds a metric with its own n. People see it unless `heading` is NULL. */
void rates_add_figure(bluff_sheet *sheet, const bluff_rates *rates, bluff_metric metric,
                      const char *heading, bluff_style style);
