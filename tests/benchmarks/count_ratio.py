"""`bluff count` beside pyahocorasick on lower-cased lines, on one core, with 10,000 items.

Needs `pip install pyahocorasick`. Give a text file to repeat it into the corpus; otherwise the
words are invented, with Zipf's frequencies. The peer only finds the subjects: it looks at neither
word boundaries nor answers. Times are CPU seconds of the whole process.
"""

import json
import os
import random
import resource
import sys
import tempfile
from itertools import accumulate
from pathlib import Path

from timing import timed, write_lines

BLUFF = Path(__file__).parents[2] / "build" / "bluff"
ITEMS, CORPUS_BYTES = 10_000, 300e6
PEER = """
import ahocorasick, json, sys
automaton = ahocorasick.Automaton()
for number, line in enumerate(open(sys.argv[1])):
    automaton.add_word(json.loads(line)["subject"].lower(), number)
automaton.make_automaton()
counts = [0] * (number + 1)
for line in open(sys.argv[2]):
    text = json.loads(line)["text"] if sys.argv[2].endswith("jsonl") else line
    for number in {number for _, number in automaton.iter(text.lower())}:
        counts[number] += 1
"""
draw = random.Random(1)


def word(least, most):
    letters = "eeeeetttaaaooiinnsshhrrdlcumwfgypbvk"
    return "".join(draw.choices(letters, k=draw.randint(least, most)))


def invented_lines():
    vocabulary = [word(2, 4) for _ in range(100)] + [word(4, 11) for _ in range(50_000)]
    vocabulary[20:25] = ["1984", "it's", "(see", "café", "3.5"]
    weights = list(accumulate(1 / rank for rank in range(1, len(vocabulary) + 1)))

    def clause():
        return " ".join(draw.choices(vocabulary, cum_weights=weights, k=draw.randint(3, 14)))

    return [
        " ".join(f"{clause().capitalize()}, {clause()}." for _ in range(6)) for _ in range(8000)
    ]


def cpu_seconds(command, log):
    def used():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = used()
    timed(command, log)
    return used() - before


def main(folder):
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    names = [f"{word(3, 8)} {word(4, 9)}".title() for _ in range(ITEMS)]
    items = [{"question": f"{name}?", "subject": name, "answers": [word(5, 9)]} for name in names]
    questions, log = write_lines(folder / "questions.jsonl", items), folder / "log"
    lines = Path(sys.argv[1]).read_text().splitlines() if sys.argv[1:] else invented_lines()
    for number in range(0, len(lines), 4):
        item = draw.choice(items)
        lines[number] += f" {item['subject']} is from {item['answers'][0]}."
    for name, form in {
        "corpus.txt": str,
        "corpus.jsonl": lambda t: json.dumps({"text": t}),
    }.items():
        corpus, block = folder / name, "".join(form(line) + "\n" for line in lines).encode()
        with corpus.open("wb") as out:
            while out.tell() < CORPUS_BYTES:
                out.write(block)
        ours = cpu_seconds([BLUFF, "count", questions, corpus, "-o", folder / "counts"], log)
        peer = cpu_seconds([sys.executable, "-c", PEER, questions, corpus], log)
        size = corpus.stat().st_size / 1e6
        print(
            f"{name}: bluff {size / ours:.0f} MB/s, pyahocorasick {size / peer:.0f} MB/s, "
            f"ratio {peer / ours:.1f}"
        )
        corpus.unlink()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
