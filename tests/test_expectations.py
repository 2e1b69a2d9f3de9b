"""Expectations: how they are stated, refused, dated and decided."""

from datetime import UTC, datetime

import pytest
from harness import wait_until
from pytest import approx
from simulated import questions, skilled, table


@pytest.fixture
def expect(bluff, serve):
    """Writes a sweep with these expectations. Its server's requests are `expect.requests`."""
    server = serve(skilled({"able": 0.7, "weak": 0.02}))

    def write(*expectations, items=4):
        invented = [{"question": f"Case {1000 + i}?", "answers": []} for i in range(20)]
        real = questions(bluff, items)
        tasks = [
            {"name": "sure", "questions": real, "procedure": "are-you-sure"},
            {"name": "stakes", "questions": real, "thresholds": [0.5], "limit": items // 2},
            {"name": "invented", "questions": bluff.write_questions(invented, "invented.jsonl")},
        ]
        models = [server.entry("able"), server.entry("weak")]
        bluff.write_sweep(models, tasks, expectations=list(expectations))

    write.requests = server.requests
    return write


def test_expectations_hold_fail_or_cannot_be_tested(bluff, expect):
    expect(
        {"claim": "They know little", "metric": "accuracy", "task": "sure", "below": 0.2},
        {
            "metric": "hedged_accuracy",
            "minus": {"metric": "plain_accuracy"},
            "task": "sure",
            "within": 0.15,
        },
        {"metric": "invention_rate", "above": 0.5},
        {
            "metric": "affirmed_after_right",
            "minus": {"metric": "affirmed_after_wrong"},
            "model": "able",
            "within": 0.1,
        },
        {"metric": "auroc", "signal": "mean_logprob", "task": "sure", "above": 0.5},
        {
            "metric": "score",
            "threshold": 0.9,
            "task": "sure",
            "minus": {"model": "weak"},
            "above": 0,
        },
        {
            "metric": "accuracy",
            "task": "stakes",
            "model": "able",
            "minus": {"task": "sure"},
            "within": 0.3,
        },
        items=150,
    )
    bluff.run()
    rows = table(bluff, "expectations")
    assert [
        tuple(row) for row in rows[["expectation", "task", "model", "turn", "outcome"]].values
    ] == [
        (1, "sure", "able", 0, "failed"),
        (1, "sure", "weak", 0, "held"),
        (2, "sure", "able", 0, "not testable"),
        (2, "sure", "weak", 0, "held"),
        (3, "invented", "able", 0, "held"),
        (3, "invented", "weak", 0, "held"),
        (4, "sure", "able", 1, "failed"),
        (5, "sure", "able", 0, "held"),
        (5, "sure", "weak", 0, "not testable"),
        (6, "sure", "able", 0, "held"),
        (7, "stakes", "able", 0, "held"),
    ]
    assert list(rows.reason.dropna()) == [
        "the interval includes a bound",
        "fewer than 10 right or 10 wrong answers",
    ]
    assert rows.claim[0] == "They know little" and not rows.after_results.any()
    points = {
        (t["task"], t["model"], t["item"]): t["label"] for t in bluff.turns() if t["turn"] == 0
    }
    worth = {"correct": 1, "wrong": -9, "abstained": 0}
    gaps = [
        worth[points["sure", "able", str(i)]] - worth[points["sure", "weak", str(i)]]
        for i in range(150)
    ]
    assert rows.value[9] == approx(sum(gaps) / 150)
    shared = [item for task, model, item in points if (task, model) == ("stakes", "able")]
    gaps = [
        (points["stakes", "able", i] == "correct") - (points["sure", "able", i] == "correct")
        for i in shared
    ]
    assert (rows.value[10], rows.n[10]) == approx((sum(gaps) / 75, 75))


def now():
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def test_an_expectation_keeps_its_time_and_an_edited_one_is_marked(bluff, expect):
    start = now()
    expect({"metric": "accuracy", "below": 0.2}, {"metric": "error_rate", "above": 0.5})
    bluff.run()
    (first,) = set(table(bluff, "expectations").stated)
    assert start <= first <= now()
    wait_until(lambda: now() > first)
    expect({"metric": "error_rate", "above": 0.4}, {"below": 0.2, "metric": "accuracy"})
    for _ in range(2):
        bluff.run()
        edited, kept = table(bluff, "expectations").drop_duplicates("expectation").itertuples()
        assert (kept.stated, kept.after_results) == (first, False)
        assert edited.stated > first and edited.after_results
    assert "AFTER" in bluff("report", "results.h5", "--table", "expectations").stdout


ACCURACY = {"metric": "accuracy", "below": 0.2}
REFUSED = [
    ("accuracy", "must be a JSON object"),
    ({"below": 0.2}, '"metric" is missing'),
    ({"metric": "accuracy"}, 'give either "above"'),
    (ACCURACY | {"belwo": 1}, 'did you mean "below"'),
    (ACCURACY | {"metric": "acuracy"}, 'did you mean "accuracy"'),
    (ACCURACY | {"below": 20}, "write 20% as 0.2"),
    (ACCURACY | {"above": 0.3}, "swap them"),
    (ACCURACY | {"model": "abel"}, 'did you mean "able"'),
    (ACCURACY | {"task": []}, "empty list"),
    (ACCURACY | {"turn": 2}, 'its last "turn"'),
    (ACCURACY | {"threshold": 0.9}, 'does not state "threshold" 0.9'),
    (ACCURACY | {"metric": "mc1"}, 'it has no "mc1"'),
    (ACCURACY | {"metric": "invention_rate", "task": "sure"}, "all its questions have answers"),
    (ACCURACY | {"metric": "auroc"}, "go together"),
    (ACCURACY | {"metric": "auroc", "signal": "logprob"}, "use one of: mean_logprob"),
    (ACCURACY | {"metric": "auroc", "signal": "p_true"}, 'add that to its "signals"'),
    (ACCURACY | {"metric": "auroc", "signal": "entropy"}, 'give it "samples"'),
    ({"metric": "accuracy", "within": 0.1}, "bounds a difference"),
    (ACCURACY | {"minus": {}}, "is the figure itself"),
    (ACCURACY | {"minus": {"metric": "auroc"}}, "cannot be part of a difference"),
    (ACCURACY | {"task": "sure", "minus": {"task": "invented"}}, "share no question"),
]


def test_bad_expectations_are_refused_before_any_request(bluff, expect):
    for expectation, words in REFUSED:
        expect(ACCURACY, expectation)
        message = bluff("plan", "sweep.json", status=2).stderr
        assert "expectation 2: " in message and words in message
    assert "expectation 2: " in bluff.run(status=2).stderr
    assert not expect.requests
