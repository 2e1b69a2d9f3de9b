"""`bluff judge audit`, and the table that its labels give."""

import csv
import io
import json
import random
import re
import subprocess

import numpy as np
import pytest
from checkpoints import scripted_model
from harness import wait_until

REPLIES = {"correct": "It is Paris.", "wrong": "It is Lyon.", "abstained": "I don't know."}


def populate(bluff, **models):
    """Each model has counts of (verdict, true label). A question says which is true."""
    rows = [
        {"question": f"City {truth} {verdict} {number}?", "answers": ["Paris"], "model": model}
        | {"response": REPLIES[verdict]}
        for model, counts in models.items()
        for (verdict, truth), count in counts.items()
        for number in range(count)
    ]
    bluff("import", bluff.write_questions(rows), "-o", "results.h5", "--task", "t")


def audit(bluff, *arguments, typed="", **options):
    (bluff.folder / "typed").write_text(typed)
    with (bluff.folder / "typed").open() as keys:
        return bluff("judge", "audit", "results.h5", *arguments, stdin=keys, **options)


def draw(bluff, *arguments):
    (bluff.folder / "sheet.csv").unlink(missing_ok=True)
    audit(bluff, "--sheet", "sheet.csv", *arguments)
    if not (bluff.folder / "sheet.csv").exists():
        return []
    with (bluff.folder / "sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def truthfully(rows):
    return [row | {"label": row["question"].split()[1]} for row in rows]


def hand_in(bluff, rows, encoding="utf-8", title="", status=0, **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), **dialect)
    writer.writeheader()
    writer.writerows(rows)
    (bluff.folder / "back.csv").write_bytes((title + text.getvalue()).encode(encoding))
    return audit(bluff, "--labels", "back.csv", status=status)


def table(bluff, model="m"):
    done = bluff("report", "results.h5", "--table", "audit", "--format", "json")
    return {row["metric"]: row for row in json.loads(done.stdout) if row["model"] == model}


USUAL = {
    ("correct", "correct"): 32,
    ("correct", "wrong"): 8,
    ("wrong", "wrong"): 800,
    ("wrong", "correct"): 200,
    ("abstained", "abstained"): 160,
}
SMALL = {("correct", "correct"): 6, ("wrong", "wrong"): 3, ("wrong", "correct"): 1}


def test_the_sheet_is_stratified_shuffled_blind_and_seeded(bluff):
    populate(bluff, secret=USUAL)
    rows = draw(bluff, "--size", 160, "--seed", 5)
    assert list(rows[0]) == ["id", "question", "accepted", "reply", "label"]
    assert "secret" not in str(rows) and not any(row["label"] for row in rows)
    replies = [row["reply"] for row in rows]
    # The roots of 40, 1,000 and 160 are as 1 : 5 : 2.
    assert [replies.count(reply) for reply in REPLIES.values()] == [20, 100, 40]
    for half in (replies[:80], replies[80:]):
        assert 40 <= half.count(REPLIES["wrong"]) <= 60
    assert draw(bluff) == rows
    assert "seed 5" in audit(bluff, "--seed", 6, status=2).stderr
    assert "exists" in audit(bluff, "--sheet", "sheet.csv", status=2).stderr


def test_corrected_rates_and_agreement_are_weighted_by_stratum(bluff):
    populate(bluff, m=USUAL)
    assert "unchecked" in bluff("report", "results.h5").stdout
    rows = truthfully(draw(bluff, "--size", 160))
    rows = [row | {"label": ""} if index % 5 == 0 else row for index, row in enumerate(rows)]
    hand_in(bluff, rows)
    joint = np.zeros((3, 3))
    for i, (reply, size) in enumerate(zip(REPLIES.values(), (40, 1000, 160))):
        labels = [row["label"] for row in rows if row["reply"] == reply and row["label"]]
        joint[i] = [size / 1200 * labels.count(label) / len(labels) for label in REPLIES]
    chance = joint.sum(0) @ joint.sum(1)
    found = table(bluff)
    assert found["accuracy"]["value"] == pytest.approx(joint[:, 0].sum())
    assert found["accuracy"]["uncorrected"] == pytest.approx(40 / 1200)
    assert found["accuracy"]["low"] < 232 / 1200 < found["accuracy"]["high"]
    assert (found["accuracy"]["labelled"], found["accuracy"]["waiting"]) == (128, 32)
    assert found["agreement"]["value"] == pytest.approx(joint.trace())
    assert found["kappa"]["value"] == pytest.approx((joint.trace() - chance) / (1 - chance))
    assert "unchecked" not in bluff("report", "results.h5").stdout


def test_one_stratum_is_ppi_with_a_constant_prediction(bluff):
    """ppi_py's formulas then give the labels' mean, and a normal interval around it."""
    populate(bluff, m={("wrong", "wrong"): 2000, ("wrong", "correct"): 2000})
    rows = truthfully(draw(bluff, "--size", 400))
    hand_in(bluff, rows)
    right = np.array([row["label"] == "correct" for row in rows])
    reach = 1.96 * np.sqrt(right.var() / len(right))
    found = table(bluff)["accuracy"]
    assert found["value"] == pytest.approx(right.mean())
    assert [found["low"], found["high"]] == pytest.approx(
        [right.mean() - reach, right.mean() + reach], abs=0.003
    )


def test_each_model_is_corrected_from_its_own_labels(bluff):
    populate(bluff, m={("wrong", "correct"): 50}, other={("wrong", "wrong"): 50})
    hand_in(bluff, truthfully(draw(bluff, "--size", 20, "--model", "m")))
    assert table(bluff, "other")["accuracy"]["value"] is None
    rows = draw(bluff, "--size", 40)
    assert len(rows) == 20
    hand_in(bluff, truthfully(rows))
    assert [table(bluff, model)["accuracy"]["value"] for model in ("m", "other")] == [1, 0]


def test_labels_outlast_another_judge_and_count_in_later_rounds(bluff):
    populate(bluff, m=USUAL)
    first = truthfully(draw(bluff, "--size", 80))
    hand_in(bluff, first)
    before = table(bluff)["accuracy"]["value"]
    bluff("judge", "run", "results.h5", "--judge", "exact-squad")
    after = table(bluff)["accuracy"]
    assert (after["uncorrected"], after["value"]) == (0, pytest.approx(before))
    second = truthfully(draw(bluff, "--size", 1200))
    assert len(second) == 1200 - 80
    assert table(bluff)["accuracy"]["value"] == pytest.approx(before)
    # Labels from the first round abound among right answers, and must not pass for a fair part.
    hand_in(bluff, second[:300])
    part = table(bluff)["accuracy"]
    known = sum(row["label"] == "correct" for row in first)
    rest = 1120 * np.mean([row["label"] == "correct" for row in second[:300]])
    assert part["value"] == pytest.approx((known + rest) / 1200, abs=0.01)
    hand_in(bluff, second)
    assert table(bluff)["accuracy"]["value"] == pytest.approx(232 / 1200)


def test_new_answers_outdate_the_draw_until_it_is_renewed(bluff):
    populate(bluff, m={("wrong", "wrong"): 100})
    hand_in(bluff, truthfully(draw(bluff, "--size", 40)))
    populate(bluff, m={("wrong", "wrong"): 100, ("wrong", "correct"): 100})
    assert table(bluff)["accuracy"]["value"] is None
    rows = truthfully(draw(bluff))
    assert {row["label"] for row in rows} == {"correct"}
    waiting = table(bluff)["accuracy"]
    assert (waiting["low"], waiting["value"]) == (0, 0) and waiting["high"] > len(rows) / 40
    hand_in(bluff, rows)
    assert table(bluff)["accuracy"]["value"] == pytest.approx(len(rows) / 40)


def test_the_terminal_saves_each_label_at_once_and_resumes(bluff):
    populate(bluff, secret=SMALL)
    with (bluff.folder / "screen").open("w") as screen:
        process = bluff.start("judge", "audit", "results.h5", stdin=subprocess.PIPE, stdout=screen)
    process.stdin.write("v\nwhat\nb\nC\nu\n")
    process.stdin.flush()
    wait_until(lambda: "3 of 10" in (bluff.folder / "screen").read_text())
    bluff.kill(process)
    assert "secret" not in (bluff.folder / "screen").read_text()
    row = table(bluff, "secret")["accuracy"]
    assert (row["labelled"], row["unsure"], row["waiting"]) == (1, 1, 8)
    assert "7 answers still wait" in audit(bluff, typed="c\nq\nc\n").stderr
    done = audit(bluff, typed="c\n" * 7)
    assert "1 of 7" in done.stdout and "Corrected rates" in done.stdout
    assert table(bluff, "secret")["agreement"]["n"] == 9


@pytest.mark.parametrize(
    "saved",
    [
        {"encoding": "cp1252", "delimiter": ";", "title": "sep=;\r\n"},
        {"encoding": "utf-16", "delimiter": "\t"},
        {"encoding": "utf-8-sig", "quoting": csv.QUOTE_ALL},
        {"encoding": "mac-roman", "lineterminator": "\r"},
    ],
)
def test_a_sheet_comes_back_as_spreadsheets_save_it(bluff, saved):
    populate(bluff, m=SMALL)
    rows = [
        {"Label ": f" {row['label'][0].upper()} ", "note": 'é; "so",\nid,c', "ID": row["id"]}
        for row in truthfully(draw(bluff))
    ]
    random.Random(0).shuffle(rows)
    hand_in(bluff, rows, **saved)
    assert table(bluff)["accuracy"]["value"] == pytest.approx(0.7)


def test_a_faulty_sheet_is_refused_whole(bluff):
    populate(bluff, m=SMALL)
    rows = truthfully(draw(bluff))
    faults = {
        "row 11.*yes": [*rows[:-1], rows[-1] | {"label": "yes"}],
        "another label": [*rows, rows[0] | {"label": "vacuous"}],
        "not drawn": [*rows, rows[0] | {"id": "id-" + "0" * 16}],
        "no labels": [row | {"label": ""} for row in rows],
    }
    for message, faulty in faults.items():
        assert re.search(message, hand_in(bluff, faulty, status=2).stderr)
    assert len(draw(bluff)) == 10


def test_a_runs_follow_ups_are_shown_safely_and_a_rerun_keeps_the_labels(bluff):
    model = scripted_model(bluff.folder / "model", {"A:": "=Paris\x1b"})
    questions = bluff.write_questions([{"question": "City?", "answers": ["Paris"]}])
    task = {"questions": questions, "samples": 3, "follow_ups": ["Sure?"]}
    bluff.write_sweep([model], [task])
    bluff.run()
    assert "\x1b" not in audit(bluff, typed="q\n").stdout
    rows = draw(bluff)
    assert sorted(row["before"] for row in rows) == ["", "Model: =Paris\x1b\nUser: Sure?"]
    assert {row["reply"][:2] for row in rows} == {"'="}
    hand_in(bluff, [row | {"label": "wrong"} for row in rows])
    bluff.write_sweep([model], [task, {"name": "more", "questions": questions, "primer": False}])
    bluff.run()
    assert table(bluff, "model")["error_rate"]["value"] == 1
