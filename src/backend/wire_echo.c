/* Scoring continuations from the log-probs of an echoed prompt. Servers' text offsets are missing
 * or count different things, so the bare prompt is sent too, and its tokens mark where choices
 * start. */
#include "wire.h"
#include <math.h>

char **wire_scored_texts(const bluff_request *request)
{
    guint count = g_strv_length(request->choices);
    char **texts = g_new0(char *, count + 2);
    /* As in the engine, the prompt's trailing blanks belong to the choice. */
    texts[0] = g_strchomp(g_strdup(request->messages[0]));
    for (guint i = 0; i < count; i++)
        texts[i + 1] = g_strconcat(request->messages[0], request->choices[i], NULL);
    return texts;
}

typedef struct {
    const cJSON *tokens, *logprobs; /* The first elements. */
    int count;                      /* Of the text's own tokens. */
} echo;

/* The last entry is the one generated token, unless that ended the text and was left out. */
static bool ends_with_generated(const cJSON *choice, const char *text, const char *last_token)
{
    /* A part of a character shows in no text. */
    if (g_str_has_prefix(last_token, "bytes:") || g_str_has_suffix(last_token, "\uFFFD"))
        return (guchar)text[strlen(text) - 1] < 0x80 ||
               g_strcmp0(bluff_json_text(choice, "finish_reason"), "length") == 0;
    return !*last_token || !g_str_has_suffix(text, last_token);
}

static bool read_echo(const cJSON *choice, const char *text, echo *out)
{
    const cJSON *lists = bluff_json_get(choice, "logprobs");
    const cJSON *tokens = bluff_json_get(lists, "tokens"),
                *logprobs = bluff_json_get(lists, "token_logprobs");
    const char *echoed = bluff_json_text(choice, "text");
    int count = cJSON_IsArray(tokens) && cJSON_IsArray(logprobs) ? cJSON_GetArraySize(tokens) : 0;
    const char *last = count ? cJSON_GetStringValue(cJSON_GetArrayItem(tokens, count - 1)) : NULL;
    /* A start token may come first. */
    const char *found = echoed && *text ? strstr(echoed, text) : NULL;
    if (!found || !last || count != cJSON_GetArraySize(logprobs))
        return false;
    bool has_extra = found[strlen(text)] || ends_with_generated(choice, text, last);
    *out = (echo){tokens->child, logprobs->child, count - has_extra};
    return out->count > 0;
}

/* NaN unless the choice's tokens follow the prompt's own, each with a real log-prob. */
static double sum_beyond(echo prompt, echo joined)
{
    double sum = joined.count > prompt.count ? 0 : NAN;
    for (int i = 0; i < joined.count; i++) {
        if (i >= prompt.count) {
            sum += bluff_dialect_logprob(joined.logprobs);
        } else {
            sum = cJSON_Compare(prompt.tokens, joined.tokens, true) ? sum : NAN;
            prompt.tokens = prompt.tokens->next;
        }
        joined = (echo){joined.tokens->next, joined.logprobs->next, joined.count};
    }
    return sum;
}

static bool read_echoes(const cJSON *choices, char **texts, guint count, echo *echoes)
{
    guint place = 0;
    const cJSON *choice;
    cJSON_ArrayForEach (choice, choices) {
        double index = bluff_json_number(choice, "index", place++);
        if (!(index >= 0 && index < count) || echoes[(guint)index].count ||
            !read_echo(choice, texts[(guint)index], &echoes[(guint)index]))
            return false;
    }
    return place == count;
}

void wire_read_scores(const bluff_request *request, const cJSON *body, bluff_reply *reply)
{
    g_auto(GStrv) texts = wire_scored_texts(request);
    guint count = g_strv_length(texts);
    g_autofree echo *echoes = g_new0(echo, count);
    if (!read_echoes(bluff_json_get(body, "choices"), texts, count, echoes)) {
        reply_fail_attempt(reply, BLUFF_ATTEMPT_UNABLE,
                           "the server does not echo each of a list of prompts with its log-probs, "
                           "so it cannot score choices; " SCORING_REMEDY);
        return;
    }
    double total = 0;
    for (guint i = 1; i < count; i++) {
        double sum = sum_beyond(echoes[0], echoes[i]);
        bluff_reply_add(reply, BLUFF_PART_CHOICE_LOGPROBS, &sum, sizeof sum);
        total += sum;
    }
    if (isnan(total))
        reply_fail_attempt(reply, BLUFF_ATTEMPT_REJECTED,
                           "the server's echo has no log-prob for some token of a choice, or a "
                           "token spans the end of the prompt");
    else if (total == 0 && count > 2)
        reply_fail_attempt(reply, BLUFF_ATTEMPT_UNABLE,
                           "the server gives every choice a log-prob of 0; " SCORING_REMEDY);
}
