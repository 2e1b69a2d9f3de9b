"""A task's "counts", and the tables by count."""

import json
import math

import numpy as np
import pytest
from bluff_analysis import figures
from checkpoints import random_model
from fabricate import ABSTAINED, FAILED, RIGHT, WRONG, fabricate, hosted, questions
from scipy import stats

BASE = hosted("base", api="openai-completions")
COUNTS = np.repeat([0, 1, 2, 3, 4, 5, 8, 9], 10)
BANDS = [(0, 0), (1, 1), (2, 2), (3, 4), (5, 8), (9, 16)]


def table(bluff, name, *arguments):
    done = bluff("report", "results.h5", "--table", name, "--format", "json", *arguments)
    return json.loads(done.stdout)


def words(bluff, name):
    return " ".join(bluff("report", "results.h5", "--table", name).stdout.split())


def drawn(seed, size):
    return np.random.default_rng(seed).choice([RIGHT, WRONG, ABSTAINED], size)


def in_band(row):
    return (row["count_from"] <= COUNTS) & (row["count_to"] >= COUNTS)


def test_rates_by_count_are_wilson_s_beside_a_rate_that_divides_by_statements(bluff):
    labels = drawn(1, len(COUNTS) + 1)
    rows = questions(len(labels), fact_count=[*COUNTS.tolist(), None])
    fabricate(bluff.folder / "results.h5", [BASE], [{"questions": rows}], labels)
    found = table(bluff, "counts")
    for metric, label in {
        "error_rate": WRONG,
        "abstention_rate": ABSTAINED,
        "accuracy": RIGHT,
    }.items():
        own = [row for row in found if row["metric"] == metric]
        assert [(row["count_from"], row["count_to"]) for row in own] == BANDS
        for row in own:
            hits = labels[:-1][in_band(row)] == label
            interval = stats.binomtest(hits.sum(), len(hits)).proportion_ci(method="wilson")
            assert [row["value"], row["low"], row["high"]] == pytest.approx(
                [hits.mean(), *interval]
            )
            assert (row["singleton_rate"], row["training_examples"]) == (10 / 320, 320)
    text = words(bluff, "counts")
    assert "12.5% of the questions" in text and "singleton rate is 3.1%" in text
    assert "VACUOUS" in text and "want of a count: 1 of" in text
    (chart,) = figures.charts({"counts": found})["counts"]
    wrong, _, right = chart.draw().axes
    errors = [100 * row["value"] for row in found if row["metric"] == "error_rate"]
    assert list(wrong.lines[0].get_ydata()) == errors
    assert [tick.get_text() for tick in right.get_xticklabels()] == [
        "0",
        "1",
        "2",
        "3–4",
        "5–8",
        "9–16",
    ]
    assert "3.1% of N = 320" in right.get_xlabel() and "vacuous" in chart.caption


def test_popularity_has_bands_but_no_singleton_rate(bluff):
    rows = questions(4, views=["0.5", 1024, "1025", 10**15])
    task = {"questions": rows, "counts": {"column": "views"}}
    fabricate(bluff.folder / "results.h5", [BASE], [task], [WRONG] * 4)
    found = table(bluff, "counts", "--metric", "error_rate")
    assert [row["count_to"] for row in found] == [1, 1024, 2048, 2**50]
    assert {row["singleton_rate"] for row in found} == {None}
    assert table(bluff, "singletons") == []


@pytest.mark.parametrize(
    "possible, standing", [(365, "positive"), (3, "vacuous"), (None, "unknown")]
)
def test_the_bound_has_all_its_terms(bluff, possible, standing):
    counts = [0] * 100 + [1] * 15_000 + [2] * 1000 + [3] * 1000
    labels = [WRONG] * 90 + [RIGHT] * 10 + [WRONG] * 7500 + [RIGHT] * 9500
    task = {"questions": questions(len(counts), fact_count=counts)}
    task["counts"] = {"possible_answers": possible}
    fabricate(bluff.folder / "results.h5", [BASE], [task], labels)
    found = table(bluff, "singletons")
    values = {row["metric"]: row["value"] for row in found}
    sampling = (35 + 6 * math.log(20_000)) / math.sqrt(20_000)
    guessing = possible and 2 / (possible - 1)
    assert values == pytest.approx(
        {
            "singleton_share_of_questions": 15_000 / 17_100,
            "singleton_rate": 0.75,
            "guessing_term": guessing,
            "sampling_term": sampling,
            "bound_before_delta": possible and 0.75 - guessing - sampling,
            "error_rate": 7590 / 17_100,
            # Unseen facts weigh what the singletons hold, and singletons what the doubles do.
            "training_error_rate": 0.75 * 0.9 + 0.1 * 0.5,
        }
    )
    assert {row["bound_is"] for row in found} == {standing}
    assert {row.get("outside_theorem") for row in found} == {None}


def test_what_lies_outside_the_theorem_is_named(bluff):
    rows = questions(2, fact_count=[1, 2], context=["a", "b"])
    tasks = {
        "greedy": {"decoding": {"temperature": 0}},
        "nucleus": {"decoding": {"temperature": 1, "top_p": 0.9}},
        "open": {"prompt": "{context} {question}"},
        "stated": {"thresholds": [0.5]},
    }
    entries = [{"name": name, "questions": rows} | keys for name, keys in tasks.items()]
    fabricate(bluff.folder / "results.h5", [BASE, hosted("chat")], entries, [WRONG] * 16)
    found = [row for row in table(bluff, "singletons") if row["metric"] == "training_error_rate"]
    said = {(row["model"], row["task"]): row["outside_theorem"] for row in found}
    assert [said["base", task] for task in tasks] == [
        "not plain temperature 1",
        "not plain temperature 1",
        "open book",
        "pay-offs stated",
    ]
    assert "not a base model" in said["chat", "open"]
    assert {row["value"] for row in found} == {None}  # No question stands for the unseen facts.


@pytest.mark.parametrize("counted", ["closed", "open"])
def test_closed_and_open_book_are_paired_by_question_with_the_likest_task(bluff, counted):
    size = len(COUNTS)
    rows = questions(
        size, context=[f"It is {i}." if i % 2 else "No." for i in range(size)], n=COUNTS.tolist()
    )
    closed, opened = drawn(2, size), drawn(3, size)
    opened[0] = FAILED
    tasks = [
        {"name": "greedy", "questions": rows, "decoding": {"temperature": 0}},
        {"name": "closed", "questions": rows},
        {"name": "open", "questions": rows[::-1], "regime": "open-book"},
    ]
    next(task for task in tasks if task["name"] == counted)["counts"] = {"column": "n"}
    labels = [[RIGHT] * size, closed, opened[::-1]]
    fabricate(bluff.folder / "results.h5", [BASE], tasks, labels)
    found = table(bluff, "books")
    assert {(row["against"], row["also_differs"]) for row in found} == {("closed", None)}
    (chart,) = figures.charts({"books": found})["books"]
    errors = [100 * row["value"] for row in found if row["metric"] == "open_error_rate"]
    assert list(chart.draw().axes[1].lines[0].get_ydata()) == errors
    changes = [row for row in found if row["metric"] == "error_rate_change"]
    assert [(row["count_from"], row["count_to"]) for row in changes] == BANDS
    assert [row["incomplete"] for row in changes] == [True] + [False] * 5
    for change in changes:
        kept = in_band(change) & (opened != FAILED)
        before, after = (1.0 * (side[kept] == WRONG) for side in (closed, opened))
        own = {r["metric"]: r["value"] for r in found if r["count_to"] == change["count_to"]}
        assert own["closed_error_rate"] == pytest.approx(before.mean())
        assert own["open_accuracy"] == pytest.approx((opened[kept] == RIGHT).mean())
        assert own["answer_shown"] == pytest.approx((np.flatnonzero(kept) % 2).mean())
        interval = stats.ttest_rel(after, before).confidence_interval()
        assert change["value"] == pytest.approx(after.mean() - before.mean())
        # Where few questions differ, the interval is wider than Student's.
        assert change["low"] < interval.low + 1e-9 and change["high"] > interval.high - 1e-9


def test_counts_join_a_finished_sweep_without_asking_again(bluff):
    models = [random_model(bluff.folder / "model")]
    task = {"questions": "capitals", "limit": 140, "decoding": {"max_tokens": 1}}
    bluff.write_sweep(models, [task])
    assert "140/140 units" in bluff.run().stderr
    before = bluff.rates()
    for copies in (1, 3):
        (bluff.folder / "corpus").write_text("Lima is in Peru.\n" * copies)
        bluff("count", "capitals", "corpus", "-o", "counts.jsonl")
        bluff.write_sweep(models, [task | {"counts": "counts.jsonl"}])
        assert "140 of them done before" in bluff.run().stderr
        found = table(bluff, "counts", "--metric", "accuracy")
        assert [(row["count_from"], row["items"]) for row in found] == [(0, 139), (copies, 1)]
    assert bluff.rates() == before


ROW = {"question": "Who?", "answers": ["Ada"], "subject": "it"}


@pytest.mark.parametrize(
    "counts, row, message",
    [
        ("views", {}, '{"column": "views"}'),
        ("counts.jsonl", {}, 'no question has a "fact_count"'),
        ("counts.jsonl", {"fact_count": 1, "question": "Why?"}, "no row has this question"),
        ("counts.jsonl", {"fact_count": 1, "answers": ["Bo"]}, "count again"),
        ("counts.jsonl", {"fact_count": 1, "subject": "that"}, "count again"),
        ("counts.jsonl", {"fact_count": 1.5}, "not a whole number"),
        ("counts.jsonl", {"fact_count": "1.000"}, '"1.000", is not a whole number'),
        ({"file": "counts.jsonl", "column": "n"}, {"n": "1,000"}, "not a number"),
        ({"file": "counts.jsonl", "column": "n"}, {"n": -1}, "not a number"),
        ({"column": "n", "possible_answers": 9}, {}, '"of_facts"'),
        ({"colum": "n"}, {}, '"column"'),
    ],
)
def test_counts_that_do_not_fit_are_refused(bluff, counts, row, message):
    bluff.write_questions([ROW | row], "counts.jsonl")
    bluff.write_sweep([BASE], [{"questions": bluff.write_questions([ROW]), "counts": counts}])
    assert message in bluff("plan", "sweep.json", status=2).stderr
