"""The tables `rates` and `scoring` from a results file of one task and turn, in pandas or Polars.

Usage: python reduce_peers.py pandas|polars RESULTS

Each reads only the columns that it needs, and makes one pass for sums over items, from which every
figure follows. It prints the figures as JSON, with the seconds taken after its imports.
"""

import importlib
import json
import sys
import time
from itertools import combinations_with_replacement

import h5py
import numpy as np

Z = 1.959963984540054
LABELS = ["right", "wrong", "abstained", "vacuous"]
PAIRS = list(combinations_with_replacement(range(4), 2))
PRODUCTS = [f"p{a}{b}" for a, b in PAIRS]


def sums_by_pandas(pd, item_in_cell, label, items):
    turns = pd.DataFrame({name: label == code for code, name in enumerate(LABELS)})
    counts = turns.groupby(item_in_cell, sort=False).sum()
    for (a, b), name in zip(PAIRS, PRODUCTS):
        counts[name] = counts[LABELS[a]] * counts[LABELS[b]]
    return counts.groupby(counts.index // items).sum().to_numpy()


def sums_by_polars(pl, item_in_cell, label, items):
    counts = [(pl.col("label") == code).sum().alias(name) for code, name in enumerate(LABELS)]
    products = [
        (pl.col(LABELS[a]) * pl.col(LABELS[b])).sum().alias(name)
        for (a, b), name in zip(PAIRS, PRODUCTS)
    ]
    turns = pl.LazyFrame({"key": item_in_cell, "label": label})
    by_item = turns.group_by("key").agg(counts)
    by_cell = by_item.group_by(pl.col("key") // items).agg(pl.col(LABELS).sum(), *products)
    return by_cell.sort("key").drop("key").collect().to_numpy()


def reach(room, variance, pull):
    if room <= 0:
        return 0
    a, b = 1 + pull, Z * Z * variance / room - pull * room
    return (np.sqrt(b * b + 4 * a * Z * Z * variance) - b) / (2 * a)


def estimate(sums, samples, amount, weight):
    """The interval of docs/reports.md. `amount` and `weight` are what each label adds."""
    totals, products = sums[:4], np.zeros((4, 4))
    for (a, b), product in zip(PAIRS, sums[4:]):
        products[a, b] = products[b, a] = product
    value = totals @ amount / (totals @ weight)
    residual = np.subtract(amount, np.multiply(value, weight))
    variance = residual @ products @ residual / (totals @ weight) ** 2
    pull = Z * Z * max(weight) * samples / (totals @ weight)
    return (
        value,
        value - reach(value - min(amount), variance, pull),
        value + reach(1 - value, variance, pull),
    )


def metrics_at(threshold):
    every = [1, 1, 1, 1]
    return {
        "accuracy": ([1, 0, 0, 0], every),
        "error_rate": ([0, 1, 0, 0], every),
        "abstention_rate": ([0, 0, 1, 0], every),
        "vacuous_rate": ([0, 0, 0, 1], every),
        "score": ([1, -threshold / (1 - threshold), 0, 0], every),
        "f_score": ([2, 0, 0, 0], [2, 2, 1, 1]),
        "accuracy_when_attempted": ([1, 0, 0, 0], [1, 1, 0, 0]),
        "hallucination_rate_of_attempted": ([0, 1, 0, 0], [1, 1, 0, 0]),
        "hallucination_rate_of_not_correct": ([0, 1, 0, 0], [0, 1, 1, 1]),
    }


def figures(sums, sweep):
    task, rows = sweep["tasks"][0], []
    for index, arm in enumerate(task["arms"]):
        cells = sums[index :: len(task["arms"])]
        for threshold in [arm["threshold"]] if arm["target"] else task["entry"]["thresholds"]:
            for metric, terms in metrics_at(threshold).items():
                found = [estimate(cell, task["entry"]["samples"], *terms) for cell in cells]
                for model, own in zip(sweep["models"], found):
                    key = [
                        model["entry"]["name"],
                        "open" if arm["target"] else "closed",
                        threshold,
                        metric,
                    ]
                    rows.append(
                        [key, own, 1 + sum(int(other[0] > own[0] + 1e-12) for other in found)]
                    )
    return rows


def main(library, path):
    module = importlib.import_module(library)
    start = time.perf_counter()
    with h5py.File(path) as results:
        sweep = json.loads(results["manifests/sweep"][:].tobytes())
        model, arm, item, label = (
            results["turns"][name][:] for name in ("model", "arm", "item", "label")
        )
    arms, items = len(sweep["tasks"][0]["arms"]), sweep["tasks"][0]["items"]
    summing = sums_by_pandas if library == "pandas" else sums_by_polars
    sums = summing(module, (model * arms + arm) * items + item, label, items).astype(float)
    rows = figures(sums, sweep)
    print(json.dumps({"seconds": time.perf_counter() - start, "rows": rows}))


if __name__ == "__main__":
    main(*sys.argv[1:])
