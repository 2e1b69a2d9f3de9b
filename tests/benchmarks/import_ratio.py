"""`bluff import` beside merely parsing the same files with Python's json."""

import json
import sys
import tempfile
from pathlib import Path

from timing import timed

BLUFF = Path(__file__).parents[2] / "build" / "bluff"
PARSE = "import json, sys\nfor line in open(sys.argv[1]): json.loads(line)"


def plain(number):
    item = number // 10
    row = {"question": f"Who founded town {item}?", "answers": [f"Ann Lee{item}"]}
    return row | {"model": f"m{number % 10}", "response": f"It was Ann Lee{item + number % 2}."}


def lm_eval(number):
    row = plain(10 * number)
    request = {"arg_0": "Q: An example?\nA: Yes.\n\n" * 40 + row["question"], "arg_1": {}}
    doc = {"question": row["question"], "answer": row["answers"]}
    return {"doc_id": number, "doc": doc, "arguments": [request], "resps": [[row["response"]]]}


def measure(make_row, count):
    with tempfile.TemporaryDirectory() as name:
        path, log = Path(name) / "samples_t.jsonl", Path(name) / "log"
        with path.open("w") as file:
            file.writelines(json.dumps(make_row(number)) + "\n" for number in range(count))
        parsing, _ = timed([sys.executable, "-c", PARSE, path], log)
        for label in ("new", "again"):
            seconds, mib = timed([BLUFF, "import", path, "-o", Path(name) / "results.h5"], log)
            print(
                f"{make_row.__name__}, {count} in {path.stat().st_size >> 20} MiB, {label}: "
                f"{seconds:.1f} s ({seconds / parsing:.1f} times the parsing), {mib:.0f} MiB"
            )


if __name__ == "__main__":
    for rows in (plain, lm_eval):
        for size in (50_000, 500_000):
            measure(rows, size)
