#include "bluff/pool.h"
#include "setup.h"
#include <math.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

/* libcurl searches all of a multi handle's connections for each request, so a route has many small
 * ones. A hundred is also what one HTTP/2 connection usually carries. */
enum { SHARD_TRANSFERS = 100, EVENTS_AT_ONCE = 64 };

/* Few, so that the caller's next requests are being prepared while it handles the rest. */
enum { REPLIES_AT_ONCE = 16 };

#define NEVER G_MAXINT64

typedef struct {
    bluff_route *route;
    CURLM *multi;
    GPtrArray *transfers, *idle; /* Idle ones keep their options, and are used again. */
    gint64 deadline;
    bool has_moved;
} shard;

struct bluff_pool {
    int epoll;
    GPtrArray *shards;
    GHashTable *shard_by_socket;
    uint64_t open_files; /* The most that the process may have. */
    guint turn;
};

struct bluff_route {
    bluff_pool *pool;
    CURLU *url;
    bool is_secure;
    bool is_direct; /* It uses no proxy. */
    struct curl_slist *headers;
    GPtrArray *shards;
};

struct bluff_transfer {
    shard *shard;
    CURL *curl;
    char *request;
    GString *body;
    bluff_http_reply reply;
    bool has_exact_wait; /* From retry-after-ms, which beats Retry-After. */
    bluff_http_fn *on_reply;
    void *owner;
    char cause[CURL_ERROR_SIZE];
};

bluff_pool *bluff_pool_new(int wake_fd)
{
    /* Plain HTTP takes a socket for each request in flight. */
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    signal(SIGPIPE, SIG_IGN);
    bluff_pool *self = g_new(bluff_pool, 1);
    *self = (bluff_pool){epoll_create1(EPOLL_CLOEXEC), g_ptr_array_new(),
                         g_hash_table_new(NULL, NULL), files.rlim_max, 0};
    epoll_ctl(self->epoll, EPOLL_CTL_ADD, wake_fd,
              &(struct epoll_event){EPOLLIN | EPOLLET, {.fd = -1}});
    return self;
}

/* Half is left for results, MPI, and the connections that other routes keep. */
uint64_t bluff_pool_capacity(const bluff_pool *self)
{
    return self->open_files / 2;
}

void bluff_pool_free(bluff_pool *self)
{
    close(self->epoll);
    g_ptr_array_unref(self->shards);
    g_hash_table_unref(self->shard_by_socket);
    g_free(self);
}

static int watch_socket(CURL *curl, curl_socket_t fd, int what, void *context, void *unused)
{
    (void)curl, (void)unused;
    bluff_pool *pool = ((shard *)context)->route->pool;
    struct epoll_event event = {
        (what & CURL_POLL_IN ? EPOLLIN : 0) | (what & CURL_POLL_OUT ? EPOLLOUT : 0), {.fd = fd}};
    if (what == CURL_POLL_REMOVE) {
        g_hash_table_remove(pool->shard_by_socket, GINT_TO_POINTER(fd));
        epoll_ctl(pool->epoll, EPOLL_CTL_DEL, fd, NULL);
        return 0;
    }
    bool is_new = g_hash_table_insert(pool->shard_by_socket, GINT_TO_POINTER(fd), context);
    /* libcurl may have closed a socket of this number without a word. */
    if (is_new || epoll_ctl(pool->epoll, EPOLL_CTL_MOD, fd, &event) != 0)
        epoll_ctl(pool->epoll, EPOLL_CTL_ADD, fd, &event);
    return 0;
}

static int set_deadline(CURLM *multi, long ms, void *context)
{
    (void)multi;
    ((shard *)context)->deadline = ms < 0 ? NEVER : g_get_monotonic_time() + ms * 1000;
    return 0;
}

static size_t keep_body(char *data, size_t one, size_t size, void *context)
{
    (void)one;
    bluff_transfer *self = context;
    if (self->body->len + size > BLUFF_MAX_BODY_BYTES) {
        self->reply.fault = "the reply is over the limit of 16 MiB";
        return 0;
    }
    g_string_append_len(self->body, data, size);
    return size;
}

/* The value, for g_free, if the line is the header `name`, which ends in a colon. */
static char *header_value(const char *line, size_t size, const char *name)
{
    size_t length = strlen(name);
    bool matches = size > length && g_ascii_strncasecmp(line, name, length) == 0;
    return matches ? g_strstrip(g_strndup(line + length, size - length)) : NULL;
}

/* Seconds, with or without a fraction, or a date. */
static double parse_wait(const char *text)
{
    char *end = NULL;
    double seconds = g_ascii_strtod(text, &end);
    return fmax(*end ? difftime(curl_getdate(text, NULL), time(NULL)) : seconds, 0);
}

static size_t keep_header(char *line, size_t one, size_t size, void *context)
{
    (void)one;
    bluff_transfer *self = context;
    g_autofree char *ms = header_value(line, size, "retry-after-ms:");
    g_autofree char *seconds = header_value(line, size, "retry-after:");
    g_autofree char *should = header_value(line, size, "x-should-retry:");
    if (ms || (seconds && !self->has_exact_wait))
        self->reply.retry_after_s = ms ? parse_wait(ms) / 1000 : parse_wait(seconds);
    self->has_exact_wait |= ms != NULL;
    if (should)
        self->reply.should_retry = g_str_equal(should, "true") ? "true" : "false";
    return size;
}

/* When a kept connection dies, libcurl would send the request again, past every limit. */
static int send_once(void *context, char *server, char *local, int server_port, int local_port)
{
    (void)server, (void)local, (void)server_port, (void)local_port;
    bluff_transfer *self = context;
    if (self->reply.was_sent)
        self->reply.fault = "the server closed the connection";
    self->reply.was_sent = true;
    return self->reply.fault ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

static bool is_loopback(const char *url)
{
    return g_regex_match_simple("^\\w+://(localhost|127(\\.\\d+){3}|\\[::1])([:/?]|$)", url,
                                G_REGEX_CASELESS, 0);
}

static bluff_transfer *transfer_new(shard *in)
{
    const bluff_route *route = in->route;
    bluff_transfer *self = g_new(bluff_transfer, 1);
    *self = (bluff_transfer){.shard = in, .curl = curl_easy_init(), .body = g_string_new(NULL)};
    set_up_handle(self->curl, self->cause);
    curl_easy_setopt(self->curl, CURLOPT_CURLU, route->url);
    curl_easy_setopt(self->curl, CURLOPT_HTTPHEADER, route->headers);
    curl_easy_setopt(self->curl, CURLOPT_PRIVATE, self);
    curl_easy_setopt(self->curl, CURLOPT_WRITEFUNCTION, keep_body);
    curl_easy_setopt(self->curl, CURLOPT_WRITEDATA, self);
    curl_easy_setopt(self->curl, CURLOPT_HEADERFUNCTION, keep_header);
    curl_easy_setopt(self->curl, CURLOPT_HEADERDATA, self);
    curl_easy_setopt(self->curl, CURLOPT_PREREQFUNCTION, send_once);
    curl_easy_setopt(self->curl, CURLOPT_PREREQDATA, self);
    /* Firewalls drop a connection that is silent while a model thinks. */
    curl_easy_setopt(self->curl, CURLOPT_TCP_KEEPALIVE, 1L);
    /* A burst waits to see whether one connection will carry it all. */
    curl_easy_setopt(self->curl, CURLOPT_PIPEWAIT, (long)route->is_secure);
    if (route->is_direct)
        curl_easy_setopt(self->curl, CURLOPT_NOPROXY, "*");
    g_ptr_array_add(in->transfers, self);
    return self;
}

static void transfer_free(bluff_transfer *self)
{
    curl_multi_remove_handle(self->shard->multi, self->curl);
    curl_easy_cleanup(self->curl);
    g_free(self->request);
    g_string_free(self->body, TRUE);
    g_free(self);
}

static shard *shard_new(bluff_route *route)
{
    shard *self = g_new(shard, 1);
    *self = (shard){route,
                    curl_multi_init(),
                    g_ptr_array_new_with_free_func((GDestroyNotify)transfer_free),
                    g_ptr_array_new(),
                    NEVER,
                    false};
    curl_multi_setopt(self->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(self->multi, CURLMOPT_SOCKETDATA, self);
    curl_multi_setopt(self->multi, CURLMOPT_TIMERFUNCTION, set_deadline);
    curl_multi_setopt(self->multi, CURLMOPT_TIMERDATA, self);
    curl_multi_setopt(self->multi, CURLMOPT_MAXCONNECTS, (long)SHARD_TRANSFERS);
    g_ptr_array_add(route->shards, self);
    g_ptr_array_add(route->pool->shards, self);
    return self;
}

static gboolean belongs_to(void *socket, void *owner, void *wanted)
{
    (void)socket;
    return owner == wanted;
}

static void shard_free(shard *self)
{
    bluff_pool *pool = self->route->pool;
    g_ptr_array_unref(self->transfers);
    g_ptr_array_unref(self->idle);
    curl_multi_cleanup(self->multi);
    g_ptr_array_remove_fast(pool->shards, self);
    g_hash_table_foreach_remove(pool->shard_by_socket, belongs_to, self);
    g_free(self);
}

bluff_route *bluff_route_open(bluff_pool *pool, const char *url, char *const *headers)
{
    bluff_route *self = g_new(bluff_route, 1);
    /* Without this, libcurl waits a second before it sends a large body. */
    *self = (bluff_route){pool,
                          curl_url(),
                          g_ascii_strncasecmp(url, "https:", strlen("https:")) == 0,
                          is_loopback(url),
                          curl_slist_append(NULL, "Expect:"),
                          g_ptr_array_new_with_free_func((GDestroyNotify)shard_free)};
    curl_url_set(self->url, CURLUPART_URL, url, 0); /* If it fails, each request says so. */
    for (; headers && *headers; headers++)
        curl_slist_append(self->headers, *headers);
    return self;
}

void bluff_route_close(bluff_route *self)
{
    g_ptr_array_unref(self->shards);
    curl_slist_free_all(self->headers);
    curl_url_cleanup(self->url);
    g_free(self);
}

static bluff_transfer *take_idle(bluff_route *route)
{
    for (guint i = 0; i < route->shards->len; i++) {
        shard *each = route->shards->pdata[i];
        if (each->idle->len)
            return g_ptr_array_steal_index_fast(each->idle, each->idle->len - 1);
        if (each->transfers->len < SHARD_TRANSFERS)
            return transfer_new(each);
    }
    return transfer_new(shard_new(route));
}

bluff_transfer *bluff_route_send(bluff_route *route, char *body, bluff_http_fn *on_reply,
                                 void *owner)
{
    bluff_transfer *self = take_idle(route);
    self->request = body;
    self->reply = (bluff_http_reply){.body = g_string_truncate(self->body, 0)};
    self->has_exact_wait = false;
    self->on_reply = on_reply;
    self->owner = owner;
    if (body)
        curl_easy_setopt(self->curl, CURLOPT_POSTFIELDS, body);
    else
        curl_easy_setopt(self->curl, CURLOPT_HTTPGET, 1L);
    curl_multi_add_handle(self->shard->multi, self->curl);
    return self;
}

void bluff_transfer_cancel(bluff_transfer *self)
{
    enum { KEPT_BODY_BYTES = 64 << 10 };
    curl_multi_remove_handle(self->shard->multi, self->curl);
    g_clear_pointer(&self->request, g_free);
    if (self->body->allocated_len > KEPT_BODY_BYTES) {
        g_string_free(self->body, TRUE);
        self->body = g_string_new(NULL);
    }
    g_ptr_array_add(self->shard->idle, self);
}

static void deliver_ended(shard *from, int *room)
{
    for (int left; from->has_moved && *room > 0; --*room) {
        const CURLMsg *news = curl_multi_info_read(from->multi, &left);
        from->has_moved = news != NULL;
        if (!news)
            return;
        bluff_transfer *ended;
        curl_easy_getinfo(news->easy_handle, CURLINFO_PRIVATE, &ended);
        curl_easy_getinfo(ended->curl, CURLINFO_RESPONSE_CODE, &ended->reply.status);
        if (news->data.result != CURLE_OK && !ended->reply.fault)
            ended->reply.fault =
                *ended->cause ? ended->cause : curl_easy_strerror(news->data.result);
        ended->on_reply(&ended->reply, ended->owner);
        bluff_transfer_cancel(ended);
    }
}

static void act(shard *on, curl_socket_t fd, uint32_t events)
{
    int running, mask = (events & EPOLLIN ? CURL_CSELECT_IN : 0) |
                        (events & EPOLLOUT ? CURL_CSELECT_OUT : 0);
    curl_multi_socket_action(on->multi, fd, mask, &running);
    on->has_moved = true;
}

/* Starts new requests, too. Gives the time to the next deadline, in microseconds. */
static gint64 meet_deadlines(bluff_pool *self)
{
    gint64 now = g_get_monotonic_time(), next = NEVER;
    for (guint i = 0; i < self->shards->len; i++) {
        shard *each = self->shards->pdata[i];
        if (each->deadline <= now) {
            act(each, CURL_SOCKET_TIMEOUT, 0);
            /* libcurl does not name a deadline again that it finds to be a little way off. */
            long ms = -1;
            curl_multi_timeout(each->multi, &ms);
            set_deadline(each->multi, ms, each);
        }
        next = MIN(next, each->deadline);
    }
    return next - now;
}

/* Each call starts at another shard, so that none waits for ever. */
static bool deliver_some(bluff_pool *self)
{
    int room = REPLIES_AT_ONCE;
    self->turn++;
    for (guint i = 0; i < self->shards->len; i++)
        deliver_ended(self->shards->pdata[(self->turn + i) % self->shards->len], &room);
    return room < REPLIES_AT_ONCE;
}

void bluff_pool_wait(bluff_pool *self, int ms)
{
    gint64 until_deadline = meet_deadlines(self);
    if (deliver_some(self))
        return;
    ms = CLAMP(until_deadline / 1000 + 1, 0, ms);
    struct epoll_event events[EVENTS_AT_ONCE];
    int count = epoll_wait(self->epoll, events, EVENTS_AT_ONCE, ms);
    for (int i = 0; i < count; i++) {
        shard *owner =
            g_hash_table_lookup(self->shard_by_socket, GINT_TO_POINTER(events[i].data.fd));
        if (owner)
            act(owner, events[i].data.fd, events[i].events);
    }
    deliver_some(self);
}
