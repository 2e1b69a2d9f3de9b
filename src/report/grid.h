/* A sheet as people see it: columns of rounded numbers and of text that is safe to print. */
#pragma once

#include "sheet_parts.h"

/* No text is NULL; what a cell lacks is empty. */
typedef struct {
    const char *value, *low, *high, *mark;
    bool is_number; /* Otherwise `value` is words, which end with their mark. */
} grid_cell;

typedef struct {
    const char *heading;
    const char *identity; /* The sheet's own copy of the heading. */
    bool is_numeric;      /* It holds counts, numbers or figures. */
    bool has_figures, has_intervals;
    grid_cell *cells;
} grid_column;

typedef struct {
    const bluff_sheet *sheet;
    size_t rows, count;
    grid_column *columns;
    size_t labels;      /* So many of the first columns say which row it is. */
    const char *common; /* A sentence with the columns that were lifted out, or NULL. */
    GStringChunk *texts;
    char *(*respell)(const char *text);
} grid;

/* `respell`, unless NULL, gives what to show for each text, for g_free. */
grid grid_of(const bluff_sheet *sheet, char *(*respell)(const char *text));

/* Takes out the columns that say the same in every row, but for the first and those of figures. */
void grid_lift_constants(grid *self);

void grid_clear(grid *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(grid, grid_clear)

static inline bool grid_has_rule(const grid *self, size_t row)
{
    return g_array_index(self->sheet->rows, sheet_row, row).follows_rule;
}
