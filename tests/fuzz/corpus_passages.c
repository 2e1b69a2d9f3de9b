/* Cutting a document loses nothing but blanks, and splits no character. */
#include "bluff/search.h"
#include "corpus/passages.h"
#include "fuzz.h"

static char *without_blanks(const char *text)
{
    GString *kept = g_string_new(NULL);
    for (; *text; text++)
        if (!g_ascii_isspace(*text))
            g_string_append_c(kept, *text);
    return g_string_free(kept, FALSE);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_utf8_make_valid(size ? (const char *)data : "", size);
    g_auto(GStrv) parts = passages_cut(text, 1 + size % 4);
    for (char **part = parts; *part; part++)
        g_assert_true(**part && g_utf8_validate(*part, -1, NULL));
    g_autofree char *joined = g_strjoinv("", parts), *folded = passages_fold(text);
    g_autofree char *before = without_blanks(text), *after = without_blanks(joined);
    g_assert_true(parts[0] ? g_str_equal(before, after) : g_str_equal(folded, " "));
    g_assert_true(bluff_passage_has_answer(text, (char *[]){text, NULL}) == (parts[0] != NULL));
    return 0;
}
