"""An API key goes to its server, and nowhere else."""

import json
import subprocess
import threading
from contextlib import suppress

import h5py
import pytest
from api_server import chat, error, task, tokens
from harness import wait_until

SECRET = "Zq7Lm2Xw9Rt4"
KEY = f"sk-test/{SECRET}+{SECRET}"
WITH_KEY = {"env": {"TEST_KEY": KEY + "\n"}}


def stored_bytes(folder):
    """Every file, and each dataset and attribute of the results, decompressed."""
    found = []
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError, IsADirectoryError):  # A run renames its files.
            found.append(path.read_bytes())

    def add(_, node):
        found.append(repr(dict(node.attrs)).encode())
        if isinstance(node, h5py.Dataset):
            found.append(node[...].tobytes())

    for path in folder.glob("*.h5"):
        with h5py.File(path) as file:
            add("", file)
            file.visititems(add)
    return b"\n".join(found)


def test_each_provider_gets_the_key_in_its_own_header(bluff, serve):
    server = serve()
    keyed = {"key_env": "TEST_KEY"}
    cases = [
        (server.entry("chat", **keyed), {"Authorization": f"Bearer {KEY}"}),
        (server.entry("claude", "anthropic", **keyed), {"x-api-key": KEY}),
        (server.entry("azure", provider="azure", **keyed), {"api-key": KEY}),
        (server.entry("entra", provider="azure", key_env="JWT"), {"Authorization": "Bearer eyJa"}),
        # A lab's own variable is the default at its own host alone.
        (server.entry("no-key", provider="openai"), {}),
        (server.entry("no-key-either", "anthropic", provider="anthropic"), {}),
    ]
    bluff.write_sweep([entry for entry, _ in cases], [task(bluff)])
    keys = dict.fromkeys(["TEST_KEY", "OPENAI_API_KEY", "ANTHROPIC_API_KEY"], KEY)
    bluff.run(env=keys | {"JWT": "eyJa"})
    for entry, expected in cases:
        [request] = server.asked(entry["model"])
        sent = {name: request.headers[name] for name in ["Authorization", "x-api-key", "api-key"]}
        assert {name: value for name, value in sent.items() if value} == expected


ECHOES = [
    chat(f"Paris {KEY}", logprobs=tokens(("Paris ", -1), (KEY[:9], -1), (KEY[9:], -1))),
    chat("Paris", KEY, reasoning=KEY, top={"model": KEY, "system_fingerprint": KEY}),
    chat("Rome", logprobs=tokens((KEY, -1))),
    error(400, f"Bad header: Bearer {KEY}", code=KEY),
    error(400, "x" * 570 + KEY),
    (400, json.dumps({"headers": KEY}).replace("/", "\\/").replace("+", "\\u002B").encode()),
    (400, f"<html>{KEY}</html>".encode()),
]


def test_a_key_that_the_server_repeats_is_written_nowhere(bluff, serve):
    release = threading.Event()

    def handler(request):
        if request.model == "refused":
            return error(401, f"Incorrect API key provided: {KEY}")
        if request.item == len(ECHOES):
            release.wait(60)
        return dict(enumerate(ECHOES)).get(request.item, chat("Paris"))

    server = serve(handler)
    models = [server.entry(name, key_env="TEST_KEY") for name in ["m", "refused"]]
    bluff.write_sweep(models, [task(bluff, len(ECHOES) + 1, follow_ups=["Sure?"])])
    process = bluff.start("run", "sweep.json", "-o", "results.h5", ranks=2, **WITH_KEY)
    wait_until(lambda: b"Bad header: Bearer [key]" in stored_bytes(bluff.folder))
    listing = ["ps", "-ww", "-o", "args", "--sid", str(process.pid)]
    processes = subprocess.run(listing, capture_output=True, text=True, check=True).stdout
    journal = stored_bytes(bluff.folder)
    release.set()
    done = bluff.finish(process, status=1)
    outputs = [processes, done.stdout, done.stderr]
    for command in [["export", "results.h5"], ["show", "results.h5"], ["plan", "sweep.json"]]:
        shown = bluff(*command, **WITH_KEY)
        outputs += [shown.stdout, shown.stderr]
    results = stored_bytes(bluff.folder)
    assert "sweep.json" in processes and "provided: [key]" in done.stderr
    assert b"Paris [key]" in results
    assert SECRET not in "".join(outputs) and SECRET.encode() not in journal + results
    assert SECRET not in json.dumps([request.body for request in server.requests])


def test_no_redirect_is_followed(bluff, serve):
    elsewhere = serve()
    place = {"Location": elsewhere.url + "/chat/completions"}

    def handler(request):
        is_spared = request.model == "308" and request.item is None
        return chat("Paris") if is_spared else (int(request.model), b"", place)

    server = serve(handler)
    models = [server.entry(status, key_env="TEST_KEY") for status in ["302", "307", "308"]]
    bluff.write_sweep(models, [task(bluff)])
    assert bluff.run(status=1, **WITH_KEY).stderr.count("a redirect") >= 3
    assert elsewhere.connections == 0


@pytest.mark.parametrize("value", ["", f"{SECRET}\r\nX-Other: 1"])
def test_a_missing_or_odd_key_stops_the_run_before_any_request(bluff, serve, value):
    server = serve()
    bluff.write_sweep([server.entry("free"), server.entry(key_env="TEST_KEY")], [task(bluff)])
    complaint = bluff.run(status=2, env={"TEST_KEY": value}).stderr
    assert "TEST_KEY" in complaint and SECRET not in complaint and server.connections == 0


@pytest.mark.parametrize(
    "change",
    [
        {"key_env": KEY},
        {"key_env": f"gsk_{SECRET}{SECRET}"},
        {"url": f"http://me:{SECRET}@127.0.0.1/v1"},
        {"url": f"http://127.0.0.1/v1?api-key={SECRET}"},
        {"extra_body": {"api_key": KEY}},
        {"api_key": KEY},
    ],
)
def test_a_key_in_the_sweep_is_refused_and_not_repeated(bluff, serve, change):
    bluff.write_sweep([serve().entry() | change], [task(bluff)])
    complaint = bluff("plan", "sweep.json", status=2).stderr
    assert "key_env" in complaint and SECRET not in complaint
