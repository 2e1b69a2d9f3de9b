/* Where each family of models keeps its settings and tensors. Families differ by table alone. */
#pragma once

#include <stdbool.h>

/* A number or flag in config.json, and what transformers assumes without it. With no key, the
 * family always has the fallback. */
typedef struct {
    const char *key;
    double fallback;
} config_number;

/* Tensor names lack ".weight" and ".bias". NULL names a part that the family does not have. */

typedef struct {
    const char *norm, *out_norm;     /* The second is of the output, before it joins the stream. */
    const char *query, *key, *value; /* With no `key`, `query` holds all three. */
    const char *query_norm, *key_norm, *out;
} attention_names;

typedef struct {
    const char *norm, *out_norm;
    const char *up;           /* Without a gate. */
    const char *gate, *gated; /* With one. */
    const char *down;
} mlp_names;

/* An encoder or a decoder. A layer's parts are under `layer` and its number. */
typedef struct {
    const char *positions, *distance_bias, *embedding_norm, *final_norm, *layer;
    attention_names attention, cross;
    mlp_names mlp;
} stack_names;

typedef enum {
    NORM_RMS,
    NORM_RMS_PLUS_ONE, /* The stored weights are one too small. */
    NORM_LAYER,        /* Centred, with a bias. */
} norm_kind;

typedef struct {
    const char *model_type;
    const char *text_config; /* The key under which a multimodal model has all that follows. */

    /* A fallback of 0 for a size means that it follows from the others. */
    config_number layers, width, heads, kv_heads, head_size, hidden, context, vocabulary;
    config_number embedding_width, encoder_layers, encoder_heads, encoder_hidden, start_token;
    config_number epsilon, attention_bias, mlp_bias, tied;
    config_number norm_first;    /* Norms come before each block; otherwise after its sum. */
    config_number no_final_norm; /* Though they come first. */
    config_number norm_weights;  /* Whether a NORM_LAYER has any. */
    config_number parallel;      /* The MLP reads the stream from before attention. */
    config_number scaled_embedding, clip, query_scalar, score_cap, logit_cap;

    config_number rope_theta; /* Without a key, positions are not rotary. */
    config_number local_rope_theta, rotary_share;
    config_number distance_buckets, longest_distance;

    /* Unless "layer_types" says, layers slide from the first given on, but for each period's last.
     */
    config_number window, use_window, first_sliding_layer, window_period;

    const char *activation_key, *activation;
    /* Options that the forward pass lacks, with the one value (as JSON) that each may have. */
    struct {
        const char *key, *value;
    } fixed[4];

    norm_kind norm;
    bool inputs_first;      /* Linear weights are [inputs][outputs]; otherwise the reverse. */
    bool fused_by_head;     /* Each head's query, key and value lie together. */
    bool unbiased_out;      /* `attention_bias` leaves out attention's output. */
    bool norm_across_heads; /* Queries and keys are normalised whole; otherwise head by head. */
    bool t5_options;        /* See read_t5_options. */
    bool bare_decoder_embedding; /* Its tokens are normalised unscaled, ahead of positions. */
    int end_token;      /* What transformers assumes without "eos_token_id", or 0 for none. */
    int first_position; /* The row of `positions` for a sequence's first token. */

    const char *prefixes[3]; /* Any one of them, or none, goes ahead of each name. */
    const char *tokens, *head, *logit_bias, *project_in, *project_out;
    const char *token_copies[2]; /* Further names for `tokens`. */
    const char *stray;           /* In old checkpoints, and never read by transformers. */
    const stack_names *decoder, *encoder;
} architecture;

/* Every architecture; the last entry has no model_type. */
extern const architecture architectures[];
