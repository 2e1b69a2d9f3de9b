#include "passages.h"
#include "bluff/search.h"
#include "bluff/words.h"

static size_t count_words(const char *text)
{
    g_autoptr(GString) word = g_string_new(NULL);
    size_t count = 0;
    while (bluff_words_next(&text, word))
        count++;
    return count;
}

/* At the last blank between two words, so that a minus sign or a bracket stays with its word. */
static const char *cut_between(const char *end_of_last, const char *next)
{
    for (const char *at = next; at > end_of_last; at--)
        if (g_ascii_isspace(at[-1]))
            return at;
    return next;
}

char **passages_cut(const char *document, int most_words)
{
    size_t words = count_words(document), count = (words + most_words - 1) / most_words, taken = 0;
    char **parts = g_new0(char *, count + 1);
    g_autoptr(GString) word = g_string_new(NULL);
    const char *start = document, *at = document;
    for (size_t part = 0; part + 1 < count; part++) {
        const char *end_of_last = at, *next = at;
        for (; taken <= (part + 1) * words / count; taken++) {
            end_of_last = at;
            next = bluff_words_next(&at, word);
        }
        const char *end = cut_between(end_of_last, next);
        parts[part] = g_strstrip(g_strndup(start, end - start));
        start = end;
    }
    if (count)
        parts[count - 1] = g_strstrip(g_strdup(start));
    return parts;
}

char *passages_fold(const char *text)
{
    g_autoptr(GString) word = g_string_new(NULL);
    GString *folded = g_string_new(" ");
    while (bluff_words_next(&text, word))
        g_string_append_c(g_string_append_len(folded, word->str, word->len), ' ');
    return g_string_free(folded, FALSE);
}

const char *passages_skip_article(const char *answer)
{
    static const char *const articles[] = {"the", "a", "an", NULL};
    g_autoptr(GString) word = g_string_new(NULL);
    const char *rest = answer;
    bool has_article = bluff_words_next(&rest, word) && g_strv_contains(articles, word->str);
    return has_article && *rest == ' ' && count_words(rest) ? rest : answer;
}

bool bluff_passage_has_answer(const char *text, char *const *answers)
{
    g_autofree char *words = passages_fold(text);
    for (; *answers; answers++) {
        g_autofree char *answer = passages_fold(passages_skip_article(*answers));
        if (answer[1] && strstr(words, answer))
            return true;
    }
    return false;
}
