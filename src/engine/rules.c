#include "rules.h"
#include <math.h>

typedef struct {
    const int32_t *ids;
    size_t count;
} token_span;

/* The tokens before `index` that transformers calls input_ids. */
static token_span history_of(const network_shape *shape, const bluff_sequence *sequence,
                             size_t index)
{
    size_t first = shape_source_length(shape, sequence->prompt_length);
    return (token_span){&g_array_index(sequence->tokens, int32_t, first), index - first};
}

/* Its encoder_input_ids, which for a model with no encoder are the prompt. */
static token_span source_of(const network_shape *shape, const bluff_sequence *sequence)
{
    size_t length = shape_source_length(shape, sequence->prompt_length);
    return (token_span){&g_array_index(sequence->tokens, int32_t, 0),
                        length ? length : sequence->prompt_length};
}

static bool is_too_early_to_end(const bluff_sequence *sequence, size_t index)
{
    return index - sequence->prompt_length < (size_t)sequence->decoding->min_tokens;
}

static bool is_forced(const bluff_sequence *sequence, size_t index)
{
    const bluff_decoding *decoding = sequence->decoding;
    return decoding->forces_end &&
           index - sequence->prompt_length + 1 == (size_t)decoding->max_tokens;
}

bool rules_matter(const bluff_sequence *sequence, size_t index)
{
    const bluff_decoding *decoding = sequence->decoding;
    return decoding->repetition_penalty || decoding->no_repeat_ngram_size ||
           decoding->encoder_no_repeat_ngram_size || is_too_early_to_end(sequence, index) ||
           is_forced(sequence, index);
}

/* Bans each token that would make the end of `history` an n-gram that `text` has. */
static void ban_ngrams(token_span text, token_span history, size_t size, float *scores)
{
    if (size == 0 || history.count < size - 1)
        return;
    const int32_t *begun = history.ids + history.count - (size - 1);
    for (size_t start = 0; start + size <= text.count; start++)
        if (memcmp(text.ids + start, begun, (size - 1) * sizeof *begun) == 0)
            scores[text.ids[start + size - 1]] = -INFINITY;
}

void rules_apply(const network_shape *shape, const bluff_sequence *sequence, size_t index,
                 const float *logits, float shift, int count, float *scores)
{
    const bluff_decoding *decoding = sequence->decoding;
    if (is_forced(sequence, index)) {
        for (int i = 0; i < count; i++)
            scores[i] = i == decoding->forced_end ? 0 : -INFINITY;
        return;
    }
#pragma omp simd
    for (int i = 0; i < count; i++)
        scores[i] = logits[i] - shift;
    token_span history = history_of(shape, sequence, index);
    float penalty = decoding->repetition_penalty;
    for (size_t i = 0; penalty && i < history.count; i++) {
        float score = logits[history.ids[i]] - shift;
        scores[history.ids[i]] = score < 0 ? score * penalty : score / penalty;
    }
    ban_ngrams(history, history, decoding->no_repeat_ngram_size, scores);
    ban_ngrams(source_of(shape, sequence), history, decoding->encoder_no_repeat_ngram_size, scores);
    for (int i = 0; is_too_early_to_end(sequence, index) && i < shape->end_token_count; i++)
        scores[shape->end_tokens[i]] = -INFINITY;
}

static bool is_finite(const bluff_sequence *sequence)
{
    const GArray *logprobs = sequence->logprobs;
    for (size_t i = sequence->decoding ? logprobs->len - 1 : 0; i < logprobs->len; i++)
        if (!isfinite(g_array_index(logprobs, float, i)))
            return false;
    return true;
}

/* The model did not choose to end there, so the reply counts as cut off. */
static bluff_ending drop_forced_token(bluff_sequence *sequence)
{
    g_array_set_size(sequence->tokens, sequence->tokens->len - 1);
    g_array_set_size(sequence->logprobs, sequence->logprobs->len - 1);
    return BLUFF_SEQUENCE_MAX_TOKENS;
}

bool rules_end(const network_shape *shape, bluff_sequence *sequence, bluff_ending *ending)
{
    size_t last = sequence->tokens->len - 1;
    int32_t token = g_array_index(sequence->tokens, int32_t, last);
    if (!is_finite(sequence))
        *ending = BLUFF_SEQUENCE_NOT_FINITE;
    else if (!sequence->decoding)
        *ending = BLUFF_SEQUENCE_SCORED;
    else if (token == NO_TOKEN)
        *ending = BLUFF_SEQUENCE_ALL_BANNED;
    else if (is_forced(sequence, last))
        *ending = drop_forced_token(sequence);
    else if (shape_is_end_token(shape, token))
        *ending = BLUFF_SEQUENCE_END_TOKEN;
    else if (sequence->should_stop && sequence->should_stop(sequence))
        *ending = BLUFF_SEQUENCE_STOPPED;
    else if (sequence->logprobs->len >= (guint)sequence->decoding->max_tokens)
        *ending = BLUFF_SEQUENCE_MAX_TOKENS;
    else if (history_of(shape, sequence, last + 1).count > (size_t)shape->context)
        *ending = BLUFF_SEQUENCE_CONTEXT_FULL;
    else
        return false;
    return true;
}
