#include "hub.h"
#include "bluff/downloads.h"
#include "folder.h"

enum { MAX_TIMEOUT_S = 3600 };

/* The first of two variables that is set and not empty, or NULL. */
static const char *setting(const char *name, const char *older_name)
{
    const char *value = g_getenv(name);
    if ((!value || !*value) && older_name)
        value = g_getenv(older_name);
    return value && *value ? value : NULL;
}

static bool is_on(const char *value)
{
    g_autofree char *upper = g_ascii_strup(value ? value : "", -1);
    return g_strv_contains((const char *[]){"1", "ON", "YES", "TRUE", NULL}, upper);
}

static long timeout_setting(const char *name, long fallback_s)
{
    const char *value = setting(name, NULL);
    double seconds = value ? g_ascii_strtod(value, NULL) : 0;
    return seconds >= 1 ? (long)MIN(seconds, MAX_TIMEOUT_S) : fallback_s;
}

static gboolean expand_variable(const GMatchInfo *match, GString *out, void *unused)
{
    (void)unused;
    g_autofree char *name = g_match_info_fetch(match, 1), *whole = g_match_info_fetch(match, 0);
    const char *value = g_str_equal(whole, "~") ? g_get_home_dir() : g_getenv(name);
    g_string_append(out, value ? value : whole);
    return FALSE;
}

/* An absolute path from a setting, in which ~ and $NAME are expanded, else from the fallback. */
static char *path_setting(const char *value, const char *parent, const char *fallback)
{
    g_autoptr(GRegex) variable =
        g_regex_new("(?|^(~)(?=/|$)|\\$(\\w+)|\\$\\{(\\w+)\\})", G_REGEX_RAW, 0, NULL);
    g_autofree char *path =
        value ? g_regex_replace_eval(variable, value, -1, 0, 0, expand_variable, NULL, NULL)
              : g_build_filename(parent, fallback, NULL);
    return g_canonicalize_filename(path, NULL);
}

static char *read_token(const char *home)
{
    g_autofree char *token = g_strdup(setting("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"));
    g_autofree char *path = path_setting(setting("HF_TOKEN_PATH", NULL), home, "token");
    if (is_on(setting("HF_HUB_DISABLE_IMPLICIT_TOKEN", NULL)) ||
        (!token && !g_file_get_contents(path, &token, NULL, NULL)))
        return NULL;
    return *g_strstrip(token) ? g_steal_pointer(&token) : NULL;
}

static char *home_folder(void)
{
    g_autofree char *caches =
        path_setting(setting("XDG_CACHE_HOME", NULL), g_get_home_dir(), ".cache");
    return path_setting(setting("HF_HOME", NULL), caches, "huggingface");
}

char *bluff_hub_cache_folder(void)
{
    g_autofree char *home = home_folder();
    return path_setting(setting("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"), home, "hub");
}

static void read_settings(bluff_hub *self)
{
    g_autofree char *home = home_folder();
    self->cache = bluff_hub_cache_folder();
    self->token = read_token(home);
    self->offline = bluff_net_is_offline();
    const char *endpoint = setting("HF_ENDPOINT", NULL);
    self->endpoint = g_strdup(endpoint ? endpoint : "https://huggingface.co");
    while (g_str_has_suffix(self->endpoint, "/"))
        *strrchr(self->endpoint, '/') = '\0';
}

static bool is_plain_path(const char *path, guint max_parts)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", max_parts);
    for (char **part = parts; *part; part++)
        if (!bluff_name_is_plain(*part))
            return false;
    return *parts != NULL;
}

bool bluff_hub_init(bluff_hub *self, const char *repo, bluff_error *err)
{
    *self = (bluff_hub){.repo = repo};
    /* The cache writes "/" as "--", so a name with "--" could pass for another. */
    if (!is_plain_path(repo, 2) || strstr(repo, "--"))
        return bluff_refuse(err,
                            "\"%.200s\" is not a model's name on the Hub; write it like "
                            "\"openai-community/gpt2\", or give a folder as \"path\"",
                            repo);
    read_settings(self);
    if (!g_regex_match_simple("^https?://[^/]", self->endpoint, G_REGEX_RAW, 0))
        return bluff_refuse(err, "HF_ENDPOINT is no web address; start it with https://");
    if (self->token && g_regex_match_simple("[^!-~]", self->token, G_REGEX_RAW, 0))
        return bluff_refuse(err, "the Hugging Face token holds a space, line break or other odd "
                                 "character; correct HF_TOKEN or the token file");
    return true;
}

void bluff_hub_clear(bluff_hub *self)
{
    bluff_net_close(self->net);
    g_free(self->cache);
    g_free(self->endpoint);
    g_free(self->token);
}

static bool is_hex(const char *text, size_t digits)
{
    return text && strspn(text, "0123456789abcdef") == digits && !text[digits];
}

bool bluff_hub_is_commit(const char *text)
{
    return is_hex(text, 40);
}

bool bluff_hub_check_revision(const char *revision, bluff_error *err)
{
    return is_plain_path(revision, 8) ||
           bluff_refuse(err, "\"%.200s\" is not a revision; give a branch, tag or commit",
                        revision);
}

static char *file_url(const bluff_hub *self, const char *revision, const char *name)
{
    g_autofree char *escaped = g_uri_escape_string(revision, NULL, FALSE);
    return g_strdup_printf("%s/%s/resolve/%s/%s", self->endpoint, self->repo, escaped, name);
}

bool bluff_hub_parse_file(const char *commit, const char *etag, const char *size,
                          bluff_hub_file *file)
{
    if (!bluff_hub_is_commit(commit) || !etag || !size)
        return false;
    g_autofree char *bare = g_strdup(g_str_has_prefix(etag, "W/") ? etag + 2 : etag);
    g_strstrip(g_strdelimit(bare, "\"", ' '));
    g_strlcpy(file->commit, commit, sizeof file->commit);
    g_strlcpy(file->etag, bare, sizeof file->etag);
    return (is_hex(bare, 40) || is_hex(bare, 64)) &&
           g_ascii_string_to_unsigned(size, 10, 0, INT64_MAX, &file->size, NULL);
}

/* A large file's reply is a redirect, whose own ETag and length describe only that redirect. */
static bool read_metadata(const bluff_net *net, bluff_hub_file *file)
{
    const char *etag = bluff_net_header(net, "x-linked-etag");
    const char *size = bluff_net_header(net, "x-linked-size");
    if (!etag)
        etag = bluff_net_header(net, "etag");
    if (!size && bluff_net_status(net) == 200)
        size = bluff_net_header(net, "content-length");
    return bluff_hub_parse_file(bluff_net_header(net, "x-repo-commit"), etag, size, file);
}

static bluff_hub_answer explain_refusal(const bluff_hub *self, const char *revision,
                                        const char *name, bluff_error *err)
{
    long status = bluff_net_status(self->net);
    const char *code = bluff_net_header(self->net, "x-error-code");
    const char *token_remedy = self->token ? "check that your token (HF_TOKEN) may read it"
                                           : "set HF_TOKEN to a token that may read it";
    if (g_strcmp0(code, "RevisionNotFound") == 0) {
        bluff_error_set(err, BLUFF_BAD_INPUT,
                        "%s has no revision \"%s\"; take a branch, tag or commit from its Hub page",
                        self->repo, revision);
        return BLUFF_HUB_NO_REVISION;
    }
    if (g_strcmp0(code, "EntryNotFound") == 0) {
        bluff_refuse_missing(self->repo, name, err);
        return BLUFF_HUB_NOT_FOUND;
    }
    if (g_strcmp0(code, "GatedRepo") == 0)
        bluff_error_set(err, BLUFF_BAD_INPUT,
                        "%s is gated; accept its terms on its Hub page, and %s", self->repo,
                        token_remedy);
    else
        bluff_error_set(err, BLUFF_BAD_INPUT,
                        "%s at \"%s\" was not found on the Hub (HTTP %ld for %s); check the name "
                        "and revision, and if it is private, %s",
                        self->repo, revision, status, name, token_remedy);
    return status == 404 && !code ? BLUFF_HUB_NOT_FOUND : BLUFF_HUB_UNAVAILABLE;
}

bluff_hub_answer bluff_hub_ask(bluff_hub *self, const char *revision, const char *name,
                               bool patient, bluff_hub_file *file, bluff_error *err)
{
    if (!self->net)
        self->net = bluff_net_open((bluff_net_options){
            .token = self->token,
            .home = self->endpoint,
            .head_timeout_s = timeout_setting("HF_HUB_ETAG_TIMEOUT", 10),
            .stall_timeout_s = timeout_setting("HF_HUB_DOWNLOAD_TIMEOUT", 30),
        });
    g_autofree char *url = file_url(self, revision, name);
    if (!bluff_net_head(self->net, url, patient, err)) {
        bluff_error_set(err, BLUFF_FAILED,
                        "cannot ask the Hub for %s of %s (%s); check the network and HF_ENDPOINT, "
                        "or fill the cache from a machine that reaches the Hub",
                        name, self->repo, err->message);
        return BLUFF_HUB_UNAVAILABLE;
    }
    if (bluff_net_status(self->net) >= 400)
        return explain_refusal(self, revision, name, err);
    if (read_metadata(self->net, file) &&
        (!bluff_hub_is_commit(revision) || g_str_equal(revision, file->commit)))
        return BLUFF_HUB_FOUND;
    bluff_error_set(err, BLUFF_FAILED,
                    "the Hub's reply for %s of %s lacks a valid commit, checksum or size; check "
                    "HF_ENDPOINT and any proxy",
                    name, self->repo);
    return BLUFF_HUB_UNAVAILABLE;
}

bool bluff_hub_download(bluff_hub *self, const char *name, const bluff_hub_file *file, int fd,
                        bluff_error *err)
{
    g_autofree char *url = file_url(self, file->commit, name);
    return bluff_net_download(self->net, url, fd, file->size, err) ||
           bluff_fail(err,
                      "cannot download %s of %s (%s); check the network and the space in %s, then "
                      "run again to resume",
                      name, self->repo, err->message, self->cache);
}
