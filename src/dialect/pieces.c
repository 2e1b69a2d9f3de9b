#include "pieces.h"
#include <math.h>

double bluff_dialect_logprob(const cJSON *value)
{
    /* -9999 stands for "not among the top", and llama-server writes the lowest float for log 0. */
    double logprob = cJSON_GetNumberValue(value);
    return logprob > -9999 && logprob < 0.001 ? logprob : NAN;
}

void bluff_reply_add_member(bluff_reply *reply, bluff_part part, const cJSON *object,
                            const char *key)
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
    bluff_reply_add(reply, BLUFF_PART_TOKEN_LOGPROBS, &(float){bluff_dialect_logprob(logprob)},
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
void pieces_add_logprobs(bluff_reply *reply, const cJSON *logprobs)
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

/* Mistral nests blocks in a thought, and Anthropic may keep its words back. */
static void add_thought(bluff_reply *reply, const cJSON *block)
{
    GString *reasoning = reply->parts[BLUFF_PART_REASONING];
    const cJSON *pieces = bluff_json_get(block, "thinking"), *piece;
    bluff_reply_add_member(reply, BLUFF_PART_REASONING, block, "text");
    bluff_reply_add_member(reply, BLUFF_PART_REASONING, block, "thinking");
    cJSON_ArrayForEach (piece, pieces)
        bluff_reply_add_member(reply, BLUFF_PART_REASONING, piece, "text");
    if (!reasoning->len)
        g_string_append(reasoning, "[withheld]");
}

bool pieces_add_blocks(bluff_reply *reply, const cJSON *blocks, bluff_part part)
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
        bluff_reply_add_member(reply, part, block, "text");
        bluff_reply_add_member(reply, part, block, "refusal");
        if (part == BLUFF_PART_RESPONSE)
            add_token_list(reply, bluff_json_get(block, "logprobs"));
    }
    return is_sound;
}
