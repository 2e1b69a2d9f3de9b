/* Fits a grid into a width, for the terminal and for the printed page. */
#pragma once

#include "grid.h"

/* Widths are in any one unit. */
typedef struct {
    int (*width_of)(gunichar c);
    int width, gap;
    double interval_scale; /* Intervals may be set in smaller type. */
} medium;

/* Breaks at blanks, and inside a word that is too long. At least one line; for g_strfreev. */
char **medium_wrap(const medium *self, const char *text, int width);

typedef struct {
    int whole;
    int words, heading, wrapped_heading;  /* What `whole` is chosen from. */
    int value, low, high, interval, mark; /* The widest of each, among numbers. */
} column_widths;

/* In this order, until it fits: headings and long text wrap, last columns of occasional remarks go
 * below their rows, constant columns are lifted out of the grid, intervals go below their values,
 * and the columns are dealt into panels, each of which starts with the same labels. */
typedef struct {
    grid *grid;
    const medium *medium;
    column_widths *widths;
    size_t count; /* The grid's columns from here on are remarks. */
    bool is_stacked;
    GPtrArray *panels; /* For each, a GArray of size_t: its columns. */
} layout;

layout layout_of(grid *cells, const medium *where);
void layout_clear(layout *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(layout, layout_clear)

int layout_panel_width(const layout *self, const GArray *panel);

/* One row of a panel, or its headings: for each column, its lines as a string vector. */
typedef struct {
    GPtrArray *columns;
    guint height;
} line_block;

/* Headings end on the same line. */
line_block layout_headings(const layout *self, const GArray *panel);

/* Words are wrapped. A number has one empty line, and another for an interval below it. */
line_block layout_row(const layout *self, const GArray *panel, size_t row);

/* The lines of a row's remarks, which follow it in the last panel. For g_strfreev. */
char **layout_remarks(const layout *self, const GArray *panel, size_t row, int indent);

/* Empty below a cell's last line. */
const char *line_block_at(const line_block *self, guint column, guint line);

static inline void line_block_clear(line_block *self)
{
    g_ptr_array_unref(self->columns);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(line_block, line_block_clear)
