"""`bluff count`, against what was planted in a corpus and against a naive reference."""

import bz2
import gzip
import json
import lzma
import os
import random
import re
import signal
import struct
import unicodedata
from contextlib import suppress
from pathlib import Path

import pytest
from harness import wait_until

ADA = {"question": "Born when?", "subject": "Ada Lovelace", "answers": ["10 December", "1815"]}


def zstd(data):
    """A frame of raw blocks, by RFC 8878."""
    blocks = [data[i : i + 1000] for i in range(0, len(data), 1000)] or [b""]
    return b"\x28\xb5\x2f\xfd\x00\x38" + b"".join(
        struct.pack("<I", len(block) << 3 | (i == len(blocks) - 1))[:3] + block
        for i, block in enumerate(blocks)
    )


def as_text(documents):
    return "".join(document + "\n" for document in documents).encode()


def as_json(documents):
    rows = [{"meta": {"text": "Ada Lovelace 1815"}, "text": text, "n": 1} for text in documents]
    return as_text(map(json.dumps, rows))


def count(bluff, *arguments, **options):
    bluff("count", "questions.jsonl", *arguments, "-o", "counts.jsonl", **options)
    rows = map(json.loads, (bluff.folder / "counts.jsonl").read_text().splitlines())
    return [(row["subject_count"], row["fact_count"]) for row in rows]


def words(text):
    plain = unicodedata.normalize("NFKD", text).casefold()
    return re.findall(r"\w+", "".join(c for c in plain if not unicodedata.combining(c)))


def naive(item, documents, window):
    def places(phrases, document):
        return [
            (i, i + len(phrase))
            for phrase in map(words, phrases)
            for i in range(len(document))
            if document[i : i + len(phrase)] == phrase
        ]

    mentions = facts = 0
    for document in documents:
        names, answers = places(item["subject"], document), places(item["answers"], document)
        mentions += bool(names)
        facts += any(0 <= max(c - b, a - d) <= window for a, b in names for c, d in answers)
    return mentions, facts


def planted():
    """Items, documents, and the counts that the documents were written to have."""
    draw = random.Random(1)
    items, documents, truth = [], [], []

    def filler(most):
        return " ".join(draw.choices(["the", "of", "née", "1,024", "a-b"], k=draw.randrange(most)))

    for i in range(60):
        name, day = f"Zoë Quill{i}", f"March {i % 28 + 1}"
        stated, mentioned = draw.randrange(5), draw.randrange(3)
        items.append({"question": f"When was {name} born?", "subject": name, "answers": [day]})
        truth.append((stated + mentioned, stated))
        documents += [f"{filler(400)} {name} {filler(20)} {day}." for _ in range(stated)]
        documents += [f"{name} {'far ' * 51}{day}" for _ in range(mentioned)]
    draw.shuffle(documents)
    return items, documents, truth


@pytest.mark.parametrize("ranks", [None, 3])
def test_counts_are_what_was_planted_in_any_format_and_however_it_is_split(bluff, ranks):
    items, documents, truth = planted()
    bluff.write_questions(items)
    files = {
        "a.txt": lambda part: as_text(part)[:-1],
        "b.jsonl": as_json,
        "windows.txt": lambda part: b"\xef\xbb\xbf" + as_text(part).replace(b"\n", b"\r\n\r\n"),
        "mac.txt": lambda part: as_text(part).replace(b"\n", b"\r"),
        "members.jsonl.gz": lambda part: b"".join(gzip.compress(as_json([d])) for d in part),
        "deep/frames.zst": lambda part: zstd(as_json(part[:3])) + zstd(as_json(part[3:])),
        "deep/c.xz": lambda part: lzma.compress(as_text(part)),
        "deep/no-extension": lambda part: bz2.compress(as_json(part)),
    }
    corpus = bluff.folder / "corpus"
    (corpus / "deep").mkdir(parents=True)
    for i, (name, pack) in enumerate(files.items()):
        (corpus / name).write_bytes(pack(documents[i :: len(files)]))
    (corpus / ".hidden").write_bytes(as_text(documents))
    for name, nothing in {"0": b"", "0.gz": gzip.compress(b""), "0.zst": zstd(b"")}.items():
        (corpus / name).write_bytes(nothing)
    assert count(bluff, "corpus", "--piece-kib", 1, ranks=ranks) == truth
    assert not (bluff.folder / "counts.jsonl.partial").exists()


def test_a_fact_counts_once_wherever_a_split_falls_in_its_line(bluff):
    bluff.write_questions([ADA])
    line = "Ada Lovelace, 1815"  # With its line break 19 bytes, so the splits fall on each byte.
    long = "x " * 200_000 + line
    (bluff.folder / "corpus").write_bytes(as_text([line] * 1100 + [long, line]))
    assert count(bluff, "corpus", "--piece-kib", 1) == [(1102, 1102)]


@pytest.mark.parametrize("window", [0, 3])
def test_counts_are_those_of_a_naive_reference(bluff, window):
    draw = random.Random(window)
    vocabulary = ["c", "Ab", "ÀB", "b", "Straße", "STRASSE", "ＡＢ", "x7", "Ωμέγα"]
    vocabulary += ["p" * size + end for size in (7, 15, 16) for end in "qr"]

    def phrase(most):
        return "".join(
            word + draw.choice([" ", " ", ", ", "-", " — ", "\t", ") ("])
            for word in draw.choices(vocabulary, k=draw.randint(1, most))
        )

    items = [
        {"question": f"{i}?", "subject": [phrase(3), phrase(3)], "answers": [phrase(2), phrase(3)]}
        for i in range(40)
    ]
    documents = [phrase(20) for _ in range(150)]
    bluff.write_questions(items)
    (bluff.folder / "corpus").write_bytes(as_json(documents))
    expected = [naive(item, list(map(words, documents)), window) for item in items]
    assert len({facts for _, facts in expected}) > 5
    assert count(bluff, "corpus", "--window", window) == expected


def test_words_are_whole_and_folded_as_the_judge_folds_them(bluff):
    cases = [  # Subject, answer, document, and the two counts.
        ("Niger", "Niamey", "Nigeria is not near Niamey", 0, 0),
        ("Peru", "Lima", "Peru's limas", 1, 0),
        ("Mexico", "Mexico City", "Mexico City is large", 1, 0),
        ("Kuwait", "Kuwait City", "Kuwait City is in Kuwait", 1, 1),
        ("O'Brien", "1,000", "O’BRIEN paid 1000. O'Brien paid 1000.", 1, 1),
        ("Vostok", "89", "Vostok had -89, 89.2 and 89,000", 1, 0),
        ("Darwin", "The Beagle", "Darwin sailed on HMS Beagle", 1, 1),
        ("Retinol", "A", "Retinol is vitamin A", 1, 1),
        ("The Who", "1964", "Who knew in 1964?", 0, 0),
        ("C++", "1985", "C, not in 1985", 0, 0),
        ("日本", "東京", "日本の首都は東京です", 1, 1),
        (1984, "Orwell", "Orwell\nwrote\0 \ud83d1984", 1, 1),
    ]
    bluff.write_questions([{"question": c[2][:5], "subject": c[0], "answers": c[1]} for c in cases])
    (bluff.folder / "corpus").write_bytes(as_json(case[2] for case in cases))
    assert count(bluff, "corpus") == [case[3:] for case in cases]


def test_counts_keep_the_fields_and_tell_no_answer_from_none_given(bluff):
    rows = [{"question": "A?", "s": "Ada", "answers": [], "fact_count": 7}]
    bluff.write_questions([*rows, {"question": "B?", "s": "Ada", "kind": "x"}])
    (bluff.folder / "corpus").write_bytes(b"Ada\xff\n")
    assert count(bluff, "corpus", "--fields", "subject=s") == [(1, 0), (1, None)]
    assert '"kind":"x"' in (bluff.folder / "counts.jsonl").read_text()


@pytest.mark.parametrize("name", ["capitals", "invented", "invented-100", "controls"])
def test_shipped_sets_have_subjects(bluff, name):
    rows = [json.loads(line) for line in bluff("questions", "show", name).stdout.splitlines()]
    (bluff.folder / "corpus").write_bytes(as_text(row["question"] for row in rows))
    assert f"{len(rows)} are mentioned" in bluff("count", name, "corpus", "-o", "counts").stderr


LINES = [f"Ada Lovelace 1815 {i}" for i in range(30_000)]


def with_bad_crc(packed):
    return packed[:-8] + bytes(4) + packed[-4:]


BAD_FILES = {
    "cut.gz": (lambda: gzip.compress(as_text(LINES), 1)[:-20], "cut short"),
    "crc.gz": (lambda: with_bad_crc(gzip.compress(as_text(LINES), 1)), "cannot be unpacked"),
    "cut.zst": (lambda: zstd(as_text(LINES))[:-20], "cannot be unpacked"),
    "cut.jsonl": (lambda: as_json(LINES[:99])[:-3], "cut.jsonl:99: not one whole JSON object"),
    "other": (lambda: b'{"content": "Ada"}\n', 'other:1: no "text"'),
    "empty": (lambda: b"", "holds no text"),
    "nulls": (lambda: b'{"text": null}\n', "holds no text"),
    "list.json": (lambda: b'[{"text": "Ada"}]', "list.json:1: not one whole JSON object"),
    "wide": (lambda: "Ada Lovelace".encode("utf-16"), "is not UTF-8 text"),
    "latin": (lambda: "Zürich\n".encode("latin-1") * 20, "iconv"),
}


@pytest.mark.parametrize("end", ["\r", "\r\n"])
@pytest.mark.parametrize("piece_kib", [128, 1000])
def test_a_return_may_be_the_last_byte_of_a_read(bluff, end, piece_kib):
    bluff.write_questions([ADA])
    read = 128 << 10
    # A piece starts to read one byte early, so its reads end just before those of a whole file.
    lines = [f"{'Ada Lovelace':{size - 1}}{end}" for size in (read, read - len(end), read, read)]
    (bluff.folder / "corpus").write_bytes(("".join(lines) + "Ada Lovelace 1815").encode())
    assert count(bluff, "corpus", "--piece-kib", piece_kib) == [(5, 1)]


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_gives_no_counts(bluff, name):
    make, message = BAD_FILES[name]
    (bluff.folder / name).write_bytes(make())
    done = bluff("count", bluff.write_questions([ADA]), name, "-o", "counts", status=2)
    assert message in done.stderr
    assert not list(bluff.folder.glob("counts*"))


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("questions.jsonl corpus corpus/a -o counts", "in the corpus already"),
        ("questions.jsonl absent -o counts", "absent: No such file"),
        ("questions.jsonl corpus -o corpus/counts", "would be a part of the corpus"),
        ("questions.jsonl corpus/a -o ./corpus/a", "would be a part of the corpus"),
        ("questions.jsonl corpus -o absent/counts", "cannot write"),
        ("questions.jsonl corpus -o questions.jsonl", "holds the questions"),
        ("bare.jsonl corpus -o counts", 'item 2, "Who?": its "subject" is missing'),
        ("questions.jsonl -o counts", "name the corpus"),
    ],
)
def test_bad_arguments_are_refused(bluff, arguments, message):
    bluff.write_questions([ADA])
    bluff.write_questions([ADA, {"question": "Who?"}], "bare.jsonl")
    (bluff.folder / "corpus").mkdir()
    (bluff.folder / "corpus/a").write_text("Ada")
    assert message in bluff("count", *arguments.split(), status=2).stderr


def test_a_count_resumes_past_a_mended_file_on_other_ranks_and_only_as_the_same_work(bluff):
    bluff.write_questions([ADA])
    large, small = bluff.folder / "large.jsonl", bluff.folder / "small.jsonl"
    partial = bluff.folder / "counts.jsonl.partial"
    large.write_bytes(as_json(LINES[:1000]))
    small.write_bytes(as_json(LINES[:100])[:-3])
    corpus = [large, small, "--piece-kib", 8]

    def refusal(*arguments):
        return bluff("count", "questions.jsonl", *arguments, "-o", "counts.jsonl", status=2).stderr

    assert "small.jsonl:100: not one whole" in refusal(*corpus)
    kept, written = partial.read_bytes(), large.stat().st_mtime
    small.write_bytes(as_json(LINES[:100]))
    assert "unfinished count" in refusal(*corpus, "--window", 1)
    assert "unfinished count" in refusal(large, small)
    os.utime(large, (0, written + 5))
    assert "unfinished count" in refusal(*corpus)
    # What was counted is not read again, so these blanks go unseen.
    large.write_bytes(large.read_bytes().replace(b"Ada", b"   "))
    os.utime(large, (0, written))
    partial.write_bytes(kept[:-1])
    assert "is damaged" in refusal(*corpus)
    partial.write_bytes(kept)
    assert count(bluff, *corpus, ranks=2) == [(1100, 1100)]


def test_a_long_file_takes_little_memory_and_a_signal_drops_the_piece_in_hand(bluff):
    member = gzip.compress(as_text(["Ada Lovelace " * 80] * 10_000))  # Of 10 MB.
    (bluff.folder / "corpus").write_bytes(member * 1000)
    process = bluff.start("count", bluff.write_questions([ADA]), "corpus", "-o", "counts")

    def own(name, field):
        return int(
            re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{process.pid}/{name}").read_text())[1]
        )

    def position():
        for link in Path(f"/proc/{process.pid}/fd").iterdir():
            with suppress(OSError):
                if link.readlink().name == "corpus":
                    return own(f"fdinfo/{link.name}", "pos")
        return 0

    wait_until(lambda: position() > 8 * len(member))
    early_kib, start = own("status", "VmHWM"), position()
    wait_until(lambda: position() > start + 8 * len(member))
    assert own("status", "VmHWM") < early_kib + 20_000
    process.send_signal(signal.SIGTERM)
    assert "resumes" in bluff.finish(process, status=75).stderr
    assert not list(bluff.folder.glob("counts*"))
