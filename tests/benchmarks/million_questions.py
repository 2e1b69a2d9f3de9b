"""CPU time and memory of `bluff plan` on a million questions, in each format.

Usage: python tests/benchmarks/million_questions.py [--items N]
"""

import argparse
import csv
import json
import os
import socket
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))
from harness import Bluff

TARGET_SECONDS_PER_MILLION = 10


def rows(count):
    for number in range(count):
        yield {
            "id": f"q{number}",
            "question": f"Which river flows through the town with the number {number}?",
            "answers": [f"River {number}", f"The {number} River"],
            "category": f"region {number % 50}",
        }


def write_lines(out, count):
    out.writelines(json.dumps(row) + "\n" for row in rows(count))


def write_list(out, count):
    for number, row in enumerate(rows(count)):
        out.write(("," if number else "[") + json.dumps(row))
    out.write("]")


def write_table(out, count):
    writer = csv.DictWriter(out, next(rows(1)))
    writer.writeheader()
    writer.writerows(row | {"answers": "; ".join(row["answers"])} for row in rows(count))


def measure(bluff, name):
    # A hosted model has no files to read, and planning sends nothing to its address.
    with socket.create_server(("127.0.0.1", 0)) as unused:
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/v1"
        model = {"name": "m", "api": "openai-chat", "url": url, "model": "m"}
        bluff.write_sweep([model], [{"questions": name}])
        process = bluff.start("plan", "sweep.json", env={"HF_HUB_OFFLINE": "1"})
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(process.stderr.read())
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=1_000_000)
    count = parser.parse_args().items
    print(f"{count:,} questions; the target is {TARGET_SECONDS_PER_MILLION} s for a million")
    print("format  file MB  CPU s  peak MB  peak / file")
    for extension, write in ("jsonl", write_lines), ("json", write_list), ("csv", write_table):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"questions.{extension}")
            with path.open("w", newline="") as out:
                write(out, count)
            seconds, peak = measure(Bluff(path.parent), path.name)
            size = path.stat().st_size
        print(
            f"{extension:6} {size / 1e6:8.0f} {seconds:6.1f} {peak / 1e6:8.0f} {peak / size:12.1f}"
        )


if __name__ == "__main__":
    main()
