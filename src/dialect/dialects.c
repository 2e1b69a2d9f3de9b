/* Each dialect's functions, and then the table of them all. */
#include "pieces.h"

/* Silence counts only where the server says how it ended. */
static bool has_text_or_ending(const bluff_reply *reply)
{
    return reply->parts[BLUFF_PART_RESPONSE]->len || reply->parts[BLUFF_PART_FINISH_REASON]->len;
}

static bool read_choice(const cJSON *body, bool is_chat, bluff_reply *reply)
{
    const cJSON *choice = cJSON_GetArrayItem(bluff_json_get(body, "choices"), 0);
    const cJSON *message = bluff_json_get(choice, "message"),
                *content = bluff_json_get(message, "content");
    bluff_reply_add_member(reply, BLUFF_PART_FINISH_REASON, choice, "finish_reason");
    bluff_reply_add_member(reply, BLUFF_PART_RESPONSE, is_chat ? message : choice,
                           is_chat ? "content" : "text");
    bluff_reply_add_member(reply, BLUFF_PART_RESPONSE, message, "refusal");
    bluff_reply_add_member(reply, BLUFF_PART_REASONING, message, "reasoning");
    if (!reply->parts[BLUFF_PART_REASONING]->len)
        bluff_reply_add_member(reply, BLUFF_PART_REASONING, message, "reasoning_content");
    bool has_blocks = pieces_add_blocks(reply, content, BLUFF_PART_RESPONSE);
    pieces_add_logprobs(reply, bluff_json_get(choice, "logprobs"));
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

static unsigned chat_fields(unsigned offered, G_GNUC_UNUSED bool is_lab)
{
    return offered;
}

static void chat_logprobs(cJSON *body)
{
    cJSON_AddTrueToObject(body, "logprobs");
}

static bool chat_read(const cJSON *body, bluff_reply *reply)
{
    return read_choice(body, true, reply);
}

static unsigned completions_fields(unsigned offered, G_GNUC_UNUSED bool is_lab)
{
    return (offered & ~(BLUFF_BIT(MAX_COMPLETION_TOKENS) | BLUFF_BIT(TOP_LOGPROBS))) |
           BLUFF_BIT(MAX_TOKENS);
}

static void completions_logprobs(cJSON *body)
{
    cJSON_AddNumberToObject(body, "logprobs", 1);
}

static bool completions_read(const cJSON *body, bluff_reply *reply)
{
    return read_choice(body, false, reply);
}

static unsigned responses_fields(unsigned offered, bool is_lab)
{
    if (is_lab)
        return offered & (BLUFF_BIT(TEMPERATURE) | BLUFF_BIT(TOP_P) | BLUFF_BIT(LOGPROBS));
    return offered & ~(BLUFF_BIT(STOP) | BLUFF_BIT(MAX_TOKENS) | BLUFF_BIT(MAX_COMPLETION_TOKENS) |
                       BLUFF_BIT(TOP_LOGPROBS));
}

static void responses_own_fields(cJSON *body, const bluff_decoding *decoding)
{
    cJSON_AddNumberToObject(body, "max_output_tokens", decoding->max_tokens);
    cJSON_AddFalseToObject(body, "store");
}

static void responses_logprobs(cJSON *body)
{
    cJSON_AddItemToObject(
        body, "include", bluff_json_from_strings((char *[]){"message.output_text.logprobs", NULL}));
}

static bool is_type(const cJSON *block, const char *type)
{
    return g_strcmp0(bluff_json_text(block, "type"), type) == 0;
}

static bool responses_read(const cJSON *body, bluff_reply *reply)
{
    const cJSON *output = bluff_json_get(body, "output"), *item;
    bool is_sound = cJSON_IsArray(output);
    cJSON_ArrayForEach (item, output) {
        const cJSON *content = bluff_json_get(item, "content");
        pieces_add_blocks(reply, bluff_json_get(item, "summary"), BLUFF_PART_REASONING);
        if (is_type(item, "message") || !bluff_json_get(item, "type"))
            is_sound &= pieces_add_blocks(reply, content, BLUFF_PART_RESPONSE);
        else
            pieces_add_blocks(reply, content, BLUFF_PART_REASONING);
    }
    const cJSON *details = bluff_json_get(body, "incomplete_details");
    bool has_reason = bluff_json_text(details, "reason");
    bluff_reply_add_member(reply, BLUFF_PART_FINISH_REASON, has_reason ? details : body,
                           has_reason ? "reason" : "status");
    return is_sound && has_text_or_ending(reply);
}

static unsigned anthropic_fields(G_GNUC_UNUSED unsigned offered, G_GNUC_UNUSED bool is_lab)
{
    return BLUFF_BIT(TEMPERATURE) | BLUFF_BIT(TOP_P) | BLUFF_BIT(TOP_K) | BLUFF_BIT(STOP) |
           BLUFF_BIT(MAX_TOKENS);
}

static bool anthropic_read(const cJSON *body, bluff_reply *reply)
{
    bool is_sound = pieces_add_blocks(reply, bluff_json_get(body, "content"), BLUFF_PART_RESPONSE);
    bluff_reply_add_member(reply, BLUFF_PART_FINISH_REASON, body, "stop_reason");
    if (bluff_json_text(body, "stop_sequence"))
        reply->head.finish = BLUFF_FINISH_STOP;
    return is_sound && has_text_or_ending(reply);
}

/* The first is the default. */
static const bluff_dialect dialects[] = {
    {.name = BLUFF_OPENAI_CHAT,
     .path = "/chat/completions",
     .fields = chat_fields,
     .content_key = "messages",
     .stop_key = "stop",
     .ask_for_logprobs = chat_logprobs,
     .has_two_caps = true,
     .read = chat_read},
    {.name = BLUFF_OPENAI_COMPLETIONS,
     .is_completion = true,
     .path = "/completions",
     .fields = completions_fields,
     .content_key = "prompt",
     .stop_key = "stop",
     .ask_for_logprobs = completions_logprobs,
     .read = completions_read},
    {.name = BLUFF_OPENAI_RESPONSES,
     .path = "/responses",
     .fields = responses_fields,
     .content_key = "input",
     .effort_parent = "reasoning",
     .add_own_fields = responses_own_fields,
     .ask_for_logprobs = responses_logprobs,
     .least_max_tokens = 16,
     .read = responses_read},
    {.name = BLUFF_ANTHROPIC,
     .path = "/messages",
     .root = "/v1",
     .key_header = "x-api-key: ",
     .version_header = "anthropic-version: 2023-06-01",
     .fields = anthropic_fields,
     .content_key = "messages",
     .stop_key = "stop_sequences",
     .effort_parent = "output_config",
     .has_few_samplers = true,
     .refuses_blank_stop = true,
     .read = anthropic_read},
};

char **bluff_dialect_names(void)
{
    char **names = g_new0(char *, G_N_ELEMENTS(dialects) + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(dialects); i++)
        names[i] = g_strdup(dialects[i].name);
    return names;
}

const bluff_dialect *bluff_dialect_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(dialects); i++)
        if (g_strcmp0(name, dialects[i].name) == 0)
            return &dialects[i];
    return dialects;
}

const bluff_dialect *bluff_dialect_guess(const cJSON *body)
{
    const cJSON *choice = cJSON_GetArrayItem(bluff_json_get(body, "choices"), 0);
    if (!choice)
        return bluff_dialect_named(BLUFF_OPENAI_RESPONSES);
    return bluff_dialect_named(bluff_json_get(choice, "message") ? BLUFF_OPENAI_CHAT
                                                                 : BLUFF_OPENAI_COMPLETIONS);
}
