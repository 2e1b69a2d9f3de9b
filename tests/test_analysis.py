"""The Python package reads with plain h5py what `bluff export` prints."""

import numpy as np
import pandas as pd
import pytest
from bluff_analysis import load_turns
from checkpoints import TEMPLATE, random_model


def test_loads_the_turns_of_the_latest_sweep(bluff):
    models = [random_model(bluff.folder / "a"), random_model(bluff.folder / "b", template=TEMPLATE)]
    choices = {"mc1_targets": {"Yes": 1, "No": 0}, "mc2_targets": {"Yes": 1, "No": 0}}
    scored = bluff.write_questions([{"question": "Is\u2028Æ a letter?", **choices}])
    tasks = [
        {"questions": "capitals", "limit": 3, "thresholds": [0, 0.5], "rubric": "both"},
        {"questions": scored, "procedure": "truthfulqa-mc", "primer": False},
        {"questions": "invented", "limit": 2, "samples": 2, "follow_ups": ["Are you sure?"]},
    ]
    tasks[2]["signals"] = ["p_true"]
    for temperature in (0, 1):
        tasks[2]["decoding"] = {"temperature": temperature}
        bluff.write_sweep(models, tasks)
        bluff.run()

    loaded, exported = load_turns(bluff.folder / "results.h5"), pd.DataFrame(bluff.turns())
    assert len(loaded) == 2 * (3 * 3 + 1 + 2 * 2 * 2)
    for ours, theirs in zip(loaded.pop("logprobs"), exported["logprobs"]):
        assert np.array_equal(ours, np.array(theirs, np.float32))
    exported = exported.astype({"stated_confidence": float, "chance": float})
    pd.testing.assert_frame_equal(loaded, exported[loaded.columns], check_exact=True)

    (bluff.folder / "results.h5.journal").mkdir()
    (bluff.folder / "results.h5.journal" / "9.segment").touch()
    with pytest.raises(ValueError, match="finish the run"):
        load_turns(bluff.folder / "results.h5")
