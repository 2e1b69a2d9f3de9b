#include "bluff/words.h"

enum { LONGEST_PLAIN_WORD = 32 };

static bool is_apostrophe(gunichar c)
{
    return c == '\'' || c == 0x2018 || c == 0x2019 || c == 0xb4 || (c >= 0x2bb && c <= 0x2bf);
}

static bool is_letter(gunichar c)
{
    return c < 0x80 ? g_ascii_isalnum(c) : g_unichar_isalnum(c) && !is_apostrophe(c);
}

/* Accents, the optional vowel points of Hebrew and Arabic, and invisible characters. */
static bool is_ignored(gunichar c)
{
    return (c >= 0x300 && c <= 0x36f) || (c >= 0x591 && c <= 0x6ff && g_unichar_ismark(c)) ||
           (c >= 0xfe00 && c <= 0xfe0f) || c == 0xad || c == 0x200c || c == 0x200d;
}

static bool stands_alone(gunichar c)
{
    switch (c < 0x80 ? G_UNICODE_SCRIPT_LATIN : g_unichar_get_script(c)) {
    case G_UNICODE_SCRIPT_HAN:
    case G_UNICODE_SCRIPT_HIRAGANA:
    case G_UNICODE_SCRIPT_KATAKANA:
    case G_UNICODE_SCRIPT_HANGUL:
    case G_UNICODE_SCRIPT_THAI:
    case G_UNICODE_SCRIPT_LAO:
    case G_UNICODE_SCRIPT_KHMER:
    case G_UNICODE_SCRIPT_MYANMAR:
    case G_UNICODE_SCRIPT_TIBETAN:
        return true;
    default:
        return false;
    }
}

/* Marks, and the vowel and last consonant of a decomposed Korean syllable. */
static bool clings(gunichar c)
{
    return c >= 0x80 && (g_unichar_ismark(c) || is_ignored(c) || (c >= 0x1160 && c <= 0x11ff));
}

static void append_plain(GString *word, gunichar c)
{
    /* Letters that Unicode does not decompose. */
    static const struct {
        gunichar letter;
        const char *plain;
    } letters[] = {{U'ß', "ss"}, {U'æ', "ae"}, {U'œ', "oe"}, {U'ø', "o"}, {U'đ', "d"}, {U'ð', "d"},
                   {U'þ', "th"}, {U'ł', "l"},  {U'ı', "i"},  {U'ħ', "h"}, {U'ς', "σ"}};
    for (size_t i = 0; i < G_N_ELEMENTS(letters); i++)
        if (c == letters[i].letter) {
            g_string_append(word, letters[i].plain);
            return;
        }
    g_string_append_unichar(word,
                            g_unichar_isdigit(c) ? (gunichar)'0' + g_unichar_digit_value(c) : c);
}

/* One character at a time, since g_utf8_normalize is quadratic in a run of marks. */
static void append_folded(GString *word, gunichar c)
{
    if (c < 0x80) {
        g_string_append_c(word, g_ascii_tolower(c));
        return;
    }
    gunichar parts[G_UNICHAR_MAX_DECOMPOSITION_LENGTH];
    size_t count = g_unichar_fully_decompose(c, TRUE, parts, G_N_ELEMENTS(parts));
    for (size_t i = 0; i < count; i++)
        if (!is_ignored(parts[i]))
            append_plain(word, g_unichar_tolower(parts[i]));
}

/* Whether the punctuation at `at`, which follows part of a word, belongs to that word. */
static bool joins(const char *at)
{
    const char *next = g_utf8_next_char(at);
    if (*at == '.' || *at == ',')
        return g_ascii_isdigit(at[-1]) && g_ascii_isdigit(*next) &&
               (*at == '.' || strspn(next, "0123456789") == 3);
    if (*at == '+' || *at == '#') /* C, C# and C++ differ. */
        return !is_letter(g_utf8_get_char(next)) && !g_ascii_isdigit(at[-1]);
    return is_apostrophe(g_utf8_get_char(at)) && g_unichar_isalpha(g_utf8_get_char(next)) &&
           is_letter(g_utf8_get_char(next)) &&
           (g_ascii_tolower(*next) != 's' || is_letter(g_utf8_get_char(next + 1)));
}

const char *bluff_words_next(const char **text, GString *word)
{
    /* Most words are plain letters between blanks, which need no Unicode tables. */
    const char *plain = *text + (**text == ' '), *end = plain;
    while (g_ascii_isalpha(*end) && end - plain < LONGEST_PLAIN_WORD)
        end++;
    if (end > plain && (*end == ' ' || !*end)) {
        g_string_set_size(word, end - plain);
        for (size_t i = 0; i < word->len; i++)
            word->str[i] = (char)(plain[i] | 0x20);
        *text = end;
        return plain;
    }
    const char *at = *text, *minus_end = NULL;
    for (; *at && !is_letter(g_utf8_get_char(at)); at = g_utf8_next_char(at))
        if (g_utf8_get_char(at) == 0x2212 ||
            (*at == '-' && (at > *text ? at[-1] == ' ' : !word->len)))
            minus_end = g_utf8_next_char(at);
    g_string_assign(word, minus_end == at && g_ascii_isdigit(*at) ? "-" : "");
    const char *start = at;
    for (bool alone = stands_alone(g_utf8_get_char(at)); *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (at > start && !clings(c) && (alone || (is_letter(c) ? stands_alone(c) : !joins(at))))
            break;
        if (c != ',' && !is_apostrophe(c))
            append_folded(word, c);
    }
    *text = at;
    return *start ? start : NULL;
}
