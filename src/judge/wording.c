#include "wording.h"
#include "bluff/words.h"

char *bluff_wording_key(const char *text)
{
    g_autoptr(GString) next = g_string_new(NULL);
    GString *key = g_string_new(NULL);
    while (bluff_words_next(&text, next)) {
        if (key->len)
            g_string_append_c(key, ' ');
        g_string_append(key, next->str);
    }
    return g_string_free(key, FALSE);
}
