"""Models that would bring a job down: by crashing, by hanging, or by their size."""

import json
import os
import re
import shutil
import signal
from collections import Counter

import pytest
from api_server import task
from checkpoints import llama_config, random_model, scripted_model
from runs import ONE_THREAD, descendants, faulty, paused_run, sums, wait_for_end

ITEMS = 30


def write_models(bluff, items=ITEMS, **layers):
    models = [
        random_model(bluff.folder / name, llama_config(num_hidden_layers=count), seed=seed)
        for seed, (name, count) in enumerate(layers.items())
    ]
    asked = {"questions": bluff.write_questions(sums(items)), "prompt": "{question}"}
    bluff.write_sweep(models, [asked | {"decoding": {"max_tokens": 8}}])


def turns_by_model(bluff):
    return Counter(turn["model"] for turn in bluff.turns())


def notes(bluff):
    return sorted(path.read_text() for path in bluff.folder.glob("results.h5.crashes/*"))


@pytest.mark.parametrize("ranks", [None, 3])
def test_a_model_that_crashes_twice_fails_alone_until_it_is_tried_again(bluff, ranks):
    write_models(bluff, good=1, bad=9, fine=2)
    crashing = {"ranks": ranks, "env": faulty("crash", "bad/model.safetensors")}
    for count in 1, 2:
        assert bluff.run(status=None, **crashing).returncode not in (0, 75)
        assert len(notes(bluff)) == count
    assert all(note.endswith('model "bad": a segmentation fault\n') for note in notes(bluff))
    log = bluff.run(status=1, **crashing).stderr
    assert 'model "bad" is left out' in log
    assert turns_by_model(bluff) == {"good": ITEMS, "fine": ITEMS}
    shutil.rmtree(bluff.folder / re.search(r"remove (\S+) to try it again", log)[1])
    bluff.run(env=ONE_THREAD)
    assert turns_by_model(bluff)["bad"] == ITEMS


def test_a_crash_is_forgotten_once_the_model_has_worked(bluff):
    write_models(bluff, model=1)
    bluff.run(status=None, env=faulty("crash", "model.safetensors"))
    assert "an earlier run crashed" in bluff.run(env=ONE_THREAD).stderr
    assert not (bluff.folder / "results.h5.crashes").exists()


def test_new_weights_are_not_blamed_for_the_old(bluff):
    write_models(bluff, model=1)
    for _ in range(2):
        bluff.run(status=None, env=faulty("crash", "model.safetensors"))
    write_models(bluff, model=2)
    bluff.run(env=ONE_THREAD)


def test_a_judge_that_crashes_twice_leaves_the_replies_unjudged(bluff, serve):
    grader = scripted_model(bluff.folder / "grader", {"ANSWER": " yes"})
    bluff.write_sweep([serve().entry()], [task(bluff, 3, judge={"model": {"path": str(grader)}})])
    crashing = faulty("crash", "grader/model.safetensors")
    for _ in range(2):
        assert bluff.run(status=None, env=crashing).returncode not in (0, 75)
    log = bluff.run(status=1, env=crashing).stderr
    assert "is left out" in log
    assert "3 replies await their judge" in log


@pytest.mark.parametrize("kernel_kills", [0, 1])
def test_a_kill_counts_against_a_model_only_if_memory_ran_out(bluff, long_sweep, kernel_kills):
    vmstat = bluff.folder / "vmstat"
    vmstat.write_text("pgfault 1\noom_kill 7\n")
    long_sweep.write(bluff)
    with paused_run(bluff, VMSTAT=vmstat) as job:
        family = descendants(job.pid)
        vmstat.write_text(f"pgfault 2\noom_kill {7 + kernel_kills}\n")
        os.kill(job.pid, signal.SIGKILL)
    wait_for_end(family)
    assert [note.endswith("ran out of memory\n") for note in notes(bluff)] == [True] * kernel_kills


def test_a_model_that_hangs_all_ranks_twice_fails_alone(bluff):
    write_models(bluff, good=1, bad=9)
    hanging = faulty("hang", "bad/model.safetensors")
    for count in 1, 2:
        log = bluff.run("--stall-seconds", 4, status=1, env=hanging | {"HASTE": "10"}).stderr
        assert "no rank can take the work that is left" in log
        assert [note.endswith('"bad": a stall\n') for note in notes(bluff)] == [True] * count
    assert 'model "bad" is left out' in bluff.run(status=1, env=hanging).stderr
    assert turns_by_model(bluff) == {"good": ITEMS}


def test_a_broken_rank_fails_no_model_and_a_broken_model_is_tried_three_times(bluff, long_sweep):
    long_sweep.write(bluff)
    log = bluff.run(ranks=2, env=faulty("unreadable", "model.safetensors", FAULT_RANK=0)).stderr
    assert "rank 0 leaves this model to other ranks" in log
    long_sweep.check_whole(bluff)

    write_models(bluff, good=1, bad=9)
    broken = faulty("unreadable", "bad/model.safetensors")
    log = bluff.run(results="other.h5", ranks=4, status=1, env=broken).stderr
    assert log.count('model "bad" failed') == 3
    assert [turn["model"] for turn in bluff.turns(results="other.h5")] == ["good"] * ITEMS


def grow(bluff, name, vocabulary):
    """A model of 480 bytes for each word of its vocabulary, in weights."""
    config = llama_config(vocab_size=vocabulary, num_hidden_layers=1)
    random_model(bluff.folder / name, config, seed=len(name))


@pytest.mark.parametrize(
    "limit",
    [
        {"SLURM_MEM_PER_NODE": "300"},
        {"SLURM_MEM_PER_CPU": "150", "SLURM_CPUS_ON_NODE": "2"},
    ],
    ids=["node", "cpu"],
)
def test_a_model_that_does_not_fit_fails_alone_and_is_never_loaded(bluff, limit):
    write_models(bluff, items=3, small=1, large=1)
    grow(bluff, "large", 120_000)
    env = faulty("crash", "large/model.safetensors", **limit)
    log = bluff.run(status=1, env=env).stderr
    assert re.search(r'model "large" is left out.* needs \d+ MiB', log)
    assert turns_by_model(bluff) == {"small": 3}
    bluff.run("--memory-mib", 1000, env=ONE_THREAD | limit)


def loads(bluff):
    """The process and the model of each load, in order."""
    lines = (bluff.folder / "opened").read_text().splitlines()
    return list(dict.fromkeys((line.split()[0], line.split("/")[-2]) for line in lines))


def test_ranks_take_turns_at_memory_with_the_same_results(bluff):
    write_models(bluff, items=1000, only=2)
    env = faulty(path="model.safetensors", OPEN_LOG=bluff.folder / "opened")
    bluff.run("--memory-mib", 120, ranks=3, env=env)
    assert len(loads(bluff)) == 1
    bluff.run(results="free.h5", env=ONE_THREAD)
    assert json.dumps(bluff.turns()) == json.dumps(bluff.turns(results="free.h5"))


def test_big_models_go_first_and_each_is_loaded_once(bluff):
    write_models(bluff, small=1, large=6, medium=3)
    bluff.run(env=faulty(path="model.safetensors", OPEN_LOG=bluff.folder / "opened"))
    assert [model for _, model in loads(bluff)] == ["large", "medium", "small"]
