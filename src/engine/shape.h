/* What a checkpoint's config says about its network. */
#pragma once

#include "architecture.h"
#include "bluff/json.h"
#include <stdint.h>

enum { MAX_LAYERS = 1 << 10, MAX_HEAD_SIZE = 1 << 10, MAX_SOURCE_TOKENS = 1 << 12 };

typedef enum { ACTIVATION_SILU, ACTIVATION_GELU_TANH, ACTIVATION_GELU, ACTIVATION_RELU } activation;

/* Rotary positions. Frequencies are divided by `factor`: all of them, or with an
 * `original_context` (Llama 3) only the slow ones. */
typedef struct {
    double theta, factor;
    double original_context, low_factor, high_factor;
    int size; /* The leading dimensions of a head that turn; 0 for none. */
} rope_settings;

typedef struct {
    const architecture *architecture;
    int layers, width, heads, kv_heads, head_size, hidden, context, vocabulary, embedding_width;
    int encoder_layers, encoder_hidden; /* No layers without an encoder. */
    int distance_buckets, longest_distance;
    int window;
    bool slides[MAX_LAYERS];
    rope_settings rope[2]; /* For layers that see everything, and for those that slide. */
    float epsilon, embedding_scale, query_scale, state_scale;
    float clip, score_cap, logit_cap; /* 0 for none. */
    activation activation;
    bool attention_bias, mlp_bias, tied, gated, parallel, norm_first, final_norm, norm_weights;
    int32_t start_token; /* An encoder-decoder's first decoder token. */
    int32_t end_tokens[16];
    int end_token_count;
} network_shape;

bool shape_from_json(const cJSON *config, const cJSON *generation_config, network_shape *shape,
                     bluff_error *err);
bool shape_is_end_token(const network_shape *shape, int32_t token);

/* How many of a prompt's tokens the encoder reads: all but the last, which starts the decoder. */
static inline int shape_source_length(const network_shape *shape, size_t prompt_length)
{
    return shape->encoder_layers ? (int)prompt_length - 1 : 0;
}

/* Refuses a setting by name. `value` may be NULL. */
bool shape_refuse_option(const char *key, const cJSON *value, bluff_error *err);
