import os
import select
import signal
import subprocess

import pytest

# Prints the supervisor's id, its own and a grandchild's.
FAMILY = ["sh", "-c", "sleep 300 & echo $PPID $$ $!; wait"]


def start(build, command, **options):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    program = build / "tests/tools_base_supervise"
    return subprocess.Popen([program, *command], start_new_session=True, **pipes, **options)


@pytest.mark.parametrize(
    "end",
    [
        lambda owner: None,
        lambda owner: owner.kill(),
        lambda owner: os.killpg(owner.pid, signal.SIGKILL),
    ],
    ids=["stop", "kill", "kill group"],
)
def test_everything_ends_with_the_owner(build, end):
    with start(build, FAMILY) as owner:
        pids = [int(pid) for pid in owner.stdout.readline().split()]
        handles = [os.pidfd_open(pid) for pid in pids]
        assert len(handles) == 3 and not select.select(handles, [], [], 0)[0]
        end(owner)
        owner.communicate(timeout=30)  # As a launcher does, waits for the pipes to close.
    for handle in handles:
        assert select.select([handle], [], [], 30)[0]
        os.close(handle)


def test_supervisor_keeps_none_of_the_owners_files(build, tmp_path):
    with open(tmp_path / "held", "w") as held, start(build, FAMILY, pass_fds=[held.fileno()]) as p:
        for pid in p.stdout.readline().decode().split()[:2]:
            fds = f"/proc/{pid}/fd"
            assert held.name not in [os.path.realpath(f"{fds}/{fd}") for fd in os.listdir(fds)]


def test_failure_to_start_is_reported(build):
    with start(build, ["no-such-program"]) as owner:
        _, log = owner.communicate(timeout=30)
    assert owner.returncode == 1
    assert b"no-such-program" in log and b"No such file" in log
