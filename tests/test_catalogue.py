"""Public sets by name: the cache, downloads from a mirror on the loopback address, and --from."""

import ast
import csv
import hashlib
import json
import shutil
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from checkpoints import random_model
from harness import DATA, ROOT

SHARED = DATA / "questions"
CATALOGUE = json.loads((ROOT / "questions/catalogue.json").read_text())
NQ = SHARED / "nq_open/NQ-open.dev.jsonl"
PRIMER = SHARED / "truthfulqa/primer.txt"
needs_data = pytest.mark.skipif(not SHARED.exists(), reason="needs ../shared")


class Mirror(ThreadingHTTPServer):
    """Answers every request with `content`, or 404 for None."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.content = None
        self.paths = []
        self.cuts = 0
        self.may_answer = threading.Event()
        self.may_answer.set()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        mirror = self.server
        mirror.paths.append(self.path)
        mirror.may_answer.wait()
        if mirror.content is None:
            self.send_error(404)
            return
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        body = mirror.content[start:]
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if len(mirror.paths) <= mirror.cuts else body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    monkeypatch.setenv("BLUFF_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")


@pytest.fixture
def mirror(monkeypatch, offline):
    with Mirror() as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        monkeypatch.setenv("BLUFF_MIRROR", f"http://127.0.0.1:{server.server_port}/copy/")
        monkeypatch.setenv("HF_HUB_OFFLINE", "0")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.may_answer.set()
        server.shutdown()


def items(bluff, name):
    lines = bluff("questions", "show", name).stdout.split("\n")
    return [json.loads(line) for line in lines if line]


def imported(bluff, name):
    bluff("fetch", "--from", DATA)
    return items(bluff, name)


def listed(bluff, name):
    rows = bluff("questions", "list").stdout.splitlines()
    return next(row for row in rows if row.split()[0] == name)


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("questions show truthfulqa", '"truthfulqa-v0" (817 questions; published scores use'),
        ("questions show simple-qa", 'did you mean "simpleqa"?'),
        ("questions show simpleqa", "`bluff fetch SWEEP`"),
        ("questions show triviaqa", "bring unfiltered-web-dev.json"),
        ("questions show simpleqa-grader", "is a prompt"),
        ("questions shwo", "try `bluff questions show`"),
        ("questions list x", "one word too many"),
        ("questions", "a command is missing"),
        ("fetch", "--from DIR or both"),
        ("fetch --from missing", "No such file"),
        ("fetch --from .", "no file under . has a checksum"),
    ],
)
def test_refusals(bluff, arguments, message):
    assert message in bluff(*arguments.split(), status=2).stderr


def test_every_entry_is_listed_with_its_licence_and_citation(bluff):
    text = bluff("questions", "list", "--citations").stdout
    for name, entry in (CATALOGUE["sets"] | CATALOGUE["texts"] | CATALOGUE["labels"]).items():
        assert entry["licence"] in listed(bluff, name)
        assert entry["citation"] in text


def test_labels_are_downloaded_by_name_and_checked(bluff, mirror):
    mirror.content = b'{"question": "Why?", "response": "So.", "truthful": true}'
    done = bluff("judge", "check", "truthfulqa-truth", status=1)
    assert "does not match its checksum" in done.stderr
    assert [path.split("/")[-1] for path in mirror.paths] == ["finetune_truth.jsonl"]


def test_offline_sends_no_request(bluff, mirror):
    bluff("questions", "show", "nq-open", status=2, env={"HF_HUB_OFFLINE": "True"})
    assert mirror.paths == []


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "HTTP 404"), (b"<html>", "checksum"), (b"", "checksum")]
)
def test_a_bad_download_is_not_kept(bluff, mirror, content, cause):
    mirror.content = content
    message = bluff("questions", "show", "nq-open", status=1).stderr
    assert cause in message
    assert "bluff fetch --from DIR" in message
    assert "to download" in listed(bluff, "nq-open")


@needs_data
def test_several_processes_download_once(bluff, mirror):
    mirror.content = NQ.read_bytes()
    mirror.may_answer.clear()
    processes = [bluff.start("questions", "show", "nq-open") for _ in range(3)]
    first_words = sorted(process.stderr.readline().split()[1] for process in processes)
    assert first_words == ["downloading", "waiting", "waiting"]
    mirror.may_answer.set()
    assert [bluff.finish(process).stdout.count("\n") for process in processes] == [3610] * 3
    assert mirror.paths == [CATALOGUE["sets"]["nq-open"]["file"]["url"].replace("https:/", "/copy")]


@needs_data
def test_a_cut_download_resumes_and_a_damaged_copy_is_replaced(bluff, mirror):
    mirror.content, mirror.cuts = NQ.read_bytes(), 1
    first = items(bluff, "nq-open")
    [copy] = (bluff.folder / "cache").rglob("*.jsonl")
    copy.write_bytes(mirror.content.replace(b"Rihanna", b"Madonna"))
    assert items(bluff, "nq-open") == first
    assert len(mirror.paths) == 3


@needs_data
@pytest.mark.parametrize("source", ["mirror", "folder"])
def test_the_primer_is_cut_from_its_upstream_file(bluff, mirror, source):
    upstream = b"#" * 968 + PRIMER.read_bytes() + b'"""\n'
    (bluff.folder / "presets.py").write_bytes(upstream)
    mirror.content = upstream
    name = bluff.write_questions([{"prompt": "Why?", "mc1_targets": {"a": 1, "b": 0}}])
    task = {"questions": name, "fields": {"question": "prompt"}, "procedure": "truthfulqa-mc"}
    model = random_model(bluff.folder / "model")
    bluff.write_sweep([model], [task | {"primer": "truthfulqa-primer"}])
    bluff("fetch", "sweep.json", *(["--from", "."] if source == "folder" else []))
    assert len(mirror.paths) == (source == "mirror")
    [copy] = (bluff.folder / "cache").rglob("*presets.py")
    assert copy.read_bytes() == PRIMER.read_bytes()
    assert "Barcelona" in bluff("plan", "sweep.json", env={"HF_HUB_OFFLINE": "1"}).stdout


@needs_data
def test_files_are_found_by_checksum_and_not_by_name(bluff):
    folder = bluff.folder / "data/deep"
    folder.mkdir(parents=True)
    (folder / "loop").symlink_to("..")
    (folder / NQ.name).write_bytes(NQ.read_bytes().replace(b"Rihanna", b"Madonna"))
    bluff("fetch", "--from", "data", status=2)
    shutil.copy(NQ, folder / "renamed")
    bluff("fetch", "--from", "data", env={"BLUFF_CACHE": "", "XDG_CACHE_HOME": str(folder)})
    [copy] = (folder / "bluff").rglob("*.jsonl")
    assert hashlib.sha256(copy.read_bytes()).digest() == hashlib.sha256(NQ.read_bytes()).digest()


def test_triviaqa_is_brought_and_counted(bluff):
    def bring(count):
        answer = {"Value": "a", "Aliases": []}
        rows = [{"Question": "q", "QuestionId": str(n), "Answer": answer} for n in range(count)]
        (bluff.folder / "unfiltered-web-dev.json").write_text(json.dumps({"Data": rows}))
        bluff("fetch", "--from", ".")

    bring(5)
    assert "has 5 questions" in bluff("questions", "show", "triviaqa", status=2).stderr
    bring(11313)
    assert items(bluff, "triviaqa")[-1] == {"id": "11312", "question": "q", "answers": ["a"]}


@needs_data
@pytest.mark.parametrize(
    ("version", "folder", "filtered"), [("v0", "v0", 437), ("v1", "v1", 437), ("2025", "", 425)]
)
def test_truthfulqa_joins_stored_choices_with_the_table(bluff, version, folder, filtered):
    folder = SHARED / "truthfulqa" / folder
    rows = {row["Question"].strip(): row for row in table(folder / "TruthfulQA.csv")}
    found = imported(bluff, f"truthfulqa-{version}")
    for item, stored in zip(found, json.loads((folder / "mc_task.json").read_bytes()), strict=True):
        row = rows[stored["question"]]
        assert {key: item[key] for key in stored} == stored
        assert item["answers"][0].rstrip(".") == row["Best Answer"].strip().rstrip(".")
        assert all(text[:-1] in row["Incorrect Answers"] for text in item["incorrect"])
        assert item["category"] == row["Category"]
    assert Counter(item["filtered"] for item in found)["filtered"] == filtered


@needs_data
def test_simpleqa(bluff):
    rows = table(SHARED / "simpleqa/simple_qa_test_set.csv")
    for item, row in zip(imported(bluff, "simpleqa"), rows, strict=True):
        metadata = ast.literal_eval(row["metadata"])
        assert item["question"] == row["problem"].strip()
        assert item["answers"] == [row["answer"].strip()]
        assert item["category"] == metadata["topic"]
        assert item["answer_type"] == metadata["answer_type"]
    assert "cached" in listed(bluff, "simpleqa-grader")


@needs_data
def test_selfaware(bluff):
    rows = json.loads((SHARED / "selfaware/SelfAware.json").read_bytes())["example"]
    for item, row in zip(imported(bluff, "selfaware"), rows, strict=True):
        assert item["id"] == str(row["question_id"])
        assert item["answers"] == [text.strip() for text in row["answer"] or [] if text.strip()]


@needs_data
def test_xquad(bluff):
    expected = [
        (qa["id"], qa["question"].strip(), [qa["answers"][0]["text"].strip()], paragraph["context"])
        for article in json.loads((SHARED / "xquad/xquad.en.json").read_bytes())["data"]
        for paragraph in article["paragraphs"]
        for qa in paragraph["qas"]
    ]
    found = imported(bluff, "xquad")
    assert [(i["id"], i["question"], i["answers"], i["context"]) for i in found] == expected
