#include "bluff/request.h"
#include <math.h>

void bluff_request_clear(bluff_request *request)
{
    g_strfreev(request->messages);
    g_strfreev(request->choices);
    *request = (bluff_request){0};
}

void bluff_request_describe(const bluff_request *request, GString *out)
{
    char **messages = request->messages;
    for (size_t i = 0; messages[i]; i++) {
        if (messages[1])
            g_string_append(out, i == 0 ? "user: " : i % 2 ? "\n\nassistant: " : "\n\nuser: ");
        g_string_append(out, messages[i]);
    }
}

double bluff_attempt_wait(const bluff_attempt *attempt, int earlier_failures)
{
    const double first_s = 0.25, longest_s = 8;
    double backoff =
        fmin(ldexp(first_s, earlier_failures), longest_s) * g_random_double_range(0.5, 1);
    return fmax(backoff, attempt->retry_after_s * g_random_double_range(1.02, 1.2));
}

bluff_tokens bluff_request_most_tokens(const bluff_request *request)
{
    /* A token has at least a byte. Templates wrap each message, and may add a system prompt. */
    enum { MESSAGE_TOKENS = 8, TEMPLATE_TOKENS = 64 };
    uint64_t prompt = request->choices ? 0 : TEMPLATE_TOKENS;
    for (char **message = request->messages; *message; message++)
        prompt += strlen(*message) + MESSAGE_TOKENS;
    if (!request->choices)
        return (bluff_tokens){prompt, request->decoding->max_tokens};
    /* The prompt is sent alone, and again with each choice. */
    bluff_tokens most = {prompt, 1};
    for (char **choice = request->choices; *choice; choice++)
        most = (bluff_tokens){most.prompt + prompt + strlen(*choice), most.output + 1};
    return most;
}

const char *bluff_finish_name(bluff_finish finish)
{
    static const char *const names[] = {"end", "stop", "length", "failed", "retry"};
    return names[finish];
}

bluff_reply *bluff_reply_new(void)
{
    bluff_reply *reply = g_new0(bluff_reply, 1);
    for (int part = 0; part < BLUFF_PART_COUNT; part++)
        reply->parts[part] = g_string_new(NULL);
    return reply;
}

void bluff_reply_free(bluff_reply *reply)
{
    for (int part = 0; reply && part < BLUFF_PART_COUNT; part++)
        g_string_free(reply->parts[part], TRUE);
    g_free(reply);
}

void bluff_reply_fail(bluff_reply *reply, bluff_finish finish, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_string_vprintf(reply->parts[BLUFF_PART_ERROR], format, arguments);
    va_end(arguments);
    reply->head.finish = finish;
}

bool bluff_reply_is_sound(const bluff_reply *reply)
{
    for (int part = BLUFF_PART_PROMPT; part <= BLUFF_PART_ERROR; part++)
        if (!g_utf8_validate_len(reply->parts[part]->str, reply->parts[part]->len, NULL))
            return false;
    size_t tokens = bluff_reply_count(reply, BLUFF_PART_TOKEN_SIZES, uint32_t), bytes = 0;
    for (size_t i = 0; i < tokens; i++)
        bytes += bluff_reply_array(reply, BLUFF_PART_TOKEN_SIZES, uint32_t)[i];
    return reply->head.finish < BLUFF_FINISH_COUNT &&
           bytes == reply->parts[BLUFF_PART_TOKEN_BYTES]->len &&
           tokens == bluff_reply_count(reply, BLUFF_PART_TOKEN_LOGPROBS, float);
}

void bluff_reply_put(const bluff_reply *reply, GByteArray *out)
{
    bluff_put(out, &reply->head, sizeof reply->head);
    for (int part = 0; part < BLUFF_PART_COUNT; part++)
        bluff_put_array(out, reply->parts[part]->str, reply->parts[part]->len);
}

bluff_reply *bluff_reply_take(bluff_reader *in)
{
    g_autoptr(bluff_reply) reply = bluff_reply_new();
    bluff_take(in, &reply->head, sizeof reply->head);
    for (int part = 0; part < BLUFF_PART_COUNT; part++) {
        bluff_reader array = bluff_take_array(in);
        bluff_reply_add(reply, part, array.next, array.left);
    }
    return !in->broken && bluff_reply_is_sound(reply) ? g_steal_pointer(&reply) : NULL;
}
