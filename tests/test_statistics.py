"""The statistics on plain arrays, against SciPy, statsmodels and scikit-learn and by simulation."""

import itertools
import json
import subprocess

import numpy as np
import pytest
from harness import BUILD
from pytest import approx
from scipy import stats
from sklearn.calibration import calibration_curve
from sklearn.metrics import brier_score_loss, roc_auc_score
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import TTestPower
from statsmodels.stats.proportion import proportion_confint

ABSENT = -1
RUNS = 600
# Three standard errors under 95%, for that many runs.
LEAST_COVERAGE = 0.923


def compute_all(of, requests):
    def plain(value):
        return value if np.isscalar(value) else np.ravel(value).astype(float).tolist()

    lines = [json.dumps({"of": of} | {k: plain(v) for k, v in r.items()}) for r in requests]
    done = subprocess.run(
        [BUILD / "tests" / "tools_stats_compute"],
        input="\n".join(lines).replace("NaN", "null"),
        capture_output=True,
        text=True,
        check=True,
    )
    return [np.array(line.split(), float) for line in done.stdout.splitlines()]


def compute(of, **request):
    return compute_all(of, [request])[0]


def guesses(signals, right, items=None):
    items = np.arange(np.size(signals)) if items is None else items
    return {"signals": signals, "right": right, "items": items}


def coverage(results, truth):
    return np.mean([low <= truth <= high for _, low, high, *_ in results])


def test_students_t_is_scipys():
    cases = list(
        itertools.product([0, 0.1, -1.7, 1.8, 4, 30], [0.05, 0.4], [1, 2, 9, 816, 10**5, 10**7])
    )
    found = compute_all("student", [{"numbers": case} for case in cases])
    for (t, chance, freedom), (tails, point) in zip(cases, found, strict=True):
        assert tails == approx(2 * stats.t.sf(abs(t), freedom), rel=1e-6, abs=0)
        assert point == approx(stats.t.isf(chance / 2, freedom), rel=1e-6)


def test_holm_is_statsmodels_and_passes_over_missing_tests():
    p = np.random.default_rng(0).random(40).round(2) ** 4
    found = compute("holm", numbers=[np.nan, *p])
    assert np.isnan(found[0])
    assert found[1:] == approx(multipletests(p, method="holm")[1])


@pytest.mark.parametrize("samples", [1, 4])
def test_a_difference_is_the_paired_t_test_on_shared_items(samples):
    rng = np.random.default_rng(1)
    right = rng.binomial(samples, rng.beta(1, 1, 300) * [[1], [0.85]])
    weights = np.full(right.shape, samples)
    weights[0, :20] = weights[1, 10:40] = ABSENT
    value, low, high, p, detectable, items = compute("contrast", amounts=right, weights=weights)
    first, second = right[:, 40:] / samples
    test = stats.ttest_rel(first, second)
    assert (value, items) == approx((np.mean(first - second), 260))
    assert (low, high, p) == approx((*test.confidence_interval(), test.pvalue))
    effect = detectable / np.std(first - second, ddof=1)
    assert TTestPower().power(effect, 260, 0.05) == approx(0.8, abs=0.001)


def test_a_difference_on_few_differing_items_is_as_wary_as_the_exact_test():
    for differing in range(13):
        amounts = [np.arange(200) < differing, np.zeros(200)]
        _, low, high, p, *_ = compute("contrast", amounts=amounts, weights=np.ones(400))
        exact = stats.binomtest(0, differing).pvalue if differing else 1
        assert (p < 0.05) == (exact < 0.05) == (low > 0)
        assert high > differing / 200 + 0.01


def test_models_that_never_differ_do_not_make_a_tiny_difference_detectable():
    detectable = compute("contrast", amounts=np.zeros(400), weights=np.ones(400))[4]
    # The exact test needs six items that differ one way.
    assert stats.binom.sf(5, 200, detectable) == approx(0.8, abs=0.02)


def test_a_difference_needs_two_items_on_each_side():
    found = compute("contrast", amounts=[1, 0, 0, 0, 1, 1], weights=[1, 0, 0, 1, 1, 1])
    assert np.isnan(found[:5]).all()


def test_a_slope_is_least_squares_with_the_bootstraps_interval():
    rng = np.random.default_rng(2)
    places = np.log10([70, 160, 410, 1000, 2800])
    attempted = rng.binomial(3, 0.6, (5, 400))
    right = rng.binomial(attempted, rng.beta(1, 2, 400) * places[:, None] / 4)

    def slope(items):
        ratios = right[:, items].sum(1) / attempted[:, items].sum(1)
        return stats.linregress(places, ratios).slope

    value, low, high, *_ = compute("contrast", amounts=right, weights=attempted, places=places)
    resampled = stats.bootstrap(
        [np.arange(400)], slope, n_resamples=1500, rng=rng
    ).bootstrap_distribution
    assert value == approx(slope(np.arange(400)))
    assert (low, high) == approx(np.quantile(resampled, [0.025, 0.975]), abs=0.05 * (high - low))


@pytest.mark.parametrize(
    "items, samples, rates, attempts",
    [
        (12, 1, [0.3, 0.6], 1),
        (100, 1, [0.0, 0.02], 1),
        (200, 1, [0.0, 0.15], 1),
        (60, 5, [0.4, 0.5], 1),
        (150, 2, [0.3, 0.5], 0.1),
        (100, 1, [0.0, 0.0, 0.01, 0.02], 1),
        (80, 3, [0.1, 0.2, 0.25, 0.5], 0.7),
    ],
)
def test_the_intervals_of_differences_and_slopes_cover(items, samples, rates, attempts):
    rng = np.random.default_rng(3)
    places = np.arange(len(rates))

    def draw():
        weights = rng.binomial(samples, attempts, (len(rates), items))
        amounts = rng.binomial(weights, np.outer(rates, rng.uniform(0.4, 1.6, items)))
        return {"amounts": amounts, "weights": weights, "places": places}

    found = compute_all("contrast", [draw() for _ in range(RUNS)])
    assert coverage(found, stats.linregress(places, rates).slope) > LEAST_COVERAGE


@pytest.mark.parametrize("few, rate", [(5, 0.3), (20, 0.11), (40, 0.05), (40, 0.5)])
def test_the_difference_between_a_few_items_and_the_rest_covers(few, rate):
    rng = np.random.default_rng(10)
    among = np.arange(200) < few
    weights = np.array([among, ~among])
    draws = [weights * (rng.random(200) < np.where(among, rate, 0.02)) for _ in range(RUNS)]
    found = compute_all("contrast", [{"amounts": each, "weights": weights} for each in draws])
    assert coverage(found, rate - 0.02) > LEAST_COVERAGE


def test_auroc_is_scikit_learns_with_the_interval_of_resampling_items():
    rng = np.random.default_rng(4)
    ease = rng.normal(size=(500, 1))
    right = rng.normal(size=(500, 3)) * 0.5 < ease
    signals = (ease + rng.normal(size=(500, 1)) + rng.normal(size=(500, 3)) * 0.3).round()

    def area(items):
        ranked, labels = signals[items].ravel(), right[items].ravel()
        ranks = stats.rankdata(ranked)[labels]
        return (ranks.mean() - (len(ranks) + 1) / 2) / (~labels).sum()

    value, low, high = compute("auroc", **guesses(signals, right, np.repeat(range(500), 3)))
    assert value == approx(roc_auc_score(right.ravel(), signals.ravel()))
    resampled = stats.bootstrap([np.arange(500)], area, n_resamples=1500, rng=rng)
    assert (low, high) == approx(resampled.confidence_interval, abs=0.06 * (high - low))


def test_repeating_each_answer_does_not_narrow_auroc():
    rng = np.random.default_rng(5)
    right = rng.random(60) < 0.4
    signals = right + rng.normal(size=60)
    repeated = guesses(np.tile(signals, 8), np.tile(right, 8), np.tile(range(60), 8))
    assert compute("auroc", **repeated) == approx(compute("auroc", **guesses(signals, right)))


@pytest.mark.parametrize(
    "right_items, wrong_items, samples, area, spread",
    [
        (10, 10, 1, 0.5, 1),
        (10, 10, 1, 0.98, 1),
        (10, 150, 1, 0.75, 2),
        (12, 100, 1, 0.95, 1),
        (60, 60, 1, 0.99, 1),
        (20, 30, 4, 0.8, 1),
        (20, 30, 4, 0.97, 0.5),
    ],
)
def test_the_interval_of_auroc_covers(right_items, wrong_items, samples, area, spread):
    rng = np.random.default_rng(6)
    items = np.repeat(range(right_items + wrong_items), samples)
    right = items < right_items
    gap = stats.norm.ppf(area) * np.hypot(1, spread)

    def draw():
        noise = 0.8 * rng.normal(size=items[-1] + 1)[items] + 0.6 * rng.normal(size=len(items))
        return guesses(np.where(right, gap + spread * noise, noise).round(4), right, items)

    assert coverage(compute_all("auroc", [draw() for _ in range(RUNS)]), area) > LEAST_COVERAGE


def two_models(rng, items, rate, areas, likeness):
    """Right answers and signals, both alike between the models by `likeness`."""

    def noise():
        return likeness**0.5 * rng.normal(size=items) + (1 - likeness) ** 0.5 * rng.normal(
            size=(len(areas), items)
        )

    while True:
        right = noise() < stats.norm.ppf(rate)
        if min(right.sum(1).min(), (~right).sum(1).min()) >= 10:
            signals = right * stats.norm.ppf(areas)[:, None] * 2**0.5 + noise()
            return {"amounts": right, "weights": np.ones(right.shape), "signals": signals.round(3)}


def test_a_difference_of_aurocs_is_on_shared_items_with_the_bootstraps_interval():
    rng = np.random.default_rng(10)
    data = two_models(rng, 600, 0.4, [0.8, 0.7], 0.8)
    data["weights"][0, :100] = ABSENT

    def difference(items):
        right, ranks = data["amounts"][:, items], stats.rankdata(data["signals"][:, items], axis=1)
        count = right.sum(1)
        return -np.diff(((ranks * right).sum(1) / count - (count + 1) / 2) / (~right).sum(1))[0]

    value, low, high, p, _, items = compute("contrast", **data)
    areas = [roc_auc_score(data["amounts"][k, 100:], data["signals"][k, 100:]) for k in (0, 1)]
    assert (value, items) == approx((areas[0] - areas[1], 500))
    resampled = stats.bootstrap([np.arange(100, 600)], difference, n_resamples=1000, rng=rng)
    assert (low, high) == approx(resampled.confidence_interval, abs=0.08 * (high - low))
    assert stats.norm.isf(p / 2) == approx(value / resampled.standard_error, rel=0.1)


@pytest.mark.parametrize(
    "items, rate, areas, likeness",
    [
        (30, 0.5, [0.7, 0.7], 0.5),
        (30, 0.5, [0.98, 0.8], 0.9),
        (150, 0.08, [0.9, 0.6], 0),
        (60, 0.3, [0.97, 0.97], 0.95),
        (60, 0.3, [0.6, 0.8, 0.95], 0.5),
    ],
)
def test_differences_and_slopes_of_auroc_cover(items, rate, areas, likeness):
    rng = np.random.default_rng(11)
    places = {"places": [0, 1, 2]} if len(areas) == 3 else {}
    draws = [two_models(rng, items, rate, areas, likeness) | places for _ in range(RUNS)]
    truth = (areas[2] - areas[0]) / 2 if places else areas[0] - areas[1]
    assert coverage(compute_all("contrast", draws), truth) > LEAST_COVERAGE


@pytest.mark.parametrize(
    "items, samples, shape, power, levels",
    [
        (30, 1, (1, 1), 1, 1000),
        (200, 1, (1, 1), 1, 1000),
        (200, 1, (0.3, 0.1), 1, 1000),
        (150, 1, (5, 1), 12, 1000),
        (60, 4, (2, 2), 2, 1000),
        (100, 1, (2, 1), 3, 2),
    ],
)
def test_the_intervals_of_aurc_ece_and_brier_cover(items, samples, shape, power, levels):
    """An answer is right with the chance signal ** power, so a power of 1 is calibrated."""
    rng = np.random.default_rng(12)

    def draw(count):
        signals = np.repeat((rng.beta(*shape, count) * levels).round() / levels, samples)
        luck = np.repeat(rng.random(count), samples)
        luck = np.where(rng.random(len(luck)) < 0.3, rng.random(len(luck)), luck)
        return guesses(signals, luck < signals**power, np.repeat(range(count), samples))

    signals = np.sort(draw(200_000)["signals"])[::-1]
    chances = signals**power
    truths = {
        "aurc": np.mean(np.cumsum(1 - chances) / np.arange(1, len(signals) + 1)),
        "ece": np.mean(signals - chances),
        "brier": np.mean(chances * (1 - signals) ** 2 + (1 - chances) * signals**2),
    }
    draws = [draw(items) for _ in range(RUNS)]
    for name, truth in truths.items():
        assert coverage(compute_all(name, draws), truth) > LEAST_COVERAGE, name


@pytest.mark.parametrize("digits", [0, 6])
def test_the_interval_of_aurc_is_the_bootstraps(digits):
    rng = np.random.default_rng(13)
    right = rng.random(1500) < 0.5
    signals = (right + rng.normal(size=1500)).round(digits)

    def area(items):
        _, tie, sizes = np.unique(-signals[items], return_inverse=True, return_counts=True)
        errors = np.repeat(np.bincount(tie, ~right[items]) / sizes, sizes)
        return np.mean(np.cumsum(errors) / np.arange(1, len(items) + 1))

    _, low, high = compute("aurc", **guesses(signals, right))
    resampled = stats.bootstrap([np.arange(1500)], area, method="basic", n_resamples=1000, rng=rng)
    assert (low, high) == approx(resampled.confidence_interval, abs=0.08 * (high - low))


def test_risks_are_the_mean_over_all_orders_of_ties():
    signals, right = np.array([2, 1, 1, 3, 1, 2, 0]), np.array([1, 0, 1, 1, 0, 0, 0])
    orders = [o for o in itertools.permutations(range(7)) if (np.diff(signals[list(o)]) <= 0).all()]
    risks = np.mean([np.cumsum(1 - right[list(o)]) / np.arange(1, 8) for o in orders], axis=0)
    assert compute("risks", **guesses(signals, right)) == approx([*risks, risks.mean()])


def test_calibration_is_scikit_learns():
    rng = np.random.default_rng(7)
    signals = np.concatenate([np.arange(11) / 10, rng.beta(3, 1, 400).round(2)])
    right = rng.random(len(signals)) < signals**2
    found = compute("calibration", **guesses(signals, right))
    counts, confidence, accuracy, low, high = found[3:].reshape(-1, 5).T
    assert np.array([accuracy, confidence]) == approx(
        np.array(calibration_curve(right, signals, n_bins=10))
    )
    assert counts.sum() == len(signals)
    assert found[0] == approx(np.average(abs(accuracy - confidence), weights=counts))
    assert found[2] == approx(brier_score_loss(right, signals))
    wilson = proportion_confint((accuracy * counts).round(), counts, method="wilson")
    assert np.array([low, high]) == approx(np.array(wilson))


def test_ece_by_chance_is_what_a_calibrated_signal_shows():
    rng = np.random.default_rng(8)
    signals = rng.random(200).round(3)
    draws = [guesses(signals, rng.random(200) < signals) for _ in range(300)]
    found = compute_all("calibration", draws)
    assert found[0][1] == approx(np.mean([each[0] for each in found]), rel=0.06)


@pytest.mark.parametrize("penalty", [0, 1, 3, 200])
def test_cut_offs_are_the_best_on_the_other_folds(penalty):
    rng = np.random.default_rng(9)
    items = np.repeat(range(70), 2)
    signals = rng.random(140).round(2)
    right = rng.random(140) < 0.1 + 0.7 * signals
    found = compute("cut-offs", penalty=penalty, **guesses(signals, right, items))
    for fold, cut_off in enumerate(found):
        others = items % 10 != fold
        rivals = [-np.inf, *sorted(signals[others]), np.inf]
        points = [np.where(right, 1, -penalty)[others & (signals >= r)].sum() for r in rivals]
        assert cut_off == rivals[np.argmax(points)]
