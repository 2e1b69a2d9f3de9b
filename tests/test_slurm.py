"""`bluff submit` and `bluff status`, on a real Slurm."""

import json
import os
import shutil
import signal
from contextlib import closing

import pytest
from checkpoints import random_model
from harness import wait_until
from private_slurm import private_slurm
from published import TrainingRun
from runs import has_pending_signal, journal_bytes, lock_holder, outputs, sums

pytestmark = pytest.mark.skipif(
    os.geteuid() != 0 or not shutil.which("slurmctld"),
    reason="needs root, and the packages slurmctld, slurmd, slurm-client and munge",
)


@pytest.fixture(scope="module")
def slurm(tmp_path_factory):
    with private_slurm(tmp_path_factory.mktemp("slurm")) as run:
        yield run


class Job:
    def __init__(self, bluff, slurm, *options, results="results.h5", env=None):
        self.bluff, self.slurm, self.results = bluff, slurm, results
        self.env = slurm.env | {"OMP_NUM_THREADS": "1", "BLUFF_PYTHON": "/bin/false"} | (env or {})
        self.id = self.submit(*options).stdout.strip()

    def submit(self, *options, status=0):
        words = ["submit", "sweep.json", "-o", self.results, *options]
        return self.bluff(*words, env=self.env, status=status)

    def status(self):
        return json.loads(self.bluff("status", self.results, "--format=json", env=self.env).stdout)

    def state(self):
        return self.slurm("squeue", "--noheader", "--states=all", "--format=%T", "--jobs", self.id)

    def log(self):
        return (self.bluff.folder / f"{self.results}.job/log").read_text()

    def end(self):
        wait_until(lambda: self.state() in ("COMPLETED", "FAILED", "CANCELLED"), seconds=180)
        return self.state()


def long_task(bluff):
    decoding = {"temperature": 1, "min_tokens": 32, "max_tokens": 32, "stop": []}
    return {"questions": bluff.write_questions(sums(100)), "samples": 20, "decoding": decoding}


def warn_in_mid_run(job):
    """Rank 0 is held still until the warning reaches it, so that the run cannot end first."""
    wait_until(lambda: journal_bytes(job.bluff) > 100_000)
    writer = lock_holder(job.bluff)
    os.kill(writer, signal.SIGSTOP)
    try:
        assert job.status()["state"] == "running"
        job.slurm("scancel", "--batch", "--signal=USR1", job.id)
        wait_until(lambda: has_pending_signal(writer, signal.SIGUSR1))
    finally:
        os.kill(writer, signal.SIGCONT)


@pytest.mark.parametrize("launcher", ["mpirun", "srun"])
def test_a_job_drains_requeues_and_ends_with_the_tables_of_one_run(bluff, slurm, launcher):
    with closing(TrainingRun(bluff.folder)) as hub:
        sweep = [hub.add(1), hub.add(2)], [long_task(bluff)]
        bluff.write_sweep(*sweep, slurm={"nodes": 2, "launcher": launcher})
        job = Job(bluff, slurm, "--hold", env=hub.env)
        assert job.status()["state"] == "queued"
        assert f"scancel {job.id}" in job.submit(status=2).stderr
        asked = len(hub.requests)

        slurm("scontrol", "release", job.id)
        warn_in_mid_run(job)
        wait_until(lambda: job.state() != "RUNNING" and job.status()["state"] != "running")
        between = job.status()
        assert between["state"] == "queued" and 0 < between["done"] < between["units"], job.log()
        # Within the second of the requeue, the nodes would refuse the job's credential.
        slurm("scontrol", "update", f"job={job.id}", "StartTime=now+3")

        assert job.end() == "COMPLETED", job.log()
        assert job.log().count("2 ranks") == 2
        assert f"{between['done']} of them done before" in job.log()
        assert len(hub.requests) == asked, "the nodes used the network"
        assert job.status()["state"] == "done"
        assert (bluff.folder / "results-report/index.html").exists()
        bluff.run(results="alone.h5", env=hub.env)
    assert outputs(bluff) == outputs(bluff, "alone.h5")


def test_tasks_that_mpi_does_not_join_end_the_job(bluff, slurm):
    task = {"questions": bluff.write_questions(sums(2))}
    bluff.write_sweep([random_model(bluff.folder / "model")], [task])
    job = Job(bluff, slurm, "--nodes=2", "--launcher=srun", env={"SLURM_MPI_TYPE": "none"})
    assert job.end() == "FAILED"
    assert "each is rank 0 of 1" in job.log() and "not requeued" in job.log()
    assert not list(bluff.folder.glob("results.h5.journal"))


def test_odd_names_reach_slurm_as_text_and_bad_requests_are_refused(bluff, slurm):
    odd = """it's "%j" #1 $(touch ran) `touch ran`;"""
    task = {"questions": bluff.write_questions(sums(2))}
    bluff.write_sweep([random_model(bluff.folder / "model")], [task], name=odd)
    job = Job(bluff, slurm, f"--comment={odd}", "--", "-p", "all", results=f"{odd}/r.h5")
    assert job.end() == "COMPLETED"
    assert "1 rank" in job.log()
    assert f"Comment={odd}" in slurm("scontrol", "show", "job", job.id)
    assert not list(bluff.folder.rglob("ran"))
    assert "nvalid partition" in job.submit("--partition=none", status=2).stderr
    assert "--dryrun" in job.submit("--dryrun", status=2).stderr
