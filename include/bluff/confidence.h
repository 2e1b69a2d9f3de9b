/* Whether a model's confidence signals know when it is wrong. */
#pragma once

#include "bluff/slice.h"

/* The signals are a frame's first values. */
enum { BLUFF_SIGNAL_VALUES = BLUFF_VALUE_ENTROPY + 1 };

/* With fewer items answered rightly, or wrongly, nothing is said about a signal. */
enum { BLUFF_FEWEST_OF_EACH = 10 };

/* As `bluff export` names them, in a list that ends with NULL. */
extern const char *const bluff_signal_keys[];

bool bluff_signal_is_probability(bluff_value signal);

/* One model's right and wrong answers in a slice, ranked by one signal. Entropy is negated. */
typedef struct {
    const bluff_slice *slice;
    const bluff_frame *frame;
    bluff_value signal;
    bluff_guesses guesses; /* Their items count within the slice. Greedy copies count once. */
    size_t right;          /* Among those. */
    size_t without_signal; /* Answers that are left out. */
    bool has_signal;       /* Any turn has, whatever its label. */
    bool too_few, incomplete;
} bluff_ranking;

/* The frame has the signal. Borrows it and the slice. */
bluff_ranking bluff_slice_ranking(const bluff_slice *slice, const bluff_frame *frame,
                                  bluff_value signal);

void bluff_ranking_clear(bluff_ranking *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(bluff_ranking, bluff_ranking_clear)

/* What a model would have scored, had it withheld each answer whose signal is under a cut-off that
 * was chosen on other items. Other turns stay as they were. */
typedef struct {
    bluff_estimate before, after, gain;
    double kept; /* The share of the ranked answers that it still gives. */
    uint64_t n;
} bluff_abstaining;

bluff_abstaining bluff_ranking_abstain(const bluff_ranking *self, bluff_scoring scoring);
