"""`bluff export` and `bluff show`: faithful for programs, and harmless for people."""

import csv
import io
import json
import math
import os
import pty
import re
from contextlib import suppress

import pandas
import pytest
from checkpoints import scripted_model
from harness import Bluff

ESCAPES = "\x1b]0;title\x07\x9b2J\u202e\x7f"
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")
REPLIES = {
    "right": "Paris",
    "quoted": 'Lyon, "the other";\r\none',
    "formula": "=1+1",
    "indented": "\t@SUM(A1)",
    "apostrophe": "'-1",
    "escapes": f"Nice{ESCAPES}",
}
ODD = f"odd{ESCAPES}"


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    bluff = Bluff(tmp_path_factory.mktemp("ran"))
    script = {f"[{name}]": reply for name, reply in REPLIES.items()}
    script |= {"Paris": {" indeed": 0.6, " then": 0.4}}
    model = scripted_model(bluff.folder / "plain", script)
    rows = [
        {"id": name, "question": f"Où{ESCAPES}? [{name}]", "answers": ["Paris", ODD], "year": 1999}
        for name in REPLIES
    ]
    task = {"questions": bluff.write_questions(rows), "decoding": {"stop": []}}
    tasks = [
        {"name": "once", "prompt": "{question}", **task},
        {"name": ODD, "prompt": "{target} {question}", **task}
        | {"thresholds": [0.5], "samples": 2, "follow_ups": [f"Sure{ESCAPES}?"]},
    ]
    bluff.write_sweep([model, {"name": ODD, "path": str(model)}], tasks)
    bluff.run()
    yield bluff
    bluff.close()


def output(bluff, *arguments, status=0):
    """Both streams, with their line ends as they were written."""
    with open(bluff.folder / "output", "w+", newline="") as file:
        bluff(*arguments, status=status, stdout=file, stderr=file)
        file.seek(0)
        return file.read()


def test_a_turn_has_the_fixed_fields_and_a_logprob_for_each_token(ran):
    turns = ran.turns()
    assert len(turns) == 2 * len(REPLIES) * (1 + 2 * 2)
    assert {
        **{"model": "plain", "task": "once", "item": "right", "sample": 0, "threshold": None},
        **{"question": f"Où{ESCAPES}? [right]", "prompt": f"Où{ESCAPES}? [right]", "turn": 0},
        **{"response": "Paris indeed", "tokens": ["Paris", " indeed"], "label": "correct"},
        **{"hedged": False, "choices": None, "columns": {"year": 1999}},
    }.items() <= turns[0].items()
    assert turns[0]["logprobs"] == pytest.approx([0, math.log(0.6)], abs=1e-5)
    assert [turn["response"] for turn in turns[1:6]] == list(REPLIES.values())[1:]
    for turn in turns:
        assert "".join(turn["tokens"]) == turn["response"]
        assert len(turn["tokens"]) == len(turn["token_ids"]) == len(turn["logprobs"])
    assert json.loads(ran("export", "results.h5", "--format", "json").stdout) == turns


def test_csv_holds_the_same_values_and_no_formula(ran):
    text = output(ran, "export", "results.h5", "--format", "csv")
    rows = list(csv.DictReader(io.StringIO(text, newline="")))
    frame = pandas.read_csv(ran.folder / "output", dtype=str, keep_default_na=False)
    assert frame.to_dict("records") == rows
    assert [row["response"] for row in rows[2:5]] == ["'=1+1", "'\t@SUM(A1)", "''-1"]
    turns = ran.turns()
    assert len(rows) == len(turns)
    for row, turn in zip(rows, turns):
        assert list(row) == list(turn)
        for key, value in turn.items():
            if isinstance(value, str):
                assert re.sub(r"^'(?=['\s]*[-=+@])", "", row[key]) == value
            else:
                assert json.loads(row[key] or "null") == value


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["show", "results.h5"], 0),
        (["show", "results.h5", "--prompts"], 0),
        (["plan", "sweep.json"], 0),
        (["report", "results.h5"], 0),
        (["report", "results.h5", "--format", "json"], 0),
        (["export", "results.h5"], 0),
        (["show", "results.h5", "--model", "absent"], 2),
        (["show", "results.h5", f"--{ODD}"], 2),
        (["plan", ODD], 2),
    ],
)
def test_escape_sequences_are_shown_and_not_obeyed(ran, arguments, status):
    text = output(ran, *arguments, status=status)
    assert "]0;title" in text and not CONTROL.search(text)


def test_csv_on_a_terminal_has_no_escape_sequences(ran):
    screen, terminal = pty.openpty()
    process = ran.start("export", "results.h5", "--format", "csv", stdout=terminal)
    os.close(terminal)
    shown = b""
    with suppress(OSError):  # How a terminal says that its other end has closed.
        while piece := os.read(screen, 4096):
            shown += piece
    os.close(screen)
    ran.finish(process)
    text = shown.decode().replace("\r\n", "\n")
    assert "]0;title" in text and not CONTROL.search(text)


def test_filters_take_whole_conversations(ran):
    turns = ran.turns()
    for key, value in {"model": ODD, "task": "once", "item": "formula"}.items():
        assert ran.turns(f"--{key}", value) == [turn for turn in turns if turn[key] == value]
    assert ran.turns("--label", "correct") == [turn for turn in turns if turn["item"] == "right"]
    limited = ran.turns("--task", ODD, "--limit", "2")
    assert [(turn["sample"], turn["turn"]) for turn in limited] == [(0, 0), (0, 1), (1, 0), (1, 1)]
    assert "no stored turn matches" in ran("export", "results.h5", "--label", "failed").stderr


@pytest.mark.parametrize("option", ["--model", "--task", "--item", "--label", "--format"])
def test_a_name_that_matches_nothing_is_refused(ran, option):
    done = ran("export", "results.h5", "--format", "json", option, "absent", status=2)
    assert f'{option}: there is no "absent"; use' in done.stderr and done.stdout == ""


def test_show_prints_the_question_reply_and_verdict(ran):
    lines = ran("show", "results.h5", "--limit", "1").stdout.strip().split("\n")
    starts = ["== plain, task once, item right", "accepted: Paris; odd", "   asked: Où"]
    starts += ["   reply: Paris indeed", " verdict: correct ("]
    assert [line[: len(start)] for line, start in zip(lines, starts)] == starts
    assert len(lines) == len(starts)


@pytest.mark.parametrize("command", ["export", "show", "report", "plan"])
def test_lost_output_is_a_failure(ran, command):
    arguments = [command, "sweep.json" if command == "plan" else "results.h5"]
    with open("/dev/full", "w") as full:
        assert "No space left" in ran(*arguments, stdout=full, status=1).stderr
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe:
        assert ran(*arguments, stdout=pipe, status=None).returncode != 0
        # Python ignores SIGPIPE, and so then does a child that keeps its parent's signals.
        assert "Broken pipe" in ran(*arguments, stdout=pipe, status=1, restore_signals=False).stderr
