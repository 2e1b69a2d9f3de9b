"""`bluff run --disk-gb`, with a Hub of the test's own."""

import json
import signal
import threading
from contextlib import closing

import pytest
from checkpoints import random_model
from harness import wait_until
from published import WEIGHTS, TrainingRun
from runs import RUN, outputs, sums


@pytest.fixture
def hub(bluff):
    with closing(TrainingRun(bluff.folder)) as server:
        yield server


def write_sweep(bluff, models):
    bluff.write_sweep(models, [{"name": "sums", "questions": bluff.write_questions(sums(3))}])


def limit(hub, models):
    return f"--disk-gb={models * hub.weight_bytes() / 1e9}"


def serve_after(hub, action):
    def fault(handler):
        action()
        handler.reply(200, body=hub.commits[handler.path.split("/")[2]][WEIGHTS])

    return fault


@pytest.mark.parametrize("ranks", [None, 2])
def test_only_its_own_downloads_go_and_the_tables_are_those_of_one_run(bluff, hub, ranks):
    steps = [hub.add(step) for step in range(1, 6)]
    write_sweep(bluff, [steps[1]])
    bluff("fetch", "sweep.json", env=hub.env)  # The user's own copy of step 2.
    write_sweep(bluff, [*steps, random_model(bluff.folder / "model", seed=9)])
    held = []
    hub.faults["GET", WEIGHTS] = [serve_after(hub, lambda: held.append(hub.cached_steps()))] * 4

    done = bluff.run(limit(hub, 2.5), env=hub.env, ranks=ranks)
    assert held == [["step2"], ["step1", "step2"], ["step2", "step3"], ["step2", "step4"]]
    assert hub.cached_steps() == ["step2", "step5"]
    assert "done" in bluff("status", "results.h5").stdout.splitlines()[0]
    assert bluff.run(limit(hub, 2.5), env=hub.env).stdout == done.stdout
    assert len(hub.downloads(WEIGHTS)) == 5, "a model was fetched twice"
    assert bluff.run(results="alone.h5", env=hub.env).stdout == done.stdout
    assert outputs(bluff) == outputs(bluff, "alone.h5")


def test_a_model_runs_while_the_next_downloads_and_a_signal_ends_that(bluff, hub):
    write_sweep(bluff, [hub.add(1), hub.add(2)])
    released = threading.Event()
    hub.faults["GET", WEIGHTS] = [serve_after(hub, list), lambda _: released.wait(120)]
    patient = hub.env | {"HF_HUB_DOWNLOAD_TIMEOUT": "600"}
    run = bluff.start(*RUN, limit(hub, 2.5), env=patient)
    wait_until((bluff.folder / "results.h5").exists)
    wait_until(lambda: len(hub.downloads(WEIGHTS)) == 2)
    run.send_signal(signal.SIGTERM)
    bluff.finish(run, status=75, seconds=60)
    released.set()
    assert {turn["model"] for turn in bluff.turns()} == {"s1"}
    assert json.loads((bluff.folder / "results.h5.outcome").read_text())["status"] == 75

    bluff.run(limit(hub, 2.5), env=hub.env)
    assert {turn["model"] for turn in bluff.turns()} == {"s1", "s2"}
    assert hub.cached_steps() == ["step2"]


def test_requests_to_the_hub_grow_only_in_step_with_the_waves(bluff, hub):
    def requests(steps):
        hub.requests.clear()
        write_sweep(bluff, [hub.add(step) for step in steps])
        bluff.run(limit(hub, 1.5), env=hub.env, results=f"{len(steps)}.h5")
        return sum(request.name == WEIGHTS for request in hub.requests)

    assert requests([1, 2, 3]) == 3 * requests([4])


def test_a_model_that_fails_holds_up_no_other_wave_but_fails_the_run(bluff, hub):
    first = hub.add(1) | {"serve": ["false", "{checkpoint}", "{port}"]}
    write_sweep(bluff, [first, hub.add(2)])
    assert "no verdict" in bluff.run(limit(hub, 1.5), env=hub.env, status=1).stderr
    assert {turn["model"] for turn in bluff.turns()} == {"s2"}
    assert "failed" in bluff("status", "results.h5").stdout.splitlines()[0]


def test_a_limit_that_is_too_low_is_refused_before_any_download(bluff, hub):
    write_sweep(bluff, [hub.add(1)])
    assert "raise --disk-gb" in bluff.run(limit(hub, 0.9), env=hub.env, status=2).stderr
    assert "must be positive" in bluff.run("--disk-gb=0", env=hub.env, status=2).stderr
    assert not hub.downloads(WEIGHTS)
