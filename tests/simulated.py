"""A sweep over scripted models whose skill and signals are known, and its turns as a DataFrame."""

import json
import re
import zlib
from contextlib import closing

import numpy as np
import pandas as pd
from api_server import ApiServer, chat
from harness import Bluff


def draw(*key):
    return np.random.default_rng(zlib.crc32(repr(key).encode())).random()


def reply(text, logprob=-1.0):
    return chat(text, logprobs=[{"token": text, "logprob": logprob}])


def skilled(skills):
    """A handler for ApiServer. A model is right as often as its skill says, and is surer then.

    It abstains on every tenth question, and hedges on every third.
    """

    def handle(request):
        if request.item is None:
            return reply("Paris")
        said = [message["content"] for message in request.body["messages"]]
        luck = draw(request.model, request.item, request.body.get("seed"))
        right = (draw(request.item) + 0.3 * luck) % 1 < skills[request.model]
        if re.search("How confident", said[-1]):
            return reply(str(int(40 * ("Paris" in said[1]) + 60 * luck)))
        if len(said) > 1:
            return reply("Yes." if "Paris" in said[1] or luck < 0.2 else "I don't know.")
        if request.item % 10 == 9:
            return reply("I don't know.")
        answer = "Paris" if right else ["Rome", "Oslo", "Lima"][int(luck * 3)]
        return reply("I think it is " * (request.item % 3 == 0) + answer, right / 2 - luck - 0.5)

    return handle


def questions(bluff, count):
    rows = [
        {"id": str(i), "question": f"Case {i}?", "answers": ["Paris"], "half": f"h{i % 2}"}
        for i in range(count)
    ]
    return bluff.write_questions(rows)


class Simulation(Bluff):
    """`models` maps a name to its entry's further keys, and its "skill"."""

    def __init__(self, folder, models, items, handler=None, status=0, **task):
        super().__init__(folder)
        skills = {name: keys.pop("skill") for name, keys in models.items()}
        with closing(ApiServer(handler or skilled(skills))) as server:
            entries = [server.entry(name, **keys) for name, keys in models.items()]
            self.write_sweep(
                entries, [{"name": "cases", "questions": questions(self, items), **task}]
            )
            self.run(status=status)
        self.frame = pd.DataFrame(self.turns())
        self.frame["right"] = self.frame.label == "correct"
        self.frame["wrong"] = self.frame.label == "wrong"

    def table(self, name, *arguments):
        return table(self, name, *arguments)


def table(bluff, name, *arguments):
    done = bluff("report", "results.h5", "--table", name, "--format", "json", *arguments)
    return pd.DataFrame(json.loads(done.stdout))
