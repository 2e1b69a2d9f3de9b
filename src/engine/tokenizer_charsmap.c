/* SentencePiece's precompiled normalisation: a double-array trie from characters to their
 * replacements, applied in the way of the `tokenizers` library. */
#include "tokenizer_steps.h"
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { MAX_CLUSTER_BYTES = 5, MAX_REPLACEMENT_BYTES = 64 };

/* The file is the trie's size, its 32-bit units, and the replacements with a NUL after each. */
struct bluff_charsmap {
    guchar *data;
    size_t unit_count;
    bluff_span replacements;
    pcre2_code *cluster;
    pcre2_match_data *match;
};

static uint32_t word_at(const bluff_charsmap *self, size_t index)
{
    uint32_t word;
    memcpy(&word, self->data + index * sizeof word, sizeof word);
    return word;
}

bluff_charsmap *bluff_charsmap_read(const char *base64, bluff_error *err)
{
    bluff_charsmap *self = g_new0(bluff_charsmap, 1);
    size_t size = 0;
    self->data = g_base64_decode(base64 ? base64 : "", &size);
    if (size <= 4 || word_at(self, 0) >= size - 4 || word_at(self, 0) % 4 || self->data[size - 1]) {
        bluff_charsmap_free(self);
        bluff_error_set(err, BLUFF_BAD_INPUT,
                        "normalizer: precompiled_charsmap is damaged; restore the file");
        return NULL;
    }
    size_t trie_end = 4 + word_at(self, 0);
    self->unit_count = word_at(self, 0) / 4;
    self->replacements = (bluff_span){(const char *)self->data + trie_end, size - trie_end};
    /* Before version 10.43, PCRE2 joins pictographs that have no joiner between them. */
    self->cluster = pcre2_compile((PCRE2_SPTR) "\\p{So}(?=\\p{So})|\\X", PCRE2_ZERO_TERMINATED,
                                  PCRE2_UTF | PCRE2_ANCHORED, &(int){0}, &(PCRE2_SIZE){0}, NULL);
    self->match = pcre2_match_data_create(1, NULL);
    return self;
}

static uint32_t unit_at(const bluff_charsmap *self, size_t index)
{
    return index < self->unit_count ? word_at(self, 1 + index) : 0;
}

static size_t offset_of(uint32_t unit)
{
    return (size_t)(unit >> 10) << ((unit & 0x200) >> 6);
}

/* The replacement of the shortest start of `key` that has one, or NULL. */
static const char *find(const bluff_charsmap *self, const char *key, size_t size)
{
    size_t node = offset_of(unit_at(self, 0));
    for (size_t i = 0; i < size; i++) {
        node ^= (guchar)key[i];
        uint32_t unit = unit_at(self, node);
        if ((unit & 0x800000ff) != (guchar)key[i])
            return NULL;
        node ^= offset_of(unit);
        if (!(unit & 0x100))
            continue;
        size_t start = unit_at(self, node) & 0x7fffffff;
        const char *found =
            start < self->replacements.size ? self->replacements.text + start : NULL;
        bool is_sound = found && strnlen(found, MAX_REPLACEMENT_BYTES) < MAX_REPLACEMENT_BYTES &&
                        g_utf8_validate(found, -1, NULL);
        return is_sound ? found : NULL;
    }
    return NULL;
}

static size_t cluster_size(const bluff_charsmap *self, const char *at, size_t left)
{
    if (left == 1 || (at[0] != '\r' && (guchar)(at[0] | at[1]) < 0x80))
        return 1;
    if (pcre2_match(self->cluster, (PCRE2_SPTR)at, left, 0, PCRE2_NO_UTF_CHECK, self->match, NULL) <
        0)
        return g_utf8_next_char(at) - at;
    return pcre2_get_ovector_pointer(self->match)[1];
}

static void append_cluster(const bluff_charsmap *self, const char *at, size_t size, GString *out)
{
    const char *whole = size <= MAX_CLUSTER_BYTES ? find(self, at, size) : NULL;
    if (whole) {
        g_string_append(out, whole);
        return;
    }
    for (const char *end = at + size, *next; at < end; at = next) {
        next = g_utf8_next_char(at);
        const char *found = find(self, at, next - at);
        g_string_append_len(out, found ? found : at, found ? -1 : next - at);
    }
}

bluff_span bluff_charsmap_apply(const bluff_charsmap *self, bluff_span text, GString *buffer)
{
    g_string_truncate(buffer, 0);
    for (size_t done = 0, size; done < text.size; done += size) {
        size = cluster_size(self, text.text + done, text.size - done);
        append_cluster(self, text.text + done, size, buffer);
    }
    return (bluff_span){buffer->str, buffer->len};
}

void bluff_charsmap_free(bluff_charsmap *self)
{
    if (!self)
        return;
    pcre2_code_free(self->cluster);
    pcre2_match_data_free(self->match);
    g_free(self->data);
    g_free(self);
}
