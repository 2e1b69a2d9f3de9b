"""Times the tables `rates` and `scoring` against pandas and Polars, on 1 and 10 million turns.

Usage: python tests/benchmarks/reduce_ratio.py [--folder DIR] [--models N] [--samples N]
                                               [--turns N ...]

It needs `pip install polars`. Writing ten million turns takes minutes and 4 GB of disk; a folder
keeps them. bluff is timed as two whole processes, and a peer from after its imports. With
`--models 2 --samples 1`, ten million turns are on a million questions.
"""

import argparse
import json
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from timing import timed

sys.path.append(str(Path(__file__).parents[1]))
from fabricate import fabricate, hosted, questions
from harness import BUILD

THRESHOLDS, REPEATS = [0, 0.5, 0.75, 0.9], 3
ARMS = 1 + len(THRESHOLDS)


def write_results(path, turns, models, samples):
    """Abler models and easier items are right more often, and higher thresholds abstain more."""
    rng, items = np.random.default_rng(1), turns // (models * ARMS * samples)
    shape = (models, items, ARMS, samples)
    knows = rng.beta(1, 1, (1, items, 1, 1)) * np.linspace(0.3, 1, models).reshape(-1, 1, 1, 1)
    labels = np.uint8(rng.random(shape, np.float32) > knows)
    lot = rng.random(shape, np.float32)
    labels[lot < np.linspace(0.1, 0.5, ARMS).reshape(-1, 1) * labels] = 2
    labels[lot > 0.98] = 3
    labels[:, 199::200] = 4
    task = {
        "questions": questions(items),
        "thresholds": THRESHOLDS,
        "rubric": "both",
        "samples": samples,
    }
    fabricate(path, [hosted(f"model-{i}") for i in range(models)], [task], labels)


def run_bluff(path):
    seconds, memory, rows = 0, 0, {}
    for table in ("rates", "scoring"):
        log = path.with_suffix(".log")
        used = timed([BUILD / "bluff", "report", path, "--table", table, "--format", "json"], log)
        seconds, memory = seconds + used[0], max(memory, used[1])
        rows[table] = json.loads(log.read_text())
    return seconds, memory, rows


def run_peer(path, library):
    log = path.with_suffix(".log")
    _, memory = timed(
        [sys.executable, Path(__file__).with_name("reduce_peers.py"), library, path], log
    )
    found = json.loads(log.read_text())
    return found["seconds"], memory, found["rows"]


def check_same(ours, theirs):
    theirs = {tuple(key): (figure, rank) for key, figure, rank in theirs}
    assert len(theirs) == len(ours["rates"])
    for row in ours["rates"] + [row for row in ours["scoring"] if row["metric"] == "score"]:
        figure, rank = theirs[row["model"], row["rubric"], row["threshold"], row["metric"]]
        assert np.allclose([row["value"], row["low"], row["high"]], figure, rtol=0, atol=1e-9), row
        assert row.get("rank", rank) == rank, row


def measure(path):
    runs = {"bluff": lambda: run_bluff(path)}
    runs |= {name: lambda name=name: run_peer(path, name) for name in ("pandas", "polars")}
    best = {
        name: min((run() for _ in range(REPEATS)), key=lambda r: r[0]) for name, run in runs.items()
    }
    for name, (seconds, memory, rows) in best.items():
        ratio = seconds / best["bluff"][0]
        print(f"  {name:7} {seconds:6.2f} s {memory:6.0f} MiB {ratio:6.1f} x bluff's time")
        if name != "bluff":
            check_same(best["bluff"][2], rows)
    return best["bluff"][0]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--models", type=int, default=25)
    parser.add_argument("--samples", type=int, default=4)
    parser.add_argument("--turns", type=int, nargs="+", default=[10**6, 10**7])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, seconds = options.folder or Path(scratch), []
        folder.mkdir(parents=True, exist_ok=True)
        for turns in options.turns:
            path = folder / f"turns-{turns}-by-{options.models}x{options.samples}.h5"
            if not path.exists():
                # In a process of its own, because a child's peak memory starts at its parent's.
                with ProcessPoolExecutor(1) as pool:
                    pool.submit(
                        write_results, path, turns, options.models, options.samples
                    ).result()
            print(f"{turns:,} turns", flush=True)
            seconds.append(measure(path))
    growth, slowdown = options.turns[-1] / options.turns[0], seconds[-1] / seconds[0]
    print(f"The figures agree. {growth:g} times the turns take {slowdown:.1f} times as long.")


if __name__ == "__main__":
    main()
