/* Reading a server's reply, in each dialect. */
#include "answer.h"
#include "wire.h"
#include <math.h>

double wire_logprob(const cJSON *value)
{
    /* -9999 stands for "not among the top", and llama-server writes the lowest float for log 0. */
    double logprob = cJSON_GetNumberValue(value);
    return logprob > -9999 && logprob < 0.001 ? logprob : NAN;
}

static void add_text(bluff_reply *reply, bluff_part part, const cJSON *object, const char *key)
{
    const char *text = bluff_json_text(object, key);
    if (text)
        g_string_append(reply->parts[part], text);
}

/* A character may span tokens, so `bytes` beats the token's text. */
static void add_token(bluff_reply *reply, const cJSON *text, const cJSON *bytes,
                      const cJSON *logprob)
{
    GString *joined = reply->parts[BLUFF_PART_TOKEN_BYTES];
    size_t before = joined->len;
    const cJSON *byte;
    cJSON_ArrayForEach (byte, bytes)
        g_string_append_c(joined, byte->valueint);
    if (!bytes && cJSON_IsString(text))
        g_string_append(joined, text->valuestring);
    bluff_reply_add(reply, BLUFF_PART_TOKEN_SIZES, &(uint32_t){joined->len - before},
                    sizeof(uint32_t));
    bluff_reply_add(reply, BLUFF_PART_TOKEN_LOGPROBS, &(float){wire_logprob(logprob)},
                    sizeof(float));
}

static void add_token_list(bluff_reply *reply, const cJSON *list)
{
    const cJSON *each;
    cJSON_ArrayForEach (each, list)
        add_token(reply, bluff_json_get(each, "token"), bluff_json_get(each, "bytes"),
                  bluff_json_get(each, "logprob"));
}

/* llama-server uses the chat shape for completions too. */
static void add_logprobs(bluff_reply *reply, const cJSON *logprobs)
{
    add_token_list(reply, bluff_json_get(logprobs, "content"));
    add_token_list(reply, bluff_json_get(logprobs, "refusal"));
    const cJSON *tokens = bluff_json_get(logprobs, "tokens"), *token;
    const cJSON *value = cJSON_GetArrayItem(bluff_json_get(logprobs, "token_logprobs"), 0);
    if (reply->parts[BLUFF_PART_TOKEN_SIZES]->len)
        return;
    cJSON_ArrayForEach (token, tokens) {
        add_token(reply, token, NULL, value);
        value = value ? value->next : NULL;
    }
}

static bool is_type(const cJSON *block, const char *type)
{
    return g_strcmp0(bluff_json_text(block, "type"), type) == 0;
}

/* Mistral nests blocks in a thought, and Anthropic may keep its words back. */
static void add_thought(bluff_reply *reply, const cJSON *block)
{
    GString *reasoning = reply->parts[BLUFF_PART_REASONING];
    const cJSON *pieces = bluff_json_get(block, "thinking"), *piece;
    add_text(reply, BLUFF_PART_REASONING, block, "text");
    add_text(reply, BLUFF_PART_REASONING, block, "thinking");
    cJSON_ArrayForEach (piece, pieces)
        add_text(reply, BLUFF_PART_REASONING, piece, "text");
    if (!reasoning->len)
        g_string_append(reasoning, "[withheld]");
}

/* Content as a list of typed blocks; false if it is no such list. A model that declines in its own
 * words has answered. */
static bool add_blocks(bluff_reply *reply, const cJSON *blocks, bluff_part part)
{
    bool is_sound = cJSON_IsArray(blocks);
    const cJSON *block;
    cJSON_ArrayForEach (block, blocks) {
        const char *type = bluff_json_text(block, "type");
        if (type && (strstr(type, "thinking") || strstr(type, "reasoning"))) {
            add_thought(reply, block);
            continue;
        }
        is_sound &= bluff_json_text(block, "text") || (type && !g_str_has_suffix(type, "text"));
        add_text(reply, part, block, "text");
        add_text(reply, part, block, "refusal");
        if (part == BLUFF_PART_RESPONSE)
            add_token_list(reply, bluff_json_get(block, "logprobs"));
    }
    return is_sound;
}

/* Silence counts only where the server says how it ended. */
static bool has_text_or_ending(const bluff_reply *reply)
{
    return reply->parts[BLUFF_PART_RESPONSE]->len || reply->parts[BLUFF_PART_FINISH_REASON]->len;
}

/* Each reader gives false if the body is no reply in its dialect. */
static bool read_choice(const cJSON *body, bool is_chat, bluff_reply *reply)
{
    const cJSON *choice = cJSON_GetArrayItem(bluff_json_get(body, "choices"), 0);
    const cJSON *message = bluff_json_get(choice, "message"),
                *content = bluff_json_get(message, "content");
    add_text(reply, BLUFF_PART_FINISH_REASON, choice, "finish_reason");
    add_text(reply, BLUFF_PART_RESPONSE, is_chat ? message : choice, is_chat ? "content" : "text");
    add_text(reply, BLUFF_PART_RESPONSE, message, "refusal");
    add_text(reply, BLUFF_PART_REASONING, message, "reasoning");
    if (!reply->parts[BLUFF_PART_REASONING]->len)
        add_text(reply, BLUFF_PART_REASONING, message, "reasoning_content");
    bool has_blocks = add_blocks(reply, content, BLUFF_PART_RESPONSE);
    add_logprobs(reply, bluff_json_get(choice, "logprobs"));
    if (bluff_json_text(choice, "stop_reason") || bluff_json_text(choice, "matched_stop"))
        reply->head.finish = BLUFF_FINISH_STOP;
    const char *reason = reply->parts[BLUFF_PART_FINISH_REASON]->str;
    if (g_str_equal(reason, "length") || g_str_has_prefix(reason, "content_filter"))
        return true;
    if (!is_chat)
        return bluff_json_text(choice, "text");
    bool lacks_content = !content && cJSON_IsObject(message) && message->child;
    return cJSON_IsString(content) || ((has_blocks || lacks_content) && has_text_or_ending(reply));
}

static bool read_response(const cJSON *body, bluff_reply *reply)
{
    const cJSON *output = bluff_json_get(body, "output"), *item;
    bool is_sound = cJSON_IsArray(output);
    cJSON_ArrayForEach (item, output) {
        const cJSON *content = bluff_json_get(item, "content");
        add_blocks(reply, bluff_json_get(item, "summary"), BLUFF_PART_REASONING);
        if (is_type(item, "message") || !bluff_json_get(item, "type"))
            is_sound &= add_blocks(reply, content, BLUFF_PART_RESPONSE);
        else
            add_blocks(reply, content, BLUFF_PART_REASONING);
    }
    const cJSON *details = bluff_json_get(body, "incomplete_details");
    bool has_reason = bluff_json_text(details, "reason");
    add_text(reply, BLUFF_PART_FINISH_REASON, has_reason ? details : body,
             has_reason ? "reason" : "status");
    return is_sound && has_text_or_ending(reply);
}

static bool read_message(const cJSON *body, bluff_reply *reply)
{
    bool is_sound = add_blocks(reply, bluff_json_get(body, "content"), BLUFF_PART_RESPONSE);
    add_text(reply, BLUFF_PART_FINISH_REASON, body, "stop_reason");
    if (bluff_json_text(body, "stop_sequence"))
        reply->head.finish = BLUFF_FINISH_STOP;
    return is_sound && has_text_or_ending(reply);
}

static uint32_t count_of(const cJSON *object, const char *key)
{
    const cJSON *value = bluff_json_get(object, key);
    return bluff_json_is_integer(value, 0, 1 << 29) ? value->valueint : 0;
}

static uint32_t detail_of(const cJSON *usage, const char *group, const char *other_name,
                          const char *key)
{
    const cJSON *details = bluff_json_get(usage, group);
    return count_of(details ? details : bluff_json_get(usage, other_name), key);
}

static void read_usage(const cJSON *usage, bluff_reply *reply)
{
    bluff_reply_head *head = &reply->head;
    uint32_t cache_read = count_of(usage, "cache_read_input_tokens");
    head->prompt_tokens = count_of(usage, "prompt_tokens");
    if (!head->prompt_tokens)
        head->prompt_tokens = count_of(usage, "input_tokens") + cache_read +
                              count_of(usage, "cache_creation_input_tokens");
    head->cached_tokens = MAX(cache_read, detail_of(usage, "prompt_tokens_details",
                                                    "input_tokens_details", "cached_tokens"));
    uint32_t stated = MAX(count_of(usage, "completion_tokens"), count_of(usage, "output_tokens"));
    /* Gemini counts its thinking in the total alone. */
    uint32_t total = count_of(usage, "total_tokens"), counted = head->prompt_tokens + stated;
    uint32_t hidden = head->prompt_tokens && total > counted ? total - counted : 0;
    head->output_tokens = stated + hidden;
    if (!stated && reply->parts[BLUFF_PART_RESPONSE]->len) /* Then the rest is the answer. */
        hidden = 0;
    uint32_t reasoning =
        detail_of(usage, "completion_tokens_details", "output_tokens_details", "reasoning_tokens");
    head->reasoning_tokens = MAX(MAX(reasoning, hidden), count_of(usage, "reasoning_tokens"));
}

static bool is_one_of(const char *word, const char *const *words)
{
    return g_strv_contains(words, word);
}

/* Ollama cuts a long prompt to its context, or one token less, without a word. Contexts are powers
 * of two. */
static bool fills_a_context(uint32_t tokens)
{
    uint32_t even = tokens + tokens % 2;
    return even >= 2048 && (even & (even - 1)) == 0;
}

static void read_ending(uint32_t max_tokens, bluff_reply *reply)
{
    const char *reason = reply->parts[BLUFF_PART_FINISH_REASON]->str;
    const bluff_reply_head *head = &reply->head;
    /* llama-server calls every reply of the Responses API completed. */
    bool is_vague = !*reason || g_str_equal(reason, "completed");
    if (g_str_has_prefix(reason, "content_filter") || g_str_equal(reason, "refusal"))
        reply_fail_attempt(reply, BLUFF_ATTEMPT_SETTLED, "the provider's filter stopped the reply");
    else if (!reply->parts[BLUFF_PART_RESPONSE]->len &&
             is_one_of(reason, (const char *[]){"tool_calls", "tool_use", "function_call", NULL}))
        reply_fail_attempt(reply, BLUFF_ATTEMPT_SETTLED,
                           "the model called a tool, and said nothing");
    else if (is_one_of(reason, (const char *[]){"abort", "error", "failed", "cancelled", "queued",
                                                "in_progress", "pause_turn",
                                                "insufficient_system_resource", NULL}))
        reply_fail_attempt(reply, BLUFF_ATTEMPT_FAILED, "the server broke off the reply (%s)",
                           reason);
    else if (is_one_of(reason,
                       (const char *[]){"length", "max_tokens", "max_output_tokens", "incomplete",
                                        "model_context_window_exceeded", "repetition", NULL}) ||
             (is_vague && head->output_tokens >= max_tokens))
        reply->head.finish = BLUFF_FINISH_LENGTH;
}

static void read_live_ending(const wire *self, const bluff_request *request, bluff_reply *reply)
{
    const bluff_reply_head *head = &reply->head;
    read_ending(request->decoding->max_tokens, reply);
    if (wire_is(self, "ollama") && fills_a_context(head->prompt_tokens))
        reply_fail_attempt(
            reply, BLUFF_ATTEMPT_REJECTED,
            "Ollama seems to have cut the prompt to %u tokens; raise OLLAMA_CONTEXT_LENGTH",
            head->prompt_tokens);
}

/* Every reply is checked, since a server can change, and the probe saw only one address. */
static void check_abilities(const wire *self, const bluff_request *request, bluff_reply *reply)
{
    const bluff_reply_head *head = &reply->head;
    if (reply->parts[BLUFF_PART_RESPONSE]->len && !reply->parts[BLUFF_PART_TOKEN_LOGPROBS]->len &&
        bluff_json_flag(self->model->entry, "logprobs", false))
        reply_fail_attempt(reply, BLUFF_ATTEMPT_UNABLE,
                           "the server gives no log-probs; remove \"logprobs\" to do without");
    else if (head->finish == BLUFF_FINISH_END && head->output_tokens &&
             !request->decoding->stop[0] &&
             head->output_tokens < (uint32_t)request->decoding->min_tokens)
        reply_fail_attempt(reply, BLUFF_ATTEMPT_UNABLE,
                           "the server ignores \"min_tokens\"; remove it");
}

static bool read_text(const wire *self, const cJSON *body, bluff_reply *reply)
{
    switch (self->model->api) {
    case BLUFF_API_RESPONSES:
        return read_response(body, reply);
    case BLUFF_API_ANTHROPIC:
        return read_message(body, reply);
    default:
        return read_choice(body, self->model->api == BLUFF_API_CHAT, reply);
    }
}

void wire_read(const wire *self, const bluff_request *request, const bluff_http_reply *http,
               bluff_reply *reply)
{
    g_autoptr(cJSON) body = http->fault ? NULL
                                        : bluff_json_parse_lenient(http->body->str, http->body->len,
                                                                   "", 1, &(bluff_error){0});
    if (wire_read_failure(http, body, reply))
        return;
    bool is_reply = request->choices ? cJSON_GetArraySize(bluff_json_get(body, "choices")) > 0
                                     : read_text(self, body, reply);
    read_usage(bluff_json_get(body, "usage"), reply);
    add_text(reply, BLUFF_PART_SERVED_MODEL, body, "model");
    add_text(reply, BLUFF_PART_FINGERPRINT, body, "system_fingerprint");
    if (!is_reply)
        reply_fail_attempt(reply, BLUFF_ATTEMPT_FAILED,
                           "HTTP %ld, but no reply in the form of \"%s\"", http->status,
                           bluff_json_text(self->model->entry, "api"));
    else if (request->choices)
        wire_read_scores(request, body, reply);
    else
        read_live_ending(self, request, reply);
    if (!request->choices && bluff_finish_has_reply(reply->head.finish))
        check_abilities(self, request, reply);
}

void bluff_reply_read_saved(bluff_reply *reply, const cJSON *body)
{
    const cJSON *choice = cJSON_GetArrayItem(bluff_json_get(body, "choices"), 0);
    bool is_reply = choice ? read_choice(body, bluff_json_get(choice, "message") != NULL, reply)
                           : read_response(body, reply);
    read_usage(bluff_json_get(body, "usage"), reply);
    add_text(reply, BLUFF_PART_SERVED_MODEL, body, "model");
    add_text(reply, BLUFF_PART_FINGERPRINT, body, "system_fingerprint");
    if (is_reply)
        read_ending(UINT32_MAX, reply);
    else
        bluff_reply_fail(reply, BLUFF_FINISH_FAILED, "the file has no reply here");
}

void bluff_reply_part_reasoning(bluff_reply *reply)
{
    answer_extract(reply, (char *[]){NULL}, false);
}
