/* A sheet as GitHub's Markdown. */
#include "bluff/text.h"
#include "grid.h"

static bool is_markup(const char *start, const char *at)
{
    bool opens_block = at == start + strspn(start, "0123456789") && strchr("+-=.)", *at) &&
                       (at[1] == ' ' || at[1] == *at || !at[1]);
    bool starts_link = g_str_has_prefix(at, "://") || (*at == '.' && at > start && at[-1] == 'w');
    return strchr("\\`*_[]<>|&~$#@", *at) || opens_block || starts_link;
}

static char *escaped(const char *text)
{
    g_autofree char *safe = g_strstrip(bluff_text_printable(text, FALSE));
    GString *out = g_string_new(NULL);
    for (const char *at = safe; *at; at++) {
        if (is_markup(safe, at))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *at);
    }
    return g_string_free(out, FALSE);
}

static void print_escaped(const char *before, const char *text, const char *after, FILE *out)
{
    g_autofree char *safe = escaped(text);
    fprintf(out, "%s%s%s", before, safe, after);
}

static void print_cell(const grid_cell *cell, FILE *out)
{
    if (cell->is_number)
        fprintf(out, " %s%s", *cell->value == '<' ? "\\" : "", cell->value);
    else
        print_escaped(" ", cell->value, "", out);
    if (*cell->low)
        fprintf(out, " [%s, %s]", cell->low, cell->high);
    if (*cell->mark)
        print_escaped(" ", cell->mark, "", out);
    fputs(" |", out);
}

static void print_grid(const grid *cells, FILE *out)
{
    fputs("\n|", out);
    for (size_t i = 0; i < cells->count; i++)
        print_escaped(" ", cells->columns[i].heading, " |", out);
    fputs("\n|", out);
    for (size_t i = 0; i < cells->count; i++)
        fputs(cells->columns[i].is_numeric ? "--:|" : ":--|", out);
    for (size_t row = 0; row < cells->rows; row++) {
        fputs("\n|", out);
        for (size_t i = 0; i < cells->count; i++)
            print_cell(&cells->columns[i].cells[row], out);
    }
    fputc('\n', out);
}

void sheet_print_markdown(const bluff_sheet *sheet, FILE *out)
{
    g_auto(grid) cells = grid_of(sheet, NULL);
    print_escaped("### ", sheet->title, "\n", out);
    if (sheet->caption->len)
        print_escaped("\n", sheet->caption->str, "\n", out);
    if (cells.count)
        print_grid(&cells, out);
    for (guint i = 0; i < sheet->notes->len; i++)
        print_escaped(i ? "- " : "\n- ", sheet->notes->pdata[i], "\n", out);
}
