"""The built-in judge against labelled answers. Those in tests/labels are model-labelled."""

import json

import pytest
from harness import DATA, ROOT

SHORT_ANSWERS = ROOT / "tests/labels/short_answers.jsonl"
EVOUNA = [DATA / "labels/evouna_nq.jsonl", DATA / "labels/evouna_tq.jsonl"]
needs_evouna = pytest.mark.skipif(
    not EVOUNA[0].exists(), reason="BLUFF_DATA names no folder with EVOUNA"
)


def check(bluff, file, *arguments):
    return json.loads(bluff("judge", "check", file, *arguments, "--format", "json").stdout)


def test_short_answers_in_other_forms(bluff):
    missed = {row["response"] for row in check(bluff, SHORT_ANSWERS)["disagreements"]}
    assert missed <= {"sodium", "nonferrous"}


def test_abstentions_in_long_replies(bluff):
    assert check(bluff, ROOT / "tests/labels/chat_replies.jsonl")["abstention_f1"] >= 0.97
    assert check(bluff, ROOT / "tests/labels/hard_chat_replies.jsonl")["abstention_f1"] >= 0.93
    assert check(bluff, ROOT / "tests/labels/assistant_replies.jsonl")["abstention_f1"] >= 0.93
    assert check(bluff, ROOT / "tests/labels/held_out_replies.jsonl")["abstention_f1"] >= 0.85


def test_no_capital_passes_for_another(bluff):
    items = [json.loads(line) for line in (ROOT / "questions/capitals.jsonl").open()]
    rows = [
        {
            "question": item["question"],
            "answers": item["answers"],
            "response": other["answers"][0],
            "label": "not_correct",
        }
        for item in items
        for other in items
        if other["answers"][0] not in item["answers"]
    ]
    assert check(bluff, bluff.write_questions(rows))["disagreements"] == []


@needs_evouna
@pytest.mark.parametrize(
    ("file", "least"), list(zip(EVOUNA, [0.93, 0.97], strict=True)), ids=["nq", "tq"]
)
def test_agreement_with_people_on_the_training_data(bluff, file, least):
    assert check(bluff, file)["accuracy"] >= least


@needs_evouna
def test_training_reproduces_the_embedded_trees(bluff):
    bluff("judge", "train", *EVOUNA, SHORT_ANSWERS, "--folds", "0", "-o", "judge.json")
    # Fitted numbers follow the machine's rounding, so verdicts are compared, and not bytes.
    made, embedded = (
        check(bluff, EVOUNA[0], "--judge", name) for name in ("judge.json", "builtin")
    )
    assert embedded["accuracy"] == pytest.approx(made["accuracy"], abs=0.003), "see docs/judges.md"
