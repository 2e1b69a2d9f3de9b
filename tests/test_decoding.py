"""Beam search, penalties and a checkpoint's own settings."""

import json
import socket

import decoding_cases as cases
import numpy as np
import pytest
from checkpoints import END, END_ID, llama_config, random_model, scripted_model
from test_engine import branching_prompts, edit_weights

EXPECTED = json.loads(cases.EXPECTED.read_text())
FAR = "Far beyond the hills and over there"


def task(bluff, prompts, decoding, name="ask"):
    questions = bluff.write_questions([{"question": each, "answers": ["x"]} for each in prompts])
    if isinstance(decoding, dict):
        decoding = {"stop": [], **decoding}
    return {"name": name, "questions": questions, "prompt": "{question}", "decoding": decoding}


def ask(bluff, model, prompts, decoding, *options, **expecting):
    bluff.write_sweep([model], [task(bluff, prompts, decoding)])
    return bluff.run(*options, **expecting)


def assert_replies(turns, expected):
    assert [turn["token_ids"] for turn in turns] == [tokens for tokens, _ in expected]
    sums = [sum(turn["logprobs"]) for turn in turns]
    assert sums == pytest.approx([total for _, total in expected], abs=0.001)


@pytest.mark.parametrize("name", cases.MODELS)
def test_agrees_with_transformers(bluff, name):
    tasks = [task(bluff, cases.PROMPTS, cases.decoding(c), c) for c in cases.MODELS[name]]
    bluff.write_sweep([cases.source(name, bluff.folder)], tasks)
    bluff.run()
    turns = bluff.turns()
    for case in cases.MODELS[name]:
        assert_replies([t for t in turns if t["task"] == case], EXPECTED[f"{name} {case}"])


def test_each_setting_changes_what_transformers_says():
    replies = [str([EXPECTED[f"{name} {case}"] for name in cases.TINY]) for case in cases.SETTINGS]
    assert len(set(replies)) == len(cases.SETTINGS)


@pytest.mark.parametrize(("stopping", "response"), [(False, " yes sir"), ("never", " " + FAR)])
def test_never_stopping_early_finds_a_late_winner(bluff, stopping, response):
    """At 3 tokens, ln 0.1 / 3² is behind two finished replies. At 8, ln 0.1 / 8² is the best."""
    far = [f" {word}" for word in FAR.split()]
    script = {"<go>": {" yes": 0.9, far[0]: 0.1}, " yes": {END: 0.5, " sir": 0.5}}
    model = scripted_model(bluff.folder / "model", script | dict(zip(far, far[1:])))
    decoding = {"beams": 2, "length_penalty": 2, "max_tokens": 8, "early_stopping": stopping}
    ask(bluff, model, ["Where? <go>"], decoding)
    assert bluff.turns()[0]["response"] == response


@pytest.mark.parametrize("name", cases.TINY)
def test_beams_do_not_depend_on_batch_threads_or_cache(bluff, name):
    model = cases.source(name, bluff.folder)

    def results(prompts, *options):
        (bluff.folder / "results.h5").unlink(missing_ok=True)
        ask(bluff, model, prompts, cases.decoding("blenderbot"), *options)
        return {t["question"]: (t["token_ids"], t["logprobs"]) for t in bluff.turns()}

    prompts = branching_prompts(60)
    together = results(prompts, "--threads", 1)
    assert all(len(tokens) >= 9 for tokens, _ in together.values())
    assert results(prompts[::-1], "--threads", 3, "--cache-mib", 1) == together
    assert results(prompts[-1:], "--threads", 1).items() <= together.items()


def test_beams_beyond_the_cache_are_asked_again_with_a_larger_one(bluff):
    model = random_model(bluff.folder / "model")
    failed = ask(bluff, model, ["Why?"], {"beams": 128}, "--cache-mib", 1, status=1)
    assert "--cache-mib" in failed.stderr
    bluff.run()
    assert bluff.turns()[0]["logprobs"]


def test_a_higher_cap_searches_again(bluff):
    script = {"<go>": {END: 0.4, " Far": 0.35, " no": 0.25}, " Far": " and", " and": " wide"}
    model = scripted_model(bluff.folder / "model", script)
    for cap, response in [(1, ""), (8, " Far and wide")]:
        ask(bluff, model, ["Where? <go>"], {"beams": 2, "max_tokens": cap})
        assert [(t["response"], t["finish"]) for t in bluff.turns()] == [(response, "end")]


def test_a_forced_end_is_a_cut(bluff):
    model = scripted_model(bluff.folder / "model", {" um": " um"})
    ask(bluff, model, ["Well? um"], {"max_tokens": 3, "forced_eos_token_id": END_ID})
    assert [(t["response"], t["finish"]) for t in bluff.turns()] == [(" um um", "length")]


@pytest.mark.parametrize("beams", [1, 3])
@pytest.mark.parametrize(
    ("context", "decoding", "cause"),
    [
        (16, {"min_tokens": 30}, "does not fit"),
        (1024, {"min_tokens": 300, "max_tokens": 300, "no_repeat_ngram_size": 1}, "bans every"),
        (1024, {"forced_eos_token_id": 999}, "no token 999"),
        (1024, {}, "NaN"),
    ],
)
def test_a_reply_that_cannot_be_had_is_a_failure(bluff, beams, context, decoding, cause):
    model = random_model(bluff.folder / "model", llama_config(max_position_embeddings=context))
    if cause == "NaN":
        edit_weights(model, lambda tensors: tensors["model.norm.weight"].put(3, np.nan))
    assert cause in ask(bluff, model, ["Why?"], {"beams": beams, **decoding}, status=1).stderr
    assert [turn["label"] for turn in bluff.turns()] == ["failed"]


def with_settings(bluff, settings, file="generation_config.json"):
    config = cases.TINY["llama"]
    folder = random_model(bluff.folder / "model", config)
    rest = config if file == "config.json" else {"eos_token_id": config["eos_token_id"]}
    (folder / file).write_text(json.dumps(rest | settings))
    return {"name": "model", "path": str(folder)}


@pytest.mark.parametrize("file", ["generation_config.json", "config.json"])
def test_a_checkpoints_own_settings_are_taken_and_reported(bluff, file):
    neutral = {"typical_p": 1.0, "bad_words_ids": None, "use_cache": True, "temperature": 0.6}
    model = with_settings(bluff, cases.in_their_words(cases.decoding("blenderbot")) | neutral, file)
    done = ask(bluff, model, cases.PROMPTS, {"base": "model"})
    assert_replies(bluff.turns(), EXPECTED["llama blenderbot"])
    assert (
        "10 beams, length penalty 0.65, no repeated 3-grams, no 3-grams from the prompt, "
        "at least 9, at most 20 tokens"
    ) in " ".join(done.stdout.split())


def test_a_checkpoints_new_settings_ask_again(bluff):
    for case in "beams", "sum":
        model = with_settings(bluff, cases.in_their_words(cases.decoding(case)))
        ask(bluff, model, cases.PROMPTS, {"base": "model"})
        assert_replies(bluff.turns(), EXPECTED[f"llama {case}"])


@pytest.mark.parametrize(
    ("of_task", "of_model", "said"),
    [
        ("model", None, "temperature 1, top-k 50, top-p 0.9, repetition penalty 1.1, at most 5 "),
        ({"top_k": 3}, "model", "temperature 1, top-k 3, top-p 0.9,"),
        ("model", {"temperature": 0, "repetition_penalty": 1}, "greedy, at most 5 "),
        ({"base": "model", "max_tokens": 7}, {"base": False}, "greedy, at most 7 "),
        (None, None, "greedy, at most 64 "),
    ],
)
def test_single_keys_override_the_checkpoint(bluff, of_task, of_model, said):
    settings = {"do_sample": True, "top_p": 0.9, "repetition_penalty": 1.1, "max_new_tokens": 5}
    model = with_settings(bluff, settings) | {"decoding": of_model}
    assert said in " ".join(ask(bluff, model, ["Why?"], of_task).stdout.split())


@pytest.mark.parametrize(
    ("settings", "decoding", "named"),
    [
        ({"bad_words_ids": [[3]]}, "model", "bad_words_ids"),
        ({"do_sample": True, "min_p": 0.1}, "model", "min_p"),
        ({"next_years_setting": 1}, "model", "next_years_setting"),
        ({"max_length": 100}, "model", "max_length"),
        ({"num_beams": "ten"}, "model", '"beams" must be'),
        ({"num_beams": 2, "do_sample": True}, "model", "does not sample"),
        ({}, "models", 'use one of "model"'),
        ({}, {"length_penalty": 2}, "without beams"),
        ({}, {"beams": 2, "early_stopping": "always"}, "early_stopping"),
    ],
)
def test_a_setting_that_would_be_ignored_is_refused(bluff, settings, decoding, named):
    assert named in ask(bluff, with_settings(bluff, settings), ["Why?"], decoding, status=2).stderr
    assert not (bluff.folder / "results.h5").exists()


@pytest.mark.parametrize(
    "decoding",
    [
        {"base": "model"},
        {"beams": 2},
        {"repetition_penalty": 1.2},
        {"no_repeat_ngram_size": 3},
        {"encoder_no_repeat_ngram_size": 3},
        {"forced_eos_token_id": 2},
    ],
)
def test_a_served_model_refuses_what_only_the_engine_does(bluff, decoding):
    with socket.create_server(("127.0.0.1", 0)) as unasked:
        url = f"http://127.0.0.1:{unasked.getsockname()[1]}/v1"
        model = {"name": "served", "api": "openai-chat", "url": url, "model": "m"}
        bluff.write_sweep([model], [task(bluff, ["Why?"], decoding)])
        refusal = bluff("plan", "sweep.json", status=2).stderr
    assert "for the engine alone" in refusal
    assert f'"{next(iter(decoding))}"' in refusal
