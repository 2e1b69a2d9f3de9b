#include "bluff/net.h"
#include "bluff/file.h"
#include "setup.h"
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

enum {
    MAX_TRIES = 5,
    MAX_REDIRECTS = 10,
    MAX_WAIT_S = 300, /* The length of the Hub's rate-limit window. */
    IMPATIENT_TIMEOUT_S = 5,
    MIB = 1 << 20,
};

struct bluff_net {
    bluff_net_options options;
    CURL *curl;
    GHashTable *headers;
    char cause[CURL_ERROR_SIZE];
};

typedef struct {
    bluff_net *net;
    int fd;
    uint64_t size, offset;
    bool size_is_limit; /* Until a reply ends well, and so shows the size. */
    uint64_t discarded; /* Bytes of redirects and error pages. */
    bool started;       /* The current reply has delivered content. */
    const char *fault;  /* Why no further try can help. */
} download;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURLU, curl_url_cleanup)

static bool (*interrupt_is_due)(void);

void bluff_net_set_interrupt(bool (*is_due)(void))
{
    interrupt_is_due = is_due;
}

static bool is_interrupted(void)
{
    return interrupt_is_due && interrupt_is_due();
}

static int check_interrupt(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                           curl_off_t sent)
{
    (void)context, (void)to_get, (void)got, (void)to_send, (void)sent;
    return is_interrupted();
}

static size_t keep_header(char *data, size_t one, size_t size, void *headers)
{
    (void)one;
    g_autofree char *line = g_strndup(data, size);
    char *colon = strchr(line, ':');
    if (g_str_has_prefix(line, "HTTP/"))
        g_hash_table_remove_all(headers);
    else if (colon)
        g_hash_table_replace(headers, g_ascii_strdown(line, colon - line),
                             g_strstrip(g_strdup(colon + 1)));
    return size;
}

bool bluff_net_is_offline(void)
{
    const char *value = g_getenv("HF_HUB_OFFLINE");
    value = value && *value ? value : g_getenv("TRANSFORMERS_OFFLINE");
    return value && g_regex_match_simple("^(1|on|yes|true)$", value, G_REGEX_CASELESS, 0);
}

bluff_net *bluff_net_open(bluff_net_options options)
{
    bluff_net *self = g_new0(bluff_net, 1);
    self->options = options;
    self->curl = curl_easy_init();
    self->headers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return self;
}

void bluff_net_close(bluff_net *self)
{
    if (!self)
        return;
    curl_easy_cleanup(self->curl);
    g_hash_table_unref(self->headers);
    g_free(self);
}

long bluff_net_status(const bluff_net *self)
{
    long status = 0;
    curl_easy_getinfo(self->curl, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

const char *bluff_net_header(const bluff_net *self, const char *name)
{
    return g_hash_table_lookup(self->headers, name);
}

/* Uses libcurl's own parser, so that the host compared is the host contacted. */
static char *web_origin(const char *url)
{
    g_autoptr(CURLU) parsed = curl_url();
    g_autofree char *scheme = NULL, *host = NULL, *port = NULL;
    if (curl_url_set(parsed, CURLUPART_URL, url, 0) ||
        curl_url_get(parsed, CURLUPART_SCHEME, &scheme, 0) ||
        curl_url_get(parsed, CURLUPART_HOST, &host, 0) ||
        curl_url_get(parsed, CURLUPART_PORT, &port, CURLU_DEFAULT_PORT) ||
        !(g_str_equal(scheme, "http") || g_str_equal(scheme, "https")))
        return NULL;
    return g_strdup_printf("%s://%s:%s", scheme, host, port);
}

static void begin(bluff_net *self)
{
    curl_easy_reset(self->curl);
    set_up_handle(self->curl, self->cause);
    curl_easy_setopt(self->curl, CURLOPT_XFERINFOFUNCTION, check_interrupt);
    curl_easy_setopt(self->curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(self->curl, CURLOPT_HEADERFUNCTION, keep_header);
    curl_easy_setopt(self->curl, CURLOPT_HEADERDATA, self->headers);
}

static CURLcode exchange(bluff_net *self, const char *url)
{
    g_autofree char *origin = web_origin(url), *home = web_origin(self->options.home);
    g_hash_table_remove_all(self->headers);
    self->cause[0] = '\0';
    if (!origin)
        return CURLE_URL_MALFORMAT;
    struct curl_slist *headers = curl_slist_append(NULL, "Accept-Encoding: identity");
    if (self->options.token && g_strcmp0(origin, home) == 0) {
        g_autofree char *line = g_strconcat("Authorization: Bearer ", self->options.token, NULL);
        headers = curl_slist_append(headers, line);
    }
    curl_easy_setopt(self->curl, CURLOPT_URL, url);
    curl_easy_setopt(self->curl, CURLOPT_HTTPHEADER, headers);
    CURLcode code = curl_easy_perform(self->curl);
    curl_slist_free_all(headers);
    return code;
}

/* Before 7.83, libcurl's own redirects carried a token to other ports of the same host. */
static CURLcode follow(bluff_net *self, const char *url, bool anywhere)
{
    g_autofree char *next = g_strdup(url);
    for (int i = 0; i < MAX_REDIRECTS; i++) {
        CURLcode code = exchange(self, next);
        const char *target = NULL, *location = bluff_net_header(self, "location");
        curl_easy_getinfo(self->curl, CURLINFO_REDIRECT_URL, &target);
        bool is_path = location && location[0] == '/' && location[1] != '/';
        if (code != CURLE_OK || !target || !(anywhere || is_path))
            return code;
        g_free(next);
        next = g_strdup(target);
    }
    return CURLE_TOO_MANY_REDIRECTS;
}

static bool means_try_later(long status)
{
    return status == 408 || status == 429 || status >= 500;
}

static double wait_seconds(const bluff_net *self, int failures)
{
    const char *after = bluff_net_header(self, "retry-after");
    const char *limit = bluff_net_status(self) == 429 ? bluff_net_header(self, "ratelimit") : NULL;
    if (!after && limit && (after = strstr(limit, "t=")))
        after += 2;
    if (after && g_ascii_isdigit(*after))
        return g_ascii_strtod(after, NULL);
    return 0.125 * (1 << failures) * g_random_double_range(1, 1.5);
}

/* Sleeps before another try, or gives false if none is due. */
static bool wait_to_retry(const bluff_net *self, CURLcode code, int failures)
{
    bool is_lasting = code == CURLE_URL_MALFORMAT || code == CURLE_TOO_MANY_REDIRECTS ||
                      code == CURLE_PEER_FAILED_VERIFICATION;
    double seconds = wait_seconds(self, failures);
    if (is_lasting || failures >= MAX_TRIES || seconds > MAX_WAIT_S)
        return false;
    if (seconds > 10)
        bluff_log("the server is busy; waiting %.0f s as it asks", seconds);
    for (; seconds > 0 && !is_interrupted(); seconds--)
        g_usleep(MIN(seconds, 1) * G_USEC_PER_SEC);
    return !is_interrupted();
}

static bool fail(const bluff_net *self, CURLcode code, bluff_error *err)
{
    if (code == CURLE_OK)
        return bluff_fail(err, "the server answered HTTP %ld", bluff_net_status(self));
    return bluff_fail(err, "%s", *self->cause ? self->cause : curl_easy_strerror(code));
}

bool bluff_net_head(bluff_net *self, const char *url, bool patient, bluff_error *err)
{
    long timeout_s = self->options.head_timeout_s;
    begin(self);
    curl_easy_setopt(self->curl, CURLOPT_NOBODY, 1L);
    curl_easy_setopt(self->curl, CURLOPT_TIMEOUT,
                     patient ? timeout_s : MIN(timeout_s, IMPATIENT_TIMEOUT_S));
    for (int failures = 1;; failures++) {
        CURLcode code = follow(self, url, false);
        if (code == CURLE_OK && !means_try_later(bluff_net_status(self)))
            return true;
        if (!patient || !wait_to_retry(self, code, failures))
            return fail(self, code, err);
    }
}

static bool is_content(long status)
{
    return status == 200 || status == 206;
}

static size_t keep_content(char *data, size_t one, size_t size, void *context)
{
    (void)one;
    download *job = context;
    long status = bluff_net_status(job->net);
    if (!is_content(status))
        return (job->discarded += size) < MIB ? size : 0;
    if (status == 200 && !job->started)
        job->offset = 0; /* The server ignored the range. */
    job->started = true;
    if (size > job->size - job->offset)
        job->fault = job->size_is_limit ? "the server sent far more than the file should hold"
                                        : "the server sent more than the size that it stated";
    else if (lseek(job->fd, job->offset, SEEK_SET) < 0 || !bluff_fd_write(job->fd, data, size))
        job->fault = g_strerror(errno);
    else
        job->offset += size;
    return job->fault ? 0 : size;
}

static CURLcode download_rest(download *job, const char *url)
{
    CURL *curl = job->net->curl;
    g_autofree char *range = g_strdup_printf("%" PRIu64 "-", job->offset);
    begin(job->net);
    curl_easy_setopt(curl, CURLOPT_RANGE, job->offset ? range : NULL);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_content);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, job);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, MIB / 2L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1024L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, job->net->options.stall_timeout_s);
    job->started = false;
    CURLcode code = follow(job->net, url, true);
    if (job->size_is_limit && code == CURLE_OK && is_content(bluff_net_status(job->net)))
        job->size = job->offset;
    bool is_short = is_content(bluff_net_status(job->net)) && job->offset < job->size;
    return code == CURLE_OK && is_short ? CURLE_PARTIAL_FILE : code;
}

static bool complete(download job, const char *url, bluff_error *err)
{
    bluff_net *self = job.net;
    job.offset = lseek(job.fd, 0, SEEK_END);
    uint64_t furthest = job.offset;
    for (int failures = 1; job.offset < job.size; failures++) {
        CURLcode code = download_rest(&job, url);
        if (job.fault)
            return bluff_fail(err, "%s", job.fault);
        /* A long download may be cut often, so only tries that get nowhere count. */
        if (job.offset >= furthest + MIB) {
            furthest = job.offset;
            failures = 1;
        }
        bool may_pass = code != CURLE_OK || means_try_later(bluff_net_status(self));
        if (job.offset < job.size && !(may_pass && wait_to_retry(self, code, failures)))
            return fail(self, code, err);
    }
    return true;
}

bool bluff_net_download(bluff_net *self, const char *url, int fd, uint64_t size, bluff_error *err)
{
    return complete((download){.net = self, .fd = fd, .size = size}, url, err);
}

bool bluff_net_download_whole(bluff_net *self, const char *url, int fd, uint64_t max_size,
                              bluff_error *err)
{
    return complete((download){.net = self, .fd = fd, .size = max_size, .size_is_limit = true}, url,
                    err);
}
