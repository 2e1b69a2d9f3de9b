#include "layout.h"

/* In digits: text wraps to the first before other remedies are tried, and never below the second.
 */
enum { COMFORTABLE_TEXT = 22, NARROWEST_TEXT = 8 };

static int medium_measure(const medium *self, const char *text)
{
    int width = 0;
    for (const char *at = text; *at; at = g_utf8_next_char(at))
        width += self->width_of(g_utf8_get_char(at));
    return width;
}

/* Names such as org/model-7b break best after their punctuation. */
static const char *line_end(const medium *self, const char *text, int width)
{
    const char *blank = NULL, *joint = NULL;
    int used = 0;
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        blank = *at == ' ' && at > text ? at : blank;
        used += self->width_of(g_utf8_get_char(at));
        if (used > width && at > text)
            return blank ? blank : joint ? joint : at;
        joint = strchr("-/_]", *at) ? at + 1 : joint;
    }
    return text + strlen(text);
}

char **medium_wrap(const medium *self, const char *text, int width)
{
    GPtrArray *lines = g_ptr_array_new();
    do {
        const char *end = line_end(self, text, width);
        g_ptr_array_add(lines, g_strndup(text, end - text));
        text = end + strspn(end, " ");
    } while (*text);
    g_ptr_array_add(lines, NULL);
    return (char **)g_ptr_array_free(lines, FALSE);
}

static int digits(const layout *self, int count)
{
    return count * self->medium->width_of('0');
}

static int longest_word(const layout *self, const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", 0);
    int width = 0;
    for (char **word = words; *word; word++)
        width = MAX(width, medium_measure(self->medium, *word));
    return width;
}

/* A minus sign is as wide as a plus, unlike a hyphen. */
static int measure_number(const medium *where, const char *text)
{
    return *text == '-' ? where->width_of('+') + medium_measure(where, text + 1)
                        : medium_measure(where, text);
}

static column_widths measure_cells(const layout *self, const grid_column *column)
{
    const medium *where = self->medium;
    column_widths most = {.heading = medium_measure(where, column->heading)};
    most.wrapped_heading = MAX(longest_word(self, column->heading), most.heading * 2 / 5);
    for (const grid_cell *cell = column->cells; cell < column->cells + self->grid->rows; cell++) {
        int *width = cell->is_number ? &most.value : &most.words;
        *width =
            MAX(*width, (cell->is_number ? measure_number : medium_measure)(where, cell->value));
        most.low = MAX(most.low, measure_number(where, cell->low));
        most.high = MAX(most.high, measure_number(where, cell->high));
        if (*cell->mark)
            most.mark = MAX(most.mark, where->width_of(' ') + medium_measure(where, cell->mark));
    }
    if (column->has_intervals)
        most.interval =
            (int)(where->interval_scale * (most.low + most.high + medium_measure(where, "[, ]")));
    return most;
}

static int number_width(const layout *self, const column_widths *width)
{
    if (self->is_stacked || !width->interval)
        return MAX(width->value + width->mark, width->interval);
    return width->value + self->medium->width_of(' ') + width->interval + width->mark;
}

static void measure(layout *self)
{
    for (size_t i = 0; i < self->count; i++)
        self->widths[i] = measure_cells(self, &self->grid->columns[i]);
}

/* Words get at most `text_limit`. */
static void set_widths(layout *self, bool wraps_headings, int text_limit)
{
    for (column_widths *width = self->widths; width < self->widths + self->count; width++) {
        int heading = wraps_headings ? width->wrapped_heading : width->heading;
        int words = MIN(MAX(width->words, heading), text_limit);
        width->whole = MAX(words, number_width(self, width));
    }
}

static int span(const layout *self, size_t first, size_t end)
{
    int width = -self->medium->gap;
    for (size_t i = first; i < end; i++)
        width += self->widths[i].whole + self->medium->gap;
    return width;
}

/* Wraps text as little as it takes to fit. */
static bool squeeze(layout *self, int narrowest)
{
    size_t count = self->count;
    int room = self->medium->width, limit = MAX(room, narrowest);
    set_widths(self, true, limit);
    while (span(self, 0, count) > room && limit > narrowest) {
        int widest = 0;
        for (size_t i = 0; i < count; i++)
            widest = MAX(widest, self->widths[i].whole);
        limit = MAX(MIN(limit, widest) - digits(self, 1), narrowest);
        set_widths(self, true, limit);
    }
    return span(self, 0, count) <= room;
}

static bool holds_remarks(const grid *cells, size_t column, size_t most_filled)
{
    size_t filled = 0;
    for (size_t row = 0; row < cells->rows; row++)
        filled += *cells->columns[column].cells[row].value != '\0';
    return column > cells->labels && !cells->columns[column].is_numeric && filled <= most_filled;
}

static bool fits_whole(layout *self)
{
    int room = self->medium->width, comfortable = digits(self, COMFORTABLE_TEXT);
    measure(self);
    set_widths(self, false, G_MAXINT);
    if (span(self, 0, self->count) <= room || squeeze(self, comfortable))
        return true;
    while (holds_remarks(self->grid, self->count - 1, self->grid->rows / 2))
        self->count--;
    if (squeeze(self, comfortable))
        return true;
    size_t remarks = self->grid->count - self->count;
    grid_lift_constants(self->grid);
    self->count = self->grid->count - remarks;
    measure(self);
    if (squeeze(self, comfortable))
        return true;
    self->is_stacked = true;
    while (!squeeze(self, comfortable * 2 / 3)) {
        if (!holds_remarks(self->grid, self->count - 1, self->grid->rows - 1))
            return false;
        self->count--;
    }
    return true;
}

int layout_panel_width(const layout *self, const GArray *panel)
{
    int width = -self->medium->gap;
    for (guint i = 0; i < panel->len; i++)
        width += self->widths[g_array_index(panel, size_t, i)].whole + self->medium->gap;
    return width;
}

static void deal(layout *self, size_t labels, int room)
{
    g_ptr_array_set_size(self->panels, 0);
    GArray *panel = NULL;
    for (size_t i = labels; i < self->count; i++) {
        if (!panel ||
            layout_panel_width(self, panel) + self->medium->gap + self->widths[i].whole > room) {
            panel = g_array_new(FALSE, FALSE, sizeof(size_t));
            g_ptr_array_add(self->panels, panel);
            for (size_t label = 0; label < labels; label++)
                g_array_append_val(panel, label);
        }
        g_array_append_val(panel, i);
    }
}

/* Labels leave room for the widest other column; where they cannot, the last ones do not repeat. */
static void split(layout *self)
{
    const medium *where = self->medium;
    size_t labels = MIN(self->grid->labels, self->count - 1);
    for (int limit = COMFORTABLE_TEXT;; limit = MAX(limit - 1, NARROWEST_TEXT)) {
        set_widths(self, true, digits(self, limit));
        int widest = 0;
        for (size_t i = labels; i < self->count; i++)
            widest = MAX(widest, self->widths[i].whole);
        if (!labels || span(self, 0, labels) + where->gap + widest <= where->width)
            break;
        labels -= limit == NARROWEST_TEXT;
    }
    /* The narrowest panels that are no more in number share the columns evenly. */
    deal(self, labels, where->width);
    guint fewest = self->panels->len;
    int room = where->width;
    for (; room > 0 && self->panels->len == fewest; room--)
        deal(self, labels, room - 1);
    deal(self, labels, room + 1);
}

layout layout_of(grid *cells, const medium *where)
{
    layout self = {
        cells,        where, g_new0(column_widths, cells->count),
        cells->count, false, g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref)};
    if (fits_whole(&self))
        deal(&self, 0, G_MAXINT);
    else
        split(&self);
    return self;
}

void layout_clear(layout *self)
{
    g_free(self->widths);
    g_ptr_array_unref(self->panels);
}

static line_block new_block(void)
{
    return (line_block){g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev), 0};
}

/* Takes the lines. */
static void add_lines(line_block *block, char **lines)
{
    g_ptr_array_add(block->columns, lines);
    block->height = MAX(block->height, g_strv_length(lines));
}

line_block layout_headings(const layout *self, const GArray *panel)
{
    line_block block = new_block();
    for (guint i = 0; i < panel->len; i++) {
        size_t column = g_array_index(panel, size_t, i);
        add_lines(&block, medium_wrap(self->medium, self->grid->columns[column].heading,
                                      self->widths[column].whole));
    }
    for (guint i = 0; i < panel->len; i++) {
        g_autofree char **lines = block.columns->pdata[i];
        char **lowered = block.columns->pdata[i] = g_new0(char *, block.height + 1);
        guint blank = block.height - g_strv_length(lines);
        for (guint line = 0; line < block.height; line++)
            lowered[line] = line < blank ? g_strdup("") : lines[line - blank];
    }
    return block;
}

line_block layout_row(const layout *self, const GArray *panel, size_t row)
{
    line_block block = new_block();
    for (guint i = 0; i < panel->len; i++) {
        size_t column = g_array_index(panel, size_t, i);
        const grid_cell *cell = &self->grid->columns[column].cells[row];
        char *blanks[] = {"", self->is_stacked && *cell->low ? "" : NULL, NULL};
        add_lines(&block, cell->is_number
                              ? g_strdupv(blanks)
                              : medium_wrap(self->medium, cell->value, self->widths[column].whole));
    }
    return block;
}

char **layout_remarks(const layout *self, const GArray *panel, size_t row, int indent)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = self->count; i < self->grid->count; i++) {
        const grid_column *column = &self->grid->columns[i];
        if (*column->cells[row].value)
            g_string_append_printf(text, "%s%s: %s", text->len ? "; " : "", column->heading,
                                   column->cells[row].value);
    }
    if (!text->len || panel != self->panels->pdata[self->panels->len - 1])
        return g_new0(char *, 1);
    return medium_wrap(self->medium, text->str, layout_panel_width(self, panel) - indent);
}

const char *line_block_at(const line_block *self, guint column, guint line)
{
    char **lines = self->columns->pdata[column];
    return line < g_strv_length(lines) ? lines[line] : "";
}
