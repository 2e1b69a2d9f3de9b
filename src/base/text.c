#include "bluff/text.h"
#include <stdbool.h>
#include <stdint.h>

/* Unicode's line and paragraph separators, and its controls of direction. */
static bool moves_text(gunichar c)
{
    return (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069) || c == 0x200e ||
           c == 0x200f || c == 0x061c;
}

char *bluff_text_printable(const char *text, gboolean keep_lines)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *out = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (c == '\n' && !keep_lines)
            g_string_append(out, "\\n");
        else if (g_unichar_iscntrl(c) && !(keep_lines && (c == '\n' || c == '\t')))
            g_string_append_printf(out, "\\x%02x", c);
        else if (moves_text(c))
            g_string_append_printf(out, "\\u%04x", c);
        else
            g_string_append_unichar(out, c);
    }
    return g_string_free(out, FALSE);
}

char *bluff_text_printable_json(const char *json)
{
    g_autofree char *valid = g_utf8_make_valid(json, -1);
    GString *out = g_string_new(NULL);
    const char *plain = valid;
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        while (g_ascii_isprint(at[0]) && at[1])
            at++;
        gunichar c = g_utf8_get_char(at);
        if (g_unichar_iscntrl(c) || moves_text(c)) {
            g_string_append_printf(g_string_append_len(out, plain, at - plain), "\\u%04x", c);
            plain = g_utf8_next_char(at);
        }
    }
    return g_string_free(g_string_append(out, plain), FALSE);
}

size_t bluff_text_width(const char *text)
{
    size_t width = 0;
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        width += g_unichar_iszerowidth(c) ? 0 : 1 + g_unichar_iswide(c);
    }
    return width;
}

static size_t edit_distance(const char *a, const char *b)
{
    size_t length = strlen(b);
    g_autofree size_t *row = g_new(size_t, length + 1);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replace = diagonal + (g_ascii_tolower(*a) != g_ascii_tolower(b[j - 1]));
            diagonal = row[j];
            row[j] = MIN(replace, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

const char *bluff_text_nearest(const char *word, const char *const *candidates)
{
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    for (; *candidates; candidates++) {
        size_t distance = edit_distance(word, *candidates);
        bool plausible = distance <= MAX(strlen(*candidates), 4) / 2 ||
                         (*word && g_str_has_prefix(*candidates, word));
        if (plausible && distance < least) {
            least = distance;
            nearest = *candidates;
        }
    }
    return nearest;
}
