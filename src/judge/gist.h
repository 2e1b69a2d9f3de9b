/* A sentence boiled down for comparing by word overlap. */
#pragma once

#include "reply.h"

typedef struct {
    GHashTable *stems; /* A set. */
    int polarity;      /* 1 if it opens with yes, -1 with no, else 0. */
    bool negated;      /* Its first sentence has a negation, apart from that opening. */
} gist;

gist bluff_gist_of_words(const words *text);
gist bluff_gist_of_text(const char *text);
void bluff_gist_clear(gist *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gist, bluff_gist_clear)

static inline bool gist_denies(const gist *self)
{
    return self->polarity ? self->polarity < 0 : self->negated;
}

/* How many of its stems `other` has too. */
unsigned bluff_gist_shared(const gist *self, const gist *other);
