"""Ranks, signals, cores and progress."""

import os
import pty
import re
import signal
import subprocess
from pathlib import Path

import pytest
from checkpoints import llama_config, random_model
from harness import wait_until
from runs import (
    ONE_THREAD,
    RUN,
    descendants,
    outcome,
    outputs,
    paused_run,
    rank_process,
    state_of,
    write_mixed_sweep,
)


def has_pending_signal(pid):
    return not re.search(r"^ShdPnd:\s+0+$", Path(f"/proc/{pid}/status").read_text(), re.MULTILINE)


def wait_for_end(processes):
    wait_until(lambda: all(state_of(pid) == "Z" for pid in processes))


@pytest.mark.parametrize("ranks", [1, 2, 5])
def test_the_rank_count_never_shows(bluff, long_sweep, ranks):
    long_sweep.write(bluff)
    long_sweep.check_resumes(bluff, ranks=ranks)
    assert len(long_sweep.turns) == 2 * 13 * long_sweep.items


def test_more_ranks_than_units(bluff):
    task = {"questions": "capitals", "procedure": "short-answer", "limit": 2}
    bluff.write_sweep([random_model(bluff.folder / "model")], [task])
    alone = bluff.run(env=ONE_THREAD, results="alone.h5")
    assert bluff.run(ranks=5).stdout == alone.stdout
    assert outputs(bluff) == outputs(bluff, "alone.h5")
    assert len(bluff.turns()) == 2


def own_part(line):
    """An exported turn, less the fields that wait for the other samples."""
    return line.partition('"agreement":')[0]


def test_repeated_kills_lose_no_stored_turn(bluff, long_sweep):
    kept = set()
    for ranks in 4, None, 2:
        with long_sweep.paused(bluff, ranks=ranks) as job:
            processes = descendants(job.pid)
            bluff.kill(job)
        wait_for_end(processes)
        lines = bluff("export", "results.h5").stdout.split("\n")
        turns = {own_part(line) for line in lines if '"label":"unjudged"' not in line}
        assert kept < turns < set(map(own_part, long_sweep.outputs))
        kept = turns
    long_sweep.check_resumes(bluff, ranks=5)


@pytest.mark.parametrize("victim", [0, 1, "mpirun"])
def test_killing_one_process_ends_them_all(bluff, long_sweep, victim):
    with long_sweep.paused(bluff, ranks=2) as job:
        processes = descendants(job.pid)
        os.kill(job.pid if victim == "mpirun" else rank_process(job, victim), signal.SIGKILL)
    assert bluff.finish(job, status=None).returncode != 0
    wait_for_end(processes)
    long_sweep.check_resumes(bluff)


@pytest.mark.parametrize(
    ("ranks", "number"),
    [(3, signal.SIGUSR1), (None, signal.SIGUSR1), (None, signal.SIGTERM), (None, signal.SIGINT)],
)
def test_a_signal_drains(bluff, long_sweep, ranks, number):
    with long_sweep.paused(bluff, ranks=ranks) as job:
        job.send_signal(number)
        if ranks:
            wait_until(lambda: has_pending_signal(rank_process(job, 0)))
    stopped = bluff.finish(job, status=75)
    assert stopped.stderr.count("the same command resumes") == 1
    assert outcome(bluff) == 75
    assert not (bluff.folder / "results.h5.lock").exists()
    assert 0 < len(bluff.turns()) < len(long_sweep.turns)
    long_sweep.check_resumes(bluff, ranks=2)
    assert outcome(bluff) == 0


def test_a_signal_to_one_rank_drains_all(bluff, long_sweep):
    with long_sweep.paused(bluff, ranks=2) as job:
        os.kill(rank_process(job, 1), signal.SIGTERM)
    bluff.finish(job, status=75)


def freeze_a_busy_rank(bluff, long_sweep):
    with long_sweep.paused(bluff, "--stall-seconds", 1, ranks=2) as job:
        rank = rank_process(job, 1)
        os.kill(rank, signal.SIGSTOP)
    return job, rank


def test_a_frozen_rank_is_left_behind(bluff, long_sweep):
    job, rank = freeze_a_busy_rank(bluff, long_sweep)
    done = bluff.finish(job)
    assert "rank 1 has made no progress" in done.stderr
    assert "Rates on sums" in done.stdout
    assert outcome(bluff) == 0
    long_sweep.check_whole(bluff)
    wait_for_end([rank])


def test_a_rank_that_thaws_adds_nothing_twice(bluff, long_sweep):
    job, rank = freeze_a_busy_rank(bluff, long_sweep)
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
    write_mixed_sweep(bluff, 10_000)
    job = bluff.start(*RUN, ranks=2)
    log = b""
    while not re.search(rb"^bluff: \d+/140000 units, [\d.]+/s.*\n", log, re.MULTILINE):
        log += (line := job.stderr.buffer.readline())
        assert line, log
    assert job.poll() is None
    assert not re.search(rb"[\x00-\x09\x0b-\x1f]", log)
