/* Tables, for people and for programs. Whatever the cells hold stays text. */
#pragma once

#include "bluff/json.h"
#include <stdio.h>

typedef enum {
    BLUFF_FORMAT_TEXT,
    BLUFF_FORMAT_CSV,
    BLUFF_FORMAT_JSON,
    BLUFF_FORMAT_JSONL,
    BLUFF_FORMAT_MARKDOWN, /* These two are for sheets only. */
    BLUFF_FORMAT_LATEX,
} bluff_format;

/* Rows are JSON objects, all with the same keys in the same order. Text is aligned, so it appears
 * when the table is closed; the other formats stream. */
typedef struct {
    FILE *out;
    bluff_format format;
    bool on_terminal; /* CSV has no escapes, so it keeps control characters only elsewhere. */
    size_t rows;
    GPtrArray *lines;
} bluff_table;

bluff_table bluff_table_open(FILE *out, bluff_format format);

/* Takes the row. */
void bluff_table_add(bluff_table *self, cJSON *row);

/* In text, a column with no value in any row is left out. */
void bluff_table_close(bluff_table *self);

/* Prints text for a terminal, behind `label`, with later lines indented to match. */
void bluff_print_labelled(FILE *out, const char *label, const char *text);
