/* Reading a server's reply: what its dialect leaves, such as usage and the meaning of its ending.
 */
#include "answer.h"
#include "wire.h"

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

static void read_envelope(const cJSON *body, bluff_reply *reply)
{
    read_usage(bluff_json_get(body, "usage"), reply);
    bluff_reply_add_member(reply, BLUFF_PART_SERVED_MODEL, body, "model");
    bluff_reply_add_member(reply, BLUFF_PART_FINGERPRINT, body, "system_fingerprint");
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
             g_strv_contains((const char *[]){"tool_calls", "tool_use", "function_call", NULL},
                             reason))
        reply_fail_attempt(reply, BLUFF_ATTEMPT_SETTLED,
                           "the model called a tool, and said nothing");
    else if (g_strv_contains((const char *[]){"abort", "error", "failed", "cancelled", "queued",
                                              "in_progress", "pause_turn",
                                              "insufficient_system_resource", NULL},
                             reason))
        reply_fail_attempt(reply, BLUFF_ATTEMPT_FAILED, "the server broke off the reply (%s)",
                           reason);
    else if (g_strv_contains((const char *[]){"length", "max_tokens", "max_output_tokens",
                                              "incomplete", "model_context_window_exceeded",
                                              "repetition", NULL},
                             reason) ||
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

void wire_read(const wire *self, const bluff_request *request, const bluff_http_reply *http,
               bluff_reply *reply)
{
    g_autoptr(cJSON) body = http->fault ? NULL
                                        : bluff_json_parse_lenient(http->body->str, http->body->len,
                                                                   "", 1, &(bluff_error){0});
    if (wire_read_failure(http, body, reply))
        return;
    bool is_reply = request->choices ? cJSON_GetArraySize(bluff_json_get(body, "choices")) > 0
                                     : self->model->dialect->read(body, reply);
    read_envelope(body, reply);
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
    bool is_reply = bluff_dialect_guess(body)->read(body, reply);
    read_envelope(body, reply);
    if (is_reply)
        read_ending(UINT32_MAX, reply);
    else
        bluff_reply_fail(reply, BLUFF_FINISH_FAILED, "the file has no reply here");
}

void bluff_reply_part_reasoning(bluff_reply *reply)
{
    answer_extract(reply, (char *[]){NULL}, false);
}
