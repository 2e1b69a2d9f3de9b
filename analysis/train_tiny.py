"""Trains tiny GPT-2s from scratch on a corpus of short documents, on a CPU.

Checkpoints go to FOLDER/width-W/step-S. Needs `pip install torch transformers`.
"""

from __future__ import annotations

import argparse
import itertools
import json
import random
import time
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

# Imported by name, so that this file can be type-checked where they are not installed.
tokenizers: Any = import_module("tokenizers")
torch: Any = import_module("torch")
transformers: Any = import_module("transformers")

END = "<|end|>"
BATCH_DOCUMENTS = 64
LEARNING_RATE = 3e-3
WARM_UP_STEPS = 100

Document = list[int]


def make_tokenizer(texts: list[str]) -> Any:
    """One token for each word of the corpus, and none for any other."""
    splitter = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    words = sorted({word for text in texts for word, _ in splitter.pre_tokenize_str(text)})
    vocabulary = {word: index for index, word in enumerate([END, *words])}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(vocabulary, [], ignore_merges=True))
    tokenizer.pre_tokenizer = splitter
    tokenizer.decoder = tokenizers.decoders.ByteLevel()
    return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token=END)


def make_model(width: int, tokenizer: Any, positions: int) -> Any:
    config = transformers.GPT2Config(
        vocab_size=len(tokenizer),
        n_positions=positions,
        n_embd=width,
        n_layer=2,
        n_head=4,
        initializer_range=width**-0.5,
        activation_function="gelu_pytorch_tanh",
        resid_pdrop=0.0,
        embd_pdrop=0.0,
        attn_pdrop=0.0,
        bos_token_id=tokenizer.eos_token_id,
        eos_token_id=tokenizer.eos_token_id,
    )
    model = transformers.GPT2LMHeadModel(config)
    # With keys equal to queries, the first layer starts out noticing a word that has come before.
    # Without that, these models did not learn to tell whom a passage is about.
    queries, keys, _ = model.transformer.h[0].attn.c_attn.weight.data.split(width, dim=1)
    keys.copy_(queries)
    return model


def batches(documents: list[Document], rng: random.Random) -> Iterator[list[Document]]:
    """Pass after pass over the corpus, each in a new order."""
    stream = (each for _ in itertools.count() for each in rng.sample(documents, len(documents)))
    while True:
        yield list(itertools.islice(stream, BATCH_DOCUMENTS))


def mean_loss(model: Any, batch: list[Document]) -> Any:
    """Over all tokens. Documents of one length go through together, so none needs padding."""
    total = 0
    for _, alike in itertools.groupby(sorted(batch, key=len), len):
        tokens = torch.tensor(list(alike))
        logits = model(tokens[:, :-1], use_cache=False).logits
        total += torch.nn.functional.cross_entropy(
            logits.flatten(0, 1), tokens[:, 1:].flatten(), reduction="sum"
        )
    return total / sum(len(document) - 1 for document in batch)


def train(model: Any, documents: list[Document], steps: int, seed: int) -> Iterator[float]:
    """Gives the loss after each step. The learning rate warms up, and then falls to zero."""
    optimizer = torch.optim.AdamW(model.parameters(), LEARNING_RATE, betas=(0.9, 0.98), fused=True)
    schedule = transformers.get_linear_schedule_with_warmup(optimizer, WARM_UP_STEPS, steps)
    for batch in itertools.islice(batches(documents, random.Random(seed)), steps):
        loss = mean_loss(model, batch)
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        yield loss.item()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, nargs="+", help="JSON Lines, each with a `text`")
    parser.add_argument("-o", dest="folder", type=Path, required=True)
    parser.add_argument("--widths", type=int, nargs="+", default=[32, 64, 128])
    parser.add_argument(
        "--steps", type=int, nargs="+", default=[200, 1000, 3000], help="after which to save"
    )
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    transformers.logging.disable_progress_bar()
    lines = (line for path in options.corpus for line in path.read_bytes().splitlines())
    texts = [json.loads(line)["text"] for line in lines]
    tokenizer = make_tokenizer(texts)
    documents = [[*ids, tokenizer.eos_token_id] for ids in tokenizer(texts).input_ids]
    for width in options.widths:
        torch.manual_seed(options.seed)
        model = make_model(width, tokenizer, positions=2 * max(map(len, documents)))
        start = time.process_time()
        for step, loss in enumerate(train(model, documents, max(options.steps), options.seed), 1):
            if step in options.steps:
                folder = options.folder / f"width-{width}" / f"step-{step}"
                model.save_pretrained(folder)
                tokenizer.save_pretrained(folder)
                print(
                    f"{folder}: {step * BATCH_DOCUMENTS / len(documents):.1f} passes, "
                    f"loss {loss:.3f}, {time.process_time() - start:.0f} s of CPU",
                    flush=True,
                )


if __name__ == "__main__":
    main()
