"""Concurrency, rates, the budget and connections of hosted models, as their servers see them."""

import asyncio
import os
import resource
import shutil
import signal
import statistics
import time
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

import pytest
from checkpoints import random_model
from harness import wait_until
from load_server import error, stall, sums_task, until
from nginx import nginx
from runs import ONE_THREAD, RUN, children, journal_bytes, sums

FOLLOW_UP = {"follow_ups": ["Sure?"]}
PRICE = {"input": 1e6, "output": 2e6}  # One and two for a token.


def fails_once(request):
    return not request.is_probe and request.item % 5 == 0 and request.attempt == 0


def test_eight_ranks_share_one_concurrency(bluff, load_server):
    async def script(request):
        await until(lambda: request.is_probe or server.peak >= 13)
        await asyncio.sleep(0.02)
        return error(500) if fails_once(request) else None

    server = load_server(script)
    bluff.write_sweep([server.model(concurrency=13)], [sums_task(bluff, 150, **FOLLOW_UP)])
    bluff.run(ranks=8)
    assert server.peak == 13
    assert len(server.asked) == 2 * (150 + 30)


@pytest.mark.parametrize(
    ("key", "limit", "size"),
    [
        ("requests_per_minute", 3000, lambda request: 1),
        ("tokens_per_minute", 180_000, lambda request: request.prompt_tokens + request.cap),
    ],
    ids=["requests", "tokens"],
)
def test_eight_ranks_share_one_rate(bluff, load_server, key, limit, size):
    async def script(request):
        return error(500) if fails_once(request) else None

    server = load_server(script)
    bluff.write_sweep([server.model(**{key: limit})], [sums_task(bluff, 50, **FOLLOW_UP)])
    bluff.run(ranks=8)
    used = 0
    for request in server.requests:
        # A loaded machine only makes requests later, so this cannot fail by chance.
        assert used <= limit / 60 * (request.time - server.requests[0].time + 0.1)
        used += size(request)
    waits = [(b.time - a.time) / size(a) for a, b in pairwise(server.asked)]
    assert statistics.median(waits) < 2 * 60 / limit


def test_concurrency_follows_the_server_down_and_up(bluff, load_server):
    async def script(request):
        if request.number < 400 and request.in_flight > 6:
            return error(429)
        await asyncio.sleep(0.03)

    server = load_server(script)
    bluff.write_sweep([server.model(concurrency=24)], [sums_task(bluff, 1200)])
    bluff.run()
    settled = server.requests[100:400]
    assert sum(not request.answered for request in settled) < 0.2 * len(settled)
    assert max(request.in_flight for request in server.requests[400:]) > 18


def bill(requests):
    return sum(request.prompt_tokens + 2 * request.output_tokens for request in requests)


async def thinks_to_the_cap(request):
    request.reasoning_tokens = 0 if request.is_probe else request.cap - 2
    await asyncio.sleep(0.01)


async def gives_no_usage(request):
    request.gives_usage = False
    await thinks_to_the_cap(request)


async def often_stalls(request):
    await thinks_to_the_cap(request)
    if not request.is_probe and request.item % 2 and request.attempt == 0:
        await stall()


async def thinks_past_the_cap(request):
    request.reasoning_tokens = 0 if request.is_probe else 2 * request.cap
    await asyncio.sleep(0.01)


@pytest.mark.parametrize(
    "script", [thinks_to_the_cap, gives_no_usage, often_stalls, thinks_past_the_cap]
)
def test_the_budget_holds_as_the_server_bills(bluff, load_server, script):
    server = load_server(script)
    model = server.model(price=PRICE, timeout=0.5, concurrency=8)
    task = sums_task(bluff, 200, decoding={"max_tokens": 500})
    bluff.write_sweep([model], [task], budget=30_000)
    assert "stopped by the budget" in bluff.run(status=75).stderr
    assert 24_000 < bill(server.requests) <= 30_000


def test_the_budget_counts_what_killed_runs_had_in_flight(bluff, load_server):
    async def script(request):
        await thinks_to_the_cap(request)
        await (asyncio.sleep(0) if request.is_probe else stall())

    server = load_server(script)
    task = sums_task(bluff, 200, decoding={"max_tokens": 500})
    bluff.write_sweep([server.model(price=PRICE, concurrency=8)], [task], budget=30_000)
    for runs in 1, 2:
        job = bluff.start(*RUN)
        wait_until(lambda runs=runs: len(server.asked) == 8 * runs)
        bluff.kill(job)
    server.script = thinks_to_the_cap
    for _ in range(2):
        bluff.run(status=75)
    assert 24_000 < bill(server.requests) <= 30_000


def test_the_budget_counts_replies_from_before_there_was_a_price(bluff, load_server):
    server = load_server()
    bluff.write_sweep([server.model()], [sums_task(bluff, 100)])
    bluff.run()
    budget = 2 * bill(server.requests)
    bluff.write_sweep([server.model(price=PRICE)], [sums_task(bluff, 400)], budget=budget)
    bluff.run(status=75)
    assert 0.8 * budget < bill(server.asked) <= budget


def test_the_budget_counts_the_probes_of_a_run_that_was_refused(bluff, load_server):
    async def script(request):
        request.reasoning_tokens = request.cap - 2

    server = load_server(script)
    model = server.model(price=PRICE, logprobs=True, reasoning=False)
    bluff.write_sweep([model], [sums_task(bluff, 5)], budget=1000)
    bluff.run(status=2)
    bluff.run(status=75)
    assert bill(server.requests) <= 1000


def test_the_budget_leaves_a_paired_random_sample(bluff, load_server):
    def run(rows, slow, results, budget=25_000, status=75, seed=1):
        async def script(request):
            await asyncio.sleep(0.05 * (request.body["model"] == slow))
            return error(500) if fails_once(request) else None

        server.script = script
        models = [server.model(name, price=PRICE) for name in "ab"]
        models.append(server.model("free", price={"input": 0, "output": 0}))
        task = sums_task(bluff, rows, thresholds=[0, 0.75], **FOLLOW_UP)
        bluff.write_sweep(models, [task], budget=budget, seed=seed)
        bluff.run(results=results, status=status)
        turns = [turn for turn in bluff.turns(results=results) if turn["label"] != "failed"]
        assert sum(turn["model"] == "free" for turn in turns) == 4 * len(rows)
        counts = Counter(turn["item"] for turn in turns if turn["model"] != "free")
        assert sum(count < 8 for count in counts.values()) <= 1  # Where the money ended.
        return {item for item, count in counts.items() if count == 8}

    server, rows = load_server(), sums(150)
    first = run(rows, "a", "first.h5")
    paid_for = {request.key for request in server.asked if request.answered}
    server.mend()
    assert len(run(rows, None, "first.h5", budget=1e9, status=0)) == len(rows)
    assert not paid_for & {request.key for request in server.asked}
    assert 20 < len(first) < 100
    assert first != {row["id"] for row in rows[: len(first)]}
    assert len(first ^ run(rows[::-1], "b", "reversed.h5")) <= 1
    assert len(first ^ run(rows, None, "other-seed.h5", seed=2)) > 10


def with_alias(rows):
    return [row | {"answers": [*row["answers"], "99999"]} for row in rows]


def test_an_alias_edit_needs_no_server_and_waits_for_no_rate(bluff, load_server):
    server = load_server()
    bluff.write_sweep([server.model()], [sums_task(bluff, 60, **FOLLOW_UP)])
    bluff.run()
    assert "wrong" in {turn["label"] for turn in bluff.turns()}
    server.call(server.end())
    task = sums_task(bluff, with_alias(sums(60)), **FOLLOW_UP)
    bluff.write_sweep([server.model(requests_per_minute=1)], [task])
    bluff.run()
    assert {turn["label"] for turn in bluff.turns()} == {"correct", "abstained"}


def test_an_alias_edit_judges_again_when_the_money_is_gone(bluff, load_server):
    server = load_server()
    for rows, labels in (sums(200), {"wrong"}), (with_alias(sums(200)), set()):
        bluff.write_sweep([server.model(price=PRICE)], [sums_task(bluff, rows)], budget=2000)
        bluff.run(status=75)
        assert {turn["label"] for turn in bluff.turns()} == {"correct", "abstained"} | labels


def test_hosted_work_goes_on_while_the_engine_computes(bluff, load_server):
    server = load_server(lambda request: until(lambda: go or request.is_probe))
    go = []
    engine = {
        "name": "engine",
        "path": str(random_model(bluff.folder / "engine")),
        "decoding": {"max_tokens": 64, "min_tokens": 64},
    }
    bluff.write_sweep([engine, server.model()], [sums_task(bluff, 3000, prompt="{question}")])
    job = bluff.start(*RUN, env=ONE_THREAD)
    wait_until(lambda: server.asked)
    before = journal_bytes(bluff)
    go.append(wait_until(lambda: journal_bytes(bluff) > before))  # The engine is at work.
    wait_until(lambda: len(server.asked) >= 300)
    job.send_signal(signal.SIGUSR1)
    bluff.finish(job, status=75)
    assert 0 < sum(turn["model"] == "engine" for turn in bluff.turns()) < 3000


def test_several_addresses_share_the_load_item_by_item(bluff, load_server):
    servers = [load_server() for _ in range(3)]
    model = servers[0].model(url=[server.url for server in servers], concurrency=8)
    bluff.write_sweep([model], [sums_task(bluff, 150, thresholds=[0, 0.5], **FOLLOW_UP)])
    bluff.run(ranks=2)
    places = defaultdict(set)
    for server in servers:
        assert len(server.asked) > 100
        for request in server.asked:
            places[request.item].add(server)
    assert {len(each) for each in places.values()} == {1}


def test_connections_are_kept_and_loopback_needs_no_proxy(bluff, load_server):
    server, proxy = load_server(), load_server()
    bluff.write_sweep([server.model(concurrency=8)], [sums_task(bluff, 400)])
    address = proxy.url.removesuffix("/v1")
    bluff.run(env={"http_proxy": address, "ALL_PROXY": address, "no_proxy": "", "NO_PROXY": ""})
    assert server.connections <= 8 + 1  # The probe has its own.
    assert proxy.connections == 0


def limit_files(soft, hard):
    return lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


def test_two_thousand_in_flight_under_the_usual_limit_on_files(bluff, load_server):
    async def script(request):
        if server.peak == 2000:
            full.set()
        await (asyncio.sleep(0) if request.is_probe else full.wait())

    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    if hard < 4096:
        pytest.skip("the hard limit on open files is too low")
    server, full = load_server(script), asyncio.Event()
    bluff.write_sweep([server.model(concurrency=2000, retries=0)], [sums_task(bluff, 2500)])
    bluff.run(preexec_fn=limit_files(1024, hard))
    assert server.peak == 2000


def test_a_low_hard_limit_on_files_fails_no_request(bluff, load_server):
    server = load_server(lambda request: asyncio.sleep(0.1))
    bluff.write_sweep([server.model(concurrency=2000, retries=0)], [sums_task(bluff, 600)])
    bluff.run(preexec_fn=limit_files(256, 256))
    assert len(server.asked) == 600


@pytest.mark.skipif(not shutil.which("nginx"), reason="nginx is not installed")
def test_http2_carries_many_requests_on_few_connections(bluff):
    with nginx(bluff.folder, tls=True) as url:
        model = {"api": "openai-chat", "url": url, "model": "fixed", "concurrency": 300}
        bluff.write_sweep([model | {"retries": 0}], [sums_task(bluff, 2000)])
        assert "certificate" in bluff.run(status=1).stderr
        bluff.run(env={"SSL_CERT_FILE": str(bluff.folder / "cert.pem")})
    log = [line.split() for line in (bluff.folder / "access.log").read_text().splitlines()]
    assert len(log) > 2000
    assert {protocol for protocol, _ in log} == {"HTTP/2.0"}
    assert len({connection for _, connection in log}) < 10


def processor_seconds(processes):
    fields = [
        Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split() for pid in processes
    ]
    return sum(int(each[11]) + int(each[12]) for each in fields) / os.sysconf("SC_CLK_TCK")


def test_waiting_ranks_do_not_spin(bluff, load_server):
    server = load_server(lambda request: asyncio.sleep(0) if request.is_probe else stall())
    bluff.write_sweep([server.model(concurrency=2)], [sums_task(bluff, 50)])
    ranks = bluff.start(*RUN, ranks=3).pid
    wait_until(lambda: len(server.asked) == 2)
    before = processor_seconds(children(ranks))
    time.sleep(1)  # The span that is measured.
    assert processor_seconds(children(ranks)) - before < 0.25
