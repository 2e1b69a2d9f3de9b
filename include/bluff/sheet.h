/* The one table model. A table is a list of sheets, because figures that differ in procedure never
 * share a column. A sheet is filled once, row by row, and then serves people and programs:
 *
 *     bluff_sheet *sheet = bluff_sheet_new(sheets, "Confidence on %s", task->name);
 *     bluff_sheet_caption(sheet, "%u questions, ...", count);
 *     bluff_sheet_fact(sheet, "checksum", cJSON_CreateString(checksum));
 *     bluff_sheet_row(sheet);
 *     bluff_sheet_text(sheet, "model", "model", name);
 *     bluff_sheet_figure(sheet, "auroc", "AUROC", BLUFF_AS_DECIMAL, auroc);
 *     bluff_sheet_count(sheet, "n", "n", n);
 *
 * Each cell has a `key`, for programs, and a `heading`, for people; NULL hides it from that side.
 * People get a grid, in which cells with one heading share a column. A row may skip any, and a
 * column with nothing in it is left out. Programs get a tidy row for each figure: the row's other
 * cells by their keys, then in the figures' place `metric` (the figure's key), `value`, `low` and
 * `high`, unrounded, and last the sheet's facts. A row without figures gives one tidy row.
 *
 * All text is plain and is copied; the renderers escape it. */
#pragma once

#include "bluff/stats.h"
#include "bluff/table.h"
#include <math.h>
#include <stdint.h>

typedef struct bluff_sheet bluff_sheet;

/* An empty table, which owns its sheets. */
GPtrArray *bluff_sheets_new(void);

/* Adds a sheet with this short title. */
bluff_sheet *bluff_sheet_new(GPtrArray *sheets, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Adds whole sentences to the caption, which states the procedure. */
void bluff_sheet_caption(bluff_sheet *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Adds a footnote, unless it is there already. */
void bluff_sheet_note(bluff_sheet *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Advice on using bluff. The terminal and the page show it; what goes into a paper does not. */
void bluff_sheet_hint(bluff_sheet *self, const char *text);

/* What holds for every row, for programs only. Takes the value. */
void bluff_sheet_fact(bluff_sheet *self, const char *key, cJSON *value);

/* Starts a row. */
void bluff_sheet_row(bluff_sheet *self);

/* Sets the next row off from those before it. */
void bluff_sheet_rule(bluff_sheet *self);

/* NULL and NaN are null to programs and blank to people. A number is shown as by %g. */
void bluff_sheet_text(bluff_sheet *self, const char *key, const char *heading, const char *text);
void bluff_sheet_count(bluff_sheet *self, const char *key, const char *heading, uint64_t count);
void bluff_sheet_number(bluff_sheet *self, const char *key, const char *heading, double number);

/* Any other value in this row, for programs only. Takes it. */
void bluff_sheet_data(bluff_sheet *self, const char *key, cJSON *value);

/* How people see a figure. Programs always get the number as it was given. */
typedef enum {
    BLUFF_AS_PERCENT, /* 0.2456 as 24.6; put the % in the heading. */
    BLUFF_AS_POINTS,  /* A difference of fractions: 0.2456 as +24.6. */
    BLUFF_AS_SCORE,   /* +0.25 */
    BLUFF_AS_SIGNED,  /* +0.246 */
    BLUFF_AS_DECIMAL, /* 0.246 */
    BLUFF_AS_FINE,    /* 0.2456 */
    BLUFF_AS_P_VALUE, /* 0.246, or <0.001 */
    BLUFF_AS_WHOLE,   /* 3 */
} bluff_style;

/* A NaN value is shown as a dash, and an interval only if it has both bounds. */
void bluff_sheet_figure(bluff_sheet *self, const char *key, const char *heading, bluff_style style,
                        bluff_estimate estimate);

/* A figure with no interval. */
static inline bluff_estimate bluff_bare(double value)
{
    return (bluff_estimate){.value = value, .low = NAN, .high = NAN};
}

/* A few words in a figure's place, such as "too few". Programs get null, and them as `note`. */
void bluff_sheet_instead(bluff_sheet *self, const char *key, const char *heading, const char *why);

/* Gives the last figure's tidy row a value of its own, which replaces the row's under that key.
 * With it one row can hold "score" at each threshold, a column for each. Takes the value. */
void bluff_sheet_detail(bluff_sheet *self, const char *key, cJSON *value);

/* Shows a short mark after the last cell, such as a rank or a footnote's sign, to people only. */
void bluff_sheet_mark(bluff_sheet *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Keeps the last figure's interval from people, for a narrower table. */
void bluff_sheet_hide_interval(bluff_sheet *self);

/* `name` is the table's, from which LaTeX labels are made. */
void bluff_sheets_print(const GPtrArray *sheets, const char *name, bluff_format format, FILE *out);
