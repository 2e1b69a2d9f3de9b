#include "record.h"
#include <glib.h>
#include <stdint.h>

#define NOT_JSON "not one whole JSON object"

/* Past whole blocks of ASCII without a NUL. */
static char *skip_ascii(char *at, const char *end)
{
    for (uint64_t block; end - at >= 8; at += 8) {
        memcpy(&block, at, sizeof block);
        if ((block | (block - 0x0101010101010101)) & 0x8080808080808080)
            break;
    }
    return at;
}

bool record_mend(char *line, size_t size)
{
    bool is_mended = false;
    for (char *at = line, *end = line + size; (at = skip_ascii(at, end)) < end;) {
        for (const char *stop = at + MIN(end - at, 8); at < stop; at = g_utf8_next_char(at))
            if (!*at || (*at & 0x80 && g_utf8_get_char_validated(at, end - at) > 0x10ffff)) {
                *at = ' ';
                is_mended = true;
            }
    }
    return is_mended;
}

static char *skip_blanks(char *at)
{
    while (g_ascii_isspace(*at))
        at++;
    return at;
}

/* Of the four digits after "\u"; -1 if there is no such escape. */
static int code_unit_at(const char *at)
{
    int unit = at[0] == '\\' && at[1] == 'u' ? 0 : -1;
    for (int i = 2; i < 6 && unit >= 0; i++)
        unit = g_ascii_isxdigit(at[i]) ? unit * 16 + g_ascii_xdigit_value(at[i]) : -1;
    return unit;
}

/* Moves `*at` past an escape and gives its character, or 0 if it is malformed. NUL and half
 * characters, which scraped text does have, become blanks. */
static gunichar take_escape(char **at)
{
    static const char letters[] = "nt\"\\/rbf", meanings[] = "\n\t\"\\/\r\b\f";
    const char *letter = memchr(letters, (*at)[1], sizeof letters - 1);
    if (letter) {
        *at += 2;
        return meanings[letter - letters];
    }
    int unit = code_unit_at(*at);
    if (unit < 0)
        return 0;
    *at += 6;
    int low = unit >> 10 == 0xd800 >> 10 ? code_unit_at(*at) : -1;
    if (low >= 0xdc00 && low <= 0xdfff) {
        *at += 6;
        return 0x10000 + ((unit & 0x3ff) << 10) + (low & 0x3ff);
    }
    return unit && g_unichar_validate(unit) ? unit : ' ';
}

/* Unescapes the string that opens at `at`, so that it starts one byte on and ends at a NUL. Gives
 * what follows it, or NULL if it is malformed. */
static char *take_string(char *at, size_t *size)
{
    char *start = ++at, *out = start;
    for (;;) {
        size_t plain = strcspn(at, "\"\\");
        if (out != at)
            memmove(out, at, plain);
        out += plain;
        at += plain;
        if (*at == '"')
            break;
        gunichar c = *at ? take_escape(&at) : 0;
        if (!c)
            return NULL;
        out += g_unichar_to_utf8(c, out);
    }
    *out = '\0';
    *size = out - start;
    return at + 1;
}

/* Gives the comma or brace after a value, or NULL. */
static char *skip_value(char *at)
{
    for (size_t depth = 0, size; at && *at;) {
        if (!depth && strchr(",]}", *at))
            return at;
        depth += *at == '[' || *at == '{';
        depth -= *at == ']' || *at == '}';
        at = *at == '"' ? take_string(at, &size) : at + 1;
    }
    return NULL;
}

/* Gives where the value starts, or NULL. */
static char *take_key(char *at, bool *is_text)
{
    size_t size;
    char *after = *at == '"' ? take_string(at, &size) : NULL;
    if (!after || *(after = skip_blanks(after)) != ':')
        return NULL;
    *is_text = strcmp(at + 1, "text") == 0;
    return skip_blanks(after + 1);
}

const char *record_find_text(char *line, char **text, size_t *size)
{
    char *at = skip_blanks(line);
    bool is_null = false;
    *text = NULL;
    if (*at != '{')
        return NOT_JSON;
    do {
        bool is_text = false;
        if (!(at = take_key(skip_blanks(at + 1), &is_text)))
            return NOT_JSON;
        is_null |= is_text && g_str_has_prefix(at, "null");
        is_text = is_text && *at == '"';
        if (is_text && *text)
            return "\"text\" is there twice";
        *text = is_text ? at + 1 : *text;
        if (!(at = is_text ? take_string(at, size) : skip_value(at)))
            return NOT_JSON;
    } while (*(at = skip_blanks(at)) == ',');
    if (*at != '}' || *skip_blanks(at + 1))
        return NOT_JSON;
    if (is_null && !*text) { /* As exports write an empty document. */
        *text = at + strlen(at);
        *size = 0;
    }
    return *text ? NULL : "no \"text\" that holds a string";
}
