"""Fetching models. huggingface_hub is the reference for the cache's layout."""

import json
import os
import random
import subprocess
import threading
from pathlib import Path

import pytest
from hub_server import Hub
from huggingface_hub import hf_hub_download, scan_cache_dir, try_to_load_from_cache

REPO, WEIGHTS, INDEX = "org/tiny", "model.safetensors", "model.safetensors.index.json"
TEMPLATE = "chat_template.jinja"
DATA = random.Random(1).randbytes(300_000)
SMALL = {"config.json": b'{"a": 1}', "tokenizer.json": b'{"b": 2}', "tokenizer_config.json": b"{}"}
FILES = {**SMALL, WEIGHTS: DATA}
TOKEN = "hf_made_up_for_tests"


class Client:
    def __init__(self, build, home, endpoint):
        self.program = build / "tests/tools_model_fetch"
        self.home, self.cache = home, home / ".cache/huggingface/hub"
        self.repo = self.cache / "models--org--tiny"
        self.env = {"HOME": str(home), "HF_ENDPOINT": endpoint + "/"}

    def start(self, *arguments, **env):
        command = [self.program, *(arguments or ("hf", REPO))]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, env={**self.env, **env}, **pipes)

    def run(self, status, *arguments, **env):
        with self.start(*arguments, **env) as process:
            output, self.log = process.communicate(timeout=120)
        assert process.returncode == status, self.log
        return output

    def fetch(self, *arguments, **env):
        found = json.loads(self.run(0, *arguments, **env))
        self.commit, self.folder = found["commit"], Path(found["folder"])
        return {f["name"]: (self.folder / f["name"]).read_bytes() for f in found["files"]}

    def fail(self, status, *arguments, **env):
        self.run(status, *arguments, **env)
        return self.log


@pytest.fixture
def hub():
    server = Hub(REPO)
    server.publish(FILES)
    yield server
    server.close()


@pytest.fixture
def client(build, tmp_path, hub):
    return Client(build, tmp_path, hub.url)


def answer(status, headers=(), body=b"", cut_at=None):
    return lambda handler: handler.reply(status, headers, body, cut_at)


def busy(status):
    return answer(status, {"Retry-After": 0}, b"an error page")


def official_fetch(hub, client, names):
    for name in names:
        hf_hub_download(REPO, name, cache_dir=client.cache, endpoint=hub.url, token=False)
    hub.requests.clear()


def sharded(shards):
    weight_map = {f"tensor{i}": name for i, name in enumerate([*shards, *shards])}
    return {**SMALL, INDEX: json.dumps({"weight_map": weight_map}).encode(), **shards}


def test_official_client_reuses_our_download(hub, client):
    assert client.fetch() == FILES
    assert client.commit == hub.refs["main"]
    for name in FILES:
        path = hf_hub_download(REPO, name, cache_dir=client.cache, local_files_only=True)
        assert Path(path) == client.folder / name
    absent = try_to_load_from_cache(REPO, TEMPLATE, cache_dir=client.cache)
    assert absent is not None and not isinstance(absent, str)
    scan = scan_cache_dir(client.cache)
    assert not scan.warnings and scan.size_on_disk == sum(map(len, FILES.values()))


@pytest.mark.parametrize("variable", ["HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"])
def test_official_download_works_offline(hub, client, variable):
    official_fetch(hub, client, FILES)
    assert client.fetch(**{variable: "yes"}) == FILES
    assert not hub.requests


def test_cached_snapshot_gains_the_template_that_it_lacks(hub, client):
    files = {**FILES, TEMPLATE: b"{{ messages }}"}
    commit = hub.publish(files)
    official_fetch(hub, client, FILES)
    assert client.fetch("hf", REPO, commit) == files
    assert {r.name for r in hub.requests if r.method == "GET"} == {TEMPLATE}


def test_listing_in_the_cache_says_what_is_absent_and_what_is_missing(hub, client):
    official_fetch(hub, client, FILES)
    listing = client.repo / "trees" / f"{hub.refs['main']}.json"
    listing.parent.mkdir(exist_ok=True)
    files = {name: {} for name in FILES}
    listing.write_text(json.dumps({"format_version": 1, "files": files}))
    assert client.fetch("hf", REPO, hub.refs["main"]) == FILES
    assert not hub.requests
    listing.write_text(json.dumps({"format_version": 1, "files": {**files, TEMPLATE: {}}}))
    assert f"{TEMPLATE} of {REPO}" in client.fail(2, HF_HUB_OFFLINE="1")


def test_full_cache_costs_one_question_and_a_pinned_commit_none(hub, client):
    client.fetch()
    first = client.commit
    hub.requests.clear()
    client.fetch()
    assert [r[1:3] for r in hub.requests] == [("HEAD", "config.json")] * 2  # With its redirect.
    newer = {**FILES, "config.json": b'{"a": 2}'}
    hub.publish(newer)
    hub.requests.clear()
    assert client.fetch("hf", REPO, "main", first) == FILES
    assert not hub.requests
    assert client.fetch() == newer
    assert not hub.downloads(WEIGHTS)
    assert client.fetch(HF_HUB_OFFLINE="1") == newer


def test_cache_that_cannot_be_written(hub, client):
    official_fetch(hub, client, FILES)
    # Files in the place of folders stop writes even for root.
    (client.cache / ".locks").rename(client.home / "locks")
    (client.cache / ".locks").touch()
    (client.repo / ".no_exist").touch()
    assert client.fetch() == FILES
    hub.publish({**FILES, TEMPLATE: b"new"})
    assert "HF_HUB_OFFLINE=1" in client.fail(1)
    assert client.fetch(HF_HUB_OFFLINE="1") == FILES


def test_falls_back_on_the_cache_without_retrying(hub, client):
    official_fetch(hub, client, FILES)
    for fault in busy(503), answer(404):
        hub.faults["HEAD resolve", "config.json"] = [fault]
        assert client.fetch() == FILES
        assert len(hub.requests) == 1 and "using the cached commit" in client.log
        hub.requests.clear()
    hub.close()
    assert client.fetch() == FILES
    assert not (client.repo / ".no_exist").exists()


def test_failure_is_not_taken_for_absence(hub, client):
    hub.faults["HEAD resolve", TEMPLATE] = [busy(500)] * 9
    assert "HTTP 500" in client.fail(1)
    assert sum(r.name == TEMPLATE for r in hub.requests) == 5
    assert not list(client.repo.glob(f".no_exist/*/{TEMPLATE}"))


def test_weights_wait_until_they_are_wanted(hub, client):
    client.fetch("hf-small", REPO)
    assert sorted(os.listdir(client.folder)) == sorted(SMALL)
    assert f"{WEIGHTS} of {REPO}" in client.fail(2, HF_HUB_OFFLINE="1")
    assert client.fetch("hf", REPO, "main", client.commit) == FILES


def test_shards_at_a_revision_with_slashes(hub, client):
    files = sharded({"model-1.safetensors": DATA[:99], "model-2.safetensors": DATA[99:]})
    commit = hub.publish(files, "refs/pr/1")
    assert client.fetch("hf", REPO, "refs/pr/1") == files
    assert (client.repo / "refs/refs/pr/1").read_text() == commit
    assert client.fetch("hf", REPO, "refs/pr/1", HF_HUB_OFFLINE="1") == files


@pytest.mark.parametrize(
    ("wanted", "others"),
    [
        ({**SMALL, "pytorch_model.bin": DATA}, {"vocab.json": b"{}", "merges.txt": b"a b"}),
        (FILES, {"pytorch_model.bin": DATA[:9]}),
        (
            {
                **SMALL,
                "pytorch_model.bin.index.json": b'{"weight_map": {"t": "1.bin"}}',
                "1.bin": DATA,
            },
            {},
        ),
        ({"config.json": b"{}", WEIGHTS: DATA, "vocab.json": b"{}", "merges.txt": b"a b"}, {}),
        (FILES, {"spiece.model": b"t5"}),
        ({"config.json": b"{}", WEIGHTS: DATA, "tokenizer.model": b"llama"}, {}),
    ],
)
def test_older_files_are_fetched_only_in_want_of_newer(hub, client, wanted, others):
    hub.publish(wanted | others)
    assert client.fetch() == client.fetch(HF_HUB_OFFLINE="1") == wanted
    assert not any(map(hub.downloads, others))


def test_lost_or_short_blob_is_fetched_again(client):
    client.fetch()
    (client.folder / "tokenizer.json").resolve().unlink()
    (client.folder / WEIGHTS).write_bytes(b"short")
    (client.folder / WEIGHTS).unlink()
    assert client.fetch() == FILES


@pytest.mark.parametrize(
    "variable, value, cache",
    [
        ("XDG_CACHE_HOME", "~/x", "x/huggingface/hub"),
        ("HF_HOME", "$HOME/x", "x/hub"),
        ("HF_HUB_CACHE", "${HOME}/x", "x"),
        ("HUGGINGFACE_HUB_CACHE", "~/x/", "x"),
    ],
)
def test_place_of_the_cache(client, variable, value, cache):
    client.fetch(**{variable: value})
    assert client.folder.parents[2] == client.home / cache


@pytest.mark.parametrize("source", ["HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "file"])
def test_token_goes_to_the_hub_alone(hub, client, source):
    if source == "file":
        client.cache.mkdir(parents=True)
        (client.cache.parent / "token").write_text(TOKEN + "\n")
    client.fetch(**{source: TOKEN})
    seen = {(r.server, r.headers["Authorization"]) for r in hub.requests}
    assert seen == {("hub", f"Bearer {TOKEN}"), ("content", None)}
    files = [path for path in client.cache.rglob("*") if path.is_file()]
    assert not any(TOKEN.encode() in path.read_bytes() for path in files)
    assert TOKEN not in client.fail(2, "hf", "org/other", **{source: TOKEN})
    assert TOKEN not in client.fail(2, HF_TOKEN=f"{TOKEN}\nsecond line")


CUT = answer(200, body=DATA, cut_at=1000)
RATE_LIMIT = answer(429, {"RateLimit": '"resolvers";r=0;t=0'})


@pytest.mark.parametrize(
    "faults, ranges",
    [
        ([CUT], [None, "bytes=1000-"]),
        ([CUT, answer(200, body=DATA)], [None, "bytes=1000-"]),
        ([answer(200, body=DATA[:7])], [None, "bytes=7-"]),
        ([RATE_LIMIT, busy(500), CUT, busy(503)], [None] * 3 + ["bytes=1000-"] * 2),
    ],
    ids=["cut", "range ignored", "short", "busy"],
)
def test_download_recovers(hub, client, faults, ranges):
    hub.faults["HEAD resolve", "config.json"] = [busy(429), busy(502)]
    hub.faults["GET", WEIGHTS] = list(faults)
    assert client.fetch() == FILES
    assert [r.headers["Range"] for r in hub.downloads(WEIGHTS)] == ranges


@pytest.mark.parametrize(
    "name, faults, message",
    [
        (WEIGHTS, [answer(200, body=DATA[::-1])], "checksum"),
        ("tokenizer.json", [answer(200, body=b'{"b": 3}')], "checksum"),
        (WEIGHTS, [answer(200, body=DATA + b"more")], "more than the size"),
        (WEIGHTS, [busy(500)] * 5, "HTTP 500"),
        (WEIGHTS, [answer(429, {"Retry-After": 86400})], "HTTP 429"),
        (WEIGHTS, [answer(403)], "HTTP 403"),
    ],
    ids=["sha256", "git sha1", "long", "broken", "long wait", "forbidden"],
)
def test_bad_download_is_not_kept(hub, client, name, faults, message):
    hub.faults["GET", name] = list(faults)
    assert message in client.fail(1)
    assert not list(client.repo.glob(f"snapshots/*/{name}"))
    assert client.fetch() == FILES
    assert not list(client.repo.glob("blobs/*.incomplete"))


def test_next_run_resumes(hub, client):
    hub.faults["GET", WEIGHTS] = [CUT, answer(403)]
    client.fail(1)
    hub.requests.clear()
    assert client.fetch() == FILES
    assert [r.headers["Range"] for r in hub.downloads(WEIGHTS)] == ["bytes=1000-"]


def test_stalled_download_is_dropped(hub, client):
    hub.faults["GET", WEIGHTS] = [lambda handler: handler.rfile.read(1)]
    assert client.fetch(HF_HUB_DOWNLOAD_TIMEOUT="1") == FILES
    assert len(hub.downloads(WEIGHTS)) == 2


def test_two_processes_download_once(hub, client):
    begun, release = threading.Event(), threading.Event()

    def hold(handler):
        begun.set()
        release.wait(60)
        handler.reply(200, body=DATA)

    hub.faults["GET", WEIGHTS] = [hold]
    with client.start() as first:
        assert begun.wait(60)
        with client.start() as second:
            said = second.stderr.readline()
            release.set()
            assert "waiting for another process" in said
            assert first.stdout.read() == second.stdout.read() != ""
    assert len(hub.downloads(WEIGHTS)) == 1


def test_only_a_large_download_is_announced(hub, client):
    hub.publish({**SMALL, WEIGHTS: DATA * 40})
    client.fetch()
    assert client.log == f"bluff: downloading {WEIGHTS} of {REPO} (12 MB)\n"


@pytest.mark.parametrize("header", ["ETag", "X-Repo-Commit", "X-Linked-Size"])
def test_odd_metadata_reaches_no_path(hub, client, header):
    headers = {"ETag": "a" * 40, "X-Repo-Commit": "b" * 40, header: "../odd"}
    hub.faults["HEAD resolve", "config.json"] = [answer(200, headers)]
    assert "lacks a valid commit, checksum or size" in client.fail(1)
    assert not list(client.home.iterdir())


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["org/other"], "check the name"),
        ([REPO, "step9"], 'no revision "step9"'),
        ([REPO, "../main"], "is not a revision"),
        ([REPO, ""], "is not a revision"),
        (["../tiny"], "is not a model's name"),
        (["org--tiny"], "is not a model's name"),
        (["org/tiny/more"], "is not a model's name"),
    ],
)
def test_bad_names(client, arguments, message):
    assert message in client.fail(2, "hf", *arguments)
    assert not list(client.home.iterdir())


def test_gated_and_offline(hub, client):
    hub.faults["HEAD resolve", "config.json"] = [answer(401, {"X-Error-Code": "GatedRepo"})]
    assert "accept its terms" in client.fail(2)
    assert "HF_HUB_OFFLINE" in client.fail(2, HF_HUB_OFFLINE="1")


@pytest.mark.parametrize(
    "files, message",
    [
        ({**SMALL, "tf_model.h5": DATA}, "nor has it pytorch_model.bin"),
        ({"config.json": b"{}", WEIGHTS: DATA}, "has no tokenizer.json"),
        ({WEIGHTS: DATA}, "has no config.json"),
        ({**SMALL, INDEX: b'{"weight_map": {"t": "../a.safetensors"}}'}, "not the plain name"),
        ({**SMALL, INDEX: b"{}"}, "weight_map"),
    ],
)
def test_unusable_model_is_refused_before_its_weights_move(hub, client, files, message):
    hub.publish(files)
    assert message in client.fail(2, "hf-small", REPO)
    for name, data in files.items():
        (client.home / name).write_bytes(data)
    assert message in client.fail(2, "path", client.home)


def test_missing_folder(client):
    assert "nowhere is not a folder" in client.fail(2, "path", client.home / "nowhere")


def test_real_hub(build, tmp_path):
    repo = "HuggingFaceTB/SmolLM2-135M-Instruct"
    if os.environ.get("HF_HUB_OFFLINE"):
        pytest.skip("HF_HUB_OFFLINE is set")
    client = Client(build, tmp_path, "")
    client.env = {**os.environ, "HF_HUB_CACHE": str(tmp_path)}
    client.fetch("hf-small", repo)
    for name in "config.json", "tokenizer.json", "tokenizer_config.json":
        ours = hf_hub_download(repo, name, cache_dir=tmp_path, local_files_only=True)
        theirs = hf_hub_download(repo, name, revision=client.commit)
        assert Path(ours).read_bytes() == Path(theirs).read_bytes()
