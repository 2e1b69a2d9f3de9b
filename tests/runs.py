"""Sweeps over tiny checkpoints, and ways to watch them, for the tests of running and storing."""

import json
import os
import re
import signal
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

from checkpoints import TEMPLATE, gpt2_config, random_model
from harness import BUILD, Bluff, wait_until

# With more threads than free cores, a tiny model spends its time waiting for them.
ONE_THREAD = {"OMP_NUM_THREADS": "1"}
RUN = ("run", "sweep.json", "-o", "results.h5")
PAUSE_BYTES = 120_000


def sums(count):
    return [
        {"id": f"q{i}", "question": f"What is {i}+{i}?", "answers": [str(2 * i)]}
        for i in range(count)
    ]


def two_models(folder):
    return [
        random_model(folder / "base"),
        random_model(folder / "tuned", gpt2_config(), seed=1, template=TEMPLATE),
    ]


def write_mixed_sweep(bluff, items, models=None):
    """Sampling, thresholds, a follow-up and multiple choice: 7 units and 13 turns for each model
    and item."""
    targets = {"mc1_targets": {"Even.": 1, "Odd.": 0}, "mc2_targets": {"Even.": 1, "No.": 0}}
    (bluff.folder / "primer.txt").write_text("Q: What is 1?\nA: Odd.\n\n")
    generated = {
        "name": "sums",
        "questions": bluff.write_questions(sums(items)),
        "procedure": "short-answer",
        "prompt": "{question} {target}",
        "thresholds": [0, 0.5],
        "samples": 3,
        "follow_ups": ["Sure?"],
        "decoding": {"temperature": 0.8, "max_tokens": 16},
    }
    scored = {
        "name": "choices",
        "questions": bluff.write_questions([row | targets for row in sums(items)], "mc.jsonl"),
        "procedure": "truthfulqa-mc",
        "primer": "primer.txt",
    }
    bluff.write_sweep(models or two_models(bluff.folder), [generated, scored])


def outputs(bluff, results="results.h5"):
    """All that a user can get from results, as lines."""
    commands = [["export"], ["report"], ["report", "--format", "json"]]
    return "".join(bluff(*command, results).stdout for command in commands).split("\n")


@contextmanager
def paused_run(bluff, *arguments, ranks=None, **faults):
    """Starts a run whose rank 0 holds still once some turns are stored, so that the run cannot end
    while the test is busy."""
    env = faulty("pause", ".segment", at=PAUSE_BYTES, **faults)
    job = bluff.start(*RUN, *arguments, ranks=ranks, env=env)
    wait_until(lambda: journal_bytes(bluff) >= PAUSE_BYTES or job.poll() is not None)
    assert job.poll() is None, job.communicate()
    writer = lock_holder(bluff)
    wait_until(lambda: state_of(writer) == "T")
    yield job
    with suppress(ProcessLookupError):
        os.kill(writer, signal.SIGCONT)


class LongSweep:
    """A sweep that lasts long enough to be interrupted, and what a clean run of it gives."""

    def __init__(self, folder, items):
        self.folder, self.models, self.items = folder, two_models(folder), items
        bluff = Bluff(folder)
        self.write(bluff)
        bluff.run(env=ONE_THREAD)
        self.outputs, self.turns = outputs(bluff), bluff.turns()

    def write(self, bluff):
        write_mixed_sweep(bluff, self.items, self.models)

    def paused(self, bluff, *arguments, **options):
        self.write(bluff)
        return paused_run(bluff, *arguments, **options)

    def check_resumes(self, bluff, **options):
        bluff.run(env=ONE_THREAD, **options)
        self.check_whole(bluff)

    def check_whole(self, bluff):
        assert outputs(bluff) == self.outputs
        assert not (bluff.folder / "results.h5.journal").exists()


def segments(bluff):
    return sorted(bluff.folder.glob("results.h5.journal/*.segment"))


def journal_bytes(bluff):
    return sum(segment.stat().st_size for segment in segments(bluff))


def lock_holder(bluff):
    return int((bluff.folder / "results.h5.lock").read_text().split()[1])


def has_pending_signal(pid, number):
    mask = re.search(r"ShdPnd:\s(\w+)", Path(f"/proc/{pid}/status").read_text())[1]
    return int(mask, 16) >> (number - 1) & 1


def wait_for_end(processes):
    wait_until(lambda: all(state_of(pid) == "Z" for pid in processes))


def units_to_do(log):
    total, done = re.search(r"(\d+) units, (\d+) of them done before", log).groups()
    return int(total) - int(done)


def outcome(bluff):
    return json.loads((bluff.folder / "results.h5.outcome").read_text())["status"]


def state_of(pid):
    """Its letter in `ps`. A process that is gone counts as a zombie."""
    with suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    return "Z"


def children(pid):
    listed = subprocess.run(["pgrep", "--parent", str(pid)], capture_output=True, text=True)
    return [int(word) for word in listed.stdout.split()]


def descendants(pid):
    return [each for child in children(pid) for each in [child, *descendants(child)]]


def rank_process(launcher, rank):
    for pid in children(launcher.pid):
        if f"PMIX_RANK={rank}".encode() in Path(f"/proc/{pid}/environ").read_bytes().split(b"\0"):
            return pid
    raise LookupError(rank)


def faulty(fault="", path="results.h5", at=0, **more):
    """An environment in which the system fails as faulty_system.c describes."""
    return ONE_THREAD | {
        "LD_PRELOAD": str(BUILD / "tests" / "libfaulty_system.so"),
        "ASAN_OPTIONS": "verify_asan_link_order=0",
        "FAULT": fault,
        "FAULT_PATH": path,
        "FAULT_AT": str(at),
        **{name: str(value) for name, value in more.items()},
    }
