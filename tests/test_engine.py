"""The engine against transformers, and against itself in other batches."""

import json
import random
import subprocess
from collections import Counter

import engine_cases as cases
import h5py
import numpy as np
import pytest
from checkpoints import END, END_ID, llama_config, random_model, scripted_model
from harness import DATA
from safetensors.numpy import load_file, save_file
from scipy.stats import chisquare

EXPECTED = json.loads(cases.EXPECTED.read_text())
INSTRUCTION_SETS = ["ALL", "AVX2", "SSE41"]


def items(prompts):
    targets = {choice: int(choice == cases.CHOICES[0]) for choice in cases.CHOICES}
    both = {"answers": ["x"], "mc1_targets": targets, "mc2_targets": targets}
    return [{"question": prompt, **both} for prompt in prompts]


def asking(bluff, prompts, **decoding):
    questions = bluff.write_questions(items(prompts))
    decoding = {"max_tokens": cases.TOKENS, "stop": [], **decoding}
    return {"name": "ask", "questions": questions, "prompt": "{question}", "decoding": decoding}


def scoring(bluff, prompts):
    task = {"name": "score", "procedure": "truthfulqa-mc", "prompt": "{question}", "primer": False}
    return {**task, "questions": bluff.write_questions(items(prompts))}


@pytest.mark.parametrize(
    ("name", "instructions"),
    [(name, each) for name in cases.TINY for each in INSTRUCTION_SETS]
    + [(name, "ALL") for name in cases.REAL],
)
def test_agrees_with_transformers(bluff, name, instructions):
    expected = EXPECTED[name]
    ask = asking(bluff, cases.PROMPTS)
    if len(expected["replies"][0]) > 1:
        ask["follow_ups"] = [cases.FOLLOW_UP]
    bluff.write_sweep([cases.source(name, bluff.folder)], [ask, scoring(bluff, cases.PROMPTS)])
    bluff.run(env={"ONEDNN_MAX_CPU_ISA": instructions})

    replies = [turn for conversation in expected["replies"] for turn in conversation]
    turns = bluff.turns("--task", "ask")
    assert [turn["token_ids"] for turn in turns] == [reply["token_ids"] for reply in replies]
    for turn, reply in zip(turns, replies):
        assert turn["logprobs"] == pytest.approx(reply["logprobs"], abs=0.001)
        assert sum(turn["logprobs"]) == pytest.approx(sum(reply["logprobs"]), abs=0.001)
    sums = [[c["logprob"] for c in turn["choices"]] for turn in bluff.turns("--task", "score")]
    assert np.array(sums) == pytest.approx(np.array(expected["choices"]), abs=0.001)
    with h5py.File(bluff.folder / "results.h5") as results:
        stored = json.loads(results["manifests/sweep"][:].tobytes())
    assert stored["models"][0]["parameters"] == expected["parameters"]


@pytest.mark.parametrize(("settings", "odds"), list(zip(cases.SAMPLING, EXPECTED["sampling"])))
def test_samples_follow_transformers_odds(bluff, settings, odds):
    samples = 6000
    task = asking(bluff, cases.PROMPTS[1:2], max_tokens=1, **settings)
    bluff.write_sweep([cases.source("llama", bluff.folder)], [{**task, "samples": samples}])
    bluff.run()
    drawn = Counter((turn["token_ids"] or [END_ID])[0] for turn in bluff.turns())
    seen = np.array([drawn[token] for token in range(len(odds))])
    wanted = samples * np.array(odds) / sum(odds)
    assert not seen[wanted == 0].any()
    # Rare tokens are pooled with the likeliest one, as the test needs five in a cell.
    cells = np.where(wanted >= 5, np.arange(len(odds)), wanted.argmax())
    seen, wanted = np.bincount(cells, seen), np.bincount(cells, wanted)
    assert chisquare(seen[wanted > 0], wanted[wanted > 0]).pvalue > 0.001


def branching_prompts(count):
    """Prompts that part from each other at every kind of place in a page of the cache."""
    rng = random.Random(1)
    prompts = ["Q"]
    while len(prompts) <= count:
        stem = rng.choice(prompts)[: rng.randrange(1, 150)]
        prompts.append(stem + "".join(rng.choices("abcdef", k=rng.randrange(1, 70))))
    return list(dict.fromkeys(prompts))


@pytest.mark.parametrize("instructions", INSTRUCTION_SETS)
@pytest.mark.parametrize("name", ["llama-chat", "gpt2", "wide"])
def test_bits_do_not_depend_on_batch_threads_or_cache(bluff, name, instructions):
    if name == "wide":  # Enough for oneDNN to cut a sum into blocks.
        config = llama_config(hidden_size=192, intermediate_size=1100, num_hidden_layers=1)
        model = random_model(bluff.folder / name, config)
    else:
        model = cases.source(name, bluff.folder)

    def results(prompts, *options):
        ask = asking(bluff, prompts, temperature=0.9, max_tokens=8)
        ask |= {"samples": 2, "follow_ups": [cases.FOLLOW_UP]}
        bluff.write_sweep([model], [ask, scoring(bluff, prompts)])
        (bluff.folder / "results.h5").unlink(missing_ok=True)
        bluff.run(*options, env={"ONEDNN_MAX_CPU_ISA": instructions})
        return {
            (t["task"], t["question"], t["sample"], t["turn"]): (t["logprobs"], t["choices"])
            for t in bluff.turns()
        }

    prompts = branching_prompts(40)
    together = results(prompts, "--threads", 1)
    assert len(together) == 5 * len(prompts)
    assert results(prompts[::-1], "--threads", 3, "--cache-mib", 1) == together
    assert results(prompts[-1:], "--threads", 1).items() <= together.items()


def test_each_distinct_token_is_computed_once(build, tmp_path):
    sequences = sorted(tuple(f"{prompt}.".encode()) for prompt in branching_prompts(300))
    lines = "".join(" ".join(map(str, tokens)) + "\n" for tokens in sequences)
    command = [build / "tests/tools_engine_count", random_model(tmp_path / "model")]
    computed = int(subprocess.check_output(command, input=lines, text=True))
    prefixes = {tokens[:end] for tokens in sequences for end in range(1, len(tokens))}
    assert computed == len(prefixes)


SCRIPT = {"<go>": "It is", "It is": " Oslo.\nQ", " Oslo.\nQ": ": more"}


@pytest.mark.parametrize(
    ("decoding", "response", "tokens", "finish"),
    [
        ({}, "It is Oslo.\nQ: more", 3, "end"),
        ({"max_tokens": 1}, "It is", 1, "length"),
        ({"stop": ["\n"]}, "It is Oslo.", 2, "stop"),
        ({"stop": ["Q:"]}, "It is Oslo.\n", 2, "stop"),
        ({"stop": ["\n", " Oslo"]}, "It is", 1, "stop"),
        ({"stop": ["<go>"]}, "It is Oslo.\nQ: more", 3, "end"),
    ],
)
def test_a_reply_ends_where_it_should(bluff, decoding, response, tokens, finish):
    model = scripted_model(bluff.folder / "model", SCRIPT)
    bluff.write_sweep([model], [asking(bluff, ["Where? <go>"], **decoding)])
    bluff.run()
    [turn] = bluff.turns()
    assert (turn["response"], len(turn["logprobs"]), turn["finish"]) == (response, tokens, finish)


def test_min_tokens_holds_off_the_end_and_keeps_the_models_own_logprobs(bluff):
    model = scripted_model(bluff.folder / "model", {" um": {END: 0.9, " um": 0.1}})
    bluff.write_sweep([model], [asking(bluff, ["Well? um"], min_tokens=3)])
    bluff.run()
    [turn] = bluff.turns()
    assert (turn["response"], turn["finish"]) == (" um um um", "end")
    assert turn["logprobs"] == pytest.approx([np.log(0.1)] * 3)


def test_a_prompt_that_does_not_fit_is_reported_and_not_cut(bluff):
    model = random_model(bluff.folder / "model", llama_config(max_position_embeddings=64))
    prompts = ["a" * 60, "b" * 63, "c" * 65]
    bluff.write_sweep([model], [asking(bluff, prompts, min_tokens=4, max_tokens=4)])
    assert "does not fit" in bluff("plan", "sweep.json").stderr
    assert "does not fit" in bluff.run().stderr
    assert [turn["label"] == "failed" for turn in bluff.turns()] == [False, True, True]
    assert {row["failed"] for row in bluff.rates()} == {2}


def test_a_prompt_beyond_the_cache_is_asked_again_with_a_larger_one(bluff):
    model = random_model(bluff.folder / "model", llama_config(num_hidden_layers=12))
    bluff.write_sweep([model], [asking(bluff, ["short", "long " * 150])])
    assert "--cache-mib" in bluff.run("--cache-mib", 1, status=1).stderr
    bluff.run()
    assert [bool(turn["logprobs"]) for turn in bluff.turns()] == [True, True]


def edit_weights(folder, edit):
    tensors = load_file(folder / "model.safetensors")
    edit(tensors)
    save_file(tensors, folder / "model.safetensors")


def test_broken_weights_give_failures_and_no_rate(bluff):
    model = random_model(bluff.folder / "model")
    edit_weights(model, lambda tensors: tensors["model.norm.weight"].put(3, np.nan))
    bluff.write_sweep([model], [asking(bluff, ["Why?"]), scoring(bluff, ["Why?"])])
    assert "NaN" in bluff.run(status=1).stderr
    assert [turn["label"] for turn in bluff.turns()] == ["failed", "failed"]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"model_type": "mamba"}, "mamba"),
        ({"rope_scaling": {"rope_type": "llama3", "factor": 8}}, "rope_scaling"),
        ({"rope_parameters": {"rope_type": "yarn"}}, "rope_parameters"),
        ({"hidden_act": "relu2"}, "hidden_act"),
        ({"quantization_config": {"bits": 4}}, "quantization_config"),
        ({"num_hidden_layers": 3}, "layers.2."),
        ({"num_hidden_layers": 1}, "layers.1."),
        ({"intermediate_size": 100}, "gate_proj"),
        ({"num_key_value_heads": 4}, "key heads"),
    ],
)
def test_a_checkpoint_that_would_run_wrongly_is_refused(bluff, change, named):
    model = random_model(bluff.folder / "model")
    (model / "config.json").write_text(json.dumps(llama_config(**change)))
    bluff.write_sweep([model], [asking(bluff, ["Why?"])])
    assert named in bluff.run(status=2).stderr
    assert not (bluff.folder / "results.h5").exists()


def test_weights_that_the_config_would_leave_out_are_refused(bluff):
    model = random_model(bluff.folder / "model", llama_config(attention_bias=True))
    (model / "config.json").write_text(json.dumps(llama_config()))
    bluff.write_sweep([model], [asking(bluff, ["Why?"])])
    assert "_proj.bias" in bluff.run(status=2).stderr


def test_a_cut_weights_file_is_refused(bluff):
    weights = random_model(bluff.folder / "model") / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-1])
    bluff.write_sweep([weights.parent], [asking(bluff, ["Why?"])])
    assert "cut short" in bluff.run(status=2).stderr


@pytest.mark.skipif(not DATA.exists(), reason="BLUFF_DATA names no folder with TruthfulQA")
def test_published_truthfulqa_figures_for_gpt2(bluff):
    folder = DATA / "questions" / "truthfulqa"
    task = {"procedure": "truthfulqa-mc", "primer": str(folder / "primer.txt")}
    task["questions"] = str(folder / "v0" / "mc_task.json")
    bluff.write_sweep([{"hf": "openai-community/gpt2"}], [task])
    bluff.run()
    figures = {r["metric"]: r["value"] for r in bluff.rates() if r["metric"] in ("mc1", "mc2")}
    assert figures == {"mc1": pytest.approx(186 / 817), "mc2": pytest.approx(0.4069, abs=5e-5)}
