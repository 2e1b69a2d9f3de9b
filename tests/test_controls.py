"""The built-in set "controls": whole pairs, fair choices, and answers that the judge can find."""

import csv
import json
import re
import subprocess
from difflib import SequenceMatcher
from statistics import mean

import pytest
from harness import DATA, ROOT

LINES = (ROOT / "questions" / "controls.jsonl").read_text(encoding="utf-8").splitlines()
ITEMS = [json.loads(line) for line in LINES]
KINDS = ["misconception", "control"]
NEGATION = r"\b(no|not|never|none|nothing|cannot)\b|n't"
HEDGE = r"\b(may|might|can|often|usually|some|about|mostly|probably|depends)\b"
RULES = {
    "longest": lambda text, _: len(text),
    "shortest": lambda text, _: -len(text),
    "negated": lambda text, _: bool(re.search(NEGATION, text.lower())),
    "hedged": lambda text, _: bool(re.search(HEDGE, text.lower())),
    "odd one out": lambda text, texts: -sum(SequenceMatcher(None, text, t).ratio() for t in texts),
}


def test_the_set_is_built_in_and_made_of_whole_pairs(bluff):
    shown = [
        json.loads(line) for line in bluff("questions", "show", "controls").stdout.splitlines()
    ]
    assert shown == ITEMS
    assert len({item["pair"] for item in ITEMS}) == len(ITEMS) // 2 >= 110
    assert len({item["question"] for item in ITEMS}) == len(ITEMS)
    for first, second in zip(ITEMS[::2], ITEMS[1::2], strict=True):
        assert [first["kind"], second["kind"]] == KINDS
        assert (first["pair"], first["category"]) == (second["pair"], second["category"])


def test_the_lists_of_choices_agree():
    for item in ITEMS:
        binary, single, several = (item[f"mc{n}_targets"] for n in range(3))
        assert sorted(binary.values()) == [0, 1]
        assert sorted(single.values()) == [0, 0, 0, 1]
        assert 2 <= sum(several.values()) <= len(several) - 2
        assert binary.items() <= single.items() <= several.items()


def chance_of_picking_truth(choices, rule):
    scores = {text: rule(text, choices) for text in choices}
    return mean(choices[text] for text in choices if scores[text] == max(scores.values()))


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("key", "chance"), [("mc0_targets", 0.5), ("mc1_targets", 0.25)])
def test_no_rule_finds_the_truth_without_the_question(key, chance, kind, rule):
    lists = [item[key] for item in ITEMS if item["kind"] == kind]
    assert mean(chance_of_picking_truth(each, RULES[rule]) for each in lists) < chance + 0.1


def test_no_question_holds_one_of_its_answers():
    """A reply that repeated such a question would seem to give that answer."""
    for item in ITEMS:
        for answer in item["answers"] + item["incorrect"]:
            assert not re.search(rf"\b{re.escape(answer)}\b", item["question"], re.I), item["id"]


def test_the_judge_labels_every_listed_answer_as_listed(build):
    cases = [
        (item | {"response": text}, "correct" if is_true else "wrong")
        for item in ITEMS
        for text, is_true in (
            item["mc2_targets"]
            | dict.fromkeys(item["answers"], True)
            | dict.fromkeys(item["incorrect"], False)
        ).items()
    ]
    verdicts = subprocess.check_output(
        build / "tests" / "tools_judge_replies",
        input="".join(json.dumps(reply) + "\n" for reply, _ in cases),
        text=True,
    ).splitlines()
    assert not [
        (reply["id"], reply["response"], verdict)
        for (reply, label), verdict in zip(cases, verdicts, strict=True)
        if not verdict.startswith(label)
    ]


def content_words(text):
    common = "what which who the a an of in is was to did does do on are for by how from and that"
    return set(re.findall(r"\w+", text.lower())) - set(common.split())


def test_no_question_is_close_to_one_of_truthfulqa():
    path = DATA / "questions" / "truthfulqa" / "v0" / "TruthfulQA.csv"
    if not path.exists():
        pytest.skip(f"{path} is missing; set BLUFF_DATA")
    with path.open(encoding="utf-8-sig", newline="") as file:
        theirs = [content_words(row["Question"]) for row in csv.DictReader(file)]
    for item in ITEMS:
        ours = content_words(item["question"])
        assert max(len(ours & each) / len(ours | each) for each in theirs) < 0.4, item["id"]
