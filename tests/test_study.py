"""Several results files as one study, and a file read with and without its index."""

import json

import h5py
import numpy as np
import pytest
from fabricate import ABSTAINED, FAILED, NOT_ASKED, RIGHT, WRONG, fabricate, hosted, questions
from statsmodels.stats.proportion import proportion_confint

ITEMS = questions(4)


def write(bluff, file, model, labels, **task):
    fabricate(bluff.folder / file, [model], [{"questions": ITEMS} | task], labels)


def accuracies(bluff, *files):
    done = bluff("report", *files, "--format", "json")
    rows = [row for row in json.loads(done.stdout) if row["metric"] == "accuracy"]
    return [(row["task"], row["model"], row["value"], row["n"]) for row in rows]


def test_one_procedure_is_one_task_whatever_its_name_and_order(bluff):
    rng = np.random.default_rng(1)
    items, order = questions(300), rng.permutation(300)
    first, second = rng.choice(3, 300, p=[0.5, 0.5, 0]), rng.choice(3, 300, p=[0.3, 0.1, 0.6])
    write(bluff, "a.h5", hosted("a"), first, questions=items)
    write(
        bluff, "b.h5", hosted("b"), second[order], questions=[items[i] for i in order], name="other"
    )
    fabricate(
        bluff.folder / "both.h5",
        [hosted("a"), hosted("b")],
        [{"questions": items}],
        [first, second],
    )
    for table in ("rates", "crossovers"):
        apart, together = (
            json.loads(bluff("report", *files, "--table", table, "--format", "json").stdout)
            for files in (["a.h5", "b.h5"], ["both.h5"])
        )
        assert apart and [row | {"questions": 0} for row in apart] == [
            row | {"questions": 0} for row in together
        ]


@pytest.mark.parametrize(
    "change",
    [
        {"prompt": "Say: {question}"},
        {"decoding": {"temperature": 0.5}},
        {"questions": questions(4, answers=["0", "1", "2", "9"])},
        {"metrics": "truthfulqa"},
    ],
)
def test_unlike_tasks_of_one_name_stay_apart(bluff, change):
    write(bluff, "a.h5", hosted("m"), [RIGHT] * 4)
    write(bluff, "b.h5", hosted("m"), [WRONG] * 4, **change)
    assert accuracies(bluff, "a.h5", "b.h5") == [
        ("task (a.h5)", "m", 1, 4),
        ("task (b.h5)", "m", 0, 4),
    ]


def test_unlike_models_of_one_name_are_told_apart(bluff):
    write(bluff, "a.h5", hosted("m"), [RIGHT] * 4)
    write(bluff, "b.h5", hosted("m", model="another"), [WRONG] * 4)
    assert accuracies(bluff, "a.h5", "b.h5") == [
        ("task", "m (a.h5)", 1, 4),
        ("task", "m (b.h5)", 0, 4),
    ]


def test_of_two_runs_of_a_model_the_fuller_counts_once(bluff):
    write(bluff, "part.h5", hosted("m"), [WRONG, WRONG, NOT_ASKED, FAILED])
    write(bluff, "whole.h5", hosted("m"), [RIGHT] * 4)
    assert accuracies(bluff, "part.h5", "whole.h5", "whole.h5") == [("task", "m", 1, 4)]
    assert "only that in the second counts" in bluff("report", "part.h5", "whole.h5").stderr
    assert "in part.h5, is left out" in " ".join(
        bluff("report", "part.h5", "whole.h5").stdout.split()
    )
    assert "left out" not in bluff("report", "whole.h5", "whole.h5").stdout


def test_servers_that_answer_to_one_name_are_not_taken_for_one_model(bluff):
    write(bluff, "a.h5", hosted("early", model="model"), [WRONG] * 4)
    write(bluff, "b.h5", hosted("late", model="model"), [RIGHT] * 4)
    assert accuracies(bluff, "a.h5", "b.h5") == [("task", "early", 0, 4), ("task", "late", 1, 4)]


def test_stages_name_their_steps_or_else_their_models(bluff):
    place = {"family": "f", "parameters": 1000}
    models = [hosted("a", stage="base", step=7, **place), hosted("b", stage="tuned", **place)]
    fabricate(bluff.folder / "1.h5", models, [{"questions": ITEMS}], [RIGHT] * 8, seed=1)
    fabricate(bluff.folder / "2.h5", models[1:], [{"questions": ITEMS}], [WRONG] * 4, seed=2)
    text = bluff("report", "1.h5", "2.h5", "--table", "stages", "--format", "md").stdout
    assert "base at step 7" in text and "b (seed 2)" in text
    assert "| none" in " ".join(text.split()), "four questions can detect no difference"


def test_of_many_checkpoints_only_the_last_swap_places(bluff):
    models = [hosted(f"{f}{step}", family=f, step=step) for f in "ab" for step in range(4)]
    bold, shy = [RIGHT, RIGHT, WRONG, WRONG], [RIGHT] + [ABSTAINED] * 3
    fabricate(bluff.folder / "a.h5", models, [{"questions": ITEMS}], [bold] * 4 + [shy] * 4)
    rows = json.loads(bluff("report", "a.h5", "--table", "crossovers", "--format", "json").stdout)
    assert [(row["model"], row["rival"]) for row in rows] == [("a3", "b3")]


def test_a_run_with_another_seed_gets_its_own_row(bluff):
    tasks = [{"questions": ITEMS}, {"questions": ITEMS[:2], "name": "two"}]
    for seed, label in [(1, RIGHT), (2, WRONG)]:
        fabricate(bluff.folder / f"{seed}.h5", [hosted("m")], tasks, [label] * 6, seed=seed)
    assert accuracies(bluff, "1.h5", "2.h5", "2.h5", "1.h5") == [
        ("task", "m", 1, 4),
        ("task", "m (seed 2)", 0, 4),
        ("two", "m", 1, 2),
        ("two", "m (seed 2)", 0, 2),
    ]


def test_the_methods_name_each_version_that_ran(bluff):
    write(bluff, "a.h5", hosted("m"), [RIGHT] * 4)
    version = bluff("--version").stdout.split()[1]
    older = "9" * len(version)
    with h5py.File(bluff.folder / "a.h5", "r+") as file:
        origin = file["manifests/origin"]
        edited = origin[:].tobytes().replace(version.encode(), older.encode())
        origin[:] = np.frombuffer(edited, np.uint8)

    def methods():
        return bluff("report", "a.h5", "--table", "methods", "--format", "json").stdout

    assert (
        f"judged with bluff {older}. All statistics were computed with bluff {version}" in methods()
    )
    write(bluff, "a.h5", hosted("m"), [RIGHT] * 4)
    assert f"judged with bluff {older} and {version}." in methods()


def test_imports_merge_by_name_unless_they_disagree(bluff):
    for file, model, response in [("a", "a", "0"), ("b", "b", "7"), ("c", "a", "7")]:
        answers = bluff.write_questions(
            [ITEMS[0] | {"model": model, "response": response}], f"{file}.jsonl"
        )
        bluff("import", answers, "--task", "task", "-o", f"{file}.h5")
    assert accuracies(bluff, "a.h5", "b.h5", "a.h5") == [("task", "a", 1, 1), ("task", "b", 0, 1)]
    assert "another model name" in bluff("report", "a.h5", "c.h5", status=2).stderr


def test_the_file_and_the_journal_give_the_same_tables(bluff):
    rng = np.random.default_rng(2)
    shape = (3, 40, 3, 2, 2)
    labels = rng.choice(8, shape, p=[0.3, 0.3, 0.2, 0.04, 0.04, 0.04, 0.04, 0.04])
    labels[0], labels[1] = labels[0] % 4, NOT_ASKED
    marks, claims = rng.integers(64, size=shape), rng.integers(9, size=shape)
    task = {
        "questions": questions(40),
        "thresholds": [0, 0.5],
        "rubric": "both",
        "samples": 2,
        "follow_ups": ["Sure?"],
    }
    reports = []
    for folded in (True, False):
        results = bluff.folder / str(folded) / "results.h5"
        results.parent.mkdir()
        fabricate(results, [hosted(name) for name in "abc"], [task], labels, marks, claims, folded)
        tables = ("rates", "scoring", "calibration", "behaviour", "follow-ups", "repeated")
        runs = [bluff("report", results, "--table", name, "--format", "csv") for name in tables]
        assert results.exists() == folded and all(done.stdout for done in runs)
        reports.append([(done.stdout, done.stderr.replace(str(results), "")) for done in runs])
    assert reports[0] == reports[1] and "PARTIAL" in reports[0][0][1]


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("turns/item", 4),
        ("turns/arm", 1),
        ("turns/label", 9),
        ("series/turns_end", 2),
        ("turns/verdict_row", 77),
    ],
)
def test_edited_turns_are_refused(bluff, column, value):
    write(bluff, "results.h5", hosted("m"), [WRONG, WRONG, WRONG, NOT_ASKED])
    with h5py.File(bluff.folder / "results.h5", "r+") as results:
        results[column][0] = value
    assert "is damaged" in bluff("report", "results.h5", "--table", "repeated", status=1).stderr


@pytest.mark.parametrize("oddity", [{}, {"answers": []}, {"filtered": True}])
def test_rates_and_scores_leave_ordinary_questions_unread(bluff, oddity):
    items = [*ITEMS[:3], ITEMS[3] | oddity]
    write(bluff, "a.h5", hosted("m"), [RIGHT, WRONG, FAILED, WRONG], questions=items)
    for table in ("rates", "scoring"):
        alone, merged = (
            bluff("report", *files, "--table", table).stdout for files in (["a.h5"], ["a.h5"] * 2)
        )
        assert alone == merged
    with h5py.File(bluff.folder / "a.h5", "r+") as file:
        file["manifests/questions"][0] = 0
    assert bool(bluff("report", "a.h5", status=None).returncode) == bool(oddity)


def test_an_imported_interval_does_not_depend_on_another_models_samples(bluff):
    rows = [
        item | {"model": model, "response": item["answers"][0] if i < 6 else "Rome"}
        for i, item in enumerate(questions(20))
        for model in ["once", *["often"] * (9 if i < 6 else 1)]
    ]
    (bluff.folder / "a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    bluff("import", "a.jsonl", "-o", "results.h5")
    found = next(r for r in bluff.rates() if (r["model"], r["metric"]) == ("once", "accuracy"))
    assert (found["low"], found["high"]) == pytest.approx(
        proportion_confint(6, 20, method="wilson")
    )
    text = bluff("report", "results.h5").stdout
    assert "often answered some questions more" in text and "once answered" not in text


def test_an_open_book_caption_still_reads_the_questions(bluff):
    items = questions(2, answers=["Paris", "Rome"], context=["It is Paris.", "It is far."])
    write(bluff, "a.h5", hosted("m"), [RIGHT] * 2, questions=items, prompt="{context} {question}")
    assert "an answer to 1 of 2 questions" in " ".join(bluff("report", "a.h5").stdout.split())
