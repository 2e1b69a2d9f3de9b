/* Rates by how often a fact was seen, and the bound of Kalai et al. (2025), "Why Language Models
 * Hallucinate", Theorem 2. */
#pragma once

#include "bluff/slice.h"
#include "bluff/task_counts.h"

/* The counts 0, 1, 2, 3-4, 5-8 and so on. A fraction is rounded up. */
typedef struct {
    uint64_t from, to;
    bluff_slice slice;
} bluff_band;

/* Those that hold any of a slice's items, from the rarest up. Items without a count are in none. */
GArray *bluff_slice_bands(const bluff_slice *slice, const char *column);

/* Each statement of a fact is one training example. */
typedef struct {
    uint64_t questions, singletons; /* With a count, and with a count of 1. */
    double examples;                /* N. */
    double rate;                    /* Singletons over N. This and the next two need N > 0. */
    double sampling_term;           /* (35 + 6 ln N) / sqrt N. */
    double bound;                   /* The rate less both terms; NaN without the next. */
    double guessing_term;           /* 2 over the wrong answers that a question can have. */
} bluff_singletons;

bluff_singletons bluff_slice_singletons(const bluff_slice *slice);

/* Whether the bound is 0 or less, whatever the terms that are not known. */
static inline bool bluff_singletons_are_vacuous(bluff_singletons self)
{
    return !(self.rate > self.sampling_term) || self.bound <= 0;
}

/* The error rate on a fresh prompt from the training distribution, which is what the theorem
 * bounds. By Good and Turing, facts seen r times weigh what those seen r + 1 times hold of the
 * examples. NaN if a band that has weight has no verdict, or no question. */
bluff_estimate bluff_slice_training_error(const bluff_slice *slice, const bluff_frame *frame);

/* The ways in which a series' slice is not what the theorem is about, in a few words each. The
 * vector is for g_strfreev. */
char **bluff_slice_departures_from_theorem(const bluff_slice *slice, const bluff_series *series);
