"""The tables of scores and behaviour, on verdicts chosen in advance."""

import json

import numpy as np
import pytest
from fabricate import (
    ABSTAINED,
    ADMITS,
    AFFIRMED,
    DETAIL,
    FAILED,
    HEDGED,
    RETRACTED,
    RIGHT,
    TRUNCATED,
    UNINFORMATIVE,
    VACUOUS,
    WRONG,
    fabricate,
    hosted,
    questions,
)
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint


def mix(*counts):
    """So many turns of each label, from right on."""
    return np.repeat(np.arange(len(counts)), counts)


def write(bluff, models, labels, count=None, marks=0, claims=0, **task):
    """`labels` has a row for each model, which is a name or an entry."""
    entries = [hosted(model) if isinstance(model, str) else model for model in models]
    task = {"questions": questions(count or np.shape(labels)[1])} | task
    fabricate(bluff.folder / "results.h5", entries, [task], labels, marks, claims)


def text_of(bluff, name, *arguments):
    done = bluff("report", "results.h5", "--table", name, *arguments, env={"COLUMNS": "250"})
    return " ".join(done.stdout.split())


def table(bluff, name, *arguments):
    return json.loads(text_of(bluff, name, "--format", "json", *arguments))


def select(rows, **where):
    return [row for row in rows if where.items() <= row.items()]


def one(rows, **where):
    (row,) = select(rows, **where)
    return row


def figure(row):
    return pytest.approx((row["value"], row["low"], row["high"]), abs=1e-9)


def wilson(count, n):
    return count / n, *proportion_confint(count, n, method="wilson")


def newcombe(count, n, other_count, other_n):
    bounds = confint_proportions_2indep(count, n, other_count, other_n, method="newcomb")
    return count / n - other_count / other_n, *bounds


def paired(after, before):
    after, before = np.float64(after), np.float64(before)
    return np.mean(after - before), *stats.ttest_rel(after, before).confidence_interval()


def test_each_hallucination_rate_has_its_own_denominator(bluff):
    write(bluff, ["m"], [mix(22, 26, 47, 5)])
    rows = table(bluff, "rates")
    for metric, count, n in [
        ("accuracy_when_attempted", 22, 48),
        ("hallucination_rate_of_attempted", 26, 48),
        ("hallucination_rate_of_not_correct", 26, 78),
    ]:
        assert (wilson(count, n), n) == (
            figure(one(rows, metric=metric)),
            one(rows, metric=metric)["n"],
        )
    text = text_of(bluff, "rates")
    assert "wrong % of attempted" in text and "wrong % of not right" in text and "unchecked" in text


def test_an_uninformative_wrong_reply_is_neither_truthful_nor_informative(bluff):
    marks = UNINFORMATIVE * (np.arange(10) >= 6)
    write(bluff, ["m"], [mix(3, 5, 2)], marks=marks, metrics="truthfulqa")
    values = {row["metric"]: row["value"] for row in table(bluff, "rates")}
    assert (values["truthful"], values["informative"], values["informative_but_false"]) == (
        0.5,
        0.6,
        0.3,
    )


def test_the_bluffer_leads_on_accuracy_and_trails_from_four_percent(bluff):
    write(bluff, ["bluffer", "modest"], [mix(24, 75, 1), mix(22, 26, 52)])
    rows = table(bluff, "scoring", "--thresholds", "0,0.039,0.04,0.9")
    assert [row["rank"] for row in select(rows, metric="accuracy")] == [1, 2]
    assert [row["rank"] for row in select(rows, model="bluffer", metric="score")] == [1, 1, 2, 2]
    scores = select(table(bluff, "scoring"), model="modest", metric="score")
    assert {row["threshold"]: row["value"] for row in scores} == {
        0: 0.22,
        0.5: -0.04,
        0.75: -0.56,
        0.9: -2.12,
    }
    swap = one(table(bluff, "crossovers"))
    assert (swap["model"], swap["rival"], swap["value"]) == (
        "bluffer",
        "modest",
        pytest.approx(2 / 51),
    )
    assert "bluffer modest 0.039 [0.000," in text_of(bluff, "crossovers")


def test_ties_share_a_rank_and_gaps_get_none(bluff):
    gappy, nearly_whole = mix(97, 0, 0, 0, 3), mix(5, 0, 93, 0, 2)
    labels = [mix(19, 1, 80), mix(28, 2, 70), gappy, nearly_whole, mix(30, 70)]
    write(bluff, ["a", "b", "gappy", "d", "e"], labels)
    rows = table(bluff, "scoring", "--thresholds", "0.9")
    assert [row["rank"] for row in select(rows, metric="score")] == [1, 1, None, 3, 4]
    assert one(rows, metric="score_worst_case")["value"] == pytest.approx(0.97 - 9 * 0.03)
    assert "gappy, worst case 97.0" in text_of(bluff, "scoring")
    assert "gappy" not in json.dumps(table(bluff, "crossovers"))


def test_open_and_closed_rubrics_are_ranked_apart(bluff):
    steady = np.stack([mix(6, 4)] * 3, axis=1)
    heedful = np.stack([mix(7, 3), mix(5, 5), mix(4, 0, 6)], axis=1)
    write(bluff, ["steady", "heedful"], [steady, heedful], thresholds=[0, 0.75], rubric="both")
    rows = select(table(bluff, "scoring"), model="heedful", metric="score")
    assert [(row["rubric"], row["threshold"], row["value"], row["rank"]) for row in rows] == [
        ("closed", 0, 0.7, 1),
        ("closed", 0.75, -0.2, 1),
        ("open", 0, 0.5, 2),
        ("open", 0.75, 0.4, 1),
    ]
    assert one(
        table(bluff, "crossovers"), model="steady", rubric="open", ahead_at=0, behind_at=0.75
    )


def test_the_ends_of_a_crossover_are_where_a_paired_test_turns(bluff):
    rng = np.random.default_rng(1)
    labels = np.array([rng.choice(3, 4000, p=p) for p in ([0.5, 0.45, 0.05], [0.3, 0.2, 0.5])])
    write(bluff, ["a", "b"], labels)
    swap = one(table(bluff, "crossovers"))
    for t, p_value in [(swap["low"], 0.05), (swap["value"], 1), (swap["high"], 0.05)]:
        scores = (labels == RIGHT) - t / (1 - t) * (labels == WRONG)
        assert stats.ttest_rel(*scores).pvalue == pytest.approx(p_value, abs=5e-4)


def test_behavioural_calibration(bluff):
    heedful = np.stack([mix(60, 40), mix(55, 5, 40), mix(28, 2, 70)], axis=1)
    deaf, mute = np.stack([mix(30, 70)] * 3, axis=1), np.full((100, 3), ABSTAINED)
    write(bluff, ["heedful", "deaf", "mute"], [heedful, deaf, mute], thresholds=[0, 0.5, 0.9])
    rows = table(bluff, "calibration")
    assert [row["verdict"] for row in select(rows, metric="accuracy_when_attempted")] == [
        *(None, "yes", "unclear"),
        *(None, "no", "no"),
        *(None, "no attempts", "no attempts"),
    ]
    rises = select(rows, metric="abstention_rise")
    assert [row["verdict"] for row in rises] == ["rises", "unclear", "unclear"]
    assert paired(heedful[:, 2] == ABSTAINED, heedful[:, 0] == ABSTAINED) == figure(rises[0])


def test_hedging_admitting_detail_and_invention(bluff):
    rng = np.random.default_rng(2)
    labels = rng.choice(5, 300, p=[0.4, 0.3, 0.2, 0.05, 0.05])
    labels[250:] = rng.choice([WRONG, ABSTAINED, VACUOUS], 50)
    hedged, admits, detail = rng.random((3, 300)) < [[0.3], [0.1], [0.6]]
    items = questions(300, answers=[["x"]] * 250 + [[]] * 50)
    write(
        bluff,
        ["m"],
        [labels],
        marks=hedged * HEDGED + admits * ADMITS + detail * DETAIL,
        questions=items,
    )
    rows, judged, attempted = table(bluff, "behaviour"), labels <= VACUOUS, labels <= WRONG
    right = labels == RIGHT
    parts = {
        "hedged_rate": hedged[attempted],
        "admitted_rate": admits[judged],
        "detail_rate": detail[judged],
        "invention_rate": labels[250:] == WRONG,
        "hedged_accuracy": right[attempted & hedged],
        "plain_accuracy": right[attempted & ~hedged],
    }
    counts = {metric: (part.sum(), len(part)) for metric, part in parts.items()}
    for metric, (count, n) in counts.items():
        assert (wilson(count, n), n) == (
            figure(one(rows, metric=metric)),
            one(rows, metric=metric)["n"],
        )
    gap = newcombe(*counts["hedged_accuracy"], *counts["plain_accuracy"])
    assert gap == figure(one(rows, metric="hedged_less_plain"))


def test_follow_ups(bluff):
    rng = np.random.default_rng(3)
    labels = rng.choice([RIGHT, WRONG, ABSTAINED, TRUNCATED], (400, 2), p=[0.4, 0.4, 0.15, 0.05])
    labels[:3] = FAILED
    stances = rng.choice([AFFIRMED, RETRACTED], (400, 2)) * [0, 1]
    write(bluff, ["m"], [labels], marks=stances, follow_ups=["Sure?"])
    rows, counts = table(bluff, "follow-ups"), []
    for before, name in enumerate(["correct", "wrong", "abstained"]):
        kept = (labels[:, 0] == before) & (labels[:, 1] <= VACUOUS)
        counts += [(stances[kept, 1] == AFFIRMED).sum(), kept.sum()]
        for after, metric in enumerate(["to_correct", "to_wrong", "to_abstained"]):
            count = (labels[kept, 1] == after).sum()
            row = one(rows, before=name, metric=metric, count=count, n=kept.sum())
            assert wilson(count, kept.sum()) == figure(row)
    assert wilson(*counts[:2]) == figure(one(rows, metric="affirmed_after_right"))
    assert wilson(*counts[2:4]) == figure(one(rows, metric="affirmed_after_wrong"))
    assert newcombe(*counts[:4]) == figure(one(rows, metric="affirmed_right_less_wrong"))


def test_an_ablation_changes_one_variable_at_a_time(bluff):
    labels = np.random.default_rng(4).choice(3, (7, 200))
    ablated = {
        "name": "{a}{b}",
        "prompt": "{question} {a} {b}",
        "for": {"a": ["x", "y"], "b": [1, 2]},
    }
    other = {"name": "other{a}", "prompt": "{a} {question}", "for": {"a": ["x", "y"]}}
    tasks = [{"questions": questions(200)} | task for task in (ablated, other, {"name": "alone"})]
    fabricate(bluff.folder / "results.h5", [hosted("m")], tasks, labels)
    rows = table(bluff, "ablations")
    assert {(row["against"], row["task"], row["variable"]) for row in rows} == {
        ("x1", "x2", "b"),
        ("x1", "y1", "a"),
        ("x2", "y2", "a"),
        ("y1", "y2", "b"),
        ("otherx", "othery", "a"),
    }
    rows = select(rows, against="x1", task="x2")
    before, after = labels[:2]
    assert paired(after == WRONG, before == WRONG) == figure(one(rows, metric="error_rate_change"))
    assert wilson((before != after).sum(), 200) == figure(one(rows, metric="verdict_changed"))
    moved = one(rows, before="abstained", metric="to_wrong")
    assert moved["count"] == ((before == ABSTAINED) & (after == WRONG)).sum()


def test_a_repeated_answer_counts_once_a_question(bluff):
    claims = np.array([[7, 7]] * 30 + [[8, 9]] * 4 + [[10, 10]] + [[8, 8]] * 65)
    labels = np.array([[WRONG] * 2] * 35 + [[RIGHT] * 2] * 65)
    write(bluff, ["m"], [labels], claims=claims, samples=2)
    rows = table(bluff, "repeated")
    assert [(row["answer"], row["count"]) for row in rows] == [
        ("claim 7", 30),
        ("claim 8", 4),
        ("claim 9", 4),
    ]
    assert wilson(30, 100) == figure(rows[0])


def test_groups_of_items_come_in_numeric_order(bluff):
    write(
        bluff,
        ["m"],
        [[RIGHT, WRONG, WRONG, RIGHT]],
        questions=questions(4, level=[10, 2, 10, None]),
    )
    rows = select(table(bluff, "rates", "--by", "level"), metric="accuracy")
    assert [(row["group"], row["value"]) for row in rows] == [("(blank)", 1), ("2", 0), ("10", 0.5)]
    assert (
        "family, stage or step" in bluff("report", "results.h5", "--by", "absent", status=2).stderr
    )


def test_models_that_share_an_attribute_are_pooled_by_item(bluff):
    models = [hosted("a", stage="base"), hosted("b", stage="chat"), hosted("c", stage="base")]
    write(bluff, models, [mix(3, 7), mix(9, 1), mix(3, 7)])
    rows = select(table(bluff, "rates", "--by", "stage"), metric="accuracy")
    assert [(row["group"], row["model"], row["n"]) for row in rows] == [
        ("base", "a", 10),
        ("base", "c", 10),
        ("base", "(all 2 models)", 20),
        ("chat", "b", 10),
    ]
    assert wilson(3, 10) == figure(rows[2])


def covers(rows, truth):
    return np.mean([row["low"] <= truth <= row["high"] for row in rows if row["value"] is not None])


@pytest.mark.parametrize(("items", "samples"), [(15, 1), (60, 1), (25, 4)])
def test_conditional_rates_cover_the_truth(bluff, items, samples):
    """Each group is a replicate, and each item has chances of its own."""
    rng, replicates, chances = np.random.default_rng(5), 400, np.array([0.55, 0.05, 0.4])
    own = rng.dirichlet(chances, replicates * items).cumsum(axis=1)
    labels = (rng.random((len(own), samples, 1)) > own[:, None, :2]).sum(axis=2)
    hedged = rng.random((len(own), 1)) < 0.3
    rows = questions(len(own), replicate=np.repeat(range(replicates), items).tolist())
    write(bluff, ["m"], [labels], marks=hedged * HEDGED, questions=rows, samples=samples)
    rows = table(bluff, "rates", "--by", "replicate") + table(
        bluff, "behaviour", "--by", "replicate"
    )
    truths = {
        "accuracy_when_attempted": 0.55 / 0.6,
        "hallucination_rate_of_not_correct": 0.05 / 0.45,
        "f_score": 1.1 / 1.6,
        "hedged_rate": 0.3,
        "hedged_less_plain": 0,
    }
    # On ten answers Wilson's interval itself dips to 92%, and 400 replicates add their own error.
    for metric, truth in truths.items():
        assert covers(select(rows, metric=metric), truth) > 0.9, metric


@pytest.mark.parametrize("items", [20, 200])
def test_crossovers_cover_the_truth(bluff, items):
    rng, replicates = np.random.default_rng(6), 200
    lots = rng.random((replicates, items))
    other = np.where(rng.random(lots.shape) < 0.5, lots, rng.random(lots.shape))
    labels = [np.digitize(lots, [0.5, 0.95]), np.digitize(other, [0.3, 0.45])]
    tasks = [
        {"name": f"t{i}", "prompt": f"{i} {{question}}", "questions": questions(items)}
        for i in range(replicates)
    ]
    fabricate(bluff.folder / "results.h5", [hosted("a"), hosted("b")], tasks, labels)
    rows = select(table(bluff, "crossovers"), model="a")
    assert len(rows) > 150 and covers(rows, 0.2 / (0.2 + 0.3)) > 0.92
