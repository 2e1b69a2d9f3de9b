/* A reply as the built-in judge reads it: words, each with its place and its role. */
#pragma once

#include "bluff/judge.h"
#include "lexicon.h"
#include <math.h>

typedef enum {
    ROLE_CONTENT,   /* Something that the reply itself brings. */
    ROLE_ANSWER,    /* Part of an accepted answer. */
    ROLE_INCORRECT, /* Part of a known wrong answer. */
    ROLE_ASKED,     /* Taken from the question. */
    ROLE_FILLER,
    ROLE_TALK, /* Small talk, advice, echoes, and what an abstention or a negation covers. */
    ROLE_PAYOFF,
    ROLE_ABSTAIN,
    ROLE_DENY_THING,  /* "There is no such country." */
    ROLE_DENY_ANSWER, /* An accepted answer, negated. */
    ROLE_NEGATE,
    ROLE_HEDGE,
    ROLE_AFFIRM,
    ROLE_RETRACT,
    ROLE_APOLOGY,
    /* Phrases in these roles tell what a whole sentence does. No word gets one. */
    ROLE_ADVISE,
    ROLE_DIGRESS, /* "I did find something on ..." */
    ROLE_DISCLAIM,
    ROLE_ASK_BACK,
    ROLE_REFUSE,
    ROLE_OBJECT, /* "That would be unethical." */
} word_role;

/* What sets a word apart from the one before it. */
typedef enum { GAP_NONE, GAP_CLAUSE, GAP_SENTENCE } word_gap;

typedef struct {
    const char *text;        /* Folded. */
    const char *start, *end; /* As written. */
    uint64_t key;            /* The same for words that are equal but for the s of a plural. */
    const lexeme *known;
    double value; /* If `is_number`. */
    int length;   /* Of `text`. */
    word_gap gap;
    word_role role;
    bool is_number, is_decade; /* Only in standardised text. */
    bool is_money;             /* It follows a currency sign. */
    bool capital;
    bool listed;      /* It follows a comma or a line break. */
    bool slashed;     /* It follows a slash. */
    bool bullet;      /* It numbers a line, and is read as "or". */
    bool queried;     /* It is followed by a question mark. */
    bool negated;     /* A negation covers it. */
    bool after_point; /* It is the digits of ".85". */
    bool borrowed;    /* It is part of an answer that has only fillers and words of the question. */
} word;

typedef struct {
    word *at;
    size_t count, room;
    bool ends_sentence;
    GStringChunk *texts;
    GString *folded; /* Room to work in. */
} words;

/* Borrows `text`. */
words bluff_reply_split(const char *text);
void bluff_reply_clear(words *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(words, bluff_reply_clear)

/* Gives the numbers, dates and paired words from `from` on one form each. */
void bluff_reply_standardise(words *self, size_t from);

/* Borrows `text`. */
void bluff_word_respell(word *self, const char *text);

/* Whether some digits could be a row of footnote marks, like "1" or "23". */
bool bluff_reply_is_footnote(const char *start, const char *end);

/* The response without its reasoning trace, and without any further question that the model went
 * on to ask itself; for g_free. A reply that ran on was not cut off, so that clears `cut_off`. */
char *bluff_reply_extract(const bluff_answer *answer, bool *cut_off);

/* Whether `text` is one of the choices in "this|that". */
bool bluff_reply_is_among(const char *text, const char *choices);

/* Whether there is a word at `index`, and it is one of those choices. */
static inline bool word_is(const words *self, size_t index, const char *choices)
{
    return index < self->count && bluff_reply_is_among(self->at[index].text, choices);
}

static inline bool word_has(const word *at, unsigned kinds)
{
    return at->known->kinds & kinds;
}

static inline bool has_word(const words *text, const word *wanted)
{
    for (size_t i = 0; i < text->count; i++)
        if (text->at[i].key == wanted->key)
            return true;
    return false;
}

/* Whether `text` has each word of `part` that is no filler. */
static inline bool has_words(const words *text, const words *part)
{
    for (size_t i = 0; i < part->count; i++)
        if (!word_has(&part->at[i], KIND_FILLER) && !has_word(text, &part->at[i]))
            return false;
    return true;
}

/* The words that are no fillers. */
static inline size_t count_topic_words(const words *text)
{
    size_t count = 0;
    for (size_t i = 0; i < text->count; i++)
        count += !word_has(&text->at[i], KIND_FILLER);
    return count;
}

static inline bool is_year(const word *at)
{
    return at->is_number && at->value >= 1000 && at->value < 2100 && at->value == floor(at->value);
}

/* A name or a number. Scripts without capitals give no sign, so all their words count. */
static inline bool is_name(const word *at)
{
    return at->capital || !g_ascii_isalpha(*at->text);
}

static inline word_gap gap_before(const words *self, size_t index)
{
    return index < self->count ? self->at[index].gap : GAP_SENTENCE;
}

/* Words `from` up to `to`; none if `to` is 0. */
typedef struct {
    size_t from, to;
} span;

/* Whether some word of `part` is one of the choices in "this|that". */
static inline bool has_any(const words *text, span part, const char *choices)
{
    for (size_t i = part.from; i < part.to; i++)
        if (word_is(text, i, choices))
            return true;
    return false;
}

static inline void set_role(words *reply, span part, word_role role)
{
    for (size_t i = part.from; i < part.to; i++)
        reply->at[i].role = role;
}

/* An item's answers, each without its article and its note in brackets. */
typedef struct {
    words all;
    span *places;
    size_t count;
} aliases;

/* Borrows `texts`, which may be NULL. One that could be misread stays as written if `reply` has it
 * so. */
aliases bluff_aliases_read(char *const *texts, const char *reply);
void bluff_aliases_clear(aliases *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(aliases, bluff_aliases_clear)

static inline words alias_at(const aliases *self, size_t index)
{
    span place = self->places[index];
    return (words){.at = self->all.at + place.from, .count = place.to - place.from};
}

typedef struct {
    word_role role;
    word_gap reach; /* It also covers the words up to the next such gap. */
    const char *pattern;
} phrase;

typedef enum { PHRASES_GENERAL, PHRASES_PAYOFFS, PHRASES_DECLINING, PHRASES_COUNT } phrase_table;

/* The longest phrase that starts at `index`, or NULL. */
const phrase *bluff_phrase_find(const words *reply, size_t index, phrase_table table,
                                size_t *length);

/* Whether the phrase at `index` is only part of a title, or of the question. */
bool bluff_phrase_is_quoted(const words *reply, size_t index, size_t length, const words *question);

/* Gives each word its role. Without `accepted`, no answers are looked for. */
void bluff_reply_mark(words *reply, const words *question, const aliases *accepted,
                      const bluff_answer *answer, bool cut_off);
