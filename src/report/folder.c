#include "folder.h"
#include "bluff/file.h"
#include "bluff/hash.h"
#include "bluff/json.h"
#include <errno.h>
#include <glib/gstdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* A JSON object that gives the digest of each path that bluff wrote. */
#define LEDGER ".bluff-report.json"
enum { MAX_LEDGER_BYTES = 16 << 20 };

typedef enum { ABSENT, OURS, EDITED, FOREIGN } ownership;

GHashTable *folder_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
}

void folder_add(GHashTable *files, GBytes *content, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_hash_table_insert(files, g_strdup_vprintf(format, arguments), content);
    va_end(arguments);
}

bool folder_prepare(const char *directory, bluff_error *err)
{
    return (g_mkdir_with_parents(directory, 0777) == 0 && access(directory, W_OK) == 0) ||
           bluff_refuse(err, "-o: cannot write into %s: %s; name a folder", directory,
                        g_strerror(errno));
}

/* A ledger may have come from elsewhere, so it can name nothing outside the report. */
static bool is_report_path(const char *name)
{
    return name && g_regex_match_simple("^(tables/|figures/)?[a-z0-9-]+\\.[a-z]+\\z", name, 0, 0);
}

static cJSON *read_ledger(const char *path, bluff_error *err)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return cJSON_CreateObject();
    g_autoptr(cJSON) ledger = bluff_json_load(path, MAX_LEDGER_BYTES, err);
    bool is_valid = cJSON_IsObject(ledger);
    const cJSON *entry;
    cJSON_ArrayForEach (entry, ledger)
        is_valid = is_valid && is_report_path(entry->string) && cJSON_IsString(entry);
    if (is_valid)
        return g_steal_pointer(&ledger);
    bluff_error_set(err, BLUFF_BAD_INPUT,
                    "%s, the list of the last report's files, is damaged; use another folder",
                    path);
    return NULL;
}

static bool write_ledger(const char *path, const cJSON *ledger, bluff_error *err)
{
    g_autofree char *text = bluff_json_print(ledger);
    return bluff_file_write(path, text, err);
}

static bluff_hex digest_of(GBytes *content)
{
    return bluff_hash_hex(
        bluff_hash_bytes(g_bytes_get_data(content, NULL), g_bytes_get_size(content)));
}

static ownership owner_of(const char *path, const char *digest)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return ABSENT;
    if (!digest || !S_ISREG(status.st_mode))
        return FOREIGN;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    g_autoptr(GBytes) content = file ? g_mapped_file_get_bytes(file) : NULL;
    return content && strcmp(digest, digest_of(content).text) == 0 ? OURS : EDITED;
}

static bool check_way_is_clear(const GList *names, const char *directory, const cJSON *ledger,
                               bluff_error *err)
{
    for (; names; names = names->next) {
        g_autofree char *path = g_build_filename(directory, names->data, NULL);
        if (owner_of(path, bluff_json_text(ledger, names->data)) == FOREIGN)
            return bluff_refuse(err,
                                "%s is in the report's way, and bluff did not write it; move it, "
                                "or give -o another folder",
                                path);
    }
    return true;
}

static bool move_aside(const char *path, bluff_error *err)
{
    g_autofree char *kept = g_strconcat(path, ".edited", NULL);
    struct stat status;
    for (int number = 2; lstat(kept, &status) == 0; number++) {
        g_free(kept);
        kept = g_strdup_printf("%s.edited-%d", path, number);
    }
    if (g_rename(path, kept) != 0)
        return bluff_fail(err, "cannot rename %s: %s", path, g_strerror(errno));
    bluff_log("%s was edited after bluff wrote it; that version is now %s", path, kept);
    return true;
}

static bool clear_earlier(const char *directory, const cJSON *ledger, bluff_error *err)
{
    const cJSON *entry;
    cJSON_ArrayForEach (entry, ledger) {
        g_autofree char *path = g_build_filename(directory, entry->string, NULL);
        ownership owner = owner_of(path, entry->valuestring);
        if (owner == EDITED && !move_aside(path, err))
            return false;
        if (owner == OURS && g_unlink(path) != 0)
            return bluff_fail(err, "cannot remove %s: %s", path, g_strerror(errno));
    }
    return true;
}

static bool write_file(const char *directory, const char *name, GBytes *content, bluff_error *err)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    g_autoptr(GError) cause = NULL;
    return folder_prepare(parent, err) &&
           (g_file_set_contents(path, g_bytes_get_data(content, NULL),
                                (gssize)g_bytes_get_size(content), &cause) ||
            bluff_fail(err, "%s", cause->message));
}

bool folder_write(GHashTable *files, const char *directory, bluff_error *err)
{
    g_autofree char *path = g_build_filename(directory, LEDGER, NULL);
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(files), (GCompareFunc)strcmp);
    g_autoptr(cJSON) earlier = read_ledger(path, err), ledger = cJSON_CreateObject();
    for (const GList *name = names; name; name = name->next)
        bluff_json_add_text(ledger, name->data,
                            digest_of(g_hash_table_lookup(files, name->data)).text);
    /* In this order the ledger knows every file of ours, wherever the work is cut off. */
    bool written = earlier && check_way_is_clear(names, directory, earlier, err) &&
                   clear_earlier(directory, earlier, err) && write_ledger(path, ledger, err);
    for (const GList *name = names; written && name; name = name->next)
        written = write_file(directory, name->data, g_hash_table_lookup(files, name->data), err);
    return written;
}
