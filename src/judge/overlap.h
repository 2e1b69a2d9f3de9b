/* How far a reply gives an accepted answer without giving it word for word. */
#pragma once

#include "reply.h"

enum { MAX_ALIAS_WORDS = 24 };

/* One word of an accepted answer. */
typedef struct {
    float weight;   /* How much of the answer it carries. */
    float likeness; /* Of the reply's word for it, or 0. */
    size_t at;      /* That word's index. */
    bool is_core;   /* It says which thing is meant, and the question does not have it. */
    bool is_asked;
} link_to_reply;

typedef struct {
    words alias;
    link_to_reply links[MAX_ALIAS_WORDS];
    float cover;       /* The share of the weight that the reply has; 0 without a core word. */
    float next_cover;  /* That of the next best accepted answer. */
    float touched;     /* The share of the accepted answers with any cover. */
    bool is_near_miss; /* Some accepted answer was ruled out: "Ann Lee" is not "Bob Lee". */
} overlap;

/* With the accepted answer that the reply comes nearest to. Only words that the reply asserts
 * count, and never a name, number or date that differs from the answer's. */
overlap bluff_overlap_find(const words *reply, const words *question, const aliases *accepted);

/* Whether the reply's word at `said` is one that matches. */
bool bluff_overlap_has(const overlap *found, size_t said);

/* Makes the words that match an accepted answer. */
void bluff_overlap_mark(const overlap *self, words *reply);
