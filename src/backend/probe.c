#include "probe.h"
#include "answer.h"
#include <math.h>

enum {
    CHAT_TOKENS = 256,
    SECOND_LOOK_TOKENS = 1024,
    SECOND_LOOK_S = 60,
    COMPLETION_TOKENS = 16,
    PATIENCE_S = 15,
    MOST_STALLS = 3,
    MOST_UNSENT = 3
};

struct probe {
    client *client;
    const bluff_model *model;
    bluff_purse *purse;
    cJSON *findings;
    GArray *decodings; /* Each way of generating to try, the greedy one first. */
    bool scores;       /* Scoring is tried last. */
    guint passed;
    bluff_request request;
    bluff_reply *reply; /* From when it comes until the next step. */
    bool is_waiting, has_ended;
    bool looks_again; /* The first reply was cut off, so it is being asked with a higher cap. */
    double reserved;
    int stalls, unsent;
    gint64 sent_at, due;
};

static bool asks_the_same(const bluff_decoding *a, const bluff_decoding *b)
{
    return a->temperature == b->temperature && a->top_p == b->top_p && a->top_k == b->top_k &&
           a->min_tokens == b->min_tokens && !a->stop[0] == !b->stop[0];
}

static void add_decoding(probe *self, bluff_decoding wanted)
{
    int small = self->model->dialect->is_completion ? COMPLETION_TOKENS : CHAT_TOKENS;
    int most = MAX(small, wanted.min_tokens) + wire_thinking_budget(self->model);
    /* A hot sample runs to its cap, which a slow server may not reach in time. */
    wanted.max_tokens = wanted.max_tokens ? MIN(wanted.max_tokens, most) : most;
    for (guint i = 0; i < self->decodings->len; i++)
        if (asks_the_same(&wanted, &g_array_index(self->decodings, bluff_decoding, i)))
            return;
    g_array_append_val(self->decodings, wanted);
}

static void set_finding(probe *self, const char *key, cJSON *value)
{
    bluff_json_put_last(self->findings, key, value);
}

static wire current_wire(const probe *self)
{
    return wire_for(self->model, self->findings);
}

probe *probe_start(client *to, const bluff_plan *plan, const bluff_model *model, bluff_purse *purse)
{
    static char *no_stop[] = {NULL};
    probe *self = g_new(probe, 1);
    *self = (probe){to, model, purse, bluff_backend_assume(model),
                    .decodings = g_array_new(FALSE, FALSE, sizeof(bluff_decoding))};
    /* A model may not think about an easy question every time. */
    for (const char *const *key = (const char *[]){"reasons", "served", NULL}; *key; key++)
        if (bluff_json_get(model->findings, *key))
            set_finding(self, *key, cJSON_Duplicate(bluff_json_get(model->findings, *key), false));
    bluff_series *const *series = bluff_plan_series_of(plan, model);
    for (guint task = 0; task < plan->tasks->len; task++) {
        self->scores |= series[task]->task->procedure->scores_choices;
        if (series[task]->task->procedure->scores_choices)
            continue;
        add_decoding(self, (bluff_decoding){.top_p = 1, .stop = no_stop});
        add_decoding(self, series[task]->decoding);
    }
    client_set_wire(to, current_wire(self));
    return self;
}

void probe_free(probe *self)
{
    cJSON_Delete(self->findings);
    g_array_unref(self->decodings);
    bluff_reply_free(self->reply);
    g_free(self);
}

const cJSON *probe_findings(const probe *self)
{
    return self->has_ended ? self->findings : NULL;
}

static void on_reply(const bluff_request *request, bluff_reply *reply)
{
    ((probe *)request->owner)->reply = reply;
}

static bool send_next(probe *self, bluff_error *err)
{
    static char *question[] = {"Reply with the word yes.", NULL},
                *context[] = {"Q: What is 1 + 1?\nA:", NULL};
    static char *choices[] = {" Two.", " It is eleven.", NULL};
    bool generates = self->passed < self->decodings->len;
    self->request = (bluff_request){
        .messages = generates && !self->model->dialect->is_completion ? question : context,
        .decoding =
            generates ? &g_array_index(self->decodings, bluff_decoding, self->passed) : NULL,
        .choices = generates ? NULL : choices,
        .failures = self->request.failures,
        .owner = self};
    bluff_tokens most = bluff_request_most_tokens(&self->request);
    self->reserved = bluff_model_cost(self->model, most);
    if (self->purse && !bluff_purse_reserve(self->purse, self->reserved)) {
        bluff_error_set(err, BLUFF_STOPPED, "the budget does not cover a first request");
        return false;
    }
    self->sent_at = g_get_monotonic_time();
    self->due = self->sent_at + bluff_model_spacing(self->model, most) * G_TIME_SPAN_SECOND;
    self->is_waiting = true;
    double patience_s = self->looks_again ? SECOND_LOOK_S : ldexp(PATIENCE_S, self->stalls);
    client_send(self->client, &self->request, patience_s, on_reply);
    return true;
}

static void learn_server(probe *self, const bluff_reply *reply)
{
    const char *served = reply->parts[BLUFF_PART_SERVED_MODEL]->str;
    if (*served && !bluff_json_get(self->findings, "served"))
        set_finding(self, "served", cJSON_CreateString(served));
    if (g_str_equal(reply->parts[BLUFF_PART_FINGERPRINT]->str, "fp_ollama")) {
        set_finding(self, "provider", cJSON_CreateString("ollama"));
        const char *caveat = current_wire(self).provider->caveat;
        set_finding(self, "caveat", caveat ? cJSON_CreateString(caveat) : cJSON_CreateNull());
    }
}

/* Where a template opens the trace, nothing shows that it is one until it closes. */
static bool may_be_cut_in_trace(const probe *self, const bluff_reply *reply)
{
    return !self->model->dialect->is_completion && !current_wire(self).provider->is_lab &&
           reply->head.finish == BLUFF_FINISH_LENGTH && !answer_shows_reasoning(reply) &&
           reply->parts[BLUFF_PART_RESPONSE]->len;
}

static void learn_model(probe *self, const bluff_reply *reply)
{
    wire way = current_wire(self);
    bool opens_trace =
        reply->attempt.closed_trace || (way.reasons && may_be_cut_in_trace(self, reply));
    set_finding(self, "opens_trace", cJSON_CreateBool(opens_trace));
    set_finding(self, "reasons",
                cJSON_CreateBool(way.reasons || opens_trace || answer_shows_reasoning(reply)));
    if (!self->looks_again && wire_has(&way, BLUFF_SEND_LOGPROBS) &&
        reply->parts[BLUFF_PART_RESPONSE]->len && !reply->parts[BLUFF_PART_TOKEN_LOGPROBS]->len)
        bluff_log("model \"%s\" gives no log-probs, so its turns will have none",
                  self->model->name);
}

static void pass(probe *self)
{
    self->passed++;
    self->looks_again = false;
    self->request.failures = 0;
}

static void take_success(probe *self, const bluff_reply *reply)
{
    bool is_first = self->passed == 0 && !self->request.choices;
    learn_server(self, reply);
    if (is_first)
        learn_model(self, reply);
    bool is_unclear = is_first && !current_wire(self).reasons && may_be_cut_in_trace(self, reply) &&
                      !bluff_json_get(self->model->entry, "reasoning");
    if (is_unclear && !self->looks_again) {
        self->looks_again = true;
        g_array_index(self->decodings, bluff_decoding, 0).max_tokens = SECOND_LOOK_TOKENS;
        return;
    }
    if (is_unclear)
        bluff_log("model \"%s\" did not end a one-word answer in %d tokens; if it reasons first, "
                  "add \"reasoning\": true to its entry",
                  self->model->name, SECOND_LOOK_TOKENS);
    pass(self);
}

static void note_refusal(probe *self, const char *name)
{
    cJSON_AddItemToArray((cJSON *)bluff_json_get(self->findings, "refuses"),
                         cJSON_CreateString(name));
}

/* False if that changes no request. */
static bool drop_fields(probe *self, unsigned fields)
{
    unsigned before = current_wire(self).fields;
    for (int field = -1; (field = g_bit_nth_lsf(fields & before, field)) >= 0;)
        note_refusal(self, field_name(field));
    return current_wire(self).fields != before;
}

/* Changes the request after a failure. False if no change is likely to help. */
static bool give_way(probe *self, const bluff_reply *reply)
{
    const char *cause = reply->parts[BLUFF_PART_ERROR]->str;
    wire way = current_wire(self);
    if (wire_is(&way, "other") && strstr(cause, "Unexpected fields in the request")) {
        set_finding(self, "provider", cJSON_CreateString("transformers"));
        if (current_wire(self).provider != way.provider)
            return true;
    }
    if (drop_fields(self, wire_refused_fields(cause, way.fields)))
        return true;
    if (reply->attempt.kind != BLUFF_ATTEMPT_REJECTED || self->passed > 0)
        return false;
    if (way.no_top_k && strstr(cause, "top_k")) {
        note_refusal(self, NEGATIVE_TOP_K);
        return true;
    }
    /* An unknown server that gives no cause may take OpenAI's fields alone. */
    if (!wire_is(&way, "other") ||
        !drop_fields(self, BLUFF_BIT(TOP_K) | BLUFF_BIT(MIN_P) | BLUFF_BIT(REPETITION_PENALTY) |
                               BLUFF_BIT(REPEAT_PENALTY)))
        return false;
    set_finding(self, "caveat",
                cJSON_CreateString("the server's own top-k and repetition penalty, if any"));
    return true;
}

static bool wait_to_retry(probe *self, const bluff_reply *reply)
{
    bluff_attempt attempt = reply->attempt;
    gint64 now = g_get_monotonic_time();
    int addresses = MAX(cJSON_GetArraySize(bluff_json_get(self->model->entry, "url")), 1);
    self->stalls += now - self->sent_at >= PATIENCE_S * G_TIME_SPAN_SECOND;
    self->unsent += !attempt.was_sent;
    double wait_s = bluff_attempt_wait(&attempt, self->request.failures / addresses);
    self->due = MAX(self->due, now + wait_s * G_TIME_SPAN_SECOND);
    return (attempt.kind == BLUFF_ATTEMPT_FAILED || attempt.kind == BLUFF_ATTEMPT_THROTTLED) &&
           self->stalls < MOST_STALLS + addresses - 1 && self->unsent < MOST_UNSENT * addresses &&
           ++self->request.failures <
               bluff_json_number(self->model->entry, "retries", 0) + addresses;
}

static bool retry_or_fail(probe *self, const bluff_reply *reply, bluff_error *err)
{
    const char *cause = reply->parts[BLUFF_PART_ERROR]->str;
    if (!wait_to_retry(self, reply))
        return bluff_fail(err, "%s", cause);
    if (self->request.failures == 1)
        bluff_log("model \"%s\": a first request failed, and is tried again: %s", self->model->name,
                  cause);
    return true;
}

static bool take_scoring_failure(probe *self, const bluff_reply *reply, bluff_error *err)
{
    const char *cause = reply->parts[BLUFF_PART_ERROR]->str;
    /* llama-server refuses an echo with a 500. */
    if (reply->attempt.kind == BLUFF_ATTEMPT_REJECTED ||
        g_regex_match_simple("\\becho\\b", cause, G_REGEX_CASELESS, 0))
        return bluff_refuse(err,
                            "the server cannot score choices by the echo of a list of prompts "
                            "(%s); " SCORING_REMEDY,
                            cause);
    return retry_or_fail(self, reply, err) || bluff_fail_in(err, "asked to echo a list of prompts");
}

static bool take_reply(probe *self, const bluff_reply *reply, bluff_error *err)
{
    const char *cause = reply->parts[BLUFF_PART_ERROR]->str;
    bluff_attempt_kind kind = reply->attempt.kind;
    if (self->purse)
        self->purse->spent +=
            bluff_model_charge(self->model, reply, self->reserved) - self->reserved;
    if (bluff_finish_has_reply(reply->head.finish))
        take_success(self, reply);
    else if (kind == BLUFF_ATTEMPT_UNABLE)
        return bluff_refuse(err, "%s", cause);
    else if (self->request.choices)
        return take_scoring_failure(self, reply, err);
    else if (self->looks_again && kind != BLUFF_ATTEMPT_THROTTLED)
        pass(self); /* Its context may be too short for the higher cap. */
    else if (!give_way(self, reply))
        return retry_or_fail(self, reply, err);
    return true;
}

bool probe_step(probe *self, bluff_error *err)
{
    g_autoptr(bluff_reply) reply = g_steal_pointer(&self->reply);
    if (reply) {
        self->is_waiting = false;
        if (!take_reply(self, reply, err))
            return false;
        client_set_wire(self->client, current_wire(self));
    }
    if (self->is_waiting || self->has_ended || g_get_monotonic_time() < self->due)
        return true;
    self->has_ended = self->passed == self->decodings->len + self->scores;
    return self->has_ended || send_next(self, err);
}
