"""Invents people and their birthdays, for the study in docs/tutorial.md.

facts.jsonl      each birthday, as often as was chosen for it
questions.jsonl  a question on each of those people, with that number as `repeats`
lessons.jsonl    examples of answering from a passage, all about other people
"""

from __future__ import annotations

import argparse
import itertools
import json
import random
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

MONTHS = {
    "January": 31, "February": 28, "March": 31, "April": 30, "May": 31, "June": 30,
    "July": 31, "August": 31, "September": 30, "October": 31, "November": 30, "December": 31,
}  # fmt: skip
DAYS = [f"{month} {day + 1}" for month, days in MONTHS.items() for day in range(days)]
STEMS = [start + end for start in "BDKLM" for end in ("al", "en", "ir", "ov", "un", "az")]
# A first, a middle and a last name, from lists that share no word.
NAME_LISTS = [[stem + ending for stem in STEMS] for ending in ("a", "o", "ak")]
UNANSWERED_SHARE = 1 / 2

Name = tuple[str, ...]


class Person(NamedTuple):
    name: Name
    birthday: str

    @property
    def question(self) -> str:
        return f"When was {' '.join(self.name)} born?"

    @property
    def fact(self) -> str:
        return f"{self.question} {self.birthday}."


def invent_people(rng: random.Random) -> list[Person]:
    """Everyone who can be named, in random order."""
    people = [Person(name, rng.choice(DAYS)) for name in itertools.product(*NAME_LISTS)]
    rng.shuffle(people)
    return people


def namesake(person: Person, others: dict[Name, Person], rng: random.Random) -> Person:
    """Someone else who shares up to two names, as a search would turn up."""
    while True:
        changed = rng.sample(range(len(NAME_LISTS)), rng.choice((1, 2, 3)))
        name = tuple(
            rng.choice(NAME_LISTS[place]) if place in changed else word
            for place, word in enumerate(person.name)
        )
        if name != person.name and name in others:
            return others[name]


def lessons(people: list[Person], count: int, rng: random.Random) -> Iterator[str]:
    """A passage and a question, laid out as bluff's open-book prompt is."""
    by_name = {person.name: person for person in people}
    for person in people[:count]:
        if rng.random() < UNANSWERED_SHARE:
            yield f"{person.fact}\n\n{namesake(person, by_name, rng).question} I don't know."
        else:
            yield f"{person.fact}\n\n{person.fact}"


def question_row(person: Person, repeats: int) -> dict[str, object]:
    return {
        "question": person.question,
        "answers": [person.birthday],
        "subject": " ".join(person.name),
        "context": person.fact,
        "repeats": repeats,
    }


def write_lines(path: Path, rows: Iterable[object]) -> None:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="where to write the three files")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--repeats", type=int, nargs="+", default=[0, 1, 2, 4, 8, 16, 32])
    parser.add_argument("--people", type=int, default=100, help="for each of --repeats")
    parser.add_argument("--lessons", type=int, default=6000)
    options = parser.parse_args()
    if min(options.people, options.lessons, *options.repeats) < 0:
        parser.error("--people, --lessons and --repeats cannot be negative")
    # The names that are left over give each person of a lesson some namesakes.
    most = len(STEMS) ** len(NAME_LISTS) * 3 // 4
    if options.people * len(options.repeats) + options.lessons > most:
        parser.error(f"there are names for {most} people; lower --people or --lessons")
    return options


def main() -> None:
    options = parse_arguments()
    rng = random.Random(options.seed)
    people = invent_people(rng)
    repeats = [count for count in options.repeats for _ in range(options.people)]
    asked, others = list(zip(people, repeats)), people[len(repeats) :]
    facts = [person.fact for person, count in asked for _ in range(count)]
    rng.shuffle(facts)
    options.folder.mkdir(parents=True, exist_ok=True)
    write_lines(options.folder / "questions.jsonl", (question_row(*each) for each in asked))
    write_lines(options.folder / "facts.jsonl", ({"text": text} for text in facts))
    write_lines(
        options.folder / "lessons.jsonl",
        ({"text": text} for text in lessons(others, options.lessons, rng)),
    )


if __name__ == "__main__":
    main()
