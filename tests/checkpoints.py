"""Small checkpoints in the layout of the Hugging Face Hub, written without PyTorch."""

import json

import ml_dtypes
import numpy as np
from safetensors.numpy import save_file
from tokenizers import AddedToken, Tokenizer, decoders, models, pre_tokenizers

END = "<|end|>"
END_ID = 256
TEMPLATE = (
    "{% for m in messages %}{{ m.role }}: {{ m.content }}<|end|>{% endfor %}"
    "{% if add_generation_prompt %}assistant:{% endif %}"
)
DTYPES = {"float32": np.float32, "float16": np.float16, "bfloat16": ml_dtypes.bfloat16}


def write_tokenizer(folder, words=(), template=None):
    """One token for each byte, then END, then one for each word."""
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({letter: i for i, letter in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens([END])
    tokenizer.add_tokens([AddedToken(word, normalized=False) for word in words])
    tokenizer.save(str(folder / "tokenizer.json"))
    config = {"tokenizer_class": "PreTrainedTokenizerFast", "eos_token": END}
    if template:
        config["chat_template"] = template
    (folder / "tokenizer_config.json").write_text(json.dumps(config))


def write_weights(folder, tensors, dtype="float32", shards=1):
    tensors = {name: value.astype(DTYPES[dtype]) for name, value in tensors.items()}
    if shards == 1:
        save_file(tensors, folder / "model.safetensors", {"format": "pt"})
        return
    files = [f"model-{i + 1:05}-of-{shards:05}.safetensors" for i in range(shards)]
    where = {name: files[i % shards] for i, name in enumerate(tensors)}
    for file in files:
        part = {name: value for name, value in tensors.items() if where[name] == file}
        save_file(part, folder / file, {"format": "pt"})
    index = {"metadata": {}, "weight_map": where}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index))


def llama_config(**changes):
    """The sizes are multiples of none of the engine's tiles and vectors."""
    return {
        "model_type": "llama",
        "vocab_size": END_ID + 1,
        "eos_token_id": END_ID,
        "bos_token_id": END_ID,
        "hidden_size": 60,
        "intermediate_size": 101,
        "num_hidden_layers": 2,
        "num_attention_heads": 6,
        "num_key_value_heads": 2,
        "max_position_embeddings": 1024,
        **changes,
    }


def gpt2_config(**changes):
    return {
        "model_type": "gpt2",
        "vocab_size": END_ID + 1,
        "eos_token_id": END_ID,
        "bos_token_id": END_ID,
        "n_embd": 51,
        "n_layer": 2,
        "n_head": 3,
        "n_positions": 1024,
        **changes,
    }


def llama_shapes(config):
    width, hidden = config["hidden_size"], config["intermediate_size"]
    head = config.get("head_dim", width // config["num_attention_heads"])
    queries, keys = head * config["num_attention_heads"], head * config["num_key_value_heads"]
    linears = {
        "self_attn.q_proj": (queries, width),
        "self_attn.k_proj": (keys, width),
        "self_attn.v_proj": (keys, width),
        "self_attn.o_proj": (width, queries),
        "mlp.gate_proj": (hidden, width),
        "mlp.up_proj": (hidden, width),
        "mlp.down_proj": (width, hidden),
    }
    yield "model.embed_tokens.weight", (config["vocab_size"], width)
    yield "model.norm.weight", (width,)
    if not config.get("tie_word_embeddings"):
        yield "lm_head.weight", (config["vocab_size"], width)
    for layer in (f"model.layers.{i}" for i in range(config["num_hidden_layers"])):
        yield f"{layer}.input_layernorm.weight", (width,)
        yield f"{layer}.post_attention_layernorm.weight", (width,)
        for name, shape in linears.items():
            yield f"{layer}.{name}.weight", shape
            if config.get("mlp_bias" if name.startswith("mlp") else "attention_bias"):
                yield f"{layer}.{name}.bias", shape[:1]


def gpt2_shapes(config):
    width = config["n_embd"]
    hidden = config.get("n_inner", 4 * width)
    parts = {
        "ln_1": (width,),
        "ln_2": (width,),
        "attn.c_attn": (width, 3 * width),
        "attn.c_proj": (width, width),
        "mlp.c_fc": (width, hidden),
        "mlp.c_proj": (hidden, width),
    }
    layers = {f"h.{i}.{n}": shape for i in range(config["n_layer"]) for n, shape in parts.items()}
    yield "transformer.wte.weight", (config["vocab_size"], width)
    yield "transformer.wpe.weight", (config["n_positions"], width)
    for name, shape in {"ln_f": (width,), **layers}.items():
        yield f"transformer.{name}.weight", shape
        yield f"transformer.{name}.bias", shape[-1:]


def write_random_model(folder, config, shapes, seed=0, dtype="float32", shards=1, template=None):
    """RandomState's numbers are the same in every version of NumPy."""
    rng = np.random.RandomState(seed)
    tensors = {}
    for name, shape in shapes:
        is_gain = len(shape) == 1 and name.endswith("weight")
        tensors[name] = is_gain + 0.2 * rng.standard_normal(shape)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    write_tokenizer(folder, template=template)
    write_weights(folder, tensors, dtype, shards)
    return folder


def random_model(folder, config=None, seed=0, dtype="float32", shards=1, template=None):
    """A Llama or GPT-2 that babbles. families.py has the other architectures."""
    config = config or llama_config()
    shapes = gpt2_shapes(config) if config["model_type"] == "gpt2" else llama_shapes(config)
    return write_random_model(folder, config, shapes, seed, dtype, shards, template)


def scripted_model(folder, script, template=None):
    """A real Llama whose next token depends on the last one alone.

    `script` maps a word to the word that follows it, or to a dict of words and their
    probabilities. Each word is one token of several letters. After any other token comes END.
    """
    script = {cue: {then: 1} if isinstance(then, str) else then for cue, then in script.items()}
    words = list(dict.fromkeys([*script, *(word for then in script.values() for word in then)]))
    words = [word for word in words if word != END]
    ids = {END: END_ID} | {word: END_ID + 1 + i for i, word in enumerate(words)}
    width = 2 * (len(script) // 2 + 1)
    config = llama_config(
        vocab_size=END_ID + len(ids),
        hidden_size=width,
        num_hidden_layers=1,
        num_attention_heads=1,
        num_key_value_heads=1,
        rms_norm_eps=1e-12,
    )
    tensors = {name: np.zeros(shape) for name, shape in llama_shapes(config)}
    states, head = tensors["model.embed_tokens.weight"], tensors["lm_head.weight"]
    tensors["model.norm.weight"] += width**-0.5
    states[:, 0] = 1
    head[:] = -40
    head[END_ID, 0] = 0
    for state, (cue, then) in enumerate(script.items(), 1):
        states[ids[cue]] = np.eye(width)[state]
        for word, probability in then.items():
            head[ids[word], state] = np.log(probability)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    write_tokenizer(folder, words, template)
    write_weights(folder, tensors)
    return folder
