#include "bluff/table.h"
#include "bluff/text.h"
#include <csv.h>
#include <unistd.h>

bluff_table bluff_table_open(FILE *out, bluff_format format)
{
    return (bluff_table){out, format, isatty(fileno(out)), 0,
                         g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev)};
}

static char *cell_text(const cJSON *value)
{
    if (cJSON_IsString(value))
        return g_strdup(value->valuestring);
    return cJSON_IsNull(value) ? g_strdup("") : bluff_json_print(value);
}

/* Apostrophes are skipped too, so that a reader can always take the added one off again. */
static bool is_like_formula(const char *text)
{
    const char *start = text + strspn(text, "' \t\r\n");
    return *start && strchr("=+-@", *start);
}

/* A spreadsheet would run text that starts like a formula, so that gets an apostrophe first. */
static void write_csv_cell(const bluff_table *self, const char *text, bool is_text)
{
    FILE *out = self->out;
    g_autofree char *shown = self->on_terminal ? bluff_text_printable(text, TRUE) : NULL;
    g_autofree char *safe =
        g_strconcat(is_text && is_like_formula(text) ? "'" : "", shown ? shown : text, NULL);
    if (strpbrk(safe, ",;\"\t\r\n"))
        csv_fwrite(out, safe, strlen(safe));
    else
        fputs(safe, out);
}

static void write_csv_line(const bluff_table *self, const cJSON *row, bool header)
{
    const cJSON *value;
    cJSON_ArrayForEach (value, row) {
        g_autofree char *text = header ? g_strdup(value->string) : cell_text(value);
        write_csv_cell(self, text, header || cJSON_IsString(value));
        fputc(value->next ? ',' : '\n', self->out);
    }
}

static char **text_line(const cJSON *row, bool header)
{
    char **cells = g_new0(char *, cJSON_GetArraySize(row) + 1), **next = cells;
    const cJSON *value;
    cJSON_ArrayForEach (value, row) {
        g_autofree char *text = header ? g_strdup(value->string) : cell_text(value);
        *next++ = bluff_text_printable(text, FALSE);
    }
    return cells;
}

void bluff_table_add(bluff_table *self, cJSON *row)
{
    bool first = self->rows++ == 0;
    if (self->format == BLUFF_FORMAT_TEXT) {
        if (first)
            g_ptr_array_add(self->lines, text_line(row, true));
        g_ptr_array_add(self->lines, text_line(row, false));
    } else if (self->format == BLUFF_FORMAT_CSV) {
        if (first)
            write_csv_line(self, row, true);
        write_csv_line(self, row, false);
    } else {
        g_autofree char *json = bluff_json_print(row);
        g_autofree char *line = bluff_text_printable_json(json);
        if (self->format == BLUFF_FORMAT_JSON)
            fprintf(self->out, "%s\n%s", first ? "[" : ",", line);
        else
            fprintf(self->out, "%s\n", line);
    }
    cJSON_Delete(row);
}

/* 0 for a column with no values. */
static size_t column_width(const GPtrArray *lines, size_t column)
{
    size_t width = 0;
    for (guint i = lines->len; i-- > 0 && (i > 0 || width);)
        width = MAX(width, bluff_text_width(((char **)lines->pdata[i])[column]));
    return width;
}

static void write_aligned(FILE *out, const GPtrArray *lines)
{
    size_t columns = g_strv_length(lines->pdata[0]);
    g_autofree size_t *widths = g_new(size_t, columns);
    for (size_t column = 0; column < columns; column++)
        widths[column] = column_width(lines, column);
    for (guint i = 0; i < lines->len; i++) {
        char **cells = lines->pdata[i];
        g_autoptr(GString) line = g_string_new(NULL);
        for (size_t column = 0; column < columns; column++)
            if (widths[column])
                g_string_append_printf(line, "%s%*s", cells[column],
                                       (int)(widths[column] - bluff_text_width(cells[column]) + 2),
                                       "");
        fprintf(out, "%s\n", g_strchomp(line->str));
    }
}

void bluff_table_close(bluff_table *self)
{
    if (self->lines->len)
        write_aligned(self->out, self->lines);
    if (self->format == BLUFF_FORMAT_JSON)
        fputs(self->rows ? "\n]\n" : "[]\n", self->out);
    g_ptr_array_unref(self->lines);
}

void bluff_print_labelled(FILE *out, const char *label, const char *text)
{
    g_autofree char *safe_label = bluff_text_printable(label, FALSE);
    g_autofree char *safe = bluff_text_printable(text, TRUE);
    fputs(safe_label, out);
    for (const char *at = safe; *at; at++)
        if (*at == '\n')
            fprintf(out, "\n%*s", (int)bluff_text_width(safe_label), "");
        else
            fputc(*at, out);
    fputc('\n', out);
}
