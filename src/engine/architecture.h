/* What a checkpoint's config says about its network. Architectures differ by table alone. */
#pragma once

#include "bluff/json.h"
#include <stdint.h>

/* A number in config.json, and what transformers assumes without it. */
typedef struct {
    const char *key;
    double fallback;
} config_number;

typedef struct {
    const char *model_type;

    /* A fallback of 0 for kv_heads, head_size or hidden means that it follows from the others. */
    config_number layers, width, heads, kv_heads, head_size, hidden, context, vocabulary, epsilon;
    config_number attention_bias, mlp_bias, tied;
    config_number rope_theta; /* Without a key, positions are not rotary. */
    const char *activation_key, *activation;
    /* Options that the forward pass lacks, with the one value (as JSON) that each may have. */
    struct {
        const char *key, *value;
    } fixed[6];

    bool layer_norm;   /* Centred, with a bias; otherwise RMS. */
    bool inputs_first; /* Linear weights are [inputs][outputs]; otherwise the reverse. */

    /* Tensor names, less ".weight" and ".bias". `prefix` may be absent from a checkpoint. NULL
     * names a part that the architecture lacks; with no `key`, `query` holds all three. */
    const char *prefix, *tokens, *positions, *final_norm, *head;
    const char *layer, *attention_norm, *query, *key, *value, *attention_out;
    const char *mlp_norm, *gate, *up, *down;
} architecture;

/* x * sigmoid(x * (linear + cubic * x * x)), which covers SiLU and the tanh form of GELU. */
typedef struct {
    float linear, cubic;
} activation;

typedef struct {
    const architecture *architecture;
    int layers, width, heads, kv_heads, head_size, hidden, context, vocabulary;
    float epsilon, rope_theta;
    activation activation;
    bool attention_bias, mlp_bias, tied;
    int32_t end_tokens[16];
    int end_token_count;
} network_shape;

bool shape_from_json(const cJSON *config, const cJSON *generation_config, network_shape *shape,
                     bluff_error *err);
bool shape_load(const char *folder, network_shape *shape, bluff_error *err);
uint64_t shape_parameters(const network_shape *shape);
bool shape_is_end_token(const network_shape *shape, int32_t token);

/* Every architecture; the last entry has no model_type. */
extern const architecture architectures[];
