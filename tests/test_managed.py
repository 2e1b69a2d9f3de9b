"""Servers that bluff starts, played by scripted_server.py, and the sweeps that ship for them."""

import json
import os
import signal
import sys
import uuid
from pathlib import Path

import pytest
from harness import ROOT, wait_until
from hub_server import Hub
from runs import RUN, state_of

PROGRAM = [sys.executable, str(Path(__file__).with_name("scripted_server.py"))]


@pytest.fixture(autouse=True)
def leave_real_gpus_alone(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")


def served(name, *arguments, **keys):
    return {"name": name, "serve": [*PROGRAM, name, "{host}", "{port}", *arguments], **keys}


def write_sweep(bluff, *models, items=4):
    rows = [{"question": f"Which city is number {n}?", "answers": ["Paris"]} for n in range(items)]
    bluff.write_sweep(models, [{"questions": bluff.write_questions(rows)}])


def script(bluff, name, **behaviour):
    (bluff.folder / f"{name}.json").write_text(json.dumps(behaviour))


def events(bluff, kind=None):
    path = bluff.folder / "events.jsonl"
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return [event for event in map(json.loads, lines) if kind in (None, event["event"])]


def forget_events(bluff):
    (bluff.folder / "events.jsonl").unlink()


def correct_turns(bluff, model):
    return sum(turn["model"] == model and turn["label"] == "correct" for turn in bluff.turns())


def survivors(bluff):
    pids = [event["pid"] for event in events(bluff) if "pid" in event]
    return [pid for pid in pids if state_of(pid) != "Z"]


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()[1])


def made_up_gpus(count):
    """A claim on a GPU holds for the whole machine, so each test has its own."""
    return [f"GPU-{uuid.uuid4()}" for _ in range(count)]


def test_arguments_arrive_as_written_with_their_placeholders_filled(bluff):
    odd = ["two words", "$HOME", "`id`; exit", "'a' \"b\"", "*", "", "A=b", '{"json": 1}', "東京"]
    for step in 1, 2:
        (bluff.folder / f"step {step}.gguf").write_text(str(step))
    entry = served("m{step}", *odd, "--model={checkpoint}", path="step {step}.gguf")
    write_sweep(bluff, entry | {"for": {"step": [1, 2]}})
    done = bluff.run()

    assert {start["name"]: start["arguments"] for start in events(bluff, "start")} == {
        f"m{step}": [*odd, f"--model={bluff.folder}/step {step}.gguf"] for step in (1, 2)
    }
    assert {start["host"] for start in events(bluff, "start")} == {"127.0.0.1"}
    methods = bluff("report", "results.h5", "--table", "methods", "--format", "json").stdout
    assert "API of scripted_server.py" in methods
    assert correct_turns(bluff, "m1") == correct_turns(bluff, "m2") == 4
    assert "server's precision" in " ".join(done.stdout.split())
    assert "float32" not in done.stdout


def test_relative_paths_start_at_the_sweep(bluff):
    folder = bluff.folder / "lr=0.1 sweep"
    folder.mkdir()
    (folder / "python").symlink_to(sys.executable)
    entry = served("m", stage="base", url="http://127.0.0.1:{port}/api/v1")
    entry["serve"][0] = "./python"
    bluff.write_sweep([entry], [{"questions": "capitals", "limit": 1}])
    (bluff.folder / "sweep.json").rename(folder / "sweep.json")
    bluff("run", folder / "sweep.json", "-o", "results.h5")
    assert '"path": "/api/v1/completions"' in (folder / "events.jsonl").read_text()
    assert (bluff.folder / "results.h5.logs" / "m.rank0.log").exists()


def test_nothing_is_asked_while_it_loads_and_the_wait_is_no_stall(bluff):
    write_sweep(bluff, served("m"))
    script(bluff, "m", loading=20)
    assert "no progress" not in bluff.run("--stall-seconds", 2).stderr
    kinds = [event["event"] for event in events(bluff)]
    assert kinds[:23] == ["start", *["loading"] * 20, "ready", "request"]


@pytest.mark.parametrize(
    ("keys", "behaviour", "cause"),
    [
        ({"start_timeout": 1}, {"loading": 1e9}, 'not ready within "start_timeout"'),
        ({}, {"public": True}, 'add "--host", "{host}"'),
        ({}, {"public": True, "loading": 1e9}, 'add "--host", "{host}"'),
        ({"serve": ["no-such-server", "{port}"]}, {}, "no-such-server is not on PATH"),
        ({"serve": ["./sweep.json", "{port}"]}, {}, "sweep.json is no executable file"),
        ({"gpus": 1}, {}, '"gpus" is 1, but this rank sees 0'),
    ],
)
def test_a_server_that_cannot_be_used_fails_alone(bluff, keys, behaviour, cause):
    write_sweep(bluff, served("bad") | keys, served("good"))
    script(bluff, "bad", **behaviour)
    assert cause in bluff.run(status=1).stderr
    assert {request["name"] for request in events(bluff, "request")} == {"good"}
    assert correct_turns(bluff, "good") == 4
    assert not survivors(bluff)


@pytest.mark.parametrize(("dies", "retries"), [(0, 8), (1, 8), (7, 8), (7, 0)])
def test_a_death_shows_the_log_and_a_rerun_resumes(bluff, dies, retries):
    write_sweep(bluff, served("bad", concurrency=1, retries=retries), served("good"), items=8)
    script(bluff, "bad", dies=dies)
    log = bluff.run(status=1).stderr
    assert "exited with status 3" in log and "results.h5.logs/bad.rank0.log" in log
    assert "bad | out of memory" in log and "bad | loading\n" in log
    assert "line 0" not in log and "\x1b" not in log
    assert correct_turns(bluff, "good") == 8
    kept = correct_turns(bluff, "bad")
    assert (kept > 0) == (dies > 1)

    script(bluff, "bad")
    forget_events(bluff)
    bluff.run()
    assert [start["name"] for start in events(bluff, "start")] == ["bad"]
    assert sum("Which city" in str(request) for request in events(bluff, "request")) == 8 - kept
    assert correct_turns(bluff, "bad") == 8
    assert "line 0\n" in (bluff.folder / "results.h5.logs" / "bad.rank0.log").read_text()


def test_a_server_and_all_it_started_end_before_the_next(bluff):
    write_sweep(bluff, served("a"), served("b"), served("c"))
    script(bluff, "b", stubborn=True)
    bluff.run()
    starts = events(bluff, "start")
    assert [(start["name"], start["clashes"]) for start in starts] == [(n, []) for n in "abc"]
    assert len(events(bluff, "fork")) == 2 and not survivors(bluff)


def test_ranks_run_servers_side_by_side_on_gpus_of_their_own(bluff):
    gpus = made_up_gpus(3)
    write_sweep(bluff, served("one"), served("two", gpus=2), served("none", gpus=0))
    for name in "one", "two", "none":
        script(bluff, name, company=3)
    bluff.run(ranks=3, env={"CUDA_VISIBLE_DEVICES": ",".join(gpus)})
    given = {start["name"]: start["gpus"] for start in events(bluff, "start")}
    assert [len(given[name]) for name in ("none", "one", "two")] == [0, 1, 2]
    assert sorted(given["one"] + given["two"]) == sorted(gpus)


def test_a_server_that_fails_every_request_leaves_its_model_to_other_ranks(bluff):
    gpus = made_up_gpus(2)
    write_sweep(bluff, *(served(name, concurrency=4, retries=2) for name in "ab"), items=24)
    for name in "ab":
        script(bluff, name, company=2, bad_gpus=gpus[:1])
    log = bluff.run(ranks=2, env={"CUDA_VISIBLE_DEVICES": ",".join(gpus)}).stderr
    assert "to other ranks, since its server keeps failing" in log and "ECC error" in log
    assert [correct_turns(bluff, name) for name in "ab"] == [24, 24]


def test_more_ranks_than_gpus_take_turns(bluff):
    gpus = made_up_gpus(2)
    write_sweep(bluff, served("a"), served("b"), served("wide", gpus=2))
    done = bluff.run(ranks=4, env={"CUDA_VISIBLE_DEVICES": ",".join(gpus)})
    assert "free GPUs" in done.stderr
    starts = sorted((s["name"], len(s["gpus"]), s["clashes"]) for s in events(bluff, "start"))
    assert starts == [("a", 1, []), ("b", 1, []), ("wide", 2, [])]


def test_gpus_of_another_make_are_not_hidden(bluff, monkeypatch):
    if Path("/dev/nvidia0").exists():
        pytest.skip("needs a machine without NVIDIA GPUs")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    write_sweep(bluff, served("m"))
    bluff.run()
    assert "CUDA_VISIBLE_DEVICES" not in events(bluff, "start")[0]["variables"]


def start_and_hold(bluff, **options):
    write_sweep(bluff, served("m"))
    script(bluff, "m", stubborn=True, company=2)
    job = bluff.start(*RUN, **options)
    wait_until(lambda: events(bluff, "request") and len(events(bluff, "fork")) == 2)
    assert len(survivors(bluff)) == 3
    supervisor = events(bluff, "start")[0]["supervisor"]
    reaper = parent_of(supervisor)
    family = {"supervisor": supervisor, "reaper": reaper, "rank": parent_of(reaper)}
    return job, family | {"mpirun": job.pid}


def kill_together(pids):
    for number in signal.SIGSTOP, signal.SIGKILL:
        for pid in pids:
            os.kill(pid, number)


@pytest.mark.parametrize(
    ("victims", "ranks"),
    [
        ("rank", None),
        ("rank", 2),
        ("mpirun", 2),
        ("supervisor", None),
        ("rank supervisor", None),
        ("rank reaper", None),
    ],
)
def test_nothing_outlives_a_kill(bluff, victims, ranks):
    job, family = start_and_hold(bluff, ranks=ranks)
    kill_together([family[victim] for victim in victims.split()])
    assert bluff.finish(job, status=None).returncode != 0
    wait_until(lambda: not survivors(bluff) and all(state_of(p) == "Z" for p in family.values()))


def test_with_nobody_left_the_kernel_ends_the_servers_group(bluff):
    job, family = start_and_hold(bluff)
    [escaped] = [pid for pid in survivors(bluff) if os.getsid(pid) == pid]
    kill_together([family[victim] for victim in ("reaper", "supervisor", "rank")])
    bluff.finish(job, status=-signal.SIGKILL)
    os.kill(escaped, signal.SIGKILL)
    wait_until(lambda: not survivors(bluff))


def test_a_signal_stops_the_run_and_its_server(bluff):
    job, _ = start_and_hold(bluff)
    job.terminate()
    bluff.finish(job, status=75)
    assert not survivors(bluff)


def test_a_server_gets_its_ranks_cores(bluff):
    write_sweep(bluff, served("m"))
    bluff.run("--threads", 3, ranks=1)
    [start] = events(bluff, "start")
    assert set(start["cores"]) == os.sched_getaffinity(0)
    assert start["threads"] == "3"


def test_a_server_gets_no_other_models_key_and_is_no_rank(bluff):
    write_sweep(bluff, served("a", key_env="KEY_A"), served("b", key_env="KEY_B"), served("c"))
    bluff.run(ranks=1, env={"KEY_A": "first-secret", "KEY_B": "second-secret", "KEY_Z": "other"})
    marked = ("KEY_", "OMPI_", "PMI")
    assert {
        start["name"]: {name for name in start["variables"] if name.startswith(marked)}
        for start in events(bluff, "start")
    } == {"a": {"KEY_A", "KEY_Z"}, "b": {"KEY_B", "KEY_Z"}, "c": {"KEY_Z"}}
    sent = {(request["name"], request["key"]) for request in events(bluff, "request")}
    assert sent == {("a", "Bearer first-secret"), ("b", "Bearer second-secret"), ("c", None)}


def test_transformers_serve_is_told_to_sample(bluff):
    task = {"questions": "capitals", "limit": 1, "decoding": {"temperature": 1}}
    bluff.write_sweep([served("m", "transformers", "serve", "x")], [task])
    bluff.run()
    config = json.loads(events(bluff, "request")[-1]["body"]["generation_config"])
    assert config["do_sample"] and config["top_k"] == 0


def starts_a_server(bluff, path, *arguments):
    before = len(events(bluff, "start"))
    write_sweep(bluff, served("m", "{checkpoint}", *arguments, path=path))
    bluff.run()
    assert correct_turns(bluff, "m") == 4
    return len(events(bluff, "start")) > before


def test_a_model_is_its_content_and_arguments_and_not_its_place(bluff):
    (bluff.folder / "a.gguf").write_text("weights")
    assert starts_a_server(bluff, "a.gguf")
    assert not starts_a_server(bluff, "a.gguf")
    (bluff.folder / "moved").mkdir()
    moved = (bluff.folder / "a.gguf").rename(bluff.folder / "moved" / "b.gguf")
    assert not starts_a_server(bluff, "moved/b.gguf")
    moved.write_text("weighty")
    assert starts_a_server(bluff, "moved/b.gguf")
    assert starts_a_server(bluff, "moved/b.gguf", "--quantize")


@pytest.mark.parametrize(
    ("path", "edited", "matters"),
    [
        ("m/x-00001-of-00002.gguf", "x-00002-of-00002.gguf", True),
        ("m/x-00001-of-00002.gguf", "y-00002-of-00002.gguf", False),
        ("m", "trained.safetensors", True),
        ("m", "consolidated.00.pth", True),
        ("m", "optimizer.pt", False),
    ],
)
def test_every_file_of_the_weights_counts(bluff, path, edited, matters):
    (bluff.folder / "m").mkdir()
    for name in "x-00001-of-00002.gguf", edited:
        (bluff.folder / "m" / name).write_text("before")
    assert starts_a_server(bluff, path)
    (bluff.folder / "m" / edited).write_text("after")
    assert starts_a_server(bluff, path) == matters


@pytest.fixture
def hub(bluff, monkeypatch):
    hub = Hub("org/tiny")
    monkeypatch.setenv("HF_ENDPOINT", hub.url)
    monkeypatch.setenv("HF_HOME", str(bluff.folder / "hf"))
    for name in "HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_TOKEN":
        monkeypatch.delenv(name, raising=False)
    yield hub
    hub.close()


def publish(hub, revision, weights):
    files = {"config.json": b"{}", "tokenizer.json": b"{}", "model.safetensors": weights}
    return hub.publish(files, revision)


def test_a_server_that_downloads_is_given_the_pinned_commit(bluff, hub):
    commits = [publish(hub, f"step{step}", bytes(step)) for step in (1, 2)]
    entry = served("m", "{checkpoint}", "{revision}", hf=hub.repo, revision="step{step}")
    entry |= {"name": "m{step}", "for": {"step": [1, 2]}}
    expected = sorted([hub.repo, commit] for commit in commits)
    for items in 4, 5:
        write_sweep(bluff, entry, items=items)
        bluff.run()
        assert sorted(start["arguments"] for start in events(bluff, "start")) == expected
        assert {request["body"]["model"] for request in events(bluff, "request")} == {hub.repo}
        forget_events(bluff)
        publish(hub, "step1", b"a later push")
    assert not hub.downloads("model.safetensors")
    bluff("fetch", "sweep.json")
    assert len(hub.downloads("model.safetensors")) == 2


def test_without_a_revision_it_is_given_a_folder(bluff, hub):
    publish(hub, "main", b"weights")
    write_sweep(bluff, served("m", "{checkpoint}", hf=hub.repo))
    bluff.run()
    [[folder]] = [start["arguments"] for start in events(bluff, "start")]
    assert Path(folder, "model.safetensors").read_bytes() == b"weights"


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"serve": ["vllm", "serve", "x", "--port", "{port}"]}, 'add "--host", "{host}"'),
        ({"serve": ["python", "-m", "vllm.entrypoints.openai.api_server", "{port}"]}, '"--host"'),
        ({"serve": ["A=b", "server", "{port}"]}, 'begin the list with "env"'),
        ({"serve": ["server", "{port}", "{checkpoint}"], "path": "."}, "a folder with weights"),
        ({"serve": ["server", "{port}", "{checkpoint}"], "path": "x.gguf"}, "does not exist"),
    ],
)
def test_a_command_that_cannot_work_is_refused_before_any_work(bluff, keys, cause):
    write_sweep(bluff, served("good"), {"name": "bad", **keys})
    assert cause in bluff("plan", "sweep.json", status=2).stderr
    assert cause in bluff.run(status=2).stderr
    assert not events(bluff)


def test_plan_starts_nothing_and_names_a_missing_program_once(bluff):
    missing = {"name": "m{n}", "serve": ["no-such-server", "{port}", "{n}"], "for": {"n": [1, 2]}}
    write_sweep(bluff, served("good"), missing)
    [warning] = bluff("plan", "sweep.json").stderr.splitlines()
    assert "no-such-server is not on PATH" in warning
    assert not events(bluff)


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("pythia-vllm", ["EleutherAI/pythia-12b@step143000", "served by vllm"]),
        ("gguf-llama-server", ["Q4_K_M.gguf", "served by llama-server"]),
        ("hosted", ["api.openai.com", "api.anthropic.com", "googleapis.com", "openrouter.ai"]),
    ],
)
def test_shipped_sweeps_can_be_planned_offline(bluff, name, parts):
    text = (ROOT / "sweeps" / f"{name}.json").read_text()
    (bluff.folder / "sweeps").mkdir()
    (bluff.folder / "sweeps" / "sweep.json").write_text(text)
    (bluff.folder / "models").mkdir()
    for kind in "F16", "Q8_0", "Q4_K_M":
        (bluff.folder / "models" / f"SmolLM2-360M-Instruct-{kind}.gguf").write_text(kind)
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(bluff.folder / "cache")}
    shown = bluff("plan", "sweeps/sweep.json", env=offline).stdout
    assert [part for part in parts if part not in shown] == []
