/* Question files from spreadsheets. Each row becomes an object of texts. */
#include "internal.h"
#include <csv.h>

enum { MAX_TITLE_LINES = 100, MAX_COLUMNS = 1000 };

typedef struct {
    bluff_set *set;
    GPtrArray *header; /* Empty until its row ends. */
    GPtrArray *cells;
    char separator;
    size_t line, row_line;
    bool ok;
    bluff_error *err;
} table;

static bool is_header(const bluff_set *set, const char *line, char separator)
{
    g_auto(GStrv) cells = g_strsplit(line, (char[]){separator, '\0'}, MAX_COLUMNS + 1);
    for (char **cell = cells; *cell && cells[1]; cell++)
        if (bluff_mapping_is_question(&set->mapping, g_strdelimit(*cell, "\"", ' ')))
            return true;
    return false;
}

/* The header is the first line that names the question, which also shows the separator. Titles and
 * Excel's "sep=" line come before it. */
static const char *find_header(table *csv, const char *text)
{
    for (csv->line = 1; *text && csv->line <= MAX_TITLE_LINES; csv->line++) {
        size_t size = strcspn(text, "\r\n");
        g_autofree char *line = g_strndup(text, size);
        for (const char *separator = ",;\t|"; *separator; separator++)
            if (is_header(csv->set, line, *separator)) {
                csv->separator = *separator;
                return text;
            }
        text += size + (text[size] != '\0');
    }
    return NULL;
}

static const char *cell_at(const GPtrArray *cells, size_t column)
{
    return column < cells->len ? cells->pdata[column] : "";
}

static bool fill_row(const table *csv, cJSON *row, bluff_error *err)
{
    /* Even if the last cells are blank: a stray separator may have pushed them there. */
    if (csv->cells->len > csv->header->len)
        return bluff_refuse(err,
                            "this row has %u cells but the header has %u; put double quotes around "
                            "a cell that contains '%s', or remove the extra ones",
                            csv->cells->len, csv->header->len,
                            csv->separator == '\t' ? "\\t" : (char[]){csv->separator, '\0'});
    for (size_t column = 0; column < csv->header->len; column++) {
        const char *name = cell_at(csv->header, column), *cell = cell_at(csv->cells, column);
        /* pandas and R write row numbers in a first column that has no name. */
        if (!*name && *cell && column > 0)
            return bluff_refuse(err,
                                "column %zu holds \"%.60s\" but has no name; name it in the header",
                                column + 1, cell);
        if (*name)
            cJSON_AddStringToObject(row, name, cell);
    }
    return true;
}

static bool take_header(table *csv, bluff_error *err)
{
    g_autoptr(cJSON) names = cJSON_CreateObject();
    for (size_t column = 0; column < csv->cells->len; column++) {
        const char *name = cell_at(csv->cells, column);
        g_ptr_array_add(csv->header, g_strdup(name));
        if (*name)
            cJSON_AddNullToObject(names, name);
    }
    /* Under a mapping, columns such as "answer" and "answers" may both be set aside. */
    const char *repeated = bluff_json_repeated_key(names);
    if (repeated)
        return bluff_refuse(err, "two columns are named \"%s\"; remove or rename one", repeated);
    return csv->set->mapping.is_given || bluff_fields_check(names, err);
}

/* Files that were joined end to end repeat their header. */
static bool is_blank_or_header(const table *csv)
{
    bool blank = true, header = csv->cells->len == csv->header->len;
    for (size_t column = 0; column < csv->cells->len; column++) {
        const char *cell = cell_at(csv->cells, column);
        blank = blank && !*cell;
        cell += g_str_has_prefix(cell, "\xef\xbb\xbf") ? 3 : 0;
        header = header && g_str_equal(cell, cell_at(csv->header, column));
    }
    return blank || header;
}

static bool take_row(table *csv, bluff_error *err)
{
    if (is_blank_or_header(csv))
        return true;
    bool is_first = csv->header->len == 0;
    g_autoptr(cJSON) row = cJSON_CreateObject();
    if (!(is_first ? take_header(csv, err) : fill_row(csv, row, err)))
        return bluff_fail_in(err, "%s:%zu", csv->set->name, csv->row_line);
    return is_first || bluff_set_add(csv->set, row, csv->row_line, err);
}

static void on_cell(void *text, size_t size, void *context)
{
    table *csv = context;
    if (csv->ok && csv->cells->len == MAX_COLUMNS)
        csv->ok =
            bluff_refuse(csv->err, "%s:%zu: this row is over the limit of %d columns; remove some",
                         csv->set->name, csv->row_line, MAX_COLUMNS);
    if (!csv->ok)
        return;
    g_autofree char *cell = g_strndup(size ? text : "", size);
    g_ptr_array_add(csv->cells, bluff_trimmed(cell));
}

static void on_row(int terminator, void *context)
{
    (void)terminator;
    table *csv = context;
    csv->ok = csv->ok && take_row(csv, csv->err);
    g_ptr_array_set_size(csv->cells, 0);
    csv->row_line = csv->line + 1;
}

/* Strict parsing is what notices a quote that swallows rows, but it also refuses the harmless
 * quotes in `Who wrote "Emma"?`. So each quote is fed alone, strictly only inside a quoted cell. */
static bool feed(table *csv, struct csv_parser *parser, const char *text)
{
    for (size_t size; *text && csv->ok; text += size) {
        size = MAX(strcspn(text, "\"\r\n"), 1);
        bool is_literal = *text == '"' && !parser->quoted;
        csv_set_opts(parser, CSV_REPALL_NL | CSV_STRICT_FINI | (is_literal ? 0 : CSV_STRICT));
        if (csv_parse(parser, text, size, on_cell, on_row, csv) != size)
            return false;
        csv->line += *text == '\n' || *text == '\r';
    }
    return !csv->ok || csv_fini(parser, on_cell, on_row, csv) == 0;
}

bool bluff_read_csv(bluff_set *set, const char *text, bluff_error *err)
{
    g_autoptr(GPtrArray) header = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    table csv = {.set = set, .header = header, .cells = cells, .ok = true, .err = err};
    if (!(text = find_header(&csv, text)))
        return bluff_refuse(err,
                            "%s has no header in its first %d lines; name the columns in a row "
                            "like question,answers (separated by commas, semicolons or tabs), or "
                            "say in the task's \"fields\" which column holds the question",
                            set->name, MAX_TITLE_LINES);
    csv.row_line = csv.line;
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, csv.separator);
    /* Its buffer grows by this fixed step, so a small one would make a long cell quadratic. */
    csv_set_blk_size(&parser, strlen(text) / 16 + 128);
    bool well_quoted = feed(&csv, &parser, text);
    csv_free(&parser);
    if (!well_quoted)
        return bluff_refuse(err,
                            "%s:%zu: a quote that opens a cell in this row is not closed at the "
                            "cell's end; close it, and write a quote inside the cell as \"\"",
                            set->name, csv.row_line);
    return csv.ok;
}
