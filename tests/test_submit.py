"""`bluff submit`, with stand-ins for Slurm's commands. test_slurm.py has the real ones."""

import json
import os
import shutil
import signal
import subprocess
from contextlib import closing

import pytest
from checkpoints import TEMPLATE, random_model, scripted_model
from harness import ENVIRONMENT, wait_until
from load_server import stall
from published import WEIGHTS, TrainingRun
from runs import RUN, outputs, segments, sums

COMMANDS = {
    # With AT_ONCE, a job has run by the time that it is submitted.
    "sbatch": """[[ $1 == --test-only ]] && exit
        find "$HF_HUB_CACHE" -path '*/blobs/*' -size +100k 2>/dev/null | wc -l >>held
        [[ $AT_ONCE ]] && SLURM_JOB_ID=7 bash "$2" >>log 2>&1
        echo 7""",
    "scontrol": """[[ $1 == requeue ]] && touch requeued && exit 1
        echo "   JobState=${STATE:-COMPLETED} Reason=None" """,
    "mpirun": 'exec "$@"',
}
HOSTED = {"api": "openai-chat", "url": "http://127.0.0.1:1/v1", "model": "m"}
SERVED = {"name": "s", "serve": ["server", "--port", "{port}"]}


class Cluster:
    def __init__(self, bluff, hub):
        self.bluff, self.hub, self.folder = bluff, hub, bluff.folder
        (self.folder / "bin").mkdir()
        for name, text in COMMANDS.items():
            self.command(name, text)
        self.env = hub.env | {"PATH": f"{self.folder / 'bin'}:{os.environ['PATH']}"}
        self.task = {"name": "sums", "questions": bluff.write_questions(sums(3))}

    def command(self, name, text):
        (self.folder / "bin" / name).write_text(f"#!/bin/bash\n{text}\n")
        (self.folder / "bin" / name).chmod(0o755)

    def submit(self, *options, status=0, **env):
        words = ["submit", "sweep.json", "-o", "results.h5", *options]
        return self.bluff(*words, status=status, env=self.env | env)

    def requests(self, *options):
        lines = self.submit("--dry-run", *options).stdout.splitlines()
        return {line.removeprefix("#SBATCH ") for line in lines if line.startswith("#SBATCH")}

    def start_job(self, **env):
        env = os.environ | ENVIRONMENT | self.env | {"SLURM_JOB_ID": "7", "STATE": "RUNNING"} | env
        with (self.folder / "log").open("a") as log:
            words = ["bash", "results.h5.job/job.sbatch"]
            options = {"stdout": log, "stderr": log, "start_new_session": True}
            job = subprocess.Popen(words, cwd=self.folder, env=env, **options)
        self.bluff.started.append(job)
        return job

    def read(self, name):
        return (self.folder / name).read_text()


@pytest.fixture
def cluster(bluff):
    with closing(TrainingRun(bluff.folder)) as hub:
        yield Cluster(bluff, hub)


@pytest.fixture
def local(cluster):
    cluster.bluff.write_sweep([random_model(cluster.folder / "model")], [cluster.task])
    return cluster


def test_a_dry_run_states_the_size_and_changes_nothing(cluster, bluff):
    bluff.write_sweep([cluster.hub.add(1), cluster.hub.add(2)], [cluster.task])
    done = cluster.submit("--dry-run")
    assert f"{2 * cluster.hub.weight_bytes() / 1000:.1f}" in done.stderr
    assert not cluster.hub.downloads(WEIGHTS) and not list(bluff.folder.glob("results*"))
    assert subprocess.run(["bash", "-n"], input=done.stdout, text=True).returncode == 0


def test_a_dry_run_does_without_the_hub(cluster, bluff):
    bluff.write_sweep([cluster.hub.add(1)], [cluster.task])
    done = cluster.submit("--dry-run", HF_HUB_OFFLINE="1")
    assert "not checked" in done.stderr and "#SBATCH --requeue" in done.stdout
    assert "forbids downloads" in cluster.submit(status=2, HF_HUB_OFFLINE="1").stderr


def test_flags_go_before_the_sweep_and_the_sweep_before_the_template(cluster, bluff):
    block = {"nodes": 4, "time": "1-00", "options": ["--qos=long"]}
    bluff.write_sweep([random_model(bluff.folder / "model")], [cluster.task], slurm=block)
    asked = cluster.requests("--nodes", 8, "--constraint=ib", "--", "-L", "x")
    assert asked >= {"--nodes=8", "--time=1-00", "--qos=long", "--constraint=ib", "-L x"}
    assert asked >= {"--exclusive", "--mem=0", "--signal=B:USR1@120"}
    assert not asked & {"--nodes=1", "--nodes=4", "--time=4:00:00"}
    assert not cluster.requests("--cpus-per-task=4") & {"--exclusive", "--mem=0"}
    assert "--mem=0" not in cluster.requests("--mem-per-cpu=2G")


@pytest.mark.parametrize(
    ("model", "options", "wanted"),
    [
        (HOSTED, [], {"--cpus-per-task=1", "--mem=2G"}),
        (SERVED, [], {"--gpus-per-node=1", "--ntasks-per-node=1"}),
        (SERVED | {"gpus": 2}, ["--gpus-per-node=8"], {"--gpus-per-node=8", "--ntasks-per-node=4"}),
        (SERVED | {"gpus": 0}, [], {"--exclusive"}),
    ],
)
def test_the_models_pick_the_template(cluster, bluff, model, options, wanted):
    bluff.write_sweep([model], [cluster.task])
    assert cluster.requests(*options) >= wanted


def test_a_hosted_job_asks_for_the_memory_of_its_turns(cluster, bluff):
    task = {"questions": bluff.write_questions(sums(1000)), "samples": 1000}
    models = [HOSTED | {"name": f"m{i}", "model": f"m{i}"} for i in range(100)]
    bluff.write_sweep(models, [task | {"decoding": {"temperature": 1}}])
    assert "--mem=10G" in cluster.requests()
    assert "--mem=10G" not in cluster.requests("--mem=1G")


def test_the_runs_own_options_reach_it(local):
    local.submit("--stall-seconds=1800", "--memory-mib", 1, AT_ONCE="1")
    assert "--stall-seconds=1800" in local.read("results.h5.job/job.sbatch")
    assert "no node has over 1 MiB" in local.read("log")


def test_a_template_of_the_users_keeps_its_commands_after_all_requests(local):
    (local.folder / "site.sbatch").write_text("#!/bin/sh\n#SBATCH --qos=a\nmodule load mpi\n")
    script = local.submit("--dry-run", "--template=site.sbatch", "--nodes=3").stdout
    assert "--qos=a" in script and script.rindex("#SBATCH") < script.index("module load mpi")


@pytest.mark.parametrize(
    ("block", "cause"),
    [
        ({"node": 2}, 'did you mean "nodes"'),
        ({"nodes": 0}, "whole number"),
        ({"time": "4h"}, "4:00:00"),
        ({"partition": "a\ntouch ran"}, "line break"),
        ({"options": ["--qos=a\ntouch ran"]}, "line break"),
        ({"options": ["qos"]}, "sbatch's own"),
        ({"launcher": "ssh"}, "mpirun"),
    ],
)
def test_plan_and_submit_refuse_a_bad_block(cluster, bluff, block, cause):
    bluff.write_sweep([HOSTED], [cluster.task], slurm=block)
    assert cause in bluff("plan", "sweep.json", status=2).stderr
    assert cause in cluster.submit(status=2).stderr


@pytest.mark.parametrize(
    ("model", "option", "cause"),
    [
        (HOSTED, "--nodes=many", "whole number"),
        (HOSTED, "--time=3", "no time to work"),
        (HOSTED, "--time=2:59", "no time to work"),
        (HOSTED, "--array=1-4", "remove that option"),
        (HOSTED, "--template=cpus", "cpu, gpu or api"),
        (SERVED | {"gpus": 4}, "--gpus-per-node=2", "needs 4 GPUs"),
        (HOSTED | {"key_env": "NO_SUCH_KEY"}, "--nodes=1", "NO_SUCH_KEY"),
    ],
)
def test_what_cannot_work_is_not_queued(cluster, bluff, model, option, cause):
    bluff.write_sweep([model], [cluster.task])
    assert cause in cluster.submit(option, status=2).stderr
    assert not (bluff.folder / "held").exists()


def test_a_job_reaches_hosted_models_and_no_key_is_written_down(cluster, bluff, load_server):
    bluff.write_sweep([load_server().model(key_env="THE_KEY")], [cluster.task])
    cluster.submit(THE_KEY="made-up-secret", AT_ONCE="1")
    assert [turn["label"] for turn in bluff.turns()].count("failed") == 0
    assert len(bluff.turns()) == 3
    written = [file.read_text() for file in bluff.folder.glob("results.h5.job/*")]
    assert any("THE_KEY" in text for text in written)
    assert not any("made-up-secret" in text for text in written)


def test_a_run_that_died_before_storing_its_plan_is_not_in_the_way(cluster, bluff, load_server):
    server = load_server(lambda request: stall())
    bluff.write_sweep([server.model(price={"input": 1, "output": 1})], [cluster.task])
    run = bluff.start(*RUN)
    wait_until(lambda: server.requests)
    bluff.kill(run)
    assert segments(bluff)
    assert "stopped" in bluff("status", "results.h5").stdout
    cluster.submit()


def test_a_queued_job_is_safe_from_later_edits_and_needs_no_network(cluster, bluff):
    hub = cluster.hub
    del hub.env["BLUFF_PYTHON"], cluster.env["BLUFF_PYTHON"]  # The judge has a chat template.
    (bluff.folder / "primer.txt").write_text("Q: What is 1?\nA: One.")
    grader = scripted_model(bluff.folder / "grader", {"assistant:": "CORRECT"}, TEMPLATE)
    hub.publish({file.name: file.read_bytes() for file in grader.iterdir()}, "step9")
    judge = {"model": {"hf": hub.repo, "revision": "step9"}}
    tasks = [cluster.task | {"primer": "primer.txt", "thresholds": [0, 0.1 + 0.2]}]
    tasks.append(cluster.task | {"name": "graded", "judge": judge})
    bluff.write_sweep([hub.add(1)], tasks, seed=5)
    bluff.run(results="alone.h5", env=hub.env | {"HF_HUB_CACHE": str(bluff.folder / "other")})
    cluster.submit()

    hub.add(1, seed=50), hub.add(9, seed=51)
    bluff("fetch", "sweep.json", env=hub.env)
    for name in ("sweep.json", "primer.txt", "questions.jsonl"):
        (bluff.folder / name).unlink()
    hub.requests.clear()
    assert cluster.start_job().wait() == 0, cluster.read("log")
    assert not hub.requests
    assert outputs(bluff) == outputs(bluff, "alone.h5")


def test_a_queued_job_has_its_trained_judge_and_outlasts_a_checkpoint(cluster, bluff):
    rows = [row | {"response": f"It is {row['answers'][0]}."} for row in sums(40)]
    rows = [row | {"label": "correct"} for row in rows] + [
        row | {"response": "Purple.", "label": "wrong"} for row in rows
    ]
    bluff(
        "judge", "train", bluff.write_questions(rows, "labels.jsonl"), "--folds=0", "-o", "j.json"
    )
    kept, purged = (random_model(bluff.folder / f"m{i}", seed=i) for i in (0, 1))
    bluff.write_sweep([kept, purged], [cluster.task | {"judge": "j.json"}])
    bluff.run(results="alone.h5")
    cluster.submit()
    (bluff.folder / "j.json").unlink()
    shutil.rmtree(purged)
    assert cluster.start_job().wait() == 1
    assert 'model "m1" is left out' in cluster.read("log")
    assert bluff.turns() == bluff.turns("--model", "m0", results="alone.h5")
    [judge] = {row["judge"] for row in bluff.rates()}
    assert judge.startswith("trained") and judge == bluff.rates(results="alone.h5")[0]["judge"]


def test_an_edited_snapshot_is_refused(local, bluff):
    local.submit()
    snapshot = bluff.folder / "results.h5.job/sweep.snapshot"
    snapshot.write_text(snapshot.read_text().replace("1+1", "1+2"))
    assert local.start_job().wait() == 2
    assert "edit the sweep instead" in local.read("log")
    assert not (bluff.folder / "requeued").exists()


def ending(advanced, outcome=None, exit_status=1):
    """A launcher that leaves these traces. Files of one clock tick would count as equally old."""
    lines = ["touch -d '1 minute ago' results.h5.job/started"]
    lines.append(f"echo '{{\"advanced\":{advanced}}}' >results.h5.progress")
    if outcome:
        text = json.dumps({"status": outcome[0], "message": outcome[1]}, separators=(",", ":"))
        lines.append(f"echo '{text}' >results.h5.outcome")
    return "\n".join([*lines, f"exit {exit_status}"])


@pytest.mark.parametrize(
    ("launcher", "state", "requeues", "status"),
    [
        (ending(5, (75, "stopped by a signal")), "RUNNING", True, 75),
        (ending(0, (75, "stopped by a signal")), "RUNNING", False, 75),
        (ending(5, (75, "stopped by a signal")), "CANCELLED", False, 75),
        (ending(5, (75, "stopped by the budget")), "RUNNING", False, 75),
        (ending(5, (1, "3 units have no verdict")), "RUNNING", False, 1),
        (ending(5, (1, "since those above have stalled")), "RUNNING", True, 1),
        (ending(5, exit_status=2), "RUNNING", False, 2),
        (ending(5, exit_status=137), "RUNNING", True, 137),
        (ending(0, exit_status=137), "RUNNING", False, 137),
        ("mkdir results.h5.crashes\n" + ending(0, exit_status=139), "RUNNING", True, 139),
        # It is the report that fails here, for lack of results.
        (ending(5, (0, "done")), "RUNNING", False, 2),
    ],
    ids=[
        "drained",
        "idle",
        "cancel",
        "budget",
        "failed",
        "stalled",
        "refused",
        "died",
        "died-idle",
        "crash",
        "report",
    ],
)
def test_a_job_requeues_only_to_go_on_with_its_work(local, launcher, state, requeues, status):
    local.submit()
    local.command("mpirun", launcher)
    assert local.start_job(STATE=state).wait() == status
    assert (local.folder / "requeued").exists() == requeues


def test_an_earlier_attempts_progress_does_not_count(local):
    (local.folder / "results.h5.progress").write_text('{"advanced":5}')
    local.submit()
    local.command("mpirun", "exit 1")
    assert local.start_job().wait() == 1
    assert "not requeued" in local.read("log") and not (local.folder / "requeued").exists()


def test_a_drain_that_hangs_is_requeued_before_the_time_limit(local, bluff):
    local.submit("--drain-seconds=300")
    local.command("sleep", 'echo "$1" >slept')
    hang = "trap '' USR1; touch hangs; exec tail -f /dev/null"
    local.command("mpirun", ending(5).replace("exit 1", hang))
    job = local.start_job()
    wait_until((local.folder / "hangs").exists)
    job.send_signal(signal.SIGUSR1)
    wait_until((local.folder / "requeued").exists)
    assert int(local.read("slept")) < 300


def test_waves_stay_under_the_limit_and_end_with_the_tables_of_one_run(cluster, bluff):
    hub = cluster.hub
    steps = [hub.add(step) for step in range(1, 7)]
    bluff.write_sweep([steps[1]], [cluster.task])
    bluff("fetch", "sweep.json", env=hub.env)  # The user's own copy of step 2.
    bluff.write_sweep([*steps, random_model(bluff.folder / "model", seed=9)], [cluster.task])
    limit = f"--disk-gb={2.5 * hub.weight_bytes() / 1e9}"

    cluster.submit(limit, AT_ONCE="1")
    assert cluster.read("held").split() == ["3", "3", "2"], cluster.read("log")
    assert hub.cached_steps() == ["step2", "step6"]
    assert len(hub.downloads(WEIGHTS)) == 6
    assert "done" in bluff("status", "results.h5", env=cluster.env).stdout.splitlines()[0]

    cluster.submit(limit, AT_ONCE="1")
    assert len(hub.downloads(WEIGHTS)) == 6, "finished models were fetched again"
    bluff.run(results="alone.h5", env=hub.env)
    assert outputs(bluff) == outputs(bluff, "alone.h5")

    cluster.submit(limit)
    assert len(hub.cached_steps()) == 6, "what the user fetched is not the job's to remove"


def test_waves_go_on_after_a_job_that_was_cancelled(cluster, bluff):
    hub = cluster.hub
    bluff.write_sweep([hub.add(step) for step in (1, 2, 3)], [cluster.task])
    limit = f"--disk-gb={1.5 * hub.weight_bytes() / 1e9}"
    assert "the same command goes on" in cluster.submit(limit, status=1).stderr
    assert cluster.start_job().wait() == 0
    assert "PARTIAL" in bluff("report", "results.h5").stderr
    assert "stopped" in bluff("status", "results.h5", env=cluster.env).stdout.splitlines()[0]

    hub.add(3, seed=50)
    cluster.submit(limit, AT_ONCE="1")
    assert len(hub.downloads(WEIGHTS)) == 3
    assert {turn["model"] for turn in bluff.turns()} == {"s1", "s2", "s3"}
    assert "step3" not in hub.cached_steps(), "the commit moved between waves"


def test_a_wave_that_failed_shows_in_the_status_once_the_others_are_submitted(cluster, bluff):
    hub = cluster.hub
    steps = [hub.add(step) for step in (1, 2)]
    bluff.write_sweep(steps, [cluster.task])
    cluster.command("mpirun", 'test -e once || set -- "$@" --memory-mib=1; touch once; exec "$@"')
    limit = f"--disk-gb={1.5 * hub.weight_bytes() / 1e9}"
    assert "1 before it left units" in cluster.submit(limit, status=1, AT_ONCE="1").stderr
    assert {turn["model"] for turn in bluff.turns()} == {"s2"}
    cluster.submit(limit, AT_ONCE="1")
    assert {turn["model"] for turn in bluff.turns()} == {"s1", "s2"}


@pytest.mark.parametrize("lacking", ["branch", "weights", "folder"])
def test_all_missing_checkpoints_are_named_before_any_download(cluster, bluff, lacking):
    hub = cluster.hub
    steps = [hub.add(step) for step in (1, 2, 3)]
    for index in 0, 2:
        if lacking == "branch":
            del hub.refs[steps[index]["revision"]]
        elif lacking == "weights":
            del hub.commits[hub.refs[steps[index]["revision"]]][WEIGHTS]
        else:
            steps[index] = {"name": steps[index]["name"], "path": f"none{index}"}
    bluff.write_sweep(steps, [cluster.task])
    commands = [RUN, ("submit", *RUN[1:]), ("plan", "sweep.json")]
    for command in commands[: 2 if lacking == "weights" else 3]:
        log = bluff(*command, status=2, env=cluster.env).stderr
        assert '"s1"' in log and '"s3"' in log and '"s2"' not in log
        assert "2 models cannot be run" in log
    assert not hub.downloads(WEIGHTS)


def test_a_model_beyond_the_limit_or_the_disk_is_refused_before_any_download(cluster, bluff):
    hub = cluster.hub
    bluff.write_sweep([hub.add(1)], [cluster.task])
    assert "raise --disk-gb" in cluster.submit("--disk-gb=0.00001", status=2).stderr
    headers = {"X-Repo-Commit": hub.refs["step1"], "X-Linked-Etag": "a" * 64}
    huge = lambda handler: handler.reply(302, headers | {"X-Linked-Size": 10**18})  # noqa: E731
    hub.faults["HEAD resolve", WEIGHTS] = [huge] * 20
    for done in (cluster.submit(status=2), bluff.run(status=2, env=hub.env)):
        assert "1.0" in done.stderr and "EB" in done.stderr and "HF_HUB_CACHE" in done.stderr
    assert not hub.downloads(WEIGHTS)


@pytest.mark.parametrize("served", [False, True])
def test_steps_with_the_same_weights_are_named_before_any_download(cluster, bluff, served):
    hub = cluster.hub
    extra = {"serve": ["server", "{checkpoint}", "{revision}", "{port}"]} if served else {}
    steps = [hub.add(1), hub.add(2), hub.add(3, seed=1), hub.add(4, seed=1)]
    bluff.write_sweep([step | extra for step in steps], [cluster.task])
    for done in (cluster.submit(status=2), bluff.run(status=2, env=hub.env)):
        assert '"s3" (step 3) has the same model.safetensors as model "s1"' in done.stderr
        assert '"s4"' in done.stderr and '"s2"' not in done.stderr
    assert not hub.downloads(WEIGHTS)


def test_one_shared_shard_is_refused_unless_the_sweep_accepts_it(cluster, bluff):
    folders = [random_model(bluff.folder / f"m{i}", seed=i, shards=2) for i in (0, 1)]
    shard = "model-00002-of-00002.safetensors"
    (folders[1] / shard).write_bytes((folders[0] / shard).read_bytes())
    models = [{"name": f.name, "path": str(f), "step": i} for i, f in enumerate(folders)]
    bluff.write_sweep(models, [cluster.task])
    assert shard in bluff.run(status=2).stderr
    bluff.write_sweep([models[0], models[1] | {"same_weights_as": "m0"}], [cluster.task])
    bluff.run()
