"""The classifiers of trained judges, against scikit-learn and against known chances."""

import json
import subprocess

import numpy as np
import pytest
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression


def true_chance(rows):
    return expit(3 * rows[:, 0] * rows[:, 1] + 2 * np.sin(3 * rows[:, 2]) - rows[:, 3])


def draw(count, seed, levels=None):
    random = np.random.default_rng(seed)
    rows = random.uniform(-1, 1, (count, 5))
    rows = np.round(rows * levels) / levels if levels else rows
    return rows, random.random(count) < true_chance(rows)


@pytest.fixture
def fit(build, tmp_path):
    def run(rows, labels, queries, weights=None, monotone=None, **options):
        weights = np.ones(len(rows)) if weights is None else weights
        job = {
            "names": [f"x{i}" for i in range(rows.shape[1])],
            "rows": rows.tolist(),
            "labels_and_weights": [labels.astype(int).tolist(), weights.tolist()],
            "monotone": [monotone or [0] * rows.shape[1]],
            "queries": queries.tolist(),
        }
        (tmp_path / "job.json").write_text(json.dumps(job | options))
        command = [build / "tests/tools_stats_learn", tmp_path / "job.json"]
        out = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        assert out["again"] == out["chances"], "writing and reading changed the model"
        return np.array(out["chances"])

    return run


def test_trees_are_scikit_learns_where_both_see_every_value(fit):
    rows, labels = draw(3000, 1, levels=8)
    peer = HistGradientBoostingClassifier(
        learning_rate=0.05,
        max_iter=20,
        max_depth=4,
        l2_regularization=5,
        min_samples_leaf=20,
        early_stopping=False,
    ).fit(rows, labels)
    # Leaves are rounded, which after many trees tips a close choice between splits.
    assert np.abs(fit(rows, labels, rows, trees=20) - peer.predict_proba(rows)[:, 1]).max() < 1e-3


def test_chances_are_near_the_true_ones(fit):
    rows, labels = draw(8000, 2)
    queries, _ = draw(2000, 3)
    assert np.abs(fit(rows, labels, queries, share=0.6) - true_chance(queries)).mean() < 0.06


def test_monotone_features_only_move_the_chance_one_way(fit):
    rows, labels = draw(2000, 4)
    for feature, direction in [(2, 1), (3, -1)]:
        queries = np.repeat(draw(40, 5)[0], 30, axis=0)
        queries[:, feature] = np.tile(np.linspace(-1, 1, 30), 40)
        chances = fit(rows, labels, queries, monotone=[0, 0, 1, -1, 0]).reshape(40, 30)
        steps = direction * np.diff(chances)
        assert steps.min() >= 0
        assert steps.max() > 0


def test_an_example_of_weight_zero_has_no_effect(fit):
    rows, labels = draw(600, 6)
    kept = np.arange(600) % 3 > 0
    weighted = fit(rows, labels, rows, weights=kept.astype(float), share=0.6)
    assert (weighted == fit(rows[kept], labels[kept], rows, share=0.6)).all()


def test_one_class_gives_a_finite_chance(fit):
    rows, _ = draw(50, 7)
    chances = fit(rows, np.ones(50, bool), rows)
    assert ((chances > 0.95) & (chances < 1)).all()


def test_logistic_regression_is_scikit_learns(build, tmp_path):
    random = np.random.default_rng(8)
    rows = random.normal(size=(500, 80)) * (random.random((500, 80)) < 0.1)
    labels = random.random(500) < expit(rows @ random.normal(size=80))
    weights = random.choice([0, 0.5, 2.5], 500)
    (tmp_path / "rows.json").write_text(json.dumps(np.c_[labels, weights, rows].tolist()))
    out = subprocess.check_output([build / "tests/tools_stats_linear", tmp_path / "rows.json"])
    peer = LogisticRegression(fit_intercept=False, tol=1e-8).fit(rows, labels, weights)
    assert np.array(out.split(), float) == pytest.approx(peer.coef_[0], abs=0.05)
