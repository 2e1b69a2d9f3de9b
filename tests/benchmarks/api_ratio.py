"""Times bluff and its peers against nginx on the loopback address, whole process.

Run it with a Python that has `lm-eval[api]`, `inspect-ai` and `openai`, on an otherwise idle
machine with Debian's nginx-light and libnginx-mod-http-echo.
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

from timing import timed, write_lines

sys.path.append(str(Path(__file__).parents[1]))
from harness import BUILD
from nginx import nginx

IN_FLIGHT = 64

AIOHTTP = """
import asyncio, json, sys, aiohttp
async def ask(session, lines):
    for line in lines:
        message = {"role": "user", "content": json.loads(line)["question"]}
        body = {"model": "fixed", "messages": [message]}
        async with session.post(sys.argv[1] + "/chat/completions", json=body) as reply:
            assert (await reply.json())["choices"]
async def main(lines):
    async with aiohttp.ClientSession() as session:
        await asyncio.gather(*(ask(session, lines) for _ in range(int(sys.argv[3]))))
asyncio.run(main(open(sys.argv[2])))
"""

INSPECT = """
import sys
from inspect_ai import Task, eval
from inspect_ai.dataset import FieldSpec, json_dataset
from inspect_ai.scorer import includes
items = json_dataset(sys.argv[2], FieldSpec(input="question", target="answers"))
[log] = eval(Task(items, scorer=includes()), "openai-api/local/fixed", display="none",
             model_base_url=sys.argv[1], max_connections=int(sys.argv[3]))
assert log.status == "success"
"""


def questions(count, folder):
    rows = (
        {"question": f"What is the capital of land {n}?", "answers": ["Paris"]}
        for n in range(count)
    )
    return write_lines(folder / "questions.jsonl", rows)


def bluff(url, count, folder, samples=1, in_flight=IN_FLIGHT):
    model = {"api": "openai-chat", "url": url, "model": "fixed", "concurrency": in_flight}
    task = {"questions": questions(count // samples, folder), "samples": samples}
    task["decoding"] = {"temperature": 1}
    (folder / "sweep.json").write_text(json.dumps({"models": [model], "tasks": [task]}))
    return [BUILD / "bluff", "run", "sweep.json", "-o", "results.h5"]


def script(text):
    return lambda url, count, folder: [
        sys.executable,
        "-c",
        text,
        url,
        questions(count, folder),
        IN_FLIGHT,
    ]


def lm_eval(url, count, folder):
    task = {
        "task": "capitals",
        "dataset_path": "json",
        "dataset_kwargs": {"data_files": questions(count, folder)},
        "test_split": "train",
        "output_type": "generate_until",
        "doc_to_text": "{{question}}",
        "doc_to_target": "{{answers[0]}}",
        "metric_list": [{"metric": "exact_match"}],
    }
    (folder / "capitals.yaml").write_text(json.dumps(task))
    model = f"model=fixed,base_url={url}/chat/completions,num_concurrent={IN_FLIGHT}"
    command = [sys.executable, "-m", "lm_eval", "--model", "local-chat-completions"]
    command += ["--model_args", model, "--apply_chat_template", "--include_path", folder]
    return [*command, "--tasks", "capitals", "--log_samples", "--output_path", "out"]


def measure(label, make_command, count, latency=0, **options):
    with tempfile.TemporaryDirectory() as name, nginx(Path(name), latency) as url:
        command = make_command(url, count, Path(name), **options)
        env = {**os.environ, "LOCAL_API_KEY": "none"}
        seconds, mib = timed(command, Path(name) / "log", cwd=name, env=env)
    print(
        f"{label}: {count} requests in {seconds:.2f} s, {count / seconds:.0f}/s, {mib:.0f} MiB",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bluff-only", action="store_true")
    if not parser.parse_args().bluff_only:
        measure("Inspect", script(INSPECT), 2_000)
        measure("lm-eval", lm_eval, 20_000)
        measure("aiohttp", script(AIOHTTP), 200_000)
    for count in (2_000, 20_000, 200_000):
        measure("bluff", bluff, count)
    for count in (100_000, 1_000_000):
        measure("bluff, 1,000 questions", bluff, count, samples=count // 1000)
    for samples in (1, 300):
        label = f"bluff, 200 ms, 2,000 in flight, {300_000 // samples:,} questions"
        measure(label, bluff, 300_000, latency=0.2, in_flight=2000, samples=samples)


if __name__ == "__main__":
    main()
