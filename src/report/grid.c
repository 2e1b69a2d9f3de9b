#include "grid.h"
#include "bluff/text.h"

static const struct {
    double scale;
    int decimals;
    bool is_signed;
} styles[] = {
    [BLUFF_AS_PERCENT] = {100, 1, false}, [BLUFF_AS_POINTS] = {100, 1, true},
    [BLUFF_AS_SCORE] = {1, 2, true},      [BLUFF_AS_SIGNED] = {1, 3, true},
    [BLUFF_AS_DECIMAL] = {1, 3, false},   [BLUFF_AS_FINE] = {1, 4, false},
    [BLUFF_AS_P_VALUE] = {1, 3, false},   [BLUFF_AS_WHOLE] = {1, 0, false},
};

static const char *keep(grid *self, const char *text)
{
    g_autofree char *safe = bluff_text_printable(text ? text : "", FALSE);
    g_autofree char *respelt = self->respell ? self->respell(safe) : NULL;
    return g_string_chunk_insert_const(self->texts, respelt ? respelt : safe);
}

static const char *rounded(grid *self, bluff_style style, double number)
{
    if (style == BLUFF_AS_P_VALUE && number < 0.001)
        return "<0.001";
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    /* A zero that came out just below, by rounding, is not negative. */
    number = fabs(number) < 1e-12 ? 0 : number;
    g_snprintf(text, sizeof text, styles[style].is_signed ? "%+.*f" : "%.*f",
               styles[style].decimals, number * styles[style].scale);
    return keep(self, text);
}

static grid_cell shown(grid *self, const sheet_cell *cell)
{
    bluff_estimate number = cell->number;
    grid_cell out = {"", "", "", keep(self, cell->mark), false};
    if (cell->type == CELL_TEXT || cell->text) {
        g_autofree char *words = g_strjoin(" ", cell->text ? cell->text : "", cell->mark, NULL);
        out.value = keep(self, words);
        out.mark = "";
    } else if (isnan(number.value)) {
        out.value = cell->type == CELL_FIGURE ? "-" : "";
        out.is_number = true;
    } else if (cell->type == CELL_FIGURE) {
        out.value = rounded(self, cell->style, number.value);
        out.is_number = true;
        if (!cell->hides_interval && !isnan(number.low) && !isnan(number.high)) {
            out.low = rounded(self, cell->style, number.low);
            out.high = rounded(self, cell->style, number.high);
        }
    } else {
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        bool is_whole = number.value == floor(number.value) && fabs(number.value) < 1e15;
        g_snprintf(text, sizeof text, is_whole ? "%.0f" : "%g", number.value);
        out.value = keep(self, text);
        out.is_number = true;
    }
    return out;
}

/* Finds a heading's column. A new one goes at `next`, after that of the cell before it. */
static guint place(grid *self, GArray *columns, const char *heading, guint next)
{
    for (guint i = 0; i < columns->len; i++)
        if (g_array_index(columns, grid_column, i).identity == heading)
            return i;
    grid_column column = {keep(self, heading), heading, .cells = g_new(grid_cell, self->rows)};
    for (size_t row = 0; row < self->rows; row++)
        column.cells[row] = (grid_cell){"", "", "", "", false};
    g_array_insert_val(columns, next, column);
    return next;
}

static void add_row(grid *self, GArray *columns, size_t row)
{
    const GArray *cells = g_array_index(self->sheet->rows, sheet_row, row).cells;
    for (guint i = 0, next = 0; i < cells->len; i++) {
        const sheet_cell *cell = &g_array_index(cells, sheet_cell, i);
        if (!cell->heading)
            continue;
        next = place(self, columns, cell->heading, next) + 1;
        grid_column *column = &g_array_index(columns, grid_column, next - 1);
        column->cells[row] = shown(self, cell);
        column->is_numeric |= cell->type != CELL_TEXT;
        column->has_figures |= cell->type == CELL_FIGURE;
        column->has_intervals |= *column->cells[row].low != '\0';
    }
}

static bool is_blank(const grid_column *column, size_t rows)
{
    for (size_t row = 0; row < rows; row++)
        if (*column->cells[row].value || *column->cells[row].mark)
            return false;
    return true;
}

grid grid_of(const bluff_sheet *sheet, char *(*respell)(const char *text))
{
    grid self = {sheet, sheet->rows->len, .texts = g_string_chunk_new(1024), .respell = respell};
    GArray *columns = g_array_new(FALSE, FALSE, sizeof(grid_column));
    for (size_t row = 0; row < self.rows; row++)
        add_row(&self, columns, row);
    for (guint i = columns->len; i-- > 0;)
        if (is_blank(&g_array_index(columns, grid_column, i), self.rows)) {
            g_free(g_array_index(columns, grid_column, i).cells);
            g_array_remove_index(columns, i);
        }
    self.count = columns->len;
    self.columns = (grid_column *)g_array_free(columns, FALSE);
    while (self.labels < self.count && !self.columns[self.labels].has_figures)
        self.labels++;
    if (self.labels == self.count)
        self.labels = MIN(self.count, 1);
    return self;
}

static bool is_constant(const grid_column *column, size_t rows)
{
    for (size_t row = 0; row < rows; row++)
        if (*column->cells[row].mark ||
            !g_str_equal(column->cells[row].value, column->cells->value))
            return false;
    return !column->has_figures && rows > 1;
}

void grid_lift_constants(grid *self)
{
    g_autoptr(GString) text = g_string_new(NULL);
    size_t kept = 1, labels = self->labels;
    for (size_t i = 1; i < self->count; i++) {
        grid_column column = self->columns[i];
        if (!is_constant(&column, self->rows)) {
            self->columns[kept++] = column;
            continue;
        }
        g_string_append_printf(text, "%s%s: %s", text->len ? "; " : "In every row, ",
                               column.heading, column.cells->value);
        self->labels -= i < labels;
        g_free(column.cells);
    }
    if (text->len) {
        self->count = kept;
        self->common = g_string_chunk_insert(self->texts, g_string_append_c(text, '.')->str);
    }
}

void grid_clear(grid *self)
{
    for (size_t i = 0; i < self->count; i++)
        g_free(self->columns[i].cells);
    g_free(self->columns);
    g_string_chunk_free(self->texts);
}
