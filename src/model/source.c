/* Fetching a model: which files to get, and when the cache will do without the Hub. */
#include "bluff/downloads.h"
#include "cache.h"
#include "folder.h"
#include <sys/stat.h>

typedef enum { HUB_UNTRIED, HUB_READY, HUB_OUT_OF_USE } hub_state;

typedef struct {
    bluff_hub hub;
    const char *revision;
    char *commit, *folder; /* NULL until the cache or the Hub has resolved the revision. */
    hub_state state;
    bluff_error obstacle; /* Why the Hub is out of use. */
} fetch;

static void fetch_clear(fetch *self)
{
    bluff_hub_clear(&self->hub);
    g_free(self->commit);
    g_free(self->folder);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fetch, fetch_clear)

static void take_commit(fetch *self, const char *commit)
{
    g_free(self->commit);
    g_free(self->folder);
    self->commit = g_strdup(commit);
    self->folder = bluff_cache_snapshot(&self->hub, commit);
}

static bool is_cached(const fetch *self, const char *name)
{
    return self->folder && bluff_folder_has(self->folder, name);
}

/* One request resolves the revision, and shows that the server knows it. Only after that does a
 * mirror's bare 404 mean that a file is absent. */
static bool contact_hub(fetch *self, bluff_error *err)
{
    bool has_fallback = is_cached(self, BLUFF_CONFIG_FILE);
    bluff_hub_file config;
    bluff_hub_answer answer =
        bluff_hub_ask(&self->hub, self->revision, BLUFF_CONFIG_FILE, !has_fallback, &config, err);
    if (answer == BLUFF_HUB_FOUND) {
        self->state = HUB_READY;
        take_commit(self, config.commit);
        return is_cached(self, BLUFF_CONFIG_FILE) ||
               bluff_cache_add(&self->hub, BLUFF_CONFIG_FILE, &config, err);
    }
    if (!has_fallback || (answer == BLUFF_HUB_NO_REVISION && !bluff_hub_is_commit(self->revision)))
        return false;
    self->state = HUB_OUT_OF_USE;
    self->obstacle = *err;
    bluff_log("using the cached commit %.8s (HF_HUB_OFFLINE=1 skips this check): %s", self->commit,
              err->message);
    return true;
}

/* Finds out whether the commit has a file, and gets it if it is `wanted` and the Hub is in use. */
static bool look_for(fetch *self, const char *name, bool wanted, bluff_presence *presence,
                     bluff_error *err)
{
    *presence = BLUFF_FILE_EXISTS;
    if (is_cached(self, name))
        return true;
    *presence = bluff_cache_recall(&self->hub, self->commit, name);
    if (*presence == BLUFF_FILE_ABSENT || (*presence == BLUFF_FILE_EXISTS && !wanted))
        return true;
    if (self->state == HUB_UNTRIED && !contact_hub(self, err))
        return false;
    if (self->state != HUB_READY)
        return true;
    bluff_hub_file file;
    bluff_hub_answer answer = bluff_hub_ask(&self->hub, self->commit, name, true, &file, err);
    if (answer == BLUFF_HUB_NOT_FOUND && *presence == BLUFF_FILE_UNKNOWN) {
        *presence = BLUFF_FILE_ABSENT;
        bluff_cache_note_absent(&self->hub, self->commit, name);
        return true;
    }
    *presence = BLUFF_FILE_EXISTS;
    return answer == BLUFF_HUB_FOUND && (!wanted || bluff_cache_add(&self->hub, name, &file, err));
}

static bool fail_uncached(const fetch *self, const char *name, bluff_error *err)
{
    *err = self->obstacle;
    return bluff_fail_in(err, "%s of %s at \"%s\" is not in the cache %s", name, self->hub.repo,
                         self->revision, self->hub.cache);
}

static bool get_required(fetch *self, const char *name, bluff_error *err)
{
    bluff_presence presence;
    if (!look_for(self, name, true, &presence, err))
        return false;
    if (presence == BLUFF_FILE_ABSENT)
        return bluff_refuse_missing(self->hub.repo, name, err);
    return is_cached(self, name) || fail_uncached(self, name, err);
}

/* Without the Hub, a file of which the cache knows nothing counts as absent, as in transformers.
 * One that is known to exist would change the replies, so it cannot be left out. */
static bool get_optional(fetch *self, const char *name, bluff_error *err)
{
    bluff_presence presence;
    return look_for(self, name, true, &presence, err) &&
           (presence != BLUFF_FILE_EXISTS || is_cached(self, name) ||
            fail_uncached(self, name, err));
}

/* The files that hold the weights, after checking as far as possible that there are any. */
static char **list_weights(fetch *self, bluff_error *err)
{
    const char *unknown = NULL;
    for (const bluff_weight_format *format = bluff_weight_formats; format->single; format++) {
        bluff_presence single;
        if (!look_for(self, format->single, false, &single, err))
            return NULL;
        if (single == BLUFF_FILE_EXISTS)
            return g_strdupv((char *[]){(char *)format->single, NULL});
        if (!get_optional(self, format->index, err))
            return NULL;
        if (is_cached(self, format->index))
            return bluff_folder_shards(self->folder, format, err);
        if (!unknown && single == BLUFF_FILE_UNKNOWN)
            unknown = format->single;
    }
    if (unknown)
        return g_strdupv((char *[]){(char *)unknown, NULL});
    bluff_refuse_missing(self->hub.repo, BLUFF_WEIGHTS_FILE, err);
    return NULL;
}

static bool get_tokenizer(fetch *self, bluff_error *err)
{
    for (const char *const *each = bluff_tokenizer_files; *each; each++) {
        if (!get_optional(self, *each, err))
            return false;
        if (is_cached(self, *each) && g_str_equal(*each, bluff_folder_tokenizer_file(self->folder)))
            break;
    }
    const char *name = bluff_folder_tokenizer_file(self->folder);
    return get_required(self, name, err) &&
           (!g_str_equal(name, BLUFF_VOCAB_FILE) || get_required(self, BLUFF_MERGES_FILE, err)) &&
           (g_str_equal(name, BLUFF_TOKENIZER_FILE) ||
            get_optional(self, BLUFF_ADDED_TOKENS_FILE, err));
}

static bool get_files(fetch *self, bool with_weights, bluff_error *err)
{
    g_auto(GStrv) weights = list_weights(self, err);
    if (!weights || !get_tokenizer(self, err))
        return false;
    for (const char *const *name = bluff_optional_files; *name; name++)
        if (!get_optional(self, *name, err))
            return false;
    for (char **name = weights; with_weights && *name; name++)
        if (!get_required(self, *name, err))
            return false;
    return true;
}

static bool resolve_revision(fetch *self, bluff_error *err)
{
    g_autofree char *known = bluff_cache_commit(&self->hub, self->revision);
    if (known)
        take_commit(self, known);
    bool has_config = is_cached(self, BLUFF_CONFIG_FILE);
    if (!self->hub.offline)
        return (has_config && bluff_hub_is_commit(self->revision)) || contact_hub(self, err);
    self->state = HUB_OUT_OF_USE;
    bluff_error_set(&self->obstacle, BLUFF_BAD_INPUT,
                    "HF_HUB_OFFLINE (or TRANSFORMERS_OFFLINE) forbids downloads; run once without "
                    "it on a machine that reaches the Hub");
    return has_config || fail_uncached(self, BLUFF_CONFIG_FILE, err);
}

static char *checked_folder(const char *path, bluff_error *err)
{
    /* Not g_canonicalize_filename, which takes "link/.." to mean ".". */
    g_autofree char *folder = realpath(path, NULL);
    g_auto(GStrv) names = bluff_folder_files(folder ? folder : path, err);
    return names ? g_steal_pointer(&folder) : NULL;
}

typedef enum { JUST_CONFIG, ALL_BUT_WEIGHTS, EVERYTHING } extent;

static char *fetch_from_hub(const bluff_source *source, extent wanted, char **commit,
                            bluff_error *err)
{
    const char *revision = *commit ? *commit : source->revision;
    g_auto(fetch) self = {.revision = revision ? revision : "main"};
    if (!bluff_hub_init(&self.hub, source->repo, err) ||
        !bluff_hub_check_revision(self.revision, err) || !resolve_revision(&self, err) ||
        (wanted != JUST_CONFIG && !get_files(&self, wanted == EVERYTHING, err)))
        return NULL;
    /* Last, so that a failed update leaves the revision at a snapshot that works. */
    bluff_cache_note_commit(&self.hub, self.revision, self.commit);
    if (!*commit)
        *commit = g_strdup(self.commit);
    return g_steal_pointer(&self.folder);
}

char *bluff_source_fetch(const bluff_source *source, bool with_weights, char **commit,
                         bluff_error *err)
{
    return source->path
               ? checked_folder(source->path, err)
               : fetch_from_hub(source, with_weights ? EVERYTHING : ALL_BUT_WEIGHTS, commit, err);
}

char *bluff_source_resolve(const bluff_source *source, char **commit, bluff_error *err)
{
    return fetch_from_hub(source, JUST_CONFIG, commit, err);
}

static void weight_file_clear(bluff_weight_file *self)
{
    g_free(self->name);
    g_free(self->checksum);
    g_free(self->link);
    g_free(self->blob);
}

static bool describe_weights(fetch *self, bluff_weight_file *file, bluff_error *err)
{
    struct stat info;
    file->link = g_build_filename(self->folder, file->name, NULL);
    if (stat(file->link, &info) == 0) {
        g_autofree char *target = g_file_read_link(file->link, NULL);
        if (target && g_str_has_prefix(target, "../../blobs/"))
            file->checksum = g_path_get_basename(target);
        file->size = info.st_size;
    } else {
        bluff_hub_file remote;
        if (self->state == HUB_UNTRIED && !contact_hub(self, err))
            return false;
        if (self->state != HUB_READY)
            return fail_uncached(self, file->name, err);
        if (bluff_hub_ask(&self->hub, self->commit, file->name, true, &remote, err) !=
            BLUFF_HUB_FOUND)
            return false;
        file->checksum = g_strdup(remote.etag);
        file->size = remote.size;
    }
    file->blob =
        file->checksum ? bluff_cache_blob(&self->hub, file->checksum) : g_strdup(file->link);
    file->is_cached = g_file_test(file->blob, G_FILE_TEST_IS_REGULAR);
    return true;
}

GArray *bluff_source_list_weights(const bluff_source *source, const char *commit, bluff_error *err)
{
    g_auto(fetch) self = {.revision = commit};
    if (!bluff_hub_init(&self.hub, source->repo, err) || !bluff_hub_check_revision(commit, err) ||
        !resolve_revision(&self, err))
        return NULL;
    g_auto(GStrv) names = list_weights(&self, err);
    if (!names)
        return NULL;
    g_autoptr(GArray) files = g_array_new(FALSE, TRUE, sizeof(bluff_weight_file));
    g_array_set_clear_func(files, (GDestroyNotify)weight_file_clear);
    g_array_set_size(files, g_strv_length(names));
    for (guint i = 0; i < files->len; i++) {
        bluff_weight_file *file = &g_array_index(files, bluff_weight_file, i);
        file->name = g_strdup(names[i]);
        if (!describe_weights(&self, file, err))
            return NULL;
    }
    return g_steal_pointer(&files);
}
