/* A text as trained judges compare it: as sets of hashed words, pairs and letters. Judges' files
 * hold numbers that were fitted to these hashes, so they do not follow the built-in judge's reading
 * of a reply, and a change here needs a new format of those files. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { MAX_WORDING_WORDS = 160, RARITY_BUCKETS = 1 << 14 };

/* Its folded words with a blank between them, for g_free. Texts with one key count as the same. */
char *bluff_wording_key(const char *text);

typedef struct {
    uint32_t hash;
    float weight;
    bool is_asked; /* The question has it too. */
} wording_token;

/* Sorted by hash. */
typedef struct {
    wording_token *at;
    size_t count;
    float own_weight, asked_weight;
} token_set;

typedef enum {
    SET_STEMS,   /* Of the words that carry meaning, weighted by their rarity. */
    SET_OPENING, /* Those in the first sentence. */
    SET_WORDS,   /* The stems of all words. */
    SET_PAIRS,   /* Of neighbouring words. */
    SET_LETTERS, /* Runs of four bytes. */
    SET_ORDER,   /* One stem that carries meaning soon after another. */
    SET_COUNT
} set_kind;

typedef struct {
    uint32_t hash, stem;
    bool is_asked, has_meaning, is_opening;
} wording_word;

typedef struct {
    wording_word *words; /* The first MAX_WORDING_WORDS. */
    size_t count;
    token_set sets[SET_COUNT];
    int polarity; /* 1 if it opens with yes, -1 with no, else 0. */
    bool negated; /* Its first sentence has a negation, apart from that opening. */
    int negations, sentences;
    int names, numbers; /* That the question lacks. */
} wording;

/* `question` is NULL for a question itself. `spread` is NULL, or for each of RARITY_BUCKETS the
 * number of questions whose answers have a stem of that bucket. */
wording bluff_wording_read(const char *text, const wording *question, const uint8_t *spread);
void bluff_wording_clear(wording *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(wording, bluff_wording_clear)

uint32_t bluff_wording_hash(const char *text);
bool bluff_token_set_has(const token_set *self, uint32_t hash);

static inline uint32_t hash_pair(uint32_t first, uint32_t second)
{
    uint32_t mixed = (first * 0x9e3779b1U + second) * 0x85ebca6bU;
    mixed = (mixed ^ mixed >> 15) * 0xc2b2ae35U;
    return mixed ^ mixed >> 16;
}

static inline bool wording_denies(const wording *self)
{
    return self->polarity ? self->polarity < 0 : self->negated;
}
