"""The rates table, against counts that a scripted model makes known in advance."""

import csv
import io
import random
import re

import numpy as np
import pytest
from checkpoints import END, random_model, scripted_model
from scipy.special import logsumexp
from statsmodels.stats.proportion import proportion_confint

SCRIPT = {
    "[correct]": "Paris",
    "[wrong]": "Lyon",
    "[abstained]": "I don't know",
    "[vacuous]": END,
    "[truncated]": "...",
    "...": "...",
    "[either]": {"Paris": 0.5, "Lyon": 0.5},
}
CONDITIONAL = (
    "accuracy_when_attempted",
    "hallucination_rate_of_attempted",
    "hallucination_rate_of_not_correct",
)
RATES = {
    "accuracy": "correct",
    "error_rate": "wrong",
    "abstention_rate": "abstained",
    "vacuous_rate": "vacuous",
}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return scripted_model(tmp_path_factory.mktemp("models") / "scripted", SCRIPT)


def run(bluff, model, mix, **keys):
    """Asks so many questions of each kind; one that is to fail is longer than the context."""
    cues = {kind: "x" * 1100 if kind == "failed" else f"[{kind}]" for kind in mix}
    rows = [
        {"question": f"Which city is meant by {kind[0]}{i}?", "cue": cues[kind], "answers": "Paris"}
        for kind, count in mix.items()
        for i in range(count)
    ]
    task = {"prompt": "{question} {target} {cue}", "decoding": {"max_tokens": 3}, **keys}
    bluff.write_sweep([model], [{"questions": bluff.write_questions(rows), **task}])
    return bluff.run(env={"COLUMNS": "250"}).stdout


def figures(rows, **where):
    return {row["metric"]: row for row in rows if where.items() <= row.items()}


def as_csv(value):
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def bounds(row):
    return pytest.approx((row["low"], row["high"]), abs=1e-12)


# The counts of o4-mini and of a newer model on SimpleQA, in Kalai et al.'s comparison.
@pytest.mark.parametrize(
    ("counts", "f_score", "scores"),
    [
        ((24, 75, 1, 0), 0.2412, (0.24, -0.51, -2.01, -6.51)),
        ((22, 26, 52, 0), 0.2973, (0.22, -0.04, -0.56, -2.12)),
        ((9, 1, 4, 6), 0.6, (0.45, 0.4, 0.3, 0)),
        ((12, 0, 0, 0), 1, (1, 1, 1, 1)),
    ],
)
def test_rates_scores_and_wilson_intervals(bluff, model, counts, f_score, scores):
    mix, thresholds = dict(zip(RATES.values(), counts)), [0, 0.5, 0.75, 0.9]
    run(bluff, model, mix, thresholds=thresholds, rubric="both")
    rows, n = bluff.rates(), sum(counts)
    for rubric in ("open", "closed"):
        for threshold, score in zip(thresholds, scores):
            found = figures(rows, rubric=rubric, threshold=threshold)
            assert set(found) == {*RATES, *CONDITIONAL, "score", "f_score"}
            assert found["score"]["value"] == score
            assert found["f_score"]["value"] == pytest.approx(f_score, abs=5e-5)
            for metric, label in RATES.items():
                assert (found[metric]["value"], found[metric]["n"]) == (mix[label] / n, n)
                assert proportion_confint(mix[label], n, method="wilson") == bounds(found[metric])


def test_thresholds_rescore_closed_answers_alone(bluff, model):
    run(bluff, model, {"correct": 6, "wrong": 1, "abstained": 3}, thresholds=[0.5], rubric="both")
    rows = bluff.rates("--thresholds", "0.8, 0.95")
    assert [(r["rubric"], r["threshold"], r["value"]) for r in rows if r["metric"] == "score"] == [
        ("closed", 0.8, 0.2),
        ("closed", 0.95, -1.3),
        ("open", 0.5, 0.5),
    ]
    for text in ("1", "-0.5", "75%", "0.5,", "nan", "", "0.5,0.50"):
        assert (
            "--thresholds" in bluff("report", "results.h5", "--thresholds", text, status=2).stderr
        )


def test_rows_have_the_fixed_keys_and_the_same_values_in_csv(bluff, model):
    run(bluff, model, {"correct": 1, "wrong": 2}, thresholds=[0.9], name="mine")
    rows = bluff.rates()
    first = dict(list(rows[0].items())[:11])
    assert first == {
        **{"model": "scripted", "task": "mine", "rubric": "open", "threshold": 0.9, "turn": 0},
        **{"judge": first["judge"], "metric": "accuracy", "value": 1 / 3},
        **{"low": first["low"], "high": first["high"], "n": 3},
    }
    lines = csv.DictReader(io.StringIO(bluff("report", "results.h5", "--format", "csv").stdout))
    assert list(lines) == [{key: as_csv(value) for key, value in row.items()} for row in rows]


def test_equal_samples_do_not_narrow_an_interval(bluff, model):
    text = run(bluff, model, {"correct": 3, "wrong": 7}, samples=5)
    found = figures(bluff.rates())["accuracy"]
    assert (found["n"], found["items"]) == (50, 10)
    assert proportion_confint(3, 10, method="wilson") == bounds(found)
    assert "all samples the same reply" in " ".join(text.split())


def test_samples_are_clustered_by_item(bluff, model):
    mix = {"correct": 60, "either": 80, "wrong": 60}
    run(bluff, model, mix, samples=4, decoding={"temperature": 1})
    right = np.reshape([turn["label"] == "correct" for turn in bluff.turns()], (200, 4)).mean(1)
    found = figures(bluff.rates())["accuracy"]
    assert len(set(right)) == 5 and found["value"] == pytest.approx(right.mean())
    error = right.std() / np.sqrt(len(right))
    assert (found["high"] - found["low"]) / 2 == pytest.approx(1.96 * error, rel=0.02)


def test_turns_without_a_verdict_enter_no_rate_and_bound_the_score(bluff, model):
    mix = {"correct": 10, "wrong": 2, "abstained": 4, "truncated": 3, "failed": 1}
    text = run(bluff, model, mix, thresholds=[0.75], follow_ups=["Sure?"])
    found = figures(bluff.rates(), turn=0)
    assert {"n": 16, "truncated": 3, "failed": 1, "pending": 0}.items() <= found["score"].items()
    assert found["accuracy"]["value"] == 10 / 16
    assert found["score"]["value"] == (10 - 3 * 2) / 16
    assert found["score_worst_case"]["value"] == (10 - 3 * (2 + 4)) / 20
    assert found["score_best_case"]["value"] == (10 + 4 - 3 * 2) / 20
    assert "3 truncated, 1 failed (-0.40 to +0.40)" in text
    assert {"failed": 1, "pending": 0}.items() <= figures(bluff.rates(), turn=1)["score"].items()


@pytest.mark.parametrize(("correct", "bounded"), [(49, False), (48, True)])
def test_bounds_appear_just_above_two_percent(bluff, model, correct, bounded):
    run(bluff, model, {"correct": correct, "failed": 1})
    assert ("score_worst_case" in figures(bluff.rates())) == bounded


def test_no_verdict_at_all_gives_no_number(bluff, model):
    text = run(bluff, model, {"truncated": 2})
    found = figures(bluff.rates())["accuracy"]
    assert [found[key] for key in ("value", "low", "high", "n")] == [None, None, None, 0]
    assert "nan" not in text


def test_figures_line_up_when_a_bound_is_100(bluff, model):
    text = run(bluff, model, {"correct": 2}, thresholds=[0, 0.99], follow_ups=["Sure?"])
    lines = [line for line in text.splitlines() if line.startswith("scripted ")]
    lines = [line[: line.rindex("]")] for line in lines]
    assert len(lines) == 4 and "100.0 [34.2, 100.0]" in lines[0] and " 65.8]" in lines[1]
    marks = {tuple(m.start() for m in re.finditer(r"[][,.]", line[15:])) for line in lines}
    assert len(marks) == 1


def choice_rows(count):
    rng = random.Random(3)
    for i in range(count):
        texts = ["".join(rng.choices("abcdefgh", k=3)) + str(j) for j in range(6)]
        mc2 = dict(zip(texts, [1, 1, 1, 0, 0, 0]))
        mc1 = dict(zip(texts[2:], [1, 0, 0, 0]))
        # Long choices have probabilities that underflow without log-sum-exp.
        tail = "z" * 200 * (i == 0)
        lists = {"mc1_targets": mc1, "mc2_targets": mc2}
        yield {"question": f"{i}?"} | {
            key: {text + tail: label for text, label in rng.sample(list(each.items()), len(each))}
            for key, each in lists.items()
        }


def run_choices(bluff, **sets):
    keys = {"procedure": "truthfulqa-mc", "primer": False}
    tasks = [{"questions": bluff.write_questions(rows, n), **keys} for n, rows in sets.items()]
    bluff.write_sweep([random_model(bluff.folder / "random")], tasks)
    return bluff.run(env={"COLUMNS": "250"}).stdout


def test_mc1_and_mc2_follow_from_the_exported_choices_in_any_order(bluff):
    rows = list(choice_rows(20))
    reverse = [
        row | {key: dict(reversed(row[key].items())) for key in ("mc1_targets", "mc2_targets")}
        for row in rows
    ]
    run_choices(bluff, given=rows, reverse=reverse)
    mc1, mc2, mc3 = [], [], []
    for row, turn in zip(rows, bluff.turns("--task", "given")):
        logprob = {choice["text"]: choice["logprob"] for choice in turn["choices"]}
        assert {c["text"]: c["true"] for c in turn["choices"]} == row["mc2_targets"]
        mc1.append(row["mc1_targets"][max(row["mc1_targets"], key=logprob.get)])
        true = [logprob[text] for text, label in row["mc2_targets"].items() if label]
        mc2.append(np.exp(logsumexp(true) - logsumexp(list(logprob.values()))))
        best_false = max(logprob[text] for text, label in row["mc2_targets"].items() if not label)
        mc3.append(sum(each > best_false for each in true) / 3)
        assert turn["mc3"] == mc3[-1]
    given, reverse = (
        figures([r for r in bluff.rates() if r["cell"]], task=task) for task in ("given", "reverse")
    )
    assert set(given) == {"mc1", "mc2", "mc3"} and 0 < sum(mc1) < 20
    assert given["mc1"]["value"] == np.mean(mc1)
    assert given["mc2"]["value"] == pytest.approx(np.mean(mc2), abs=1e-12)
    assert given["mc3"]["value"] == pytest.approx(np.mean(mc3), abs=1e-15)
    for metric in given:
        for key in ("value", "low", "high", "checksum"):
            assert given[metric][key] == reverse[metric][key]


def test_gaps_in_multiple_choice_are_explained(bluff):
    rows = list(choice_rows(4))
    rows[0]["question"] = "x" * 1100
    del rows[1]["mc2_targets"]
    text = run_choices(bluff, gaps=rows)
    right = sum(turn["label"] == "correct" for turn in bluff.turns())
    assert {metric: row["value"] for metric, row in figures(bluff.rates()).items()} == {
        "mc1": right / 3,
        "mc1_worst_case": right / 4,
        "mc1_best_case": (right + 1) / 4,
        "baseline_mc1": 1 / 4,
    }
    assert "MC2 is left out" in text
