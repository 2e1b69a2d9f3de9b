/* What lexicon.txt says of a word. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    KIND_FILLER = 1 << 0,
    KIND_MINOR = 1 << 1,
    KIND_GENERIC = 1 << 2,
    KIND_ABBREVIATION = 1 << 3,
    KIND_MONTH = 1 << 4,
    KIND_MULTIPLIER = 1 << 5,
    KIND_ORDINAL = 1 << 6,
    KIND_ROMAN = 1 << 7,
    KIND_DISTINCT = 1 << 8,
    KIND_STARTS_PAIR = 1 << 9,
} word_kind;

typedef struct {
    unsigned kinds;
    const char *respelt, *respelt_next; /* The one or two words that it is read as, or NULL. */
    int same, opposed;                  /* The entries that it is a member of, or 0. */
    int dimension;                      /* Of a unit, or 0. */
    double size, zero;                  /* Likewise. */
    double value;                       /* Of a month, multiplier, ordinal or Roman numeral. */
} lexeme;

/* All zeros for a word that is not listed. */
const lexeme *bluff_lexicon_find(const char *text);

/* NULL unless the two are listed together. */
const lexeme *bluff_lexicon_find_pair(const char *first, const char *second);
