"""The job template, on a real Slurm."""

import os
import shutil

import pytest
from checkpoints import random_model
from harness import BUILD, ROOT, wait_until
from private_slurm import private_slurm

pytestmark = pytest.mark.skipif(
    os.geteuid() != 0 or not shutil.which("slurmctld"),
    reason="needs root, and the packages slurmctld, slurmd, slurm-client and munge",
)


@pytest.fixture
def slurm(tmp_path_factory):
    with private_slurm(tmp_path_factory.mktemp("slurm")) as run:
        yield run


def test_a_job_drains_requeues_and_ends_with_the_results_of_one_run(bluff, slurm):
    rows = [{"question": f"What follows {n}?", "answers": [str(n + 1)]} for n in range(300)]
    task = {"questions": bluff.write_questions(rows), "samples": 20}
    task["decoding"] = {"temperature": 1, "min_tokens": 32, "max_tokens": 32, "stop": []}
    bluff.write_sweep([random_model(bluff.folder / "model")], [task])
    log = bluff.folder / "job.log"
    options = ["--parsable", "--chdir", bluff.folder, "--output", log]
    options.append(f"--export=ALL,OMP_NUM_THREADS=1,BLUFF={BUILD / 'bluff'}")
    job = slurm("sbatch", *options, ROOT / "slurm" / "cpu.sbatch", "sweep.json", "results.h5")

    def state():
        return slurm("squeue", "--noheader", "--states=all", "--format=%T", "--jobs", job)

    wait_until(lambda: log.exists() and "2 ranks" in log.read_text())
    slurm("scancel", "--batch", "--signal=USR1", job)
    wait_until(lambda: state() == "PENDING")
    slurm("scontrol", "update", f"job={job}", "StartTime=now")
    wait_until(lambda: state() in ("COMPLETED", "FAILED"), seconds=120)

    assert state() == "COMPLETED", log.read_text()
    assert "stopped by a signal" in log.read_text()
    bluff.run(results="alone.h5")
    assert bluff.turns() == bluff.turns(results="alone.h5")
