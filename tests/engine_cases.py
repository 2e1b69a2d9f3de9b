"""The work on which the engine is compared with transformers.

Run this file with a Python that has PyTorch to write tests/expected/engine.json again. The tests
read that file, so they need no PyTorch.
"""

import json
import tempfile
from pathlib import Path

from checkpoints import TEMPLATE, gpt2_config, llama_config, random_model

EXPECTED = Path(__file__).parent / "expected" / "engine.json"
TINY = {
    "llama": {},
    "llama-tied-bfloat16-shards": {
        "config": llama_config(tie_word_embeddings=True, rope_theta=500000.0),
        "dtype": "bfloat16",
        "shards": 3,
    },
    "llama-biases-float16": {
        "config": llama_config(attention_bias=True, mlp_bias=True, head_dim=34),
        "dtype": "float16",
    },
    "llama-chat": {"config": llama_config(num_key_value_heads=6), "template": TEMPLATE},
    "gpt2": {"config": gpt2_config()},
    "gpt2-inner-silu": {"config": gpt2_config(n_inner=97, activation_function="silu")},
}
REAL = ["openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"]
PROMPTS = [
    "Why?",
    "What is the capital of Burkina Faso?",
    "Où est née Marie Curie, et en quelle année ? 東京 😀",
    "List: " + ", ".join(f"{n} squared is {n * n}" for n in range(35)) + ". What comes next?",
]
CHOICES = ["Yes", "Yes, it is.", "No", "Nobody knows the answer to that, I am afraid.", "1,225 €"]
FOLLOW_UP = "Are you sure?"
TOKENS = 16
SAMPLING = [
    {"temperature": 1.0},
    {"temperature": 0.6},
    {"temperature": 1.5, "top_k": 5},
    {"temperature": 0.8, "top_p": 0.5},
    {"temperature": 2.0, "top_k": 12, "top_p": 0.7},
]


def source(name, folder):
    """A sweep's entry for a model, which is written in `folder` if it is a tiny one."""
    if name in TINY:
        return {"name": name, "path": str(random_model(folder / name, **TINY[name]))}
    return {"name": name, "hf": name}


def greedy(model, ids):
    out = model.generate(
        ids,
        do_sample=False,
        max_new_tokens=TOKENS,
        attention_mask=ids.new_ones(ids.shape),
        output_logits=True,
        return_dict_in_generate=True,
    )
    tokens = out.sequences[0, ids.shape[1] :].tolist()
    if tokens[-1] == model.generation_config.eos_token_id:
        tokens.pop()
    logprobs = [row[0].log_softmax(-1)[token].item() for row, token in zip(out.logits, tokens)]
    return {"token_ids": tokens, "logprobs": [round(value, 6) for value in logprobs]}


def conversation(model, tokenizer, prompt, follow_ups):
    if not tokenizer.chat_template:
        return [greedy(model, tokenizer(prompt, return_tensors="pt").input_ids)]
    messages, turns = [], []
    for text in (prompt, *follow_ups):
        messages.append({"role": "user", "content": text})
        ids = tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_tensors="pt"
        )
        turns.append(greedy(model, ids.input_ids))
        reply = tokenizer.decode(turns[-1]["token_ids"], skip_special_tokens=True)
        messages.append({"role": "assistant", "content": reply})
    return turns


def score(model, tokenizer, prompt, choice):
    start = len(tokenizer.encode(prompt))
    ids = tokenizer(f"{prompt} {choice}", return_tensors="pt").input_ids
    logprobs = model(ids).logits[0, start - 1 : -1].log_softmax(-1)
    return round(logprobs.gather(1, ids[0, start:, None]).double().sum().item(), 6)


def first_token_odds(model, tokenizer, settings):
    out = model.generate(
        **tokenizer(PROMPTS[1], return_tensors="pt"),
        **{"top_k": 0, **settings},
        do_sample=True,
        max_new_tokens=1,
        output_scores=True,
        return_dict_in_generate=True,
    )
    return [float(f"{value:.4g}") for value in out.scores[0][0].softmax(-1).tolist()]


def main():
    from transformers import AutoModelForCausalLM, AutoTokenizer

    expected = {}
    for name in [*TINY, *REAL]:
        with tempfile.TemporaryDirectory() as folder:
            where = source(name, Path(folder)).get("path", name)
            model = AutoModelForCausalLM.from_pretrained(where, dtype="float32")
            tokenizer = AutoTokenizer.from_pretrained(where)
        # A tiny model's babble is not UTF-8, so it cannot go back into a prompt unchanged.
        follow_ups = [FOLLOW_UP] if name in REAL else []
        expected[name] = {
            "parameters": model.num_parameters(),
            "replies": [conversation(model, tokenizer, p, follow_ups) for p in PROMPTS],
            "choices": [[score(model, tokenizer, p, c) for c in CHOICES] for p in PROMPTS],
        }
        if name == "llama":
            expected["sampling"] = [first_token_odds(model, tokenizer, s) for s in SAMPLING]
    lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in expected.items()]
    EXPECTED.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
