/* Nearly all words are a few ASCII letters or digits, and are hashed from one vector load. Whatever
 * a rule of words.h could touch is left to bluff_words_next. */
#include "word_keys.h"
#include "bluff/words.h"

enum { BLOCK = 16 };

typedef uint8_t block_bytes __attribute__((vector_size(BLOCK)));
typedef uint64_t block_halves __attribute__((vector_size(BLOCK)));

uint64_t key_of_folded(const GString *word)
{
    uint64_t key = 0;
    for (size_t i = 0; i < word->len; i += BLOCK) {
        uint64_t halves[2] = {0};
        memcpy(halves, word->str + i, MIN(word->len - i, BLOCK));
        key = keys_join(halves[0] ^ key, halves[1]);
    }
    return key;
}

/* The bytes of a mask that are set before the first that is not, from 0 to 8. */
static size_t leading_bytes(uint64_t mask)
{
    return (__builtin_ctzll(~mask >> 1 | (uint64_t)1 << 63) + 1) / 8;
}

/* Of the ASCII letters and digits at `at`, up to a block of them. */
static size_t take_plain(const char *at, uint64_t *key)
{
    static const block_bytes places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    block_bytes bytes;
    memcpy(&bytes, at, BLOCK);
    block_bytes lower = bytes | 0x20; /* Which leaves digits as they are. */
    block_halves is_plain = (block_halves)((lower - 'a' < 26) | (bytes - '0' < 10));
    size_t first = leading_bytes(is_plain[0]);
    uint8_t size = first + (leading_bytes(is_plain[1]) & -(first / 8));
    block_halves word = (block_halves)(lower & (block_bytes)(places < size));
    *key = keys_join(word[0], word[1]);
    return size;
}

static bool is_digit(char c)
{
    return (unsigned char)(c - '0') < 10;
}

/* Whether plain bytes from `start` to `end` are a whole word, whatever else lies around them. */
static bool is_whole(const char *text, const char *start, const char *end)
{
    if (end == start || end - start == BLOCK ||
        (start > text && start[-1] == '-' && is_digit(*start)))
        return false;
    if (*end == ' ')
        return true;
    return *end == '.' || *end == ','
               ? !is_digit(end[1])
               : !(*end & 0x80) && *end != '\'' && *end != '+' && *end != '#';
}

static void make_room(word_keys *self)
{
    self->capacity = 2 * self->capacity + 1024;
    self->keys = g_renew(uint64_t, self->keys, self->capacity);
}

void word_keys_read(word_keys *self, const char *text)
{
    self->word = self->word ? g_string_truncate(self->word, 0) : g_string_new(NULL);
    size_t count = 0;
    for (const char *at = text, *after_rules = text;; count++) {
        if (count == self->capacity)
            make_room(self);
        const char *start = at + (*at == ' ');
        while (!g_ascii_isalnum(*start) && (signed char)*start > 0)
            start++;
        if (!*start)
            break;
        const char *end = start + take_plain(start, &self->keys[count]);
        if (is_whole(text, start, end)) {
            at = end;
            continue;
        }
        if (at != after_rules) /* A hyphen straight after a word is no minus sign. */
            g_string_set_size(self->word, 1);
        after_rules = at;
        if (!bluff_words_next(&after_rules, self->word))
            break;
        self->keys[count] = key_of_folded(self->word);
        at = after_rules;
    }
    self->keys[count] = 0;
    self->count = count;
}

void word_keys_clear(word_keys *self)
{
    g_free(self->keys);
    if (self->word)
        g_string_free(self->word, TRUE);
}
