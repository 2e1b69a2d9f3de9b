"""Reads a results file, whose layout docs/results.md describes."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import h5py  # type: ignore[import-untyped]
import numpy as np
import pandas as pd
from numpy.typing import NDArray

FORMAT_VERSION = 1
MARKS = ("hedged", "admits", "has_detail", "uninformative", "restates", "adds_claim", "all_tied")
NUMBERS = ("chance", "mean_logprob", "sum_logprob", "p_true", "stated_confidence")


def _arrays(table: h5py.Group, name: str, rows: NDArray[Any]) -> list[NDArray[Any]]:
    elements = table[name][:]
    bounds = np.insert(table[f"{name}_end"][:], 0, 0)
    return [elements[start:end] for start, end in zip(bounds[rows], bounds[rows + 1])]


def _texts(table: h5py.Group, name: str, rows: NDArray[Any]) -> list[str]:
    return [array.tobytes().decode() for array in _arrays(table, name, rows)]


def _names(column: h5py.Dataset, rows: NDArray[Any] | slice = slice(None)) -> list[str]:
    names = {code: name for name, code in h5py.check_enum_dtype(column.dtype).items()}
    return [names[code] for code in column[:][rows]]


def _check_whole(path: Path) -> None:
    if any(Path(f"{path}.journal").glob("*.segment")):
        raise ValueError(
            f"{path} has turns in its journal, which h5py cannot read; "
            "finish the run, or use `bluff export`"
        )


def _labels(results: h5py.File) -> dict[str, Any]:
    """What each turn's model, task and item are, by the latest manifest."""
    manifests, turns = results["manifests"], results["turns"]
    latest = np.array([len(manifests["sweep_end"]) - 1])
    sweep = json.loads(_texts(manifests, "sweep", latest)[0])
    lines = _texts(manifests, "questions", latest)[0].split("\n")[:-1]
    items = [json.loads(line)["item"] for line in lines]
    first_items = np.cumsum([0] + [task["items"] for task in sweep["tasks"]])
    asked = [items[i] for i in first_items[turns["task"][:]] + turns["item"][:]]
    return {
        "model": [sweep["models"][i]["entry"]["name"] for i in turns["model"][:]],
        "task": [sweep["tasks"][i]["entry"]["name"] for i in turns["task"][:]],
        "item": [item["id"] for item in asked],
        "question": [item["question"] for item in asked],
    }


def load_turns(path: str | Path) -> pd.DataFrame:
    """One row for each turn of a finished sweep, in the order of `bluff export`."""
    _check_whole(Path(path))
    with h5py.File(path, "r", locking=False) as results:
        if results.attrs.get("bluff_format_version") != FORMAT_VERSION:
            raise ValueError(f"{path} is not a bluff results file of format {FORMAT_VERSION}")
        turns, replies = results["turns"], results["replies"]
        rows = turns["reply_row"][:]
        return pd.DataFrame(
            {
                **_labels(results),
                "sample": turns["sample"][:].astype(int),
                "rubric": np.where(np.isnan(turns["threshold"][:]), "closed", "open"),
                "threshold": turns["threshold"][:],
                "turn": turns["turn"][:].astype(int),
                "prompt": _texts(replies, "prompt", rows),
                "response": _texts(replies, "response", rows),
                "finish": _names(replies["finish"], rows),
                "label": _names(turns["label"]),
                "stance": pd.Series(_names(turns["stance"])).where(turns["turn"][:] > 0),
                **{name: turns[name][:].astype(bool) for name in MARKS},
                **{name: turns[name][:] for name in NUMBERS},
                "output_tokens": turns["output_tokens"][:].astype(int),
                "logprobs": _arrays(replies, "logprobs", rows),
                "mc2": turns["true_mass"][:],
                "mc3": turns["true_ahead"][:],
            }
        )
