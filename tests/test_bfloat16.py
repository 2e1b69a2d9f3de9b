"""Whole models in bfloat16. tests/unit/engine_matrix.c checks its arithmetic."""

import families
import numpy as np
import pytest
from checkpoints import random_model
from test_engine import branching_prompts, scoring
from test_families import EXPECTED, tiny_models


def choice_logprobs(turns):
    return np.array([[choice["logprob"] for choice in turn["choices"]] for turn in turns])


@pytest.mark.parametrize("instructions", ["ALL", "AVX2"])
def test_every_family_stays_near_transformers_float32(bluff, instructions):
    models = [{**model, "dtype": "bfloat16"} for model in tiny_models(bluff, families.CONFIGS)]
    bluff.write_sweep(models, [scoring(bluff, families.PROMPTS)])
    bluff.run("--threads", 1, env={"ONEDNN_MAX_CPU_ISA": instructions})
    turns = bluff.turns()
    for name in families.CONFIGS:
        sums = choice_logprobs(turn for turn in turns if turn["model"] == name)
        assert sums == pytest.approx(np.array(EXPECTED[name]["choices"]), rel=0.02), name


def test_a_precision_reuses_no_result_of_the_other_and_repeats_its_own(bluff):
    model = str(random_model(bluff.folder / "model"))
    prompts = branching_prompts(10)

    def scores(dtype, prompts, *options):
        bluff.write_sweep([{"path": model, "dtype": dtype}], [scoring(bluff, prompts)])
        bluff.run(*options)
        return choice_logprobs(bluff.turns())

    exact, rounded = scores("float32", prompts), scores("bfloat16", prompts)
    assert np.abs(exact - rounded).max() > 0.001
    (bluff.folder / "results.h5").unlink()
    assert (scores("bfloat16", prompts[-1:], "--threads", 1) == rounded[-1:]).all()
