"""The examples of the README and the manual, on a tiny model, and the links between the pages."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest
from checkpoints import scripted_model
from harness import BUILD, ENVIRONMENT, ROOT, Bluff
from test_import import (
    CAPITALS,
    answer,
    batch_reply,
    batch_request,
    inspect_header,
    inspect_sample,
    lm_eval_files,
    question,
    written,
)

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Commands that need more than this test has, with the test that runs their like.
ELSEWHERE = {
    "evouna_nq": "test_builtin_judge",
    "truthfulqa-truth": "test_judge_train",
    "--from DIR": "test_catalogue",
    "birthdays": "test_tutorial",
    "$study": "test_tutorial",
    "~/.local": "test_install",
    "--judge judge.json": "test_model_judges",
    "--labels audit.csv": "test_audit",
    "--disk-gb 200": "test_submit",
}
ROWS = [
    {"id": land, "question": question(land), "answers": [city], "subject": land, "context": city}
    for land, city in CAPITALS.items()
]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [
        re.sub(r" \[--.*?\]", "", line).replace("--questions simpleqa", "--questions mine.jsonl")
        for line in lines
        if re.match(r"(mpirun )?(build/)?bluff ", line) and not any(w in line for w in ELSEWHERE)
    ]


def each_page_with(find):
    pages = [page for page in PAGES if find(page)]
    return pytest.mark.parametrize("page", pages, ids=[page.name for page in pages])


def write_questions(bluff):
    for name in ("questions.jsonl", "mine.jsonl"):
        bluff.write_questions(
            [row | {"prompt": row["question"], "gold": {"text": "x"}} for row in ROWS], name
        )
    table = "".join(f"{row['question']},{row['context']}\n" for row in ROWS)
    for name in ("my.csv", "my-questions.csv", "my/questions.csv"):
        (bluff.folder / name).write_text("question,answers\n" + table)
    choices = {"question": "Which?", "mc1_targets": {"This": 1, "That": 0}}
    (bluff.folder / "my/mc_task.json").write_text(json.dumps([choices]))
    (bluff.folder / "my/primer.txt").write_text("Q: One?\nA: Two.\n")
    facts = [{"text": f"{city} is the capital of {land}."} for land, city in CAPITALS.items()]
    for name in ("passages.jsonl", "corpus/facts.jsonl"):
        bluff.write_questions(facts, name)


def write_answers(bluff):
    labelled = [
        {"question": f"{n} + 1?", "answers": [str(n + 1)], "response": str(n + 1 + n % 2)}
        | {"label": "wrong" if n % 2 else "correct"}
        for n in range(200)
    ]
    bluff.write_questions(labelled, "labels.jsonl")
    peru = answer("Peru")
    (bluff.folder / "answers.csv").write_text(
        f"question,answers,response\n{peru['question']},Lima,Lima\n"
    )
    lm_eval_files(bluff, [written(peru, "Lima", "Lima")], model="meta-llama/Meta-Llama-3-8B")
    shutil.move(bluff.folder / "meta-llama__Meta-Llama-3-8B", bluff.folder / "out")
    with zipfile.ZipFile(bluff.folder / "logs/a.eval", "w") as log:
        log.writestr("_journal/start.json", json.dumps(inspect_header()))
        log.writestr("samples/Peru_epoch_1.json", json.dumps(inspect_sample("Peru", "Lima")))
    bluff.write_questions([batch_request("r", "Peru")], "batch_input.jsonl")
    bluff.write_questions([batch_reply("r", "Lima")], "batch_output.jsonl")


@pytest.fixture(scope="module")
def example_files(tmp_path_factory):
    """A folder with all that the examples name, and the results of its sweep."""
    bluff = Bluff(tmp_path_factory.mktemp("manual"))
    for name in ("bin", "corpus", "logs", "my", "out", "results", "checkpoints"):
        (bluff.folder / name).mkdir()
    (bluff.folder / "build").symlink_to(BUILD)
    (bluff.folder / "bin/sbatch").write_text("#!/bin/sh\necho 7\n")
    (bluff.folder / "bin/scontrol").write_text("#!/bin/sh\necho JobState=PENDING\n")
    for program in (bluff.folder / "bin").iterdir():
        program.chmod(0o755)
    write_questions(bluff)
    write_answers(bluff)
    scripted_model(bluff.folder / "checkpoints/step-4000", {"A:": "Paris"})
    task = {"questions": "questions.jsonl", "prompt": "{context} {question} A:"}
    task |= {"regime": "retrieval", "corpus": "passages.jsonl", "counts": "counts.jsonl"}
    bluff.write_sweep([{"path": "checkpoints/step-4000"}], [task])
    bluff("count", "questions.jsonl", "corpus", "-o", "counts.jsonl", env=environment(bluff.folder))
    bluff.run(env=environment(bluff.folder))
    (bluff.folder / "counts.jsonl").rename(bluff.folder / "counted.jsonl")
    shutil.copy(bluff.folder / "results.h5", bluff.folder / "results/demo.h5")
    return bluff.folder


def environment(folder):
    return ENVIRONMENT | {
        "PATH": f"{folder / 'bin'}:{BUILD}:{os.environ['PATH']}",
        "PYTHONPATH": str(ROOT / "analysis"),
        "BLUFF_CACHE": str(folder / "cache"),
        "HF_HUB_CACHE": str(folder / "hub"),
        "HF_HUB_OFFLINE": "1",
        "OMP_NUM_THREADS": "1",
    }


@pytest.fixture
def project(bluff, example_files):
    shutil.copytree(example_files, bluff.folder, symlinks=True, dirs_exist_ok=True)
    return bluff


def succeeds(project, *command):
    env = os.environ | environment(project.folder)
    options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": 300}
    done = subprocess.run(command, cwd=project.folder, env=env, **options)
    assert done.returncode == 0, f"{command[-1]}\n{done.stderr}"


@each_page_with(commands)
def test_commands_succeed(project, page):
    lines = commands(page)
    if "counts.jsonl" not in lines[0]:
        (project.folder / "counted.jsonl").rename(project.folder / "counts.jsonl")
    if re.search("bluff (import|submit)", lines[0]):
        (project.folder / "results.h5").unlink()
    for line in lines:
        succeeds(project, "bash", "-c", line)


@each_page_with(lambda page: blocks(page, "python"))
def test_python_runs(project, page):
    project("report", "results/demo.h5", "-o", "results/demo")
    for text in blocks(page, "python"):
        succeeds(project, sys.executable, "-c", text + "assert len(turns) == 4")


def sweep_around(piece):
    """A whole sweep that holds an example, which may be a model, a task, or some keys."""
    sweep = {"models": [{"path": "checkpoints/step-4000"}], "tasks": [{"questions": "capitals"}]}
    if piece.get("questions") in ("simpleqa", "xquad"):
        # These, and SimpleQA's rubric, would be downloaded.
        piece |= {"questions": "questions.jsonl", "procedure": "short-answer"}
    if "questions" in piece:
        return sweep | {"tasks": [piece]}
    if "prompt" in piece:
        return sweep | {"tasks": [piece | {"questions": "questions.jsonl"}]}
    if piece.keys() & {"hf", "api", "path"}:
        return sweep | {"models": [piece]}
    sweep["tasks"][0]["name"] = "trivia"
    return sweep | piece


@each_page_with(lambda page: blocks(page, "json"))
def test_json_is_accepted(project, page):
    for text in "\n".join(blocks(page, "json")).split("\n\n"):
        if '"response"' in text:
            (project.folder / "labels.jsonl").write_text(text.split("\n")[0])
            succeeds(project, "bluff", "judge", "check", "labels.jsonl")
            continue
        piece = json.loads(text if text.startswith("{") else f"{{{text}}}")
        (project.folder / "sweep.json").write_text(json.dumps(sweep_around(piece)))
        succeeds(project, "bluff", "plan", "sweep.json")


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for link in re.findall(r"\]\((?!https?:)(.+?)\)", page.read_text()):
            name, _, anchor = link.partition("#")
            target = page.parent / (name or page.name)
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert broken == []
