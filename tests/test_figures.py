"""Figures draw the tables' own numbers, and stay legible."""

import itertools
import json

import matplotlib.style
import pytest
from bluff_analysis import figures
from matplotlib.backends.backend_agg import FigureCanvasAgg
from readers import HOSTILE
from simulated import Simulation

NAMES = ("rates", "scoring", "scaling", "risk-coverage", "reliability")


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    models = {
        f"m{size}-{step}": {"family": "f", "parameters": size, "step": step, "skill": skill}
        for (size, step), skill in zip(
            itertools.product([10**8, 10**9], [0, 100, 1000]), [0.3, 0.4, 0.5, 0.35, 0.55, 0.7]
        )
    }
    run = Simulation(tmp_path_factory.mktemp("figures"), models, 60, signals=["stated_confidence"])
    printed = {n: run("report", "results.h5", "--table", n, "--format", "json") for n in NAMES}
    return {name: json.loads(done.stdout) for name, done in printed.items()}


def drawn(chart):
    with matplotlib.style.context(["default", figures.STYLE]):
        figure = chart.draw()
        FigureCanvasAgg(figure).draw()
    return figure


def points(panel):
    return {tuple(point) for line in panel.lines for point in line.get_xydata()}


def where(rows, **wanted):
    found = [row for row in rows if wanted.items() <= row.items()]
    assert found
    return found


def test_points_are_the_tables_numbers(tables):
    panels = {kind: drawn(each[0]).axes for kind, each in figures.charts(tables).items()}
    for row in where(tables["scoring"], metric="score"):
        t = row["threshold"]
        assert (t / (1 - t), row["value"]) in points(panels["score"][0])
    across, up = (where(tables["rates"], metric=m) for m in ("abstention_rate", "error_rate"))
    assert {(100 * x["value"], 100 * y["value"]) for x, y in zip(across, up)} == points(
        panels["trade-off"][0]
    )
    for row in where(tables["scaling"], metric="error_rate", step=100):
        assert panels["scaling"][1].get_ylabel() == "wrong (%)"
        assert (row["parameters"], 100 * row["value"]) in points(panels["scaling"][1])
        assert (100, 100 * row["value"]) in points(panels["training"][1])
        bars = [bar for bars in panels["scaling"][1].collections for bar in bars.get_segments()]
        assert [100 * row["low"], 100 * row["high"]] in [list(bar[:, 1]) for bar in bars]
    for kind, x, y in (
        ("risk-coverage", "coverage", "risk"),
        ("reliability", "confidence", "accuracy"),
    ):
        for row in where(tables[kind], signal="stated_confidence"):
            assert (100 * row[x], 100 * row[y]) in points(panels[kind][-1])


def test_procedures_never_share_a_figure(tables):
    doubled = {
        name: rows + [row | {"judge": "other"} for row in rows] for name, rows in tables.items()
    }
    once, twice = figures.charts(tables), figures.charts(doubled)
    assert all(len(twice[kind]) == 2 * len(once[kind]) > 0 for kind in once)


def test_captions_own_up_to_missing_turns(tables):
    worst = tables["scoring"][0] | {"metric": "score_worst_case"}
    (whole,) = figures.charts(tables)["score"]
    (gappy,) = figures.charts({"scoring": [*tables["scoring"], worst]})["score"]
    assert "over 2%" in gappy.caption and "over 2%" not in whole.caption


def test_8_sizes_by_20_steps_stay_legible(tables):
    names = [*HOSTILE, "a", "b", "c"]
    steps = [0] + [2**i for i in range(19)]
    grown = {
        table: [
            row
            | {"model": f"{name} {step}", "family": HOSTILE[0], "step": step}
            | {"parameters": 7e7 * 2**size, "size": f"{70 * 2**size}M"}
            for size, name in enumerate(names)
            for step in steps
            for row in where(rows, model="m1000000000-1000")
        ]
        for table, rows in tables.items()
    }
    for kind, (chart,) in figures.charts(grown).items():
        figure = drawn(chart)
        (legend,) = figure.subfigs[1].legends
        assert len(legend.texts) == (4 if kind == "scaling" else 8)
        assert len({line.get_marker() for line in legend.get_lines()}) == len(legend.texts)
        assert figure.get_figwidth() == 3.25 and figure.get_figheight() < 8.5
        lowest = figure.axes[-1]
        left, right = lowest.get_xlim()
        ticks = [t for t in lowest.get_xticklabels() if left <= t.get_position()[0] <= right]
        texts = [*legend.texts, *figure.subfigs[0].texts, lowest.xaxis.label, *ticks]
        boxes = [text.get_window_extent() for text in texts if text.get_text()]
        assert all(text.get_fontsize() >= 7 for text in texts)
        assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2)), kind
        assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners()), kind


def test_each_stage_keeps_its_last_step_and_has_its_own_dashes(tables):
    rows = [
        row | {"stage": stage, "step": step}
        for stage, steps in [("base", range(1000, 9000, 1000)), ("tuned", [2500])]
        for step in steps
        for row in where(tables["scaling"], step=1000)
    ]
    (chart,) = figures.charts({"scaling": rows})["scaling"]
    (legend,) = drawn(chart).subfigs[1].legends
    names = [text.get_text() for text in legend.texts]
    assert names[-2:] == ["base, step 8,000", "tuned, step 2,500"]
    assert [line.get_linestyle() for line in legend.get_lines()] == ["-"] * 4 + ["--"]
