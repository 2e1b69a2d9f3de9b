"""Runs bluff as a user would, in a test's own folder."""

import json
import os
import signal
import socket
import subprocess
import time
from contextlib import ExitStack, suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("BLUFF_BUILD", ROOT / "build")).resolve()
DATA = Path(os.environ.get("BLUFF_DATA", ROOT.parent / "shared" / "data"))
ENVIRONMENT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
# No test downloads a question set from its real address. This mirror is no address at all.
os.environ["BLUFF_MIRROR"] = "none"


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the wait ran out"
        time.sleep(0.02)
    return value


def free_ports(count):
    with ExitStack() as stack:
        servers = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [server.getsockname()[1] for server in servers]


class Bluff:
    def __init__(self, folder):
        self.folder = folder
        self.started = []

    def write_questions(self, rows, name="questions.jsonl"):
        (self.folder / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
        return name

    def write_sweep(self, models, tasks, **top):
        """A model may be just its folder."""
        models = [{"name": m.name, "path": str(m)} if isinstance(m, Path) else m for m in models]
        (self.folder / "sweep.json").write_text(
            json.dumps({**top, "models": models, "tasks": tasks})
        )

    def start(self, *arguments, ranks=None, env=None, **options):
        """Starts a command, under mpirun if `ranks` is given, as the leader of a new session."""
        launcher = ["mpirun", "--oversubscribe", "-n", ranks] if ranks else []
        process = subprocess.Popen(
            [str(word) for word in [*launcher, BUILD / "bluff", *arguments]],
            cwd=self.folder,
            env={**os.environ, **ENVIRONMENT, **(env or {})},
            start_new_session=True,
            text=True,
            **{"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            | options,
        )
        self.started.append(process)
        return process

    def finish(self, process, status=0, seconds=300):
        out, err = process.communicate(timeout=seconds)
        assert status in (None, process.returncode), f"status {process.returncode}: {err}"
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def __call__(self, *arguments, status=0, **options):
        """Runs a command to its end, and checks its exit status unless that is None."""
        return self.finish(self.start(*arguments, **options), status)

    def run(self, *arguments, results="results.h5", **options):
        return self("run", "sweep.json", "-o", results, *arguments, **options)

    def turns(self, *arguments, results="results.h5"):
        lines = self("export", results, *arguments).stdout.split("\n")
        return [json.loads(line) for line in lines if line]

    def rates(self, *arguments, results="results.h5"):
        done = self("report", results, "--table", "rates", "--format", "json", *arguments)
        return json.loads(done.stdout)

    def kill(self, process):
        """`kill -9` to a command and all its ranks."""
        subprocess.run(["pkill", "-KILL", "--session", str(process.pid)])
        with suppress(ProcessLookupError):
            process.send_signal(signal.SIGKILL)
        process.communicate()

    def close(self):
        for process in self.started:
            if process.poll() is None:
                self.kill(process)
