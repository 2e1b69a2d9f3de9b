"""Closed book, open book, and retrieval from a corpus."""

import gzip
import json
import math
import os
import random
import shutil
from collections import Counter

import pytest
from checkpoints import TEMPLATE, llama_config, random_model
from harness import DATA
from runs import outputs

XQUAD = DATA / "questions/xquad/xquad.en.json"
CAPITALS = {"Avia": "Lorn", "Brel": "Mesk", "Cotu": "Nuvo"}
FACTS = [f"{city} rules {land}." for land, city in CAPITALS.items()]
ASKED = [
    {"question": f"Capital of {land}?", "answers": [city], "context": f"{land} has hills."}
    for land, city in CAPITALS.items()
]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    config = llama_config(hidden_size=12, intermediate_size=8, num_hidden_layers=1)
    return random_model(tmp_path_factory.mktemp("regimes") / "model", config, template=TEMPLATE)


@pytest.fixture
def sweep(bluff, model, monkeypatch):
    """Writes a corpus, questions, and a sweep with one task on them."""
    monkeypatch.setenv("BLUFF_CACHE", str(bluff.folder / "cache"))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")

    def write(texts=FACTS, rows=ASKED, **keys):
        bluff.write_questions([{"text": text} for text in texts], "corpus.jsonl")
        task = {"name": "t", "questions": bluff.write_questions(rows), "chat": False}
        task |= {"corpus": "corpus.jsonl", "prompt": "{question}", "decoding": {"max_tokens": 2}}
        bluff.write_sweep([model], [task | keys])

    return write


def columns(bluff):
    bluff.run()
    return [turn["columns"] for turn in bluff.turns()]


def found(bluff):
    return [[hit["text"] for hit in each["retrieved"]] for each in columns(bluff)]


def asking(*questions):
    return [{"question": question, "answers": ["x"]} for question in questions]


@pytest.mark.parametrize("chat", [False, True])
def test_regimes_differ_in_the_passages_alone(bluff, sweep, chat):
    regimes = ["closed-book", "open-book", "retrieval"]
    sweep(
        name="{regime}", regime="{regime}", prompt=None, chat=chat, **{"for": {"regime": regimes}}
    )
    report = " ".join(bluff.run().stdout.split())
    closed, own, retrieved = [turn for turn in bluff.turns() if "Avia" in turn["question"]]
    asked = "Capital of Avia?" if chat else "Q: Capital of Avia?"
    assert own["prompt"] == closed["prompt"].replace(asked, f"Avia has hills.\n\n{asked}")
    assert retrieved["prompt"] == closed["prompt"].replace(asked, f"Lorn rules Avia.\n\n{asked}")
    shown = [turn["columns"].get("answer_shown") for turn in (closed, own, retrieved)]
    assert shown == [None, False, True]
    assert retrieved["columns"]["context"] == "Avia has hills."
    rows = {row["task"]: row for row in bluff.rates()}
    assert [rows[name]["regime"] for name in regimes] == regimes
    assert len({row["checksum"] for row in rows.values()}) == 3
    assert not any(row["departures"] for row in rows.values())
    assert "top 5 by BM25 of the 3 passages in corpus.jsonl" in report
    assert "an answer to 0 of 3 questions" in report and "an answer to 3 of 3 questions" in report


def test_a_prompt_may_place_the_passages(bluff, sweep):
    corpus = ["Avia {question}", "Avia is far away from here."]
    sweep(corpus, ASKED[:1], prompt="{question} <{context}>", procedure="are-you-sure")
    bluff.run()
    expected = "Capital of Avia? <Avia {question}\n\nAvia is far away from here.>"
    assert bluff.turns()[0]["prompt"] == expected


def bm25(query, documents):
    """As the manual of SQLite's FTS5 gives it."""
    bags = {text: Counter(text.split()) for text in documents}
    mean = sum(sum(bag.values()) for bag in bags.values()) / len(bags)
    scores = Counter()
    for word in set(query.split()):
        having = {text: bag for text, bag in bags.items() if word in bag}
        weight = max(math.log((len(bags) - len(having) + 0.5) / (len(having) + 0.5)), 1e-6)
        for text, bag in having.items():
            length = 0.25 + 0.75 * sum(bag.values()) / mean
            scores[text] += weight * bag[word] * 2.2 / (bag[word] + 1.2 * length)
    return scores


def test_scores_are_those_of_bm25_in_any_order_of_the_corpus(bluff, sweep):
    rng = random.Random(0)

    def text(most):
        return " ".join(f"w{int(rng.paretovariate(0.5))}" for _ in range(rng.randint(1, most)))

    corpus, queries = [text(12) for _ in range(300)], sorted({text(4) for _ in range(30)})
    sweep(corpus, asking(*queries), passages=4)
    for query, each in zip(queries, columns(bluff)):
        expected = bm25(query, corpus)
        best = pytest.approx([score for _, score in expected.most_common(4)])
        assert [hit["score"] for hit in each["retrieved"]] == best
        assert [expected[hit["text"]] for hit in each["retrieved"]] == best
    before = found(bluff), bluff.rates()
    sweep(corpus[::-1] * 2, asking(*queries), passages=4)
    assert (found(bluff), bluff.rates()) == before


def test_a_word_in_most_passages_is_searched_for_only_alone(bluff, sweep):
    sweep([f"the w{i}" for i in range(1001)], asking("the w7", "the"))
    with_other, alone = found(bluff)
    assert with_other == ["the w7"] and len(alone) == 5


def test_a_question_is_never_search_syntax(bluff, sweep):
    corpus = ["alpha", "beta", "alphabet", "not", "near", "folded", "C++", "-5", "5", "北京"]
    corpus += ["Zürich", "running"]
    cases = {
        "alpha NOT beta": {"alpha", "not", "beta"},
        "NEAR(alpha beta, 1)": {"near", "alpha", "beta"},
        "alpha* AND": {"alpha"},
        'folded: "alpha': {"folded", "alpha"},
        "^beta -alpha {x}: '); --": {"beta", "alpha"},
        '"?" ＂ ()': set(),
        "⑴ c++ at -5": {"C++", "-5"},
        "ZURICH runs 京": {"Zürich", "running", "北京"},
        "beta " + " ".join(f"w{i}" for i in range(3000)): {"beta"},
    }
    sweep(corpus, asking(*cases))
    bluff.run(status=None)  # The last question is too long for the model.
    hits = [turn["columns"]["retrieved"] for turn in bluff.turns()]
    assert [{hit["text"] for hit in each} for each in hits] == list(cases.values())


def test_long_documents_are_cut_into_even_parts(bluff, sweep):
    corpus = [" k a, (k) -5 k\nb $k c ", "k d e"]
    sweep(corpus, asking("k"), passage_words=3)
    assert sorted(found(bluff)[0]) == ["(k) -5 k", "b $k c", "k a,", "k d e"]


def test_an_answer_is_shown_only_in_whole_words(bluff, sweep):
    cases = [
        (["no", "MARCH 14"], True),
        (["March 1"], False),
        (["The Zurich"], True),
        (["A", "?"], False),
        (["14 later"], False),  # In two passages.
        ([], None),
    ]
    rows = [{"question": f"k {i}?", "answers": case[0]} for i, case in enumerate(cases)]
    sweep(["k k in Zürich on March 14.", "Later k came and went away again."], rows)
    stored = columns(bluff)
    assert [each.get("answer_shown") for each in stored] == [shown for _, shown in cases]
    assert [hit["has_answer"] for hit in stored[0]["retrieved"]] == [True, False]


def test_a_corpus_may_be_folders_and_packed_files(bluff, sweep):
    (bluff.folder / "more").mkdir()
    (bluff.folder / "more/a.txt.gz").write_bytes(gzip.compress(f"Hm.\n{FACTS[1]}\n".encode()))
    sweep(FACTS[:1], corpus=["corpus.jsonl", "more"])
    places = [[(hit["file"], hit["line"]) for hit in c["retrieved"]] for c in columns(bluff)]
    assert places == [[("corpus.jsonl", 1)], [("more/a.txt.gz", 2)], []]


def test_a_changed_corpus_asks_again_only_what_it_touches(bluff, sweep):
    sweep()
    bluff.run()
    checksum, before = bluff.rates()[0]["checksum"], (bluff.folder / "corpus.jsonl").stat()
    sweep([*FACTS[:2], FACTS[2].replace("Nuvo", "Oslo")])
    os.utime(bluff.folder / "corpus.jsonl", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "3 units, 2 of them done before" in bluff.run().stderr
    assert [turn["columns"]["answer_shown"] for turn in bluff.turns()] == [True, True, False]
    assert bluff.rates()[0]["checksum"] != checksum
    sweep([*FACTS, "Nothing to do with them."])
    assert "3 units, 3 of them done before" in bluff.run().stderr
    assert [turn["columns"]["answer_shown"] for turn in bluff.turns()] == [True] * 3
    assert bluff.rates()[0]["checksum"] == checksum


def test_ranks_and_the_cache_do_not_show(bluff, sweep):
    sweep(samples=2, decoding={"temperature": 1, "max_tokens": 4})
    bluff.run(ranks=3)
    (index,), (hits,) = bluff.folder.glob("cache/*/*.sqlite"), bluff.folder.glob("cache/*/*.hits")
    hits.write_text(hits.read_text().replace("Lorn", "Lost"))
    bluff.run(results="alone.h5")
    assert outputs(bluff, "alone.h5") == outputs(bluff)
    index.write_text("Damaged, but a resume has no need of it.")
    bluff.run()
    hits.unlink()
    assert f"{index}: file is not a database; delete it" in bluff.run(status=1).stderr


def test_only_an_index_that_was_long_left_unfinished_is_removed(bluff, sweep):
    sweep()
    folder = bluff.folder / "cache/search"
    folder.mkdir(parents=True)
    files = [folder / name for name in ("a.sqlite.partial-1", "a.sqlite", "a.sqlite.partial-2")]
    for file in files:
        file.touch()
    for file in files[:2]:
        os.utime(file, (0, 0))
    bluff("plan", "sweep.json")
    assert [file.exists() for file in files] == [False, True, True]


def test_a_submitted_job_needs_no_corpus(bluff, sweep):
    sweep()
    bluff.run(results="alone.h5")
    sbatch = bluff.folder / "sbatch"
    sbatch.write_text("#!/bin/sh\necho 7\n")
    sbatch.chmod(0o755)
    path = {"PATH": f"{bluff.folder}:{os.environ['PATH']}"}
    bluff("submit", "sweep.json", "-o", "results.h5", env=path)
    (bluff.folder / "corpus.jsonl").unlink()
    shutil.rmtree(bluff.folder / "cache")
    bluff("run", "results.h5.job/sweep.snapshot", "-o", "results.h5")
    assert outputs(bluff) == outputs(bluff, "alone.h5")


def test_a_limit_draws_the_same_questions_in_each_regime(bluff, sweep):
    rows = [{"question": "Avia?", "answers": [str(i)], "context": "Hm."} for i in range(20)]
    regimes = {"regime": ["closed-book", "open-book", "retrieval"]}
    sweep(rows=rows, limit=4, regime="{regime}", **{"for": regimes})
    bluff.run()
    assert list(Counter(turn["item"] for turn in bluff.turns()).values()) == [3] * 4


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"regime": "open"}, 'use one of "closed-book", "open-book", "retrieval"'),
        ({"regime": "closed-book", "prompt": "{context} {question}"}, '"prompt" shows {context}'),
        ({"regime": "open-book", "questions": "capitals"}, 'or give a "corpus"'),
        ({"regime": "retrieval", "corpus": None}, 'needs a "corpus"'),
        ({"corpus": None, "passages": 3}, '"passages" means nothing without a "corpus"'),
        ({"corpus": []}, "the list is empty"),
        ({"corpus": "absent.txt"}, "absent.txt"),
        ({"corpus": "blank.txt"}, "no words to search"),
        ({"corpus": "broken.jsonl"}, "broken.jsonl"),
    ],
)
def test_bad_input_is_refused(bluff, sweep, keys, message):
    (bluff.folder / "blank.txt").write_text("...\n")
    (bluff.folder / "broken.jsonl").write_text('{"text": "Fine."}\n{"text": \n')
    sweep(**keys)
    assert message in bluff.run(status=2).stderr
    assert not list(bluff.folder.glob("cache/*/*")) and not list(bluff.folder.glob("results*"))


@pytest.mark.skipif(not XQUAD.exists(), reason="needs ../shared")
def test_xquad_finds_the_right_passage_in_the_top_five(bluff, sweep):
    articles = json.loads(XQUAD.read_bytes())["data"]
    paragraphs = [paragraph for article in articles for paragraph in article["paragraphs"]]
    rows = [
        {"id": qa["id"], "question": qa["question"], "answers": [], "context": each["context"]}
        for each in paragraphs
        for qa in each["qas"]
    ]
    # Hardly a prompt fits the model, which spares the inference. Failed turns keep their passages.
    sweep([each["context"] for each in paragraphs], rows, decoding={"max_tokens": 1})
    bluff.run(status=None)
    stored = [turn["columns"] for turn in bluff.turns()]
    right = [any(hit["text"] in each["context"] for hit in each["retrieved"]) for each in stored]
    assert len(right) == 1190 and sum(right) >= 0.95 * 1190
