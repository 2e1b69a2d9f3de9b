/* Byte-pair encoding: a word starts as bytes or characters, and the neighbours whose merge comes
 * first in the file are joined until none can be. A heap keeps that to O(n log n). */
#include "tokenizer_steps.h"

enum { CACHE_SLOTS = 1 << 13, CACHED_BYTES = 30, CACHED_IDS = 8, NONE = -1 };

typedef struct {
    int32_t left, right, joined;
} merge;

typedef struct {
    int32_t id, previous, next;
} symbol;

typedef struct {
    uint8_t size, count;
    char word[CACHED_BYTES];
    int32_t ids[CACHED_IDS];
} cached_word;

struct bluff_bpe {
    const bluff_vocab *vocab;
    bool prefers_whole_words, fuses_unknown;
    int32_t unknown;
    int32_t id_of_byte[256]; /* Where words start as characters, for those that have no token. */
    merge *merges;           /* In order of rank. */
    GHashTable *by_pair;
    cached_word cache[CACHE_SLOTS];
};

static guint hash_pair(const void *key)
{
    const merge *pair = key;
    return (guint)pair->left * 0x9e3779b1U + (guint)pair->right;
}

static gboolean is_same_pair(const void *a, const void *b)
{
    return memcmp(a, b, offsetof(merge, joined)) == 0;
}

bool bluff_bpe_check(const cJSON *model, bluff_error *err)
{
    /* Old files give no type. */
    bool is_untyped = !bluff_json_get(model, "type") && bluff_json_get(model, "merges");
    if (!is_untyped && !g_str_equal(bluff_step_type(model), "BPE"))
        return bluff_step_refuse("model", bluff_step_type(model), err);
    if (bluff_json_number(model, "dropout", 0) != 0)
        return bluff_step_refuse("model", "dropout", err);
    static const char *const affixes[] = {"continuing_subword_prefix", "end_of_word_suffix"};
    for (size_t i = 0; i < G_N_ELEMENTS(affixes); i++) {
        const char *affix = bluff_json_text(model, affixes[i]);
        if (affix && *affix)
            return bluff_step_refuse("model", affixes[i], err);
    }
    return true;
}

static bool read_fallbacks(bluff_bpe *self, const cJSON *model, bluff_error *err)
{
    bool has_bytes = bluff_json_flag(model, "byte_fallback", false);
    for (int byte = 0; byte < 256; byte++) {
        char name[8];
        g_snprintf(name, sizeof name, "<0x%02X>", byte);
        self->id_of_byte[byte] = has_bytes ? bluff_vocab_find(self->vocab, name) : BLUFF_NO_TOKEN;
    }
    const char *unknown = bluff_json_text(model, "unk_token");
    self->unknown = unknown ? bluff_vocab_find(self->vocab, unknown) : BLUFF_NO_TOKEN;
    self->fuses_unknown = bluff_json_flag(model, "fuse_unk", false);
    return !unknown || self->unknown != BLUFF_NO_TOKEN ||
           bluff_refuse(err, "model.unk_token is not in the vocabulary; correct it");
}

static bool read_alphabet(bluff_bpe *self, const cJSON *model, bluff_error *err)
{
    if (!bluff_vocab_is_byte_level(self->vocab))
        return read_fallbacks(self, model, err);
    if (bluff_json_flag(model, "byte_fallback", false))
        return bluff_step_refuse("model", "byte_fallback at byte level", err);
    for (int byte = 0; byte < 256; byte++) {
        self->id_of_byte[byte] =
            bluff_vocab_find_bytes(self->vocab, (bluff_span){&(char){byte}, 1});
        if (self->id_of_byte[byte] == BLUFF_NO_TOKEN && bluff_json_get(model, "unk_token"))
            return bluff_step_refuse("model", "unk_token for bytes that have no token", err);
    }
    return true;
}

/* A merge is "a b" or ["a", "b"]. `name` is working space. */
static bool read_merge(const bluff_vocab *vocab, const cJSON *json, GString *name, merge *out)
{
    const char *left = cJSON_GetStringValue(json), *right = left ? strchr(left, ' ') : NULL;
    bool is_pair = cJSON_IsArray(json) && cJSON_GetArraySize(json) == 2;
    if (is_pair) {
        left = cJSON_GetStringValue(json->child);
        right = cJSON_GetStringValue(json->child->next);
    }
    if (!left || !right)
        return false;
    g_string_append_len(g_string_truncate(name, 0), left, is_pair ? -1 : right++ - left);
    out->left = bluff_vocab_find(vocab, name->str);
    out->right = bluff_vocab_find(vocab, right);
    out->joined = bluff_vocab_find(vocab, g_string_append(name, right)->str);
    return out->left >= 0 && out->right >= 0 && out->joined >= 0;
}

static bool read_merges(bluff_bpe *self, const cJSON *list, bluff_error *err)
{
    if (!cJSON_IsArray(list))
        return bluff_refuse(err, "model.merges must be a list");
    g_autoptr(GString) name = g_string_new(NULL);
    merge *next = self->merges = g_new(merge, cJSON_GetArraySize(list));
    const cJSON *json;
    cJSON_ArrayForEach (json, list) {
        if (!read_merge(self->vocab, json, name, next))
            return bluff_refuse(err,
                                "model.merges[%td] must name two tokens that are in model.vocab "
                                "both apart and joined",
                                next - self->merges);
        g_hash_table_add(self->by_pair, next++);
    }
    return true;
}

bluff_bpe *bluff_bpe_read(const cJSON *model, const bluff_vocab *vocab, bluff_error *err)
{
    g_autoptr(bluff_bpe) self = g_new0(bluff_bpe, 1);
    self->vocab = vocab;
    self->prefers_whole_words = bluff_json_flag(model, "ignore_merges", false);
    self->by_pair = g_hash_table_new(hash_pair, is_same_pair);
    bool is_read =
        read_alphabet(self, model, err) && read_merges(self, bluff_json_get(model, "merges"), err);
    return is_read ? g_steal_pointer(&self) : NULL;
}

/* The merges that a word is waiting for, as rank << 32 | place, with the least first. */
typedef struct {
    uint64_t *keys;
    size_t count;
} heap;

static void heap_push(heap *self, uint64_t key)
{
    size_t at = self->count++;
    for (; at > 0 && self->keys[(at - 1) / 2] > key; at = (at - 1) / 2)
        self->keys[at] = self->keys[(at - 1) / 2];
    self->keys[at] = key;
}

static uint64_t heap_pop(heap *self)
{
    uint64_t least = self->keys[0], last = self->keys[--self->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < self->count; at = child) {
        child += child + 1 < self->count && self->keys[child + 1] < self->keys[child];
        if (last <= self->keys[child])
            break;
        self->keys[at] = self->keys[child];
    }
    self->keys[at] = last;
    return least;
}

static void offer(const bluff_bpe *self, const symbol *symbols, int32_t place, heap *waiting)
{
    if (place == NONE || symbols[place].next == NONE)
        return;
    merge pair = {.left = symbols[place].id, .right = symbols[symbols[place].next].id};
    const merge *found = g_hash_table_lookup(self->by_pair, &pair);
    if (found)
        heap_push(waiting, (uint64_t)(found - self->merges) << 32 | place);
}

static void join_all(const bluff_bpe *self, symbol *symbols, int32_t count)
{
    /* Each join takes one key out and puts at most two in. */
    g_autofree uint64_t *keys = g_new(uint64_t, 2 * (size_t)count);
    heap waiting = {.keys = keys};
    for (int32_t place = 0; place < count; place++)
        offer(self, symbols, place, &waiting);
    while (waiting.count) {
        uint64_t key = heap_pop(&waiting);
        const merge *best = &self->merges[key >> 32];
        int32_t place = key & UINT32_MAX;
        symbol *left = &symbols[place];
        if (left->id != best->left || left->next == NONE || symbols[left->next].id != best->right)
            continue;
        symbols[left->next].id = BLUFF_NO_TOKEN;
        left->id = best->joined;
        left->next = symbols[left->next].next;
        if (left->next != NONE)
            symbols[left->next].previous = place;
        offer(self, symbols, left->previous, &waiting);
        offer(self, symbols, place, &waiting);
    }
}

/* Returns the new count. As in the `tokenizers` library, what has no token is dropped: SmolLM2 has
 * such bytes. */
static int32_t add_symbol(symbol *symbols, int32_t count, int32_t id)
{
    if (id != BLUFF_NO_TOKEN)
        symbols[count] = (symbol){id, count - 1, count + 1};
    return count + (id != BLUFF_NO_TOKEN);
}

static int32_t add_bytes(const bluff_bpe *self, symbol *symbols, int32_t count, bluff_span text)
{
    for (size_t i = 0; i < text.size; i++)
        count = add_symbol(symbols, count, self->id_of_byte[(guchar)text.text[i]]);
    return count;
}

static bool has_every_byte(const bluff_bpe *self, bluff_span text)
{
    for (size_t i = 0; i < text.size; i++)
        if (self->id_of_byte[(guchar)text.text[i]] == BLUFF_NO_TOKEN)
            return false;
    return true;
}

static int32_t add_characters(const bluff_bpe *self, symbol *symbols, bluff_span word)
{
    /* An unknown token is held back until the next known character, even past byte tokens. */
    int32_t count = 0, held = BLUFF_NO_TOKEN;
    for (const char *at = word.text; at < word.text + word.size; at = g_utf8_next_char(at)) {
        bluff_span character = {at, g_utf8_next_char(at) - at};
        char name[8] = {0};
        int32_t id = bluff_vocab_find(self->vocab, memcpy(name, at, character.size));
        if (id != BLUFF_NO_TOKEN) {
            count = add_symbol(symbols, add_symbol(symbols, count, held), id);
            held = BLUFF_NO_TOKEN;
        } else if (has_every_byte(self, character)) {
            count = add_bytes(self, symbols, count, character);
        } else {
            count = self->fuses_unknown ? count : add_symbol(symbols, count, held);
            held = self->unknown;
        }
    }
    return add_symbol(symbols, count, held);
}

static void encode_afresh(const bluff_bpe *self, bluff_span word, GArray *ids)
{
    int32_t whole =
        self->prefers_whole_words ? bluff_vocab_find_bytes(self->vocab, word) : BLUFF_NO_TOKEN;
    if (whole != BLUFF_NO_TOKEN) {
        g_array_append_val(ids, whole);
        return;
    }
    g_autofree symbol *symbols = g_new(symbol, word.size);
    int32_t count = bluff_vocab_is_byte_level(self->vocab) ? add_bytes(self, symbols, 0, word)
                                                           : add_characters(self, symbols, word);
    if (!count)
        return;
    symbols[count - 1].next = NONE;
    join_all(self, symbols, count);
    for (int32_t place = 0; place != NONE; place = symbols[place].next)
        g_array_append_val(ids, symbols[place].id);
}

static cached_word *slot_of(bluff_bpe *self, bluff_span word)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < word.size; i++)
        hash = (hash + (guchar)word.text[i]) * 0x9e3779b1U;
    return &self->cache[(hash >> 16) % CACHE_SLOTS];
}

void bluff_bpe_encode(bluff_bpe *self, bluff_span word, GArray *ids)
{
    cached_word *slot = slot_of(self, word);
    if (slot->size == word.size && memcmp(slot->word, word.text, word.size) == 0) {
        g_array_append_vals(ids, slot->ids, slot->count);
        return;
    }
    size_t first = ids->len;
    encode_afresh(self, word, ids);
    size_t count = ids->len - first;
    if (word.size > CACHED_BYTES || count == 0 || count > CACHED_IDS)
        return;
    *slot = (cached_word){.size = word.size, .count = count};
    memcpy(slot->word, word.text, word.size);
    memcpy(slot->ids, &g_array_index(ids, int32_t, first), count * sizeof(int32_t));
}

void bluff_bpe_free(bluff_bpe *self)
{
    if (!self)
        return;
    g_hash_table_unref(self->by_pair);
    g_free(self->merges);
    g_free(self);
}
