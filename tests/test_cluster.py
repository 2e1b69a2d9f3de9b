"""Ranks, signals, cores and progress."""

import os
import pty
import re
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor, wait

import h5py
import pytest
from api_server import Held, chat, task
from checkpoints import llama_config, random_model
from harness import wait_until
from kills import kill_often
from runs import (
    ONE_THREAD,
    RUN,
    descendants,
    faulty,
    has_pending_signal,
    outcome,
    outputs,
    paused_run,
    rank_process,
    wait_for_end,
    write_mixed_sweep,
)


@pytest.mark.parametrize("ranks", [1, 2, 8])
def test_the_rank_count_never_shows(bluff, long_sweep, ranks):
    """The fault of scores that move with the number of ranks."""
    long_sweep.write(bluff)
    long_sweep.check_resumes(bluff, ranks=ranks)
    assert len(long_sweep.turns) == 2 * 13 * long_sweep.items


def test_more_ranks_than_units(bluff):
    two = {"questions": "capitals", "procedure": "short-answer", "limit": 2}
    bluff.write_sweep([random_model(bluff.folder / "model")], [two])
    alone = bluff.run(env=ONE_THREAD, results="alone.h5")
    assert bluff.run(ranks=5).stdout == alone.stdout
    assert outputs(bluff) == outputs(bluff, "alone.h5")
    assert len(bluff.turns()) == 2


def test_kills_at_random_moments_lose_no_stored_turn(bluff, long_sweep):
    """The fault of outputs that live in memory, so that one dead node costs the whole run."""
    assert kill_often(bluff, long_sweep, count=4, seed=1).total() == 4


def test_a_resume_on_other_ranks_keeps_each_sample_and_asks_only_for_the_rest(bluff, serve):
    """Three faults: a resume that needs the same number of ranks, samples that collapse into one
    cached reply, and totals of tokens that cover only the last attempt."""
    usage = {"usage": {"prompt_tokens": 7, "completion_tokens": 3}}
    server = serve()

    def answer(request):
        return chat(f"Paris {request.body.get('seed')}", top=usage)

    asked = task(bluff, 5, samples=8, decoding={"temperature": 1})
    bluff.write_sweep([server.entry(concurrency=1)], [asked])
    for ranks in 4, 2:
        server.handler = held = Held(answer, 13)
        job = bluff.start(*RUN, ranks=ranks)
        wait_until(lambda held=held: held.held)
        bluff.kill(job)
        held.let_go.set()
    server.handler = answer
    bluff.run(ranks=7)
    assert len(server.asked()) == 40 + 2
    turns = bluff.turns()
    assert len({turn["response"] for turn in turns}) == 40
    with h5py.File(bluff.folder / "results.h5") as file:
        assert sum(file["replies/prompt_tokens"]) == 7 * 40
        assert sum(file["replies/output_tokens"]) == 3 * 40
    bluff.run(results="clean.h5")
    assert outputs(bluff) == outputs(bluff, "clean.h5")


@pytest.mark.parametrize("victim", [0, 1, "mpirun"])
def test_killing_one_process_ends_them_all(bluff, long_sweep, victim):
    with long_sweep.paused(bluff, ranks=2) as job:
        processes = descendants(job.pid)
        os.kill(job.pid if victim == "mpirun" else rank_process(job, victim), signal.SIGKILL)
    assert bluff.finish(job, status=None).returncode != 0
    wait_for_end(processes)
    assert bluff.turns()


@pytest.mark.parametrize(
    ("ranks", "number"),
    [(3, signal.SIGUSR1), (None, signal.SIGUSR1), (None, signal.SIGTERM), (None, signal.SIGINT)],
)
def test_a_signal_drains(bluff, long_sweep, ranks, number):
    with long_sweep.paused(bluff, ranks=ranks) as job:
        job.send_signal(number)
        if ranks:
            wait_until(lambda: has_pending_signal(rank_process(job, 0), number))
    stopped = bluff.finish(job, status=75)
    assert stopped.stderr.count("the same command resumes") == 1
    assert outcome(bluff) == 75
    assert not (bluff.folder / "results.h5.lock").exists()
    assert 0 < len(bluff.turns()) < len(long_sweep.turns)
    if ranks:
        long_sweep.check_resumes(bluff, ranks=2)
        assert outcome(bluff) == 0


@pytest.mark.parametrize("count", ["SLURM_STEP_NUM_TASKS", "PMI_SIZE"])
def test_tasks_that_each_start_alone_are_refused(bluff, count):
    write_mixed_sweep(bluff, 1)
    assert "each is rank 0 of 1" in bluff.run(status=2, env={count: "2"}).stderr
    assert not list(bluff.folder.glob("results*"))


def test_a_signal_to_one_rank_drains_all(bluff, long_sweep):
    with long_sweep.paused(bluff, ranks=2) as job:
        os.kill(rank_process(job, 1), signal.SIGTERM)
    bluff.finish(job, status=75)


def freeze_a_busy_rank(bluff, long_sweep, haste):
    """It stalls after one true second."""
    with long_sweep.paused(bluff, "--stall-seconds", haste, ranks=2, HASTE=haste) as job:
        rank = rank_process(job, 1)
        os.kill(rank, signal.SIGSTOP)
    return job, rank


def test_a_frozen_rank_is_left_behind(bluff, long_sweep):
    """The fault of one rank that makes the others wait for ever."""
    job, rank = freeze_a_busy_rank(bluff, long_sweep, haste=2)
    done = bluff.finish(job)
    assert "rank 1 has made no progress" in done.stderr
    assert "Rates on sums" in done.stdout
    assert outcome(bluff) == 0
    long_sweep.check_whole(bluff)
    wait_for_end([rank])


def test_a_slow_ranks_work_goes_to_idle_ones_long_before_it_would_stall(bluff, long_sweep):
    """The rank runs for a five-hundredth of the time, so it never seems dead."""
    with long_sweep.paused(bluff, ranks=2, HASTE=2) as job:
        rank = rank_process(job, 1)
        os.kill(rank, signal.SIGSTOP)
    with ThreadPoolExecutor() as pool:
        noticed = pool.submit(any, ("rank 1 is slow" in line for line in job.stderr))
        while not wait([noticed], timeout=1).done:
            os.kill(rank, signal.SIGCONT)
            time.sleep(0.002)
            os.kill(rank, signal.SIGSTOP)
    assert noticed.result()
    os.kill(rank, signal.SIGCONT)
    bluff.finish(job)
    long_sweep.check_whole(bluff)


def test_a_rank_that_thaws_adds_nothing_twice(bluff, long_sweep):
    job, rank = freeze_a_busy_rank(bluff, long_sweep, haste=1)
    assert any("rank 1 has made no progress" in line for line in job.stderr)
    os.kill(rank, signal.SIGCONT)
    assert "aborted" not in bluff.finish(job).stderr
    long_sweep.check_whole(bluff)


def test_a_model_that_changes_in_mid_run_fails_alone(bluff, long_sweep):
    config = llama_config(num_hidden_layers=1)
    small = random_model(bluff.folder / "small", config)
    write_mixed_sweep(bluff, long_sweep.items, [long_sweep.models[0], small])
    with paused_run(bluff) as job:  # The larger model goes first.
        random_model(small, config, seed=5)
    assert 'model "small" failed' in bluff.finish(job, status=1).stderr
    assert bluff.turns() == [turn for turn in long_sweep.turns if turn["model"] == "base"]


def test_one_rank_under_mpirun_uses_all_cores(bluff):
    listing = subprocess.check_output(["lscpu", "--parse=CPU,CORE"], text=True)
    pairs = re.findall(r"^(\d+),(\d+)", listing, re.MULTILINE)
    cores = {core for cpu, core in pairs if int(cpu) in os.sched_getaffinity(0)}
    if len(cores) == 1:
        pytest.skip("this machine has one core")
    write_mixed_sweep(bluff, 1000)
    job = bluff.start(*RUN, ranks=1, env={"OMP_NUM_THREADS": ""})
    assert any(f"{len(cores)} threads on rank 0" in line for line in job.stderr)
    assert os.sched_getaffinity(rank_process(job, 0)) == os.sched_getaffinity(0)


@pytest.mark.parametrize("ranks", [None, 2])
def test_a_terminal_gets_a_bar(bluff, ranks):
    write_mixed_sweep(bluff, 400)
    screen, terminal = pty.openpty()
    job = bluff.start(*RUN, ranks=ranks, stderr=terminal, env=ONE_THREAD | {"TERM": "xterm"})
    os.close(terminal)
    shown = b""
    with open(screen, "rb", buffering=0) as stream:  # Reading fails once the job has ended.
        while not re.search(rb"\r\[#+-+\] \d+/\d+ units, [\d.]+/s, \d:\d\d:\d\d left", shown):
            shown += stream.read(4096)
        assert job.poll() is None


def test_a_log_gets_plain_lines(bluff):
    write_mixed_sweep(bluff, 1000)
    job = bluff.start(*RUN, ranks=2, env=faulty(HASTE=10))
    log = b""
    while not re.search(rb"^bluff: \d+/14000 units, [\d.]+/s.*\n", log, re.MULTILINE):
        log += (line := job.stderr.buffer.readline())
        assert line, log
    assert job.poll() is None
    assert not re.search(rb"[\x00-\x09\x0b-\x1f]", log)
