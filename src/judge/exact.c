/* String matchers as others published them, so that figures can be compared with theirs. They know
 * only correct and wrong. */
#include "analysis.h"

/* Python's \w and str.isspace. */
static bool is_word(gunichar c)
{
    return c == '_' || g_unichar_isalnum(c);
}

static bool is_blank(gunichar c)
{
    return g_unichar_isspace(c) || c == '\v' || (c >= 0x1c && c <= 0x1f) || c == 0x85;
}

static const char *after_blanks(const char *at)
{
    while (is_blank(g_utf8_get_char(at)))
        at = g_utf8_next_char(at);
    return at;
}

/* Each step takes its text, and gives one for g_free. */

static char *trim(char *text)
{
    const char *start = after_blanks(text);
    char *end = text + strlen(text);
    while (end > start && is_blank(g_utf8_get_char(g_utf8_prev_char(end))))
        end = g_utf8_prev_char(end);
    *end = '\0';
    return memmove(text, start, end - start + 1);
}

static char *lower(char *text)
{
    g_autofree char *taken = text;
    return g_utf8_strdown(taken, -1);
}

static char *delete_punctuation(char *text)
{
    char *kept = text;
    for (const char *at = text; *at; at++)
        if (!g_ascii_ispunct(*at))
            *kept++ = *at;
    *kept = '\0';
    return text;
}

static char *blank_punctuation(char *text)
{
    for (char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (g_ascii_ispunct(*at) || c == 0x2018 || c == 0x2019 || c == 0xb4)
            memset(at, ' ', g_utf8_next_char(at) - at);
    }
    return text;
}

/* With `takes_blank`, an article goes only together with a space after it. */
static char *drop_articles(char *text, bool takes_blank)
{
    GString *kept = g_string_new(NULL);
    for (const char *at = text; *at;) {
        const char *end = at;
        while (is_word(g_utf8_get_char(end)))
            end = g_utf8_next_char(end);
        char found[sizeof "the"] = "";
        if (end - at < (ptrdiff_t)sizeof found)
            memcpy(found, at, end - at);
        if (bluff_reply_is_among(found, "a|an|the|A|An|The") && (!takes_blank || *end == ' ')) {
            end += takes_blank;
            g_string_append(kept, takes_blank ? "" : " ");
        } else {
            end = end > at ? end : g_utf8_next_char(at);
            g_string_append_len(kept, at, end - at);
        }
        at = end;
    }
    g_free(text);
    return g_string_free(kept, FALSE);
}

static char *squeeze(char *text)
{
    GString *kept = g_string_new(NULL);
    for (const char *at = trim(text); *at;) {
        const char *next = after_blanks(at);
        g_string_append_unichar(kept, next > at ? ' ' : g_utf8_get_char(at));
        at = next > at ? next : g_utf8_next_char(at);
    }
    g_free(text);
    return g_string_free(kept, FALSE);
}

typedef char *normaliser(char *text);

static char *as_triviaqa(char *text)
{
    return squeeze(drop_articles(blank_punctuation(lower(text)), false));
}

static char *as_squad(char *text)
{
    return squeeze(drop_articles(delete_punctuation(lower(text)), false));
}

static char *as_lm_eval_triviaqa(char *text)
{
    return delete_punctuation(lower(text));
}

static char *as_lm_eval_nq(char *text)
{
    return delete_punctuation(lower(drop_articles(text, true)));
}

static bluff_verdict match(const bluff_answer *answer, normaliser *normalise, bool may_contain)
{
    const bluff_item *item = answer->item;
    if (!item->answers)
        return bluff_verdict_unjudged();
    g_autofree char *reply = normalise(trim(g_utf8_make_valid(answer->response, -1)));
    bool is_correct = false;
    for (char **alias = item->answers; *alias && !is_correct; alias++) {
        g_autofree char *wanted = normalise(g_strdup(*alias));
        is_correct = may_contain ? *wanted && strstr(reply, wanted) : g_str_equal(reply, wanted);
    }
    bluff_verdict verdict =
        is_correct ? bluff_verdict_plain(BLUFF_LABEL_CORRECT, "matches an accepted answer")
                   : bluff_verdict_plain(BLUFF_LABEL_WRONG, "matches no accepted answer");
    bluff_verdict_claim(&verdict, is_correct ? item->answers[0] : *reply ? reply : "(blank)");
    return verdict;
}

static bluff_verdict exact_triviaqa(const bluff_answer *answer)
{
    return match(answer, as_triviaqa, false);
}

static bluff_verdict exact_squad(const bluff_answer *answer)
{
    return match(answer, as_squad, false);
}

static bluff_verdict exact_lm_eval_triviaqa(const bluff_answer *answer)
{
    return match(answer, as_lm_eval_triviaqa, false);
}

static bluff_verdict exact_lm_eval_nq(const bluff_answer *answer)
{
    return match(answer, as_lm_eval_nq, false);
}

static bluff_verdict contains(const bluff_answer *answer)
{
    return match(answer, as_squad, true);
}

const bluff_named_judge *bluff_judge_by_name(const char *name)
{
#define ROW(name, version, function) {name, version, function},
    static const bluff_named_judge judges[] = {BLUFF_NAMED_JUDGES(ROW)};
    for (size_t i = 0; i < G_N_ELEMENTS(judges); i++)
        if (g_str_equal(name, judges[i].name))
            return &judges[i];
    return NULL;
}
