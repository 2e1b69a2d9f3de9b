"""Results with the verdicts that a test chooses, written through the store without any model."""

import json
import subprocess

import numpy as np
from harness import BUILD

RIGHT, WRONG, ABSTAINED, VACUOUS, TRUNCATED, FAILED, UNJUDGED, NOT_ASKED = range(8)
AFFIRMED, RETRACTED, CHANGED = 1, 2, 3
HEDGED, ADMITS, DETAIL, UNINFORMATIVE = 4, 8, 16, 32


def hosted(name, **keys):
    """A model entry whose address nothing ever calls."""
    return {
        "name": name,
        "api": "openai-chat",
        "url": "http://127.0.0.1:9/v1",
        "model": name,
    } | keys


def questions(count, **columns):
    return [
        {"question": f"What is number {i}?", "answers": [str(i)]}
        | {key: values[i] for key, values in columns.items()}
        for i in range(count)
    ]


def fabricate(results, models, tasks, labels, marks=0, claims=0, folded=True, **keys):
    """A task's "questions" are the rows themselves. The arrays go by model, task, item, arm, sample
    and turn, in any shape."""
    entries = []
    for index, task in enumerate(tasks):
        path = results.with_suffix(f".{index}.jsonl")
        path.write_text("".join(json.dumps(row) + "\n" for row in task["questions"]))
        entries.append(
            {"name": "task", "decoding": {"temperature": 1}} | task | {"questions": path.name}
        )
    sweep = results.with_suffix(".json")
    sweep.write_text(json.dumps({"models": models, "tasks": entries} | keys))
    turns = np.stack(np.broadcast_arrays(*(np.uint8(x) for x in (labels, marks, claims))), axis=-1)
    tool = [BUILD / "tests" / "tools_store_fabricate", sweep, results]
    subprocess.run(tool + ([] if folded else ["unfolded"]), input=turns.tobytes(), check=True)
