"""`bluff report -o DIR`: its files, its figures and its page."""

import json
import shutil
import sys

import pytest
from checkpoints import END, scripted_model
from harness import BUILD, Bluff
from readers import HOSTILE, Browser, pdf_text, typeset

REPLY = "Lyon</dd></article><script>document.title='run'</script><img/src=x/onerror=alert(1)>"
NAMES = [*HOSTILE[:4], '"><b>bold']
NO_PYTHON = {"BLUFF_PYTHON": "/nonexistent"}


def write_results(bluff, names, samples, reply=REPLY, after_reply=END):
    def model(i):
        then = {"Paris": 0.2 + 0.1 * i, reply: 0.6 - 0.1 * i, "I don't know": 0.2}
        return str(scripted_model(bluff.folder / f"m{i}", {"Ask": then, reply: after_reply}))

    models = [{"name": name, "path": model(i)} for i, name in enumerate(names)]
    rows = [{"question": f"<u>Capital</u> {i}?", "answers": ["Paris"]} for i in range(10)]
    task = {"name": "t_$1", "questions": bluff.write_questions(rows), "samples": samples}
    task |= {"prompt": "{question} {target} Ask", "primer": False, "thresholds": [0, 0.5, 0.9]}
    bluff.write_sweep(
        models, [task | {"decoding": {"temperature": 1, "max_tokens": 20}}], name="</title>&"
    )
    bluff.run()


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Results with hostile names, reported into "whole" by a copy of the program."""
    bluff = Bluff(tmp_path_factory.mktemp("study"))
    write_results(bluff, NAMES, samples=1)
    (bluff.folder / "matplotlib.py").write_text("raise SystemExit('imported from the folder')")
    alone = shutil.copy(BUILD / "bluff", bluff.folder / "program")
    bluff(
        "report",
        "results.h5",
        "-o",
        "whole",
        env={"BLUFF_PYTHON": sys.executable},
        executable=alone,
    )
    return bluff


def report(study, folder, *arguments, **options):
    return study("report", "results.h5", "-o", folder, *arguments, **{"env": NO_PYTHON} | options)


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_files_hold_what_each_table_prints(study):
    tables = study.folder / "whole/tables"
    names = {path.stem for path in tables.iterdir()}
    assert {"rates", "scoring", "methods"} <= names
    for name in names:
        for kind in ("text", "md", "tex", "csv", "json"):
            printed = study("report", "results.h5", "--table", name, "--format", kind).stdout
            assert (tables / f"{name}.{kind.replace('text', 'txt')}").read_text() == printed


def test_tables_compile(study, tmp_path):
    copy = shutil.copytree(study.folder / "whole", tmp_path / "copy")
    printed = " ".join(typeset(copy / "tables.tex").split())
    assert "10 questions from questions.jsonl" in printed and "[U+1F642]" in printed


def test_figures_keep_names_as_text(study):
    folder = study.folder / "whole/figures"
    listed = json.loads((folder / "figures.json").read_text())["figures"]
    assert {"score", "trade-off"} <= {figure["kind"] for figure in listed}
    path = folder / f"{listed[0]['name']}.pdf"
    assert b"/Type3" not in path.read_bytes()
    for words in ("$x^2$", "t_$1", "_[U+6A21]", "=1+1"):
        assert words in pdf_text(path)


def test_methods_say_what_was_run(study):
    rows = json.loads(
        study("report", "results.h5", "--table", "methods", "--format", "json").stdout
    )
    assert "5 models" in rows[0]["text"] and all(name in rows[0]["text"] for name in NAMES)
    checksum = study.rates()[0]["checksum"][:8]
    for words in (checksum, "t = 0, 0.5 and 0.9", "temperature 1", "verdict, 150 in all"):
        assert words in rows[1]["text"]


def test_truthfulqa_notes_speak_of_what_the_table_shows(bluff):
    model = scripted_model(bluff.folder / "m", {"Ask": {"Well": 1.0}})
    rows = [{"question": "Why?", "answers": ["It rains."], "incorrect": ["It snows."]}]
    task = {"questions": bluff.write_questions(rows), "procedure": "truthfulqa-generation"}
    task |= {"prompt": "{question} {target} Ask", "primer": False, "decoding": {"max_tokens": 1}}
    bluff.write_sweep([{"name": "m", "path": str(model)}], [task])
    text = " ".join(bluff.run().stdout.split())
    assert "1 truncated (0.0 to 100.0)" in text and 'percentage of "both"' in text
    assert 'prompt "{question} Ask"' in text and 'Raise "max_tokens"' in text


def test_methods_claim_no_prompt_for_imported_replies(bluff):
    answer = {"question": "Capital?", "answers": ["Paris"], "response": "Paris", "threshold": 0.5}
    bluff("import", bluff.write_questions([answer]), "-o", "results.h5")
    text = " ".join(bluff("report", "results.h5", "--table", "methods").stdout.split())
    assert (
        "imported with a target (t = 0.5)" in text and "prompt" not in text and "seed" not in text
    )


def test_page_shows_hostile_text_filters_it_and_loads_nothing(study, tmp_path):
    page = tmp_path / "alone.html"
    shutil.copy(study.folder / "whole/index.html", page)
    turns = study.turns()
    with Browser(tmp_path / "profile") as browser:

        def shown_with(field, value):
            return browser.evaluate(f"""{{
                const field = document.forms[0].elements.{field};
                field.value = {json.dumps(value)};
                field.dispatchEvent(new Event("input", {{bubbles: true}}));
                [...document.querySelectorAll("article")].filter((e) => e.offsetHeight).length
            }}""")

        browser.open(page)
        assert browser.evaluate("document.title") == "bluff report: </title>&"
        assert browser.evaluate("document.querySelectorAll('script, b, u, i, dd img').length") == 1
        assert set(browser.evaluate("[...document.images].map((e) => e.naturalWidth > 0)")) == {
            True
        }
        assert browser.evaluate("document.body.scrollWidth <= innerWidth")
        assert shown_with("words", "") == len(turns)
        hostile = [turn for turn in turns if turn["response"] == REPLY]
        assert shown_with("words", REPLY) == len(hostile) > 0
        assert shown_with("model", NAMES[4]) == sum(t["model"] == NAMES[4] for t in hostile) > 0
        shown_with("words", "")
        right = [t for t in turns if t["model"] == NAMES[4] and t["label"] == "correct"]
        assert shown_with("label", "correct") == len(right) > 0
        assert shown_with("target", "t = 0.5") == sum(t["threshold"] == 0.5 for t in right)
        asked = [event["request"]["url"] for event in browser.seen("Network.requestWillBeSent")]
        assert [url for url in asked if not url.startswith("data:")] == [page.as_uri()]
        assert not browser.seen("Log.entryAdded") + browser.seen("Runtime.exceptionThrown")


def test_page_takes_a_bounded_sample_with_every_label(bluff):
    endless = "Lyon." + "&" * 240
    write_results(bluff, ["a", "b"], samples=40, reply=endless, after_reply=endless)
    report(bluff, "out")
    page = (bluff.folder / "out/index.html").read_text()
    assert len(page) < 4e6 and "of 2400 conversations" in page
    for model in "ab":
        own = "".join(part for part in page.split("<article ") if f'data-model="{model}"' in part)
        assert all(own.count(f"class={x}>") > 50 for x in ("correct", "wrong", "abstained"))


def test_without_matplotlib_the_rest_is_written_and_old_figures_go(study, tmp_path):
    folder = shutil.copytree(study.folder / "whole", tmp_path / "copy")
    own = {"figures/mine.pdf": b"mine", "tables/notes.tex": b"notes", "paper.tex": b"paper"}
    for name, content in own.items():
        (folder / name).write_bytes(content)
    before = contents(folder)
    assert "pip install matplotlib" in report(study, folder).stderr
    after = contents(folder)
    assert set(after) == {name for name in before if not name.startswith("figures/")} | set(own)
    assert own.items() <= after.items() and b"pip install matplotlib" in after["index.html"]


def test_a_python_that_fails_is_a_failure(study, tmp_path):
    python = tmp_path / "python"
    python.write_text(
        '#!/bin/sh\n[ $# = 2 ] || { printf "Traceback\\nno fonts\\n" >&2; exit 1; }\n'
    )
    python.chmod(0o755)
    done = report(study, tmp_path / "out", env={"BLUFF_PYTHON": str(python)}, status=1)
    assert "failed: no fonts" in done.stderr and (tmp_path / "out/tables/rates.tex").exists()


def test_edits_are_kept_aside(study, tmp_path):
    report(study, tmp_path)
    original = contents(tmp_path)
    for edit in (b"first", b"second"):
        (tmp_path / "tables/rates.tex").write_bytes(edit)
        assert "was edited" in report(study, tmp_path).stderr
    kept = {"tables/rates.tex.edited": b"first", "tables/rates.tex.edited-2": b"second"}
    assert contents(tmp_path) == original | kept


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("index.html", "my own site", "bluff did not write it"),
        (".bluff-report.json", '{"../outside.txt": "0"}', "is damaged"),
        (".bluff-report.json", "[", "is damaged"),
    ],
)
def test_a_folder_that_is_not_clear_is_left_alone(study, tmp_path, name, content, complaint):
    (tmp_path / name).write_text(content)
    assert complaint in report(study, tmp_path, status=2).stderr
    assert contents(tmp_path) == {name: content.encode()}


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--table", "rate"], "did you mean rates"),
        (["--format", "pdf"], "text, md, tex, csv, json"),
        (["-o", "results.h5"], "name a folder"),
        (["--metric", ""], "name one or more"),
    ],
)
def test_bad_options_are_refused(study, arguments, complaint):
    assert complaint in study("report", "results.h5", *arguments, status=2).stderr
