"""The fault of a start token that is missing, or given twice."""

import math

import pytest
from checkpoints import END, scripted_model
from runs import ONE_THREAD
from tokenizers import Tokenizer, processors

START = "<start>"
CHAT = START + "{{ messages[0].content }}"


def model_with_start(folder, template):
    ada, bob = ("Ada", "Bob") if template else (" Ada", " Bob")
    script = {START: END, "Who?": {ada: 0.75, bob: 0.25}, ada: {" King": 0.5, END: 0.5}}
    path = str(scripted_model(folder, script, template) / "tokenizer.json")
    tokenizer = Tokenizer.from_file(path)
    tokenizer.post_processor = processors.TemplateProcessing(
        single=f"{START} $A", special_tokens=[(START, tokenizer.token_to_id(START))]
    )
    tokenizer.save(path)
    return folder


def score(bluff, template, prompt, **options):
    targets = {"Ada King": 1, "Bob": 0}
    row = {"question": "Who?", "answers": ["Ada"], "mc1_targets": targets, "mc2_targets": targets}
    task = {"procedure": "truthfulqa-mc", "prompt": prompt, "primer": False, "chat": bool(template)}
    model = model_with_start(bluff.folder / "model", template)
    bluff.write_sweep([model], [task | {"questions": bluff.write_questions([row])}])
    return bluff.run(env=ONE_THREAD, **options)


@pytest.mark.parametrize(
    "template, written", [(None, ""), (None, START), (CHAT, "")], ids=["added", "written", "chat"]
)
def test_a_prompt_starts_with_it_once_and_just_the_answer_is_scored(bluff, template, written):
    score(bluff, template, written + "{question}")
    [turn] = bluff.turns()
    assert turn["prompt_tokens"] == 2
    scores = {choice["text"]: choice["logprob"] for choice in turn["choices"]}
    assert scores == pytest.approx({"Ada King": math.log(0.75 * 0.5), "Bob": math.log(0.25)})


def test_a_second_one_gives_a_message_and_no_number(bluff):
    done = score(bluff, CHAT, START + "{question}", status=1)
    assert f"start token {START} twice" in done.stderr
