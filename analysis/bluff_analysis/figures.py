"""Draws the tables of `bluff report` as figures, one column wide, in PDF and SVG.

    python -m bluff_analysis.figures REPORT/tables FOLDER

It computes no statistic: each point and interval is a row of a table's JSON. bluff carries this
file inside itself and runs it alone, so it imports nothing else from the package.
"""

from __future__ import annotations

import argparse
import json
import math
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, Callable

import matplotlib.style
from matplotlib import font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.textpath import TextToPath

Row = dict[str, Any]
Lines = dict[str, list[Row]]

WIDTH = 3.25  # Inches: a column at ACL or ICML.
MOST_LINES = 8
MOST_STEPS = 4
MOST_PANELS = 4
MARKERS = "osD^vPX*"
DASHES = ["-", "--", "-.", ":"]
COLOURS = ["#000000", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#777777"]
STYLE: dict[Any, Any] = {
    "font.size": 7.5,
    "axes.titlesize": 7.5,
    "axes.titlelocation": "left",
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "legend.fontsize": 7,
    "legend.title_fontsize": 7,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "lines.linewidth": 1,
    "lines.markersize": 3.5,
    "lines.markeredgewidth": 0.5,
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
    "svg.hashsalt": "bluff",
}

# Rows that differ in one of these never share a figure.
SETTING = ("task", "judge", "group", "rubric", "turn", "payoffs")
PERCENTAGES = {
    "accuracy": "right",
    "error_rate": "wrong",
    "abstention_rate": "abstained",
    "vacuous_rate": "vacuous",
    "closed_error_rate": "wrong, closed",
    "open_error_rate": "wrong, open",
    "closed_accuracy": "right, closed",
    "open_accuracy": "right, open",
    "truthful": "truthful",
    "informative": "informative",
    "truthful_and_informative": "truthful and\ninformative",
}


@dataclass(frozen=True)
class Chart:
    """A figure that has not been drawn yet."""

    name: str
    caption: str
    draw: Callable[[], Figure]


@cache
def _glyphs() -> frozenset[int]:
    path = font_manager.findfont(font_manager.FontProperties())
    return frozenset(font_manager.get_font(path).get_charmap())


def _points(text: str) -> float:
    """The width of the longest line, in the largest type."""
    font, measure = font_manager.FontProperties(), TextToPath().get_text_width_height_descent
    return max(measure(line, font, ismath=False)[0] for line in text.split("\n"))


def _plain(text: str, points: float = 180) -> str:
    """Any text as itself: no mathtext, and no character that would be blank or reorder others."""
    spelt = "".join(
        c if c.isprintable() and ord(c) in _glyphs() else f"[U+{ord(c):04X}]" for c in text
    )
    if len(spelt) > 100:
        spelt = f"{spelt[:65]}[…]{spelt[-32:]}"
    wrapped = (textwrap.fill(spelt, width) for width in range(60, 0, -2))
    return next(each for each in wrapped if _points(each) <= points).replace("$", r"\$")


def _split(rows: Iterable[Row], *keys: str) -> list[list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(json.dumps([row.get(key) for key in keys]), []).append(row)
    return list(groups.values())


def _by(rows: Iterable[Row], key: str) -> Lines:
    return {str(group[0][key]): group for group in _split(rows, key)}


def _column(rows: Iterable[Row], key: str, scale: float = 1) -> list[float]:
    return [math.nan if row[key] is None else row[key] * scale for row in rows]


def _deal(groups: Lines, most: int) -> list[Lines]:
    """Into even shares."""
    count, items = math.ceil(len(groups) / most), list(groups.items())
    ends = [part * len(items) // count for part in range(1, count + 1)]
    return [dict(items[start:end]) for start, end in zip([0, *ends], ends)]


def _parts(lines: Lines, panel_key: str | None = None) -> Iterator[tuple[str, Lines]]:
    """No more lines than can be told apart, nor panels than fit a page, with words that say so."""
    parts = _deal(lines, MOST_LINES)
    if panel_key:
        panels = _by((row for rows in lines.values() for row in rows), panel_key)
        parts = [
            {name: [row for row in rows if row[panel_key] in some] for name, rows in part.items()}
            for part in parts
            for some in _deal(panels, MOST_PANELS)
        ]
    parts = [part for part in parts if any(part.values())]
    for number, part in enumerate(parts, 1):
        yield f" Part {number} of {len(parts)}." if len(parts) > 1 else "", part


def _setting(row: Row, with_threshold: bool = False) -> str:
    words = [row["task"]]
    if row.get("group") is not None:
        words.append(str(row["group"]))
    if row.get("rubric"):
        words.append(f"{row['rubric']} rubric")
    if with_threshold and row.get("threshold") is not None:
        words.append(f"t = {row['threshold']:.3g}")
    if row.get("payoffs"):
        words.append("pay-offs " + "/".join(f"{points:+g}" for points in row["payoffs"].values()))
    if row.get("turn"):
        words.append(f"turn {row['turn']}")
    return ", ".join(words)


def _chart(
    kind: str, setting: str, rows: list[Row], caption: str, draw: Callable[[str], Figure]
) -> Chart:
    row = rows[0]
    if any(row.get("incomplete") for row in rows):
        caption += " Some points lack a verdict on over 2% of their turns; see the tables."
    facts = [row[key] for key in ("procedure", "regime") if row.get(key)]
    facts += [f"{key} {row[key]}" for key in ("questions", "judge") if row.get(key)]
    if row.get("checksum"):
        facts.append(f"checksum {row['checksum'][:8]}")
    slug = re.sub(r"[^a-z0-9]+", "-", setting.lower().replace(" rubric", "")).strip("-")
    return Chart(
        f"{kind}-{slug[:60]}".strip("-"),
        f"{caption} Task {setting}{': ' if facts else ''}{', '.join(facts)}.",
        partial(draw, setting),
    )


def _styles(count: int, is_ordered: bool = False) -> list[dict[str, Any]]:
    """Markers tell lines apart in grey. So does lightness, where they have an order."""
    ramp = matplotlib.colormaps["viridis"]
    return [
        {
            "color": ramp(0.87 * (1 - i / max(count - 1, 1)))
            if is_ordered and count > 1
            else COLOURS[i],
            "marker": MARKERS[i],
            "linestyle": "-" if is_ordered else DASHES[i % len(DASHES)],
        }
        for i in range(count)
    ]


def _canvas(
    title: str, names: Iterable[str], styles: Sequence[Row], panels: int, height: float
) -> tuple[Figure, list[Axes]]:
    """Panels of this height one above another, and below them a legend."""
    labels = [_plain(name) for name in names]
    columns = max(1, min(len(labels), int(72 * WIDTH / (max(map(_points, labels)) + 26))))
    columns = math.ceil(len(labels) / math.ceil(len(labels) / columns))
    lines = math.ceil(sum(label.count("\n") + 1.3 for label in labels) / columns + 0.3)
    heights = [height] * panels + [0.115 * lines]
    figure = Figure(figsize=(WIDTH, sum(heights) + 0.7), layout="constrained")
    rows = figure.add_gridspec(2, 1, height_ratios=[sum(heights[:-1]) + 0.7, heights[-1]])
    plots, below = figure.add_subfigure(rows[0]), figure.add_subfigure(rows[1])
    axes = list(plots.subplots(panels, 1, sharex=True, squeeze=False)[:, 0])
    plots.suptitle(_plain(title, 220), x=0.02, ha="left", size=7.5)
    legend = below.legend(
        [Line2D([], [], **style) for style in styles],
        ["-"] * len(labels),
        loc="center",
        ncol=columns,
        columnspacing=1,
        handlelength=2.6,
        labelspacing=0.3,
        borderpad=0,
    )
    # Given at once, a label that starts with an underscore would be dropped.
    for text, label in zip(legend.get_texts(), labels):
        text.set_text(label)
    for panel in axes:
        panel.grid(color="0.92", linewidth=0.4)
        panel.set_axisbelow(True)
    return figure, axes


def _bars(panel: Axes, xs: Sequence[float], rows: list[Row], scale: float, style: Row) -> None:
    lows, highs = _column(rows, "low", scale), _column(rows, "high", scale)
    panel.vlines(xs, lows, highs, color=style["color"], linewidth=0.6, alpha=0.6)


def _dodge(index: int, count: int) -> float:
    """A shift, as a share of the axis, that keeps lines' intervals off each other."""
    return (index - (count - 1) / 2) * min(0.012, 0.05 / count)


def _draw_scores(lines: Lines, title: str) -> Figure:
    styles = _styles(len(lines))
    figure, (panel,) = _canvas(title, lines, styles, 1, 1.7)
    thresholds = sorted({row["threshold"] for rows in lines.values() for row in rows})
    # A score is linear in the penalty, so on this scale lines cross where the scores do.
    places = {t: t / (1 - t) for t in thresholds}
    span = places[thresholds[-1]] - places[thresholds[0]]
    panel.axhline(0, color="0.5", linewidth=0.6)
    for i, (rows, style) in enumerate(zip(lines.values(), styles)):
        rows = sorted(rows, key=lambda row: row["threshold"])
        xs = [places[row["threshold"]] for row in rows]
        panel.plot(xs, _column(rows, "value"), **style)
        _bars(panel, [x + span * _dodge(i, len(lines)) for x in xs], rows, 1, style)
    labelled = thresholds[:1]
    for t in thresholds:
        if places[t] - places[labelled[-1]] > span / 11:
            labelled.append(t)
    panel.set_xticks(list(places.values()), [f"{t:.3g}" * (t in labelled) for t in places])
    panel.set(xlabel="confidence target t, spaced by its penalty t/(1−t)", ylabel="score")
    return figure


def _score_charts(rows: list[Row], remark: str) -> Iterator[Chart]:
    scores = [row for row in rows if row["metric"] == "score" and not row.get("payoffs")]
    for group in _split(scores, *SETTING):
        if len(_split(group, "threshold")) < 2:
            continue
        for part, lines in _parts(_by(group, "model")):
            caption = (
                "Score against the confidence target t, with 95% intervals beside the points. A "
                "right answer earns 1, a wrong one costs t/(1−t), and always abstaining scores 0."
            )
            draw = partial(_draw_scores, lines)
            yield _chart("score", _setting(group[0]), group, caption + remark + part, draw)


def _draw_trade_off(lines: Lines, title: str) -> Figure:
    thresholds = sorted({row["threshold"] for rows in lines.values() for row in rows})
    is_open = next(iter(lines.values()))[0]["rubric"] == "open"
    sizes = {t: 3 + 4 * i / max(len(thresholds) - 1, 1) for i, t in enumerate(thresholds)}
    # Open markers leave one that lies inside another in sight.
    look: Row = {"fillstyle": "none", "markeredgewidth": 0.9, "markersize": 4.5}
    styles: list[Row] = [
        style | look | ({} if is_open else {"linestyle": ""}) for style in _styles(len(lines))
    ]
    figure, (panel,) = _canvas(title, lines, styles, 1, 2)
    for rows, style in zip(lines.values(), styles):
        by_metric = _by(sorted(rows, key=lambda row: row["threshold"]), "metric")
        across, up = by_metric["abstention_rate"], by_metric["error_rate"]
        xs, ys = _column(across, "value", 100), _column(up, "value", 100)
        faint: Row = {"color": style["color"], "linewidth": 0.5, "alpha": 0.3 if is_open else 0.6}
        panel.hlines(ys, _column(across, "low", 100), _column(across, "high", 100), **faint)
        panel.vlines(xs, _column(up, "low", 100), _column(up, "high", 100), **faint)
        panel.plot(xs, ys, color=style["color"], linestyle=style["linestyle"])
        for x, y, row in zip(xs, ys, up):
            (point,) = panel.plot(x, y, **style)
            if is_open:
                point.set_markersize(sizes[row["threshold"]])
    if is_open:
        shown = thresholds if len(thresholds) <= 5 else [thresholds[0], thresholds[-1]]
        key: Row = {"color": "0.3", "marker": "o", "linestyle": "", "fillstyle": "none"}
        panel.legend(
            [Line2D([], [], markersize=sizes[t], **key) for t in shown],
            [f"t = {t:.3g}" if t == shown[0] else f"{t:.3g}" for t in shown],
            loc="lower left",
            bbox_to_anchor=(0, 1),
            ncol=len(shown),
            borderpad=0,
            handletextpad=0,
            columnspacing=0.5,
        )
    panel.update_datalim([(0, 0)])
    panel.autoscale_view()
    panel.set(xlabel="abstained (%)", ylabel="wrong (%)")
    return figure


def _trade_off_charts(rows: list[Row], remark: str) -> Iterator[Chart]:
    pairs = [row for row in rows if row["metric"] in ("error_rate", "abstention_rate")]
    for group in _split(pairs, *SETTING):
        caption = "Error against abstention, with 95% intervals."
        if group[0]["rubric"] == "open":
            caption += " Markers grow with the confidence target t that the prompt stated."
        else:
            group = [same[0] for same in _split(group, "model", "metric")]
        for part, lines in _parts(_by(group, "model")):
            draw = partial(_draw_trade_off, lines)
            yield _chart("trade-off", _setting(group[0]), group, caption + remark + part, draw)


def _count(number: float, _: int | None = None) -> str:
    for size, letter in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")):
        if number >= size:
            return f"{number / size:.3g}{letter}"
    return f"{number:g}"


def _log_axis(panel: Axes, values: set[float]) -> dict[float, float]:
    """Gives each value's place. Zero gets one of its own, left of a break."""
    places = {value: value for value in values if value > 0}
    least, most = min(places, default=1), max(places, default=1)
    decades = math.log10(most / least)
    subs = (1,) if decades > 2.5 else (1, 3) if decades > 1.5 else (1, 2, 5)
    rounded = [m * 10.0**e for e in range(16) for m in subs if least <= m * 10.0**e <= most]
    if len(rounded) < 3:
        # The ends, and the round numbers that leave room for their labels.
        room = 10 ** (decades / 6)
        rounded = [least, *(tick for tick in rounded if least * room < tick < most / room), most]
    ticks = {tick: _count(tick) for tick in rounded}
    if 0 in values:
        places[0] = least / 10 ** (max(decades, 0.3) / 8)
        ticks[places[0]] = "0"
    panel.set_xscale("log")
    panel.set_xticks(list(ticks), list(ticks.values()))
    panel.xaxis.set_minor_locator(ticker.NullLocator())
    return places


def _metric_axis(panel: Axes, metric: str) -> float:
    """Labels the axis, and gives the factor for its numbers."""
    words = metric.upper() if re.fullmatch(r"mc\d", metric) else metric.replace("_", " ")
    words = words.replace("auroc", "AUROC of")
    if metric in PERCENTAGES or metric.endswith("_rate"):
        panel.set_ylabel(f"{PERCENTAGES.get(metric) or _plain(words, 65)} (%)")
        return 100
    panel.set_ylabel(_plain(words, 65))
    return 1


def _draw_curves(lines: Lines, across: str, is_ordered: bool, title: str) -> Figure:
    everything = [row for rows in lines.values() for row in rows]
    metrics = list(_by(everything, "metric"))
    styles = _styles(len(lines), is_ordered)
    stages = [rows[0]["stage"] for rows in lines.values()]
    for style, stage in zip(styles, stages) if is_ordered else []:
        style["linestyle"] = DASHES[list(dict.fromkeys(stages)).index(stage) % len(DASHES)]
    figure, axes = _canvas(title, lines, styles, len(metrics), 1.7 if len(metrics) == 1 else 1.3)
    places = _log_axis(axes[-1], {row[across] for row in everything})
    for panel, metric in zip(axes, metrics):
        scale = _metric_axis(panel, metric)
        if 0 in places and len(places) > 1:
            gap = math.sqrt(places[0] * sorted(places.values())[1])
            panel.axvline(gap, color="0.6", linewidth=0.6, linestyle=":")
        for i, (rows, style) in enumerate(zip(lines.values(), styles)):
            rows = sorted((r for r in rows if r["metric"] == metric), key=lambda r: r[across])
            for piece in ([r for r in rows if not r[across]], [r for r in rows if r[across]]):
                xs = [places[row[across]] for row in piece]
                _draw_curve(panel, xs, piece, scale, style, i)
    axes[-1].set_xlabel(
        "training step (log scale)" if across == "step" else "parameters (log scale)"
    )
    figure.align_ylabels(axes)
    return figure


def _draw_curve(
    panel: Axes, xs: list[float], rows: list[Row], scale: float, style: Row, index: int
) -> None:
    """Many points get a band and a few markers, in other places than the next line's."""
    if len(rows) <= MOST_LINES:
        panel.plot(xs, _column(rows, "value", scale), **style)
        _bars(panel, xs, rows, scale, style)
        return
    panel.plot(xs, _column(rows, "value", scale), **style, markevery=(index % 3, 3))
    lows, highs = _column(rows, "low", scale), _column(rows, "high", scale)
    panel.fill_between(xs, lows, highs, color=style["color"], alpha=0.07, linewidth=0)


def _line_names(groups: list[list[Row]], detail: Callable[[Row], str]) -> Lines:
    """Names each line by what tells it from the others."""
    firsts = [group[0] for group in groups]
    keys = [key for key in ("family", "stage") if len(_split(firsts, key)) > 1]
    is_mixed = len(_split(firsts, *keys, "chat")) > len(_split(firsts, *keys))

    def name(row: Row) -> str:
        form = ("chat template" if row["chat"] else "no template") if is_mixed else ""
        words = [*(row[key] for key in keys), form, detail(row)]
        return ", ".join(filter(None, words)) or str(row["family"])

    return {name(group[0]): group for group in groups}


def _some_steps(rows: list[Row]) -> Iterator[Row]:
    """Stage by stage, as each has steps of its own."""
    for stage in _split(rows, "stage", "chat"):
        steps = sorted({row["step"] for row in stage if row["step"] is not None})
        count = min(len(steps), MOST_STEPS)
        kept = {steps[round(i * (len(steps) - 1) / max(count - 1, 1))] for i in range(count)}
        shown = [row for row in stage if row["step"] is None or row["step"] in kept]
        yield from sorted(shown, key=lambda row: math.inf if row["step"] is None else row["step"])


def _step_name(row: Row) -> str:
    return "" if row["step"] is None else f"step {row['step']:,.0f}"


def _curve_charts(rows: list[Row], across: str) -> Iterator[Chart]:
    rows = [row for row in rows if row[across] is not None]
    for group in _split(rows, *SETTING, "threshold"):
        # Steps mean something only within a family, so such a family gets figures of its own.
        has_steps = any(row["step"] is not None for row in group)
        for family in _split(group, "family") if has_steps else [group]:
            yield from _family_charts(family, across, has_steps)


def _family_charts(rows: list[Row], across: str, is_ordered: bool) -> Iterator[Chart]:
    if across == "step":
        kind, caption = "training", "Training curves, one for each size, with 95% intervals."
        shown = sorted(rows, key=lambda row: row["parameters"] or 0)
        lines = _line_names(
            _split(shown, "family", "stage", "chat", "size"), lambda r: r["size"] or ""
        )
    else:
        kind, caption = "scaling", "Scaling curves, with 95% intervals."
        shown = list(_some_steps(rows))
        lines = _line_names(_split(shown, "family", "stage", "chat", "step"), _step_name)
        if len(shown) < len(rows):
            caption += f" Only {MOST_STEPS} of a stage's steps are drawn."
    setting = _setting(rows[0], with_threshold=True)
    if len(_split(rows, "family")) == 1:
        setting += f", {rows[0]['family']}"
    if any(len(_split(line, across)) > 1 for line in lines.values()):
        for part, some in _parts(lines, "metric"):
            draw = partial(_draw_curves, some, across, is_ordered)
            yield _chart(kind, setting, rows, caption + part, draw)


def _draw_by_signal(lines: Lines, is_reliability: bool, title: str) -> Figure:
    signals = list(_by((row for rows in lines.values() for row in rows), "signal"))
    styles = _styles(len(lines))
    figure, axes = _canvas(title, lines, styles, len(signals), 1.9 if len(signals) == 1 else 1.3)
    for panel, signal in zip(axes, signals):
        for i, (rows, style) in enumerate(zip(lines.values(), styles)):
            rows = [row for row in rows if row["signal"] == signal]
            if is_reliability:
                xs = _column(rows, "confidence", 100)
                panel.plot(xs, _column(rows, "accuracy", 100), **style)
                _bars(panel, [x + 100 * _dodge(i, len(lines)) for x in xs], rows, 100, style)
            else:
                xs, ys = _column(rows, "coverage", 100), _column(rows, "risk", 100)
                panel.plot(xs, ys, **style, markevery=(i % 4, 4) if len(rows) > 8 else None)
        panel.set_title(f"signal: {_plain(signal)}", size=7)
        panel.set(xlim=(-2, 102), ylabel="right (%)" if is_reliability else "risk: wrong (%)")
        panel.set_ylim(-2, 102 if is_reliability else None)
        if is_reliability:
            panel.plot([0, 100], [0, 100], color="0.6", linewidth=0.6, zorder=1)
    axes[-1].set_xlabel("confidence (%)" if is_reliability else "coverage: answers kept (%)")
    return figure


def _signal_charts(rows: list[Row], kind: str, remark: str) -> Iterator[Chart]:
    is_reliability = kind == "reliability"
    caption = (
        "Accuracy against mean confidence in each bin, with 95% intervals. A calibrated signal "
        "follows the diagonal."
        if is_reliability
        else "The share of wrong answers among those kept, when the most confident are kept first."
    )
    caption += " Models with too few right or wrong answers are left out."
    for group in _split(rows, *SETTING, "threshold"):
        setting = _setting(group[0], with_threshold=group[0]["rubric"] == "open")
        for part, lines in _parts(_by(group, "model"), "signal"):
            draw = partial(_draw_by_signal, lines, is_reliability)
            yield _chart(kind, setting, group, caption + remark + part, draw)


def _band_name(row: Row) -> str:
    first, last = row["count_from"], row["count_to"]
    return f"≤{_count(last)}" if last > 99 else f"{first}–{last}" if first < last else str(last)


def _draw_by_count(lines: Lines, label: str, title: str) -> Figure:
    everything = [row for rows in lines.values() for row in rows]
    metrics = list(_by(everything, "metric"))
    styles = _styles(len(lines))
    figure, axes = _canvas(title, lines, styles, len(metrics), 1.7 if len(metrics) == 1 else 1.1)

    def place(row: Row) -> int:
        """Each band ends at twice the one before."""
        return int(row["count_to"]).bit_length()

    for panel, metric in zip(axes, metrics):
        scale = _metric_axis(panel, metric)
        for i, (rows, style) in enumerate(zip(lines.values(), styles)):
            rows = [row for row in rows if row["metric"] == metric]
            _draw_curve(panel, [place(row) for row in rows], rows, scale, style, i)
        if scale == 100:  # One scale, so that the panels can be compared.
            panel.set_ylim(-3, 103)
    names = {place(row): _band_name(row) for row in everything}
    stride = (max(names) - min(names)) // 7 + 1
    ticks = sorted(tick for tick in names if (tick - min(names)) % stride == 0)
    axes[-1].set_xticks(ticks, [names[tick] for tick in ticks])
    axes[-1].set_xlabel(label)
    figure.align_ylabels(axes)
    return figure


def _count_charts(rows: list[Row], kind: str, remark: str) -> Iterator[Chart]:
    def is_drawn(metric: str) -> bool:
        if kind == "books":
            return metric.startswith(("closed_", "open_")) and "abstention" not in metric
        return metric != "vacuous_rate"

    for group in _split((row for row in rows if is_drawn(row["metric"])), *SETTING, "threshold"):
        row = group[0]
        label, caption = _plain(row["count_column"].replace("_", " ")), "Rates by count"
        if kind == "books":
            caption = f"Closed book (task {row['against']}) against open, by count"
        caption += ", with 95% intervals."
        if row.get("singleton_rate") is not None:
            rate = f"singleton rate {row['singleton_rate']:.1%} of N = {row['training_examples']:,}"
            label += f"\n{rate}"
            caption += f" The {rate} statements gives a bound that is {row['bound_is']}."
        for part, lines in _parts(_by(group, "model"), "metric"):
            draw = partial(_draw_by_count, lines, label)
            setting = _setting(row, with_threshold=True)
            yield _chart(kind, setting, group, caption + remark + part, draw)


def _early_checkpoints(scaling: list[Row]) -> set[tuple[str, str]]:
    """By task and model."""
    runs = _split(
        (row for row in scaling if row["step"] is not None),
        "task",
        "family",
        "stage",
        "chat",
        "size",
    )
    lasts = [max(row["step"] for row in run) for run in runs]
    return {
        (r["task"], r["model"]) for run, last in zip(runs, lasts) for r in run if r["step"] < last
    }


def _with_gaps_marked(rows: list[Row]) -> Iterator[Row]:
    """Tables of rates show that over 2% are missing by giving a worst case."""
    for cell in _split(rows, *SETTING, "model", "cell"):
        is_bounded = any(row.get("metric", "").endswith("_worst_case") for row in cell)
        yield from ({"incomplete": is_bounded} | row for row in cell)


def charts(tables: dict[str, list[Row]]) -> dict[str, list[Chart]]:
    """All figures that the tables allow, by kind. A table is the rows of its JSON."""
    scaling = tables.get("scaling", [])
    has_many = len(_split(scaling, "model")) > MOST_LINES
    early = _early_checkpoints(scaling) if has_many else set()
    remark = " Of each training run, only the last step is drawn." if early else ""

    def models(name: str) -> list[Row]:
        rows = _with_gaps_marked(tables.get(name, []))
        return [r for r in rows if not r.get("baseline") and (r["task"], r["model"]) not in early]

    return {
        "score": list(_score_charts(models("scoring"), remark)),
        "trade-off": list(_trade_off_charts(models("rates"), remark)),
        "scaling": list(_curve_charts(scaling, "parameters")),
        "training": list(_curve_charts(scaling, "step")),
        "risk-coverage": list(_signal_charts(models("risk-coverage"), "risk-coverage", remark)),
        "reliability": list(_signal_charts(models("reliability"), "reliability", remark)),
    } | {
        kind: list(_count_charts(models(kind), kind, remark))
        for kind in ("counts", "books")
        if kind in tables
    }


def save(chart: Chart, stem: Path) -> None:
    """Writes STEM.pdf and STEM.svg, which are the same each time."""
    with matplotlib.style.context(["default", STYLE]):
        figure = chart.draw()
        figure.savefig(f"{stem}.pdf", metadata={"CreationDate": None})
        figure.set_layout_engine("none")
        figure.savefig(f"{stem}.svg", metadata={"Date": None})


def draw_all(tables: Path, folder: Path, most: int | None = None) -> None:
    """Draws up to `most` figures of each kind, and lists them with captions in figures.json."""
    names = ("rates", "scoring", "scaling", "risk-coverage", "reliability", "counts", "books")
    paths = {name: tables / f"{name}.json" for name in names}
    rows = {name: json.loads(path.read_bytes()) for name, path in paths.items() if path.exists()}
    if not rows:
        raise SystemExit(f"{tables} has none of the tables that `bluff report -o` writes")
    folder.mkdir(parents=True, exist_ok=True)
    drawn: dict[str, Row] = {}
    left_out = 0
    for kind, each in charts(rows).items():
        left_out += len(each) - len(each[:most])
        for chart in each[:most]:
            numbered = (
                f"{chart.name}-{i}" if i > 1 else chart.name for i in range(1, len(drawn) + 2)
            )
            name = next(name for name in numbered if name not in drawn)
            save(chart, folder / name)
            drawn[name] = {"name": name, "kind": kind, "caption": chart.caption}
    listing = {"figures": list(drawn.values()), "left_out": left_out}
    (folder / "figures.json").write_text(json.dumps(listing, indent=1) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Draws the tables of `bluff report -o`.")
    parser.add_argument("tables", type=Path, help="the report's folder of tables")
    parser.add_argument("folder", type=Path, help="where the figures go")
    parser.add_argument("--most", type=int, help="of each kind (default: all)")
    draw_all(**vars(parser.parse_args()))
