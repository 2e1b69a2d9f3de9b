/* Patterns in tokenizer.json are written for Oniguruma. What PCRE2 would read otherwise is either
 * rewritten or refused. */
#include "tokenizer_steps.h"
#include <stdio.h>

/* Letters and numbers of Unicode 15 and 16, which Oniguruma has and PCRE2 before 10.45 lacks. */
static const gunichar new_letters[][2] = {
    {0x1c89, 0x1c8a},   {0xa7cb, 0xa7cd},   {0xa7da, 0xa7dc},   {0x105c0, 0x105f3},
    {0x10d4a, 0x10d65}, {0x10d6f, 0x10d85}, {0x10ec2, 0x10ec4}, {0x1123f, 0x11240},
    {0x11380, 0x11389}, {0x1138b, 0x1138b}, {0x1138e, 0x1138e}, {0x11390, 0x113b5},
    {0x113b7, 0x113b7}, {0x113d1, 0x113d1}, {0x113d3, 0x113d3}, {0x11bc0, 0x11be0},
    {0x11f02, 0x11f02}, {0x11f04, 0x11f10}, {0x11f12, 0x11f33}, {0x1342f, 0x1342f},
    {0x13441, 0x13446}, {0x13460, 0x143fa}, {0x16100, 0x1611d}, {0x16d40, 0x16d6c},
    {0x18cff, 0x18cff}, {0x1b132, 0x1b132}, {0x1b155, 0x1b155}, {0x1df25, 0x1df2a},
    {0x1e030, 0x1e06d}, {0x1e4d0, 0x1e4eb}, {0x1e5d0, 0x1e5ed}, {0x1e5f0, 0x1e5f0},
    {0x2b739, 0x2b739}, {0x2ebf0, 0x2ee5d}, {0x31350, 0x323af},
};
static const gunichar new_numbers[][2] = {
    {0x10d40, 0x10d49}, {0x116d0, 0x116e3}, {0x11bf0, 0x11bf9}, {0x11f50, 0x11f59},
    {0x16130, 0x16139}, {0x16d70, 0x16d79}, {0x1ccf0, 0x1ccf9}, {0x1d2c0, 0x1d2d3},
    {0x1e4f0, 0x1e4f9}, {0x1e5f1, 0x1e5fa},
};

bool bluff_is_new_letter(gunichar code)
{
    for (size_t i = 0; i < G_N_ELEMENTS(new_letters); i++)
        if (code >= new_letters[i][0] && code <= new_letters[i][1])
            return true;
    return false;
}

/* Each translate_ function below returns how many bytes it has read, or 0 to refuse them. */
typedef struct {
    GString *out;
    bool in_class;
} translation;

static void append_ranges(GString *out, const gunichar (*ranges)[2], size_t count)
{
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(out, "\\x{%x}-\\x{%x}", ranges[i][0], ranges[i][1]);
}

/* The members of \s or of a general category. PCRE2's own \s also has U+180E. */
static void append_members(GString *out, const char *category)
{
    if (!*category)
        g_string_append(out, "\\t-\\r\\x{85}\\p{Z}");
    else
        g_string_append_printf(out, "\\p{%s}", category);
    if (g_str_equal(category, "L"))
        append_ranges(out, new_letters, G_N_ELEMENTS(new_letters));
    if (g_str_equal(category, "N"))
        append_ranges(out, new_numbers, G_N_ELEMENTS(new_numbers));
}

/* \s, \S, and \p or \P with a general category. Scripts have other members in PCRE2. */
static size_t translate_set(translation *self, const char *at)
{
    bool is_negated = g_ascii_isupper(at[1]);
    char category[3] = "";
    int size = g_ascii_tolower(at[1]) == 's' ? 2 : 0;
    if (!size && sscanf(at, "\\%*c{%2[A-Za-z]}%n", category, &size) != 1)
        return 0;
    if (is_negated && self->in_class)
        return 0;
    g_string_append(self->out, self->in_class ? "" : is_negated ? "[^" : "[");
    append_members(self->out, category);
    g_string_append(self->out, self->in_class ? "" : "]");
    return size;
}

static size_t copy(translation *self, const char *at, size_t size)
{
    g_string_append_len(self->out, at, size);
    return size;
}

static size_t translate_escape(translation *self, const char *at)
{
    if (at[1] && strchr("sSpP", at[1]))
        return translate_set(self, at);
    return g_ascii_ispunct(at[1]) || (at[1] && strchr("rntf", at[1])) ? copy(self, at, 2) : 0;
}

static size_t translate_group(translation *self, const char *at)
{
    static const char *const openings[] = {"(?:", "(?i:", "(?=", "(?!", "(?<=", "(?<!", "(?>"};
    for (size_t i = 0; i < G_N_ELEMENTS(openings); i++)
        if (g_str_has_prefix(at, openings[i]))
            return copy(self, at, strlen(openings[i]));
    return at[1] == '?' || at[1] == '*' ? 0 : copy(self, at, 1);
}

/* The dialects disagree on {,3}, {3}? and {1,3}+. */
static size_t translate_count(translation *self, const char *at)
{
    size_t end = 1 + strspn(at + 1, "0123456789,");
    bool is_plain = g_ascii_isdigit(at[1]) && at[end] == '}';
    return is_plain && at[end + 1] != '?' && at[end + 1] != '+' ? copy(self, at, end + 1) : 0;
}

static size_t translate_next(translation *self, const char *at)
{
    if (*at == '\\')
        return translate_escape(self, at);
    if (self->in_class) {
        self->in_class = *at != ']';
        return *at == '[' || g_str_has_prefix(at, "&&") ? 0 : copy(self, at, 1);
    }
    if (*at == '(')
        return translate_group(self, at);
    if (*at == '{')
        return translate_count(self, at);
    self->in_class = *at == '[';
    bool opens_with_bracket = g_str_has_prefix(at, "[]") || g_str_has_prefix(at, "[^]");
    return *at == '^' || *at == '$' || opens_with_bracket ? 0 : copy(self, at, 1);
}

char *bluff_pattern_translate(const char *pattern, bluff_error *err)
{
    g_autoptr(GString) out = g_string_new(NULL);
    translation self = {.out = out};
    for (size_t size; *pattern; pattern += size)
        if (!(size = translate_next(&self, pattern))) {
            g_autofree char *name = g_strdup_printf("the pattern syntax at \"%.12s\"", pattern);
            bluff_step_refuse("pre_tokenizer", name, err);
            return NULL;
        }
    return g_string_free(g_steal_pointer(&out), FALSE);
}
