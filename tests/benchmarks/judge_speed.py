"""The built-in judge's speed on one core, and whether its time is linear in reply length.

Usage: judge_speed.py BUILD LABELS...   (labelled answers, such as EVOUNA's)
"""

import json
import re
import subprocess
import sys
from pathlib import Path

TARGET = 50_000
# Each is repeated to make a long reply that keeps one part of the judge busy.
PIECES = [
    "Ann Lee wrote of it in 1923, near Port Louis. ",
    "I don't know, but ",
    "Lee or ",
    "not ",
    "two hundred and ",
    "Bob Lee ",
    "a",
    "according ",
]


def rate(build, rows):
    lines = "".join(json.dumps(row) + "\n" for row in rows)
    tool = Path(build) / "tests/tools_judge_speed"
    return float(
        subprocess.run([tool], input=lines, text=True, stdout=subprocess.PIPE, check=True).stdout
    )


def is_one_sentence(text):
    return len(text.split()) > 4 and not re.search(r"[.!?]\s+\S|\n", text.strip())


def main(build, *files):
    for file in map(Path, files):
        rows = [json.loads(line) for line in file.open()]
        found = rate(build, [row for row in rows if is_one_sentence(row["response"])])
        print(f"{file.name}: {found:,.0f} sentences a second, {found / TARGET:.1f} x the target")
    print("Time for 16 times the length (16 is linear):")
    item = {"question": "Who wrote it, Lee or Ray?", "answers": ["Ann Marie Lee", "1924"]}
    for piece in PIECES:
        short, long = (rate(build, [{**item, "response": piece * n}]) for n in (1000, 16000))
        print(f"{short / long:6.1f}  {piece!r}")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
