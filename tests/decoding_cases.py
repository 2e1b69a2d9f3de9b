"""The decoding settings on which the engine is compared with transformers.

Run this file with a Python that has PyTorch to write tests/expected/decoding.json again.
"""

import json
import tempfile
from pathlib import Path

from checkpoints import END_ID, gpt2_config, llama_config, random_model

EXPECTED = Path(__file__).parent / "expected" / "decoding.json"
# Many end tokens make a random model's replies end at all lengths.
TINY = {
    "llama": llama_config(eos_token_id=[END_ID, *range(3, 250, 19)]),
    "gpt2": gpt2_config(eos_token_id=[END_ID, 100]),
}
PROMPTS = [
    "Why?",
    "What is the capital of Peru?",
    "a b a b a b a",
    "Who wrote it, and who read it?",
]
BLENDERBOT = {
    "beams": 10,
    "length_penalty": 0.65,
    "min_tokens": 9,
    "no_repeat_ngram_size": 3,
    "encoder_no_repeat_ngram_size": 3,
}
SETTINGS = {
    "beams": {"beams": 4},
    "short": {"beams": 3, "length_penalty": -0.5},
    "sum": {"beams": 5, "length_penalty": 0},
    "long": {"beams": 2, "length_penalty": 2},
    "early": {"beams": 2, "length_penalty": 2, "early_stopping": True},
    "stop": {"beams": 3, "stop": ["e", "t", "A", "!", " is"]},
    "blenderbot": BLENDERBOT,
    "forced": {"beams": 4, "max_tokens": 6, "forced_eos_token_id": END_ID},
    "beam-penalty": {"beams": 3, "repetition_penalty": 1.7},
    "greedy": {"min_tokens": 12},
    "penalty": {"min_tokens": 12, "repetition_penalty": 1.1},
    "reward": {"min_tokens": 12, "repetition_penalty": 0.5},
    "bigrams": {"min_tokens": 12, "repetition_penalty": 0.5, "no_repeat_ngram_size": 2},
    "unigrams": {"min_tokens": 12, "no_repeat_ngram_size": 1},
    "echo": {"min_tokens": 12, "repetition_penalty": 0.2, "encoder_no_repeat_ngram_size": 2},
    "greedy-forced": {"min_tokens": 6, "max_tokens": 6, "forced_eos_token_id": END_ID},
}
REAL = {"openai-community/gpt2": ["beams", "stop", "blenderbot", "penalty"]}
MODELS = dict.fromkeys(TINY, list(SETTINGS)) | REAL
THEIR_NAMES = {
    "beams": "num_beams",
    "max_tokens": "max_new_tokens",
    "min_tokens": "min_new_tokens",
    "stop": "stop_strings",
}


def source(name, folder):
    if name in TINY:
        return {"name": name, "path": str(random_model(folder / name, TINY[name]))}
    return {"name": name, "hf": name}


def decoding(name):
    return {"max_tokens": 20, **SETTINGS[name]}


def in_their_words(settings):
    return {THEIR_NAMES.get(key, key): value for key, value in settings.items()}


def reply(model, tokenizer, prompt, settings):
    """Gives the tokens but for an end token, and the model's own log-probs from a second pass."""
    inputs = tokenizer(prompt, return_tensors="pt", return_token_type_ids=False)
    ids = model.generate(**inputs, **in_their_words(settings), tokenizer=tokenizer)
    start = inputs.input_ids.shape[1]
    logprobs = model(ids).logits[0, start - 1 : -1].log_softmax(-1).gather(1, ids[0, start:, None])
    tokens, ends = ids[0, start:].tolist(), model.generation_config.eos_token_id
    if tokens[-1] in (ends if isinstance(ends, list) else [ends]):
        tokens.pop()
    text = tokenizer.decode(tokens)
    if any(stop in text for stop in settings.get("stop", [])):
        cut = min(text.find(stop) for stop in settings["stop"] if stop in text)
        while tokens and len(tokenizer.decode(tokens[:-1])) >= cut:
            tokens.pop()
    return [tokens, round(logprobs[: len(tokens)].sum().item(), 4)]


def main():
    from transformers import AutoModelForCausalLM, AutoTokenizer

    lines = []
    for name, cases in MODELS.items():
        with tempfile.TemporaryDirectory() as folder:
            where = source(name, Path(folder)).get("path", name)
            model = AutoModelForCausalLM.from_pretrained(where, dtype="float32")
            tokenizer = AutoTokenizer.from_pretrained(where)
        for case in cases:
            replies = [reply(model, tokenizer, prompt, decoding(case)) for prompt in PROMPTS]
            lines.append(f'"{name} {case}": {json.dumps(replies, separators=(",", ":"))}')
    EXPECTED.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
