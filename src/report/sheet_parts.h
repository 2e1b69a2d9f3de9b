/* A sheet's insides, for the renderers. */
#pragma once

#include "bluff/sheet.h"

typedef enum { CELL_TEXT, CELL_COUNT, CELL_NUMBER, CELL_DATA, CELL_FIGURE } cell_type;

/* Texts belong to the sheet. */
typedef struct {
    cell_type type;
    const char *key, *heading, *mark;
    const char *text; /* In a figure, the words in its place. */
    bluff_style style;
    bluff_estimate number; /* A count or a number has only a value. */
    bool hides_interval;
    cJSON *json; /* The data, or a figure's details. */
} sheet_cell;

typedef struct {
    GArray *cells;
    bool follows_rule;
} sheet_row;

struct bluff_sheet {
    char *title;
    GString *caption;
    GPtrArray *notes;
    const char *hint;
    cJSON *facts;
    GArray *rows;
    GStringChunk *texts;
    bool rule_is_due;
};

/* The renderers. For people, a sheet without columns is a paragraph: its caption. */
void sheets_print_tidy(const GPtrArray *sheets, bluff_format format, FILE *out);
void sheets_print_latex(const GPtrArray *sheets, const char *name, FILE *out);
void sheet_print_markdown(const bluff_sheet *sheet, FILE *out);
void sheet_print_text(const bluff_sheet *sheet, FILE *out);
