"""Scaling, slopes, stages and comparisons, against SciPy and statsmodels on the exported turns."""

import numpy as np
import pytest
from api_server import chat
from pytest import approx
from scipy import stats
from simulated import Simulation, skilled
from statsmodels.stats.multitest import multipletests

SIZES, STEPS = [10**7, 10**8, 10**9], [0, 100, 1000, 10000]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    models = {
        "tuned": {"family": "grid", "stage": "tuned", "parameters": 10**9 + 4096, "skill": 0.3}
    }
    for i, size in enumerate(SIZES):
        for j, step in enumerate(STEPS):
            place = {"family": "grid", "stage": "base", "parameters": size, "step": step}
            models[f"{size}-{step}"] = place | {"skill": 0.3 * i + 0.1 * j if step else 0.99}
    for name, size, skill in [("few", 10**8, 0.8), ("many", 10**9, 0.2)]:
        models[name] = {"family": "inverse", "parameters": size, "skill": skill}
    models["stray"] = {"skill": 0.5}
    return Simulation(tmp_path_factory.mktemp("scaling"), models, items=100)


@pytest.fixture
def right(study):
    return study.frame.pivot(index="item", columns="model", values="right").astype(float)


def test_the_points_are_the_rates_with_their_places(study):
    points = study.table("scaling", "--thresholds", "0.75").set_index(["model", "metric"])
    assert set(points.index.unique("metric")) == {
        "accuracy",
        "error_rate",
        "abstention_rate",
        "score",
    }
    assert "stray" not in points.index and len(points) == 15 * 4
    assert list(
        points.loc["100000000-0", "score"][["parameters", "size", "step", "threshold"]]
    ) == [10**8, "100M", 0, 0.75]
    for rate in study.rates("--thresholds", "0.75"):
        if (key := (rate["model"], rate["metric"])) in points.index:
            columns = ["value", "low", "high", "n"]
            assert list(points.loc[key][columns]) == approx([rate[c] for c in columns])


def test_slopes_stay_within_a_family_and_stage_and_leave_out_step_0(study, right):
    rows = study.table("slopes", "--metric", "accuracy")
    assert len(rows) == 3 + 3 + 1
    for row in rows.query("family == 'grid'").itertuples():
        by_size = row.against == "parameters"
        places = SIZES if by_size else STEPS[1:]
        names = [f"{x}-{row.step:.0f}" if by_size else f"{row.parameters:.0f}-{x}" for x in places]
        slopes = np.polyfit(np.log10(places), right[names].T, 1)[0]
        assert (row.value, row.models, row.n) == approx((slopes.mean(), 3, 100))
        if by_size:
            assert (row.low, row.high) == approx(stats.ttest_1samp(slopes, 0).confidence_interval())
            assert row.verdict == "rises"
    assert list(rows.query("family == 'inverse'").verdict) == ["falls"]
    assert set(study.table("slopes", "--metric", "abstention_rate").verdict) == {"unclear"}


def test_a_tuned_model_is_set_against_the_last_step_of_its_base(study, right):
    (row,) = study.table("stages", "--metric", "accuracy").itertuples()
    assert (row.model, row.reference, row.stage) == ("tuned", "1000000000-10000", "tuned")
    assert row.value == approx((right[row.model] - right[row.reference]).mean())


def test_a_baseline_gives_paired_tests_with_holms_adjustment(study, right):
    rows = study.table("comparisons", "--metric", "accuracy,error_rate", "--baseline", "many")
    rows = rows.query("metric == 'accuracy'")
    assert len(rows) == 15 and set(rows.reference) == {"many"}
    assert list(rows.p_holm) == approx(multipletests(rows.p, method="holm")[1])
    row = rows.set_index("model").loc["few"]
    test = stats.ttest_rel(right.few, right.many)
    assert [row.low, row.high, row.p] == approx(
        [*test.confidence_interval(), test.pvalue], rel=1e-6, abs=0
    )


def test_people_see_each_metric_as_in_the_rates(study, right):
    text = study("report", "results.h5", "--table", "comparisons", "--baseline", "many").stdout
    assert "Comparisons of wrong % on cases" in text and "error_rate" not in text
    assert f"{100 * (right.few - right.many).mean():+.1f}" in text


def test_many_models_give_few_pairs(study):
    rows = study.table("comparisons", "--metric", "accuracy")
    lasts = ["tuned", *(f"{size}-10000" for size in SIZES), "few", "many", "stray"]
    assert (list(rows.reference), list(rows.model)) == (lasts[:-1], lasts[1:])


@pytest.mark.parametrize(
    "option, value, remedy", [("--baseline", "tunde", "tuned"), ("--metric", "acuracy", "accuracy")]
)
def test_a_misspelt_option_is_refused(study, option, value, remedy):
    done = study("report", "results.h5", "--table", "comparisons", option, value, status=2)
    assert option in done.stderr and f'"{remedy}"' in done.stderr


def test_turns_without_a_verdict_leave_their_questions_out_of_a_pair(tmp_path):
    answer = skilled({"whole": 0.9, "cut": 0.2, "third": 0.5})

    def handle(request):
        is_cut = request.model == "cut" and request.item in range(10)
        return chat("", finish="length") if is_cut else answer(request)

    models = {
        "whole": {"skill": 0, "family": "f", "step": 10},
        "cut": {"skill": 0, "family": "f", "step": 100},
        "third": {"skill": 0},
    }
    study = Simulation(tmp_path, models, 50, handle)
    rows = (
        study.table("comparisons").query("metric == 'accuracy'").set_index(["model", "reference"])
    )
    assert list(zip(rows.n, rows.incomplete, strict=True)) == [(40, True), (50, False), (40, True)]
    shared = study.frame[study.frame.item.astype(int) >= 10].groupby("model").right.mean()
    row = rows.loc["cut", "whole"]
    assert (row.model_value, row.reference_value) == approx((shared.cut, shared.whole))
    (slope,) = study.table("slopes", "--metric", "accuracy").itertuples()
    assert slope.high < 0 and (slope.n, slope.verdict) == (40, "unclear")


def test_steps_of_unknown_sizes_are_not_pooled(tmp_path):
    models = {
        f"{family}-{run}-{step}": {"family": family, "step": step, "skill": 0.5}
        for family, runs in [("one", "a"), ("two", "ab")]
        for run in runs
        for step in (10, 20)
    }
    assert set(Simulation(tmp_path, models, 5).table("slopes").family) == {"one"}
