/* What the tables of confidence, scaling and comparisons share: a sheet for each task that has
 * anything to show, with rows for its slices. */
#pragma once

#include "bluff/comparison.h"
#include "bluff/tables.h"
#include "heading.h"

typedef struct slice_sheet slice_sheet;

typedef struct {
    const char *title, *caption;
    /* One of these adds rows: given each model's frame for the signals, or all models' frames for
     * the metrics. */
    void (*of_signals)(slice_sheet *self, const bluff_frame *frame);
    void (*of_metrics)(slice_sheet *self, const GPtrArray *frames);
    bool (*takes)(const bluff_task *task); /* NULL for every task. */
} slice_table;

struct slice_sheet {
    const slice_table *table;
    const bluff_study *study;
    const bluff_table_options *options;
    GPtrArray *sheets;
    const bluff_slice *slice; /* The one at hand. */
    bluff_sheet *sheet;       /* That of the last row; NULL until the task has one. */
    GArray *parts;            /* The task's sheets. */
};

bool slice_sheets_build(const slice_table *table, const bluff_study *study,
                        const bluff_table_options *options, GPtrArray *sheets, bluff_error *err);

/* Starts a row of the slice at hand. */
bluff_sheet *slice_sheet_row(slice_sheet *self);

/* The same, on a sheet of the task that has its own title and caption. */
bluff_sheet *slice_sheet_row_in(slice_sheet *self, const char *title, const char *caption);

/* Says that the models whose AUROC cannot be given are left out, if there are any. */
void slice_sheet_note_too_few(const slice_sheet *self, const bluff_measure *measure,
                              const GPtrArray *points, const GPtrArray *frames);

/* Adds the task, rubric, threshold, turn and judge. NULL stands for the arm's own scoring. */
void slice_sheet_setting(const slice_sheet *self, const bluff_scoring *scoring);

/* Adds a point's figure, with its own n and scoring. */
void slice_sheet_value(const slice_sheet *self, const bluff_point *point,
                       const bluff_measure *measure);

/* Adds a model's family and stage. */
void slice_sheet_family(const slice_sheet *self, bluff_place place);

/* Marks a row of which over 2% of the turns have no verdict. */
void slice_sheet_gaps(const slice_sheet *self, bool incomplete);

/* Such as "1.4B"; NULL for NaN. For g_free. */
char *short_count(double count);
