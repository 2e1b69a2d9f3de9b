"""Measures how a job scales: with ranks, with the size of its plan, and with what it has stored.

Run it on an otherwise idle machine with Debian's nginx-light and libnginx-mod-http-echo. Ten
million turns take some minutes, and 5 GB in TMPDIR.
"""

import argparse
import json
import os
import re
import signal
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))
from checkpoints import scripted_model
from harness import Bluff, wait_until
from nginx import nginx
from runs import ONE_THREAD, RUN, journal_bytes, rank_process, sums

LATENCY, IN_FLIGHT_A_RANK, SAMPLES = 0.2, 8, 1000


def cpu_seconds(pid, threads="*"):
    """Of its threads that are alive."""
    files = Path(f"/proc/{pid}/task").glob(f"{threads}/schedstat")
    return sum(int(file.read_text().split()[0]) for file in files) / 1e9


def peak_mib(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def units_done(bluff):
    with suppress(FileNotFoundError):
        progress = json.loads((bluff.folder / "results.h5.progress").read_text())
        return sum(model["done"] for model in progress["models"])
    return 0


def next_count(bluff):
    """Waits until rank 0 gives a new count, so that the count goes with the clock."""
    before = units_done(bluff)
    return wait_until(lambda: (now := units_done(bluff)) > before and now)


def write_sweep(bluff, models, questions, samples=SAMPLES):
    task = {"questions": bluff.write_questions(sums(questions)), "samples": samples}
    task |= {"prompt": "{question} ANSWER", "decoding": {"temperature": 1}}
    bluff.write_sweep(models, [task])


def quick_model(bluff, reply=" Paris"):
    return scripted_model(bluff.folder / reply.strip(), {"ANSWER": reply})


def hosted(url, concurrency):
    return {"api": "openai-chat", "url": url, "model": "fixed", "concurrency": concurrency}


def steady_rate(bluff, clock, counts=4):
    """Units for each second of a clock, once the job is under way."""
    first, start = next_count(bluff), clock()
    last = [next_count(bluff) for _ in range(counts)][-1]
    return (last - first) / (clock() - start)


def latency_bound(new_runner, _):
    rates = {}
    for ranks in 1, 32:
        bluff = new_runner()
        with nginx(bluff.folder, LATENCY) as url:
            write_sweep(bluff, [hosted(url, IN_FLIGHT_A_RANK * ranks)], 100)
            job = bluff.start(*RUN, ranks=ranks)
            rates[ranks] = steady_rate(bluff, time.monotonic, counts=10)
            bluff.kill(job)
    print(
        f"latency-bound: {rates[1]:.1f} turns/s on 1 rank and {rates[32]:.0f} on 32, "
        f"{rates[32] / 32 / rates[1]:.1%} of 32 times as many (target 90%)"
    )


def idle(new_runner, _):
    bluff, seconds = new_runner(), 10
    with nginx(bluff.folder, 2) as url:
        write_sweep(bluff, [hosted(url, 1)], 100)
        job = bluff.start(*RUN, ranks=32)
        next_count(bluff)
        ranks = [rank_process(job, rank) for rank in range(32)]
        before = [cpu_seconds(pid) for pid in ranks]
        time.sleep(seconds)
        used = [(cpu_seconds(pid) - old) / seconds for pid, old in zip(ranks, before, strict=True)]
        bluff.kill(job)
    print(f"idle: at most {max(used[1:]):.2%} of a core, and {used[0]:.2%} on rank 0 (target 2%)")


def intake(new_runner, _):
    """One thread of rank 0 leases, receives and stores, so its CPU time bounds the job."""
    for kind in "engine", "hosted":
        bluff = new_runner()
        with nginx(bluff.folder) as url:
            model = quick_model(bluff) if kind == "engine" else hosted(url, 2048)
            write_sweep(bluff, [model], 100_000, samples=100)
            job = bluff.start(*RUN, ranks=2, env=ONE_THREAD)
            next_count(bluff)
            writer = rank_process(job, 0)
            rate = steady_rate(bluff, lambda pid=writer: cpu_seconds(pid, threads=pid))
            bluff.kill(job)
        print(f"intake, {kind}: {rate:,.0f} turns for a second of CPU on rank 0 (target 200,000)")


def start_work(bluff):
    """Gives the job once it has stored new turns, and what that took."""
    start = time.monotonic()
    job = bluff.start(*RUN, env=ONE_THREAD)
    assert any("of them done before" in line for line in job.stderr)
    before = journal_bytes(bluff)
    wait_until(lambda: journal_bytes(bluff) > before)
    seconds, cpu = time.monotonic() - start, cpu_seconds(job.pid)
    return (
        job,
        f"work starts after {seconds:.1f} s ({cpu:.1f} s of CPU), {peak_mib(job.pid):.0f} MiB",
    )


def large_plan(new_runner, _):
    bluff = new_runner()
    write_sweep(bluff, [quick_model(bluff, f" Town{i}") for i in range(10)], 100_000, samples=100)
    job, cost = start_work(bluff)
    bluff.kill(job)
    print(f"100 million units: {cost} (target 5 s)")


def stored(new_runner, turns):
    bluff, questions = new_runner(), turns // SAMPLES
    write_sweep(bluff, [quick_model(bluff)], 2 * questions)
    job = bluff.start(*RUN, env=ONE_THREAD)
    for count in turns // 10, turns:
        done = wait_until(lambda count=count: (now := units_done(bluff)) >= count and now, 3600)
        print(f"running: {peak_mib(job.pid):.0f} MiB after {done:,} turns")
    job.send_signal(signal.SIGUSR1)
    bluff.finish(job, status=75)

    job, cost = start_work(bluff)
    bluff.kill(job)
    print(f"{done:,} turns in the journal: {cost} (targets 15 s, 1,024 MiB)")

    journal = journal_bytes(bluff)
    write_sweep(bluff, [quick_model(bluff)], questions)
    job = bluff.start(*RUN, env=ONE_THREAD)
    assert any("of them done before" in line for line in job.stderr)
    start, cpu = time.monotonic(), cpu_seconds(job.pid)
    usage = os.wait4(job.pid, 0)[2]
    print(
        f"the fold and the table: {time.monotonic() - start:.0f} s "
        f"({usage.ru_utime + usage.ru_stime - cpu:.0f} s of CPU), "
        f"{usage.ru_maxrss / 1024:.0f} MiB; {journal / done:.0f} bytes a turn become "
        f"{(bluff.folder / 'results.h5').stat().st_size / done:.0f}"
    )

    write_sweep(bluff, [quick_model(bluff)], 2 * questions)
    job, cost = start_work(bluff)
    bluff.kill(job)
    print(f"{done:,} turns in the file: {cost} (targets 15 s, 1,024 MiB)")


def main():
    parts = {part.__name__: part for part in [latency_bound, idle, intake, large_plan, stored]}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--turns", type=int, default=10_000_000, help="to store and resume")
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    runners = []
    with tempfile.TemporaryDirectory() as folder:

        def new_runner():
            runners.append(Bluff(Path(tempfile.mkdtemp(dir=folder))))
            return runners[-1]

        try:
            for name in options.only or parts:
                parts[name](new_runner, options.turns)
        finally:
            for runner in runners:
                runner.close()


if __name__ == "__main__":
    main()
