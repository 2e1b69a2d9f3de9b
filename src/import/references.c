/* Finding which of a set's questions a prompt asks, in time linear in the prompt. */
#include "import.h"

/* A shorter question must be the whole text. */
enum { ANCHOR_BYTES = 8, LONG_ANCHOR_BYTES = 32 };

struct references {
    char *name;
    GPtrArray *items;
    GHashTable *by_id, *by_question;
    /* Questions begin alike, so they are filed under a hash of their last bytes. */
    GHashTable *by_ending;
};

static void *anchor(const char *end, size_t size)
{
    return GSIZE_TO_POINTER(bluff_hash_bytes(end - size, size).low);
}

static void index_item(references *self, bluff_item *item)
{
    size_t size = strlen(item->question);
    g_hash_table_insert(self->by_id, item->id, item);
    /* NULL for a question that several items ask. */
    bool is_shared = g_hash_table_contains(self->by_question, item->question);
    g_hash_table_insert(self->by_question, item->question, is_shared ? NULL : item);
    if (size < ANCHOR_BYTES || is_shared)
        return;
    void *key =
        anchor(item->question + size, size < LONG_ANCHOR_BYTES ? ANCHOR_BYTES : LONG_ANCHOR_BYTES);
    if (!g_hash_table_contains(self->by_ending, key))
        g_hash_table_insert(self->by_ending, key, g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(self->by_ending, key), item->question);
}

references *references_load(const char *name, const cJSON *fields, bluff_error *err)
{
    GPtrArray *items = bluff_questions_load(name, ".", fields, err);
    if (!items)
        return NULL;
    references *self = g_new(references, 1);
    *self =
        (references){g_strdup(name), items, g_hash_table_new(g_str_hash, g_str_equal),
                     g_hash_table_new(g_str_hash, g_str_equal),
                     g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref)};
    for (guint i = 0; i < items->len; i++)
        index_item(self, items->pdata[i]);
    return self;
}

void references_free(references *self)
{
    g_hash_table_unref(self->by_ending);
    g_hash_table_unref(self->by_question);
    g_hash_table_unref(self->by_id);
    g_ptr_array_unref(self->items);
    g_free(self->name);
    g_free(self);
}

static const char *longest_ending_at(const references *self, const char *text, size_t end,
                                     size_t anchor_size)
{
    const GPtrArray *alike =
        end >= anchor_size ? g_hash_table_lookup(self->by_ending, anchor(text + end, anchor_size))
                           : NULL;
    const char *best = NULL;
    for (guint i = 0; alike && i < alike->len; i++) {
        const char *question = alike->pdata[i];
        size_t size = strlen(question);
        if (size <= end && memcmp(text + end - size, question, size) == 0 &&
            (!best || size > strlen(best)))
            best = question;
    }
    return best;
}

/* The last, since examples come first. */
static const char *last_question_in(const references *self, const char *text)
{
    if (g_hash_table_contains(self->by_question, text))
        return text;
    for (size_t end = strlen(text); end > 0; end--) {
        bool splits_word = g_ascii_isalnum(text[end - 1]) && g_ascii_isalnum(text[end]);
        const char *found =
            splits_word ? NULL : longest_ending_at(self, text, end, LONG_ANCHOR_BYTES);
        if (found || (!splits_word && (found = longest_ending_at(self, text, end, ANCHOR_BYTES))))
            return found;
    }
    return NULL;
}

bluff_item *references_find(const references *self, const char *text, const char *id,
                            bluff_error *err)
{
    const bluff_item *item = id ? g_hash_table_lookup(self->by_id, id) : NULL;
    /* Ids such as row numbers may match by chance, so the words decide wherever they can. */
    const char *asked = text ? last_question_in(self, text) : NULL;
    if (asked && !(item && g_str_equal(item->question, asked)))
        item = g_hash_table_lookup(self->by_question, asked);
    if (item) {
        g_autoptr(cJSON) copy = bluff_item_to_json(item);
        return bluff_item_from_json(copy, err);
    }
    bluff_error_set(err, BLUFF_BAD_INPUT, "\"%.80s\": %s %s", text ? text : id, self->name,
                    asked ? "has this question several times; give each answer its item's id"
                          : "has no such question or id; add it, or give other --questions");
    return NULL;
}
