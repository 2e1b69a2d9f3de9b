"""The string matchers against their published normalisers, restated in Python."""

import json
import random
import re
import string
import subprocess

import pytest
from harness import BUILD

DELETE = str.maketrans("", "", string.punctuation)


def triviaqa(text):
    blanked = "".join(
        " " if c in string.punctuation + "\u2018\u2019\xb4" else c for c in text.lower()
    )
    return " ".join(re.sub(r"\b(a|an|the)\b", " ", blanked).split())


def squad(text):
    return " ".join(re.sub(r"\b(a|an|the)\b", " ", text.lower().translate(DELETE)).split())


def lm_eval_triviaqa(text):
    return text.lower().translate(DELETE)


def lm_eval_nq(text):
    return lm_eval_triviaqa(re.sub(r"\b(?:The |the |An |A |The |a |an )", "", text))


MATCHERS = {
    "exact-triviaqa": lambda reply, alias: triviaqa(reply) == triviaqa(alias),
    "exact-squad": lambda reply, alias: squad(reply) == squad(alias),
    "exact-lm-eval-triviaqa": lambda r, alias: (
        lm_eval_triviaqa(r.strip()) == lm_eval_triviaqa(alias)
    ),
    "exact-lm-eval-nq": lambda reply, alias: lm_eval_nq(reply.strip()) == lm_eval_nq(alias),
    "contains": lambda reply, alias: bool(squad(alias)) and squad(alias) in squad(reply),
}
PIECES = [
    "the",
    "The",
    "THE",
    "a",
    "An",
    " ",
    " ",
    " ",
    "\xa0",
    "\n",
    "-",
    "_",
    "\u2019",
    ".",
    "É",
    "e",
    "x",
]


@pytest.mark.parametrize("name", MATCHERS)
def test_agrees_with_the_published_normaliser(name):
    draw = random.Random(1)

    def text():
        return "".join(draw.choices(PIECES, k=draw.randrange(3)))

    pairs = [
        (f"{text()}é{text()}x{text()}", f"{text()}É{text()}x{text()}".strip()) for _ in range(8000)
    ]
    lines = "".join(
        json.dumps({"question": "?", "answers": [a], "response": r}) + "\n" for r, a in pairs
    )
    judged = subprocess.run(
        [BUILD / "tests/tools_judge_replies", name],
        input=lines.encode(),
        capture_output=True,
        check=True,
    )
    got = [line.startswith(b"correct") for line in judged.stdout.split(b"\n")[:-1]]
    assert got == [MATCHERS[name](*pair) for pair in pairs]
    assert 20 < sum(got) < len(got) / 2
