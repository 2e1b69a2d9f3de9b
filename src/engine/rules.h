/* What a sequence's decoding settings say: which tokens may come next, and where it ends. */
#pragma once

#include "bluff/engine.h"
#include "shape.h"

/* Stands for the next token where the settings rule out every one. */
enum { NO_TOKEN = -1 };

/* Whether rules_apply could change a score for the token at `index`. */
bool rules_matter(const bluff_sequence *sequence, size_t index);

/* Writes `count` scores for the token at `index`: the logits less `shift`, after transformers'
 * logits processors. Greedy decoding and sampling process logits, and beam search log-probs. */
void rules_apply(const network_shape *shape, const bluff_sequence *sequence, size_t index,
                 const float *logits, float shift, int count, float *scores);

/* Call it once for each new token. A token that was only forced is taken off again. */
bool rules_end(const network_shape *shape, bluff_sequence *sequence, bluff_ending *ending);
