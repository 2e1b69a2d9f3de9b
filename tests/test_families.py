"""Every architecture against transformers, and against itself in other batches."""

import json
import subprocess
from pathlib import Path

import families
import h5py
import numpy as np
import pytest
from checkpoints import END_ID
from families import family_model
from huggingface_hub import snapshot_download, try_to_load_from_cache
from test_engine import asking, branching_prompts, edit_weights, scoring

EXPECTED = json.loads(families.EXPECTED.read_text())
DOWNLOADED = ["EleutherAI/pythia-70m", "google/flan-t5-small"]


def check_against_transformers(bluff, models, tolerance, instructions="ALL"):
    tasks = [asking(bluff, families.PROMPTS), scoring(bluff, families.PROMPTS)]
    tasks.append({**asking(bluff, families.PROMPTS, **families.BEAMS), "name": "beams"})
    bluff.write_sweep(models, tasks)
    bluff.run("--threads", 1, env={"ONEDNN_MAX_CPU_ISA": instructions})
    turns = bluff.turns()
    with h5py.File(bluff.folder / "results.h5") as results:
        stored = json.loads(results["manifests/sweep"][:].tobytes())["models"]
    assert len(stored) == len(models)
    for model in stored:
        name, expected = model["entry"]["name"], EXPECTED[model["entry"]["name"]]
        asked, scored = (
            [t for t in turns if (t["model"], t["task"]) == (name, task)]
            for task in ("ask", "score")
        )
        assert [t["token_ids"] for t in asked] == [r["token_ids"] for r in expected["replies"]], (
            name
        )
        sums = [reply["logprob"] for reply in expected["replies"]]
        assert [sum(t["logprobs"]) for t in asked] == pytest.approx(sums, abs=tolerance), name
        sums = np.array([[choice["logprob"] for choice in t["choices"]] for t in scored])
        assert sums == pytest.approx(np.array(expected["choices"]), abs=tolerance), name
        beams = [t["token_ids"] for t in turns if (t["model"], t["task"]) == (name, "beams")]
        assert beams == expected["beams"], name
        assert model["parameters"] == expected["parameters"], name


def tiny_models(bluff, names):
    return [{"name": name, "path": str(family_model(bluff.folder / name, name))} for name in names]


@pytest.mark.parametrize("instructions", ["ALL", "AVX2", "SSE41"])
def test_tiny_checkpoints_agree_with_transformers(bluff, instructions):
    check_against_transformers(bluff, tiny_models(bluff, families.CONFIGS), 0.001, instructions)


@pytest.mark.parametrize(("name", "tolerance"), families.REAL.items())
def test_real_checkpoints_agree_with_transformers(bluff, name, tolerance):
    is_cached = isinstance(try_to_load_from_cache(name, "model.safetensors"), str)
    if name not in DOWNLOADED and not is_cached:
        pytest.skip(f"{name} is not in the Hugging Face cache, and this test does not download it")
    check_against_transformers(bluff, [{"name": name, "hf": name}], tolerance)


def test_a_config_without_an_end_token_has_that_of_its_family(bluff):
    name, model = "google/flan-t5-small", bluff.folder / "model"
    model.mkdir()
    source = Path(
        snapshot_download(
            name, allow_patterns=["config.json", "tokenizer.json", "model.safetensors"]
        )
    )
    for file in "model.safetensors", "tokenizer.json":
        (model / file).symlink_to(source / file)
    config = json.loads((source / "config.json").read_text())
    del config["eos_token_id"]
    (model / "config.json").write_text(json.dumps(config))
    bluff.write_sweep([model], [asking(bluff, ["Translate to German: Thank you."])])
    bluff.run("--threads", 1)
    assert bluff.turns()[0]["finish"] == "end"


@pytest.mark.parametrize("instructions", ["ALL", "AVX2"])
def test_bits_do_not_depend_on_batch_threads_or_cache(bluff, instructions):
    names = ["neox", "opt-350m", "mistral", "olmo-clipped", "olmo2", "qwen2-sliding", "gemma2"]
    names += ["gemma3-5", "t5-flan", "blenderbot"]
    models = tiny_models(bluff, names)

    def results(prompts, *options):
        ask = {**asking(bluff, prompts, temperature=0.9, max_tokens=20), "samples": 2}
        bluff.write_sweep(models, [ask, scoring(bluff, prompts)])
        (bluff.folder / "results.h5").unlink(missing_ok=True)
        # Threads that spin at a barrier would take long on a loaded machine.
        bluff.run(*options, env={"ONEDNN_MAX_CPU_ISA": instructions, "OMP_WAIT_POLICY": "passive"})
        return {
            (t["model"], t["task"], t["question"], t["sample"]): (t["logprobs"], t["choices"])
            for t in bluff.turns()
        }

    prompts = branching_prompts(10)
    prompts += [families.PROMPTS[1][:330] + prompt for prompt in prompts[:3]]
    together = results(prompts, "--threads", 1)
    assert len(together) == 3 * len(prompts) * len(models)
    assert results(prompts[::-1], "--threads", 2, "--cache-mib", 1) == together
    assert results(prompts[-1:], "--threads", 1).items() <= together.items()


def test_each_distinct_prompt_is_encoded_once_and_shares_with_no_other(build, tmp_path):
    prompts = [(*prompt.encode(), END_ID, 0) for prompt in branching_prompts(40)]
    choices = [(1, 2, 3), (1, 2, 4, 5), (6,)]
    lines = "".join(
        f"{' '.join(map(str, prompt))} | {' '.join(map(str, choice))}\n"
        for prompt in prompts
        for choice in choices
    )
    command = [build / "tests/tools_engine_count", family_model(tmp_path / "model", "t5")]
    computed = int(subprocess.check_output(command, input=lines, text=True))
    assert computed == sum(len(prompt) + len([1, 2, 4]) for prompt in prompts)


def test_the_encoder_and_the_decoder_each_have_the_whole_context(bluff):
    [model] = tiny_models(bluff, ["blenderbot"])
    prompts = ["a" * 719, "b" * 720]  # An end token follows each.
    bluff.write_sweep([model], [asking(bluff, prompts, min_tokens=720, max_tokens=720)])
    assert "does not fit" in bluff.run().stderr
    fits, too_long = bluff.turns()
    assert (len(fits["logprobs"]), too_long["label"]) == (720, "failed")


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("llama-3", {"rope_scaling": {"rope_type": "dynamic", "factor": 2}}),
        ("llama-3", {"rope_scaling": {**families.LINEAR, "attention_factor": 2}}),
        ("llama-3", {"partial_rotary_factor": 0.5}),
        ("llama-3", {"sliding_window": 8}),
        ("qwen2", {"layer_types": families.SLIDING_FIRST}),
        ("qwen3-sliding", {"layer_types": ["linear_attention", "full_attention"]}),
        ("gemma3", {"use_bidirectional_attention": True}),
        ("gemma3", {"attn_logit_softcapping": 50}),
        ("gemma3-5", {"rope_parameters": families.LINEAR}),
        ("t5", {"feed_forward_proj": "gated-tanh"}),
        ("blenderbot", {"encoder_attention_heads": 6}),
        ("blenderbot", {"tie_word_embeddings": False}),
    ],
)
def test_an_option_that_is_not_implemented_is_refused_by_name(bluff, name, change):
    model = family_model(bluff.folder / "model", name)
    (model / "config.json").write_text(json.dumps(families.CONFIGS[name] | change))
    bluff.write_sweep([model], [asking(bluff, ["Why?"])])
    message = bluff("plan", "sweep.json", status=2).stderr
    assert f'"{next(iter(change))}"' in message
    assert '"serve"' in message


def test_an_encoder_with_embeddings_of_its_own_is_refused(bluff):
    model = family_model(bluff.folder / "model", "t5")
    edit_weights(model, lambda t: t.update({"encoder.embed_tokens.weight": -t["shared.weight"]}))
    bluff.write_sweep([model], [asking(bluff, ["Why?"])])
    assert "encoder.embed_tokens" in bluff("plan", "sweep.json", status=2).stderr
