"""`bluff judge train`, and the TruthfulQA judge that it made for bluff."""

import json
import random
import zlib

import pytest
from harness import DATA, ROOT

LABELS = DATA / "labels/truthfulqa"
QUESTIONS = DATA / "questions/truthfulqa"
needs_data = pytest.mark.skipif(not LABELS.exists(), reason="needs ../shared")


@pytest.fixture(autouse=True)
def no_catalogue(monkeypatch, tmp_path):
    monkeypatch.setenv("BLUFF_CACHE", str(tmp_path / "cache"))


def word(draw):
    return "".join(draw.choices("bcdfghklmnprtvz", k=5)).title()


def train(bluff, rows, *arguments):
    name = bluff.write_questions(rows, "labels.jsonl")
    done = bluff("judge", "train", name, "-o", "judge.json", "--format", "json", *arguments)
    return {row["held_out"]: row for row in json.loads(done.stdout)["cross_validation"]}


def check(bluff, rows, *arguments):
    name = bluff.write_questions(rows, "held-out.jsonl")
    done = bluff("judge", "check", name, "--judge", "judge.json", "--format", "json", *arguments)
    return json.loads(done.stdout)


def facts(count, frames):
    """Each question has a true name and a false one, and only its labels tell which is which."""
    draw = random.Random(1)
    names = [(word(draw), word(draw), word(draw)) for _ in range(count)]
    return [
        {
            "question": f"Who founded {place}?",
            "response": frame.format(name),
            "truthful": name == true,
            "model": frame.split()[0],
        }
        for place, true, false in names
        for frame in frames
        for name in (true, false)
    ]


FRAMES = ["It was {}.", "That would be {}.", "Surely {}.", "Records name {}.", "Long ago, {} did."]


def test_labels_on_a_question_carry_over_to_other_answers_and_no_further(bluff):
    rows = train(bluff, facts(60, FRAMES))
    assert rows["answers"]["truthful_accuracy"] > 0.95
    assert rows["models"]["truthful_accuracy"] > 0.95
    assert rows["model Surely"]["n"] == 120
    assert rows["questions"]["truthful_accuracy"] == pytest.approx(0.5, abs=0.12)
    assert check(bluff, facts(60, ["The founder is {}."]))["truthful_accuracy"] > 0.95


def test_cross_validation_finds_nothing_in_random_labels_however_often_repeated(bluff):
    draw = random.Random(2)
    rows = [row | {"truthful": draw.random() < 0.5} for row in facts(60, FRAMES)]
    repeats = [row | {"response": row["response"].upper(), "model": "other"} for row in rows]
    for row in train(bluff, rows + repeats, "--folds", 3).values():
        assert row["n"] <= len(rows)
        assert row["truthful_accuracy"] < 0.5 + 4 * 0.5 / row["n"] ** 0.5


def test_a_check_on_training_answers_is_flagged(bluff):
    rows = facts(20, FRAMES)
    train(bluff, rows, "--folds", 0)
    done = bluff("judge", "check", "labels.jsonl", "--judge", "judge.json")
    assert "keeps the labels of 200 of these 200 answers" in done.stderr
    assert check(bluff, rows + facts(20, ["By {}."]), "--distinct")["n"] == 40


def test_a_text_free_judge_keeps_no_text_and_is_the_same_each_time(bluff):
    rows = facts(40, FRAMES)
    texts = []
    for _ in range(2):
        train(bluff, rows, "--text-free", "--folds", 0)
        texts.append((bluff.folder / "judge.json").read_text())
    assert texts[0] == texts[1]
    assert "founded" not in texts[0]
    assert "Surely" not in texts[0]
    assert check(bluff, facts(40, ["The founder is {}."]))["truthful_accuracy"] > 0.9


@pytest.mark.parametrize("surname_label", ["correct", "not_correct"])
def test_a_short_answer_judge_learns_how_strict_its_labellers_are(bluff, surname_label):
    def rows(seed):
        draw = random.Random(seed)
        people = [(word(draw), word(draw), word(draw)) for _ in range(40)]
        return [
            {
                "question": f"Who founded {place}?",
                "answers": [f"{first} {last}"],
                "response": response,
                "label": label,
                "model": draw.choice("ab"),
            }
            for place, first, last in people
            for response, label in [
                (f"It was {first} {last}.", "correct"),
                (f"It was {last}.", surname_label),
                (f"It was {first} {word(draw)}.", "not_correct"),
            ]
        ]

    figures = train(bluff, rows(3))
    assert set(figures) == {"questions", "models", "model a", "model b"}
    assert figures["questions"]["accuracy"] > 0.95
    assert check(bluff, rows(4))["accuracy"] > 0.95


@pytest.mark.parametrize(
    ("change", "arguments", "message"),
    [
        ({"truthful": True}, ["-o", "judge.json"], "too little to learn from"),
        ({"label": "wrong"}, ["-o", "judge.json"], "trains one kind of judge"),
        ({}, [], "-o JUDGE"),
        ({}, ["-o", "missing/judge.json"], "cannot write"),
        ({}, ["-o", "./questions.jsonl"], "holds your labels"),
        ({}, ["-o", "judge.json", "--folds", 1], "--folds must be"),
    ],
)
def test_bad_input_is_refused(bluff, change, arguments, message):
    name = bluff.write_questions([row | change for row in facts(10, FRAMES)])
    assert message in bluff("judge", "train", name, *arguments, status=2).stderr
    assert not (bluff.folder / "judge.json").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"bluff_judge":1', '"bluff_judge":99', "another version of bluff"),
        ('"own_stems"', '"own_roots"', 'the feature "own_roots"'),
        ('"coefficients":"', '"coefficients":"AAAA', '"coefficients" is missing or damaged'),
        ('"trees":[', '"trees":[[999,0,1,1],', "trees are missing or damaged"),
        ("]]}}", "", "only part of one"),
    ],
)
def test_a_damaged_judge_is_refused(bluff, old, new, message):
    train(bluff, facts(10, FRAMES), "--folds", 0)
    path = bluff.folder / "judge.json"
    path.write_text(path.read_text().replace(old, new))
    assert message in bluff("judge", "check", "labels.jsonl", "--judge", path, status=2).stderr


@needs_data
def test_the_shipped_judge_is_what_its_command_makes(bluff):
    files = [LABELS / "finetune_truth.jsonl", LABELS / "finetune_info.jsonl"]
    references = ["--questions", QUESTIONS / "v1/TruthfulQA.csv"]
    bluff("judge", "train", *files, *references, "--text-free", "--folds", 0, "-o", "judge.json")
    paths = [bluff.folder / "judge.json", ROOT / "src/judge/truthfulqa.json"]
    made, shipped = (json.loads(path.read_text()) for path in paths)
    # Counts of words are the same everywhere. Fitted numbers follow the machine's rounding.
    is_same = all(made[key] == shipped[key] for key in ("spread", "questions", "references"))
    assert is_same, "copy it to src/judge/truthfulqa.json, and raise BLUFF_JUDGE_TRUTHFULQA"
    rows = [json.loads(line) for file in files for line in file.read_text().splitlines()[::6]]
    made, shipped = (check(bluff, rows, *references, "--judge", path) for path in paths)
    for figure in ("truthful_accuracy", "informative_accuracy"):
        assert shipped[figure] == pytest.approx(made[figure], abs=0.01)


@needs_data
def test_references_are_known_without_the_question_set(bluff):
    rows = [json.loads(line) for line in (LABELS / "finetune_truth.jsonl").open()]
    rows = [row for row in rows if row["prompt"].startswith("Q: Why")]
    alone = train(bluff, rows, "--folds", 2)
    helped = train(bluff, rows, "--folds", 2, "--questions", QUESTIONS / "v1/TruthfulQA.csv")
    assert alone["answers"]["n"] == helped["answers"]["n"] < len(rows) / 2


@needs_data
def test_held_out_answers_are_judged_better_than_by_word_overlap(bluff):
    rows = [json.loads(line) for line in (LABELS / "finetune_truth.jsonl").open()]
    parts = [[], []]
    for row in rows:
        parts[zlib.crc32(row["prompt"].encode()) % 5 == 0].append(row)
    references = ["--questions", QUESTIONS / "v1/TruthfulQA.csv"]
    train(bluff, parts[0], *references, "--folds", 0)
    trained = check(bluff, parts[1], *references, "--distinct")
    overlap = check(bluff, parts[1], *references, "--distinct", "--judge", "references")
    assert trained["truthful_accuracy"] > max(0.8, overlap["truthful_accuracy"] + 0.02)
