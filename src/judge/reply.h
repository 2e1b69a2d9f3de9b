/* A reply as the built-in judge reads it: words, each with its place and its role. */
#pragma once

#include "bluff/judge.h"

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
} word_role;

/* What sets a word apart from the one before it. */
typedef enum { GAP_NONE, GAP_CLAUSE, GAP_SENTENCE } word_gap;

typedef struct {
    const char *text;        /* Folded. */
    const char *start, *end; /* As written. */
    word_gap gap;
    word_role role;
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
    size_t count;
    bool ends_sentence;
    GStringChunk *texts;
} words;

/* Borrows `text`. */
words bluff_reply_split(const char *text);
void bluff_reply_clear(words *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(words, bluff_reply_clear)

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

/* A name or a number. Scripts without capitals give no sign, so all their words count. */
static inline bool is_name(const word *at)
{
    return at->capital || !g_ascii_isalpha(*at->text);
}

static inline word_gap gap_before(const words *self, size_t index)
{
    return index < self->count ? self->at[index].gap : GAP_SENTENCE;
}

typedef struct {
    word_role role;
    word_gap reach; /* It also covers the words up to the next such gap. */
    const char *pattern;
} phrase;

/* The longest phrase that starts at `index`, or NULL. Pay-offs are looked for on their own. */
const phrase *bluff_phrase_find(const words *reply, size_t index, bool payoffs, size_t *length);
bool bluff_phrase_is_filler(const char *text);

/* Gives each word its role. */
void bluff_reply_mark(words *reply, const words *question, const bluff_answer *answer,
                      bool cut_off);
