"""The engine's tokenizer against transformers' AutoTokenizer."""

import json
import random
import re
import shutil
import subprocess
import unicodedata
from pathlib import Path

import pytest
import sentencepiece
from huggingface_hub import hf_hub_download, snapshot_download
from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers, trainers
from tokenizers import pre_tokenizers as pre
from tokenizers import processors as post
from transformers import AutoTokenizer

REAL = [
    "openai-community/gpt2",
    "HuggingFaceTB/SmolLM2-135M",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "EleutherAI/pythia-70m",
    "google/flan-t5-small",
    "google-t5/t5-small",
]
LLAMA3 = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
WORDS = (  # noqa: SIM905
    "the The capital of France is Paris Q: A: don't I'LL we'Ve 'S 'ſ 'ß 'ﬅ 'Re 'd 'M ’s '' naïve "
    "Straße İstanbul Москва Ελλάδα 東京 こんにちは 한국어 العربية עברית हिन्दी ไทย Việt Ꭰꭰ ǅ ﬁ Å "
    "😀 👩‍👩‍👧 🇫🇷 ❤️ 🫨 0 12 345 2024 3.14 1,000,000 ½ ² Ⅷ ٣٤ １２ x+=1; f(a,b) {} -> /* #include _ "
    "https://example.org/a?b=c ... !!! — Ġ Ċ Ⓐ 🅐 ‿ \u200d e\u0301 a\u0323\u0307 a\u0307\u0323 "
    "\u1100\u1161\u11a8 \uac00\u11a7 \u0958 \u0344 \u0b47\u0b3e \U00011935\U00011930 \U00031350"
).split(" ")
SPACES = [*" \t\n\r\v\f\x1c\x1f\x85\xa0\u1680\u180e\u2003\u200b\u2028\u202f\u3000\ufeff", "\r\n"]
MARKERS = (  # noqa: SIM905
    "<|endoftext|> <|im_start|> <|im_end|> <repo_name> <s> </s> <l> <r> <both> <new> <img> "
    "<x> <x><y> <y>z cat cats café cafe\u0301 o\u0308l öl <unk> <pad> <mask> <bos> <extra_id_0> "
    "<|padding|> __end__ ▁ ▁▁ <0x41> ™© n't"
).split()
RANGES = [(1, 0x80), (0x80, 0x300), (0x300, 0x370), (0x370, 0x3400), (0xE000, 0x32400)]


def fragment(rng):
    kind = rng.random()
    if kind < 0.4:
        return rng.choice(["", " "]) + rng.choice(WORDS)
    if kind < 0.65:
        return rng.choice([" ", "\n", rng.choice(SPACES)]) * rng.choice([1, 1, 2, 3, 9])
    if kind < 0.75:
        return rng.choice(MARKERS)
    if kind < 0.8:
        marker = rng.choice(MARKERS)
        return rng.choice([marker[1:], marker[:-1], marker.upper()])
    bounds = rng.choice(RANGES)
    return "".join(chr(rng.randrange(*bounds)) for _ in range(rng.randint(1, 4)))


def varied(count, seed):
    rng = random.Random(seed)
    return ["".join(fragment(rng) for _ in range(rng.randrange(16))) for _ in range(count)]


@pytest.fixture(scope="module")
def run(build):
    def run(folder, *arguments, texts=()):
        data = b"".join(text.encode(errors="surrogateescape") + b"\0" for text in texts)
        command = [build / "tests/tools_engine_tokenize", folder, *arguments]
        return subprocess.run(command, input=data, capture_output=True, timeout=120)

    return run


@pytest.fixture(scope="module")
def encode(run):
    def encode(folder, texts, mode="ids"):
        done = run(folder, mode, texts=texts)
        assert done.returncode == 0, done.stderr
        return [[int(id) for id in line.split()] for line in done.stdout.splitlines()]

    return encode


@pytest.fixture(scope="module")
def compare(run, encode):
    """Checks ids and special tokens against transformers, and gives each id's bytes."""

    def compare(folder, texts):
        peer = AutoTokenizer.from_pretrained(folder)
        wanted = peer(texts, add_special_tokens=False).input_ids
        got = encode(folder, texts)
        assert len(got) == len(texts)
        assert [(t[:200], a[:50], b[:50]) for t, a, b in zip(texts, got, wanted) if a != b][
            :3
        ] == []
        assert encode(folder, ["Hello"], "whole") == [peer.encode("Hello")]
        lines = run(folder, "decoded", texts=texts).stdout.decode().splitlines()
        decoded = [bytes.fromhex(line).decode(errors="replace") for line in lines]
        pairs = zip(decoded, peer.decode(got, skip_special_tokens=True), strict=True)
        # transformers garbles these two added tokens, by reading their Latin-1 letters as bytes.
        assert [(a, b) for a, b in pairs if a != b and not re.search("café|öl", a)][:3] == []

        lines = run(folder, "vocab", str(len(peer) + 1)).stdout.decode().splitlines()
        assert lines[0] == lines[-1] == "0 "
        skipped = [id for id in peer.added_tokens_decoder if not peer.decode([id], True)]
        assert [id for id, line in enumerate(lines[1:]) if line[0] == "1"] == sorted(skipped)
        return peer, got, [bytes.fromhex(line[2:]) for line in lines[1:]]

    return compare


def download(name):
    return Path(snapshot_download(name, allow_patterns=["*.json"], ignore_patterns=["*/*"]))


@pytest.mark.parametrize("name", REAL)
def test_real_models(compare, name):
    texts = varied(5000, seed=1)
    peer, got, bytes_of = compare(download(name), texts)
    if "t5" in name:
        return
    spelled = [b"".join(bytes_of[id] for id in ids) for ids in got]
    assert [text.decode(errors="replace") for text in spelled] == peer.decode(got)
    if name.endswith("gpt2"):
        assert spelled == [text.encode() for text in texts]


@pytest.fixture(scope="module")
def trained():
    """A model trained without word boundaries, so that a misplaced one changes the ids."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre.ByteLevel(add_prefix_space=False, use_regex=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(vocab_size=2000, initial_alphabet=pre.ByteLevel.alphabet())
    # Without "<", markers stay out of the vocabulary and get the ids from 2000.
    tokenizer.train_from_iterator([text.replace("<", "") for text in varied(2000, 2)], trainer)
    tokenizer.add_special_tokens(["<s>", "</s>"])
    return tokenizer.to_str()


@pytest.fixture
def save(trained, tmp_path):
    """Writes the trained tokenizer with other steps, an edit to its JSON, and files beside it."""

    def save(added=(), edit=None, files=None, **steps):
        tokenizer = Tokenizer.from_str(trained)
        for name, step in steps.items():
            setattr(tokenizer, name, step)
        tokenizer.add_tokens(list(added))
        content = json.loads(tokenizer.to_str())
        if edit:
            edit(content)
        every = {"tokenizer": content, "config": {"model_type": "llama"}, **(files or {})}
        write_json(tmp_path, every)
        return tmp_path

    return save


def then_bytes(*steps, space=False, regex=False):
    return pre.Sequence([*steps, pre.ByteLevel(add_prefix_space=space, use_regex=regex)])


def split(pattern):
    return then_bytes(pre.Split(Regex(pattern), "isolated"))


def template(single):
    return post.TemplateProcessing(single=single, special_tokens=[("<s>", 2000), ("</s>", 2001)])


def in_model(**values):
    return lambda file: file["model"].update(values)


def merges_as_strings(file):
    file["model"]["merges"] = [" ".join(pair) for pair in file["model"]["merges"]]


def ignore_merges(file):
    file["model"].update(ignore_merges=True, merges=file["model"]["merges"][:200])


def shuffle_and_repeat_merges(file):
    file["model"]["merges"] = random.Random(3).choices(file["model"]["merges"], k=4000)


def cut_and_pad(file):
    tokenizer = Tokenizer.from_str(json.dumps(file))
    tokenizer.enable_truncation(4)
    tokenizer.enable_padding(length=64, pad_id=2001, pad_token="</s>")
    file.update(json.loads(tokenizer.to_str()))


def configured(model_type="llama", **config):
    return {"config": {"model_type": model_type}, "tokenizer_config": config}


ADDED = [
    AddedToken("<l>", lstrip=True, normalized=False),
    AddedToken("<r>", rstrip=True, special=True),
    AddedToken("<both>", lstrip=True, rstrip=True),
    AddedToken("cat", single_word=True),
    AddedToken("cafe\u0301", normalized=True),
    AddedToken("o\u0308l", normalized=False),
    *map(AddedToken, ["<x>", "<x><y>", "<y>z", "   ", "the"]),
]
DECODER = {
    "2002": {"content": "<l>", "rstrip": True, "normalized": False, "special": True},
    "2001": {"content": "</s>", "lstrip": True, "normalized": False, "special": True},
    "2000": {"content": "<s>", "normalized": True, "special": False},
}
NAMED = {
    "eos_token": "<both>",
    "pad_token": "<new>",
    "image_token": "<img>",
    "additional_special_tokens": ["<l>", "<|im_end|>"],
}
RICH = {
    "added": ADDED,
    "edit": ignore_merges,
    "normalizer": normalizers.NFC(),
    "pre_tokenizer": then_bytes(pre.Digits(True), regex=True),
    "post_processor": template("<s> $A"),
}
VARIANTS = {
    "whole text": {},
    "merges as strings": {"edit": merges_as_strings},
    "merges in any order": {"edit": shuffle_and_repeat_merges},
    "truncation and padding": {"edit": cut_and_pad},
    "prefix space": {"pre_tokenizer": pre.ByteLevel(add_prefix_space=True), "added": ADDED},
    "single digits": {"pre_tokenizer": then_bytes(pre.Digits(True), regex=True)},
    "runs of digits": {"pre_tokenizer": then_bytes(pre.Digits(False), space=True)},
    "empty matches": {"pre_tokenizer": split(r"\p{N}*|\P{L}")},
    "only matches": {"pre_tokenizer": then_bytes(pre.Split(Regex(r"\p{L}+"), "removed", True))},
    "olmo 2": {
        "pre_tokenizer": then_bytes(pre.Split(Regex(LLAMA3), "removed", invert=True)),
        "files": configured("olmo2", tokenizer_class="GPT2Tokenizer"),
    },
    "blenderbot": {
        "post_processor": post.RobertaProcessing(("</s>", 2001), ("<s>", 2000)),
        "files": configured("blenderbot"),
    },
    "llama 3": {
        "pre_tokenizer": split(LLAMA3),
        "edit": ignore_merges,
        "post_processor": post.Sequence([post.ByteLevel(), template("<s> $A")]),
        "files": configured(tokenizer_class="PreTrainedTokenizerFast", add_bos_token=False),
    },
    "nfc": {"normalizer": normalizers.Sequence([normalizers.NFC()]), "added": ADDED},
    "options that do nothing": {
        "files": configured(add_bos_token=True, bos_token="<s>", add_prefix_space=True)
    },
    "old special tokens map": {
        **RICH,
        "files": {
            **configured("gpt2", pad_token="<img>", unk_token=None),
            "special_tokens_map": {
                "pad_token": {"content": "<new>", "lstrip": True},
                "additional_special_tokens": ["<|im_end|>"],
            },
        },
    },
    **{
        f"{model} {name} {', '.join(config)}": {
            **RICH,
            "files": configured(model, tokenizer_class=name, **config, **NAMED),
        }
        for model, name, config in [
            ("gpt2", None, {}),
            ("gpt2", "PreTrainedTokenizerFast", {}),
            ("llama", "GPT2TokenizerFast", {"add_prefix_space": True}),
            ("llama", "GPT2Tokenizer", {"added_tokens_decoder": DECODER}),
            ("llama", "LlamaTokenizerFast", {"added_tokens_decoder": DECODER}),
            ("llama", None, {"extra_special_tokens": {"other_token": "<repo_name>"}}),
            ("llama", "Qwen2Tokenizer", {"extra_special_tokens": ["<r>"]}),
            ("gpt_neox", None, {"add_bos_token": True}),
            ("olmo", "GPTNeoXTokenizerFast", {"added_tokens_decoder": DECODER}),
            ("opt", None, {}),
            ("mistral", "GPT2Tokenizer", {}),
            ("qwen2", "LlamaTokenizerFast", {"add_prefix_space": True}),
            ("qwen3", None, {"added_tokens_decoder": DECODER}),
        ]
    },
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_options(compare, save, variant):
    compare(save(**VARIANTS[variant]), varied(1000, seed=4))


@pytest.mark.parametrize("step", [pre.Split(Regex(r"a\p{L}|1\p{N}|-\s"), "isolated"), pre.Digits()])
def test_letters_numbers_and_spaces_of_all_unicode(compare, save, step):
    """A cut shows as the space that is added after it."""
    steps = then_bytes(step, space=True)
    codes = [*range(1, 0x3500), *range(0xA000, 0xAC00), *range(0xE000, 0x20000)]
    codes += range(0x20000, 0x33500, 16)
    texts = [f"a{c}.1{c}.-{c}." for c in map(chr, codes)]
    joined = ["".join(texts[i : i + 50]) for i in range(0, len(texts), 50)]
    compare(save(pre_tokenizer=steps, edit=in_model(merges=[])), joined)


def test_nfc_of_every_mark_and_composition(compare, save):
    every = [chr(code) for code in range(0x80, 0x30000)]
    marks = [f"a{c}\u0334\u0301" for c in every if unicodedata.combining(c)]
    composed = [c for c in every if unicodedata.decomposition(c)[:1] not in ("", "<")]
    composed += every[0xAC00:0xAD00]
    texts = marks + composed + [unicodedata.normalize("NFD", c) for c in composed]
    compare(save(normalizer=normalizers.NFC()), texts)


def test_long_runs(compare, encode, save):
    folder = save(pre_tokenizer=split(LLAMA3), normalizer=normalizers.NFC())
    runs = ["a", " ", "\n ", "1", "e\u0301", "\u0301\u0323"]
    _, _, bytes_of = compare(folder, [run * 5000 + "x" for run in runs])
    texts = [run * 1_000_000 + "x" for run in runs[:3]] + ["\u0301\u0323" * 250_000]
    wanted = texts[:3] + ["\u0323" * 250_000 + "\u0301" * 250_000]
    for text, ids in zip(wanted, encode(folder, texts)):
        assert b"".join(bytes_of[id] for id in ids) == text.encode()


def test_prefix_comes_once_and_nothing_follows(encode, save):
    folder = save(post_processor=template("<s> $A </s>"))
    [word] = encode(folder, ["the"])
    got = encode(folder, ["the", "<s>the", "", "<s>", "the<s>", "the"], "prefixed")
    assert got == [[2000, *word], [2000, *word], [2000], [2000], [2000, *word, 2000], [2000, *word]]


@pytest.fixture(scope="module")
def pieces():
    """A SentencePiece-style vocabulary and merges, whose rarer characters need byte tokens."""
    tokenizer = Tokenizer(models.BPE())
    named = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]
    trainer = trainers.BpeTrainer(vocab_size=2000, limit_alphabet=200, special_tokens=named)
    texts = [text.replace("<", "").replace(" ", "▁") for text in varied(2000, 2)]
    tokenizer.train_from_iterator(texts, trainer)
    return json.loads(tokenizer.to_str())["model"]


def write_json(folder, files):
    for name, value in files.items():
        (folder / f"{name}.json").write_text(json.dumps(value))


UNDO = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
MARKED = [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
OLD_STEPS = {"normalizer": normalizers.Sequence(MARKED)}
PIECES = {
    "llama 2": (OLD_STEPS, configured(tokenizer_class="LlamaTokenizer")),
    "llama legacy": (OLD_STEPS, configured(tokenizer_class="LlamaTokenizerFast", legacy=True)),
    "llama unspaced": ({}, configured(tokenizer_class="LlamaTokenizer", add_prefix_space=False)),
    "old mistral": (OLD_STEPS, configured("mistral", tokenizer_class="LlamaTokenizer")),
    "mistral": (
        {"pre_tokenizer": pre.Metaspace(prepend_scheme="first", split=False)},
        configured("mistral", legacy=True, clean_up_tokenization_spaces=True),
    ),
    "split": ({"pre_tokenizer": pre.Metaspace(), "decoder": decoders.Sequence(UNDO)}, configured()),
    "gemma 2": ({}, configured("gemma2")),
    "gemma 3": (OLD_STEPS, configured("gemma3_text", tokenizer_class="GemmaTokenizerFast")),
}


@pytest.mark.parametrize("lacks_a_byte", [False, True])
@pytest.mark.parametrize("variant", PIECES)
def test_sentencepiece_style(compare, pieces, tmp_path, variant, lacks_a_byte):
    steps, files = PIECES[variant]
    vocab = dict(pieces["vocab"])
    if lacks_a_byte:
        vocab["<unused>"] = vocab.pop("<0xF0>")
    options = {"unk_token": "<unk>", "byte_fallback": True, "fuse_unk": variant != "split"}
    tokenizer = Tokenizer(models.BPE(vocab, list(map(tuple, pieces["merges"])), **options))
    tokenizer.decoder = decoders.Sequence([*UNDO, decoders.Strip(" ", 1)])
    tokenizer.post_processor = post.TemplateProcessing("<s> $A", special_tokens=[("<s>", 1)])
    for name, step in steps.items():
        setattr(tokenizer, name, step)
    tokenizer.add_special_tokens(["<unk>", "<s>", "</s>"])
    tokenizer.add_tokens([AddedToken("<new>"), AddedToken("▁▁", normalized=False), *ADDED[:2]])
    write_json(tmp_path, {"tokenizer": json.loads(tokenizer.to_str()), **files})
    compare(tmp_path, varied(1000, seed=5))


def test_t5_on_all_unicode_and_with_clean_up(compare, tmp_path):
    shutil.copy(download("google/flan-t5-small") / "tokenizer.json", tmp_path)
    write_json(tmp_path, configured("t5", clean_up_tokenization_spaces=True, extra_ids=102))
    codes = [*range(1, 0x3500), *range(0xF900, 0x10000), *range(0x1D400, 0x1D800)]
    texts = [f"{c} a{c}{c}" for c in map(chr, codes)]
    joined = ["".join(texts[i : i + 50]) for i in range(0, len(texts), 50)]
    compare(tmp_path, [*joined, *varied(1000, seed=6), "a . b ' c <extra_id_101> 's"])


def saved_token(content, **options):
    return {"content": content, "normalized": True, **options}


VOCAB_FILES = {
    "gpt2": {"config": {"model_type": "gpt2"}},
    "opt": {
        **configured("opt", add_bos_token=True, bos_token=saved_token("<s>", __type="AddedToken")),
        "special_tokens_map": {"bos_token": saved_token("</s>"), "pad_token": "<pad>"},
    },
    "dialogpt": configured("gpt2", add_bos_token=False, clean_up_tokenization_spaces=True),
    "gpt_neox": configured("gpt_neox", add_bos_token=True, add_eos_token=True),
    "qwen2": configured("qwen2"),
    "blenderbot": configured("blenderbot"),
    "added_tokens.json": {
        **configured("blenderbot", additional_special_tokens=["<img>"]),
        "added_tokens": {"<mask>": 2001, "<new>": 2000, "<img>": 2002},
    },
}


def write_vocab(folder, vocab, merges):
    write_json(folder, {"vocab": vocab})
    lines = ["#version: 0.2", *map(" ".join, merges), ""]
    (folder / "merges.txt").write_text("\n".join(lines), encoding="utf-8")


@pytest.mark.parametrize("variant", VOCAB_FILES)
def test_vocab_and_merges(compare, trained, tmp_path, variant):
    model = json.loads(trained)["model"]
    write_vocab(tmp_path, model["vocab"], model["merges"])
    write_json(tmp_path, VOCAB_FILES[variant])
    compare(tmp_path, varied(1000, seed=7))


@pytest.mark.parametrize("lost", [1, 500])
def test_merges_that_were_cut_short_are_refused(run, trained, tmp_path, lost):
    model = json.loads(trained)["model"]
    write_vocab(tmp_path, model["vocab"], model["merges"][:-lost])
    write_json(tmp_path, VOCAB_FILES["gpt2"])
    assert b"merges.txt is cut short" in run(tmp_path, "ids").stderr


def test_empty_merges_are_refused(run, tmp_path):
    write_json(tmp_path, {"vocab": {"a": 0}, **VOCAB_FILES["gpt2"]})
    (tmp_path / "merges.txt").touch()
    assert b"merges.txt is empty" in run(tmp_path, "ids").stderr


@pytest.mark.parametrize("cleans_up", [False, True])
def test_blenderbot_small(compare, tmp_path, cleans_up):
    tokenizer = Tokenizer(models.BPE())
    trainer = trainers.BpeTrainer(vocab_size=1500, limit_alphabet=200, end_of_word_suffix="</w>")
    words = " ".join([*varied(2000, 2), *["__newln__ aaaa"] * 99]).lower().replace("<", "").split()
    tokenizer.train_from_iterator(words, trainer)
    model = json.loads(tokenizer.to_str())["model"]
    inner = [name + "@@" for name in sorted(model["vocab"]) if not name.endswith("</w>")]
    last = sorted(name.removesuffix("</w>") for name in model["vocab"])
    names = dict.fromkeys(["__null__", "__start__", "__end__", "__unk__", *inner[::2], *last])
    write_vocab(tmp_path, {name: id for id, name in enumerate(names)}, model["merges"])
    write_json(tmp_path, configured("blenderbot-small", clean_up_tokenization_spaces=cleans_up))
    texts = [*varied(1500, seed=8), "it's (A).b!\n\nx'\ny aaaaa ΟΔΟΣ Σ"]
    # Each ends with a whole word: transformers would keep the "@@" of a last piece.
    compare(tmp_path, [text + " a" for text in texts])


def test_t5_with_only_spiece_model(compare, encode, tmp_path):
    name = "google/flan-t5-small"
    for file in "spiece.model", "config.json", "tokenizer_config.json", "special_tokens_map.json":
        shutil.copy(hf_hub_download(name, file), tmp_path)
    texts = varied(1000, seed=9)
    assert compare(tmp_path, texts)[1] == encode(download(name), texts)


def train_sentencepiece(path, **options):
    with path.open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(
                [text for text in varied(4000, 2) if max(text, default="") < "\u3400"]
            ),
            model_writer=file,
            character_coverage=0.98,
            num_threads=1,
            minloglevel=2,
            control_symbols=["<img>"],
            user_defined_symbols=["<x>", "cats"],
            **options,
        )


LLAMA_PIECES = {
    "vocab_size": 1500,
    "model_type": "bpe",
    "byte_fallback": True,
    "normalization_rule_name": "identity",
}
T5_PIECES = {"vocab_size": 1200, "pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}
LLAMA_CLASS = {"tokenizer_class": "LlamaTokenizer", "add_bos_token": True}
SENTENCEPIECE_FILES = {
    "llama": configured(**LLAMA_CLASS),
    "llama with added_tokens.json": {
        **configured(**LLAMA_CLASS, legacy=True),
        "special_tokens_map": {"eos_token": saved_token("</s>", rstrip=True), "pad_token": "<pad>"},
        "added_tokens": {"<pad>": 1500, "<new>": 1501},
    },
    "llama with added_tokens_decoder": configured(
        **LLAMA_CLASS,
        added_tokens_decoder={"2": saved_token("</s>", rstrip=True), "1500": saved_token("<new>")},
    ),
    "t5": {"config": {"model_type": "t5"}},
    "t5 with fewer sentinels": configured("t5", extra_ids=3),
}


@pytest.mark.parametrize("variant", SENTENCEPIECE_FILES)
def test_sentencepiece_models(compare, tmp_path, variant):
    if variant.startswith("t5"):
        train_sentencepiece(tmp_path / "spiece.model", **T5_PIECES)
    else:
        train_sentencepiece(tmp_path / "tokenizer.model", **LLAMA_PIECES)
    write_json(tmp_path, SENTENCEPIECE_FILES[variant])
    compare(tmp_path, varied(1000, seed=10))


def test_a_sentencepiece_model_of_another_kind_or_cut_short_is_refused(run, tmp_path):
    path = tmp_path / "spiece.model"
    train_sentencepiece(path, **LLAMA_PIECES)
    write_json(tmp_path, SENTENCEPIECE_FILES["t5"])
    assert b"T5Tokenizer with this spiece.model" in run(tmp_path, "ids").stderr
    whole = path.read_bytes()
    for size in [*range(40), len(whole) - 1]:
        path.write_bytes(whole[:size])
        assert b"not a whole SentencePiece model" in run(tmp_path, "ids").stderr


def drop_a_byte(file):
    file["model"]["vocab"]["<unk>"] = file["model"]["vocab"].pop("ÿ")
    file["model"]["unk_token"] = "<unk>"


REFUSED = {
    "Unigram": {"model": models.Unigram([("a", 0.0)])},
    "WordPiece": {"model": models.WordPiece({"a": 0})},
    "byte_fallback": {"edit": in_model(byte_fallback=True)},
    "dropout": {"edit": in_model(dropout=0.1)},
    "end_of_word_suffix": {"edit": in_model(end_of_word_suffix="</w>")},
    "continuing_subword_prefix": {"edit": in_model(continuing_subword_prefix="##")},
    "unk_token": {"edit": drop_a_byte},
    "merges[1]": {"edit": in_model(merges=["t h", "no such"])},
    '"b" is repeated or has a bad id': {"edit": in_model(vocab={"a": 0, "b": 0})},
    "has id 3000": {"edit": lambda file: file["added_tokens"][1].update(id=3000)},
    "over 256 bytes": {"added": ["x" * 257]},
    "NFKC": {"normalizer": normalizers.Sequence([normalizers.NFC(), normalizers.NFKC()])},
    "does not undo": {"pre_tokenizer": pre.Metaspace()},
    "another replacement": {"pre_tokenizer": pre.Metaspace("_")},
    "Prepend": {"normalizer": normalizers.Prepend("x")},
    "charsmap is damaged": {
        "edit": lambda file: file.update(
            normalizer={"type": "Precompiled", "precompiled_charsmap": "/////wAA"}
        )
    },
    "after ByteLevel": {"pre_tokenizer": pre.Sequence([pre.ByteLevel(), pre.Digits()])},
    "over 16 steps": {"pre_tokenizer": then_bytes(*[pre.Digits()] * 16)},
    "Removed": {"pre_tokenizer": then_bytes(pre.Split(Regex("a"), "removed"))},
    "invert": {"pre_tokenizer": then_bytes(pre.Split(Regex("a"), "isolated", invert=True))},
    "without a Regex": {"pre_tokenizer": then_bytes(pre.Split("a", "isolated"))},
    **{
        f'"{syntax}': {"pre_tokenizer": split(before + syntax)}
        for before, syntax in [
            ("", r"\p{Han}"),
            ("", r"\w"),
            ("a", "$"),
            ("a", "{1,3}+"),
            ("[a", "[b]]"),
            ("[a", r"\S]"),
            ("", "(?m:.)"),
        ]
    },
    "BertProcessing": {"post_processor": post.BertProcessing(("</s>", 1), ("<s>", 0))},
    "second Template": {"post_processor": post.Sequence([template("<s> $A")] * 2)},
    "decoder: Fuse": {"decoder": decoders.Fuse()},
    "BloomTokenizer": {"files": configured(tokenizer_class="BloomTokenizer")},
    "falcon": {"files": configured("falcon")},
    "split_special_tokens": {"files": configured(split_special_tokens=True)},
    "added_tokens.json": {"files": {"added_tokens": {"<new>": 2002}}},
    "must hold a JSON object": {"files": {"tokenizer_config": []}},
}


@pytest.mark.parametrize("cause", REFUSED)
def test_refusals(run, save, cause):
    folder = save(**REFUSED[cause])
    done = run(folder, "ids")
    assert done.returncode == 2
    assert str(folder) in done.stderr.decode()
    assert cause in done.stderr.decode().replace(str(folder), "")


@pytest.mark.parametrize(
    ("cause", "unit", "count"),
    [("not UTF-8", "\udcff", 1), ("16 MiB", "b", 2**24 + 1), ("cannot split", "a", 60)],
)
def test_refused_texts(run, save, cause, unit, count):
    done = run(save(pre_tokenizer=split("(?:a|aa)+[xy]")), "ids", texts=[unit * count])
    assert done.returncode == 2
    assert cause in done.stderr.decode()


def test_single_word_and_stripping_beside_every_character(compare, save):
    """After Unicode 3.2 only a few are tried, since GLib may lack the newer marks."""
    codes = [*range(1, 0x3500), *range(0xF900, 0x12000)]
    known = [c for c in map(chr, codes) if unicodedata.ucd_3_2_0.category(c) != "Cn"]
    known += "\u1c89\U00013e55\U00031350🄰🅉🅊🅐🆉"
    compare(save(added=ADDED), [f"{c}cat.cat{c}<both>{c}" for c in known])
