"""Kills, signals and frozen ranks in and around the phase of a model judge."""

import os
import signal

import pytest
from api_server import Held, chat, task
from harness import wait_until
from runs import RUN, rank_process
from test_model_judges import LABELS, grade, labels, say

ITEMS, IN_FLIGHT = 40, 4


def write_sweep(bluff, model, judge, items=ITEMS, **top):
    free = model.entry(price={"input": 0, "output": 0})
    bluff.write_sweep([free], [task(bluff, items, judge={"model": judge})], **top)


def start_and_hold(bluff, serve, phase, nth, *arguments, ranks=3):
    held = Held(say() if phase == "model" else grade, nth)
    model, judge = (serve(held), serve(grade)) if phase == "model" else (serve(say()), serve(held))
    write_sweep(bluff, model, judge.entry("j", concurrency=IN_FLIGHT))
    job = bluff.start(*RUN, *arguments, ranks=ranks)
    wait_until(lambda: len(held.held) >= min(IN_FLIGHT, ITEMS - nth + 1))
    return job, held, model, judge


def test_a_kill_among_the_judges_asks_no_model_again(bluff, serve):
    job, held, model, judge = start_and_hold(bluff, serve, "judge", 20)
    bluff.kill(job)
    held.let_go.set()
    bluff.run(ranks=2)
    assert (len(model.asked()), len(judge.asked())) == (ITEMS, ITEMS + IN_FLIGHT)
    assert labels(bluff) == LABELS * 10


@pytest.mark.parametrize(("phase", "nth"), [("model", ITEMS), ("judge", 20), ("judge", ITEMS)])
def test_a_signal_in_or_between_phases_asks_nothing_twice(bluff, serve, phase, nth):
    job, held, model, judge = start_and_hold(bluff, serve, phase, nth)
    os.kill(rank_process(job, 0), signal.SIGUSR1)
    held.let_go.set()
    # With the last verdict in, nothing may be left to stop.
    assert bluff.finish(job, status=None).returncode in ([75] if phase == "model" else [0, 75])
    bluff.run()
    assert (len(model.asked()), len(judge.asked())) == (ITEMS, ITEMS)
    assert labels(bluff) == LABELS * 10


@pytest.mark.parametrize("thaws", [False, True])
def test_a_rank_that_froze_among_the_models_holds_up_no_judge(bluff, serve, thaws):
    job, held, _, _ = start_and_hold(bluff, serve, "model", 5, "--stall-seconds", 1)
    rank = rank_process(job, 1)
    os.kill(rank, signal.SIGSTOP)
    held.let_go.set()
    assert any("for the judge" in line for line in job.stderr)
    if thaws:
        os.kill(rank, signal.SIGCONT)
    bluff.finish(job)
    assert labels(bluff) == LABELS * 10


def test_a_judges_budget_counts_what_killed_runs_had_in_flight(bluff, serve):
    """A token costs 1, and each request bills all that it may write."""

    def bill(request):
        tokens = request.body.get("max_tokens") or request.body["max_completion_tokens"]
        billed.append(tokens)
        return chat("A", top={"usage": {"prompt_tokens": 0, "completion_tokens": tokens}})

    billed, judge = [], serve()
    entry = judge.entry("j", concurrency=IN_FLIGHT, price={"input": 0, "output": 1e6})
    judge.handler = bill
    model = serve(say())
    write_sweep(bluff, model, entry, items=1)
    bluff.run()
    budget = 4 * sum(billed) + 30 * billed[-1]  # Each run pays for its probes.
    write_sweep(bluff, model, entry, budget=budget)
    for _ in range(2):
        judge.handler = held = Held(bill, 2)
        job = bluff.start(*RUN, ranks=2)
        wait_until(lambda held=held, job=job: len(held.held) == IN_FLIGHT or job.poll())
        assert job.poll() is None, job.communicate()
        bluff.kill(job)
        held.let_go.set()
    judge.handler = bill
    assert "stopped by the budget" in bluff.run(status=75).stderr
    assert budget - IN_FLIGHT * max(billed) < sum(billed) <= budget
