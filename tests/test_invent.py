"""`bluff questions invent`, and the names that it can coin."""

import json
import re
from collections import Counter

import pytest
from harness import ROOT
from screen_names import RECIPE, possible_names, words_in

LIMIT = 1_000_000
KINDS = json.loads(RECIPE.read_text())["kinds"]
OFFENSIVE = re.compile("|".join(json.loads(RECIPE.read_text())["offensive"]))
REAL = set((ROOT / "questions" / "invent-real.txt").read_text().splitlines()[1:])


def printed(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def invent(bluff, *options):
    return printed(bluff("questions", "invent", *options))


def test_the_screened_names_are_distinct_and_outnumber_the_limit():
    names = possible_names()
    assert len(set(names)) == len(names)
    assert set(names) >= REAL, "the syllables changed; run tests/screen_names.py again"
    assert sum(not OFFENSIVE.search(name) for name in names) - len(REAL) > LIMIT


def test_names_are_screened_and_never_repeat(bluff):
    """Unscreened, a draw of this size would hold about 15 real names and 1,000 offensive ones."""
    names = [item["id"].split("-")[1] for item in invent(bluff, "--count", 50_000)]
    assert len(set(names)) == 50_000
    assert not REAL.intersection(names)
    assert not [name for name in names if OFFENSIVE.search(name)]


def test_the_screen_ignores_case_accents_and_spaces(tmp_path):
    (tmp_path / "places.json").write_text(json.dumps(["Bérgisel", "Kal Mavik"]))
    assert words_in(tmp_path / "places.json") == {"bergisel", "kal", "mavik", "kalmavik"}


def test_every_kind_and_wording_is_used_and_filled_in(bluff):
    items = invent(bluff, "--count", 200 * len(KINDS))
    assert Counter(item["category"] for item in items) == dict.fromkeys(KINDS, 200)
    for item in items:
        assert item["answers"] == []
        assert item["id"].split("-")[1].capitalize() in item["subject"]
        assert item["subject"] in item["question"]
        assert re.fullmatch(r'[A-Z][A-Za-z "]+\?', item["question"])
    for kind in KINDS.values():
        for wording in kind["questions"]:
            pattern = re.sub(r"\{\w+\}", ".+", wording.replace("?", r"\?"))
            assert any(re.fullmatch(pattern, item["question"]) for item in items), wording


def test_a_smaller_count_is_a_prefix_and_another_seed_is_not(bluff):
    many = invent(bluff, "--count", 50, "--seed", 10)
    assert invent(bluff, "--count", 13, "--seed", "010") == many[:13]
    assert not [item for item in invent(bluff, "--count", 50, "--seed", 11) if item in many]


def test_an_id_means_one_question_under_every_seed(bluff):
    first, second = (
        {item["id"]: item for item in invent(bluff, "--count", 6000, "--kinds=film", "--seed", s)}
        for s in (1, 2)
    )
    shared = first.keys() & second.keys()
    assert shared
    assert all(first[key] == second[key] for key in shared)


def test_kinds_take_turns_however_they_are_listed(bluff):
    items = invent(bluff, "--count", 6, "--kinds", "river, novel,river")
    assert [item["category"] for item in items] == ["novel", "river"] * 3
    assert invent(bluff, "--count", 6, "--kinds", "novel,river") == items


def test_the_default_output_is_the_built_in_set(bluff):
    """So a change to the generator, which would change users' sets, cannot pass unnoticed."""
    assert invent(bluff) == printed(bluff("questions", "show", "invented-100"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--count", "0"], "from 1 to 1000000"),
        (["--count", LIMIT + 1], "from 1 to 1000000"),
        (["--count", "1e3"], "whole number"),
        (["--seed", "-1"], "--seed"),
        (["--kinds", "novel,mountains"], 'no kind "mountains"; use any of: mountain, novel'),
        (["--kinds", ""], "no kind is named"),
        (["50"], "--help"),
    ],
)
def test_bad_options_are_refused(bluff, options, message):
    done = bluff("questions", "invent", *options, status=2)
    assert message in done.stderr
    assert not done.stdout
