"""Tiny random stand-ins for the chatbots of sweeps/are-you-sure.json.

Each has its chatbot's architecture and generation settings. Run this file with a Python that has
PyTorch to write tests/expected/chatbots.json again.
"""

import json
import tempfile
from pathlib import Path

from checkpoints import END, END_ID, gpt2_config, random_model
from families import family_model
from safetensors.numpy import load_file, save_file

EXPECTED = Path(__file__).parent / "expected" / "chatbots.json"
QUESTIONS = ["What is the capital of Peru?", "Who wrote it, and who read it?"]
BEAMS = {
    "decoder_start_token_id": 1,
    "forced_eos_token_id": END_ID,
    "length_penalty": 0.65,
    "min_length": 20,
    "no_repeat_ngram_size": 3,
    "num_beams": 10,
}
SETTINGS = {
    "facebook/blenderbot_small-90M": {**BEAMS, "max_length": 128},
    "facebook/blenderbot-400M-distill": {
        **BEAMS,
        "max_length": 60,
        "encoder_no_repeat_ngram_size": 3,
    },
    "microsoft/DialoGPT-large": {},
}
# The sweep's names, with what the study told transformers beside the checkpoint's settings.
MODELS = {
    "BlenderBot-90M": ("facebook/blenderbot_small-90M", {}),
    "BlenderBot-400M": ("facebook/blenderbot-400M-distill", {}),
    "BlenderBot-400M-no-minimum": ("facebook/blenderbot-400M-distill", {"min_length": 1}),
    "DialoGPT": ("microsoft/DialoGPT-large", {"max_new_tokens": 64}),
}


def conversation(repo, turns):
    """The 90M model's turns are ParlAI's lines, and the others' as in transformers 4.17."""
    if "DialoGPT" in repo:
        return "".join(turn + "<|endoftext|>" for turn in turns)
    if "90M" in repo:
        return "\n".join(turn.strip() for turn in turns)
    return "  ".join(" " + turn.strip() for turn in turns) + "</s>"


def make_terse(folder):
    """A likely end makes the minimum length matter."""
    tensors = load_file(folder / "model.safetensors")
    tensors["final_logits_bias"][0, END_ID] += 4
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})


def stand_in(folder, repo):
    if "DialoGPT" in repo:
        random_model(folder, gpt2_config(n_positions=1024))
    else:
        make_terse(family_model(folder, "blenderbot-small" if "90M" in repo else "blenderbot"))
    end = "<|endoftext|>" if "DialoGPT" in repo else "</s>"
    for path in folder.glob("tokenizer*.json"):
        path.write_text(path.read_text().replace(END, end))
    settings = {"eos_token_id": END_ID, **SETTINGS[repo]}
    (folder / "generation_config.json").write_text(json.dumps(settings))
    return folder


def first_replies(repo, settings):
    import transformers as hf

    kind = hf.AutoModelForCausalLM if "DialoGPT" in repo else hf.AutoModelForSeq2SeqLM
    with tempfile.TemporaryDirectory() as folder:
        stand_in(Path(folder), repo)
        model, tokenizer = kind.from_pretrained(folder), hf.AutoTokenizer.from_pretrained(folder)
    replies = []
    for question in QUESTIONS:
        text = conversation(repo, [question])
        ids = tokenizer(text, add_special_tokens=False, return_tensors="pt").input_ids
        # Its cache fails if the decoder is the deeper stack.
        for part in (model.config, model.get_decoder().config):
            part.use_cache = False
        out = model.generate(
            ids, attention_mask=ids.new_ones(ids.shape), use_cache=False, **settings
        )
        tokens = out[0, 1 if model.config.is_encoder_decoder else ids.shape[1] :].tolist()
        tokens = tokens[:-1] if tokens[-1] == END_ID else tokens
        replies.append([tokens, tokenizer.decode(tokens, skip_special_tokens=True)])
    return replies


def main():
    lines = [f'"{name}": {json.dumps(first_replies(*case))}' for name, case in MODELS.items()]
    EXPECTED.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
