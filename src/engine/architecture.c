#include "architecture.h"
#include <stddef.h>

/* Tensor names. */

static const stack_names gpt2 = {
    .positions = "wpe",
    .final_norm = "ln_f",
    .layer = "h",
    .attention = {.norm = "ln_1", .query = "attn.c_attn", .out = "attn.c_proj"},
    .mlp = {.norm = "ln_2", .up = "mlp.c_fc", .down = "mlp.c_proj"},
};

static const stack_names neox = {
    .final_norm = "final_layer_norm",
    .layer = "layers",
    .attention = {.norm = "input_layernorm",
                  .query = "attention.query_key_value",
                  .out = "attention.dense"},
    .mlp = {.norm = "post_attention_layernorm",
            .up = "mlp.dense_h_to_4h",
            .down = "mlp.dense_4h_to_h"},
};

#define PROJECTIONS(block)                                                                         \
    .query = block ".q_proj", .key = block ".k_proj", .value = block ".v_proj"
#define LLAMA_STACK .final_norm = "norm", .layer = "layers"
#define LLAMA_ATTENTION PROJECTIONS("self_attn"), .out = "self_attn.o_proj"
#define LLAMA_MLP .gate = "mlp.gate_proj", .gated = "mlp.up_proj", .down = "mlp.down_proj"
#define HEAD_NORMS .query_norm = "self_attn.q_norm", .key_norm = "self_attn.k_norm"
#define GEMMA_ATTENTION                                                                            \
    LLAMA_ATTENTION, .norm = "input_layernorm", .out_norm = "post_attention_layernorm"
#define GEMMA_MLP                                                                                  \
    LLAMA_MLP, .norm = "pre_feedforward_layernorm", .out_norm = "post_feedforward_layernorm"

static const stack_names llama = {
    LLAMA_STACK,
    .attention = {LLAMA_ATTENTION, .norm = "input_layernorm"},
    .mlp = {LLAMA_MLP, .norm = "post_attention_layernorm"},
};

static const stack_names qwen3 = {
    LLAMA_STACK,
    .attention = {LLAMA_ATTENTION, HEAD_NORMS, .norm = "input_layernorm"},
    .mlp = {LLAMA_MLP, .norm = "post_attention_layernorm"},
};

static const stack_names olmo2 = {
    LLAMA_STACK,
    .attention = {LLAMA_ATTENTION, HEAD_NORMS, .out_norm = "post_attention_layernorm"},
    .mlp = {LLAMA_MLP, .out_norm = "post_feedforward_layernorm"},
};

static const stack_names gemma2 = {LLAMA_STACK, .attention = {GEMMA_ATTENTION}, .mlp = {GEMMA_MLP}};

static const stack_names gemma3 = {
    LLAMA_STACK,
    .attention = {GEMMA_ATTENTION, HEAD_NORMS},
    .mlp = {GEMMA_MLP},
};

#define FAIRSEQ_ATTENTION(block)                                                                   \
    {                                                                                              \
        PROJECTIONS(block), .norm = block "_layer_norm", .out = block ".out_proj"                  \
    }
#define FAIRSEQ_STACK(stack)                                                                       \
    .positions = stack ".embed_positions", .layer = stack ".layers",                               \
    .attention = FAIRSEQ_ATTENTION("self_attn"),                                                   \
    .mlp = {.norm = "final_layer_norm", .up = "fc1", .down = "fc2"}

static const stack_names opt = {FAIRSEQ_STACK("decoder"), .final_norm = "decoder.final_layer_norm"};

static const stack_names blenderbot[] = {
    {FAIRSEQ_STACK("encoder"), .final_norm = "encoder.layer_norm"},
    {FAIRSEQ_STACK("decoder"), .final_norm = "decoder.layer_norm",
     .cross = FAIRSEQ_ATTENTION("encoder_attn")},
};

static const stack_names blenderbot_small[] = {
    {FAIRSEQ_STACK("encoder"), .embedding_norm = "encoder.layernorm_embedding"},
    {FAIRSEQ_STACK("decoder"), .embedding_norm = "decoder.layernorm_embedding",
     .cross = FAIRSEQ_ATTENTION("encoder_attn")},
};

#define T5_ATTENTION(part, block)                                                                  \
    {                                                                                              \
        .norm = part ".layer_norm", .query = part block ".q", .key = part block ".k",              \
        .value = part block ".v", .out = part block ".o"                                           \
    }
#define T5_STACK(stack, last)                                                                      \
    .distance_bias = stack ".block.0.layer.0.SelfAttention.relative_attention_bias",               \
    .final_norm = stack ".final_layer_norm", .layer = stack ".block",                              \
    .attention = T5_ATTENTION("layer.0", ".SelfAttention"),                                        \
    .mlp = {.norm = last ".layer_norm",                                                            \
            .up = last ".DenseReluDense.wi",                                                       \
            .gate = last ".DenseReluDense.wi_0",                                                   \
            .gated = last ".DenseReluDense.wi_1",                                                  \
            .down = last ".DenseReluDense.wo"}

static const stack_names t5[] = {
    {T5_STACK("encoder", "layer.1")},
    {T5_STACK("decoder", "layer.2"), .cross = T5_ATTENTION("layer.1", ".EncDecAttention")},
};

/* Config keys. */

#define SIZES(layer_count, width_size, head_count, positions, tokens)                              \
    .layers = {"num_hidden_layers", layer_count}, .width = {"hidden_size", width_size},            \
    .heads = {"num_attention_heads", head_count},                                                  \
    .context = {"max_position_embeddings", positions}, .vocabulary = {"vocab_size", tokens}

#define LLAMA_LIKE(kv_count, head_width, hidden_size)                                              \
    .kv_heads = {"num_key_value_heads", kv_count}, .head_size = {"head_dim", head_width},          \
    .hidden = {"intermediate_size", hidden_size}, .norm_first = {NULL, true},                      \
    .tokens = "embed_tokens", .head = "lm_head"

#define LLAMA_OPTIONS                                                                              \
    .tied = {"tie_word_embeddings", false}, .rope_theta = {"rope_theta", 10000},                   \
    .activation_key = "hidden_act", .activation = "silu", .prefixes = {"model."}

#define QWEN_OPTIONS                                                                               \
    LLAMA_OPTIONS, .epsilon = {"rms_norm_eps", 1e-6}, .window = {"sliding_window", 4096},          \
                   .use_window = {"use_sliding_window", false},                                    \
                   .first_sliding_layer = {"max_window_layers", 28}

#define GEMMA_OPTIONS                                                                              \
    LLAMA_LIKE(4, 256, 9216),                                                                      \
        .epsilon = {"rms_norm_eps", 1e-6}, .attention_bias = {"attention_bias", false},            \
        .tied = {"tie_word_embeddings", true}, .scaled_embedding = {NULL, true},                   \
        .query_scalar = {"query_pre_attn_scalar", 256}, .window = {"sliding_window", 4096},        \
        .use_window = {NULL, true}, .activation_key = "hidden_activation",                         \
        .activation = "gelu_pytorch_tanh", .norm = NORM_RMS_PLUS_ONE, .end_token = 1

#define GEMMA3_OPTIONS                                                                             \
    SIZES(26, 2304, 8, 131072, 262208), GEMMA_OPTIONS,                                             \
        .rope_theta = {"rope_theta", 1000000},                                                     \
        .local_rope_theta = {"rope_local_base_freq", 10000},                                       \
        .window_period = {"sliding_window_pattern", 6}, .decoder = &gemma3

#define ENCODER_DECODER(stacks)                                                                    \
    .tokens = "shared", .head = "lm_head",                                                         \
    .token_copies = {"encoder.embed_tokens", "decoder.embed_tokens"}, .encoder = &(stacks)[0],     \
    .decoder = &(stacks)[1]

#define BLENDERBOT_OPTIONS(width_size, head_count, hidden_size)                                    \
    .width = {"d_model", width_size}, .heads = {"decoder_attention_heads", head_count},            \
    .encoder_heads = {"encoder_attention_heads", head_count},                                      \
    .hidden = {"decoder_ffn_dim", hidden_size},                                                    \
    .encoder_hidden = {"encoder_ffn_dim", hidden_size},                                            \
    .start_token = {"decoder_start_token_id", 1}, .epsilon = {NULL, 1e-5},                         \
    .attention_bias = {NULL, true}, .mlp_bias = {NULL, true}, .tied = {NULL, true},                \
    .norm_weights = {NULL, true}, .scaled_embedding = {"scale_embedding", false},                  \
    .activation_key = "activation_function", .activation = "gelu",                                 \
    .fixed = {{"tie_word_embeddings", "true"}}, .norm = NORM_LAYER, .prefixes = {"model."},        \
    .logit_bias = "final_logits_bias", .end_token = 2

const architecture architectures[] = {
    {
        .model_type = "gpt2",
        .end_token = 50256,
        .layers = {"n_layer", 12},
        .width = {"n_embd", 768},
        .heads = {"n_head", 12},
        .hidden = {"n_inner", 0},
        .context = {"n_positions", 1024},
        .vocabulary = {"vocab_size", 50257},
        .epsilon = {"layer_norm_epsilon", 1e-5},
        .attention_bias = {NULL, true},
        .mlp_bias = {NULL, true},
        .tied = {"tie_word_embeddings", true},
        .norm_first = {NULL, true},
        .norm_weights = {NULL, true},
        .activation_key = "activation_function",
        .activation = "gelu_new",
        .fixed = {{"scale_attn_weights", "true"},
                  {"scale_attn_by_inverse_layer_idx", "false"},
                  {"add_cross_attention", "false"}},
        .norm = NORM_LAYER,
        .inputs_first = true,
        .prefixes = {"transformer."},
        .tokens = "wte",
        .head = "lm_head",
        .decoder = &gpt2,
    },
    {
        .model_type = "gpt_neox",
        .end_token = 2,
        SIZES(44, 6144, 64, 2048, 50432),
        .hidden = {"intermediate_size", 24576},
        .epsilon = {"layer_norm_eps", 1e-5},
        .attention_bias = {"attention_bias", true},
        .mlp_bias = {NULL, true},
        .tied = {"tie_word_embeddings", false},
        .norm_first = {NULL, true},
        .norm_weights = {NULL, true},
        .parallel = {"use_parallel_residual", true},
        .rope_theta = {"rotary_emb_base", 10000},
        .rotary_share = {"rotary_pct", 0.25},
        .activation_key = "hidden_act",
        .activation = "gelu",
        .fixed = {{"head_dim", "null"}},
        .norm = NORM_LAYER,
        .fused_by_head = true,
        .prefixes = {"gpt_neox."},
        .tokens = "embed_in",
        .head = "embed_out",
        .decoder = &neox,
    },
    {
        .model_type = "opt",
        .end_token = 2,
        SIZES(12, 768, 12, 2048, 50272),
        .hidden = {"ffn_dim", 3072},
        .embedding_width = {"word_embed_proj_dim", 0},
        .epsilon = {NULL, 1e-5},
        .attention_bias = {"enable_bias", true},
        .mlp_bias = {"enable_bias", true},
        .tied = {"tie_word_embeddings", true},
        .norm_first = {"do_layer_norm_before", true},
        .no_final_norm = {"_remove_final_layer_norm", false},
        .norm_weights = {"layer_norm_elementwise_affine", true},
        .activation_key = "activation_function",
        .activation = "relu",
        .norm = NORM_LAYER,
        .first_position = 2,
        .prefixes = {"model."},
        .tokens = "decoder.embed_tokens",
        .head = "lm_head",
        .project_in = "decoder.project_in",
        .project_out = "decoder.project_out",
        .decoder = &opt,
    },
    {
        .model_type = "llama",
        .end_token = 2,
        SIZES(32, 4096, 32, 2048, 32000),
        LLAMA_LIKE(0, 0, 11008),
        LLAMA_OPTIONS,
        .epsilon = {"rms_norm_eps", 1e-6},
        .attention_bias = {"attention_bias", false},
        .mlp_bias = {"mlp_bias", false},
        .fixed = {{"rope_interleaved", "false"}},
        .decoder = &llama,
    },
    {
        .model_type = "mistral",
        .end_token = 2,
        SIZES(32, 4096, 32, 131072, 32000),
        LLAMA_LIKE(8, 0, 14336),
        LLAMA_OPTIONS,
        .epsilon = {"rms_norm_eps", 1e-6},
        .window = {"sliding_window", 4096},
        .use_window = {NULL, true},
        .decoder = &llama,
    },
    {
        .model_type = "olmo",
        .end_token = 50279,
        SIZES(32, 4096, 32, 2048, 50304),
        LLAMA_LIKE(0, 0, 11008),
        LLAMA_OPTIONS,
        .epsilon = {NULL, 1e-5},
        .attention_bias = {"attention_bias", false},
        .clip = {"clip_qkv", 0},
        .norm = NORM_LAYER,
        .decoder = &llama,
    },
    {
        .model_type = "olmo2",
        .end_token = 50279,
        SIZES(32, 4096, 32, 2048, 50304),
        LLAMA_LIKE(0, 0, 11008),
        LLAMA_OPTIONS,
        .epsilon = {"rms_norm_eps", 1e-5},
        .attention_bias = {"attention_bias", false},
        .norm_across_heads = true,
        .decoder = &olmo2,
    },
    {
        .model_type = "qwen2",
        SIZES(32, 4096, 32, 32768, 151936),
        LLAMA_LIKE(32, 0, 22016),
        QWEN_OPTIONS,
        .attention_bias = {NULL, true},
        .fixed = {{"dual_chunk_attention_config", "null"}},
        .unbiased_out = true,
        .decoder = &llama,
    },
    {
        .model_type = "qwen3",
        SIZES(32, 4096, 32, 32768, 151936),
        LLAMA_LIKE(32, 128, 22016),
        QWEN_OPTIONS,
        .attention_bias = {"attention_bias", false},
        .decoder = &qwen3,
    },
    {
        .model_type = "gemma2",
        SIZES(26, 2304, 8, 8192, 256000),
        GEMMA_OPTIONS,
        .score_cap = {"attn_logit_softcapping", 50},
        .logit_cap = {"final_logit_softcapping", 30},
        .rope_theta = {"rope_theta", 10000},
        .window_period = {NULL, 2},
        .prefixes = {"model."},
        .decoder = &gemma2,
    },
    {
        .model_type = "gemma3_text",
        GEMMA3_OPTIONS,
        .logit_cap = {"final_logit_softcapping", 0},
        .fixed = {{"attn_logit_softcapping", "null"}},
        .prefixes = {"model."},
    },
    {
        .model_type = "gemma3",
        .text_config = "text_config",
        GEMMA3_OPTIONS,
        .fixed = {{"attn_logit_softcapping", "null"}, {"final_logit_softcapping", "null"}},
        .prefixes = {"language_model.model.", "language_model.", "model.language_model."},
    },
    {
        .model_type = "t5",
        .end_token = 1,
        .layers = {"num_decoder_layers", 0},
        .encoder_layers = {"num_layers", 6},
        .width = {"d_model", 512},
        .heads = {"num_heads", 8},
        .head_size = {"d_kv", 64},
        .hidden = {"d_ff", 2048},
        .context = {NULL, 4096}, /* T5 itself sets no limit. */
        .vocabulary = {"vocab_size", 32128},
        .start_token = {"decoder_start_token_id", 0},
        .epsilon = {"layer_norm_epsilon", 1e-6},
        .tied = {"tie_word_embeddings", true},
        .norm_first = {NULL, true},
        .query_scalar = {NULL, 1},
        .distance_buckets = {"relative_attention_num_buckets", 32},
        .longest_distance = {"relative_attention_max_distance", 128},
        .activation_key = "dense_act_fn",
        .t5_options = true,
        .stray = "decoder.block.0.layer.1.EncDecAttention.relative_attention_bias.weight",
        ENCODER_DECODER(t5),
    },
    {
        .model_type = "blenderbot",
        BLENDERBOT_OPTIONS(2560, 32, 10240),
        .layers = {"decoder_layers", 24},
        .encoder_layers = {"encoder_layers", 2},
        .context = {"max_position_embeddings", 128},
        .vocabulary = {"vocab_size", 8008},
        .norm_first = {NULL, true},
        ENCODER_DECODER(blenderbot),
    },
    {
        .model_type = "blenderbot-small",
        BLENDERBOT_OPTIONS(512, 16, 2048),
        .layers = {"decoder_layers", 8},
        .encoder_layers = {"encoder_layers", 8},
        .context = {"max_position_embeddings", 512},
        .vocabulary = {"vocab_size", 50265},
        .bare_decoder_embedding = true,
        ENCODER_DECODER(blenderbot_small),
    },
    {0},
};
