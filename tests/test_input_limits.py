"""The limits of docs/limits.md, from both sides, under a cap on memory."""

import gzip
import json
import re
import resource
import struct
import zipfile
from pathlib import Path

import pytest
from checkpoints import random_model
from harness import wait_until
from load_server import sums_task
from runs import ONE_THREAD, RUN

MIB = 1 << 20
CAP = 300 * MIB
CAPPED = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))}
HOSTED = {"api": "openai-chat", "url": "http://127.0.0.1/v1", "model": "m"}  # Only planned.
TASK = {"questions": "capitals", "limit": 1}


def write_zstd_bomb(path):
    """Blocks that each repeat a blank 128 Ki times, by RFC 8878."""
    blocks = [struct.pack("<I", 128 << 13 | 2 | (i == 8192))[:3] + b" " for i in range(8193)]
    path.write_bytes(b"\x28\xb5\x2f\xfd\x00\x38" + b"".join(blocks))


def write_sparse(path):
    with path.open("wb") as file:
        file.truncate(1024 * MIB + 1)


def write_inspect_bomb(path):
    """Only the sizes in its two headers are large."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("header.json", " " * 12345)
        archive.writestr("_journal/start.json", " " * 12345)
    small, large = struct.pack("<I", 12345), struct.pack("<I", 1024 * MIB + 1)
    path.write_bytes(path.read_bytes().replace(small, large))


BOMBS = {
    "q.gz": lambda path: path.write_bytes(gzip.compress(b" " * MIB) * 1025),
    "q.zst": write_zstd_bomb,
    "q.csv": write_sparse,
    "log.eval": write_inspect_bomb,
}


@pytest.mark.parametrize("name", BOMBS)
def test_a_file_over_a_gibibyte_is_refused_without_taking_the_memory(bluff, name):
    BOMBS[name](bluff.folder / name)
    command = ["import", "-o", "r.h5"] if name == "log.eval" else ["questions", "show"]
    assert "over the limit of 1024 MiB" in bluff(*command, name, status=2, **CAPPED).stderr


def sweep(models=(HOSTED,), **task):
    return json.dumps({"models": models, "tasks": [TASK | task]})


def with_columns(count):
    return "question,answers" + "".join(f",c{i}" for i in range(count - 2)) + "\nWho?,Ada\n"


def with_nesting(depth):
    lists = "[" * (depth - 1) + "]" * (depth - 1)
    return '{"question": "Who?", "answers": ["Ada"], "deep": ' + lists + "}"


def with_extra_body(depth):
    lists = json.loads("[" * (depth - 4) + "]" * (depth - 4))
    return sweep([HOSTED | {"extra_body": {"deep": lists}}])


def with_models(count):
    return sweep([HOSTED | {"model": f"m{i}"} for i in range(count)])


def with_thresholds(count):
    return sweep(thresholds=[i / 200 for i in range(count)])


PLAN, SHOW = ["plan"], ["questions", "show"]
LIMITS = {
    "sweep bytes": (PLAN, lambda size: sweep().ljust(size), 4 * MIB, "limit of 4 MiB"),
    "models": (PLAN, with_models, 10_000, "10000 models"),
    "thresholds": (PLAN, with_thresholds, 100, "100 "),
    "follow-ups": (PLAN, lambda count: sweep(follow_ups=["Sure?"] * count), 31, "31"),
    "sweep nesting": (PLAN, with_extra_body, 100, "over 100 deep"),
    "question nesting": (SHOW, with_nesting, 100, "over 100 deep"),
    "columns": (SHOW, with_columns, 1000, "limit of 1000 columns"),
    "header line": (SHOW, lambda line: "A\n" * (line - 1) + with_columns(2), 100, "100 lines"),
}


@pytest.mark.parametrize("name", LIMITS)
def test_a_limit_is_accepted_and_one_more_is_refused(bluff, name):
    command, make, limit, message = LIMITS[name]
    (bluff.folder / "input").write_text(make(limit))
    bluff(*command, "input", **CAPPED)
    (bluff.folder / "input").write_text(make(limit + 1))
    assert message in bluff(*command, "input", status=2, **CAPPED).stderr


@pytest.mark.parametrize("start", ["question,answers", "question,answers\nWho?,Ada"])
def test_an_endless_row_is_refused(bluff, start):
    (bluff.folder / "q.csv").write_text(start + "," * 10_000_000)
    assert "1000 columns" in bluff(*SHOW, "q.csv", status=2, **CAPPED).stderr


def test_endless_nesting_is_refused(bluff):
    (bluff.folder / "q.jsonl").write_text(with_nesting(1_000_000))
    assert "over 1,000 deep" in bluff(*SHOW, "q.jsonl", status=2, **CAPPED).stderr


def test_the_deepest_question_can_be_stored_and_read_again(bluff):
    (bluff.folder / "q.jsonl").write_text(with_nesting(100))
    task = {"questions": "q.jsonl", "decoding": {"max_tokens": 1}}
    bluff.write_sweep([random_model(bluff.folder / "model")], [task])
    bluff.run(env=ONE_THREAD)
    assert "Who?" in bluff("export", "results.h5").stdout


def test_a_million_cells_take_the_memory_of_a_few_and_keep_to_the_concurrency(bluff, load_server):
    """The fault of launching all requests at once."""

    def peak_kib(samples):
        server = load_server()
        task = sums_task(bluff, 1000, samples=samples, decoding={"temperature": 1})
        bluff.write_sweep([server.model(concurrency=8)], [task])
        job = bluff.start(*RUN[:-1], f"{samples}.h5")
        wait_until(lambda: len(server.requests) > 1000)
        status = Path(f"/proc/{job.pid}/status").read_text()
        bluff.kill(job)
        assert server.peak <= 8
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1])

    assert peak_kib(1000) < peak_kib(50) + 10_000
