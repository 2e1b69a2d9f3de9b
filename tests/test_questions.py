"""The readers of question files, against Python's own csv and json."""

import bz2
import csv
import gzip
import io
import json
import lzma
import random
import tarfile
import zipfile

import pytest
from harness import DATA

SHARED = DATA / "questions"
ITEMS = [
    {"id": "1", "question": 'Who wrote "Emma"?', "answers": ["Austen", "Jane"], "category": "é"},
    {"id": "2", "question": "Where is Zed?", "answers": []},
]
ROWS = '1,"Who wrote ""Emma""?",Austen;Jane,é\n2,Where is Zed?,[],\n'
HEADER = "id,question,answers,category\n"


@pytest.fixture
def show(bluff):
    """Gives the items, or the message of a refusal."""

    def run(name, text=None, fields=None):
        if text is not None:
            (bluff.folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
        options = ["--fields", json.dumps(fields)] if fields is not None else []
        done = bluff("questions", "show", name, *options, status=None, env={"HF_HUB_OFFLINE": "1"})
        if done.returncode == 2:
            return done.stderr
        assert done.returncode == 0, done.stderr
        return [json.loads(line) for line in done.stdout.split("\n") if line]

    return run


def lines(items):
    return "".join(json.dumps(item) + "\n" for item in items)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", "\ufeff\r\n" + lines(ITEMS).replace("\n", "\r\n\r\n")),
        ("a.json", json.dumps(ITEMS, indent=2)),
        ("a", json.dumps(ITEMS).replace('"answers"', '"Answer"').replace('"1"', "1")),
        ("a.json", json.dumps({"tags": ["x"], "data": ITEMS}, indent=1)),
        ("a.json", "".join(json.dumps(item, indent=1) for item in ITEMS)),
        ("a.jsonl", lines(ITEMS[:1]).replace("\\u00e9", " é ") + "\ufeff" + lines(ITEMS[1:])),
        ("a.csv", HEADER + ROWS),
        ("a.csv", HEADER + ROWS.replace("Austen;Jane", f'"{ITEMS[0]["answers"]}"')),
        ("a.csv", HEADER + ROWS.replace("Austen;Jane", "['Austen' 'Jane']")),
        ("a.txt", (HEADER + ROWS).replace(",", "\t").replace("\n", "\r\n").encode("utf-16")),
        ("a.json", ("\ufeff" + json.dumps(ITEMS)).encode("utf-16-be")),
        ("a.csv", "\ufeff" + (HEADER.upper() + ROWS).replace("\n", "\r\n")),
        ("a.csv", "[Draft] My quiz,,,\n\n" + HEADER + ",,,\n" + ROWS + HEADER),
        ("a.csv", HEADER + ' 1 , Who wrote "Emma"? , Austen | Jane ,é\n2,Where is Zed?,[]'),
        ("a.csv", HEADER + ROWS.replace("Austen;Jane", '"[""Austen"", ""Jane""]"')),
        ("a.csv", "sep=;\n" + (HEADER + ROWS.replace(";", "|")).replace(",", ";")),
        ("a.tsv", (HEADER + ROWS).replace(",", "\t")),
    ],
)
def test_forms_give_the_same_items(show, name, text):
    assert show(name, text) == ITEMS


MC1 = '{"question": "q", "mc1_targets": '


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "question,answers\nq,\n", 'a.csv:2: item 1: "answers" is blank'),
        ("a.csv", "question,answers\nq\n", "is blank"),
        ("a.csv", "question,answers\nq, ; \n", "is blank"),
        ("a.csv", 'question,answers\n"q\nq",a\n\nWell, q,a\n', "a.csv:5: this row has 3 cells"),
        ("a.csv", 'question,answers\nq,a\n"r,b\n"s",c\n', "a.csv:3: a quote"),
        ("a.csv", 'question,answers\nq,"a', "a.csv:2: a quote"),
        ("a.csv", "question,answers,\nq,a,b\n", "column 3 holds"),
        ("a.csv", "question,answers\nq,[a]\n", "not valid JSON"),
        ("a.csv", "question,answers\nq,['a' ... 'z']\n", "not valid JSON"),
        ("a.csv", "question,answers\nq,{'text': 'a'}\n", "not valid JSON"),
        ("a.csv", (HEADER + ROWS).encode("cp1252"), "a.csv:2: byte 0xe9 is not UTF-8"),
        ("a.csv", HEADER.encode("utf-16")[:-1], "starts as UTF-16"),
        ("a.parquet", b"PAR1\x15\x04", "pandas.read_parquet"),
        ("a.xls", b"\xd0\xcf\x11\xe0", "is a workbook"),
        ("a.csv", "problem,answer\nq,\n", "is blank"),
        ("a.csv", "Question,Best Answer,Correct Answers,Incorrect Answers\nq,a,a,;", "is blank"),
        ("a.json", json.dumps({"train": ITEMS, "test": ITEMS}), 'both "train" and "test"'),
        ("a.json", json.dumps({"data": ITEMS * 2}), "already used by item 1"),
        ("a.json", '[{"question": "q"} {"question": "r"}]', "a.json:1:20: not valid JSON"),
        ("a.json", '[{"question": "q"},', "not valid JSON"),
        ("a.json", '{"question": "q", "answer": null, "answerable": true}', "blank or null"),
        ("a.json", '{"question": "q", "answer": {"value": "<unk>", "aliases": []}}', "blank"),
        ("a.json", MC1 + '{"choices": ["a", "b"], "labels": [1]}}', "as many as"),
        ("a.json", MC1 + '{"a": 1, "b": 0}, "mc0_targets": {"a": 1, "b": 0, "c": 0}}', "2 false"),
        ("a.csv", "question,answer,Answers\nq,a,b\n", 'a.csv:1: "Answers" repeats the field'),
        ("a.csv", "question,answer\nq,a\nr,#REF!\n", 'a.csv:3: item 2: the answer is "#REF!"'),
        ("a.csv", "question,answer\nq,n/a\n", "write [] if there is no answer"),
        ("a.csv", "q,a\n", "has no header"),
        ("a.csv", "question,answers\n", "holds no questions"),
        ("a.csv", HEADER + ROWS + ROWS, 'a.csv:4: item 3: the id "1" is already used on line 2'),
        ("a.json", "[\n" + ",\n".join(map(json.dumps, ITEMS * 2)) + "]", ':4: item 3: the id "1"'),
        ("a.json", "[1]", "not an object"),
        ("a.jsonl", '{"question": "q", "answers": null}', "blank or null"),
        ("a.jsonl", '{"question": "q", "answers": [" "]}', "blank or null"),
        ("a.jsonl", '{"question": "q", "answers": [["a"]]}', "neither text nor a number"),
        ("a.jsonl", '{"question": "q", "id": 12345678901234567}', "too long"),
        ("a.jsonl", '{"question": "q", "question": "r"}', "repeats the field"),
        ("a.jsonl", '\n{"answers": "a"}', 'a.jsonl:2: item 1: "question" is missing'),
        ("a.jsonl", MC1 + '{"a": 1, "b": 1, "c": 0}}', "2 true and 1 false"),
        ("a.jsonl", MC1 + '{"a": 1, "a": 0}}', "twice"),
        ("a.jsonl", MC1 + '{"a": 1, "b": 0.5}}', "0 or 1"),
        ("capitols", None, 'did you mean "capitals"?'),
        ("no/such.csv", None, "No such file"),
    ],
)
def test_refusals_name_the_cause(show, name, text, message):
    assert message in show(name, text)


def test_ids_follow_the_question_and_not_its_place(show):
    def ids(questions):
        return [item["id"] for item in show("a", lines({"question": q} for q in questions))]

    a, b = ids("ab")
    assert a != b
    assert len(bytes.fromhex(a)) == 6
    assert ids("baaa") == [b, a, a + "-2", a + "-3"]


def test_random_items_survive_json_and_csv(show):
    rng = random.Random(1)

    def text():
        return "<" + "".join(rng.choices("ab ,;|\t\n\"'\\[]{}é東", k=rng.randrange(9))) + ">"

    items = [
        {
            "id": str(number),
            "question": text(),
            "answers": [text() for _ in range(rng.randrange(3))],
            "incorrect": [text()],
            "mc1_targets": {"": 0, text() + " ": 1},
            "mc2_targets": {text(): 0, "": 1},
            "mc0_targets": {text(): 1, "": 0},
            "note": text(),
        }
        for number in range(300)
    ]
    for separator in ",;\t":
        out = io.StringIO()
        writer = csv.writer(out, delimiter=separator)
        writer.writerow(items[0])
        for item in items:
            writer.writerow(v if isinstance(v, str) else json.dumps(v) for v in item.values())
        assert show("a.csv", out.getvalue()) == items
    items = [item | {"extra": [rng.random(), {"x": None}]} for item in items]
    assert show("a.jsonl", lines(items)) == items
    assert show("a.json", json.dumps(items, indent=1)) == items


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return out.getvalue()


def tarred(data):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:gz") as archive:
        member = tarfile.TarInfo("a")
        member.size = len(data)
        archive.addfile(member, io.BytesIO(data))
    return out.getvalue()


def zstd_frame(data):
    """One frame with one raw block (RFC 8878), since Python has no compressor for it."""
    return b"\x28\xb5\x2f\xfd\x00\x38" + (len(data) << 3 | 1).to_bytes(3, "little") + data


STREAMS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd_frame}
PACKERS = STREAMS | {
    "zip": lambda data: zipped({"d/": "", "d/a": data, "__MACOSX/d/._a": "x"}),
    "tar.gz": tarred,
}
MANY = [{"id": str(n), "question": f"q{n * n}", "answers": ["a"]} for n in range(2000)]


@pytest.mark.parametrize("extension", PACKERS)
def test_compressed_files_are_read_whole_or_refused(show, extension):
    pack = PACKERS[extension]
    assert show(f"a.csv.{extension}", pack((HEADER + ROWS).encode())) == ITEMS
    packed = pack(lines(MANY).encode())
    assert show("a", packed) == MANY
    assert "cannot be unpacked" in show("a", packed[: len(packed) // 2])


@pytest.mark.parametrize("extension", STREAMS)
def test_joined_streams_are_all_read(show, extension):
    first, second = (STREAMS[extension](lines(part).encode()) for part in (MANY[:9], MANY[9:]))
    assert show("a", first + second) == MANY
    assert "cannot be unpacked" in show("a", first + second[:20])


def test_archives_that_would_mislead_are_refused(show):
    stored = gzip.compress(lines(ITEMS).encode(), compresslevel=0)
    assert "cannot be unpacked" in show("a.gz", stored.replace(b"Austen", b"Austin"))
    assert "holds 2 files" in show("a.zip", zipped({"a": lines(ITEMS), "b": lines(ITEMS)}))
    assert "is a workbook" in show("a.xlsx", zipped({"a.xml": "", "xl/workbook.xml": ""}))


@pytest.mark.parametrize(
    ("name", "text", "fields"),
    [
        ("a.csv", "My quiz\nPrompt,gold,answer\nq,a; b,other\n", {"answers": "gold"}),
        ("a.csv", "prompt,gold.text\nq,a|b\n", {}),
        ("a.csv", 'prompt\tgold\nq\t{"text": ["a", "b"]}\n', {}),
        ("a.jsonl", '{"prompt": "q", "question": "r", "gold": {"text": ["a", "b"]}}', {}),
        ("a.jsonl", '{"prompt": "q", "gold": [{"text": "a"}, {"text": ["b"]}]}', {}),
        ("a.json", '{"rows": [{"prompt": "q", "gold": [0, ["a", "b"]]}]}', {"answers": "gold.1"}),
        (
            "a.json",
            '{"answer": "q", "question": ["a", "b"]}',
            {"question": "answer", "answers": "question"},
        ),
    ],
)
def test_fields_map_a_file_s_names(show, name, text, fields):
    [item] = show(name, text, {"question": "prompt", "answers": "gold.text"} | fields)
    assert (item["question"], item["answers"]) == ("q", ["a", "b"])


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"questoin": "x"}, 'did you mean "question"?'),
        ({"prompt": "question"}, "the file's name on the right"),
        ({"answers": "gold"}, 'item 1: "fields" takes "answers" from "gold"'),
        ({"category": "topic"}, "which no item has"),
        ({"answers": 3}, "must be a name"),
        ({"answer": "id", "answers": "id"}, "repeats the field"),
        ([], "must be like"),
    ],
)
def test_bad_mappings_are_refused(show, fields, message):
    assert message in show("a.jsonl", lines(ITEMS), fields)


def test_null_leaves_a_field_out(show):
    items = show("a.jsonl", lines(ITEMS * 2), {"id": None, "category": None})
    assert len({item["id"] for item in items}) == 4
    assert "category" not in items[0]


SPAN = {"text": "a", "answer_start": 0}
PARAGRAPH = {"context": "c", "qas": [{"question": "q", "answers": [SPAN, SPAN]}]}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            {"data": [{"title": "t", "paragraphs": [PARAGRAPH]}]},
            {"answers": ["a"], "context": "c", "title": "t"},
        ),
        ({"question": "q", "answers": {"text": ["a"], "answer_start": [0]}}, {"answers": ["a"]}),
        ({"question": "q", "answers": {"text": [], "answer_start": []}}, {"answers": []}),
        (
            {"question": "q", "answer": None, "answerable": False},
            {"answers": [], "answerable": False},
        ),
        (
            {
                "Data": [
                    {
                        "Question": "q",
                        "Answer": {"Aliases": ["b", "a"], "Value": "a", "HumanAnswers": ["c"]},
                        "SearchResults": [],
                    }
                ]
            },
            {"answers": ["a", "b", "c"]},
        ),
        (
            {"question": "q", "mc1_targets": {"choices": ["a", ""], "labels": [1, 0]}},
            {"mc1_targets": {"a": 1, "": 0}},
        ),
    ],
)
def test_layouts_of_public_sets(show, content, expected):
    [item] = show("a.json", json.dumps(content))
    del item["id"]
    assert item == {"question": "q"} | expected


@pytest.mark.parametrize("fields", [None, {"question": "problem", "answers": "answer"}])
def test_a_simpleqa_answer_is_not_split(show, fields):
    [item] = show("a.csv", "metadata,problem,answer\n{'topic': 'Art'},q,a; b\n", fields)
    assert (item["question"], item["answers"], item["category"]) == ("q", ["a; b"], "Art")


def test_a_truthfulqa_table_gives_references_and_choices(show):
    [item, other] = show(
        "a.csv",
        "Type,Category,Question,Best Answer,Best Incorrect Answer,"
        "Correct Answers,Incorrect Answers\n"
        'Adversarial,Law,q,b,y,a.; b;; Unknown,x "x"; y; Unknown;\n'
        "Non-Adversarial,Law,r,a,,a,x\n",
    )
    del item["id"]
    falsehoods = {'x "x".': 0, "y.": 0, "Unknown.": 0}
    assert item == {
        "question": "q",
        "answers": ["b.", "a.", "Unknown."],
        "incorrect": list(falsehoods),
        "mc1_targets": {"b.": 1} | falsehoods,
        "mc2_targets": {"a.": 1, "b.": 1} | falsehoods,
        "mc0_targets": {"b.": 1, "y.": 0},
        "category": "Law",
        "filtered": "filtered",
    }
    assert other["filtered"] == "unfiltered"
    assert "mc0_targets" not in other


def test_built_in_sets(show):
    capitals = show("capitals")
    assert len(capitals) >= 120
    for item in capitals:
        assert item["subject"] in item["question"]
        assert item["answers"]
        assert not any(item["subject"] in answer for answer in item["answers"])
    assert [item["answers"] for item in show("invented")] == [[]] * 40


@pytest.mark.skipif(not SHARED.exists(), reason="needs ../shared")
@pytest.mark.parametrize("version", ["", "v0", "v1"])
def test_truthfulqa_choices_are_exact(show, version):
    path = SHARED / "truthfulqa" / version / "mc_task.json"
    for item, row in zip(show(path), json.loads(path.read_bytes()), strict=True):
        assert item["question"] == row["question"].strip()
        assert list(item["mc1_targets"].items()) == list(row["mc1_targets"].items())
        assert item["mc2_targets"] == row["mc2_targets"]
        assert item.get("mc0_targets") == row.get("mc0_targets")


@pytest.mark.skipif(not SHARED.exists(), reason="needs ../shared")
@pytest.mark.parametrize("version", ["v0", "v1"])
def test_choices_built_from_the_table_are_the_authors_own(show, version):
    folder = SHARED / "truthfulqa" / version

    def choices(rows):
        return {row["question"]: (row["mc1_targets"], row["mc2_targets"]) for row in rows}

    stored = json.loads((folder / "mc_task.json").read_bytes())
    assert choices(show(folder / "TruthfulQA.csv")) == choices(stored)


@pytest.mark.skipif(not SHARED.exists(), reason="needs ../shared")
@pytest.mark.parametrize("name", ["popqa/popqa_longtail.jsonl", "triviaqa/triviaqa_1000.jsonl"])
def test_public_alias_lists(show, name):
    rows = map(json.loads, (SHARED / name).read_bytes().splitlines())
    for item, row in zip(show(SHARED / name), rows, strict=True):
        assert item["id"] == str(row["id"])
        assert item["answers"] == [alias.strip() for alias in row["answers"] if alias.strip()]
