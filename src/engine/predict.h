/* From tokens' final states to log-probs and next tokens. */
#pragma once

#include "bluff/engine.h"
#include "forward.h"

typedef struct {
    int32_t token;
    float score, logprob; /* After the decoding settings, and the model's own. */
} token_option;

/* The best tokens to go on with, the best first. */
typedef struct {
    token_option *options;
    int size, count;
    bool is_finite; /* The model's output was. */
} shortlist;

/* A sequence's token at `index`, to score if it is given and to choose if not. */
typedef struct {
    const float *state; /* Of the token before it. */
    bluff_sequence *sequence;
    size_t index;
    shortlist *shortlist; /* For a beam: it gets the options, and the sequence nothing. */
} prediction;

/* Writes each prediction's log-prob, and chosen token, into room that its sequence already has.
 * Logits are computed once for each distinct state. Reorders the array. */
void predict(forward_pass *pass, GArray *predictions);
