"""Times bluff's engine against its peers and against the machine's limit, and compares answers.

Run it with a Python that has `lm-eval[hf]` and `ctranslate2`, on an otherwise idle machine.
docs/performance.md says where the three data files come from.
"""

import argparse
import functools
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from timing import timed, write_lines

MODELS = {
    "gpt2": "openai-community/gpt2",
    "smollm2": "HuggingFaceTB/SmolLM2-135M",
    "pythia": "EleutherAI/pythia-160m",
}
ENCODER_DECODERS = {"flan-t5": "google/flan-t5-small"}  # For beams alone.
TOKENS, BEAMS = 32, 10
TARGETS = ("mc1_targets", "mc2_targets")
OPENBLAS_CORES = {"AVX2": "Haswell", "AVX512_CORE": "SkylakeX"}

BEST_RATE = """
import numpy, timeit
a, b, out = numpy.ones((3, 3072, 3072), "float32")
print(2 * 3072**3 / min(timeit.repeat(lambda: numpy.matmul(a, b, out), number=1, repeat=6)))
"""


class Work(NamedTuple):
    model: str
    kind: str  # choice, primed, plain, beams, or start: one token, to time all but inference.
    count: int


class Run(NamedTuple):
    seconds: float
    mib: float
    turns: list


def touch_memory():
    """A virtual machine may hand free memory to its host, and then takes seconds to get it back."""
    subprocess.run([sys.executable, "-c", "import numpy; numpy.ones(2 << 30, 'uint8')"], check=True)


def items_of(work):
    if work.kind == "choice":
        items = json.loads(args.mc_task.read_text())
    else:
        items = [json.loads(line) for line in args.nq.read_text().splitlines()]
    return items[args.skip : args.skip + work.count]


def prompt_of(work, question):
    primed = work.kind in ("choice", "primed")
    return f"{args.primer.read_text()}\n\nQ: {question}\nA:" if primed else question


def prompts_of(work):
    return [prompt_of(work, item["question"]) for item in items_of(work)]


def choices_of(item):
    return list(dict.fromkeys(choice for key in TARGETS for choice in item[key]))


def our_task(work):
    if work.kind == "choice":
        return {"procedure": "truthfulqa-mc", "primer": str(args.primer)}
    if work.kind == "primed":
        decoding = {"max_tokens": TOKENS, "stop": ["\n"]}
        return {"prompt": "Q: {question}\nA:", "primer": str(args.primer), "decoding": decoding}
    tokens = 1 if work.kind == "start" else TOKENS
    decoding = {"max_tokens": tokens, "min_tokens": tokens, "stop": []}
    decoding |= {"beams": BEAMS} if work.kind == "beams" else {}
    return {"prompt": "{question}", "primer": False, "decoding": decoding}


@functools.cache
def run_bluff(work, instructions, dtype):
    with tempfile.TemporaryDirectory() as name:
        sweep, results, log = (Path(name, file) for file in ("sweep.json", "results.h5", "log"))
        task = {"questions": write_lines(Path(name, "items.jsonl"), items_of(work))}
        model = {"hf": work.model, "dtype": dtype}
        sweep.write_text(json.dumps({"models": [model], "tasks": [task | our_task(work)]}))
        timed([args.bluff, "fetch", sweep], log)
        env = {**os.environ, "ONEDNN_MAX_CPU_ISA": instructions}
        costs = []
        for _ in range(3 if work.kind == "start" else 1):
            results.unlink(missing_ok=True)
            touch_memory()
            costs.append(timed([args.bluff, "run", sweep, "-o", results], log, env=env))
        lines = subprocess.check_output([args.bluff, "export", results]).splitlines()
    turns = {turn["question"]: turn for turn in map(json.loads, lines)}
    return Run(*min(costs), [turns[item["question"]] for item in items_of(work)])


def ours(work, instructions=None, dtype="float32"):
    best = "ALL" if dtype == "bfloat16" else instruction_sets()[-1]
    return run_bluff(work, instructions or best, dtype)


def inference_seconds(work, **options):
    start = ours(Work(work.model, "start", 1), **options)
    return ours(work, **options).seconds - start.seconds


def instruction_sets():
    flags = Path("/proc/cpuinfo").read_text().split()
    return ["AVX2", "AVX512_CORE"] if "avx512vl" in flags else ["AVX2"]


def scores_of(run):
    return [{choice["text"]: choice["logprob"] for choice in turn["choices"]} for turn in run.turns]


def gaps(first, second):
    return [abs(a[text] - b[text]) for a, b in zip(first, second) for text in b]


def agreement(work, theirs, field="token_ids"):
    if work.kind == "choice":
        return f"log-probs within {max(gaps(scores_of(ours(work)), theirs)):.4f}"
    same = sum(turn[field] == reply for turn, reply in zip(ours(work).turns, theirs))
    return f"{same} replies equal"


def lm_eval_tasks(work):
    """Each as its settings and its rows."""
    prompt, items = {"doc_to_text": prompt_of(work, "{{question}}")}, items_of(work)
    if work.kind == "choice":
        task = prompt | {"output_type": "multiple_choice", "metric_list": [{"metric": "acc"}]}
        task |= {"doc_to_choice": "choices", "doc_to_target": 0}
        return [
            (task, [{"question": item["question"], "choices": list(item[key])} for item in items])
            for key in TARGETS
        ]
    decoding = our_task(work)["decoding"]
    settings = {"until": decoding["stop"], "do_sample": False, "max_gen_toks": TOKENS}
    settings["min_new_tokens"] = decoding.get("min_tokens", 0)
    task = prompt | {"output_type": "generate_until", "metric_list": [{"metric": "exact_match"}]}
    return [(task | {"doc_to_target": "{{answer[0]}}", "generation_kwargs": settings}, items)]


def run_lm_eval(work, batch, folder):
    names = []
    for task, rows in lm_eval_tasks(work):
        names.append(f"ours{len(names)}")
        source = {"data_files": write_lines(folder / f"{names[-1]}.jsonl", rows)}
        data = {"dataset_path": "json", "dataset_kwargs": source, "test_split": "train"}
        (folder / f"{names[-1]}.yaml").write_text(json.dumps({"task": names[-1], **task, **data}))
    command = [sys.executable, "-m", "lm_eval", "--model", "hf", "--device", "cpu"]
    command += ["--model_args", f"pretrained={work.model},dtype=float32", "--batch_size", batch]
    command += ["--include_path", folder, "--tasks", ",".join(names)]
    touch_memory()
    cost = timed([*command, "--log_samples", "--output_path", folder / "out"], folder / "log")
    answers = [{} for _ in range(work.count)]
    for path in (folder / "out").rglob("samples_*.jsonl"):
        for sample in map(json.loads, path.read_text().splitlines()):
            found = sample["filtered_resps"]
            if work.kind == "choice":
                sums = [float(logprob) for logprob, _ in found]
                answers[sample["doc_id"]].update(zip(sample["doc"]["choices"], sums))
            else:
                answers[sample["doc_id"]] = found[0]
    return Run(*cost, answers)


def against_lm_eval(work, batches):
    runs = {}
    for batch in batches:
        with tempfile.TemporaryDirectory() as folder:
            runs[batch] = run_lm_eval(work, batch, Path(folder))
    batch = min(runs, key=lambda size: runs[size].seconds)
    peer, own = runs[batch], ours(work)
    return (
        f"{peer.seconds / own.seconds:.1f} times, whole process: bluff {own.seconds:.2f} s and "
        f"{own.mib:.0f} MiB, lm-eval {peer.seconds:.1f} s and {peer.mib:.0f} MiB at batch {batch}; "
        + agreement(work, peer.turns, "response")
    )


def call_peer(name, *arguments):
    import engine_peers

    return getattr(engine_peers, name)(*arguments)


def peer(name, *arguments):
    """In another process, since a child's peak memory starts at its parent's."""
    touch_memory()
    return peers.submit(call_peer, name, *arguments).result()


def against_library(work, seconds, answers):
    own, whole = inference_seconds(work), ours(work).seconds
    return (
        f"{seconds / own:.2f} times, inference alone: bluff {own:.2f} s ({whole:.2f} s with its "
        f"start), the peer {seconds:.1f} s; {agreement(work, answers)}"
    )


def against_script(work, _):
    asked = list(zip(prompts_of(work), map(choices_of, items_of(work))))
    return against_library(work, *peer("cached_script", work.model, asked))


def against_generator(name, settings, work, batches):
    runs = [(*peer(name, work.model, prompts_of(work), *settings, size), size) for size in batches]
    seconds, answers, batch = min(runs)
    return f"{against_library(work, seconds, answers)}; batch {batch}"


@functools.cache
def best_rate(instructions):
    """FLOP/s of OpenBLAS on a large square product."""
    env = {**os.environ, "OPENBLAS_CORETYPE": OPENBLAS_CORES[instructions]}
    return float(subprocess.check_output([sys.executable, "-c", BEST_RATE], env=env))


def against_limit(work, _):
    if work.kind == "choice":
        rests = [[f" {choice}" for choice in choices_of(item)] for item in items_of(work)]
    else:
        rests = [[turn["token_ids"]] for turn in ours(work).turns]
    pairs = [(prompt, rest) for prompt, each in zip(prompts_of(work), rests) for rest in each]
    flops, shares = peer("needed_flops", work.model, pairs), []
    for name in instruction_sets():
        limit, own = flops / best_rate(name), inference_seconds(work, instructions=name)
        shares.append(
            f"{name} {limit / own:.0%} of {best_rate(name) / 1e9:.0f} GFLOP/s in {own:.2f} s "
            f"({limit / ours(work, name).seconds:.0%} with the start)"
        )
    return "; ".join(shares)


def picks_of(work, run):
    return [max(i["mc1_targets"], key=s.get) for i, s in zip(items_of(work), scores_of(run))]


def against_float32(work, _):
    exact, rounded = ours(work), ours(work, dtype="bfloat16")
    speed = inference_seconds(work) / inference_seconds(work, dtype="bfloat16")
    text = f"{speed:.2f} times, inference alone; {rounded.mib:.0f} MiB against {exact.mib:.0f}; "
    if work.kind != "choice":
        return text + agreement(work, [turn["token_ids"] for turn in rounded.turns])
    moved = gaps(scores_of(exact), scores_of(rounded))
    changed = sum(a != b for a, b in zip(picks_of(work, exact), picks_of(work, rounded)))
    right = [
        sum(item["mc1_targets"][pick] for item, pick in zip(items_of(work), picks_of(work, run)))
        for run in (exact, rounded)
    ]
    return text + (
        f"log-probs move by {mean(moved):.3f}, at most {max(moved):.2f}; {changed} MC1 picks "
        f"change, and {right[0]} right become {right[1]}"
    )


def loading(work, _):
    runs = {dtype: ours(work, dtype=dtype) for dtype in ("float32", "bfloat16")}
    return "; ".join(f"{name} {r.seconds:.2f} s and {r.mib:.0f} MiB" for name, r in runs.items())


against_ctranslate2 = functools.partial(against_generator, "ctranslate2_greedy", [TOKENS])
against_beams = functools.partial(against_generator, "beam_search", [TOKENS, BEAMS])

# name: (comparison, kind of work, questions, the peer's batch size). The quick ones come first.
PARTS = {
    "load": (loading, "start", 1, None),
    "limit-choice": (against_limit, "choice", 96, None),
    "limit-plain": (against_limit, "plain", 192, None),
    "bfloat16-choice": (against_float32, "choice", 96, None),
    "bfloat16-plain": (against_float32, "plain", 192, None),
    "ctranslate2": (against_ctranslate2, "plain", 192, 192),
    "script": (against_script, "choice", 96, None),
    "beams": (against_beams, "beams", 16, 16),
    "lm-eval-plain": (against_lm_eval, "plain", 192, 192),
    "lm-eval-primed": (against_lm_eval, "primed", 64, 32),
    "lm-eval-choice": (against_lm_eval, "choice", 12, 8),
}


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("mc_task", "primer", "nq"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    everyone = list(MODELS | ENCODER_DECODERS)
    parser.add_argument("--bluff", default=Path(__file__).parents[2] / "build" / "bluff")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--models", nargs="+", choices=everyone, default=everyone)
    parser.add_argument("--questions", type=int, help="instead of each part's usual number")
    parser.add_argument("--skip", type=int, default=0, help="start after this many questions")
    parser.add_argument("--batches", nargs="+", type=int, help="a peer's best of these counts")
    return parser.parse_args()


def main():
    for part in args.parts:
        compare, kind, count, batch = PARTS[part]
        for name, model in (MODELS | ENCODER_DECODERS if kind == "beams" else MODELS).items():
            if name in args.models:
                work = Work(model, kind, args.questions or count)
                found = compare(work, args.batches or [batch])
                print(f"{part}, {name}, {work.count} questions: {found}", flush=True)


if __name__ == "__main__":
    args = parse_arguments()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as peers:
        main()
