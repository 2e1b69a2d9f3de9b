/* Request bodies. Every sampling field is sent, neutral ones too, because a server's defaults are
 * seldom neutral: llama-server has a top-k of 40, and vLLM takes the checkpoint's. */
#include "wire.h"

static void add_number(const wire *self, cJSON *body, bluff_send_field field, double value)
{
    if (wire_has(self, field))
        cJSON_AddNumberToObject(body, field_name(field), value);
}

static void add_sampling(const wire *self, cJSON *body, const bluff_decoding *decoding)
{
    static const double neutral[] = {[BLUFF_SEND_REPETITION_PENALTY] = 1,
                                     [BLUFF_SEND_REPEAT_PENALTY] = 1,
                                     [BLUFF_SEND_TYPICAL_P] = 1,
                                     [BLUFF_SEND_MIROSTAT] = 0};
    /* Anthropic's own defaults are neutral, and it refuses top_p beside temperature. */
    bool states_all = !self->model->dialect->has_few_samplers ||
                      (!self->provider->is_lab && decoding->temperature > 0);
    add_number(self, body, BLUFF_SEND_TEMPERATURE, decoding->temperature);
    if (states_all || decoding->top_p < 1)
        add_number(self, body, BLUFF_SEND_TOP_P, decoding->top_p);
    if (states_all || decoding->top_k)
        add_number(self, body, BLUFF_SEND_TOP_K,
                   decoding->top_k ? decoding->top_k : self->no_top_k);
    for (bluff_send_field field = BLUFF_SEND_MIN_P; field <= BLUFF_SEND_MIROSTAT; field++)
        add_number(self, body, field, neutral[field]);
    if (decoding->min_tokens)
        add_number(self, body, BLUFF_SEND_MIN_TOKENS, decoding->min_tokens);
}

/* Without this, `transformers serve` is greedy at any temperature, or else has a top-k of 50. */
static void add_generation_config(cJSON *body, const bluff_decoding *decoding)
{
    cJSON_AddStringToObject(
        body, "generation_config",
        decoding->temperature > 0
            ? "{\"do_sample\":true,\"top_k\":0,\"min_p\":null,\"repetition_penalty\":1.0}"
            : "{\"repetition_penalty\":1.0}");
}

/* Stop strings are applied to the answer here in any case. A server would apply them to the
 * reasoning too. OpenAI takes four, and Anthropic none that is blank. */
bool wire_sends_stop(const wire *self, const bluff_decoding *decoding)
{
    enum { MOST_STOPS = 4 };
    for (char **stop = decoding->stop; self->model->dialect->refuses_blank_stop && *stop; stop++)
        if (!(*stop)[strspn(*stop, " \t\r\n")])
            return false;
    return wire_has(self, BLUFF_SEND_STOP) && !self->reasons && decoding->stop[0] &&
           g_strv_length(decoding->stop) <= MOST_STOPS;
}

static void add_logprobs(const wire *self, cJSON *body)
{
    if (!wire_has(self, BLUFF_SEND_LOGPROBS))
        return;
    self->model->dialect->ask_for_logprobs(body);
    /* llama-server gives none for 0, and twenty for each token by default. */
    add_number(self, body, BLUFF_SEND_TOP_LOGPROBS, 1);
}

static void add_effort(const wire *self, cJSON *body)
{
    const char *effort = bluff_json_text(self->model->entry, "reasoning_effort");
    const char *parent = self->model->dialect->effort_parent;
    if (effort && !parent)
        cJSON_AddStringToObject(body, "reasoning_effort", effort);
    else if (effort)
        cJSON_AddStringToObject(cJSON_AddObjectToObject(body, parent), "effort", effort);
}

static void add_generation(const wire *self, cJSON *body, const bluff_decoding *decoding)
{
    const bluff_dialect *dialect = self->model->dialect;
    add_number(self, body, BLUFF_SEND_MAX_TOKENS, decoding->max_tokens);
    add_number(self, body, BLUFF_SEND_MAX_COMPLETION_TOKENS, decoding->max_tokens);
    if (dialect->add_own_fields)
        dialect->add_own_fields(body, decoding);
    add_sampling(self, body, decoding);
    if (wire_is(self, "transformers"))
        add_generation_config(body, decoding);
    if (wire_sends_stop(self, decoding))
        cJSON_AddItemToObject(body, dialect->stop_key, bluff_json_from_strings(decoding->stop));
    add_logprobs(self, body);
    add_effort(self, body);
}

/* SGLang refuses to generate no token, and skips the prompt unless `logprobs` is at least 1. */
static void add_scoring(cJSON *body)
{
    cJSON_AddTrueToObject(body, "echo");
    cJSON_AddNumberToObject(body, "logprobs", 1);
    cJSON_AddNumberToObject(body, "max_tokens", 1);
    cJSON_AddNumberToObject(body, "temperature", 0);
}

static void merge(cJSON *into, const cJSON *extra)
{
    const cJSON *member;
    cJSON_ArrayForEach (member, extra) {
        cJSON *present = cJSON_GetObjectItemCaseSensitive(into, member->string);
        if (cJSON_IsObject(present) && cJSON_IsObject(member)) {
            merge(present, member);
            continue;
        }
        bluff_json_put_last(into, member->string, cJSON_Duplicate(member, true));
    }
}

char *wire_settings(const wire *self, const char *served_name, const bluff_decoding *decoding)
{
    g_autoptr(cJSON) body = cJSON_CreateObject();
    cJSON_AddStringToObject(body, "model", served_name);
    if (decoding)
        add_generation(self, body, decoding);
    else
        add_scoring(body);
    /* Otherwise it may pick a host that drops some of the above. */
    if (wire_is(self, "openrouter"))
        cJSON_AddTrueToObject(cJSON_AddObjectToObject(body, "provider"), "require_parameters");
    merge(body, bluff_json_get(self->model->entry, "extra_body"));
    char *text = bluff_json_print(body);
    text[strlen(text) - 1] = ',';
    return text;
}

static cJSON *chat_messages(const bluff_request *request)
{
    cJSON *list = cJSON_CreateArray();
    for (size_t i = 0; request->messages[i]; i++) {
        cJSON *message = cJSON_CreateObject();
        cJSON_AddItemToObjectCS(message, "role",
                                cJSON_CreateStringReference(i % 2 ? "assistant" : "user"));
        cJSON_AddItemToObjectCS(message, "content",
                                cJSON_CreateStringReference(request->messages[i]));
        cJSON_AddItemToArray(list, message);
    }
    return list;
}

static cJSON *content_of(const wire *self, const bluff_request *request)
{
    if (request->choices) {
        g_auto(GStrv) prompts = wire_scored_texts(request);
        return bluff_json_from_strings(prompts);
    }
    return self->model->dialect->is_completion ? cJSON_CreateStringReference(request->messages[0])
                                               : chat_messages(request);
}

char *wire_body(const wire *self, const char *settings, const bluff_request *request)
{
    /* Some servers hold a seed in 32 bits, with a sign. */
    char seed[32] = "";
    if (wire_has(self, BLUFF_SEND_SEED) && !request->choices)
        g_snprintf(seed, sizeof seed, "\"seed\":%d,", (int)(request->key.low & INT32_MAX));
    g_autoptr(cJSON) content = content_of(self, request);
    g_autofree char *printed = bluff_json_print(content);
    return g_strconcat(settings, seed, "\"", self->model->dialect->content_key, "\":", printed, "}",
                       NULL);
}
