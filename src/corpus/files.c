/* Which files make a corpus, and what each holds. */
#include "bluff/json.h"
#include "stream.h"
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

/* Scraped text has a stray byte here and there. Many of them mean another encoding, or no text. */
enum { HEAD_BYTES = 512, MOST_NULS = 3, SAMPLE_DOCUMENTS = 50, MOST_MENDED = 9 };

typedef struct {
    GPtrArray *files;
    GHashTable *seen; /* Paths, by device and inode. */
} listing;

static void file_free(void *data)
{
    bluff_corpus_file *file = data;
    g_free(file->path);
    g_free(file);
}

static bool check_is_text(const bluff_corpus_file *file, bluff_error *err)
{
    char head[HEAD_BYTES];
    g_autoptr(byte_stream) stream = stream_open(file, 0, err);
    ssize_t size = stream ? stream_read(stream, head, sizeof head, err) : -1, nuls = 0;
    for (ssize_t i = 0; i < size; i++)
        nuls += !head[i];
    if (nuls > MOST_NULS || (size >= 5 && memcmp(head, "PAR1\x15", 5) == 0))
        return bluff_refuse(err,
                            "%s is not UTF-8 text; unpack it if it is a tar or zip archive, and "
                            "convert Parquet, Arrow or UTF-16 to text or JSON Lines",
                            file->path);
    return size >= 0;
}

/* Read as text, JSON would give counts that are nearly right, so its content is enough. */
static bool find_format(bluff_corpus_file *file, bluff_error *err)
{
    g_autoptr(bluff_documents) documents = bluff_documents_open(file, err);
    bluff_document first;
    if (!documents || !bluff_documents_next(documents, &first, err))
        return false;
    bluff_error ignored;
    g_autoptr(cJSON) json = first.text && first.text[strspn(first.text, " \t")] == '{'
                                ? bluff_json_parse_lenient(first.text, first.size, "", 1, &ignored)
                                : NULL;
    file->is_json = json || g_regex_match_simple("\\.(nd)?jsonl?(\\.(gz|zstd?|xz|bz2))?$",
                                                 file->path, G_REGEX_CASELESS | G_REGEX_RAW, 0);
    return true;
}

static bool check_first_documents(const bluff_corpus_file *file, bluff_error *err)
{
    g_autoptr(bluff_documents) documents = bluff_documents_open(file, err);
    bluff_document document = {.text = ""};
    int mended = 0;
    for (int i = 0; i < SAMPLE_DOCUMENTS && document.text; i++) {
        if (!documents || !bluff_documents_next(documents, &document, err))
            return false;
        mended += document.is_mended;
    }
    return mended <= MOST_MENDED ||
           bluff_refuse(err,
                        "%s: %d of its first lines are not UTF-8; convert it, as with `iconv -f "
                        "WINDOWS-1252 -t UTF-8`",
                        file->path, mended);
}

static bool add_file(listing *self, const char *path, const struct stat *info, bluff_error *err)
{
    bluff_corpus_file *file = g_new(bluff_corpus_file, 1);
    bluff_hash stamp = bluff_hash_bytes(&info->st_size, sizeof info->st_size);
    /* Nodes of one file system may round the time differently. */
    *file = (bluff_corpus_file){g_strdup(path), info->st_size,
                                .stamp = bluff_hash_and_number(stamp, info->st_mtime)};
    g_ptr_array_add(self->files, file);
    return stream_find_packing(path, &file->packing, err) && check_is_text(file, err) &&
           find_format(file, err) && check_first_documents(file, err);
}

static int compare_paths(gconstpointer a, gconstpointer b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool add_path(listing *self, const char *path, bluff_error *err);

static bool add_folder(listing *self, const char *path, bluff_error *err)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GDir) folder = g_dir_open(path, 0, &cause);
    if (!folder)
        return bluff_refuse(err, "%s", cause->message);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(folder));)
        if (*name != '.')
            g_ptr_array_add(paths, g_build_filename(path, name, NULL));
    g_ptr_array_sort(paths, compare_paths);
    for (guint i = 0; i < paths->len; i++)
        if (!add_path(self, paths->pdata[i], err))
            return false;
    return true;
}

static bool add_path(listing *self, const char *path, bluff_error *err)
{
    struct stat info;
    if (stat(path, &info) != 0)
        return bluff_refuse(err, "%s: %s; check the path", path, g_strerror(errno));
    g_autofree char *identity =
        g_strdup_printf("%" PRIu64 " %" PRIu64, (uint64_t)info.st_dev, (uint64_t)info.st_ino);
    const char *earlier = g_hash_table_lookup(self->seen, identity);
    if (earlier)
        return bluff_refuse(err, "%s is in the corpus already, as %s; name it once", path, earlier);
    g_hash_table_insert(self->seen, g_steal_pointer(&identity), g_strdup(path));
    if (S_ISDIR(info.st_mode))
        return add_folder(self, path, err);
    if (!S_ISREG(info.st_mode))
        return bluff_refuse(err, "%s is a pipe or a device; save its text in a file", path);
    return add_file(self, path, &info, err);
}

GPtrArray *bluff_corpus_list(const char *const *paths, bluff_error *err)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(file_free);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (; *paths; paths++) {
        guint before = files->len;
        if (!add_path(&(listing){files, seen}, *paths, err))
            return NULL;
        if (files->len == before) {
            bluff_error_set(err, BLUFF_BAD_INPUT, "%s holds no files; check the path", *paths);
            return NULL;
        }
    }
    if (!files->len)
        bluff_error_set(err, BLUFF_BAD_INPUT, "the corpus has no files; name some");
    return files->len ? g_steal_pointer(&files) : NULL;
}
