#include "client.h"
#include "answer.h"
#include "key.h"
#include <math.h>

enum {
    CHECK_MS = 100,
    FAILURES_TO_SHUN = 3,
    SHUN_SECONDS = 5,
    MOST_ERROR_CHARACTERS = 600,
};

typedef struct {
    bluff_route *route;
    size_t in_flight;
    int failures; /* In a row. */
    gint64 shunned_until;
} address;

struct client {
    wire wire;
    char *served_name, *key;
    GArray *addresses;
    GHashTable *settings; /* By the address of a decoding. */
    GQueue open;          /* Exchanges. */
    double slowest_s;     /* Of the replies so far. */
    gint64 next_check;
    bool saw_reasoning; /* In a reply that a stop string could have cut. */
};

typedef struct {
    client *client;
    const bluff_request *request;
    bluff_reply_fn *on_reply;
    address *address;
    bluff_transfer *transfer;
    gint64 start;
    double patience_s;
    bool sent_stop;
    GList link;
    bool timed_out;
} exchange;

client *client_open(wire way, char *const *urls, const char *served_name, bluff_pool *pool,
                    bluff_error *err)
{
    char *key = key_read(way.model, err);
    if (!key)
        return NULL;
    client *self = g_new(client, 1);
    *self = (client){way, g_strdup(served_name), key, g_array_new(FALSE, FALSE, sizeof(address)),
                     .settings = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    g_auto(GStrv) headers = wire_headers(&way, *key ? key : NULL);
    for (; *urls; urls++) {
        g_autofree char *url = wire_address(&way, *urls);
        g_array_append_vals(self->addresses,
                            &(address){.route = bluff_route_open(pool, url, headers)}, 1);
    }
    return self;
}

void client_close(client *self)
{
    for (guint i = 0; i < self->addresses->len; i++)
        bluff_route_close(g_array_index(self->addresses, address, i).route);
    while (self->open.length)
        g_free(g_queue_pop_head_link(&self->open)->data);
    g_array_unref(self->addresses);
    g_hash_table_unref(self->settings);
    g_free(self->served_name);
    g_free(self->key);
    g_free(self);
}

void client_set_wire(client *self, wire way)
{
    self->wire = way;
    self->wire.reasons |= self->saw_reasoning;
    g_hash_table_remove_all(self->settings);
}

size_t client_in_flight(const client *self)
{
    return self->open.length;
}

/* An item's requests go to one address, for its prefix cache, unless that one is failing or has
 * fallen behind. A retry starts from the next. */
static address *choose_address(client *self, const bluff_request *request)
{
    guint count = self->addresses->len, usable = 0;
    g_assert(count > 0);
    address *all = &g_array_index(self->addresses, address, 0);
    gint64 now = g_get_monotonic_time();
    for (guint i = 0; i < count; i++)
        usable += all[i].shunned_until <= now;
    uint64_t first = request->item.low % count + request->failures;
    for (guint i = 0; usable && i < count; i++) {
        address *each = &all[(first + i) % count];
        if (each->shunned_until <= now && each->in_flight <= 1.25 * self->open.length / usable + 8)
            return each;
    }
    return &all[first % count];
}

static void note_health(address *of, const bluff_attempt *attempt)
{
    of->in_flight--;
    of->failures = attempt->kind == BLUFF_ATTEMPT_FAILED ? of->failures + 1 : 0;
    of->shunned_until = of->failures >= FAILURES_TO_SHUN
                            ? g_get_monotonic_time() + SHUN_SECONDS * G_TIME_SPAN_SECOND
                            : 0;
}

/* Aliases move, and a port may have another model behind it tomorrow. */
static void check_same_model(const client *self, bluff_reply *reply)
{
    const bluff_model *model = self->wire.model;
    const char *first = bluff_json_text(model->findings, "served"),
               *now = reply->parts[BLUFF_PART_SERVED_MODEL]->str;
    if (first && *now && !g_str_equal(first, now))
        reply_fail_attempt(
            reply, BLUFF_ATTEMPT_HOPELESS,
            "the server now answers as \"%.100s\", not as \"%.100s\"; bring that back, or "
            "give the model a new \"id\" to ask everything anew",
            now, first);
}

static void extract_answer(exchange *self, bluff_reply *reply)
{
    client *owner = self->client;
    bool reached_cap = reply->head.finish == BLUFF_FINISH_LENGTH;
    bool opens_trace = owner->wire.model->dialect->is_completion
                           ? answer_starts_in_trace(self->request->messages[0])
                           : owner->wire.opens_trace;
    if (!answer_extract(reply, self->request->decoding->stop, opens_trace) || !self->sent_stop)
        return;
    /* The server applies stop strings to the reasoning too, so it gets no more of them. */
    owner->saw_reasoning = true;
    client_set_wire(owner, owner->wire);
    if (!reply->parts[BLUFF_PART_RESPONSE]->len && !reached_cap)
        reply_fail_attempt(reply, BLUFF_ATTEMPT_FAILED,
                           "a stop string ended the model's reasoning");
}

static void clear_tokens(bluff_reply *reply)
{
    for (bluff_part part = BLUFF_PART_TOKEN_IDS; part < BLUFF_PART_CHOICE_LOGPROBS; part++)
        g_string_truncate(reply->parts[part], 0);
}

static void scrub(const client *self, bluff_reply *reply)
{
    bool had_key = false;
    for (bluff_part part = BLUFF_PART_RESPONSE; *self->key && part <= BLUFF_PART_ERROR; part++)
        had_key |= key_scrub(self->key, reply->parts[part]);
    if (had_key || key_scrub(self->key, reply->parts[BLUFF_PART_TOKEN_BYTES]))
        clear_tokens(reply);
}

/* A part of a reply must not pass for an answer. */
static void tidy_failure(bluff_reply *reply)
{
    GString *error = reply->parts[BLUFF_PART_ERROR];
    if (g_utf8_strlen(error->str, error->len) > MOST_ERROR_CHARACTERS)
        g_string_append(
            g_string_truncate(error, g_utf8_offset_to_pointer(error->str, MOST_ERROR_CHARACTERS) -
                                         error->str),
            "...");
    g_string_truncate(reply->parts[BLUFF_PART_RESPONSE], 0);
    g_string_truncate(reply->parts[BLUFF_PART_CHOICE_LOGPROBS], 0);
    clear_tokens(reply);
}

static void settle(exchange *self, bluff_reply *reply)
{
    client *owner = self->client;
    scrub(owner, reply);
    if (bluff_finish_has_reply(reply->head.finish) && !self->request->choices)
        extract_answer(self, reply);
    if (bluff_finish_has_reply(reply->head.finish))
        check_same_model(owner, reply);
    if (!bluff_finish_has_reply(reply->head.finish))
        tidy_failure(reply);
    else if (!self->patience_s)
        owner->slowest_s = fmax(owner->slowest_s, (g_get_monotonic_time() - self->start + 1) / 1e6);
}

static void on_http_reply(const bluff_http_reply *http, void *context)
{
    g_autofree exchange *self = context;
    bluff_reply *reply = bluff_reply_new();
    bluff_request_describe(self->request, reply->parts[BLUFF_PART_PROMPT]);
    wire_read(&self->client->wire, self->request, http, reply);
    settle(self, reply);
    reply->attempt.timed_out = self->timed_out;
    note_health(self->address, &reply->attempt);
    g_queue_unlink(&self->client->open, &self->link);
    self->on_reply(self->request, reply);
}

static const char *settings_for(client *self, const bluff_request *request)
{
    const bluff_decoding *decoding = request->choices ? NULL : request->decoding;
    char *settings = g_hash_table_lookup(self->settings, decoding);
    if (!settings) {
        settings = wire_settings(&self->wire, self->served_name, decoding);
        g_hash_table_insert(self->settings, (void *)decoding, settings);
    }
    return settings;
}

void client_send(client *self, const bluff_request *request, double patience_s,
                 bluff_reply_fn *on_reply)
{
    exchange *added = g_new(exchange, 1);
    *added = (exchange){
        .client = self,
        .request = request,
        .on_reply = on_reply,
        .address = choose_address(self, request),
        .start = g_get_monotonic_time(),
        .patience_s = patience_s,
        .sent_stop = !request->choices && wire_sends_stop(&self->wire, request->decoding),
        .link.data = added,
    };
    char *body = wire_body(&self->wire, settings_for(self, request), request);
    added->transfer = bluff_route_send(added->address->route, body, on_http_reply, added);
    added->address->in_flight++;
    g_queue_push_tail_link(&self->open, &added->link);
}

/* A stalled request holds a place, so without a stated timeout, it gets ten times what the slowest
 * reply took. That doubles after a timeout. Reasoning varies too much for such a rule. */
static double limit_of(const client *self, const exchange *open)
{
    enum { LEAST_S = 10, BEFORE_ANY_REPLY_S = 120, MOST_S = 1800, SLOW_TOKENS_A_SECOND = 10 };
    if (open->patience_s && !self->wire.reasons)
        return open->patience_s;
    double usual = self->slowest_s ? fmax(10 * self->slowest_s, LEAST_S) : BEFORE_ANY_REPLY_S;
    if (!open->request->choices)
        usual += (double)open->request->decoding->max_tokens / SLOW_TOKENS_A_SECOND;
    return self->wire.reasons ? MOST_S : fmin(ldexp(usual, open->request->timeouts), MOST_S);
}

void client_step(client *self)
{
    gint64 now = g_get_monotonic_time();
    if (now < self->next_check)
        return;
    self->next_check = now + CHECK_MS * G_TIME_SPAN_MILLISECOND;
    double stated = bluff_json_number(self->wire.model->entry, "timeout", 0);
    for (GList *link = self->open.head, *next; link; link = next) {
        exchange *open = link->data;
        next = link->next;
        double limit = stated ? stated : limit_of(self, open);
        if (now - open->start <= limit * G_TIME_SPAN_SECOND)
            continue;
        g_autofree char *fault =
            g_strdup_printf("no reply in %.4g s; \"timeout\" allows more", limit);
        bluff_transfer_cancel(open->transfer);
        open->timed_out = true;
        on_http_reply(&(bluff_http_reply){.fault = fault, .was_sent = true}, open);
    }
}
