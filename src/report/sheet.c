#include "sheet_parts.h"

static void clear_cell(void *cell)
{
    cJSON_Delete(((sheet_cell *)cell)->json);
}

static void clear_row(void *row)
{
    g_array_unref(((sheet_row *)row)->cells);
}

static void free_sheet(void *sheet)
{
    bluff_sheet *self = sheet;
    g_free(self->title);
    g_string_free(self->caption, TRUE);
    g_ptr_array_unref(self->notes);
    cJSON_Delete(self->facts);
    g_array_unref(self->rows);
    g_string_chunk_free(self->texts);
    g_free(self);
}

GPtrArray *bluff_sheets_new(void)
{
    return g_ptr_array_new_with_free_func(free_sheet);
}

bluff_sheet *bluff_sheet_new(GPtrArray *sheets, const char *format, ...)
{
    bluff_sheet *self = g_new0(bluff_sheet, 1);
    va_list arguments;
    va_start(arguments, format);
    self->title = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    self->caption = g_string_new(NULL);
    self->notes = g_ptr_array_new_with_free_func(g_free);
    self->facts = cJSON_CreateObject();
    self->rows = g_array_new(FALSE, FALSE, sizeof(sheet_row));
    g_array_set_clear_func(self->rows, clear_row);
    self->texts = g_string_chunk_new(1024);
    g_ptr_array_add(sheets, self);
    return self;
}

void bluff_sheet_caption(bluff_sheet *self, const char *format, ...)
{
    if (self->caption->len)
        g_string_append_c(self->caption, ' ');
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(self->caption, format, arguments);
    va_end(arguments);
}

void bluff_sheet_note(bluff_sheet *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!g_ptr_array_find_with_equal_func(self->notes, note, g_str_equal, NULL))
        g_ptr_array_add(self->notes, g_steal_pointer(&note));
}

void bluff_sheet_fact(bluff_sheet *self, const char *key, cJSON *value)
{
    cJSON_AddItemToObject(self->facts, key, value ? value : cJSON_CreateNull());
}

void bluff_sheet_row(bluff_sheet *self)
{
    sheet_row row = {g_array_new(FALSE, FALSE, sizeof(sheet_cell)),
                     self->rule_is_due && self->rows->len};
    g_array_set_clear_func(row.cells, clear_cell);
    g_array_append_val(self->rows, row);
    self->rule_is_due = false;
}

void bluff_sheet_rule(bluff_sheet *self)
{
    self->rule_is_due = true;
}

static const char *keep(bluff_sheet *self, const char *text)
{
    return text ? g_string_chunk_insert_const(self->texts, text) : NULL;
}

void bluff_sheet_hint(bluff_sheet *self, const char *text)
{
    self->hint = keep(self, text);
}

static GArray *last_cells(const bluff_sheet *self)
{
    g_assert(self->rows->len);
    return g_array_index(self->rows, sheet_row, self->rows->len - 1).cells;
}

static sheet_cell *last_cell(const bluff_sheet *self)
{
    GArray *cells = last_cells(self);
    g_assert(cells->len);
    return &g_array_index(cells, sheet_cell, cells->len - 1);
}

static void add(bluff_sheet *self, const char *key, const char *heading, sheet_cell cell)
{
    cell.key = keep(self, key);
    cell.heading = keep(self, heading);
    cell.text = keep(self, cell.text);
    g_array_append_val(last_cells(self), cell);
}

void bluff_sheet_text(bluff_sheet *self, const char *key, const char *heading, const char *text)
{
    add(self, key, heading, (sheet_cell){CELL_TEXT, .text = text});
}

void bluff_sheet_count(bluff_sheet *self, const char *key, const char *heading, uint64_t count)
{
    add(self, key, heading, (sheet_cell){CELL_COUNT, .number = bluff_bare((double)count)});
}

void bluff_sheet_number(bluff_sheet *self, const char *key, const char *heading, double number)
{
    add(self, key, heading, (sheet_cell){CELL_NUMBER, .number = bluff_bare(number)});
}

void bluff_sheet_data(bluff_sheet *self, const char *key, cJSON *value)
{
    add(self, key, NULL, (sheet_cell){CELL_DATA, .json = value ? value : cJSON_CreateNull()});
}

void bluff_sheet_figure(bluff_sheet *self, const char *key, const char *heading, bluff_style style,
                        bluff_estimate estimate)
{
    add(self, key, heading, (sheet_cell){CELL_FIGURE, .style = style, .number = estimate});
}

void bluff_sheet_instead(bluff_sheet *self, const char *key, const char *heading, const char *why)
{
    add(self, key, heading, (sheet_cell){CELL_FIGURE, .text = why, .number = bluff_bare(NAN)});
}

void bluff_sheet_detail(bluff_sheet *self, const char *key, cJSON *value)
{
    sheet_cell *figure = last_cell(self);
    g_assert(figure->type == CELL_FIGURE);
    if (!figure->json)
        figure->json = cJSON_CreateObject();
    cJSON_AddItemToObject(figure->json, key, value ? value : cJSON_CreateNull());
}

void bluff_sheet_mark(bluff_sheet *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *mark = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    last_cell(self)->mark = keep(self, mark);
}

void bluff_sheet_hide_interval(bluff_sheet *self)
{
    last_cell(self)->hides_interval = true;
}

void bluff_sheets_print(const GPtrArray *sheets, const char *name, bluff_format format, FILE *out)
{
    if (format == BLUFF_FORMAT_LATEX) {
        sheets_print_latex(sheets, name, out);
    } else if (format == BLUFF_FORMAT_MARKDOWN) {
        for (guint i = 0; i < sheets->len; i++) {
            fputs(i ? "\n" : "", out);
            sheet_print_markdown(sheets->pdata[i], out);
        }
    } else if (format == BLUFF_FORMAT_TEXT) {
        for (guint i = 0; i < sheets->len; i++) {
            fputs(i ? "\n\n" : "", out);
            sheet_print_text(sheets->pdata[i], out);
        }
    } else {
        sheets_print_tidy(sheets, format, out);
    }
}
