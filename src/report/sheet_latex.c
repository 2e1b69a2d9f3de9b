/* A sheet as LaTeX floats that need only booktabs. The layout is worked out here, for the narrowest
 * common page (the article class's 345 by 550 points), because a scaled table cannot be read and
 * longtable fails in two columns. */
#include "latex_text.h"
#include "layout.h"
#include "shorten.h"

/* A digit in \footnotesize is 4.25 points, or 10 units, wide; a line is 9.5 points high. */
enum { PAGE_WIDTH = 800, COLUMN_WIDTH = 490, GAP = 19, PAGE_LINES = 48 };
enum { LONGEST_CELL = 120, LONGEST_PROSE = 12 * PAGE_WIDTH, FLOATS_BETWEEN_FLUSHES = 12 };

static const medium page = {latex_width_of, PAGE_WIDTH, GAP, .interval_scale = 0.94};

typedef struct {
    const layout *fit;
    const char *label, *environment;
    char **caption; /* In pieces; those after the first go below, like notes. */
    FILE *out;
    int *floats; /* So far, in all the table's sheets. */
    int lines;   /* In the open float. */
} typesetter;

static char *cell_text(const char *text)
{
    g_autofree char *spelt = latex_spell(text);
    return shorten(spelt, LONGEST_CELL);
}

/* Spelt pieces, each of which fits in a float. For g_strfreev. */
static char **pieces_of(const char *text)
{
    g_autofree char *spelt = latex_spell(text);
    return medium_wrap(&page, spelt, LONGEST_PROSE);
}

static void print_prose(const char *before, const char *text, const char *after, FILE *out)
{
    g_autofree char *spelt = latex_spell(text);
    fputs(before, out);
    latex_print(spelt, TRUE, out);
    fputs(after, out);
}

static int prose_lines(const char *text, int width)
{
    g_autofree char *spelt = latex_spell(text);
    return 1 + medium_measure(&page, spelt) * 11 / 10 / width;
}

/* A true minus sign, in math mode. */
static void print_number(const char *number, FILE *out)
{
    if (strcmp(number, "-") == 0)
        fputs("--", out);
    else if (*number && strchr("+-<", *number))
        fprintf(out, "${%c}$%s", *number, number + 1);
    else
        fputs(number, out);
}

static void print_interval(const grid_cell *cell, FILE *out)
{
    if (!*cell->low)
        return;
    fputs("{\\scriptsize[", out);
    print_number(cell->low, out);
    fputs(",\\,", out);
    print_number(cell->high, out);
    fputs("]}", out);
}

/* What follows a value has a tabular column of its own, so that the values line up. */
static bool has_tail(const layout *fit, size_t column)
{
    return fit->widths[column].mark || (fit->widths[column].interval && !fit->is_stacked);
}

static void print_figure(const layout *fit, size_t column, const grid_cell *cell, guint line,
                         FILE *out)
{
    if (line == 0)
        print_number(cell->value, out);
    else if (line == 1 && fit->is_stacked)
        print_interval(cell, out);
    if (!has_tail(fit, column))
        return;
    fputs(" & ", out);
    if (line == 0 && !fit->is_stacked)
        print_interval(cell, out);
    if (line == 0 && *cell->mark) {
        fputs(*cell->low && !fit->is_stacked ? " " : "", out);
        latex_print(cell->mark, FALSE, out);
    }
}

/* `row` is NULL for the headings. */
static void print_block(typesetter *self, const GArray *panel, const line_block *block,
                        const size_t *row)
{
    for (guint line = 0; line < block->height; line++) {
        for (guint i = 0; i < panel->len; i++) {
            size_t column = g_array_index(panel, size_t, i);
            const grid_cell *cell = row ? &self->fit->grid->columns[column].cells[*row] : NULL;
            fputs(i ? " & " : "", self->out);
            if (cell && cell->is_number) {
                print_figure(self->fit, column, cell, line, self->out);
                continue;
            }
            fputs(has_tail(self->fit, column) ? "\\multicolumn{2}{c}{" : "", self->out);
            latex_print(line_block_at(block, i, line), FALSE, self->out);
            fputs(has_tail(self->fit, column) ? "}" : "", self->out);
        }
        fputs(" \\\\\n", self->out);
    }
    self->lines += (int)block->height;
}

static int width_of_prose(const typesetter *self)
{
    return strchr(self->environment, '*') ? PAGE_WIDTH : COLUMN_WIDTH;
}

static void open_float(typesetter *self, bool is_first)
{
    const bluff_sheet *sheet = self->fit->grid->sheet;
    /* LaTeX holds only so many floats that wait for a page. */
    if (++*self->floats % FLOATS_BETWEEN_FLUSHES == 0)
        fputs("\\clearpage\n", self->out);
    fprintf(self->out, "\\begin{%s}[tp]\n\\centering\n", self->environment);
    self->lines = 2;
    if (is_first) {
        g_autofree char *title = cell_text(sheet->title);
        print_prose("\\caption[{", title, "}]", self->out);
        print_prose("{", self->caption[0], "}\n", self->out);
        fprintf(self->out, "\\label{%s}\n", self->label);
        /* A caption's type is a quarter larger each way. */
        self->lines += prose_lines(self->caption[0], width_of_prose(self)) * 8 / 5;
    } else {
        fprintf(self->out, "\\tablename~\\ref{%s}, continued.\\par\n", self->label);
    }
    fputs("\\footnotesize\\setlength{\\tabcolsep}{4pt}\n", self->out);
}

static void close_float(const typesetter *self)
{
    fprintf(self->out, "\\end{%s}\n", self->environment);
}

static void open_tabular(typesetter *self, const GArray *panel)
{
    fputs("\\medskip\n\\begin{tabular}{@{}", self->out);
    for (guint i = 0; i < panel->len; i++) {
        size_t column = g_array_index(panel, size_t, i);
        fputs(self->fit->grid->columns[column].is_numeric ? "r" : "l", self->out);
        fputs(has_tail(self->fit, column) ? "@{\\ }l" : "", self->out);
    }
    fputs("@{}}\n\\toprule\n", self->out);
    g_auto(line_block) headings = layout_headings(self->fit, panel);
    print_block(self, panel, &headings, NULL);
    fputs("\\midrule\n", self->out);
    self->lines += 2;
}

static void close_tabular(const typesetter *self)
{
    fputs("\\bottomrule\n\\end{tabular}\\par\n", self->out);
}

static void print_panel(typesetter *self, const GArray *panel)
{
    open_tabular(self, panel);
    for (size_t row = 0; row < self->fit->grid->rows; row++) {
        g_auto(line_block) block = layout_row(self->fit, panel, row);
        if (row && self->lines + (int)block.height > PAGE_LINES) {
            close_tabular(self);
            close_float(self);
            open_float(self, false);
            open_tabular(self, panel);
        } else if (grid_has_rule(self->fit->grid, row)) {
            fputs("\\addlinespace\n", self->out);
            self->lines++;
        }
        print_block(self, panel, &block, &row);
    }
    close_tabular(self);
}

static void make_room(typesetter *self, int lines)
{
    if (self->lines + lines <= PAGE_LINES)
        return;
    close_float(self);
    open_float(self, false);
}

static void print_pieces(typesetter *self, char **pieces)
{
    for (; *pieces; pieces++) {
        int lines = prose_lines(*pieces, width_of_prose(self));
        make_room(self, lines);
        print_prose("{\\raggedright\\scriptsize ", *pieces, "\\par}\n", self->out);
        self->lines += lines;
    }
}

static void print_notes(typesetter *self)
{
    const GPtrArray *notes = self->fit->grid->sheet->notes;
    fputs("\\smallskip\n", self->out);
    print_pieces(self, self->caption + 1);
    for (guint i = 0; i < notes->len; i++) {
        g_auto(GStrv) pieces = pieces_of(notes->pdata[i]);
        print_pieces(self, pieces);
    }
}

static void print_paragraph(const bluff_sheet *sheet, FILE *out)
{
    print_prose("\\paragraph{", sheet->title, ".}\n", out);
    print_prose("\\begingroup\\sloppy ", sheet->caption->str, "\\par\\endgroup\n", out);
    for (guint i = 0; i < sheet->notes->len; i++)
        print_prose("{\\sloppy ", sheet->notes->pdata[i], "\\par}\n", out);
}

static void print_sheet(const bluff_sheet *sheet, typesetter self)
{
    g_auto(grid) cells = grid_of(sheet, cell_text);
    if (!cells.count) {
        print_paragraph(sheet, self.out);
        return;
    }
    g_auto(layout) fit = layout_of(&cells, &page);
    bool is_narrow =
        fit.panels->len == 1 && layout_panel_width(&fit, fit.panels->pdata[0]) <= COLUMN_WIDTH;
    g_autofree char *whole = g_strdup_printf("%s. %s", sheet->title, sheet->caption->str);
    g_auto(GStrv) caption = pieces_of(whole);
    self.caption = caption;
    self.fit = &fit;
    self.environment = is_narrow ? "table" : "table*";
    open_float(&self, true);
    for (guint i = 0; i < fit.panels->len; i++) {
        if (i)
            make_room(&self, (int)MIN(cells.rows, PAGE_LINES) * (1 + fit.is_stacked) + 5);
        print_panel(&self, fit.panels->pdata[i]);
    }
    print_notes(&self);
    close_float(&self);
}

void sheets_print_latex(const GPtrArray *sheets, const char *name, FILE *out)
{
    int floats = 0;
    for (guint i = 0; i < sheets->len; i++) {
        g_autofree char *label =
            i ? g_strdup_printf("tab:%s-%u", name, i + 1) : g_strdup_printf("tab:%s", name);
        fputs(i ? "\n" : "% Needs \\usepackage{booktabs}.\n", out);
        print_sheet(sheets->pdata[i], (typesetter){.label = label, .out = out, .floats = &floats});
    }
}
