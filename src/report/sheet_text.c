/* A sheet as aligned text that fits the terminal. */
#include "bluff/text.h"
#include "layout.h"
#include <sys/ioctl.h>
#include <unistd.h>

enum { NARROWEST = 20, WITHOUT_TERMINAL = 120, WIDEST_PROSE = 100 };

static int width_of(gunichar c)
{
    return g_unichar_iszerowidth(c) ? 0 : 1 + g_unichar_iswide(c);
}

static int terminal_width(FILE *out)
{
    const char *chosen = g_getenv("COLUMNS");
    guint64 columns = 0;
    struct winsize size;
    if (chosen && g_ascii_string_to_unsigned(chosen, 10, 1, G_MAXINT16, &columns, NULL))
        return MAX((int)columns, NARROWEST);
    if (ioctl(fileno(out), TIOCGWINSZ, &size) == 0 && size.ws_col)
        return MAX(size.ws_col, NARROWEST);
    return WITHOUT_TERMINAL;
}

static void print_prose(const medium *where, const char *text, FILE *out)
{
    g_autofree char *safe = bluff_text_printable(text, FALSE);
    g_auto(GStrv) lines = medium_wrap(where, safe, MIN(where->width, WIDEST_PROSE));
    for (char **line = lines; *line && **line; line++)
        fprintf(out, "%s\n", *line);
}

/* Blanks, so that `text` takes `width`. */
static int slack(const char *text, int width)
{
    return MAX(width - (int)bluff_text_width(text), 0);
}

static void append_right(GString *line, const char *text, int width)
{
    g_string_append_printf(line, "%*s%s", slack(text, width), "", text);
}

static void append_interval(GString *text, const grid_cell *cell, const column_widths *width)
{
    if (*cell->low)
        g_string_append_printf(text, "[%*s, %*s]", width->low, cell->low, width->high, cell->high);
    else
        append_right(text, "", width->interval);
}

/* One line of a number, padded so that its parts stand under those of the others. */
static char *number_line(const layout *fit, const grid_cell *cell, const column_widths *width,
                         guint line)
{
    GString *text = g_string_new(NULL);
    if (line == 0)
        append_right(text, cell->value, width->value);
    if (line == 0 && width->interval && !fit->is_stacked)
        g_string_append_c(text, ' ');
    if (width->interval && line == (fit->is_stacked ? 1 : 0))
        append_interval(text, cell, width);
    if (line == 0 && width->mark)
        g_string_append_printf(text, " %s%*s", cell->mark, slack(cell->mark, width->mark - 1), "");
    return g_string_free(text, FALSE);
}

/* `row` is NULL for the headings. */
static void print_block(const layout *fit, const GArray *panel, const line_block *block,
                        const size_t *row, FILE *out)
{
    for (guint line = 0; line < block->height; line++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (guint i = 0; i < panel->len; i++) {
            size_t index = g_array_index(panel, size_t, i);
            const grid_column *column = &fit->grid->columns[index];
            const column_widths *width = &fit->widths[index];
            g_autofree char *part = row && column->cells[*row].is_number
                                        ? number_line(fit, &column->cells[*row], width, line)
                                        : g_strdup(line_block_at(block, i, line));
            append_right(text, part, column->is_numeric ? width->whole : 0);
            append_right(text, "",
                         fit->medium->gap + (column->is_numeric ? 0 : slack(part, width->whole)));
        }
        fprintf(out, "%s\n", g_strchomp(text->str));
    }
}

static void print_panel(const layout *fit, const GArray *panel, FILE *out)
{
    g_auto(line_block) headings = layout_headings(fit, panel);
    fputc('\n', out);
    print_block(fit, panel, &headings, NULL, out);
    for (size_t row = 0; row < fit->grid->rows; row++) {
        g_auto(line_block) block = layout_row(fit, panel, row);
        fputs(grid_has_rule(fit->grid, row) ? "\n" : "", out);
        print_block(fit, panel, &block, &row, out);
        g_auto(GStrv) remarks = layout_remarks(fit, panel, row, 2);
        for (char **line = remarks; *line; line++)
            fprintf(out, "  %s\n", *line);
    }
}

void sheet_print_text(const bluff_sheet *sheet, FILE *out)
{
    medium terminal = {width_of, terminal_width(out), .gap = 2, .interval_scale = 1};
    g_auto(grid) cells = grid_of(sheet, NULL);
    g_auto(layout) fit = layout_of(&cells, &terminal);
    print_prose(&terminal, sheet->title, out);
    print_prose(&terminal, sheet->caption->str, out);
    if (cells.common)
        print_prose(&terminal, cells.common, out);
    for (guint i = 0; i < fit.panels->len; i++)
        print_panel(&fit, fit.panels->pdata[i], out);
    for (guint i = 0; i < sheet->notes->len; i++) {
        fputs(i ? "" : "\n", out);
        print_prose(&terminal, sheet->notes->pdata[i], out);
    }
    if (sheet->hint)
        print_prose(&terminal, sheet->hint, out);
}
