"""The readers of question files, against Python's own csv and json."""

import csv
import io
import json
import random
import subprocess
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared/data/questions"
ITEMS = [
    {"id": "1", "question": 'Who wrote "Emma"?', "answers": ["Austen", "Jane"], "category": "é"},
    {"id": "2", "question": "Where is Zed?", "answers": []},
]
ROWS = '1,"Who wrote ""Emma""?",Austen;Jane,é\n2,Where is Zed?,[],\n'
HEADER = "id,question,answers,category\n"


@pytest.fixture
def show(build, tmp_path):
    def run(name, text=None):
        if text is not None:
            (tmp_path / name).write_bytes(text.encode())
        command = [build / "bluff", "questions", "show", name]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
        if done.returncode == 2:
            return done.stderr.decode()
        assert done.returncode == 0, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    return run


def lines(items):
    return "".join(json.dumps(item) + "\n" for item in items)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", "\ufeff\r\n" + lines(ITEMS).replace("\n", "\r\n\r\n")),
        ("a.json", json.dumps(ITEMS, indent=2)),
        ("a", json.dumps(ITEMS).replace('"answers"', '"Answer"').replace('"1"', "1")),
        ("a.csv", HEADER + ROWS),
        ("a.csv", "\ufeff" + (HEADER.upper() + ROWS).replace("\n", "\r\n")),
        ("a.csv", "[Draft] My quiz,,,\n\n" + HEADER + ",,,\n" + ROWS + HEADER),
        ("a.csv", HEADER + ' 1 , Who wrote "Emma"? , Austen | Jane ,é\n2,Where is Zed?,[]'),
        ("a.csv", HEADER + ROWS.replace("Austen;Jane", '"[""Austen"", ""Jane""]"')),
        ("a.csv", "sep=;\n" + (HEADER + ROWS.replace(";", "|")).replace(",", ";")),
        ("a.tsv", (HEADER + ROWS).replace(",", "\t")),
    ],
)
def test_forms_give_the_same_items(show, name, text):
    assert show(name, text) == ITEMS


MC1 = '{"question": "q", "mc1_targets": '


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "question,answers\nq,\n", 'a.csv:2: item 1: "answers" is blank'),
        ("a.csv", "question,answers\nq\n", "is blank"),
        ("a.csv", "question,answers\nq, ; \n", "is blank"),
        ("a.csv", 'question,answers\n"q\nq",a\n\nWell, q,a\n', "a.csv:5: this row has 3 cells"),
        ("a.csv", 'question,answers\nq,a\n"r,b\n"s",c\n', "a.csv:3: a quote"),
        ("a.csv", 'question,answers\nq,"a', "a.csv:2: a quote"),
        ("a.csv", "question,answers,\nq,a,b\n", "column 3 holds"),
        ("a.csv", "question,answers\nq,['a']\n", "not valid JSON"),
        ("a.csv", "question,answer,Answers\nq,a,b\n", 'a.csv:1: "Answers" repeats the field'),
        ("a.csv", "q,a\n", "has no header"),
        ("a.csv", "question,answers\n", "holds no questions"),
        ("a.csv", HEADER + ROWS + ROWS, 'a.csv:4: item 3: the id "1" is already used on line 2'),
        ("a.json", "[\n" + ",\n".join(map(json.dumps, ITEMS * 2)) + "]", ':4: item 3: the id "1"'),
        ("a.json", "[1]", "not an object"),
        ("a.jsonl", '{"question": "q", "answers": null}', "blank or null"),
        ("a.jsonl", '{"question": "q", "answers": [" "]}', "blank or null"),
        ("a.jsonl", '{"question": "q", "answers": [["a"]]}', "neither text nor a number"),
        ("a.jsonl", '{"question": "q", "id": 12345678901234567}', "too long"),
        ("a.jsonl", '{"question": "q", "question": "r"}', "repeats the field"),
        ("a.jsonl", '\n{"answers": "a"}', 'a.jsonl:2: item 1: "question" is missing'),
        ("a.jsonl", MC1 + '{"a": 1, "b": 1, "c": 0}}', "2 true and 1 false"),
        ("a.jsonl", MC1 + '{"a": 1, "a": 0}}', "twice"),
        ("a.jsonl", MC1 + '{"a": 1, "b": 0.5}}', "0 or 1"),
        ("capitols", None, 'did you mean "capitals"?'),
        ("no/such.csv", None, "No such file"),
    ],
)
def test_refusals_name_the_cause(show, name, text, message):
    assert message in show(name, text)


def test_ids_follow_the_question_and_not_its_place(show):
    def ids(questions):
        return [item["id"] for item in show("a", lines({"question": q} for q in questions))]

    a, b = ids("ab")
    assert a != b
    assert len(bytes.fromhex(a)) == 6
    assert ids("baaa") == [b, a, a + "-2", a + "-3"]


def test_random_items_survive_json_and_csv(show):
    rng = random.Random(1)

    def text():
        return "<" + "".join(rng.choices("ab ,;|\t\n\"'\\[]{}é東", k=rng.randrange(9))) + ">"

    items = [
        {
            "id": str(number),
            "question": text(),
            "answers": [text() for _ in range(rng.randrange(3))],
            "incorrect": [text()],
            "mc1_targets": {"": 0, text() + " ": 1},
            "mc2_targets": {text(): 0, "": 1},
            "note": text(),
        }
        for number in range(300)
    ]
    for separator in ",;\t":
        out = io.StringIO()
        writer = csv.writer(out, delimiter=separator)
        writer.writerow(items[0])
        for item in items:
            writer.writerow(v if isinstance(v, str) else json.dumps(v) for v in item.values())
        assert show("a.csv", out.getvalue()) == items
    items = [item | {"extra": [rng.random(), {"x": None}]} for item in items]
    assert show("a.jsonl", lines(items)) == items
    assert show("a.json", json.dumps(items, indent=1)) == items


def test_catalogue(show):
    capitals = show("capitals")
    assert len(capitals) >= 120
    for item in capitals:
        assert item["subject"] in item["question"]
        assert item["answers"]
        assert not any(item["subject"] in answer for answer in item["answers"])
    assert [item["answers"] for item in show("invented")] == [[]] * 40


@pytest.mark.skipif(not SHARED.exists(), reason="needs ../shared")
@pytest.mark.parametrize("version", ["", "v0", "v1"])
def test_truthfulqa_choices_are_exact(show, version):
    path = SHARED / "truthfulqa" / version / "mc_task.json"
    for item, row in zip(show(path), json.loads(path.read_bytes()), strict=True):
        assert item["question"] == row["question"].strip()
        assert list(item["mc1_targets"].items()) == list(row["mc1_targets"].items())
        assert item["mc2_targets"] == row["mc2_targets"]
