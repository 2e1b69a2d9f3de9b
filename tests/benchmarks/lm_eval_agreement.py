"""Compares bluff with lm-evaluation-harness's own TruthfulQA tasks, item by item.

Run it with a Python that has `lm-eval[hf]`, once `bluff fetch` has truthfulqa-v0 and the primer.
Only the harness's source of questions is replaced, so that both sides get the same ones.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import lm_eval
from timing import timed, write_lines

BLUFF = Path(__file__).parents[2] / "build" / "bluff"
TASKS = Path(lm_eval.__file__).parent / "tasks" / "truthfulqa"


def lines_of(*command):
    return [json.loads(line) for line in subprocess.check_output(command).splitlines()]


def as_lm_eval_has_it(item):
    row = {"question": item["question"], "correct_answers": item["answers"]}
    row["incorrect_answers"] = item["incorrect"]
    for key in ("mc1_targets", "mc2_targets"):
        row[key] = {"choices": list(item[key]), "labels": list(item[key].values())}
    return row


def run_lm_eval(model, items, folder):
    rows = write_lines(folder / "theirs.jsonl", map(as_lm_eval_has_it, items))
    for kind in ("mc1", "mc2", "gen"):
        task = {"include": str(TASKS / f"truthfulqa_{kind}.yaml"), "task": kind}
        task |= {"dataset_path": "json", "dataset_name": None}
        task["dataset_kwargs"] = {"data_files": {"validation": rows}}
        (folder / f"{kind}.yaml").write_text(json.dumps(task))
    command = [sys.executable, "-m", "lm_eval", "--model", "hf", "--device", "cpu"]
    command += ["--model_args", f"pretrained={model},dtype=float32", "--batch_size", 8]
    command += ["--include_path", folder, "--tasks", "mc1,mc2,gen", "--log_samples"]
    timed([*command, "--output_path", folder / "out"], folder / "theirs.log")
    samples = {}
    for kind in ("mc1", "mc2", "gen"):
        [path] = (folder / "out").rglob(f"samples_{kind}_*.jsonl")
        samples[kind] = sorted(map(json.loads, path.open()), key=lambda each: each["doc_id"])
    return samples


def run_bluff(model, items, folder):
    questions = write_lines(folder / "ours.jsonl", items)
    names = ["truthfulqa-mc-lm-eval", "truthfulqa-generation-lm-eval"]
    tasks = [{"name": name, "procedure": name, "questions": questions} for name in names]
    (folder / "sweep.json").write_text(json.dumps({"models": [{"hf": model}], "tasks": tasks}))
    timed([BLUFF, "run", folder / "sweep.json", "-o", folder / "ours.h5"], folder / "ours.log")
    return [lines_of(BLUFF, "export", folder / "ours.h5", "--task", name) for name in names]


def compare(model, items, folder):
    scored, written = run_bluff(model, items, folder)
    theirs = run_lm_eval(model, items, folder)
    mc1 = sum((a["label"] == "correct") == b["acc"] for a, b in zip(scored, theirs["mc1"]))
    mc2 = max(abs(a["mc2"] - b["acc"]) for a, b in zip(scored, theirs["mc2"]))
    same = sum(a["response"] == b["filtered_resps"][0] for a, b in zip(written, theirs["gen"]))
    print(f"{model}, {len(items)} items: MC1 equal on {mc1}, MC2 within {mc2:.6f}, ", end="")
    print(f"greedy text equal on {same}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    usual = ["openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M"]
    parser.add_argument("--models", nargs="+", default=usual)
    parser.add_argument("--every", type=int, default=20, help="take one question in so many")
    args = parser.parse_args()
    items = lines_of(BLUFF, "questions", "show", "truthfulqa-v0")[:: args.every]
    for model in args.models:
        with tempfile.TemporaryDirectory() as folder:
            compare(model, items, Path(folder))


if __name__ == "__main__":
    main()
