/* Text as one 64-bit hash for each of its words, as words.h splits and folds them. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    uint64_t *keys; /* A 0 follows the last. */
    size_t count, capacity;
    GString *word;
} word_keys;

/* Replaces the keys. `text` is a document's, with its padding. */
void word_keys_read(word_keys *self, const char *text);

/* Of a word from bluff_words_next. */
uint64_t key_of_folded(const GString *word);

void word_keys_clear(word_keys *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(word_keys, word_keys_clear)

/* One hash of two values: the halves of their product, folded, as in wyhash. */
static inline uint64_t keys_join(uint64_t first, uint64_t second)
{
    __uint128_t product = (__uint128_t)(first ^ 0xa0761d6478bd642f) * (second ^ 0xe7037ed1a0b428db);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}
