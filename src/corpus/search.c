/* Indexing and searching can take hours, and every resume needs the result, so both are cached.
 * Each file appears whole, by a rename, so several processes may share the cache. */
#include "bluff/file.h"
#include "search_index.h"
#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

/* Raise it with any change to what is cached, as through the folding of words. */
enum { CACHE_VERSION = 1 };
enum { BLOCK_BYTES = 1 << 20, NOTABLE_BYTES = 16 << 20, ABANDONED_SECONDS = 24 * 60 * 60 };

#define PARTIAL ".partial-"

static bool hash_file(const bluff_corpus_file *file, bluff_hash *hash, bluff_error *err)
{
    FILE *stream = fopen(file->path, "rb");
    g_autofree char *block = g_malloc(BLOCK_BYTES);
    *hash = bluff_hash_and_number(*hash, file->is_json);
    while (stream && !feof(stream) && !ferror(stream)) {
        size_t size = fread(block, 1, BLOCK_BYTES, stream);
        *hash = bluff_hash_and(*hash, bluff_hash_bytes(block, size));
    }
    bool is_read = (stream && !ferror(stream)) ||
                   bluff_refuse(err, "cannot read %s: %s", file->path, g_strerror(errno));
    if (stream)
        fclose(stream);
    return is_read;
}

/* By content, since a file's size and time can stay the same through an edit. */
static bool name_index(const bluff_search *search, bluff_hash *name, bluff_error *err)
{
    *name = (bluff_hash){CACHE_VERSION, search->passage_words};
    for (guint i = 0; i < search->files->len; i++)
        if (!hash_file(search->files->pdata[i], name, err))
            return false;
    return true;
}

static char *cache_path(bluff_hash name, const char *suffix)
{
    const char *own = g_getenv("BLUFF_CACHE");
    g_autofree char *usual = g_build_filename(g_get_user_cache_dir(), "bluff", NULL);
    return g_strconcat(own && *own ? own : usual, "/search/", bluff_hash_hex(name).text, suffix,
                       NULL);
}

static void announce(const bluff_search *search, const char *doing, const char *path)
{
    uint64_t bytes = 0;
    for (guint i = 0; i < search->files->len; i++)
        bytes += ((const bluff_corpus_file *)search->files->pdata[i])->size;
    g_autofree char *size = g_format_size(bytes);
    if (bytes >= NOTABLE_BYTES)
        bluff_log("%s a corpus of %s; the result is kept in %s", doing, size, path);
}

static bool fail_to_write(const char *path, bluff_error *err)
{
    return bluff_fail(err, "cannot write %s: %s; set BLUFF_CACHE to a folder that you can write to",
                      path, g_strerror(errno));
}

static bool check_unchanged(const bluff_search *search, bluff_hash before, bluff_error *err)
{
    bluff_hash now;
    return name_index(search, &now, err) &&
           (bluff_hash_equal(now, before) ||
            bluff_refuse(err, "it changed while it was read; try again once it is complete"));
}

/* A build that was killed leaves its file, which can be several times the corpus's size. One that
 * is alive writes to it all the time. */
static void remove_abandoned(const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        GStatBuf info;
        if (strstr(name, ".sqlite" PARTIAL) && g_stat(path, &info) == 0 &&
            time(NULL) - info.st_mtime > ABANDONED_SECONDS)
            g_unlink(path);
    }
}

static bool build_index(const bluff_search *search, bluff_hash name, const char *path,
                        bluff_error *err)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *partial = g_strconcat(path, PARTIAL "XXXXXX", NULL);
    int fd = g_mkdir_with_parents(folder, 0777) == 0 ? g_mkstemp_full(partial, O_RDWR, 0666) : -1;
    if (fd < 0)
        return fail_to_write(path, err);
    close(fd);
    announce(search, "indexing", path);
    bool built = search_index_build(search, partial, err) && check_unchanged(search, name, err) &&
                 bluff_file_sync(partial, err) &&
                 (g_rename(partial, path) == 0 || fail_to_write(path, err));
    if (!built)
        g_unlink(partial);
    return built;
}

/* The file starts with the hash of the rest. NULL if it is absent or damaged. */
static cJSON *recall(const char *path)
{
    g_autofree char *text = NULL;
    char *body = g_file_get_contents(path, &text, NULL, NULL) ? strchr(text, '\n') : NULL;
    if (!body || !g_str_has_prefix(text, bluff_hash_hex(bluff_hash_text(body + 1)).text))
        return NULL;
    bluff_error ignored;
    return bluff_json_parse(body, strlen(body), path, 1, &ignored);
}

/* Gives `found` as it will be recalled, to the last digit of its scores. */
static cJSON *remember(const cJSON *found, const char *path, bluff_error *err)
{
    g_autofree char *body = bluff_json_print(found);
    g_autofree char *text =
        g_strconcat(bluff_hash_hex(bluff_hash_text(body)).text, "\n", body, NULL);
    /* A cache that others filled may be read-only, and the search is done all the same. */
    bluff_file_write(path, text, &(bluff_error){0});
    return bluff_json_parse(body, strlen(body), path, 1, err);
}

cJSON *bluff_search_run(const bluff_search *search, const char *const *queries, bluff_error *err)
{
    bluff_hash index_name;
    if (!name_index(search, &index_name, err))
        return NULL;
    bluff_hash hits_name = bluff_hash_and_number(index_name, search->passages);
    for (const char *const *query = queries; *query; query++)
        hits_name = bluff_hash_and_text(hits_name, *query);
    g_autofree char *index_path = cache_path(index_name, ".sqlite");
    g_autofree char *hits_path = cache_path(hits_name, ".hits");
    g_autofree char *folder = g_path_get_dirname(index_path);
    remove_abandoned(folder);
    cJSON *recalled = recall(hits_path);
    if (recalled)
        return recalled;
    if (!g_file_test(index_path, G_FILE_TEST_EXISTS) &&
        !build_index(search, index_name, index_path, err))
        return NULL;
    announce(search, "searching", hits_path);
    g_autoptr(cJSON) found = search_index_query(index_path, queries, search->passages, err);
    return found ? remember(found, hits_path, err) : NULL;
}
