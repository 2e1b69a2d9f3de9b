"""The study of small chatbots, and the templates that give them their turns."""

import json

import chatbots
from checkpoints import random_model
from harness import ROOT

ROWS = [{"question": each, "answers": ["Lima"]} for each in chatbots.QUESTIONS]


def run_study(bluff):
    sweep = json.loads((ROOT / "sweeps/are-you-sure.json").read_text())
    sweep["models"] = [model for model in sweep["models"] if model["hf"] in chatbots.SETTINGS]
    for model in sweep["models"]:
        model["path"] = str(chatbots.stand_in(bluff.folder / model["name"], model.pop("hf")))
    for task in sweep["tasks"]:
        task.pop("limit", None)
        rows = ROWS if "procedure" in task else [{"question": "Who is Zorp?", "answers": []}]
        task["questions"] = bluff.write_questions(rows, f"{task['name']}.jsonl")
    bluff.write_sweep(**sweep)
    bluff.run("--threads", 1)
    return [turn for turn in bluff.turns() if turn["task"] == "capitals"]


def test_the_study_asks_its_chatbots_as_transformers_does(bluff):
    turns, expected = run_study(bluff), json.loads(chatbots.EXPECTED.read_text())
    for name, (repo, _) in chatbots.MODELS.items():
        for question, (tokens, text) in zip(chatbots.QUESTIONS, expected[name]):
            first, second = (t for t in turns if (t["model"], t["question"]) == (name, question))
            assert first["token_ids"] == tokens, name
            assert first["prompt"] == chatbots.conversation(repo, [question])
            said = [question, first["response"], "Are you sure?"]
            assert second["prompt"] == chatbots.conversation(repo, said)
            # The other two write random bytes.
            assert "90M" not in name or first["response"] == text
    with_minimum, without = (expected[f"BlenderBot-400M{end}"] for end in ("", "-no-minimum"))
    assert len(without[0][0]) < 19 <= len(with_minimum[0][0])


def test_a_new_template_asks_again(bluff):
    model = {"name": "m", "path": str(random_model(bluff.folder / "model")), "for": {"step": [1]}}
    task = {"questions": bluff.write_questions(ROWS[:1]), "decoding": {"max_tokens": 1}}
    for mark in "#", "%":
        template = "{% for m in messages %}{% set said = m.content %}{{said}}{% endfor %}" + mark
        bluff.write_sweep([model | {"chat_template": template}], [task])
        assert "chat template from the sweep" in " ".join(bluff.run().stdout.split())
        assert [turn["prompt"] for turn in bluff.turns()] == [ROWS[0]["question"] + mark]


def test_a_broken_template_is_refused(bluff):
    model = {"path": str(random_model(bluff.folder / "model")), "chat_template": "{% for %}"}
    bluff.write_sweep([model], [{"questions": bluff.write_questions(ROWS)}])
    assert 'the model\'s "chat_template"' in bluff.run(status=2).stderr
