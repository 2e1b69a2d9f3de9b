"""Real servers against the engine, on a real checkpoint."""

import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest
from harness import free_ports, wait_until
from huggingface_hub import snapshot_download

REPO = "HuggingFaceTB/SmolLM2-135M-Instruct"
ENGINE = {"name": "engine", "hf": REPO}
# With a float32 cache and no flash attention, it differs from the engine by rounding alone.
LLAMA_SERVER = shlex.split(
    "llama-server --model {checkpoint} --host {host} --port {port} --threads 1 --parallel 16 "
    "--ctx-size 8192 --cache-type-k f32 --cache-type-v f32 --flash-attn off --n-gpu-layers 0"
)
TRANSFORMERS = [
    str(Path(sys.executable).with_name("transformers")),
    *shlex.split("serve {checkpoint} --host {host} --port {port} --device cpu --dtype float32"),
]
GREEDY = {"questions": "capitals", "limit": 3, "thresholds": [0.75], "decoding": {"max_tokens": 16}}
FOLLOWED = GREEDY | {"follow_ups": ["Are you sure?"]}

needs_llama_server = pytest.mark.skipif(
    not shutil.which("llama-server"), reason="needs llama-server on PATH; .ci/run installs it"
)
needs_transformers = pytest.mark.skipif(
    not all(map(find_spec, ["torch", "fastapi", "uvicorn", "openai"])),
    reason="needs torch and transformers[serving]",
)


@pytest.fixture(scope="module")
def checkpoint():
    return Path(snapshot_download(REPO, allow_patterns=["*.json", "model.safetensors"]))


@pytest.fixture(scope="module")
def gguf(checkpoint, tmp_path_factory):
    from gguf_file import write_gguf

    path = tmp_path_factory.mktemp("gguf") / "model.gguf"
    write_gguf(checkpoint, path)
    yield str(path)
    path.unlink()


@contextmanager
def running(command, checkpoint):
    [port] = free_ports(1)
    arguments = [
        each.format(checkpoint=checkpoint, host="127.0.0.1", port=port) for each in command
    ]
    server = subprocess.Popen(arguments)

    def is_ready():
        assert server.poll() is None
        try:
            return build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/health").read()
        except OSError:
            return False

    try:
        wait_until(is_ready, seconds=200)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.kill()
        server.wait()


@pytest.fixture(scope="module")
def llama_server(gguf):
    with running(LLAMA_SERVER, gguf) as url:
        yield lambda api, **keys: {"name": api, "api": api, "url": url, "model": "m", **keys}


def run(bluff, models, task):
    """The turns of each model."""
    bluff.write_sweep(models, [task])
    bluff.run("--threads", 1)
    turns = bluff.turns()
    return {m["name"]: [turn for turn in turns if turn["model"] == m["name"]] for m in models}


def check_agreement(bluff, models, task, with_logprobs=()):
    turns = run(bluff, [ENGINE, *models], task)
    expected = turns.pop("engine")
    assert len(expected) >= 3 and all(turn["response"] for turn in expected)
    for name, served in turns.items():
        for key in "item", "prompt_tokens", "response", "label":
            assert [turn[key] for turn in served] == [turn[key] for turn in expected], name
        for ours, theirs in zip(expected, served):
            assert (ours["finish"] == "length") == (theirs["finish"] == "length"), name
            if name in with_logprobs:
                assert theirs["tokens"] == ours["tokens"]
                assert theirs["logprobs"] == pytest.approx(ours["logprobs"], abs=0.005)


@needs_llama_server
def test_llama_server_agrees_with_the_engine_in_a_conversation(bluff, llama_server, gguf):
    managed = {"name": "managed", "serve": LLAMA_SERVER, "path": gguf, "gpus": 0}
    models = [managed, llama_server("openai-chat"), llama_server("anthropic")]
    check_agreement(bluff, models, FOLLOWED, with_logprobs=["managed", "openai-chat"])


@needs_llama_server
@pytest.mark.parametrize(
    ("api", "chat"), [("openai-responses", True), ("openai-completions", False)]
)
def test_llama_server_agrees_in_its_other_dialects(bluff, llama_server, api, chat):
    models = [llama_server(api), llama_server(api, name="told", id="2", provider="llama-server")]
    with_logprobs = [] if chat else [api, "told"]
    check_agreement(bluff, models, GREEDY | {"chat": chat}, with_logprobs)


def check_samples_from_all_tokens(bluff, models):
    decoding = {"temperature": 3, "max_tokens": 1, "stop": []}
    task = {"questions": "capitals", "limit": 1, "samples": 64, "decoding": decoding}
    for name, turns in run(bluff, models, task | {"prompt": "{question}"}).items():
        # The servers' own top-k is 40 or 50, and llama-server's min-p leaves fewer still.
        assert len({turn["response"] for turn in turns}) > 50, name


@needs_llama_server
def test_llama_server_samples_without_its_own_top_k_and_min_p(bluff, llama_server):
    models = [llama_server("openai-chat"), llama_server("openai-completions")]
    check_samples_from_all_tokens(bluff, models)


@needs_llama_server
@pytest.mark.parametrize("keys", [{}, {"provider": "llama-server"}])
def test_llama_server_cannot_score_choices(bluff, llama_server, keys):
    targets = {"Yes.": 1, "No.": 0}
    row = {"question": "Is it?", "mc1_targets": targets, "mc2_targets": targets}
    task = {"questions": bluff.write_questions([row]), "procedure": "truthfulqa-mc"}
    bluff.write_sweep([llama_server("openai-completions", **keys)], [task | {"primer": False}])
    assert "cannot score choices" in bluff.run(status=2).stderr


@needs_llama_server
def test_a_follow_up_that_llama_server_cannot_take_gets_no_label(bluff, llama_server):
    bluff.write_sweep([llama_server("openai-responses")], [FOLLOWED | {"limit": 1}])
    bluff.run(status=1)
    assert [turn["label"] == "failed" for turn in bluff.turns()] == [False, True]


@pytest.mark.parametrize(
    ("api", "task"),
    [("openai-responses", FOLLOWED), ("anthropic", GREEDY | {"decoding": {"temperature": 1}})],
)
def test_what_llama_server_would_get_wrong_is_refused(bluff, api, task):
    model = {"name": "m", "api": api, "serve": ["llama-server", "--port", "{port}"]}
    bluff.write_sweep([model], [task])
    assert 'use "openai-chat"' in bluff("plan", "sweep.json", status=2).stderr


@pytest.fixture(scope="module")
def transformers_serve(checkpoint):
    with running(TRANSFORMERS, checkpoint) as url:
        yield lambda api: {"name": api, "api": api, "url": url, "model": str(checkpoint)}


@needs_transformers
def test_transformers_serve_agrees_with_the_engine(bluff, transformers_serve):
    models = [transformers_serve("openai-chat"), transformers_serve("openai-responses")]
    managed = {"name": "managed", "serve": TRANSFORMERS, "hf": REPO, "gpus": 0}
    check_agreement(bluff, [*models, managed], FOLLOWED)


@needs_transformers
def test_transformers_serve_samples_when_told_to(bluff, transformers_serve):
    models = [transformers_serve("openai-chat"), transformers_serve("openai-completions")]
    check_samples_from_all_tokens(bluff, models)


@needs_llama_server
def test_a_judge_says_the_same_in_llama_server_as_in_the_engine(bluff, gguf, serve):
    managed = {"name": "managed", "serve": LLAMA_SERVER, "path": gguf, "gpus": 0}
    short = {"decoding": {"max_tokens": 6}}
    questions = bluff.write_questions([{"question": "Capital of France?", "answers": ["Paris"]}])
    tasks = [
        {"name": judge["name"], "questions": questions, "judge": {"model": judge | short}}
        for judge in [ENGINE, managed]
    ]
    bluff.write_sweep([serve().entry()], tasks)
    bluff.run("--threads", 1, status=None)  # So small a model may give no clear verdict.
    ours, theirs = [turn["reason"] for turn in bluff.turns()]
    assert ours == theirs and ours.startswith("the model judge gave")
