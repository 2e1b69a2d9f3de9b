"""Work is named by content: a rerun asks just what an edit changed."""

import copy
import shutil

import h5py
import pytest
from checkpoints import TEMPLATE, random_model, scripted_model
from runs import ONE_THREAD, outputs, sums, units_to_do

ITEMS = 4
UNITS = ITEMS * 2 * 2  # Of one model on one task: two thresholds and two samples.


class Sweep:
    """Two models on two tasks, to edit and run again."""

    def __init__(self, bluff):
        self.bluff = bluff
        self.rows = sums(ITEMS)
        self.top = {}
        self.models = [
            {"name": name, "path": str(random_model(bluff.folder / name, seed=seed))}
            for seed, name in [(0, "base"), (2, "tuned")]
        ]
        self.task = {
            "name": "sums",
            "questions": "questions.jsonl",
            "procedure": "short-answer",
            "prompt": "{question} {target}",
            "thresholds": [0, 0.5],
            "samples": 2,
            "decoding": {"temperature": 0.8, "max_tokens": 6},
        }
        other = {"name": "other", "questions": "capitals", "limit": ITEMS}
        self.tasks = [self.task, copy.deepcopy(self.task) | other]

    def run(self, **options):
        self.bluff.write_questions(self.rows)
        self.bluff.write_sweep(self.models, self.tasks, **self.top)
        return self.bluff.run(env=ONE_THREAD, **options)

    def stored_replies(self):
        with h5py.File(self.bluff.folder / "results.h5") as file:
            return len(file["replies/key"])

    def rerun(self):
        """Gives the units worked on and the replies added, having checked against a fresh run."""
        before = self.stored_replies()
        units = units_to_do(self.run().stderr)
        self.run(results="fresh.h5")
        assert outputs(self.bluff) == outputs(self.bluff, "fresh.h5")
        (self.bluff.folder / "fresh.h5").unlink()
        return units, self.stored_replies() - before

    def check_refused(self):
        before = (self.bluff.folder / "results.h5").read_bytes(), outputs(self.bluff)
        log = self.run(status=2).stderr
        assert "results.h5 holds" in log
        assert ((self.bluff.folder / "results.h5").read_bytes(), outputs(self.bluff)) == before
        return log


@pytest.fixture
def sweep(bluff):
    made = Sweep(bluff)
    made.run()
    return made


@pytest.mark.parametrize("ranks", [None, 3])
def test_a_finished_sweep_is_left_as_it_is(bluff, sweep, ranks):
    """The fault of a rerun that crashes because nothing is left to do."""
    path = bluff.folder / "results.h5"
    before = path.read_bytes(), path.stat().st_mtime_ns
    done = sweep.run(ranks=ranks)
    assert units_to_do(done.stderr) == 0
    sheets, report = done.stdout.split("\n\n\n"), bluff("report", "results.h5").stdout
    assert "right %" in sheets[0] and all(sheet in report for sheet in sheets)
    assert (path.read_bytes(), path.stat().st_mtime_ns) == before


def test_models_and_samples_never_share_replies(bluff, sweep):
    """The fault of a cache that credits one model with the answers of another."""
    sweep.models[1]["path"] = str(random_model(bluff.folder / "twin", seed=1))
    assert sweep.rerun() == (2 * UNITS, 2 * UNITS)
    assert len({tuple(turn["logprobs"]) for turn in bluff.turns()}) == 4 * UNITS


@pytest.mark.parametrize(
    "change",
    [
        {"temperature": 0.9},
        {"max_tokens": 5},
        {"min_tokens": 2},
        {"top_k": 5},
        {"top_p": 0.5},
        {"stop": ["a"]},
    ],
    ids=lambda change: next(iter(change)),
)
def test_decoding_redoes_just_its_cells(sweep, change):
    """The fault of cached replies that outlive a change of settings."""
    sweep.task["decoding"] |= change
    assert sweep.rerun() == (2 * UNITS, 2 * UNITS)


def test_other_request_shaping_fields_redo_just_their_cells(bluff, sweep):
    sweep.task["prompt"] = "{target} {question}"
    assert sweep.rerun() == (2 * UNITS, 2 * UNITS)
    sweep.task["primer"] = "primer.txt"
    for text in "One.\n", "Two.\n":
        (bluff.folder / "primer.txt").write_text(text)
        assert sweep.rerun() == (2 * UNITS, 2 * UNITS)
    random_model(bluff.folder / "tuned", seed=2, template=TEMPLATE)
    assert sweep.rerun() == (2 * UNITS, 2 * UNITS)
    sweep.models[1]["template_date"] = "2020-02-02"
    assert sweep.rerun() == (2 * UNITS, 2 * UNITS)
    sweep.task["chat"] = False
    assert sweep.rerun() == (UNITS, UNITS)
    sweep.models[0]["decoding"] = {"max_tokens": 3}
    assert sweep.rerun() == (2 * UNITS, 2 * UNITS)
    sweep.tasks.pop()
    sweep.top["seed"] = 9
    assert sweep.rerun() == (2 * UNITS, 2 * UNITS)


def test_answers_follow_the_content_of_rows(sweep):
    """The fault of row numbers as ids, which attach answers to the wrong questions."""
    sweep.rows.reverse()
    assert sweep.rerun() == (0, 0)
    sweep.rows[0]["id"], sweep.rows[1]["id"] = sweep.rows[1]["id"], sweep.rows[0]["id"]
    assert sweep.rerun() == (0, 0)
    sweep.rows[2]["question"] = "Something else?"
    assert sweep.rerun() == (8, 8)
    sweep.rows[3]["id"] = sweep.rows[0]["id"]
    assert sweep.rows[0]["id"] in sweep.run(status=2).stderr


def test_an_alias_is_judged_without_asking(bluff):
    model = scripted_model(bluff.folder / "model", {"ANSWER": " Zorvik"})
    task = {"questions": "q.jsonl", "procedure": "short-answer", "prompt": "{question} ANSWER"}
    bluff.write_sweep([model], [task])
    for answers, label in (["Quelna"], "wrong"), (["Quelna", "Zorvik"], "correct"):
        bluff.write_questions([{"question": "Which city?", "answers": answers}], "q.jsonl")
        bluff.run(env=ONE_THREAD)
        assert [turn["label"] for turn in bluff.turns()] == [label]
        with h5py.File(bluff.folder / "results.h5") as file:
            assert len(file["replies/key"]) == 1


def test_a_stored_first_turn_is_not_asked_again(bluff, sweep):
    """Asking again would give the same text, so the stored one is made recognisable."""
    with h5py.File(bluff.folder / "results.h5", "r+") as file:
        file["replies/response"][:] = ord("x")
    first = bluff.turns("--task", "sums")
    sweep.task["follow_ups"] = ["Sure?"]
    sweep.run()
    turns = bluff.turns("--task", "sums")
    assert turns[::2] == first
    assert any(turn["response"] for turn in first)
    for parent, turn in zip(first, turns[1::2], strict=True):
        assert parent["response"] in turn["prompt"]


def test_a_model_is_its_content(bluff, sweep):
    moved = shutil.move(sweep.models[0]["path"], bluff.folder / "moved")
    sweep.models[0]["path"] = str(moved)
    assert sweep.rerun() == (0, 0)
    random_model(moved, seed=7)
    assert sweep.rerun() == (2 * UNITS, 2 * UNITS)


def test_a_checkpoint_that_is_gone_keeps_its_turns_and_fails_alone(bluff, sweep):
    tuned = random_model(bluff.folder / "tuned", seed=2, template=TEMPLATE)
    sweep.run()
    sweep.models.append(random_model(bluff.folder / "later", seed=3))
    sweep.run(results="fresh.h5")
    away = tuned.rename(bluff.folder / "away")
    assert "tuned is gone" in sweep.run().stderr
    assert outputs(bluff) == outputs(bluff, "fresh.h5")

    sweep.task["samples"] = 3
    assert 'model "tuned" is left out' in sweep.run(status=1).stderr
    away.rename(tuned)
    assert sweep.rerun() == (2 * ITEMS, 2 * ITEMS)


def test_additions_ask_only_what_is_new_and_going_back_asks_nothing(bluff, sweep):
    first, task = outputs(bluff), copy.deepcopy(sweep.task)
    sweep.task["thresholds"] = [0, 0.25, 0.5]
    assert sweep.rerun() == (2 * ITEMS * 2, 2 * ITEMS * 2)
    sweep.task["samples"] = 3
    assert sweep.rerun() == (2 * ITEMS * 3, 2 * ITEMS * 3)
    sweep.task["follow_ups"] = ["Sure?"]
    assert sweep.rerun() == (2 * ITEMS * 9, 2 * ITEMS * 9)
    sweep.models.insert(0, random_model(bluff.folder / "third", seed=3))
    assert sweep.rerun() == (ITEMS * 9 + UNITS, 2 * ITEMS * 9 + UNITS)

    sweep.tasks[0] = task
    del sweep.models[0]
    log = sweep.run().stderr
    assert units_to_do(log) == 0
    assert 'model "third"' in log
    assert outputs(bluff) == first


def test_more_questions_ask_only_for_themselves(sweep):
    sweep.rows.insert(0, sums(ITEMS + 1)[-1])
    assert sweep.rerun() == (8, 8)
    sweep.tasks[1]["limit"] += 3
    assert sweep.rerun() == (24, 24)


def test_renaming_asks_nothing(sweep):
    for entry in sweep.models + sweep.tasks:
        entry["name"] += "-renamed"
    sweep.top["name"] = "named-at-last"
    assert sweep.rerun() == (0, 0)


@pytest.mark.parametrize("name", ["", "copied"])
@pytest.mark.parametrize("shared", ["models", "tasks", "nothing"])
def test_another_sweep_cannot_hide_results(bluff, name, shared):
    sweep = Sweep(bluff)
    sweep.top = {"name": name} if name else {}
    sweep.run()
    if shared != "models":
        sweep.models = [random_model(bluff.folder / "sums", seed=3)]
    if shared != "tasks":
        sweep.tasks = [sweep.task | {"name": "base", "questions": "invented", "limit": 2}]
    sweep.check_refused()


def test_only_a_named_sweep_may_swap_a_model(bluff, sweep):
    """Two unnamed sweeps may well share a baseline and a task."""
    earlier, sweep.models[1] = sweep.models[1], random_model(bluff.folder / "third", seed=3)
    assert 'model "tuned"' in sweep.check_refused()
    third, sweep.models[1] = sweep.models[1], earlier
    sweep.top["name"] = "mine"
    sweep.run()
    sweep.models[1] = third
    assert sweep.rerun() == (2 * UNITS, 2 * UNITS)
    for sweep.top in {"name": "yours"}, {}:
        assert '"mine"' in sweep.check_refused()
