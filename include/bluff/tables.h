/* The tables that `bluff report` knows. */
#pragma once

#include "bluff/sheet.h"
#include "bluff/study.h"

/* What the user chose. Each is NULL by default, and a table ignores those that mean nothing to it.
 */
typedef struct {
    const GArray *thresholds; /* Doubles, at which to score closed arms. */
    const char *by;           /* What to split the rows by. */
    const char *baseline;     /* The model to compare the others with. */
    char **metrics;           /* Those to fit or compare. */
} bluff_table_options;

/* Adds the table's sheets, or none if the study has nothing for it. */
typedef bool bluff_table_builder(bluff_study *study, const bluff_table_options *options,
                                 GPtrArray *sheets, bluff_error *err);

typedef struct {
    const char *name;    /* For --table, and of its files. */
    const char *summary; /* A few words, for a list and as a heading: "Scores and ranks". */
    const char *needs;   /* Ends "there is nothing to show; this table needs ...". */
    bluff_table_builder *build;
    bool is_curve; /* Its rows are points to draw, so the page shows only the figure. */
} bluff_table_kind;

/* Borrowed kinds, in the order of a report. */
GPtrArray *bluff_tables_all(void);

/* Refuses an unknown name, with a list of the known ones. */
const bluff_table_kind *bluff_tables_find(const char *name, bluff_error *err);

/* True if the table reads nothing of the questions but their number. */
bool bluff_table_counts_only(const bluff_table_kind *kind, const bluff_table_options *options);

/* Builds a table and prints it. */
bool bluff_tables_print(const bluff_table_kind *kind, bluff_study *study,
                        const bluff_table_options *options, bluff_format format, FILE *out,
                        bluff_error *err);
