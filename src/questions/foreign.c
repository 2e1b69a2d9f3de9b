#include "bluff/foreign.h"
#include "bluff/file.h"
#include "internal.h"
#include <archive.h>
#include <archive_entry.h>

typedef struct archive archive_reader;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(archive_reader, archive_read_free)

static bool is_read_in_place(const char *path, const char *bytes, size_t size)
{
    static const char inspect_start[] = "_journal/start.json";
    if (!bluff_foreign_is_zip(bytes, size))
        return size > 1 && (*bytes == '{' || *bytes == '[') && bytes[1];
    return g_str_has_suffix(path, ".eval") ||
           memmem(bytes, MIN(size, 100), inspect_start, strlen(inspect_start));
}

GBytes *bluff_foreign_open(const char *path, bool *is_mapped, bluff_error *err)
{
    g_autoptr(GMappedFile) file =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? bluff_file_map(path, err) : NULL;
    *is_mapped = file && is_read_in_place(path, g_mapped_file_get_contents(file),
                                          g_mapped_file_get_length(file));
    if (*is_mapped)
        return g_mapped_file_get_bytes(file);
    char *text = bluff_unpack_text(path, err);
    return text ? g_bytes_new_take(text, strlen(text)) : NULL;
}

static bool refuse_archive(archive_reader *reader, bluff_error *err)
{
    const char *cause = archive_error_string(reader);
    return bluff_refuse(err,
                        "it cannot be unpacked (%s); copy it again, or convert it with `inspect "
                        "log convert --to json`",
                        cause ? cause : "damaged");
}

static bool check_size(int64_t size, bluff_error *err)
{
    return size <= BLUFF_MAX_QUESTION_BYTES ||
           bluff_refuse(err, "one of its members is over the limit of %d MiB, unpacked",
                        BLUFF_MAX_QUESTION_BYTES >> 20);
}

static bool read_member(archive_reader *reader, GString *text, bluff_error *err)
{
    char piece[1 << 16];
    g_string_truncate(text, 0);
    for (la_ssize_t size; (size = archive_read_data(reader, piece, sizeof piece)) != 0;) {
        if (size < 0)
            return refuse_archive(reader, err);
        /* The size that the archive states may be false. */
        if (!check_size((int64_t)text->len + size, err))
            return false;
        g_string_append_len(text, piece, size);
    }
    return true;
}

/* Without a visitor, it fills `last` with each name's last place. */
static bool walk_members(GBytes *zip, const char *prefix, GHashTable *last, bluff_member_fn *visit,
                         void *context, bluff_error *err)
{
    g_autoptr(archive_reader) reader = archive_read_new();
    g_autoptr(GString) text = g_string_new(NULL);
    archive_read_support_format_zip_seekable(reader);
    if (archive_read_open_memory(reader, g_bytes_get_data(zip, NULL), g_bytes_get_size(zip)))
        return refuse_archive(reader, err);
    struct archive_entry *entry;
    for (size_t place = 1;; place++) {
        int code = archive_read_next_header(reader, &entry);
        /* A warning is about the spelling of a member's name. */
        if (code != ARCHIVE_OK && code != ARCHIVE_WARN)
            return code == ARCHIVE_EOF || refuse_archive(reader, err);
        const char *name = archive_entry_pathname(entry);
        if (!name || !g_str_has_prefix(name, prefix) || archive_entry_filetype(entry) == AE_IFDIR)
            continue;
        if (!visit)
            g_hash_table_insert(last, g_strdup(name), GSIZE_TO_POINTER(place));
        else if (g_hash_table_lookup(last, name) == GSIZE_TO_POINTER(place) &&
                 !(check_size(archive_entry_size(entry), err) && read_member(reader, text, err) &&
                   visit(text->str, text->len, name, context, err)))
            return false;
    }
}

bool bluff_foreign_members(GBytes *zip, const char *prefix, bluff_member_fn *visit, void *context,
                           bluff_error *err)
{
    g_autoptr(GHashTable) last = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return walk_members(zip, prefix, last, NULL, NULL, err) &&
           walk_members(zip, prefix, last, visit, context, err);
}

bool bluff_foreign_row(cJSON *row, const cJSON *fields, bluff_error *err)
{
    bluff_mapping mapping;
    return bluff_mapping_init(&mapping, fields, err) && bluff_mapping_apply(&mapping, row, err);
}

cJSON *bluff_foreign_list(const char *text)
{
    if (*text != '[' || !g_str_has_suffix(text, "]"))
        return NULL;
    g_autoptr(cJSON) row = cJSON_CreateObject();
    cJSON_AddStringToObject(row, "answers", text);
    return bluff_cells_interpret(row, &(bluff_error){0})
               ? cJSON_DetachItemFromObjectCaseSensitive(row, "answers")
               : NULL;
}
