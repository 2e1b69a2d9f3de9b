/* A sheet as LaTeX floats that need only booktabs. The layout is worked out here, for the narrowest
 * common page (the article class's 345 by 550 points), because a scaled table cannot be read and
 * longtable fails in two columns. */
#include "latex_text.h"
#include "layout.h"
#include "shorten.h"

/* A digit in \footnotesize is 4.25 points, or 10 units, wide. Widths leave out the outer margins.
 */
enum { PAGE_WIDTH = 790, COLUMN_WIDTH = 480, GAP = 19, INDENT = 20 };
/* Heights are in points. A frame is a tabular's rules and the space around it. */
enum { PAGE_HEIGHT = 520, CAPTION_LINE = 12, ROW_LINE = 10, NOTE_LINE = 8, FRAME = 24, SPACE = 5 };
enum { LONGEST_CELL = 120, LONGEST_PROSE = 12 * PAGE_WIDTH, FLOATS_BETWEEN_FLUSHES = 12 };

/* The second is for a table that would otherwise be split. Its digits are 4 points wide. */
static const medium page = {latex_width_of, PAGE_WIDTH, GAP, .interval_scale = 0.91};
static const medium tight_page = {latex_width_of, PAGE_WIDTH * 16 / 15, 13, .interval_scale = 0.97};

typedef struct {
    const layout *fit;
    const char *label, *environment;
    char **caption; /* In pieces; those after the first go below, like notes. */
    FILE *out;
    int *floats;    /* So far, in all the table's sheets. */
    int height;     /* Of the open float. */
    bool is_at_top; /* Of a tabular. */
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
    if (line == 1 && fit->is_stacked) {
        fputs(has_tail(fit, column) ? "\\multicolumn{2}{r}{" : "", out);
        print_interval(cell, out);
        fputs(has_tail(fit, column) ? "}" : "", out);
        return;
    }
    if (line == 0)
        print_number(cell->value, out);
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

/* True if a row's first columns, up to this one, name what they did in the row above. */
static bool repeats(const grid *cells, size_t row, size_t column)
{
    bool is_same = row > 0 && !grid_has_rule(cells, row) && column + 1 < cells->labels;
    for (const grid_column *each = cells->columns; is_same && each <= cells->columns + column;
         each++)
        is_same =
            !each->is_numeric && g_str_equal(each->cells[row].value, each->cells[row - 1].value);
    return is_same;
}

static void print_words(const layout *fit, size_t column, const char *words, FILE *out)
{
    fputs(has_tail(fit, column) ? "\\multicolumn{2}{c}{" : "", out);
    latex_print(words, FALSE, out);
    fputs(has_tail(fit, column) ? "}" : "", out);
}

static void print_headings(typesetter *self, const GArray *panel)
{
    g_auto(line_block) block = layout_headings(self->fit, panel);
    for (guint line = 0; line < block.height; line++)
        for (guint i = 0; i < panel->len; i++) {
            print_words(self->fit, g_array_index(panel, size_t, i), line_block_at(&block, i, line),
                        self->out);
            fputs(i + 1 < panel->len ? " & " : " \\\\\n", self->out);
        }
    self->height += ROW_LINE * (int)block.height;
}

/* A row's lines are set closer to each other than to the next row. */
static void print_row(const typesetter *self, const GArray *panel, const line_block *block,
                      size_t row, bool has_remarks)
{
    const grid *cells = self->fit->grid;
    for (guint line = 0; line < block->height; line++) {
        for (guint i = 0; i < panel->len; i++) {
            size_t column = g_array_index(panel, size_t, i);
            const grid_cell *cell = &cells->columns[column].cells[row];
            bool is_implied = !self->is_at_top && repeats(cells, row, column);
            fputs(i ? " & " : "", self->out);
            if (cell->is_number)
                print_figure(self->fit, column, cell, line, self->out);
            else
                print_words(self->fit, column, is_implied ? "" : line_block_at(block, i, line),
                            self->out);
        }
        const char *inner = self->fit->medium == &page ? "[-1pt]" : "";
        const char *space = line + 1 < block->height || has_remarks ? inner : line ? "[2pt]" : "";
        fprintf(self->out, " \\\\%s\n", space);
    }
}

static void print_remarks(const typesetter *self, const GArray *panel, char **lines)
{
    guint span = panel->len;
    for (guint i = 0; i < panel->len; i++)
        span += has_tail(self->fit, g_array_index(panel, size_t, i));
    for (; *lines; lines++) {
        fprintf(self->out, "\\multicolumn{%u}{r}{\\scriptsize ", span);
        latex_print(*lines, FALSE, self->out);
        fputs(lines[1] ? "} \\\\\n" : "} \\\\[2pt]\n", self->out);
    }
}

/* Of spelt text whose lines are `leading` high. Its type is about as much wider as it is higher. */
static int prose_height(const typesetter *self, const char *text, int leading)
{
    int room = strchr(self->environment, '*') ? PAGE_WIDTH : COLUMN_WIDTH;
    g_auto(GStrv) lines = medium_wrap(&page, text, room * (ROW_LINE + 1) / (leading + 3));
    return leading * (int)g_strv_length(lines);
}

static void open_float(typesetter *self, bool is_first)
{
    const bluff_sheet *sheet = self->fit->grid->sheet;
    /* LaTeX holds only so many floats that wait for a page. */
    if (++*self->floats % FLOATS_BETWEEN_FLUSHES == 0)
        fputs("\\clearpage\n", self->out);
    fprintf(self->out, "\\begin{%s}[tp]\n\\centering\n", self->environment);
    self->height = 2 * CAPTION_LINE;
    if (is_first) {
        g_autofree char *title = cell_text(sheet->title);
        print_prose("\\caption[{", title, "}]", self->out);
        print_prose("{", self->caption[0], "}\n", self->out);
        fprintf(self->out, "\\label{%s}\n", self->label);
        self->height += prose_height(self, self->caption[0], CAPTION_LINE);
    } else {
        fprintf(self->out, "\\tablename~\\ref{%s}, continued.\\par\n", self->label);
    }
    fputs(self->fit->medium == &page ? "\\footnotesize\\setlength{\\tabcolsep}{4pt}\n"
                                     : "\\scriptsize\\setlength{\\tabcolsep}{2.5pt}\n",
          self->out);
}

static void close_float(const typesetter *self)
{
    fprintf(self->out, "\\end{%s}\n", self->environment);
}

static void open_tabular(typesetter *self, const GArray *panel)
{
    fputs("\\medskip\n\\begin{tabular}{", self->out);
    for (guint i = 0; i < panel->len; i++) {
        size_t column = g_array_index(panel, size_t, i);
        fputs(self->fit->grid->columns[column].is_numeric ? "r" : "l", self->out);
        fputs(has_tail(self->fit, column) ? "@{\\ }l" : "", self->out);
    }
    fputs("}\n\\toprule\n", self->out);
    print_headings(self, panel);
    fputs("\\midrule\n", self->out);
    self->height += FRAME;
    self->is_at_top = true;
}

static void close_tabular(const typesetter *self)
{
    fputs("\\bottomrule\n\\end{tabular}\\par\n", self->out);
}

static bool starts_group(const grid *cells, size_t row)
{
    bool is_grouped =
        repeats(cells, row - 1, 0) || (row + 1 < cells->rows && repeats(cells, row + 1, 0));
    return grid_has_rule(cells, row) || (is_grouped && !repeats(cells, row, 0));
}

/* The last row needs `room_after` too, so that no float holds notes alone. */
static void print_panel(typesetter *self, const GArray *panel, int room_after)
{
    open_tabular(self, panel);
    for (size_t row = 0; row < self->fit->grid->rows; row++) {
        g_auto(line_block) block = layout_row(self->fit, panel, row);
        g_auto(GStrv) remarks = layout_remarks(self->fit, panel, row, INDENT);
        int height = ROW_LINE * (int)(block.height + g_strv_length(remarks));
        int needed = height + (row + 1 == self->fit->grid->rows ? room_after : 0);
        if (row && self->height + needed > PAGE_HEIGHT) {
            close_tabular(self);
            close_float(self);
            open_float(self, false);
            open_tabular(self, panel);
        } else if (row && starts_group(self->fit->grid, row)) {
            fputs("\\addlinespace\n", self->out);
            self->height += SPACE;
        }
        print_row(self, panel, &block, row, *remarks != NULL);
        print_remarks(self, panel, remarks);
        self->height += height;
        self->is_at_top = false;
    }
    close_tabular(self);
}

static void make_room(typesetter *self, int height)
{
    if (self->height + height <= PAGE_HEIGHT)
        return;
    close_float(self);
    open_float(self, false);
}

static void print_pieces(typesetter *self, char **pieces)
{
    for (; *pieces; pieces++) {
        int height = prose_height(self, *pieces, NOTE_LINE);
        make_room(self, height);
        print_prose("{\\raggedright\\scriptsize ", *pieces, "\\par}\n", self->out);
        self->height += height;
    }
}

/* Of as many notes as should stay with the last row. */
static int notes_height(const typesetter *self)
{
    const GPtrArray *notes = self->fit->grid->sheet->notes;
    int height = 0;
    for (guint i = 0; i < notes->len && height < PAGE_HEIGHT / 4; i++) {
        g_autofree char *spelt = latex_spell(notes->pdata[i]);
        height += prose_height(self, spelt, NOTE_LINE);
    }
    return MIN(height, PAGE_HEIGHT / 4);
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

static layout best_layout(grid *cells)
{
    layout usual = layout_of(cells, &page), tight = layout_of(cells, &tight_page);
    bool is_tight = tight.panels->len < usual.panels->len;
    layout_clear(is_tight ? &usual : &tight);
    return is_tight ? tight : usual;
}

static void print_sheet(const bluff_sheet *sheet, typesetter self)
{
    g_auto(grid) cells = grid_of(sheet, cell_text);
    if (!cells.count) {
        print_paragraph(sheet, self.out);
        return;
    }
    g_auto(layout) fit = best_layout(&cells);
    bool is_narrow = fit.medium == &page && fit.panels->len == 1 &&
                     layout_panel_width(&fit, fit.panels->pdata[0]) <= COLUMN_WIDTH;
    g_autofree char *whole = g_strdup_printf("%s. %s %s", sheet->title, sheet->caption->str,
                                             cells.common ? cells.common : "");
    g_auto(GStrv) caption = pieces_of(g_strchomp(whole));
    self.caption = caption;
    self.fit = &fit;
    self.environment = is_narrow ? "table" : "table*";
    open_float(&self, true);
    for (guint i = 0; i < fit.panels->len; i++) {
        int room_after = i + 1 == fit.panels->len ? notes_height(&self) : 0;
        if (i)
            make_room(&self,
                      FRAME + ROW_LINE * ((int)cells.rows * (1 + fit.is_stacked) + 3) + room_after);
        print_panel(&self, fit.panels->pdata[i], room_after);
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
