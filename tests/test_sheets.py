"""Every format of the table model, on tables of awkward shapes."""

import csv
import io
import json
import os
import re
import subprocess
import unicodedata

import pytest
from markdown_it import MarkdownIt
from readers import HOSTILE, typeset

FORMATS = ["text", "csv", "json", "jsonl", "md", "tex"]
PERCENT, POINTS, SCORE, SIGNED, DECIMAL, FINE, P_VALUE, WHOLE = range(8)


@pytest.fixture
def render(build, tmp_path):
    def run(sheets, name, columns=120):
        (tmp_path / "sheets.json").write_text(json.dumps(sheets))
        command = [build / "tests/tools_report_sheets", "sheets.json", str(FORMATS.index(name))]
        env = os.environ | {"COLUMNS": str(columns)}
        return subprocess.check_output(command, cwd=tmp_path, env=env, text=True)

    return run


def text(heading, words):
    return {"key": heading, "heading": heading, "text": words}


def figure(heading, style, value, low=None, high=None, **more):
    numbers = {"value": value, "low": low, "high": high}
    return {"key": heading, "heading": heading, "style": style, **numbers, **more}


def sheet(rows, title="Title", caption="Caption.", notes=()):
    return {"title": title, "caption": caption, "notes": notes, "rows": rows}


def numbered(names, columns):
    """Each figure's value is its own: row 2's column 3 shows 0.0203."""

    def cell(r, c):
        mark = {"mark": f"({r})"} if c == 1 else {}
        return figure(f"share of kind {c}", FINE, (100 * r + c) / 1e4, -r / 7, 2, **mark)

    rows = [
        [text("model", name), {"heading": "n", "value": 817}]
        + [cell(r, c) for c in range(columns)]
        + [text("gaps", f"{r} cut off early" if r % 2 else None)]
        for r, name in enumerate(names)
    ]
    values = [f"{(100 * r + c) / 1e4:.4f}" for r in range(len(names)) for c in range(columns)]
    return sheet(rows, names[0], " ".join(names), names), values


def width(line):
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in line)


def test_text_lines_numbers_up(render):
    rows = [
        [text("model", "模型"), figure("right %", PERCENT, 0.0456, 0.01, 0.1), text("none", None)],
        [text("model", "b"), figure("right %", PERCENT, 1, 0.9, 1), figure("p", P_VALUE, 1e-5)],
        [text("model", "c\x1b"), {"heading": "right %", "instead": "too few"}],
        [text("model", "d"), figure("right %", PERCENT, None), figure("p", P_VALUE, 0.25)],
    ]
    assert render([sheet(rows, notes=["Note.", "Note."])], "text").split("\n") == [
        "Title",
        "Caption.",
        "",
        "model              right %       p",
        "模型     4.6 [ 1.0,  10.0]",
        "b      100.0 [90.0, 100.0]  <0.001",
        r"c\x1b              too few",
        "d          -                 0.250",
        "",
        "Note.",
        "",
    ]


@pytest.mark.parametrize("columns", [40, 61, 80, 120, 300])
@pytest.mark.parametrize("figures", [1, 4, 13])
def test_text_fits_the_terminal_and_loses_no_number(render, columns, figures):
    given, values = numbered(HOSTILE, figures)
    printed = render([given], "text", columns)
    assert max(map(width, printed.split("\n"))) <= columns
    assert sorted(re.findall(r"(?<= )0\.0\d{3}(?![,\d])", printed)) == values
    assert len(re.findall(r"\b\d cut", printed)) == len(HOSTILE) // 2
    assert printed.count("2.0000]") == len(values)


def test_a_narrow_terminal_gets_constant_columns_once(render):
    rows = [
        [text("model", name), text("family", "the-same-family"), figure("a", SCORE, 1, 0, 2)]
        for name in "ab"
    ]
    assert render([sheet(rows)], "text").count("the-same-family") == 2
    narrow = render([sheet(rows)], "text", columns=39)
    assert "In every row, family: the-same-family." in narrow and "a      +1.00 [+0.00" in narrow


def test_programs_get_a_row_for_each_figure_unrounded(render):
    scores = [figure("a", SCORE, 1 / 3, -0.1, 0.7, t=0.5), {"key": "b", "instead": "too few"}]
    sheets = [sheet([[text("model", "=1+1"), *scores]]), sheet([[text("other", "-x")]])]
    blank = dict.fromkeys(["model", "metric", "value", "low", "high", "t", "note", "other"])
    assert json.loads(render(sheets, "json")) == [
        blank
        | {"model": "=1+1", "metric": "a", "value": 1 / 3, "low": -0.1, "high": 0.7, "t": 0.5},
        blank | {"model": "=1+1", "metric": "b", "note": "too few"},
        blank | {"other": "-x"},
    ]
    rows = list(csv.DictReader(io.StringIO(render(sheets, "csv"))))
    assert [rows[0]["model"], rows[0]["low"], rows[2]["other"]] == ["'=1+1", "-0.1", "'-x"]
    assert float(rows[0]["value"]) == 1 / 3


def test_markdown_keeps_text_as_text(render):
    names = [*HOSTILE, "1. one", "- two", "# three", "---", "![a](b)", "~~c~~", "\\|", "2) d"]
    given, values = numbered(names, 1)
    given["rows"] = [row[:-1] for row in given["rows"]]
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(render([given], "md"))
    pieces = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for piece in pieces for child in piece} == {"text"}
    texts = ["".join(child.content for child in piece) for piece in pieces]
    assert texts[:5] == [names[0], " ".join(names), "model", "n", "share of kind 0"]
    assert texts[5 : -len(names) : 3] == names == texts[-len(names) :]
    assert [each.split()[0] for each in texts[7 : -len(names) : 3]] == values


@pytest.mark.parametrize(
    "preamble",
    [
        r"\documentclass{article}",
        r"\documentclass[twocolumn]{article}\usepackage[T1]{fontenc}\usepackage{lmodern,hyperref}",
    ],
)
def test_latex_fits_the_page_and_loses_no_number(render, tmp_path, preamble):
    every_character = "".join(map(chr, [*range(1, 0x180), *range(0x391, 0x3CA), 0x202E, 0xFEFF]))
    shapes = [
        numbered([*HOSTILE, every_character, "x" * 5000], 2),
        numbered(HOSTILE, 13),
        numbered([f"pythia-{r}m-step143000" for r in range(99)], 4),
        *[numbered(["short", "brief"], 1)] * 60,
    ]
    paragraph = sheet([], HOSTILE[0], " ".join(HOSTILE))
    body = render([given for given, _ in shapes] + [paragraph], "tex")
    assert body.isascii() and len(set(re.findall(r"\\label\{.*\}", body))) == len(shapes)
    path = tmp_path / "paper.tex"
    path.write_text(rf"{preamble}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}")
    printed = typeset(path)
    assert all(value in printed for _, values in shapes for value in values)
    assert "[U+6A21][U+578B]" in printed and "50% #1" in printed and "input{none}" in printed
