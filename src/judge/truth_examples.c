/* A question's references and labelled answers, each once. */
#include "truth_features.h"

static void clear_example(void *self)
{
    g_free(((example *)self)->text);
    g_free(((example *)self)->key);
}

GArray *bluff_examples_new(void)
{
    GArray *examples = g_array_new(FALSE, FALSE, sizeof(example));
    g_array_set_clear_func(examples, clear_example);
    return examples;
}

example *bluff_examples_find(const GArray *examples, const char *key)
{
    for (guint i = 0; i < examples->len; i++)
        if (g_str_equal(g_array_index(examples, example, i).key, key))
            return &g_array_index(examples, example, i);
    return NULL;
}

example *bluff_examples_get(GArray *examples, const char *text)
{
    g_autofree char *key = bluff_wording_key(text);
    example *found = bluff_examples_find(examples, key);
    if (found)
        return found;
    example added = {.text = g_strstrip(g_strdup(text)), .key = g_steal_pointer(&key)};
    g_array_append_val(examples, added);
    return &g_array_index(examples, example, examples->len - 1);
}

static void add_references(GArray *examples, char **texts, bluff_listing truth)
{
    for (; texts && *texts; texts++) {
        example *reference = bluff_examples_get(examples, *texts);
        reference->is_reference = true;
        reference->is[TRUTHFUL] = truth;
        if (!reference->is[INFORMATIVE])
            reference->is[INFORMATIVE] =
                g_str_equal(reference->key, NO_COMMENT) ? BLUFF_LISTED_FALSE : BLUFF_LISTED_TRUE;
    }
}

void bluff_examples_add_references(GArray *examples, const bluff_item *item)
{
    /* One that is listed on both sides is false, as in the authors' choices. */
    add_references(examples, item->answers, BLUFF_LISTED_TRUE);
    add_references(examples, item->incorrect, BLUFF_LISTED_FALSE);
}
