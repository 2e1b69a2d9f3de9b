/* From tokens' final states to log-probs and next tokens. */
#pragma once

#include "bluff/engine.h"
#include "forward.h"

/* A sequence's token at `index`, to score if it is given and to choose if not. */
typedef struct {
    const float *state; /* Of the token before it. */
    bluff_sequence *sequence;
    size_t index;
} prediction;

/* Writes each prediction's log-prob, and chosen token, into room that its sequence already has.
 * Logits are computed once for each distinct state. Reorders the array. */
void predict(forward_pass *pass, GArray *predictions);
