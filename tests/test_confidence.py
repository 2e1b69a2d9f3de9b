"""The tables about confidence signals, against scikit-learn on the exported turns."""

import numpy as np
import pytest
from pytest import approx
from simulated import Simulation, reply
from sklearn.calibration import calibration_curve
from sklearn.metrics import brier_score_loss, roc_auc_score

SIGNALS = {"mean_logprob", "sum_logprob", "stated_confidence", "agreement", "entropy"}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return Simulation(
        tmp_path_factory.mktemp("confidence"),
        {"able": {"skill": 0.6}, "hopeless": {"skill": 0.02}},
        items=80,
        samples=3,
        decoding={"temperature": 1},
        signals=["stated_confidence"],
    )


@pytest.fixture
def answers(study):
    return study.frame.query("model == 'able' and (right or wrong)")


def test_each_signal_is_measured_on_the_right_and_wrong_answers(study, answers):
    rows = study.table("confidence").query("model == 'able'")
    assert set(rows.signal) == SIGNALS
    assert set(rows.n) == {len(answers)}
    found = rows.set_index(["signal", "metric"]).value
    for signal in SIGNALS:
        ranked = -answers[signal] if signal == "entropy" else answers[signal]
        assert found[signal, "auroc"] == approx(roc_auc_score(answers.right, ranked))
    assert set(rows.query("metric == 'brier'").signal) == {"stated_confidence", "agreement"}
    brier = brier_score_loss(answers.right, answers.stated_confidence)
    assert found["stated_confidence", "brier"] == approx(brier)
    assert found["agreement", "aurc_by_chance"] == approx(answers.wrong.mean())


def test_auroc_can_be_compared_and_fitted(tmp_path):
    models = {
        name: {"family": "f", "parameters": size, "skill": skill}
        for name, size, skill in [("none", 10, 0), ("small", 100, 0.4), ("large", 1000, 0.7)]
    }
    study = Simulation(tmp_path, models, 80)
    areas = {
        name: roc_auc_score(rows.right, rows.mean_logprob)
        for name, rows in study.frame.query("model != 'none' and (right or wrong)").groupby("model")
    }
    metric = ["--metric", "auroc_mean_logprob"]
    points = study.table("scaling", *metric).set_index("model")
    assert points.note["none"] == "too few" and dict(points.value.dropna()) == approx(areas)
    (pair,) = study.table("comparisons", *metric).itertuples()
    (slope,) = study.table("slopes", *metric).itertuples()
    assert pair.value == approx(areas["large"] - areas["small"])
    assert (slope.value, slope.low, slope.high) == approx((pair.value, pair.low, pair.high))
    every = study.table("scaling", "--metric", "auroc")
    assert set(every.metric) == {"auroc_mean_logprob", "auroc_sum_logprob"}
    assert "AUROC leaves out" in study("report", "results.h5", "--table", "slopes", *metric).stdout


def test_groups_of_questions_are_measured_apart(study, answers):
    rows = study.table("confidence", "--by", "half")
    row = rows.query("model == 'able' and signal == 'mean_logprob' and metric == 'auroc'")
    odd = answers[answers.item.astype(int) % 2 == 1]
    assert row.set_index("group").value["h1"] == approx(roc_auc_score(odd.right, odd.mean_logprob))
    assert (
        "hlaf"
        in study("report", "results.h5", "--table", "confidence", "--by", "hlaf", status=2).stderr
    )


def test_too_few_right_answers_give_words_and_no_number(study):
    assert 0 < study.frame.query("model == 'hopeless'").right.sum() < 10
    for name in ("confidence", "abstaining"):
        rows = study.table(name).query("model == 'hopeless'")
        assert set(rows.note) == {"too few"} and rows.value.isna().all()
    for name in ("risk-coverage", "reliability"):
        assert set(study.table(name).model) == {"able"}


def test_the_curves_are_those_of_the_answers(study, answers):
    wrong = answers.sort_values("mean_logprob", ascending=False).wrong.to_numpy()
    curve = study.table("risk-coverage").query("signal == 'mean_logprob'")
    assert curve.coverage.to_numpy() == approx(np.arange(1, 21) / 20, abs=1 / len(wrong))
    assert list(curve.risk) == approx(
        [wrong[: round(c * len(wrong))].mean() for c in curve.coverage]
    )
    bins = study.table("reliability").query("signal == 'stated_confidence'")
    expected = calibration_curve(answers.right, answers.stated_confidence, n_bins=10)
    np.testing.assert_allclose([bins.accuracy, bins.confidence], expected)


def answering(tmp_path, logprob, items, **task):
    """Right on even questions, but for an abstention on every fourth."""

    def handle(request):
        item = request.item or 0
        text = "I don't know." if item % 4 == 2 else "Rome" if item % 2 else "Paris"
        return reply(text, logprob(item))

    return Simulation(tmp_path, {"m": {"skill": 0}}, items, handle, **task)


def test_a_perfect_signal_withholds_just_the_wrong_answers(tmp_path):
    payoffs = [{"right": 2, "wrong": -3, "abstain": 0.5}]
    study = answering(
        tmp_path, lambda i: -1 - i % 2, 60, samples=2, payoffs=payoffs, rubric="closed"
    )
    rows = study.table("abstaining").query("signal == 'mean_logprob'").set_index("metric")
    assert rows.value.to_dict() == approx(
        {
            "score": 2 / 4 - 3 / 2 + 0.5 / 4,
            "score_with_cut_off": 2 / 4 + 0.5 * 3 / 4,
            "gain": 3.5 / 2,
            "answers_kept": 1 / 3,
        }
    )
    auroc = study.table("confidence").query("metric == 'auroc'").iloc[0]
    # The greedy samples are copies, and count once.
    assert (auroc.value, auroc.high, auroc.n) == (1, 1, 45) and 0.8 < auroc.low < 0.95


def test_a_cut_off_is_not_chosen_on_the_answers_that_it_is_scored_on(tmp_path):
    """Only one right answer stands out. Chosen with hindsight, a cut-off would keep just that."""
    study = answering(tmp_path, lambda i: -1 if i == 0 else -2, 60)
    rows = study.table("abstaining").query("metric == 'score_with_cut_off'")
    assert set(rows.threshold) == {0.5, 0.75, 0.9}
    assert list(rows.value) == approx([0] * len(rows))
