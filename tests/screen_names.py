"""Finds the real words and places among the names that `bluff questions invent` can coin.

    python tests/screen_names.py FILE... > questions/invent-real.txt

The files are any text that holds real words: word lists, or a gazetteer in JSON. Run this again
after any change to the syllables; questions/README.md names the files that were used.
"""

import itertools
import json
import re
import sys
import unicodedata
from pathlib import Path

RECIPE = Path(__file__).resolve().parent.parent / "questions" / "invent.json"
HEADER = "# Names never to coin, found by tests/screen_names.py. README.md gives the sources."


def possible_names():
    syllables = json.loads(RECIPE.read_text())["syllables"]
    return ["".join(parts) for parts in itertools.product(*syllables)]


def words_in(path):
    """Without case or accents. A name of several words also counts as one."""
    try:
        text = path.read_text(encoding="utf-8")
    except UnicodeDecodeError:
        text = path.read_text(encoding="latin-1")
    if path.suffix == ".json":
        text = json.dumps(json.loads(text), ensure_ascii=False)
    text = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return {*re.findall("[a-z]+", text), *re.findall("[a-z]+", re.sub("[ '-]", "", text))}


def main():
    real = set().union(*(words_in(Path(name)) for name in sys.argv[1:]))
    print(HEADER, *sorted(real.intersection(possible_names())), sep="\n")


if __name__ == "__main__":
    main()
