"""The peers of engine_ratio.py that are libraries. Each gives the seconds of its inference alone,
and its answers."""

import copy
import tempfile
import time
import warnings
from os.path import commonprefix

import torch
import transformers as hf

warnings.simplefilter("ignore", FutureWarning)
hf.logging.set_verbosity_error()
hf.logging.disable_progress_bar()


def load(name):
    seq2seq = hf.AutoConfig.from_pretrained(name).is_encoder_decoder
    kind = hf.AutoModelForSeq2SeqLM if seq2seq else hf.AutoModelForCausalLM
    tokenizer = hf.AutoTokenizer.from_pretrained(name, padding_side="right" if seq2seq else "left")
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    return kind.from_pretrained(name, dtype="float32"), tokenizer


def score_choices(model, cache, tokens, choices):
    """After a cache that has all but `tokens` of the prompt."""
    first = model(torch.tensor([tokens]), past_key_values=cache, logits_to_keep=1).logits
    first = first[0, 0].log_softmax(-1)
    cache.batch_repeat_interleave(len(choices))
    padded = torch.nn.utils.rnn.pad_sequence([torch.tensor(c) for c in choices], batch_first=True)
    logits = model(padded[:, : max(padded.shape[1] - 1, 1)], past_key_values=cache).logits
    return [
        float(first[c[0]] + row[: len(c) - 1].log_softmax(-1)[range(len(c) - 1), c[1:]].sum())
        for row, c in zip(logits, choices)
    ]


@torch.inference_mode()
def cached_script(name, asked):
    """Computes the shared primer once, each question once, and its choices in one batch."""
    model, tokenizer = load(name)
    start = time.perf_counter()
    prompts = tokenizer([prompt for prompt, _ in asked]).input_ids
    primer = commonprefix([prompt[:-1] for prompt in prompts])
    cache = model(torch.tensor([primer]), logits_to_keep=1).past_key_values
    scores = []
    for prompt, (_, choices) in zip(prompts, asked):
        tokens = tokenizer([f" {choice}" for choice in choices], add_special_tokens=False).input_ids
        sums = score_choices(model, copy.deepcopy(cache), prompt[len(primer) :], tokens)
        scores.append(dict(zip(choices, sums)))
    return time.perf_counter() - start, scores


def beam_search(name, prompts, tokens, beams, batch):
    model, tokenizer = load(name)
    start, replies = time.perf_counter(), []
    for first in range(0, len(prompts), batch):
        inputs = tokenizer(prompts[first : first + batch], padding=True, return_tensors="pt")
        lengths = {"min_new_tokens": tokens, "max_new_tokens": tokens}
        out = model.generate(**inputs, **lengths, num_beams=beams, do_sample=False)
        replies += out[:, -tokens:].tolist()
    return time.perf_counter() - start, replies


def ctranslate2_greedy(name, prompts, tokens, batch):
    import ctranslate2

    tokenizer = hf.AutoTokenizer.from_pretrained(name)
    with tempfile.TemporaryDirectory() as folder:
        converter = ctranslate2.converters.TransformersConverter(name)
        converter.convert(folder, quantization="float32", force=True)
        threads = torch.get_num_threads()
        generator = ctranslate2.Generator(folder, compute_type="float32", intra_threads=threads)
    start = time.perf_counter()
    results = generator.generate_batch(
        [tokenizer.convert_ids_to_tokens(ids) for ids in tokenizer(prompts).input_ids],
        max_batch_size=batch,
        min_length=tokens,
        max_length=tokens,
        include_prompt_in_result=False,
    )
    return time.perf_counter() - start, [result.sequences_ids[0] for result in results]


def needed_flops(name, sequences):
    """Of the matrix products for (prompt, continuation) pairs, with each distinct token once and
    logits only where a token is predicted. A continuation is text or tokens."""
    config, tokenizer = hf.AutoConfig.from_pretrained(name), hf.AutoTokenizer.from_pretrained(name)
    with torch.device("meta"):
        layers = hf.AutoModel.from_config(config).modules()
    kinds = (torch.nn.Linear, hf.pytorch_utils.Conv1D)
    body = sum(layer.weight.numel() for layer in layers if isinstance(layer, kinds))
    nodes, predicting = {}, set()
    for prompt, rest in sequences:
        given, node = tokenizer(prompt).input_ids, None
        tokens = tokenizer(prompt + rest).input_ids if isinstance(rest, str) else given + rest
        for length, token in enumerate(tokens[:-1], 1):
            node = nodes.setdefault((node, token), len(nodes))
            if length >= len(given):
                predicting.add(node)
    return 2 * (len(nodes) * body + len(predicting) * config.vocab_size * config.hidden_size)
