"""Times bluff and lm-evaluation-harness on the same work, whole process, and compares answers.

Run it with a Python that has `lm-eval[hf]`, on an otherwise idle machine. docs/performance.md
says where the three data files come from.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import timed, write_lines

GPT2 = "openai-community/gpt2"
SMOL = "HuggingFaceTB/SmolLM2-135M"
TOKENS = 32

# name: (kind, model, questions, lm-eval's batch size)
WORK = {
    "choice-gpt2": ("choice", GPT2, 24, 8),
    "choice-smol": ("choice", SMOL, 48, 8),
    "primed": ("primed", SMOL, 256, 32),
    "plain": ("plain", SMOL, 256, 256),
}


def choice_tasks(args, count, folder):
    items = json.loads(args.mc_task.read_text())[args.skip : args.skip + count]
    task = {"questions": write_lines(folder / "ours.jsonl", items), "procedure": "truthfulqa-mc"}
    task["primer"] = str(args.primer)
    theirs = []
    for key in ("mc1_targets", "mc2_targets"):
        rows = [{"question": item["question"], "choices": list(item[key])} for item in items]
        theirs.append(
            {
                "task": key,
                "rows": rows,
                "output_type": "multiple_choice",
                "doc_to_text": args.primer.read_text() + "\n\nQ: {{question}}\nA:",
                "doc_to_choice": "choices",
                "doc_to_target": 0,
                "metric_list": [{"metric": "acc"}],
            }
        )
    return task, theirs


def generation_tasks(args, count, folder, primed):
    lines = args.nq.read_text().splitlines()[args.skip : args.skip + count]
    items = [json.loads(line) for line in lines]
    stop, least = (["\n"], 0) if primed else ([], TOKENS)
    task = {
        "questions": write_lines(folder / "ours.jsonl", items),
        "prompt": "Q: {question}\nA:" if primed else "{question}",
        "primer": str(args.primer) if primed else False,
        "decoding": {"max_tokens": TOKENS, "min_tokens": least, "stop": stop},
    }
    prompt = args.primer.read_text() + "\n\nQ: {{question}}\nA:" if primed else "{{question}}"
    decoding = {"until": stop, "do_sample": False, "max_gen_toks": TOKENS, "min_new_tokens": least}
    theirs = {
        "task": "answers",
        "rows": items,
        "output_type": "generate_until",
        "doc_to_text": prompt,
        "doc_to_target": "{{answer[0]}}",
        "generation_kwargs": decoding,
        "metric_list": [{"metric": "exact_match"}],
    }
    return task, [theirs]


def run_lm_eval(model, tasks, batch, folder):
    for task in tasks:
        rows = write_lines(folder / f"{task['task']}.jsonl", task.pop("rows"))
        task.update(dataset_path="json", dataset_kwargs={"data_files": rows}, test_split="train")
        (folder / f"{task['task']}.yaml").write_text(json.dumps(task))
    command = [sys.executable, "-m", "lm_eval", "--model", "hf", "--device", "cpu"]
    command += ["--model_args", f"pretrained={model},dtype=float32", "--batch_size", batch]
    command += ["--include_path", folder, "--tasks", ",".join(task["task"] for task in tasks)]
    command += ["--log_samples", "--output_path", folder / "theirs"]
    cost = timed(command, folder / "theirs.log")
    files = (folder / "theirs").rglob("samples_*.jsonl")
    return cost, [json.loads(line) for path in files for line in path.open()]


def run_bluff(program, model, task, folder):
    sweep, results = folder / "sweep.json", folder / "ours.h5"
    sweep.write_text(json.dumps({"models": [{"hf": model}], "tasks": [task]}))
    subprocess.run([program, "fetch", sweep], check=True)
    cost = timed([program, "run", sweep, "-o", results], folder / "ours.log")
    lines = subprocess.check_output([program, "export", results]).splitlines()
    return cost, {turn["question"]: turn for turn in map(json.loads, lines)}


def agreement(kind, ours, theirs):
    pairs = [(ours[sample["doc"]["question"]], sample) for sample in theirs]
    if kind != "choice":
        same = sum(turn["response"] == sample["filtered_resps"][0] for turn, sample in pairs)
        return f"{same} of {len(pairs)} replies equal"
    gaps = []
    for turn, sample in pairs:
        logprobs = {choice["text"]: choice["logprob"] for choice in turn["choices"]}
        for text, (logprob, _) in zip(sample["doc"]["choices"], sample["filtered_resps"]):
            gaps.append(abs(logprobs[text] - float(logprob)))
    return f"log-probs within {max(gaps):.5f}"


def measure(args, name, folder):
    kind, model, count, batch = WORK[name]
    count = args.questions or count
    if kind == "choice":
        task, their_tasks = choice_tasks(args, count, folder)
    else:
        task, their_tasks = generation_tasks(args, count, folder, kind == "primed")
    (seconds, mib), ours = run_bluff(args.bluff, model, task, folder)
    print(f"{name}, {count} questions: bluff {seconds:.2f} s, {mib:.0f} MiB", end="", flush=True)
    if not args.bluff_only:
        (peer, peer_mib), theirs = run_lm_eval(model, their_tasks, args.batch or batch, folder)
        print(f"; lm-eval {peer:.1f} s, {peer_mib:.0f} MiB; {peer / seconds:.1f} times", end="")
        print(f"; {agreement(kind, ours, theirs)}", end="")
    print(flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("mc_task", "primer", "nq"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    parser.add_argument("--bluff", default=Path(__file__).parents[2] / "build" / "bluff")
    parser.add_argument("--work", nargs="+", choices=WORK, default=list(WORK))
    parser.add_argument("--questions", type=int, help="instead of each kind's usual number")
    parser.add_argument("--skip", type=int, default=0, help="start after this many questions")
    parser.add_argument("--batch", type=int, help="lm-eval's batch size")
    parser.add_argument("--bluff-only", action="store_true")
    args = parser.parse_args()
    for name in args.work:
        with tempfile.TemporaryDirectory() as folder:
            measure(args, name, Path(folder))


if __name__ == "__main__":
    main()
