#include "cache.h"
#include "bluff/net.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_DOWNLOAD_BYTES = 64 << 20, STALL_TIMEOUT_S = 30 };

static const char *setting(const char *name)
{
    const char *value = g_getenv(name);
    return value && *value ? value : NULL;
}

static const char *name_of(const cJSON *file)
{
    const char *url = bluff_json_text(file, "url");
    return url ? strrchr(url, '/') + 1 : bluff_json_text(file, "name");
}

static char *cache_folder(void)
{
    const char *own = setting("BLUFF_CACHE");
    return own ? g_build_filename(own, "questions", NULL)
               : g_build_filename(g_get_user_cache_dir(), "bluff", "questions", NULL);
}

static char *cache_path(const cJSON *file)
{
    g_autofree char *folder = cache_folder();
    const char *sum = bluff_json_text(file, "sha256");
    return g_strdup_printf("%s/%.16s-%s", folder, sum ? sum : "brought", name_of(file));
}

/* What the catalogue describes, if `source` is that or the upstream file around it; else NULL. */
static GBytes *extract(const cJSON *file, GMappedFile *source)
{
    g_autoptr(GBytes) whole = g_mapped_file_get_bytes(source);
    const char *expected = bluff_json_text(file, "sha256");
    if (!expected)
        return g_steal_pointer(&whole);
    size_t size = bluff_json_number(file, "size", g_bytes_get_size(whole));
    size_t offset = bluff_json_number(file, "offset", 0);
    if (g_bytes_get_size(whole) == size)
        offset = 0;
    else if (!offset || g_bytes_get_size(whole) < offset + size)
        return NULL;
    g_autoptr(GBytes) part = g_bytes_new_from_bytes(whole, offset, size);
    g_autofree char *sum = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, part);
    return g_str_equal(sum, expected) ? g_steal_pointer(&part) : NULL;
}

static GBytes *extract_from(const cJSON *file, const char *path)
{
    g_autoptr(GMappedFile) source = g_mapped_file_new(path, FALSE, NULL);
    return source ? extract(file, source) : NULL;
}

bool bluff_question_cache_has(const cJSON *file)
{
    g_autofree char *path = cache_path(file);
    g_autoptr(GBytes) content = extract_from(file, path);
    return content != NULL;
}

static bool make_folder(bluff_error *err)
{
    g_autofree char *folder = cache_folder();
    return (g_mkdir_with_parents(folder, 0777) == 0 && access(folder, W_OK) == 0) ||
           bluff_fail(err, "cannot write in %s: %s; set BLUFF_CACHE to a folder that you can write",
                      folder, g_strerror(errno));
}

/* By rename, so that no reader sees a part, and writers need no lock. */
static bool keep(const cJSON *file, GBytes *content, bluff_error *err)
{
    g_autofree char *path = cache_path(file);
    g_autoptr(GError) cause = NULL;
    return g_file_set_contents(path, g_bytes_get_data(content, NULL), g_bytes_get_size(content),
                               &cause) ||
           bluff_fail(err, "%s", cause->message);
}

/* A mirror has the layout that `wget -x` makes: the host, then the path. */
static char *address_of(const cJSON *file)
{
    const char *url = bluff_json_text(file, "url"), *mirror = setting("BLUFF_MIRROR");
    return mirror ? g_build_path("/", mirror, url + strlen("https://"), NULL) : g_strdup(url);
}

static GBytes *receive(const cJSON *file, bluff_error *err)
{
    int fd = memfd_create("download", MFD_CLOEXEC);
    if (fd < 0) {
        bluff_error_set(err, BLUFF_FAILED, "%s", g_strerror(errno));
        return NULL;
    }
    g_autofree char *url = address_of(file);
    bluff_net *net = bluff_net_open((bluff_net_options){.stall_timeout_s = STALL_TIMEOUT_S});
    bool arrived = bluff_net_download_whole(net, url, fd, MAX_DOWNLOAD_BYTES, err);
    bluff_net_close(net);
    g_autoptr(GMappedFile) source = arrived ? g_mapped_file_new_from_fd(fd, FALSE, NULL) : NULL;
    close(fd);
    GBytes *content = source ? extract(file, source) : NULL;
    if (arrived && !content)
        bluff_error_set(err, BLUFF_FAILED, "what arrived does not match its checksum");
    return content;
}

static bool download(const cJSON *file, bluff_error *err)
{
    bluff_log("downloading %s", name_of(file));
    g_autoptr(GBytes) content = receive(file, err);
    if (content)
        return keep(file, content, err);
    bluff_error cause = *err;
    return bluff_fail(err,
                      "cannot download %s%s: %s; if you have a copy, run `bluff fetch --from DIR` "
                      "on its folder, or write its path in place of the name",
                      bluff_json_text(file, "url"),
                      setting("BLUFF_MIRROR") ? " through BLUFF_MIRROR" : "", cause.message);
}

/* The lock only saves downloads, so a file system without locks does no harm. */
static bool download_once(const cJSON *file, const char *path, bluff_error *err)
{
    g_autofree char *lock_path = g_strconcat(path, ".lock", NULL);
    int lock = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        bluff_log("waiting for another process to download %s", name_of(file));
        flock(lock, LOCK_EX);
    }
    bool has = bluff_question_cache_has(file) || download(file, err);
    if (lock >= 0)
        close(lock);
    return has;
}

static bool check_downloadable(const cJSON *file, bluff_error *err)
{
    g_autofree char *folder = cache_folder();
    if (!bluff_json_get(file, "url"))
        return bluff_refuse(
            err,
            "bluff cannot download this set; bring %s (it is in %s) and run `bluff fetch --from "
            "DIR` on its folder, or write the path of your own copy in the sweep",
            name_of(file), bluff_json_text(file, "found_in"));
    return !bluff_net_is_offline() ||
           bluff_refuse(err,
                        "%s is not in the cache %s, and HF_HUB_OFFLINE (or TRANSFORMERS_OFFLINE) "
                        "forbids downloads; run `bluff fetch SWEEP` without it on a machine with a "
                        "network, or `bluff fetch --from DIR` on a folder with a copy",
                        name_of(file), folder);
}

char *bluff_question_cache_get(const cJSON *file, bluff_error *err)
{
    g_autofree char *path = cache_path(file);
    bool has =
        bluff_question_cache_has(file) ||
        (check_downloadable(file, err) && make_folder(err) && download_once(file, path, err));
    return has ? g_steal_pointer(&path) : NULL;
}

static bool import_file(GPtrArray *files, const char *path, size_t size, bluff_error *err)
{
    g_autofree char *name = g_path_get_basename(path);
    for (guint i = files->len; i-- > 0;) {
        const cJSON *file = files->pdata[i];
        bool may_match = size > 0 && (size == bluff_json_number(file, "size", 0) ||
                                      g_str_equal(name, name_of(file)));
        g_autoptr(GBytes) content = may_match ? extract_from(file, path) : NULL;
        if (!content)
            continue;
        bool is_kept = bluff_json_get(file, "sha256") && bluff_question_cache_has(file);
        if (!is_kept && !(make_folder(err) && keep(file, content, err)))
            return false;
        bluff_log("found %s", path);
        g_ptr_array_remove_index(files, i);
    }
    return true;
}

/* Links are followed, since data folders are often made of them; `seen` ends their loops. */
static bool import_tree(GPtrArray *files, const char *path, GHashTable *seen, bluff_error *err)
{
    struct stat info;
    if (stat(path, &info) != 0)
        return true;
    if (S_ISREG(info.st_mode))
        return import_file(files, path, info.st_size, err);
    if (!S_ISDIR(info.st_mode) ||
        !g_hash_table_add(
            seen, g_strdup_printf("%ju:%ju", (uintmax_t)info.st_dev, (uintmax_t)info.st_ino)))
        return true;
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *child = g_build_filename(path, name, NULL);
        if (!import_tree(files, child, seen, err))
            return false;
    }
    return true;
}

bool bluff_question_cache_import(GPtrArray *files, const char *folder, bluff_error *err)
{
    if (access(folder, R_OK) != 0)
        return bluff_refuse(err, "%s: %s; check the path", folder, g_strerror(errno));
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return import_tree(files, folder, seen, err);
}
