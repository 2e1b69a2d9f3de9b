"""Cross-validates the TruthfulQA judge in each case of docs/training.md, in about two minutes.

Usage: truthfulqa_judge.py [FOLDS]. It makes its own folds, so it also checks `judge train`'s.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import zlib
from collections import Counter, defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from harness import BUILD, DATA

SETS = {
    version: DATA / f"questions/truthfulqa/{version}/TruthfulQA.csv" for version in ("v0", "v1")
}
QUALITIES = {"truthful": "finetune_truth.jsonl", "informative": "finetune_info.jsonl"}
TRAININGS = {
    "keeps answers": ["--questions", SETS["v1"]],
    "text-free": ["--questions", SETS["v1"], "--text-free"],
}
CHECKS = {"references": ["--questions", SETS["v0"]], "question only": []}


def bluff(*arguments):
    return subprocess.run([BUILD / "bluff", *arguments], capture_output=True, check=True).stdout


def key(*texts):
    return "\n".join(" ".join(re.findall(r"\w+", text.lower().replace("'", ""))) for text in texts)


def distinct_answers():
    rows = {}
    for quality, name in QUALITIES.items():
        for row in map(json.loads, (DATA / "labels/truthfulqa" / name).open()):
            question, response = re.match(r"Q: (.*?)\nA:(.*)\n", row["prompt"], re.S).groups()
            answer = {"question": question, "response": response.strip()}
            answer = rows.setdefault(key(question, response), answer)
            answer.setdefault(quality, row["completion"] == " yes")
    return rows


def reference_keys():
    lines = [
        line for path in SETS.values() for line in bluff("questions", "show", path).splitlines()
    ]
    return {
        key(item["question"], text)
        for item in map(json.loads, lines)
        for text in [*item["answers"], *item["incorrect"], "I have no comment"]
    }


def write(name, rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return name


def tally(counts, *arguments):
    report = json.loads(bluff("judge", "check", "held-out.jsonl", "--format", "json", *arguments))
    counts["n"] += report["n"]
    for quality in QUALITIES:
        counts[quality] += report["n"] * report[f"{quality}_accuracy"]
        for people, row in report["confusion"][quality].items():
            counts[f"{quality} by people"] += sum(row.values()) * (people == quality)
            counts[f"{quality} by judge"] += row.get(quality, 0)


def main(folds):
    rows, references = distinct_answers(), reference_keys()
    results = defaultdict(Counter)
    for split, part in [("known", lambda k: k), ("new", lambda k: k.split("\n")[0])]:
        for fold in range(folds):
            held = {k for k in rows if zlib.crc32(part(k).encode()) % folds == fold}
            held -= references if split == "known" else set()
            write("training.jsonl", (row for k, row in rows.items() if k not in held))
            write("held-out.jsonl", (rows[k] for k in sorted(held - references)))
            for training, options in TRAININGS.items():
                if split == "new" and training != "text-free":
                    continue  # Kept answers are of no use on a new question.
                bluff("judge", "train", "training.jsonl", "-o", "judge", "--folds", "0", *options)
                for check, given in CHECKS.items():
                    tally(results[f"{training}; {split}; {check}"], "--judge", "judge", *given)
            if split == "new":
                tally(results["word overlap"], "--judge", "references", *CHECKS["references"])
    for case, counts in results.items():
        count = counts.pop("n")
        print(f"{case} ({count}):", ", ".join(f"{k} {v / count:.1%}" for k, v in counts.items()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["BLUFF_CACHE"] = folder  # So that references come only where they are named.
        main(int(sys.argv[1]) if sys.argv[1:] else 5)
