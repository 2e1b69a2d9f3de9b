"""`bluff status`, without Slurm."""

import json
import shutil
import signal
from collections import Counter

import pytest
from checkpoints import llama_config, random_model
from harness import wait_until
from runs import ONE_THREAD, RUN, sums


def status(bluff, results="results.h5"):
    return json.loads(bluff("status", results, "--format", "json").stdout)


def counts(shown):
    return {row["model"]: (row["units"], row["done"], row["failed"]) for row in shown["models"]}


@pytest.fixture
def finished(bluff):
    """Two questions do not fit the context of the model "short"."""
    rows = sums(5) + [{"question": letter * 600, "answers": ["no"]} for letter in "ab"]
    short = random_model(bluff.folder / "short", llama_config(max_position_embeddings=512))
    long = random_model(bluff.folder / "long", llama_config(max_position_embeddings=2048), seed=1)
    task = {"questions": bluff.write_questions(rows), "decoding": {"max_tokens": 4}}
    bluff.write_sweep([short, {"name": "long\x1b[2J", "path": str(long)}], [task])
    bluff.run(env=ONE_THREAD)
    return {"short": (7, 7, 2), "long\x1b[2J": (7, 7, 0)}


def test_a_finished_sweep_with_or_without_its_progress_file(bluff, finished):
    shutil.copy(bluff.folder / "results.h5", bluff.folder / "copy.h5")
    for results in ("results.h5", "copy.h5"):
        shown = status(bluff, results)
        assert (shown["state"], shown["rate"], counts(shown)) == ("done", None, finished)
    text = bluff("status", "results.h5").stdout
    assert "100.0%" in text and "--label failed" in text and "\x1b" not in text


@pytest.mark.parametrize("text", ["", "[1]", '{"models": 3}', '{"models": [{"units"'])
def test_a_damaged_progress_file_is_passed_over(bluff, finished, text):
    (bluff.folder / "results.h5.progress").write_text(text)
    assert counts(status(bluff)) == finished


def test_the_progress_file_saves_reading_the_results_but_only_while_it_holds(bluff, finished):
    progress = bluff.folder / "results.h5.progress"
    progress.write_text(progress.read_text().replace('"short"', '"marked"'))
    assert "marked" in counts(status(bluff))
    wait_until(lambda: (bluff.folder / "results.h5").touch() or counts(status(bluff)) == finished)


@pytest.mark.parametrize("stop", [signal.SIGUSR1, signal.SIGKILL])
def test_a_run_is_alive_and_then_stopped(bluff, stop):
    task = {"questions": bluff.write_questions(sums(1000)), "samples": 1000}
    task["decoding"] = {"temperature": 1, "max_tokens": 8}
    bluff.write_sweep([random_model(bluff.folder / f"m{i}", seed=i) for i in (0, 1)], [task])
    job = bluff.start(*RUN, env=ONE_THREAD)
    wait_until((bluff.folder / "results.h5.progress").exists)
    alive = wait_until(lambda: (shown := status(bluff))["done"] and shown)
    assert (alive["state"], alive["units"]) == ("running", 2_000_000)
    assert sorted(row["state"] for row in alive["models"]) == ["running", "waiting"]
    assert alive["seconds_left"] == pytest.approx((2e6 - alive["done"]) / alive["rate"], rel=0.01)

    job.send_signal(stop)
    bluff.finish(job, status=None)
    after = status(bluff)
    assert (after["state"], after["seconds_left"]) == ("stopped", None)
    stored = Counter(turn["model"] for turn in bluff.turns())
    for row in after["models"]:
        assert row["done"] <= stored[row["model"]]
        assert row["done"] == stored[row["model"]] or stop == signal.SIGKILL


def test_a_wrong_path_or_format_is_refused(bluff):
    assert "no results or job" in bluff("status", "nothing.h5", status=2).stderr
    assert "text or json" in bluff("status", "x.h5", "--format=tex", status=2).stderr
    (bluff.folder / "other.h5").write_text("not results")
    bluff("status", "other.h5", status=2)
