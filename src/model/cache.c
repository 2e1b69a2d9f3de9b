#include "cache.h"
#include "bluff/file.h"
#include "folder.h"
#include <errno.h>
#include <fcntl.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGE_BYTES = 10 * 1000 * 1000, MAX_LISTING_BYTES = 64 << 20 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_MD_CTX, EVP_MD_CTX_free)

static char *repo_folder_name(const bluff_hub *hub)
{
    GString *name = g_string_new(hub->repo);
    g_string_replace(name, "/", "--", 0);
    return g_string_free(g_string_prepend(name, "models--"), FALSE);
}

/* `name` may be NULL. */
static char *cache_path(const bluff_hub *hub, const char *area, const char *key, const char *name)
{
    g_autofree char *repo = repo_folder_name(hub);
    return g_build_filename(hub->cache, repo, area, key, name, NULL);
}

static bool make_parent(const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    return g_mkdir_with_parents(parent, 0777) == 0;
}

static bool fail_to_write(const char *path, bluff_error *err)
{
    return bluff_fail(err,
                      "cannot write %s: %s; set HF_HUB_CACHE to a folder that you can write, or "
                      "HF_HUB_OFFLINE=1 to use only what is cached",
                      path, g_strerror(errno));
}

char *bluff_cache_snapshot(const bluff_hub *hub, const char *commit)
{
    return cache_path(hub, "snapshots", commit, NULL);
}

char *bluff_cache_blob(const bluff_hub *hub, const char *etag)
{
    return cache_path(hub, "blobs", etag, NULL);
}

char *bluff_cache_commit(const bluff_hub *hub, const char *revision)
{
    if (bluff_hub_is_commit(revision))
        return g_strdup(revision);
    g_autofree char *path = cache_path(hub, "refs", revision, NULL);
    g_autofree char *commit = bluff_file_read_text(path, 64, &(bluff_error){0});
    return commit && bluff_hub_is_commit(g_strstrip(commit)) ? g_steal_pointer(&commit) : NULL;
}

bluff_presence bluff_cache_recall(const bluff_hub *hub, const char *commit, const char *name)
{
    /* In place of markers, recent clients keep a listing of the commit's files. */
    g_autofree char *listing_name = g_strconcat(commit, ".json", NULL);
    g_autofree char *listing_path = cache_path(hub, "trees", listing_name, NULL);
    g_autoptr(cJSON) listing = bluff_json_load(listing_path, MAX_LISTING_BYTES, &(bluff_error){0});
    const cJSON *files = bluff_json_get(listing, "files");
    if (bluff_json_number(listing, "format_version", 0) == 1 && cJSON_IsObject(files))
        return bluff_json_get(files, name) ? BLUFF_FILE_EXISTS : BLUFF_FILE_ABSENT;
    g_autofree char *markers = cache_path(hub, ".no_exist", commit, NULL);
    return bluff_folder_has(markers, name) ? BLUFF_FILE_ABSENT : BLUFF_FILE_UNKNOWN;
}

void bluff_cache_note_commit(const bluff_hub *hub, const char *revision, const char *commit)
{
    g_autofree char *known = bluff_cache_commit(hub, revision);
    g_autofree char *path = cache_path(hub, "refs", revision, NULL);
    if (g_strcmp0(known, commit) != 0 && make_parent(path))
        bluff_file_write(path, commit, &(bluff_error){0});
}

void bluff_cache_note_absent(const bluff_hub *hub, const char *commit, const char *name)
{
    g_autofree char *path = cache_path(hub, ".no_exist", commit, name);
    if (make_parent(path))
        g_file_set_contents_full(path, "", 0, G_FILE_SET_CONTENTS_NONE, 0666, NULL);
}

/* A long etag is the content's SHA-256, and a short one is git's name for it. */
static bool matches_etag(int fd, const bluff_hub_file *file)
{
    bool is_git = strlen(file->etag) == 40;
    g_autoptr(EVP_MD_CTX) sum = EVP_MD_CTX_new();
    g_autofree char *header = g_strdup_printf("blob %" G_GUINT64_FORMAT, file->size);
    if (!EVP_DigestInit(sum, is_git ? EVP_sha1() : EVP_sha256()))
        return false;
    if (is_git)
        EVP_DigestUpdate(sum, header, strlen(header) + 1);
    unsigned char piece[1 << 16];
    for (ssize_t size, offset = 0; (size = pread(fd, piece, sizeof piece, offset)) > 0;) {
        EVP_DigestUpdate(sum, piece, size);
        offset += size;
    }
    unsigned size = 0;
    EVP_DigestFinal(sum, piece, &size);
    g_autoptr(GString) hex = g_string_new(NULL);
    for (unsigned i = 0; i < size; i++)
        g_string_append_printf(hex, "%02x", piece[i]);
    return g_str_equal(hex->str, file->etag);
}

static bool fill_partial(bluff_hub *hub, const char *name, const bluff_hub_file *file, int fd,
                         const char *partial, bluff_error *err)
{
    if (file->size >= LARGE_BYTES)
        bluff_log("downloading %s of %s (%.0f MB)", name, hub->repo, file->size / 1e6);
    if (!bluff_hub_download(hub, name, file, fd, err))
        return false;
    if (matches_etag(fd, file))
        return fsync(fd) == 0 || fail_to_write(partial, err);
    unlink(partial);
    return bluff_fail(err,
                      "%s of %s does not match its checksum and was discarded; run again, and if "
                      "this repeats, check HF_ENDPOINT and any proxy",
                      name, hub->repo);
}

/* The partial file is named so that a rerun resumes it, yet no writer that the lock fails to hold
 * back shares it: some cluster file systems lock within one node, and some not at all. */
static bool download_blob(bluff_hub *hub, const char *name, const bluff_hub_file *file,
                          const char *blob, bool locked, bluff_error *err)
{
    g_autofree char *partial = g_strdup_printf("%s.%s-%u-%d.incomplete", blob, g_get_host_name(),
                                               getuid(), locked ? 0 : getpid());
    int fd = make_parent(partial) ? open(partial, O_RDWR | O_CREAT | O_CLOEXEC, 0666) : -1;
    if (fd < 0)
        return fail_to_write(partial, err);
    bool filled = fill_partial(hub, name, file, fd, partial, err);
    close(fd);
    return filled && (rename(partial, blob) == 0 || fail_to_write(blob, err));
}

static bool link_blob(const bluff_hub *hub, const char *name, const bluff_hub_file *file,
                      bluff_error *err)
{
    g_autofree char *link = cache_path(hub, "snapshots", file->commit, name);
    g_autofree char *target = g_strconcat("../../blobs/", file->etag, NULL);
    if (g_file_test(link, G_FILE_TEST_IS_SYMLINK) && !g_file_test(link, G_FILE_TEST_EXISTS))
        unlink(link);
    return (make_parent(link) && (symlink(target, link) == 0 || errno == EEXIST)) ||
           fail_to_write(link, err);
}

static int open_lock(const bluff_hub *hub, const char *etag, bluff_error *err)
{
    g_autofree char *repo = repo_folder_name(hub);
    g_autofree char *path = g_strdup_printf("%s/.locks/%s/%s.lock", hub->cache, repo, etag);
    int fd = make_parent(path) ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0664) : -1;
    if (fd < 0)
        fail_to_write(path, err);
    else
        fchmod(fd, 0664); /* Whatever the umask, so that a group can share the cache. */
    return fd;
}

/* False where the file system has no locks. */
static bool take_lock(int fd, const bluff_hub *hub, const char *name)
{
    if (flock(fd, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno != EWOULDBLOCK)
        return false;
    bluff_log("waiting for another process to download %s of %s", name, hub->repo);
    while (flock(fd, LOCK_EX) != 0)
        if (errno != EINTR)
            return false;
    return true;
}

bool bluff_cache_add(bluff_hub *hub, const char *name, const bluff_hub_file *file, bluff_error *err)
{
    int lock = open_lock(hub, file->etag, err);
    if (lock < 0)
        return false;
    bool locked = take_lock(lock, hub, name);
    g_autofree char *blob = bluff_cache_blob(hub, file->etag);
    struct stat info;
    bool has_blob = stat(blob, &info) == 0 && (uint64_t)info.st_size == file->size;
    bool added = (has_blob || download_blob(hub, name, file, blob, locked, err)) &&
                 link_blob(hub, name, file, err);
    close(lock);
    return added;
}
