/* Unlike JSON, a merges.txt that was cut short still parses, and would split words otherwise than
 * in training. The first merge that it lost leaves a token which no merge makes, though both of its
 * halves are made. */
#include "tokenizer_steps.h"

/* Trying each split of a token takes quadratic time. */
enum { LONGEST_CHECKED_BYTES = 256 };

static GHashTable *list_made_tokens(const cJSON *model)
{
    GHashTable *made = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const cJSON *vocab = bluff_json_get(model, "vocab"), *merges = bluff_json_get(model, "merges");
    const cJSON *each;
    cJSON_ArrayForEach (each, vocab)
        if (g_utf8_strlen(each->string, -1) == 1)
            g_hash_table_add(made, g_strdup(each->string));
    cJSON_ArrayForEach (each, merges) {
        g_auto(GStrv) halves = g_strsplit(each->valuestring, " ", 2);
        g_hash_table_add(made, g_strjoinv("", halves));
    }
    return made;
}

static bool lacks_its_merge(GHashTable *made, const char *token)
{
    size_t size = strlen(token);
    if (size > LONGEST_CHECKED_BYTES || g_hash_table_contains(made, token))
        return false;
    for (size_t split = 1; split < size; split++) {
        g_autofree char *left = g_strndup(token, split);
        if (g_hash_table_contains(made, left) && g_hash_table_contains(made, token + split))
            return true;
    }
    return false;
}

bool bluff_merges_check_whole(const cJSON *model, bluff_error *err)
{
    g_autoptr(GHashTable) made = list_made_tokens(model);
    const cJSON *vocab = bluff_json_get(model, "vocab"), *token;
    cJSON_ArrayForEach (token, vocab)
        if (lacks_its_merge(made, token->string))
            return bluff_refuse(err,
                                "merges.txt is cut short, or not that of vocab.json: no line makes "
                                "\"%s\"; restore the file or, if it is right, save the tokenizer "
                                "again with transformers, which writes tokenizer.json",
                                token->string);
    return true;
}
