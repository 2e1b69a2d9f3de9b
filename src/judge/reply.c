/* From a response to its words, clauses and sentences. */
#include "reply.h"
#include "bluff/words.h"
#include <stdio.h>

/* The rest of a glued word is read again, so a limit keeps the time linear. */
enum { MAX_GLUED_BYTES = 40 };

static bool is_abbreviation(const word *last)
{
    bool is_initial = last->capital && last->end - last->start == 1;
    return is_initial || word_has(last, KIND_ABBREVIATION);
}

/* Reads the punctuation from `last` up to `next`. */
static void read_gap(word *last, word *next)
{
    for (const char *at = last->end; at < next->start; at = g_utf8_next_char(at)) {
        if (*at == ' ')
            continue;
        gunichar c = g_utf8_get_char(at);
        bool is_dash = (c == '-' && at[1] == ' ') || c == U'–' || c == U'—';
        if (g_utf8_strchr("\n!?;…。！？", -1, c) || (c == '.' && !is_abbreviation(last)))
            next->gap = GAP_SENTENCE;
        else if (is_dash || g_utf8_strchr(",:()，、", -1, c) ||
                 (c == '/' && !is_abbreviation(last)))
            next->gap = MAX(next->gap, GAP_CLAUSE);
        last->queried |= c == '?' || c == U'？';
        next->listed = c == ',' || c == ';' || c == '?' || c == U'、' ||
                       (c == '\n' && at == last->end) || next->listed;
        next->slashed |= c == '/';
    }
    if (word_has(next, KIND_FILLER) && strchr("bhatw", *next->text) && next->length > 2 &&
        bluff_reply_is_among(next->text, "but|however|although|though|while|whereas"))
        next->gap = GAP_SENTENCE;
}

/* The "1." or "b)" that starts a line of a list. */
static bool is_bullet(const char *text, const word *next)
{
    return next->end - next->start == 1 && (next->start == text || next->start[-1] == '\n') &&
           (*next->end == ')' || (*next->end == '.' && g_ascii_isdigit(*next->start))) &&
           next->end[1] == ' ';
}

static void add_word(words *self, const word *next)
{
    if (self->count + 2 > self->room) {
        self->room = MAX(32, 2 * self->room);
        self->at = g_renew(word, self->at, self->room);
    }
    word *added = &self->at[self->count++];
    *added = *next;
    if (next->known->respelt)
        bluff_word_respell(added, next->known->respelt);
    if (next->known->respelt_next) {
        self->at[self->count] = (word){.start = next->start, .end = next->end};
        bluff_word_respell(&self->at[self->count++], next->known->respelt_next);
    }
}

static bool is_superscript(const char *at)
{
    gunichar c = *at & 0x80 ? g_utf8_get_char(at) : 0;
    return c == U'¹' || c == U'²' || c == U'³' || (c >= U'⁰' && c <= U'⁹');
}

/* Text copied from web pages loses blanks, as in "byAusten", "in1978to" and the footnote of
 * "Paris1", and a unit may have none. Gives the length of the first part, or 0. */
static size_t glued_length(const char *start, const char *end, const char *folded)
{
    if (end - start >= MAX_GLUED_BYTES)
        return 0;
    if (g_ascii_isdigit(*start)) {
        const char *rest = folded + strspn(folded, "0123456789.");
        size_t digits = strspn(start, "0123456789.,");
        if (digits == 4 && start + digits < end && is_superscript(start + digits))
            return digits;
        if (!g_ascii_isalpha(*rest))
            return 0;
        if ((*rest == 's' && g_ascii_isdigit(rest[1])) ||
            (strncmp(rest, "th", 2) == 0 && strlen(rest) > 3 && digits <= 2))
            return digits + 1 + (*rest == 't');
        const lexeme *known = bluff_lexicon_find(rest);
        bool is_word = known->dimension || bluff_reply_is_among(rest, "pm|bc|ad|bn") ||
                       strlen(rest) > 3 || (rest[1] && (known->kinds & KIND_FILLER));
        return is_word ? digits : 0;
    }
    for (const char *at = start + 1; at < end && g_ascii_isalpha(at[-1]); at++) {
        if (at - start > 2 && is_superscript(at))
            return at - start;
        if (g_ascii_islower(*at) || at == start + 1 || !g_ascii_islower(at[-1]))
            continue;
        if (g_ascii_isdigit(*at) ||
            (g_ascii_isupper(*at) &&
             (g_ascii_islower(*start) || (at - start > 5 && strncmp(at - 3, "and", 3) == 0))))
            return at - start;
    }
    return 0;
}

/* The "1" of "Paris1." and of "(Paris)1." */
static bool is_footnote(const word *last, const word *next)
{
    if (is_superscript(next->start))
        return true;
    if (!bluff_reply_is_footnote(next->start, next->end) || *next->end != '.')
        return false;
    gunichar before = g_utf8_get_char(g_utf8_prev_char(next->start));
    return last->end == next->start ? !word_has(last, KIND_FILLER)
                                    : before == ')' || before == U'”' || before == U'’';
}

static bool follows_currency(const char *text, const char *start)
{
    return start > text && g_ascii_isdigit(*start) &&
           g_unichar_type(g_utf8_get_char(g_utf8_prev_char(start))) == G_UNICODE_CURRENCY_SYMBOL;
}

static void append_words(words *self, const char *text)
{
    size_t first = self->count;
    GString *folded = g_string_truncate(self->folded, 0);
    const char *at = text, *start;
    while ((start = bluff_words_next(&at, folded))) {
        size_t glued = glued_length(start, at, folded->str);
        if (glued) {
            at = start + glued;
            char part[MAX_GLUED_BYTES] = "";
            const char *from = memcpy(part, start, glued);
            bool is_negative = *folded->str == '-';
            bluff_words_next(&from, folded);
            g_string_prepend(folded, is_negative ? "-" : "");
        }
        word next = {.start = start,
                     .end = at,
                     .gap = self->count > first ? GAP_NONE : GAP_SENTENCE,
                     .capital = *start & 0x80 ? g_unichar_isupper(g_utf8_get_char(start))
                                              : g_ascii_isupper(*start),
                     .is_money = follows_currency(text, start)};
        next.after_point =
            start > text && start[-1] == '.' && (start - 1 == text || start[-2] == ' ');
        next.bullet = is_bullet(text, &next);
        bluff_word_respell(&next, next.bullet ? "or"
                                              : g_string_chunk_insert_len(self->texts, folded->str,
                                                                          (gssize)folded->len));
        if (self->count > first) {
            if (is_footnote(&self->at[self->count - 1], &next))
                continue;
            read_gap(&self->at[self->count - 1], &next);
        }
        add_word(self, &next);
    }
    word after = {.text = "", .start = at, .known = &(lexeme){0}};
    if (self->count > first)
        read_gap(&self->at[self->count - 1], &after);
    self->ends_sentence = after.gap == GAP_SENTENCE;
}

words bluff_reply_split(const char *text)
{
    words self = {.texts = g_string_chunk_new(256), .folded = g_string_new(NULL)};
    append_words(&self, text);
    return self;
}

static void add_alias(aliases *self, const char *text)
{
    words *all = &self->all;
    size_t from = all->count;
    append_words(all, text);
    bluff_reply_standardise(all, from);
    while (from + 1 < all->count && word_has(&all->at[from], KIND_FILLER | KIND_MINOR) &&
           word_is(all, from,
                   all->at[from].capital ? "the|a|an"
                                         : "the|a|an|in|on|at|about|around|approximately"))
        from++;
    if (from == all->count)
        return;
    all->at[from].gap = GAP_SENTENCE;
    self->places[self->count++] = (span){from, all->count};
}

/* The note of "adenosine diphosphate (ADP)". */
static bool is_acronym_of(const char *note, const char *name)
{
    size_t length = strspn(note, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    return length > 2 && note[length] == ')' && *note == g_ascii_toupper(*name);
}

/* Spreadsheets write dates and decimals by their locale. 02/09/1945 is either of two days, and as
 * three numbers it would match any date in 1945. False for any other text. */
static bool add_local_readings(aliases *self, const char *text)
{
    char first[3], second[3], year[5], reading[16];
    int end = 0;
    if (!g_ascii_isdigit(*text))
        return false;
    if (sscanf(text, "%2[0-9]%*1[/.]%2[0-9]%*1[/.]%4[0-9]%n", first, second, year, &end) == 3 &&
        !text[end] && strlen(year) == 4) {
        size_t before = self->count;
        for (int swap = 0; swap < 2; swap++) {
            const char *month = swap ? first : second, *day = swap ? second : first;
            g_snprintf(reading, sizeof reading, "%s-%s-%s", year, month, day);
            if (g_ascii_strtoll(month, NULL, 10) <= 12)
                add_alias(self, g_string_chunk_insert(self->all.texts, reading));
        }
        return self->count > before;
    }
    const char *comma = text + strspn(text, "0123456789");
    size_t decimals = *comma == ',' ? strspn(comma + 1, "0123456789") : 0;
    if (decimals < 1 || decimals > 2 || comma[1 + decimals])
        return false;
    add_alias(self, g_strdelimit(g_string_chunk_insert(self->all.texts, text), ",", '.'));
    return true;
}

aliases bluff_aliases_read(char *const *texts, const char *reply)
{
    aliases self = {.all = bluff_reply_split(""),
                    .places = g_new(span, texts ? 3 * g_strv_length((char **)texts) : 0)};
    for (; texts && *texts; texts++) {
        if (add_local_readings(&self, *texts) && !strstr(reply, *texts))
            continue;
        /* What follows the name in "Mercury (planet)" only tells it from others. */
        const char *note = strstr(*texts, " (");
        if (!note || !g_str_has_suffix(note, ")")) {
            add_alias(&self, *texts);
            continue;
        }
        add_alias(&self, g_string_chunk_insert_len(self.all.texts, *texts, note - *texts));
        note += strlen(" (");
        if (g_str_has_prefix(note, "or ") || g_str_has_prefix(note, "accept "))
            add_alias(&self, strchr(note, ' '));
        else if (is_acronym_of(note, *texts))
            add_alias(&self, note);
    }
    return self;
}

void bluff_aliases_clear(aliases *self)
{
    bluff_reply_clear(&self->all);
    g_free(self->places);
}

void bluff_reply_clear(words *self)
{
    g_free(self->at);
    g_string_chunk_free(self->texts);
    g_string_free(self->folded, TRUE);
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
