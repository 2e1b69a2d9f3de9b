"""Tiny random checkpoints of every family, between them with every option varied.

Run this file with a Python that has PyTorch to write tests/expected/families.json again. That holds
the tensors that transformers stores for each config, and what it computes with them. Given the
names of some cases, it keeps the others as they are.
"""

import json
import re
import string
import sys
import tempfile
from pathlib import Path

import decoding_cases
import engine_cases as cases
import numpy as np
from checkpoints import END, END_ID, write_random_model
from tokenizers import Tokenizer, processors

EXPECTED = Path(__file__).parent / "expected" / "families.json"
# The last is longer than a batch of the engine, and than every window and bucket.
PROMPTS = [cases.PROMPTS[1], cases.PROMPTS[3]]
BEAMS = {**decoding_cases.BLENDERBOT, "max_tokens": cases.TOKENS, "repetition_penalty": 1.2}
# With their tolerances.
REAL = {
    "EleutherAI/pythia-70m": 0.01,
    "EleutherAI/pythia-160m": 0.01,
    "google/flan-t5-small": 0.001,
    "google-t5/t5-small": 0.001,
}

TOKENS = {
    "vocab_size": END_ID + 1,
    "eos_token_id": END_ID,
    "bos_token_id": END_ID,
    "pad_token_id": 0,
}
DECODER = {
    **TOKENS,
    "hidden_size": 60,
    "num_hidden_layers": 2,
    "num_attention_heads": 6,
    "max_position_embeddings": 1024,
}
LLAMA = {**DECODER, "intermediate_size": 101, "num_key_value_heads": 2}
NEOX = {
    **DECODER,
    "model_type": "gpt_neox",
    "intermediate_size": 101,
    "hidden_size": 72,
    "num_attention_heads": 3,
}
OPT = {**DECODER, "model_type": "opt", "ffn_dim": 101}
GEMMA = {**LLAMA, "head_dim": 18, "sliding_window": 21, "query_pre_attn_scalar": 50}
GEMMA3 = {**GEMMA, "model_type": "gemma3_text"}
T5 = {
    **TOKENS,
    "model_type": "t5",
    "d_model": 28,
    "d_kv": 6,
    "d_ff": 101,
    "num_layers": 2,
    "num_heads": 3,
    "decoder_start_token_id": 0,
}
BLENDERBOT = {
    **TOKENS,
    "model_type": "blenderbot",
    "d_model": 42,
    "encoder_layers": 1,
    "decoder_layers": 2,
    "encoder_ffn_dim": 210,
    "decoder_ffn_dim": 53,
    "encoder_attention_heads": 3,
    "decoder_attention_heads": 3,
    "max_position_embeddings": 720,
    "decoder_start_token_id": 1,
    "forced_eos_token_id": None,
    "encoder_no_repeat_ngram_size": 0,
}
LLAMA3 = {
    "rope_type": "llama3",
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 128,
}
LINEAR = {"rope_type": "linear", "factor": 4.0}
SLIDING_FIRST = ["sliding_attention", "full_attention"]
VISION = {
    "hidden_size": 8,
    "intermediate_size": 8,
    "num_hidden_layers": 1,
    "num_attention_heads": 1,
    "image_size": 28,
}

CONFIGS = {
    "neox": NEOX,
    "neox-serial": {
        **NEOX,
        "use_parallel_residual": False,
        "rotary_pct": 1.0,
        "rotary_emb_base": 500,
        "hidden_act": "gelu_fast",
        "layer_norm_eps": 0.01,
    },
    "neox-5": {
        **NEOX,
        "rope_parameters": {**LINEAR, "rope_theta": 300.0, "partial_rotary_factor": 0.5},
        "attention_bias": False,
        "tie_word_embeddings": True,
    },
    "opt": OPT,
    "opt-350m": {**OPT, "do_layer_norm_before": False, "word_embed_proj_dim": 34},
    "opt-bare": {
        **OPT,
        "enable_bias": False,
        "layer_norm_elementwise_affine": False,
        "activation_function": "gelu",
        "word_embed_proj_dim": 130,
        "tie_word_embeddings": False,
    },
    "opt-no-final-norm": {**OPT, "_remove_final_layer_norm": True},
    "llama-3": {
        **LLAMA,
        "model_type": "llama",
        "head_dim": 32,
        "rope_theta": 5e5,
        "rope_scaling": LLAMA3,
    },
    "llama-3-5": {
        **LLAMA,
        "model_type": "llama",
        "rope_parameters": {**LLAMA3, "rope_theta": 900.0},
    },
    "llama-linear-stored-apart": {
        **LLAMA,
        "model_type": "llama",
        "rope_scaling": {"type": "linear", "factor": 2.5},
        "tie_word_embeddings": True,
    },
    "mistral": {**LLAMA, "model_type": "mistral", "sliding_window": 300, "head_dim": 14},
    "mistral-no-window": {
        **LLAMA,
        "model_type": "mistral",
        "sliding_window": None,
        "num_key_value_heads": 1,
    },
    "olmo": {**LLAMA, "model_type": "olmo", "clip_qkv": None, "tie_word_embeddings": True},
    "olmo-clipped": {**LLAMA, "model_type": "olmo", "clip_qkv": 1.5, "attention_bias": True},
    "olmo2": {**LLAMA, "model_type": "olmo2", "attention_bias": True, "rms_norm_eps": 0.01},
    "qwen2": {
        **LLAMA,
        "model_type": "qwen2",
        "sliding_window": 5,
        "max_window_layers": 1,
        "tie_word_embeddings": True,
    },
    "qwen2-sliding": {
        **LLAMA,
        "model_type": "qwen2",
        "sliding_window": 5,
        "max_window_layers": 1,
        "use_sliding_window": True,
    },
    "qwen3": {**LLAMA, "model_type": "qwen3", "num_key_value_heads": None},
    "qwen3-sliding": {
        **LLAMA,
        "model_type": "qwen3",
        "head_dim": 22,
        "attention_bias": True,
        "use_sliding_window": True,
        "sliding_window": 16,
        "layer_types": SLIDING_FIRST,
    },
    "gemma2": {
        **GEMMA,
        "model_type": "gemma2",
        "num_hidden_layers": 3,
        "attn_logit_softcapping": 3.0,
        "final_logit_softcapping": 7.0,
    },
    "gemma2-uncapped": {
        **GEMMA,
        "model_type": "gemma2",
        "attn_logit_softcapping": None,
        "final_logit_softcapping": None,
        "attention_bias": True,
        "tie_word_embeddings": False,
        "layer_types": SLIDING_FIRST[::-1],
    },
    "gemma3": {
        **GEMMA3,
        "num_hidden_layers": 4,
        "sliding_window_pattern": 3,
        "rope_theta": 5e4,
        "rope_local_base_freq": 70.0,
        "rope_scaling": LINEAR,
        "final_logit_softcapping": 9.0,
        "tie_word_embeddings": False,
    },
    "gemma3-5": {
        **GEMMA3,
        "layer_types": SLIDING_FIRST,
        "rope_parameters": {
            "full_attention": {**LINEAR, "rope_theta": 2e3},
            "sliding_attention": {"rope_type": "default", "rope_theta": 40.0},
        },
    },
    "gemma3-multimodal": {
        "model_type": "gemma3",
        "eos_token_id": END_ID,
        "text_config": {**GEMMA3, "num_hidden_layers": 6},
        "vision_config": VISION,
        "mm_tokens_per_image": 4,
    },
    "t5": T5,
    "t5-flan": {
        **T5,
        "feed_forward_proj": "gated-gelu",
        "tie_word_embeddings": False,
        "num_decoder_layers": 3,
        "relative_attention_num_buckets": 14,
        "relative_attention_max_distance": 30,
    },
    "t5-5-stored-apart": {
        **T5,
        "feed_forward_proj": "gated-silu",
        "dense_act_fn": "gelu",
        "is_gated_act": True,
        "tie_word_embeddings": True,
        "scale_decoder_outputs": False,
        "num_decoder_layers": 1,
        "layer_norm_epsilon": 0.01,
    },
    "blenderbot": {**BLENDERBOT, "scale_embedding": True},
    "blenderbot-relu": {
        **BLENDERBOT,
        "activation_function": "relu",
        "encoder_layers": 3,
        "decoder_start_token_id": 7,
    },
    "blenderbot-small": {**BLENDERBOT, "model_type": "blenderbot-small", "scale_embedding": True},
}


def has_encoder(config):
    return config["model_type"].startswith(("t5", "blenderbot"))


def write_subwords(folder):
    """BlenderBot-small's kind of tokenizer. A character has another token at a word's end."""
    pieces = [letter + tail for letter in string.printable.strip() for tail in ("", "@@")]
    tokens = ["__null__", "__start__", "__unk__", *pieces]
    tokens += [*(f"word{index}" for index in range(len(tokens), END_ID)), "__end__"]
    (folder / "vocab.json").write_text(json.dumps({text: i for i, text in enumerate(tokens)}))
    (folder / "merges.txt").write_text("#version: 0.2\n")
    (folder / "tokenizer_config.json").write_text("{}")
    (folder / "tokenizer.json").unlink()


def write(folder, config, tensors):
    """`tensors` gives each name a shape, and the count of layers if the name has {} for one."""
    shapes = [
        (name.format(layer), shape)
        for name, (shape, layers) in tensors.items()
        for layer in range(layers)
    ]
    write_random_model(folder, config, shapes)
    if config["model_type"] == "blenderbot-small":
        write_subwords(folder)
    elif has_encoder(config):
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        ending = processors.TemplateProcessing(f"$A {END}", special_tokens=[(END, END_ID)])
        tokenizer.post_processor = ending
        tokenizer.save(str(folder / "tokenizer.json"))
    return folder


def family_model(folder, name):
    return write(folder, CONFIGS[name], json.loads(EXPECTED.read_text())[name]["tensors"])


def stored_tensors(name, config, model_class):
    from safetensors.numpy import load_file
    from transformers import AutoConfig

    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "config.json").write_text(json.dumps(config))
        model_class.from_config(AutoConfig.from_pretrained(folder)).save_pretrained(folder)
        stored = load_file(Path(folder) / "model.safetensors")
    tensors = {}
    for key, value in sorted(stored.items()):
        pattern = re.sub(r"(layers|block)\.\d+\.", r"\1.{}.", key)
        tensors.setdefault(pattern, [value.shape, 0])[1] += 1
    if name.endswith(("stored-apart", "flan")):
        embedding = tensors.get("shared.weight") or tensors["model.embed_tokens.weight"]
        tensors["lm_head.weight"] = embedding
    return tensors


def generate(model, ids):
    out = model.generate(
        ids,
        attention_mask=ids.new_ones(ids.shape),
        do_sample=False,
        max_new_tokens=cases.TOKENS,
        output_logits=True,
        return_dict_in_generate=True,
    )
    tokens = out.sequences[0, -len(out.logits) :].tolist()
    if tokens[-1] == model.generation_config.eos_token_id:
        tokens.pop()
    logprob = sum(row[0].log_softmax(-1)[token].item() for row, token in zip(out.logits, tokens))
    return {"token_ids": tokens, "logprob": round(logprob, 5)}


def search(model, ids):
    settings = decoding_cases.in_their_words(BEAMS)
    out = model.generate(ids, attention_mask=ids.new_ones(ids.shape), **settings)
    tokens = out[0, 1 if model.config.is_encoder_decoder else ids.shape[1] :].tolist()
    return tokens[:-1] if tokens[-1] == model.generation_config.eos_token_id else tokens


def measure(model_class, where, tokenizer):
    """lm-evaluation-harness does the scoring."""
    from lm_eval.api.instance import Instance
    from lm_eval.models.huggingface import HFLM

    # Only eager attention caps Gemma 2's scores.
    model = model_class.from_pretrained(where, dtype="float32", attn_implementation="eager")
    if model.config.is_encoder_decoder:  # Its cache fails if the decoder is the deeper stack.
        for part in (model.config, model.get_decoder().config, model.generation_config):
            part.use_cache = False
    model.tie_weights = lambda: None  # The harness would tie matrices that were stored apart.
    backend = "seq2seq" if model.config.is_encoder_decoder else "causal"
    harness = HFLM(model, tokenizer=tokenizer, backend=backend, max_length=1024, logits_cache=False)
    pairs = [(prompt, f" {choice}") for prompt in PROMPTS for choice in cases.CHOICES]
    requests = [Instance("loglikelihood", {}, pair, 0) for pair in pairs]
    scores = [score for score, _ in harness.loglikelihood(requests, disable_tqdm=True)]
    text = getattr(getattr(model, "model", None), "language_model", model)
    prompts = [tokenizer(prompt, return_tensors="pt").input_ids for prompt in PROMPTS]
    return {
        "parameters": text.num_parameters(),
        "replies": [generate(model, ids) for ids in prompts],
        "beams": [search(model, ids) for ids in prompts],
        "choices": np.round(scores, 5).reshape(len(PROMPTS), -1).tolist(),
    }


def record(name):
    import transformers as hf

    config = CONFIGS.get(name) or hf.AutoConfig.from_pretrained(name).to_dict()
    model_class = hf.AutoModelForSeq2SeqLM if has_encoder(config) else hf.AutoModelForCausalLM
    if name in REAL:
        return measure(model_class, name, hf.AutoTokenizer.from_pretrained(name))
    tensors = stored_tensors(name, config, model_class)
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder), config, tensors)
        tokenizer = hf.AutoTokenizer.from_pretrained(folder)
        return {**measure(model_class, folder, tokenizer), "tensors": tensors}


def main(names):
    expected = json.loads(EXPECTED.read_text()) if names else {}
    expected |= {name: record(name) for name in names or [*CONFIGS, *REAL]}
    compact = {"separators": (",", ":")}
    lines = [f'"{key}": {json.dumps(value, **compact)}' for key, value in expected.items()]
    EXPECTED.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main(sys.argv[1:])
