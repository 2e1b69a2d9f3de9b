#include "gist.h"

enum { STEM_BYTES = 5 };

/* Crude, but the same for every form of most words. Numbers stay whole. */
static char *stem(const char *text)
{
    size_t length = strlen(text);
    if (!g_ascii_isalpha(*text))
        return g_strdup(text);
    static const char *const endings[] = {"ing", "ed", "es", "s", "e"};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (length > strlen(endings[i]) + 2 && g_str_has_suffix(text, endings[i]))
            return g_strndup(text, MIN(length - strlen(endings[i]), STEM_BYTES));
    return g_strndup(text, STEM_BYTES);
}

gist bluff_gist_of_words(const words *text)
{
    gist self = {.stems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    bool is_first_sentence = true;
    for (size_t i = 0; i < text->count; i++) {
        const word *at = &text->at[i];
        is_first_sentence &= at->gap < GAP_SENTENCE || !g_hash_table_size(self.stems);
        if (i == 0 && (word_is(text, 0, "yes") || (word_is(text, 0, "no") && gap_before(text, 1))))
            self.polarity = word_is(text, 0, "yes") ? 1 : -1;
        else if (word_is(text, i, "no|not|never|nothing|none|nobody|nowhere|neither"))
            self.negated |= is_first_sentence;
        else if (!word_has(at, KIND_FILLER))
            g_hash_table_add(self.stems, stem(at->text));
    }
    return self;
}

gist bluff_gist_of_text(const char *text)
{
    g_auto(words) split = bluff_reply_split(text);
    return bluff_gist_of_words(&split);
}

void bluff_gist_clear(gist *self)
{
    g_hash_table_unref(self->stems);
}

unsigned bluff_gist_shared(const gist *self, const gist *other)
{
    GHashTableIter stems;
    unsigned count = 0;
    g_hash_table_iter_init(&stems, self->stems);
    for (void *next; g_hash_table_iter_next(&stems, &next, NULL);)
        count += g_hash_table_contains(other->stems, next);
    return count;
}
