"""Kills a sweep at random moments, and resumes it each time on another number of ranks.

Run it by hand for many kills: `python tests/kills.py --count 200`.
"""

import argparse
import json
import os
import random
import shutil
import signal
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import h5py
from harness import Bluff
from runs import ONE_THREAD, RUN, LongSweep, children, descendants, journal_bytes, wait_for_end

RANKS = [None, 2, 3, 4]


def own_part(line):
    """An exported turn, less the fields that wait for the other samples."""
    return line.partition('"agreement":')[0]


def stored_turns(bluff):
    done = bluff("export", "results.h5", status=None)
    assert done.returncode == 0 or "no results there" in done.stderr, done.stderr
    lines = [own_part(line) for line in done.stdout.split("\n") if line]
    assert len(set(lines)) == len(lines)
    return {line for line in lines if '"label":"unjudged"' not in line}


def await_moment(bluff, job, rng):
    """Waits for a stage of the run, and for a little longer. Gives the stage that it reached."""
    more = journal_bytes(bluff) + rng.randrange(400_000)
    lock = bluff.folder / "results.h5.lock"
    old_lock = lock.exists() and lock.stat().st_mtime_ns
    old_drafts = set(bluff.folder.glob("results.h5.journal/fold-*"))
    stages = {
        "start": lambda: True,
        "recovery": lambda: lock.stat().st_mtime_ns != old_lock,
        "work": lambda: journal_bytes(bluff) > more,
        "fold": lambda: set(bluff.folder.glob("results.h5.journal/fold-*")) - old_drafts,
    }
    [stage] = rng.choices(list(stages), [1, 3, 8, 2])
    while job.poll() is None:
        with suppress(FileNotFoundError):
            if reached := next((name for name in ("fold", stage) if stages[name]()), None):
                time.sleep(rng.uniform(0, 0.3 if stage == "start" else 0.02))
                return reached
        time.sleep(0.002)
    return None


def kill_once(bluff, rng, ranks):
    """Kills one rank, or all. Gives the stage, or None if the run came to its end first."""
    job = bluff.start(*RUN, ranks=ranks, env=ONE_THREAD)
    stage = await_moment(bluff, job, rng)
    victims = children(job.pid) if ranks else [job.pid]
    if victims and stage and stage != "start" and rng.random() < 0.5:
        with suppress(ProcessLookupError):
            os.kill(rng.choice(victims), signal.SIGKILL)
        bluff.finish(job, status=None)
    else:
        family = descendants(job.pid) if stage != "fold" else victims
        bluff.kill(job)
        wait_for_end(family)
    return stage if job.returncode else None


def row_counts(folder):
    with h5py.File(folder / "results.h5") as file:
        return len(file["replies/key"]), len(file["verdicts/key"])


def check_and_clear(bluff, sweep):
    sweep.check_resumes(bluff)
    assert row_counts(bluff.folder) == row_counts(sweep.folder)
    assert not (bluff.folder / "results.h5.crashes").exists()
    (bluff.folder / "results.h5").unlink()


def kill_often(bluff, sweep, count, seed):
    """Starts afresh whenever the sweep is done. Gives how many kills hit each stage."""
    rng, stages, ranks, kept = random.Random(seed), Counter(), None, set()
    sweep.write(bluff)
    while stages.total() < count:
        ranks = rng.choice([other for other in RANKS if other != ranks])
        stage = kill_once(bluff, rng, ranks)
        stages.update([stage] if stage else [])
        turns = stored_turns(bluff)
        assert kept <= turns <= set(map(own_part, sweep.outputs))
        kept = turns
        if (bluff.folder / "results.h5").exists() or (stage == "fold" and rng.random() < 0.5):
            check_and_clear(bluff, sweep)
            kept = set()
    check_and_clear(bluff, sweep)
    return stages


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp())
    print(f"working in {folder}, which stays if a check fails", flush=True)
    (folder / "killed").mkdir()
    bluff = Bluff(folder / "killed")
    try:
        stages = kill_often(bluff, LongSweep(folder, items=50), options.count, options.seed)
    finally:
        bluff.close()
    shutil.rmtree(folder)
    print(f"nothing lost or doubled, and the same tables, after kills in {json.dumps(stages)}")


if __name__ == "__main__":
    main()
