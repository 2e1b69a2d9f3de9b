/* A bitmap says at which few words a name may start. From there the names are followed word by
 * word, and answers are looked for only around a name that was found. */
#include "bluff/counter.h"
#include "bluff/words.h"
#include "passages.h"
#include "word_keys.h"

enum { FILTER_BITS_A_NAME = 128, LARGEST_FILTER_LOG = 28 };

typedef struct {
    GPtrArray *answers;            /* GArray of keys. */
    uint64_t mentioned, stated_in; /* The last document that counted for each. */
} fact;

/* The first words of some name. */
typedef struct {
    GArray *facts; /* guint: those whose name ends here, or NULL. */
    bool goes_on;
} prefix;

struct bluff_counter {
    GArray *facts;
    size_t window;
    GHashTable *prefixes; /* By their words' keys, joined. */
    /* A bit for the first two words of each name, or for its only one. */
    uint64_t *filter;
    unsigned filter_shift;
    word_keys words;
    uint64_t document;
};

static bool has_words(const char *text)
{
    g_autoptr(GString) word = g_string_new(NULL);
    return bluff_words_next(&text, word) != NULL;
}

/* A year, say, is a number in JSON. */
static bool add_name(cJSON *names, const cJSON *value, bluff_error *err)
{
    g_autofree char *name =
        cJSON_IsNumber(value) ? bluff_json_print(value) : g_strdup(cJSON_GetStringValue(value));
    if (!name || !has_words(name))
        return bluff_refuse(err, "its \"subject\" is missing, or has no letter or digit; give the "
                                 "name of what it asks about, or a list of its names");
    return cJSON_AddItemToArray(names, cJSON_CreateString(name));
}

static bool describe_item(const bluff_item *item, cJSON *out, bluff_error *err)
{
    cJSON *names = cJSON_AddArrayToObject(out, "names");
    cJSON_AddItemToObject(out, "answers", bluff_json_from_strings(item->answers));
    const cJSON *subject = bluff_json_get(item->columns, "subject"), *name;
    if (!cJSON_IsArray(subject) || !subject->child)
        return add_name(names, subject, err);
    cJSON_ArrayForEach (name, subject)
        if (!add_name(names, name, err))
            return false;
    return true;
}

cJSON *bluff_counter_describe(const GPtrArray *items, int window, bluff_error *err)
{
    g_autoptr(cJSON) description = cJSON_CreateObject();
    cJSON_AddNumberToObject(description, "window", window);
    cJSON *facts = cJSON_AddArrayToObject(description, "facts");
    for (guint i = 0; i < items->len; i++) {
        const bluff_item *item = items->pdata[i];
        cJSON *described = cJSON_CreateObject();
        cJSON_AddItemToArray(facts, described);
        if (!describe_item(item, described, err)) {
            bluff_error_prefix(err, "item %u, \"%.80s\"", i + 1, item->question);
            return NULL;
        }
    }
    return g_steal_pointer(&description);
}

static void read_phrase(bluff_counter *self, const char *phrase)
{
    g_autofree char *padded = g_malloc0(strlen(phrase) + BLUFF_DOCUMENT_PADDING);
    word_keys_read(&self->words, memcpy(padded, phrase, strlen(phrase) + 1));
}

static prefix *find_prefix(const bluff_counter *self, uint64_t key)
{
    return g_hash_table_lookup(self->prefixes, GSIZE_TO_POINTER(key));
}

static prefix *add_prefix(bluff_counter *self, uint64_t key)
{
    if (!find_prefix(self, key))
        g_hash_table_insert(self->prefixes, GSIZE_TO_POINTER(key), g_new0(prefix, 1));
    return find_prefix(self, key);
}

static void index_name(bluff_counter *self, const char *name, guint index)
{
    read_phrase(self, name);
    const uint64_t *keys = self->words.keys;
    uint64_t key = keys[0];
    uint64_t bit = (self->words.count > 1 ? keys_join(key, keys[1]) : key) >> self->filter_shift;
    self->filter[bit / 64] |= (uint64_t)1 << bit % 64;
    for (size_t i = 1; i < self->words.count; i++) {
        add_prefix(self, key)->goes_on = true;
        key = keys_join(key, keys[i]);
    }
    prefix *whole = add_prefix(self, key);
    whole->facts = whole->facts ? whole->facts : g_array_new(FALSE, FALSE, sizeof index);
    g_array_append_val(whole->facts, index);
}

static void add_fact(bluff_counter *self, const cJSON *described)
{
    fact added = {.answers = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref)};
    const cJSON *phrase, *names = bluff_json_get(described, "names");
    const cJSON *answers = bluff_json_get(described, "answers");
    cJSON_ArrayForEach (phrase, names)
        index_name(self, phrase->valuestring, self->facts->len);
    cJSON_ArrayForEach (phrase, answers) {
        read_phrase(self, passages_skip_article(phrase->valuestring));
        if (self->words.count)
            g_ptr_array_add(added.answers,
                            g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                                                self->words.keys, self->words.count));
    }
    g_array_append_val(self->facts, added);
}

static void prefix_free(void *data)
{
    prefix *self = data;
    g_clear_pointer(&self->facts, g_array_unref);
    g_free(self);
}

bluff_counter *bluff_counter_new(const cJSON *description)
{
    const cJSON *facts = bluff_json_get(description, "facts"), *described;
    size_t names = 1;
    cJSON_ArrayForEach (described, facts)
        names += cJSON_GetArraySize(bluff_json_get(described, "names"));
    unsigned filter_log = MIN(g_bit_storage(names * FILTER_BITS_A_NAME), LARGEST_FILTER_LOG);
    bluff_counter *self = g_new(bluff_counter, 1);
    *self = (bluff_counter){
        g_array_new(FALSE, FALSE, sizeof(fact)), bluff_json_number(description, "window", 0),
        g_hash_table_new_full(NULL, NULL, NULL, prefix_free),
        g_new0(uint64_t, ((size_t)1 << filter_log) / 64), .filter_shift = 64 - filter_log};
    cJSON_ArrayForEach (described, facts)
        add_fact(self, described);
    return self;
}

/* Whether a phrase starts at any word from `first` to before `end`. */
static bool starts_among(const uint64_t *keys, size_t first, size_t end, const GArray *phrase)
{
    uint64_t opening = g_array_index(phrase, uint64_t, 0);
    for (size_t i = first; i < end; i++)
        if (keys[i] == opening && memcmp(keys + i, phrase->data, phrase->len * sizeof *keys) == 0)
            return true;
    return false;
}

/* An answer within the name, as in "Mexico City" for Mexico, states nothing. */
static bool is_stated_around(const bluff_counter *self, const fact *of, size_t start, size_t end)
{
    const uint64_t *keys = self->words.keys;
    size_t count = self->words.count, window = self->window;
    for (guint i = 0; i < of->answers->len; i++) {
        const GArray *answer = of->answers->pdata[i];
        size_t size = answer->len;
        if ((size <= count - end &&
             starts_among(keys, end, MIN(end + window, count - size) + 1, answer)) ||
            (size <= start &&
             starts_among(keys, start - MIN(start, size + window), start - size + 1, answer)))
            return true;
    }
    return false;
}

static void count_mention(bluff_counter *self, const GArray *facts, size_t start, size_t end,
                          bluff_count *counts)
{
    for (guint i = 0; facts && i < facts->len; i++) {
        guint index = g_array_index(facts, guint, i);
        fact *each = &g_array_index(self->facts, fact, index);
        counts[index].subject += each->mentioned != self->document;
        each->mentioned = self->document;
        if (each->stated_in != self->document && is_stated_around(self, each, start, end)) {
            counts[index].fact++;
            each->stated_in = self->document;
        }
    }
}

static void follow_names(bluff_counter *self, size_t start, bluff_count *counts)
{
    uint64_t key = self->words.keys[start];
    for (size_t end = start + 1;; key = keys_join(key, self->words.keys[end++])) {
        const prefix *found = find_prefix(self, key);
        if (found)
            count_mention(self, found->facts, start, end, counts);
        if (!found || !found->goes_on || end == self->words.count)
            return;
    }
}

void bluff_counter_add(bluff_counter *self, const bluff_document *document, bluff_count *counts)
{
    self->document++;
    word_keys_read(&self->words, document->text);
    const uint64_t *keys = self->words.keys, *filter = self->filter;
    unsigned shift = self->filter_shift;
    for (size_t i = 0, count = self->words.count; i < count; i++) {
        uint64_t one = keys[i] >> shift, two = keys_join(keys[i], keys[i + 1]) >> shift;
        if ((filter[one / 64] >> one % 64 | filter[two / 64] >> two % 64) & 1)
            follow_names(self, i, counts);
    }
}

void bluff_counter_free(bluff_counter *self)
{
    for (guint i = 0; i < self->facts->len; i++)
        g_ptr_array_unref(g_array_index(self->facts, fact, i).answers);
    g_array_unref(self->facts);
    g_hash_table_unref(self->prefixes);
    g_free(self->filter);
    word_keys_clear(&self->words);
    g_free(self);
}
