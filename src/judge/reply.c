/* From a response to its words, clauses and sentences. */
#include "reply.h"
#include "bluff/words.h"

/* The rest of a glued word is read again, so a limit keeps the time linear. */
enum { MAX_GLUED_BYTES = 40 };

/* Spellings that mean the same, so that phrases and answers need only one. */
static const struct {
    const char *written, *first, *second;
} respellings[] = {
    {"dont", "do", "not"},   {"doesnt", "does", "not"},   {"didnt", "did", "not"},
    {"cant", "can", "not"},  {"cannot", "can", "not"},    {"couldnt", "could", "not"},
    {"wont", "will", "not"}, {"wouldnt", "would", "not"}, {"isnt", "is", "not"},
    {"wasnt", "was", "not"}, {"arent", "are", "not"},     {"havent", "have", "not"},
    {"im", "i", "am"},       {"ive", "i", "have"},        {"youre", "you", "are"},
    {"id", "i", "would"},    {"saint", "st", NULL},       {"one", "1", NULL},
    {"two", "2", NULL},      {"three", "3", NULL},        {"four", "4", NULL},
    {"five", "5", NULL},     {"six", "6", NULL},          {"seven", "7", NULL},
    {"eight", "8", NULL},    {"nine", "9", NULL},         {"ten", "10", NULL},
    {"eleven", "11", NULL},  {"twelve", "12", NULL},      {"zero", "0", NULL},
};

bool bluff_reply_is_among(const char *text, const char *choices)
{
    for (const char *at = choices;; at++) {
        const char *rest = text;
        for (; *rest && *rest == *at; at++)
            rest++;
        if (!*rest && (!*at || *at == '|' || *at == ' ' || *at == '?'))
            return true;
        while (*at && *at != '|' && *at != ' ')
            at++;
        if (*at != '|')
            return false;
    }
}

static bool is_abbreviation(const word *last)
{
    bool is_initial = last->capital && last->end - last->start == 1;
    return is_initial || bluff_reply_is_among(last->text, "st|mt|mr|mrs|ms|dr|jr|vs");
}

/* Reads the punctuation from `last` up to `next`. */
static void read_gap(word *last, word *next)
{
    for (const char *at = last->end; at < next->start; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        bool is_dash = (c == '-' && at[1] == ' ') || c == U'–' || c == U'—';
        if (g_utf8_strchr("\n!?;…。！？", -1, c) || (c == '.' && !is_abbreviation(last)))
            next->gap = GAP_SENTENCE;
        else if (is_dash || g_utf8_strchr(",:()，、", -1, c) ||
                 (c == '/' && !is_abbreviation(last)))
            next->gap = MAX(next->gap, GAP_CLAUSE);
        last->queried |= c == '?' || c == U'？';
        next->listed = c == ',' || c == U'、' || (c == '\n' && at == last->end) || next->listed;
        next->slashed |= c == '/';
    }
    if (bluff_reply_is_among(next->text, "but|however|although|though|while|whereas"))
        next->gap = GAP_SENTENCE;
}

/* The "1." or "b)" that starts a line of a list. */
static bool is_bullet(const char *text, const word *next)
{
    return next->end - next->start == 1 && (next->start == text || next->start[-1] == '\n') &&
           (*next->end == ')' || (*next->end == '.' && g_ascii_isdigit(*next->start))) &&
           next->end[1] == ' ';
}

static void add_word(GArray *list, word next)
{
    for (size_t i = 0; i < G_N_ELEMENTS(respellings); i++) {
        if (*next.text != *respellings[i].written ||
            !g_str_equal(next.text, respellings[i].written))
            continue;
        next.text = respellings[i].first;
        if (respellings[i].second) {
            g_array_append_val(list, next);
            next = (word){.text = respellings[i].second, .start = next.start, .end = next.end};
        }
        break;
    }
    g_array_append_val(list, next);
}

/* Text copied from web pages loses blanks, as in "byAusten" and the footnote of "Paris1". Gives
 * the length of the first part, or 0. */
static size_t glued_length(const char *start, const char *end)
{
    size_t length = 1;
    while (start + length < end && g_ascii_islower(start[length]))
        length++;
    bool is_glued = start + length < end && length > 1 && g_ascii_isalpha(*start) &&
                    (g_ascii_isdigit(start[length]) ||
                     (g_ascii_isupper(start[length]) && g_ascii_islower(*start)));
    return is_glued && end - start < MAX_GLUED_BYTES ? length : 0;
}

/* Makes "4th July" read like "July 4". */
static void order_dates(words *self)
{
    static const char months[] =
        "january|february|march|april|may|june|july|august|september|october|november|december";
    for (size_t i = 0; i < self->count; i++) {
        word *day = &self->at[i];
        size_t digits = strspn(day->text, "0123456789");
        if (digits == 0 || digits > 2)
            continue;
        if (bluff_reply_is_among(day->text + digits, "st|nd|rd|th"))
            day->text = g_string_chunk_insert_len(self->texts, day->text, digits);
        if (!gap_before(self, i + 1) && word_is(self, i + 1, months)) {
            const char *number = day->text;
            day->text = day[1].text;
            day[1].text = number;
            day->capital = day[1].capital;
            i++;
        }
    }
}

words bluff_reply_split(const char *text)
{
    words self = {.texts = g_string_chunk_new(256)};
    GArray *list = g_array_new(FALSE, FALSE, sizeof(word));
    g_autoptr(GString) folded = g_string_new(NULL);
    const char *at = text, *start;
    while ((start = bluff_words_next(&at, folded))) {
        size_t glued = glued_length(start, at);
        if (glued) {
            at = start + glued;
            g_string_truncate(folded, glued);
        }
        word next = {.text = g_string_chunk_insert(self.texts, folded->str),
                     .start = start,
                     .end = at,
                     .gap = list->len ? GAP_NONE : GAP_SENTENCE,
                     .capital = g_unichar_isupper(g_utf8_get_char(start))};
        next.after_point =
            start > text && start[-1] == '.' && (start - 1 == text || start[-2] == ' ');
        next.bullet = is_bullet(text, &next);
        if (next.bullet)
            next.text = "or";
        if (list->len)
            read_gap(&g_array_index(list, word, list->len - 1), &next);
        add_word(list, next);
    }
    word after = {.text = "", .start = at};
    if (list->len)
        read_gap(&g_array_index(list, word, list->len - 1), &after);
    self.ends_sentence = after.gap == GAP_SENTENCE;
    self.count = list->len;
    self.at = (word *)(void *)g_array_free(list, FALSE);
    order_dates(&self);
    return self;
}

void bluff_reply_clear(words *self)
{
    g_free(self->at);
    g_string_chunk_free(self->texts);
}

static const char *after_label(const char *text)
{
    static const char *const labels[] = {"Q:", "Question:", "User:", "Human:"};
    for (size_t i = 0; i < G_N_ELEMENTS(labels); i++)
        if (*text == *labels[i] && strncmp(text, labels[i], strlen(labels[i])) == 0)
            return text + strlen(labels[i]);
    return NULL;
}

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t\n*");
}

char *bluff_reply_extract(const bluff_answer *answer, bool *cut_off)
{
    g_autofree char *text = g_utf8_make_valid(answer->response, -1);
    const char *trace_end = g_strrstr(text, "</think>");
    const char *start = skip_blanks(trace_end ? trace_end + strlen("</think>") : text);
    const char *end = strstr(start, "<think>"), *echo = after_label(start);
    if (!end)
        end = start + strlen(start);
    if (echo && g_str_has_prefix(skip_blanks(echo), answer->item->question))
        start = echo;
    for (const char *at = start; at < end; at++)
        if ((at == start || !g_ascii_isalnum(at[-1])) && after_label(at)) {
            end = at;
            *cut_off = false;
        }
    return g_strndup(start, end - start);
}
