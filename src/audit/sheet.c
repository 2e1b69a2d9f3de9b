/* Reading a labelled sheet back. Only its ids and labels are read, and those are ASCII, so it does
 * not matter what a spreadsheet has made of the other cells, nor which code page it saved in. */
#include "audit.h"
#include "bluff/file.h"
#include <csv.h>

typedef struct {
    GHashTable *labels;
    GPtrArray *cells;
    size_t row;
    bool has_header, ok;
    guint id_column, label_column;
    bluff_error *err;
} sheet;

static const char *cell_at(const sheet *self, guint column)
{
    return column < self->cells->len ? self->cells->pdata[column] : "";
}

static gboolean is_named(const void *cell, const void *name)
{
    return g_ascii_strcasecmp(cell, name) == 0;
}

static bool find_columns(sheet *self)
{
    guint id = 0, label = 0;
    if (!g_ptr_array_find_with_equal_func(self->cells, "id", is_named, &id) ||
        !g_ptr_array_find_with_equal_func(self->cells, "label", is_named, &label))
        return false;
    self->id_column = id;
    self->label_column = label;
    return self->has_header = true;
}

static bool take_row(sheet *self, bluff_error *err)
{
    const char *text = cell_at(self, self->label_column), *name = cell_at(self, self->id_column);
    bool is_header = (!self->has_header || is_named(text, "label")) && find_columns(self);
    if (is_header || !self->has_header || !*text)
        return true;
    uint64_t id = 0;
    int label = bluff_audit_label_parse(text);
    if (!bluff_audit_id_parse(name, &id))
        return bluff_refuse(err, "\"%.60s\" is no id of an audit; leave that column as it was",
                            name);
    if (label == BLUFF_UNLABELLED)
        return bluff_refuse(err,
                            "the label \"%.60s\" is unknown; write correct, wrong, abstained, "
                            "vacuous or unsure, or just the first letter",
                            text);
    void *earlier = NULL;
    if (g_hash_table_lookup_extended(self->labels, GSIZE_TO_POINTER(id), NULL, &earlier) &&
        GPOINTER_TO_INT(earlier) != label)
        return bluff_refuse(err, "%s has another label further up; keep one", name);
    g_hash_table_insert(self->labels, GSIZE_TO_POINTER(id), GINT_TO_POINTER(label));
    return true;
}

/* Spreadsheets leave marks and no-break spaces at the ends of cells. */
static void on_cell(void *text, size_t size, void *context)
{
    GString *cell = g_string_new_len(size ? text : "", (gssize)size);
    for (const char *const *blank = (const char *[]){"\xef\xbb\xbf", "\xc2\xa0", "\xa0", NULL};
         *blank && size < 100; blank++)
        g_string_replace(cell, *blank, " ", 0);
    g_ptr_array_add(((sheet *)context)->cells, g_strstrip(g_string_free(cell, FALSE)));
}

static void on_row(int terminator, void *context)
{
    (void)terminator;
    sheet *self = context;
    self->row += self->ok;
    self->ok = self->ok && take_row(self, self->err);
    g_ptr_array_set_size(self->cells, 0);
}

static void parse_with(sheet *self, const GString *bytes, char separator)
{
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, separator);
    csv_set_blk_size(&parser, bytes->len / 16 + 128);
    size_t mark = g_str_has_prefix(bytes->str, "\xef\xbb\xbf") ? 3 : 0;
    self->row = 0;
    csv_parse(&parser, bytes->str + mark, bytes->len - mark, on_cell, on_row, self);
    csv_fini(&parser, on_cell, on_row, self);
    csv_free(&parser);
}

GHashTable *audit_parse_sheet(GString *bytes, const char *name, bluff_error *err)
{
    bool is_wide =
        g_str_has_prefix(bytes->str, "\xff\xfe") || g_str_has_prefix(bytes->str, "\xfe\xff");
    if (is_wide && !bluff_file_decode_text(name, bytes, err))
        return NULL;
    g_autoptr(GHashTable) labels = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    sheet self = {labels, cells, .ok = true, .err = err};
    for (const char *separator = ",;\t|"; *separator && !self.has_header; separator++)
        parse_with(&self, bytes, *separator);
    if (!self.has_header)
        bluff_error_set(
            err, BLUFF_BAD_INPUT,
            "%s has no columns \"id\" and \"label\"; save the sheet as CSV, with its header", name);
    else if (!self.ok)
        bluff_error_prefix(err, "%s: row %zu", name, self.row);
    return self.has_header && self.ok ? g_steal_pointer(&labels) : NULL;
}
