"""Locks, other people's files, damage and full disks."""

import errno
import fcntl
import itertools
import os
import random
import resource
import shutil
import signal
import stat
from contextlib import suppress
from functools import partial
from subprocess import TimeoutExpired

import h5py
import pytest
from checkpoints import random_model
from harness import wait_until
from runs import ONE_THREAD, RUN, faulty, outputs, segments, state_of, sums, units_to_do


@pytest.fixture
def small(bluff):
    """Writes a small sweep, and gives the path of its results."""
    task = {
        "questions": bluff.write_questions(sums(20)),
        "procedure": "short-answer",
        "prompt": "{question}",
        "decoding": {"max_tokens": 8},
    }
    bluff.write_sweep([random_model(bluff.folder / "model")], [task])
    return bluff.folder / "results.h5"


@pytest.fixture
def killed(bluff, long_sweep):
    """The journal segment of a killed run."""
    with long_sweep.paused(bluff) as job:
        bluff.kill(job)
    return segments(bluff)[0]


def flipped(data, place):
    return data[:place] + bytes([data[place] ^ 0x10]) + data[place + 1 :]


def limit_file_size(size):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


def test_a_running_job_can_be_read_but_not_joined(bluff, long_sweep):
    """The fault of several writers that corrupt one cache file."""
    (bluff.folder / "link.h5").symlink_to("results.h5")
    with long_sweep.paused(bluff) as job:
        start = partial(bluff.start, env=faulty(HASTE=50))
        for rival in [start(*RUN, ranks=2), start(*RUN[:-1], "link.h5")]:
            assert f"process {job.pid}" in bluff.finish(rival, status=2).stderr
        assert "PARTIAL" in bluff("report", "results.h5").stdout
    while job.poll() is None:
        assert 0 < len(bluff.turns()) <= len(long_sweep.turns)
    bluff.finish(job)
    long_sweep.check_whole(bluff)


def test_a_live_job_on_another_host_keeps_its_lock(bluff, small):
    lock = bluff.folder / "results.h5.lock"
    lock.write_text("elsewhere 42 0\n")
    rival = bluff.start(*RUN)
    with lock.open("r+b", buffering=0) as file:
        for beat in itertools.count(1):
            file.seek(0)
            file.write(b"elsewhere 42 %d\n" % beat)
            with suppress(TimeoutExpired):
                rival.wait(0.05)
                break
    assert "host elsewhere, process 42" in bluff.finish(rival, status=2).stderr
    assert lock.exists()
    assert not small.exists()


def test_a_dead_hosts_lock_is_taken_over_though_nfs_keeps_its_flock(bluff, small):
    with (bluff.folder / "results.h5.lock").open("w") as lock:
        print("elsewhere 42 7", file=lock, flush=True)
        fcntl.flock(lock, fcntl.LOCK_EX)
        os.utime(lock.name, (2**32, 2**32))  # That host's clock is far ahead.
        bluff.run(env=faulty(HASTE=10))
    assert len(bluff.turns()) == 20


def test_without_flock_the_heartbeat_keeps_a_second_job_out(bluff, small):
    no_flock = faulty("hang", "model.safetensors", FLOCK_ERRNO=errno.ENOSYS)
    job = bluff.start(*RUN, env=no_flock)
    assert any("done before" in line for line in job.stderr)
    assert f"process {job.pid}" in bluff.run(status=2, env=no_flock).stderr


def test_a_job_that_loses_its_lock_in_the_fold_spoils_nothing(bluff, small):
    frozen = bluff.start(*RUN, env=faulty("freeze", "/fold-", at=2))
    wait_until(lambda: state_of(frozen.pid) == "T")
    (bluff.folder / "results.h5.lock").unlink()
    bluff.write_questions(sums(21))
    bluff.run(env=ONE_THREAD)
    after = small.read_bytes()
    frozen.send_signal(signal.SIGCONT)
    bluff.finish(frozen, status=1)
    assert small.read_bytes() == after


def test_every_reader_says_that_results_are_partial(bluff, long_sweep, killed):
    readers = [["export"], ["show"], ["report", "--format", "csv"], ["report", "--format", "json"]]
    for reader in readers:
        done = bluff(*reader, "results.h5")
        assert done.stdout
        assert "PARTIAL" in done.stderr
    long_sweep.check_resumes(bluff)
    assert [bluff(*reader, "results.h5").stderr for reader in readers] == [""] * len(readers)


@pytest.mark.parametrize("kind", ["text", "empty", "hdf5", "later format"])
def test_other_files_are_left_alone(bluff, small, kind):
    if kind in ("text", "empty"):
        small.write_text("my notes\n" * (kind == "text"))
    else:
        with h5py.File(small, "w") as file:
            file["mine"] = [1, 2, 3]
            if kind == "later format":
                file.attrs["bluff_format_version"] = 99
    before = small.read_bytes(), sorted(bluff.folder.iterdir())
    assert "results.h5" in bluff.run(status=2).stderr
    assert "results.h5" in bluff("report", small, status=2).stderr
    assert (small.read_bytes(), sorted(bluff.folder.iterdir())) == before


def test_links_and_permissions_survive_a_rerun(bluff, small):
    target = bluff.folder / "scratch" / "real.h5"
    target.parent.mkdir()
    small.symlink_to("scratch/real.h5")
    bluff.run(env=ONE_THREAD)
    target.chmod(0o600)
    bluff.write_questions(sums(21))
    bluff.run(env=ONE_THREAD)
    assert small.is_symlink()
    assert len(bluff.turns(results=target)) == 21
    assert stat.S_IMODE(target.stat().st_mode) == 0o600


def test_a_torn_tail_is_dropped(bluff, long_sweep, killed):
    whole, turns = killed.read_bytes(), bluff.turns()
    killed.write_bytes(whole + bytes(4096))
    assert bluff.turns() == turns
    killed.write_bytes(whole[:-3000])
    assert 0 < len(bluff.turns()) < len(turns)
    long_sweep.check_resumes(bluff)


def blank_a_page(segment):
    with segment.open("r+b") as file:
        file.seek(20 * 4096)
        file.write(bytes(4096))


def drop_sync_notes(segment):
    """Leaves it as if it had never been synced."""
    data, kept = segment.read_bytes(), b""
    while data:
        size = 16 + int.from_bytes(data[4:8], "little")
        kept += data[:size] if data[3] >> 4 != 15 else b""
        data = data[size:]
    segment.write_bytes(kept)


def test_pages_that_a_dead_machine_never_wrote_are_a_torn_tail(bluff, long_sweep, killed):
    drop_sync_notes(killed)
    stored = len(bluff.turns())
    blank_a_page(killed)
    assert len(bluff.turns()) < stored
    long_sweep.check_resumes(bluff)


def test_a_blank_page_that_was_synced_is_damage(bluff, long_sweep):
    with long_sweep.paused(bluff) as job:
        job.send_signal(signal.SIGUSR1)
    bluff.finish(job, status=75)
    blank_a_page(segments(bluff)[0])
    assert "damaged at byte" in bluff("export", "results.h5", status=1).stderr


def test_damage_inside_the_journal_is_reported(bluff, long_sweep, killed):
    damaged = flipped(killed.read_bytes(), 100_000)
    killed.write_bytes(damaged)
    for command in ("export", "results.h5"), ("report", "results.h5"), RUN:
        done = bluff(*command, status=1)
        assert not done.stdout
        assert f"{killed.name}: damaged at byte " in done.stderr
    assert killed.read_bytes() == damaged
    # The remedy that the message gives.
    killed.write_bytes(damaged[: int(done.stderr.split("at byte ")[1].split(";")[0])])
    long_sweep.check_resumes(bluff)


def test_damage_in_the_results_file_is_never_read_as_data(bluff, small):
    bluff.run(env=ONE_THREAD)
    whole, clean = small.read_bytes(), bluff("export", small).stdout
    with h5py.File(small) as file:
        data = file["replies/logprobs"].id.get_chunk_info(0).byte_offset
    # Each byte that holds the number of rows, as a dataset's length does, and some at random.
    lengths = [i for i in range(len(whole)) if whole.startswith((20).to_bytes(8, "little"), i)]
    used = [i for i, byte in enumerate(whole) if byte]
    for place in [data + 5, *lengths, *random.Random(0).sample(used, 15)]:
        small.write_bytes(flipped(whole, place))
        done = bluff("export", small, status=None)
        if done.returncode == 0:
            assert place != data + 5
            assert done.stdout == clean, place
        else:
            assert done.returncode in (1, 2), place
            assert "results.h5" in done.stderr


def test_a_full_disk_stops_the_journal_resumably(bluff, long_sweep):
    long_sweep.write(bluff)
    done = bluff.run(status=1, env=ONE_THREAD, **limit_file_size(200_000))
    assert "File too large" in done.stderr
    assert bluff.turns()
    long_sweep.check_resumes(bluff)


def test_a_full_disk_during_the_fold_loses_nothing(bluff, small):
    bluff.run(env=ONE_THREAD)
    before = small.read_bytes()
    bluff.write_questions(sums(21))
    done = bluff.run(status=1, env=ONE_THREAD, **limit_file_size(len(before) // 2))
    assert "results.h5.journal/fold-" in done.stderr
    assert small.read_bytes() == before
    assert units_to_do(bluff.run(env=ONE_THREAD).stderr) == 0
    assert len(bluff.turns()) == 21


def stored_turns(bluff):
    return [turn for turn in bluff.turns() if turn["label"] != "unjudged"]


@pytest.mark.parametrize("fault", ["kill", "full"])
def test_a_fault_at_any_change_to_the_disk_loses_nothing(bluff, small, fault):
    """The fault of a retry that itself fails, and hides what earlier attempts had finished."""
    bluff.run(env=ONE_THREAD)
    first = bluff.turns()
    bluff.write_questions(sums(23))
    bluff.run(status=None, env=faulty("kill", "/fold-", at=2))
    bluff.write_questions(sums(25))
    start = bluff.folder / "start"
    start.mkdir()
    shutil.copy(small, start)
    shutil.copytree(f"{small}.journal", start / "results.h5.journal")
    kept = stored_turns(bluff)
    assert len(kept) > len(first)
    bluff.run(env=ONE_THREAD)
    whole = bluff.turns()

    at, log = 0, ""
    while not at or "struck" in log:
        at += 1
        shutil.copytree(start, bluff.folder, dirs_exist_ok=True)
        done = bluff.run(status=None, env=faulty(fault, at=at))
        log = done.stderr
        assert done.returncode in ((0, -signal.SIGKILL) if fault == "kill" else (0, 1, 2)), log
        assert done.returncode <= 0 or "results.h5" in log
        now = stored_turns(bluff)
        assert now == whole if done.returncode == 0 else now[: len(kept)] == kept
        bluff.run(env=ONE_THREAD)
        assert bluff.turns() == whole
        assert not (bluff.folder / "results.h5.journal").exists()
    assert at > 20


def test_a_crash_just_after_the_fold_counts_nothing_twice(bluff, small):
    bluff.run(status=1, env=ONE_THREAD, **limit_file_size(20_000))
    [segment] = segments(bluff)
    records = segment.read_bytes()
    bluff.run(env=ONE_THREAD)
    before = small.read_bytes(), outputs(bluff)
    segment.parent.mkdir()
    segment.write_bytes(records)
    assert outputs(bluff) == before[1]
    bluff.run(env=ONE_THREAD)
    assert small.read_bytes() == before[0]
    assert not segments(bluff)
