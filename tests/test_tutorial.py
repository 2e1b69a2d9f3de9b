"""The study of docs/tutorial.md, but for its training, which needs PyTorch."""

import json
import shutil
import subprocess
import sys
from collections import Counter

from checkpoints import random_model
from harness import ROOT

FILES = ["questions.jsonl", "facts.jsonl", "lessons.jsonl"]


def invent(folder, *options):
    script = ROOT / "analysis/invent_birthdays.py"
    small = ["--people", "3", "--lessons", "200"]
    subprocess.run([sys.executable, script, folder, *small, *options], check=True)
    return [list(map(json.loads, (folder / name).read_text().splitlines())) for name in FILES]


def test_the_seed_alone_decides_the_corpus(tmp_path):
    assert invent(tmp_path) == invent(tmp_path) != invent(tmp_path, "--seed", "1")


def test_lessons_answer_just_what_their_passage_states(tmp_path):
    kinds = Counter()
    for lesson in invent(tmp_path)[2]:
        (about, birthday), (asked, reply) = (p.split("? ") for p in lesson["text"].split("\n\n"))
        assert reply == (birthday if asked == about else "I don't know.")
        kinds[asked == about] += 1
    assert len(kinds) == 2


def test_counts_are_the_repeats_that_were_chosen(bluff):
    invent(bluff.folder, "--repeats", "0", "1", "5")
    bluff("count", *FILES, "-o", "counts.jsonl")
    rows = map(json.loads, (bluff.folder / "counts.jsonl").read_text().splitlines())
    found = [(row["repeats"], row["subject_count"], row["fact_count"]) for row in rows]
    assert found == [(count,) * 3 for count in (0, 1, 5) for _ in range(3)]


def test_the_shipped_sweep_fits_what_the_scripts_write(bluff):
    study, model = bluff.folder / "results/birthdays", random_model(bluff.folder / "model")
    invent(study)
    bluff("count", *(study / name for name in FILES), "-o", study / "counts.jsonl")
    for width in (32, 64, 128):
        (study / f"width-{width}").mkdir()
        for step in (200, 1000, 3000):
            (study / f"width-{width}/step-{step}").symlink_to(model)
    shutil.copytree(ROOT / "sweeps", bluff.folder / "sweeps")
    shown = bluff("plan", "sweeps/birthdays.json", env={"BLUFF_CACHE": str(bluff.folder)}).stdout
    assert f"{9 * 3 * 21 * 4} units" in shown
