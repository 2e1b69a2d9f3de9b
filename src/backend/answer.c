#include "answer.h"

#define BLANKS " \t\r\n"

/* False if the response has no trace. */
static bool move_trace(bluff_reply *reply, bool opens_trace)
{
    GString *text = reply->parts[BLUFF_PART_RESPONSE];
    const char *start = text->str + strspn(text->str, BLANKS), *end = g_strrstr(start, TRACE_CLOSE);
    bool is_opened = g_str_has_prefix(start, TRACE_OPEN);
    bool is_inside =
        opens_trace && reply->head.finish == BLUFF_FINISH_LENGTH && !answer_shows_reasoning(reply);
    if (!end && !is_opened && !is_inside)
        return false;
    start += is_opened ? strlen(TRACE_OPEN) : 0;
    g_autofree char *trace = g_strndup(start, end ? (size_t)(end - start) : strlen(start));
    g_string_append(reply->parts[BLUFF_PART_REASONING], g_strstrip(trace));
    g_string_erase(text, 0, end ? end + strlen(TRACE_CLOSE) - text->str : -1);
    return true;
}

static void cut_at_stop(bluff_reply *reply, char *const *stop)
{
    GString *text = reply->parts[BLUFF_PART_RESPONSE];
    size_t cut = text->len;
    for (; *stop; stop++) {
        const char *found = strstr(text->str, *stop);
        cut = found ? MIN(cut, (size_t)(found - text->str)) : cut;
    }
    if (cut < text->len)
        reply->head.finish = BLUFF_FINISH_STOP;
    g_string_truncate(text, cut);
}

static void keep_range(GString *array, size_t from, size_t to)
{
    g_string_erase(g_string_truncate(array, to), 0, MIN(from, array->len));
}

/* Keeps the tokens that overlap a range of their joined bytes. */
static void keep_tokens(bluff_reply *reply, size_t from, size_t to)
{
    const uint32_t *sizes = bluff_reply_array(reply, BLUFF_PART_TOKEN_SIZES, uint32_t);
    size_t count = bluff_reply_count(reply, BLUFF_PART_TOKEN_SIZES, uint32_t), first = 0, start = 0;
    while (first < count && start < from && start + sizes[first] <= from)
        start += sizes[first++];
    size_t last = first, end = start;
    while (last < count && end < to && from < to)
        end += sizes[last++];
    keep_range(reply->parts[BLUFF_PART_TOKEN_BYTES], start, end);
    for (bluff_part part = BLUFF_PART_TOKEN_IDS; part <= BLUFF_PART_TOKEN_SIZES; part++)
        keep_range(reply->parts[part], first * sizeof(uint32_t), last * sizeof(uint32_t));
}

static const char *find_last(const GString *bytes, const GString *wanted)
{
    for (size_t at = bytes->len - wanted->len; wanted->len <= bytes->len && at != SIZE_MAX; at--)
        if (memcmp(bytes->str + at, wanted->str, wanted->len) == 0)
            return bytes->str + at;
    return NULL;
}

void answer_extract(bluff_reply *reply, char *const *stop, bool opens_trace)
{
    GString *text = reply->parts[BLUFF_PART_RESPONSE];
    const GString *bytes = reply->parts[BLUFF_PART_TOKEN_BYTES];
    bool reasoned = move_trace(reply, opens_trace) || answer_shows_reasoning(reply);
    if (reasoned)
        g_string_erase(text, 0, strspn(text->str, BLANKS));
    /* Servers may list the tokens of the reasoning, of a stop string and of the end too. */
    const char *found =
        reasoned ? find_last(bytes, text) : memmem(bytes->str, bytes->len, text->str, text->len);
    size_t before = text->len;
    cut_at_stop(reply, stop);
    if (found)
        keep_tokens(reply, found - bytes->str, found - bytes->str + text->len);
    else if (reasoned || text->len < before) /* Better none than the wrong ones. */
        keep_tokens(reply, 0, 0);
}
