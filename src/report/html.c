#include "html.h"
#include "bluff/text.h"
#include "grid.h"
#include "shorten.h"

enum { LONGEST_CELL = 300 };

void html_text(GString *page, const char *before, const char *text, const char *after)
{
    g_autofree char *safe = bluff_text_printable(text, TRUE);
    g_autofree char *escaped = g_markup_escape_text(safe, -1);
    g_string_append_printf(page, "%s%s%s", before, escaped, after);
}

static char *cell_text(const char *text)
{
    return shorten(text, LONGEST_CELL);
}

static void add_number(GString *page, const char *before, const char *number)
{
    bool is_negative = *number == '-';
    g_string_append(page, before);
    html_text(page, is_negative ? "−" : "", number + is_negative, "");
}

static void add_cell(GString *page, const grid_column *column, const grid_cell *cell)
{
    if (!cell->is_number) {
        html_text(page, column->is_numeric ? "<td class=n>" : "<td>", cell->value, "");
        return;
    }
    add_number(page, "<td class=n>", cell->value);
    if (*cell->mark)
        html_text(page, " ", cell->mark, "");
    if (*cell->low) {
        add_number(page, "<small>[", cell->low);
        add_number(page, ", ", cell->high);
        g_string_append(page, "]</small>");
    }
}

static void add_grid(GString *page, const grid *cells, size_t rows)
{
    g_string_append(page, "<div class=scroll><table><thead><tr>");
    for (size_t i = 0; i < cells->count; i++)
        html_text(page, cells->columns[i].is_numeric ? "<th class=n>" : "<th>",
                  cells->columns[i].heading, "");
    g_string_append(page, "<tbody>\n");
    for (size_t row = 0; row < rows; row++) {
        g_string_append(page, grid_has_rule(cells, row) ? "<tr class=rule>" : "<tr>");
        for (size_t i = 0; i < cells->count; i++)
            add_cell(page, &cells->columns[i], &cells->columns[i].cells[row]);
        g_string_append_c(page, '\n');
    }
    g_string_append(page, "</table></div>\n");
    if (rows < cells->rows)
        g_string_append_printf(page,
                               "<p class=warning>These are the first %zu of %zu rows; the files in "
                               "tables/ have all.</p>\n",
                               rows, cells->rows);
}

size_t html_sheet(GString *page, const bluff_sheet *sheet, size_t most_rows)
{
    g_auto(grid) cells = grid_of(sheet, cell_text);
    size_t rows = MIN(cells.rows, most_rows);
    html_text(page, "<h3>", sheet->title, "</h3>\n");
    html_text(page, "<p>", sheet->caption->str, "</p>\n");
    if (cells.count)
        add_grid(page, &cells, rows);
    for (guint i = 0; i < sheet->notes->len; i++)
        html_text(page, "<p class=note>", sheet->notes->pdata[i], "</p>\n");
    if (sheet->hint)
        html_text(page, "<p class=note>", sheet->hint, "</p>\n");
    return rows;
}
