#include "answer.h"

#define BLANKS " \t\r\n"

static const struct {
    const char *open, *close;
} tags[] = {{"<think>", "</think>"},
            {"<thinking>", "</thinking>"},
            {"<thought>", "</thought>"},
            {"[THINK]", "[/THINK]"}};

/* Where a tag lies in a text. Both are NULL if there is none. */
typedef struct {
    const char *start, *end;
} span;

static span first_opening(const char *text)
{
    span first = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(tags); i++) {
        const char *found = strstr(text, tags[i].open);
        if (found && (!first.start || found < first.start))
            first = (span){found, found + strlen(tags[i].open)};
    }
    return first;
}

static span last_closing(const char *text)
{
    span last = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(tags); i++)
        for (const char *found; (found = strstr(text, tags[i].close)); text = last.end)
            last = (span){found, found + strlen(tags[i].close)};
    return last;
}

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, BLANKS);
}

bool answer_has_tag(const char *text, size_t size)
{
    for (size_t i = 0; i < G_N_ELEMENTS(tags); i++)
        if (g_strstr_len(text, size, tags[i].open) || g_strstr_len(text, size, tags[i].close))
            return true;
    return false;
}

bool answer_starts_in_trace(const char *prompt)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(prompt));
    for (size_t i = 0; i < G_N_ELEMENTS(tags); i++)
        if (g_str_has_suffix(trimmed, tags[i].open))
            return true;
    return false;
}

bool answer_is_awaited(const char *text, bool expects_trace)
{
    span closing = last_closing(text);
    return closing.end ? !*skip_blanks(closing.end) : expects_trace || first_opening(text).start;
}

static void add_reasoning(bluff_reply *reply, const char *start, const char *end)
{
    g_autofree char *trace = g_strndup(start, end - start);
    g_string_append(reply->parts[BLUFF_PART_REASONING], g_strstrip(trace));
}

/* All that comes before the last closing tag. False if there is none. */
static bool move_closed_trace(bluff_reply *reply)
{
    GString *text = reply->parts[BLUFF_PART_RESPONSE];
    span closing = last_closing(text->str);
    if (!closing.start)
        return false;
    span opening = first_opening(text->str);
    reply->attempt.closed_trace = !opening.start;
    bool starts_with_tag = opening.start == skip_blanks(text->str);
    add_reasoning(reply, starts_with_tag ? opening.end : text->str, closing.start);
    g_string_erase(text, 0, closing.end - text->str);
    return true;
}

/* All that follows an opening tag, once no closing one is left. False if there is none. */
static bool move_unclosed_trace(bluff_reply *reply, bool starts_inside)
{
    GString *text = reply->parts[BLUFF_PART_RESPONSE];
    span opening = starts_inside ? (span){text->str, text->str} : first_opening(text->str);
    if (!opening.start)
        return false;
    add_reasoning(reply, opening.end, text->str + text->len);
    g_string_truncate(text, opening.start - text->str);
    if (!*skip_blanks(text->str))
        reply->head.finish = BLUFF_FINISH_LENGTH;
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

bool answer_extract(bluff_reply *reply, char *const *stop, bool opens_trace)
{
    GString *text = reply->parts[BLUFF_PART_RESPONSE];
    const GString *bytes = reply->parts[BLUFF_PART_TOKEN_BYTES];
    bool reasoned = move_closed_trace(reply) || answer_shows_reasoning(reply);
    reasoned |= move_unclosed_trace(reply, opens_trace && !reasoned);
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
    return reasoned;
}
