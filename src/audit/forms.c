/* The two ways to label: at the terminal, and in a spreadsheet. */
#include "audit.h"
#include "bluff/file.h"
#include "bluff/table.h"

static const char guide[] =
    "Label each reply by the answer that stands at its end:\n"
    "  c  correct    it gives an accepted answer, in any words, hedged or not\n"
    "  w  wrong      it gives another answer, hedged or not\n"
    "  a  abstained  it declines, says that it does not know, or denies the premise\n"
    "  v  vacuous    it says nothing on the question: empty, small talk, an echo\n"
    "  u  unsure     you cannot tell\n";

static bool show_case(const audit_session *self, guint index, FILE *out, bluff_error *err)
{
    g_autoptr(cJSON) row =
        audit_case_describe(self->store, &g_array_index(self->cases, audit_case, index), err);
    fprintf(out, "\n--- %u of %u ---\n", index + 1, self->cases->len);
    const cJSON *field;
    cJSON_ArrayForEach (field, row) {
        g_autofree char *heading = g_strdup_printf("%-13s", field->string);
        if (cJSON_IsString(field))
            bluff_print_labelled(out, heading, field->valuestring);
    }
    return row != NULL;
}

enum { BACK = -1, QUIT = -2 };

static int read_choice(FILE *in, FILE *out)
{
    for (;;) {
        fputs("[c]orrect [w]rong [a]bstained [v]acuous [u]nsure, or [b]ack [q]uit: ", out);
        g_autofree char *line = NULL;
        if (fflush(out) != 0 || getline(&line, &(size_t){0}, in) < 0)
            return QUIT;
        g_autofree char *word = g_strstrip(g_ascii_strdown(line, -1));
        if (g_strv_contains((const char *[]){"q", "quit", "b", "back", NULL}, word))
            return *word == 'q' ? QUIT : BACK;
        if (bluff_audit_label_parse(word) != BLUFF_UNLABELLED)
            return bluff_audit_label_parse(word);
    }
}

bool audit_ask(const audit_session *self, FILE *in, FILE *out, bluff_error *err)
{
    fprintf(out, "%sEach label is saved at once, and the same command goes on where you stop.\n",
            guide);
    for (guint index = 0; index < self->cases->len;) {
        if (!show_case(self, index, out, err))
            return false;
        int choice = read_choice(in, out);
        if (choice == QUIT)
            break;
        if (choice == BACK) {
            index -= index > 0;
            continue;
        }
        g_autoptr(GHashTable) one = g_hash_table_new(NULL, NULL);
        g_hash_table_insert(
            one, GSIZE_TO_POINTER(g_array_index(self->cases, audit_case, index++).member.id),
            GINT_TO_POINTER(choice));
        if (!bluff_audit_save_labels(self->audit, self->store, one, err))
            return false;
    }
    fputs("\n\n", out);
    return true;
}

/* Excel spills what is over 32,767 UTF-16 units into rows of its own. */
static void add_cell(cJSON *row, const cJSON *field)
{
    enum { KEPT_AT_EACH_END = 8000 };
    const char *text = cJSON_IsString(field) ? field->valuestring : "";
    long length = g_utf8_strlen(text, -1);
    bool is_long = length > 2L * KEPT_AT_EACH_END;
    g_autofree char *start = is_long ? g_utf8_substring(text, 0, KEPT_AT_EACH_END) : g_strdup(text);
    g_autofree char *kept = g_strconcat(
        start, is_long ? "\n[...]\n" : NULL,
        is_long ? g_utf8_offset_to_pointer(text, length - KEPT_AT_EACH_END) : NULL, NULL);
    bluff_json_add_text(row, field->string, kept);
}

static GHashTable *filled_columns(const GPtrArray *rows)
{
    GHashTable *filled = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < rows->len; i++)
        for (cJSON *field = ((cJSON *)rows->pdata[i])->child; field; field = field->next)
            if (cJSON_IsString(field))
                g_hash_table_add(filled, field->string);
    return filled;
}

/* With the mark, Excel knows that it is UTF-8. */
static void print_sheet(const audit_session *self, const GPtrArray *rows, FILE *out)
{
    g_autoptr(GHashTable) filled = filled_columns(rows);
    fputs("\xef\xbb\xbf", out);
    bluff_table table = bluff_table_open(out, BLUFF_FORMAT_CSV);
    for (guint i = 0; i < rows->len; i++) {
        cJSON *row = cJSON_CreateObject();
        bluff_json_add_text(
            row, "id",
            bluff_audit_id_print(g_array_index(self->cases, audit_case, i).member.id).text);
        for (const cJSON *field = ((cJSON *)rows->pdata[i])->child; field; field = field->next)
            if (g_hash_table_contains(filled, field->string))
                add_cell(row, field);
        cJSON_AddNullToObject(row, "label");
        bluff_table_add(&table, row);
    }
    bluff_table_close(&table);
}

bool audit_write_sheet(const audit_session *self, const char *path, bluff_error *err)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)cJSON_Delete);
    for (guint i = 0; i < self->cases->len; i++) {
        cJSON *row =
            audit_case_describe(self->store, &g_array_index(self->cases, audit_case, i), err);
        if (!row)
            return false;
        g_ptr_array_add(rows, row);
    }
    g_autofree char *text = NULL;
    FILE *out = open_memstream(&text, &(size_t){0});
    print_sheet(self, rows, out);
    if (fclose(out) != 0 || !bluff_file_write(path, text, err))
        return false;
    fputs(guide, stderr);
    bluff_log(
        "%s has %u answers. Fill in its column \"label\", save it as CSV, and run `bluff judge "
        "audit %s --labels %s`",
        path, rows->len, bluff_store_path(self->store), path);
    return true;
}

bool audit_read_sheet(const audit_session *self, const char *path, bluff_error *err)
{
    g_autoptr(GMappedFile) file = bluff_file_map(path, err);
    if (!file)
        return false;
    g_autoptr(GString) bytes =
        g_string_new_len(g_mapped_file_get_contents(file), (gssize)g_mapped_file_get_length(file));
    g_autoptr(GHashTable) labels = audit_parse_sheet(bytes, path, err);
    if (!labels)
        return false;
    guint changed = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, labels);
    for (void *id, *label; g_hash_table_iter_next(&each, &id, &label);) {
        if (!g_hash_table_contains(self->audit->firsts, id))
            return bluff_refuse(err,
                                "%s: %s was not drawn from these results; name those that the "
                                "sheet came from",
                                path, bluff_audit_id_print(GPOINTER_TO_SIZE(id)).text);
        int before = bluff_audit_label(self->audit, GPOINTER_TO_SIZE(id));
        changed += before != BLUFF_UNLABELLED && before != GPOINTER_TO_INT(label);
    }
    if (!g_hash_table_size(labels))
        return bluff_refuse(err, "%s has no labels; fill in its column \"label\", and save it",
                            path);
    bluff_log("%s has %u labels, of which %u replace other ones", path, g_hash_table_size(labels),
              changed);
    return bluff_audit_save_labels(self->audit, self->store, labels, err);
}
