#include "latex_text.h"
#include "bluff/text.h"
#include <stdbool.h>

typedef struct {
    gunichar c;
    const char *command;
} spelling;

/* Brackets and stars would be read as arguments of a \\ before them, and quotes as ligatures. */
static const spelling symbols[] = {
    {'\\', "\\textbackslash{}"},
    {'{', "\\{"},
    {'}', "\\}"},
    {'$', "\\$"},
    {'&', "\\&"},
    {'#', "\\#"},
    {'%', "\\%"},
    {'_', "\\_"},
    {'^', "\\textasciicircum{}"},
    {'~', "\\textasciitilde{}"},
    {'<', "\\textless{}"},
    {'>', "\\textgreater{}"},
    {'|', "\\textbar{}"},
    {'"', "\\texttt{\\char34}"},
    {'`', "{}`{}"},
    {'[', "{[}"},
    {']', "{]}"},
    {'*', "{*}"},
    {0xa0, "~"},
    {L'ß', "\\ss{}"},
    {L'æ', "\\ae{}"},
    {L'Æ', "\\AE{}"},
    {L'œ', "\\oe{}"},
    {L'Œ', "\\OE{}"},
    {L'ø', "\\o{}"},
    {L'Ø', "\\O{}"},
    {L'ł', "\\l{}"},
    {L'Ł', "\\L{}"},
    {L'ı', "\\i{}"},
    {L'‘', "{}`{}"},
    {L'’', "{}'{}"},
    {L'“', "{}``{}"},
    {L'”', "{}''{}"},
    {L'–', "\\textendash{}"},
    {L'—', "\\textemdash{}"},
    {L'…', "\\ldots{}"},
    {L'†', "$\\dagger$"},
    {L'‡', "$\\ddagger$"},
    {L'−', "$-$"},
    {L'±', "$\\pm$"},
    {L'×', "$\\times$"},
    {L'·', "$\\cdot$"},
    {L'≤', "$\\leq$"},
    {L'≥', "$\\geq$"},
    {L'→', "$\\rightarrow$"},
    {L'α', "$\\alpha$"},
    {L'β', "$\\beta$"},
    {L'γ', "$\\gamma$"},
    {L'δ', "$\\delta$"},
    {L'κ', "$\\kappa$"},
    {L'λ', "$\\lambda$"},
    {L'μ', "$\\mu$"},
    {L'Δ', "$\\Delta$"},
    {0, NULL},
};

static const spelling accents[] = {
    {0x300, "`"}, {0x301, "'"}, {0x302, "^"},  {0x303, "~"}, {0x304, "="},
    {0x306, "u"}, {0x307, "."}, {0x308, "\""}, {0x30a, "r"}, {0x30b, "H"},
    {0x30c, "v"}, {0x327, "c"}, {0, NULL},
};

static const char *command_for(const spelling *list, gunichar c)
{
    while (list->c && list->c != c)
        list++;
    return list->command;
}

/* NULL unless it is an ASCII letter with one known accent. */
static const char *accent_of(gunichar c, gunichar *letter)
{
    gunichar mark = 0;
    bool splits = g_unichar_decompose(c, letter, &mark) && *letter < 128;
    return splits && mark && g_ascii_isalpha(*letter) ? command_for(accents, mark) : NULL;
}

char *latex_spell(const char *text)
{
    g_autofree char *safe = bluff_text_printable(text, FALSE);
    g_autofree char *composed = g_utf8_normalize(safe, -1, G_NORMALIZE_NFC);
    GString *out = g_string_new(NULL);
    for (const char *at = composed; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at), letter = 0;
        if (c < 128 || command_for(symbols, c) || accent_of(c, &letter))
            g_string_append_unichar(out, c);
        else
            g_string_append_printf(out, "[U+%04X]", c);
    }
    return g_string_free(out, FALSE);
}

static void print_character(const char *at, FILE *out)
{
    gunichar c = g_utf8_get_char(at), letter = 0;
    const char *command = command_for(symbols, c), *accent = accent_of(c, &letter);
    if (command)
        fputs(command, out);
    else if (accent)
        fprintf(out, "\\%s{%c}", accent, (char)letter);
    else /* A pair of these would become one dash or quote. */
        fprintf(out, "%c%s", *at, at[1] == *at && strchr("-',", *at) ? "{}" : "");
}

void latex_print(const char *spelt, gboolean is_prose, FILE *out)
{
    enum { LONGEST_WORD = 18, LINE = 80 };
    int word = 0, line = 0;
    for (const char *at = spelt; *at; at = g_utf8_next_char(at), line++) {
        word = *at == ' ' || (*at == '-' && g_ascii_isalnum(at[1])) ? 0 : word + 1;
        /* TeX reads lines of a limited length, and takes an empty one for a paragraph's end. */
        if (is_prose && line > LINE && *at == ' ' && at[1] && at[1] != ' ') {
            fputc('\n', out);
            line = 0;
            continue;
        }
        if (is_prose && word > LONGEST_WORD) {
            fputs(line > LINE ? "\\linebreak[0]%\n" : "\\linebreak[0]", out);
            line = line > LINE ? 0 : line;
        }
        print_character(at, out);
    }
}

int latex_width_of(gunichar c)
{
    if (c >= 128)
        return c == L'—' || c == L'…' || g_unichar_isupper(c) ? 21 : 16;
    if (strchr(".,:;!'`|[]il", (int)c))
        return 6;
    if (strchr(" jf", (int)c))
        return 7;
    if (strchr("-()rst", (int)c))
        return 8;
    if (strchr("MW", (int)c))
        return 21;
    if (strchr("m%w+=<>&#@", (int)c) || g_ascii_isupper(c))
        return 16;
    return g_ascii_isdigit(c) || strchr("aceogz", (int)c) ? 10 : 11;
}
