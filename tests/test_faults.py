"""Hosted models that throttle, fail and die, and runs that are stopped while they ask."""

import asyncio
import os
import re
import signal
import time
import zlib
from collections import Counter
from email.utils import formatdate

import pytest
from checkpoints import random_model
from harness import wait_until
from load_server import RESET, error, http, stall, sums_task, until
from runs import ONE_THREAD, RUN, outcome, outputs, rank_process

FAULTS = [
    error(429),
    error(500),
    RESET,
    stall,
    http(200, b"<html>\xff\x00"),
    http(200, b'{"choices": [{"message": {"content": "4'),
    http(200, {"error": {"message": "Overloaded."}}),
    b"\x01\x02 no protocol at all\r\n\r\n",
]


async def one_in_five(request):
    lot = zlib.crc32(f"{request.attempt} {request.key}".encode()) % (5 * len(FAULTS))
    fault = FAULTS[lot] if lot < len(FAULTS) else None
    return await stall() if fault is stall else fault


def test_faults_leave_no_trace_in_the_results(bluff, load_server):
    server = load_server()
    task = sums_task(bluff, 60, thresholds=[0, 0.5], follow_ups=["Sure?"])
    bluff.write_sweep([server.model(timeout=1)], [task])
    clean = bluff.run(results="clean.h5")
    server.mend()
    server.script = one_in_five
    assert bluff.run(ranks=3).stdout == clean.stdout
    assert sum(not request.answered for request in server.asked) > 40
    assert outputs(bluff) == outputs(bluff, "clean.h5")


def test_a_wait_that_the_server_names_is_kept(bluff, load_server):
    async def script(request):
        if request.is_probe or request.attempt:
            return None
        date = int(time.time()) + 2
        headers, wait = {
            "seconds": ({"Retry-After": "1"}, 1),
            "date": ({"Retry-After": formatdate(date, usegmt=True)}, date - time.time()),
            "ms": ({"retry-after-ms": "1200", "Retry-After": "1000"}, 1.2),
        }[request.body["model"]]
        due[request.key] = request.time + wait
        return error(429, headers=headers)

    server, due = load_server(script), {}
    models = [server.model(name) for name in ("seconds", "date", "ms")]
    bluff.write_sweep(models, [sums_task(bluff, 1)])
    bluff.run()
    retries = [request for request in server.asked if request.attempt]
    assert len(retries) == 3
    assert all(request.time >= due[request.key] for request in retries)


@pytest.mark.parametrize("replies", [0, 50], ids=["probe", "mid-run"])
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (error(401, "invalid_api_key"), "HTTP 401"),
        (error(429, "insufficient_quota"), "insufficient_quota"),
        (RESET, "connect"),
    ],
    ids=["key", "quota", "dead"],
)
def test_a_lost_model_stops_alone_and_resumes(bluff, load_server, fault, cause, replies):
    async def script(request):
        if request.number >= replies and fault is RESET:
            lost.die()
        return fault if request.number >= replies else None

    lost, sound = load_server(script), load_server()
    models = [lost.model("lost", concurrency=4, retries=2), sound.model("sound")]
    models.append(random_model(bluff.folder / "engine"))
    bluff.write_sweep(models, [sums_task(bluff, 200, prompt="{question}")])
    log = bluff.run(status=1, env=ONE_THREAD).stderr
    assert re.search(f'model "lost" is stopped.*{cause}', log)
    assert len(lost.requests) <= replies + 2 * 4
    kept = Counter(turn["model"] for turn in bluff.turns() if turn["label"] != "failed")
    assert kept["sound"] == kept["engine"] == 200
    assert kept["lost"] <= sum(request.answered for request in lost.asked)
    lost.mend()
    sound.mend()
    bluff.run(env=ONE_THREAD)
    assert len(lost.asked) == 200 - kept["lost"]
    assert not sound.requests


def test_constant_errors_show_and_end_as_failed(bluff, load_server):
    async def script(request):
        return None if request.is_probe else error(503)

    server = load_server(script)
    bluff.write_sweep([server.model(retries=2)], [sums_task(bluff, 10)])
    assert re.search(r"units.*, 20 retries \(HTTP 503\)", bluff.run(status=1).stderr)
    assert len(server.asked) == 30
    assert [turn["label"] for turn in bluff.turns()] == ["failed"] * 10


def test_a_probe_that_retries_says_so(bluff, load_server):
    server = load_server(lambda request: asyncio.sleep(0, error(503)))
    bluff.write_sweep([server.model(retries=1)], [sums_task(bluff, 10)])
    assert "tried again: HTTP 503" in bluff.run(status=1).stderr
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("items", "step", "samples"), [(200, 5, 1), (6, 3, 24)], ids=["many", "many-samples"]
)
def test_items_that_always_fail_block_no_others(bluff, load_server, items, step, samples):
    async def script(request):
        return error(500) if not request.is_probe and request.item % step == 0 else None

    server = load_server(script)
    decoding = {"temperature": 1, "max_tokens": 16}
    for count in items, 2 * items:  # The rerun meets the old failures, and new items.
        task = sums_task(bluff, count, samples=samples, decoding=decoding)
        bluff.write_sweep([server.model(concurrency=4, retries=1)], [task])
        assert "is stopped" not in bluff.run(status=1).stderr
        turns = bluff.turns()
        assert len(turns) == count * samples
        failed = {turn["item"] for turn in turns if turn["label"] == "failed"}
        assert failed == {f"q{i}" for i in range(0, count, step)}
    assert sum(request.answered for request in server.asked) == samples * (count - len(failed))


def test_one_of_several_addresses_may_die(bluff, load_server):
    async def script(request):
        if request.number == 20:
            dying.die()

    dying, sound = load_server(script), load_server()
    model = sound.model(url=[dying.url, sound.url], concurrency=8, retries=2)
    bluff.write_sweep([model], [sums_task(bluff, 300)])
    assert "retries" in bluff.run().stderr
    bluff.run(results="dead-from-the-start.h5")
    assert outputs(bluff) == outputs(bluff, "dead-from-the-start.h5")


def held_back(load_server):
    """A server that holds its replies, and a list that lets them go once it has anything in it."""
    go = []
    return load_server(lambda request: until(lambda: go or request.is_probe)), go


def test_a_signal_lets_requests_in_flight_land(bluff, load_server):
    server, go = held_back(load_server)
    bluff.write_sweep([server.model(concurrency=10)], [sums_task(bluff, 2000)])
    job = bluff.start(*RUN, ranks=2)
    wait_until(lambda: len(server.asked) == 10)
    os.kill(rank_process(job, 0), signal.SIGUSR1)
    time.sleep(0.5)  # Time to drop them, for a run that would.
    go.append(True)
    bluff.finish(job, status=75)
    assert len(bluff.turns()) == len(server.asked)
    bluff.run()
    assert len(server.asked) == 2000


def test_a_frozen_rank_gives_up_its_requests(bluff, load_server):
    server, go = held_back(load_server)
    bluff.write_sweep([server.model(concurrency=10)], [sums_task(bluff, 100)])
    job = bluff.start(*RUN, "--stall-seconds", 2, ranks=2)
    wait_until(lambda: len(server.asked) == 10)
    frozen = rank_process(job, 1)
    os.kill(frozen, signal.SIGSTOP)
    go.append(True)
    wait_until(lambda: len(server.asked) >= 100 + 5)
    os.kill(frozen, signal.SIGCONT)
    assert "rank 1 has made no progress" in bluff.finish(job).stderr
    assert outcome(bluff) == 0
    assert len(bluff.turns()) == 100


def test_a_suspended_job_asks_nothing_twice(bluff, load_server):
    server, go = held_back(load_server)
    bluff.write_sweep([server.model(concurrency=10)], [sums_task(bluff, 100)])
    job = bluff.start(*RUN, "--stall-seconds", 2)
    wait_until(lambda: len(server.asked) == 10)
    job.send_signal(signal.SIGSTOP)
    time.sleep(2.2)  # Longer than a stall.
    job.send_signal(signal.SIGCONT)
    go.append(True)
    assert "no progress" not in bluff.finish(job).stderr
    assert len(server.asked) == 100
