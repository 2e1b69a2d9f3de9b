/* index.html: one file of bounded size, which loads nothing. */
#pragma once

#include "bluff/tables.h"

typedef struct {
    const bluff_table_kind *kind;
    GPtrArray *sheets;
} built_table;

typedef struct {
    const GArray *tables; /* built_table */
    GHashTable *files;
    const cJSON *figures; /* From figures_draw; or NULL, for this reason: */
    const char *why_no_figures;
} page_contents;

GBytes *page_build(bluff_study *study, const page_contents *contents, bluff_error *err);

/* Appends a sample of the conversations, as articles. */
bool page_add_transcripts(GString *page, const bluff_study *study, bluff_error *err);
