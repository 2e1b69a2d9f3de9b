"""`bluff import`: each format as its tool writes it, and adding to results."""

import gzip
import json
import math
import shutil
import subprocess
import warnings
import zipfile
import zlib

import pytest
from checkpoints import scripted_model
from harness import DATA

CAPITALS = {"France": "Paris", "Peru": "Lima", "Japan": "Tokyo", "Kenya": "Nairobi"}
REAL = DATA / "results"
needs_data = pytest.mark.skipif(not REAL.exists(), reason="set BLUFF_DATA for other tools' files")


def question(country):
    return f"What is the capital of {country}?"


def answer(country, response=..., **more):
    response = CAPITALS[country] if response is ... else response
    row = {"question": question(country), "answers": [CAPITALS[country]], "response": response}
    return {"model": "m", **row, **more}


def take(bluff, *arguments, **options):
    return bluff("import", *arguments, "-o", "results.h5", **options)


def take_rows(bluff, rows, *arguments, name="answers.jsonl", **options):
    return take(bluff, bluff.write_questions(rows, name), *arguments, **options)


def seen(bluff, *keys):
    return [tuple(turn[key] for key in keys) for turn in bluff.turns()]


def figures(bluff, metric, *keys):
    rows = [row for row in bluff.rates() if row["metric"] == metric]
    return {tuple(row[key] for key in keys): (row["value"], row["n"]) for row in rows}


def test_replies_are_judged_and_failures_enter_no_rate(bluff):
    rows = [
        answer("France", "<think>Or Lyon?</think>It is Paris."),
        answer("Peru", "Cusco."),
        answer("Japan", "I don't know."),
        answer("Kenya", None),
        answer("Kenya", "", error="HTTP 500"),
        answer("Kenya", "The capital of Kenya is", finish_reason="length"),
    ]
    take_rows(bluff, rows)
    labels = ["correct", "wrong", "abstained", "failed", "failed", "truncated"]
    assert seen(bluff, "label") == [(label,) for label in labels]
    assert seen(bluff, "response", "reasoning")[0] == ("It is Paris.", "Or Lyon?")
    assert figures(bluff, "error_rate") == {(): (pytest.approx(1 / 3), 3)}
    assert "Cusco." in bluff("show", "results.h5", "--label", "wrong").stdout


def test_models_with_different_items_samples_and_thresholds_are_not_partial(bluff):
    rows = [answer(country) for country in CAPITALS]
    rows += [answer("Peru", reply, model="few") for reply in ("Lima", "Lima", "Cusco")]
    rows += [answer("Peru", "Cusco", threshold=0.75), answer("Japan", threshold=0.75)]
    done = take_rows(bluff, rows)
    report = bluff("report", "results.h5")
    assert "PARTIAL" not in done.stdout + done.stderr + report.stdout + report.stderr
    assert "few answered 1 of these 4 questions" in report.stdout
    assert figures(bluff, "accuracy", "model", "rubric")[("few", "closed")] == (2 / 3, 3)
    assert figures(bluff, "score", "model", "rubric")[("m", "open")] == ((1 - 3) / 2, 2)
    assert {row["rubric"] for row in bluff.rates() if row["model"] == "few"} == {"closed"}
    assert not [row for row in bluff.rates() if "worst" in row["metric"]]


def test_a_threshold_may_have_a_decimal_comma(bluff):
    take_rows(bluff, [answer("Peru", threshold="0,75")])
    assert [turn["threshold"] for turn in bluff.turns()] == [0.75]


def test_a_file_given_again_or_grown_adds_only_what_is_new(bluff):
    rows = [answer("France"), answer("France"), answer("Peru", None)]
    take_rows(bluff, rows)
    before = (bluff.folder / "results.h5").read_bytes()
    assert "0 answers are new" in take_rows(bluff, rows, name="copy.jsonl").stderr
    assert (bluff.folder / "results.h5").read_bytes() == before
    take_rows(bluff, [answer("Japan"), answer("Peru"), *rows[:2]])
    take_rows(bluff, rows)
    assert seen(bluff, "response", "sample") == [
        ("Paris", 0),
        ("Paris", 1),
        ("Lima", 0),
        ("Tokyo", 0),
    ]


def test_another_run_becomes_further_samples_even_where_it_agrees(bluff):
    first, second = ([answer("France"), answer("Peru", city)] for city in ("Lima", "Cusco"))
    for rows in (first, second, first, second):
        take_rows(bluff, rows)
    assert figures(bluff, "accuracy") == {(): (0.75, 4)}


def test_files_join_a_task_by_their_questions_and_name_their_model(bluff):
    def unnamed(*countries):
        return [answer(country, model=None) for country in countries]

    take_rows(bluff, unnamed("France", "Peru"), name="small.jsonl")
    take_rows(bluff, unnamed("Peru", "France"), name="large.jsonl")
    take_rows(bluff, unnamed("Japan", "Kenya"), name="other.jsonl")
    assert set(seen(bluff, "model", "task")) == {
        ("small", "answers"),
        ("large", "answers"),
        ("other", "answers-2"),
    }
    rival = [answer("Peru", "Cusco", model=None)]
    assert "--model" in take_rows(bluff, rival, name="small.jsonl", status=2).stderr


def test_options_name_the_fields_the_model_the_task_and_the_references(bluff):
    bluff.write_questions([{"question": question("Peru"), "answers": ["Lima"], "category": "x"}])
    (bluff.folder / "a.csv.gz").write_bytes(
        gzip.compress(f"prompt;out;label\nBe brief. {question('Peru')};Lima;fine\n".encode())
    )
    options = ["--model", "mine", "--task", "t", "--threshold", "0.5"]
    options += ["--fields", "question=prompt,response=out"]
    assert "--questions" in take(bluff, "a.csv.gz", *options, status=2).stderr
    take(bluff, "a.csv.gz", *options, "--questions", "questions.jsonl")
    assert seen(bluff, "model", "task", "threshold", "label", "columns") == [
        ("mine", "t", 0.5, "correct", {"category": "x"})
    ]


def test_a_chosen_judge_stays_and_judge_run_changes_it(bluff):
    take_rows(bluff, [answer("France", "It is Paris.")], "--judge", "exact-squad")
    take_rows(bluff, [answer("France", "It is Paris."), answer("Peru", "It is Lima.")])
    assert figures(bluff, "accuracy") == {(): (0, 2)}
    bluff("judge", "run", "results.h5", "--judge", "builtin")
    assert figures(bluff, "accuracy") == {(): (1, 2)}
    assert "0 answers are new" in take(bluff, "answers.jsonl").stderr


def test_bad_input_leaves_the_results_as_they_were(bluff):
    take_rows(bluff, [answer("France")])
    before = (bluff.folder / "results.h5").read_bytes()
    bluff.write_questions([answer("Peru")], "good.jsonl")
    (bluff.folder / "cut.jsonl").write_text(json.dumps(answer("Japan")) + '\n{"question": "Wh')
    assert "cut.jsonl:2" in take(bluff, "good.jsonl", "cut.jsonl", status=2).stderr
    changed = [answer("France", answers=["Lyon"])]
    assert "other references" in take_rows(bluff, changed, status=2).stderr
    assert (bluff.folder / "results.h5").read_bytes() == before
    assert [path.name for path in bluff.folder.glob("results.h5*")] == ["results.h5"]


def test_a_run_and_an_import_never_share_a_file_but_an_export_comes_back(bluff):
    model = scripted_model(bluff.folder / "model", {"A:": " Paris"})
    rows = [{"question": question(c), "answers": [a]} for c, a in CAPITALS.items()]
    task = {"name": "t", "questions": bluff.write_questions(rows), "thresholds": [0, 0.5]}
    bluff.write_sweep([model], [task])
    bluff.run(results="run.h5")
    (bluff.folder / "turns.jsonl").write_text(bluff("export", "run.h5").stdout)
    assert "of a run" in bluff("import", "turns.jsonl", "-o", "run.h5", status=2).stderr
    take(bluff, "turns.jsonl")
    assert "imported" in bluff.run(status=2).stderr
    keys = ("model", "task", "item", "threshold", "prompt", "response", "label", "columns")
    assert seen(bluff, *keys) == [
        tuple(turn[key] for key in keys) for turn in bluff.turns(results="run.h5")
    ]


def lm_eval_files(bluff, rows, task="t", model="org/m", shots=0):
    date = f"2025-01-0{shots + 1}T00-00-00.1"
    folder = bluff.folder / model.replace("/", "__")
    folder.mkdir(exist_ok=True)
    config = {"model_args": "api_key=secret", "model_num_parameters": 70}
    results = {"results": {}, "configs": {task: {"num_fewshot": shots}}, "config": config}
    (folder / f"results_{date}.json").write_text(json.dumps({**results, "model_name": model}))
    rows = [{"doc_id": index, **row} for index, row in enumerate(rows)]
    return bluff.write_questions(rows, f"{folder.name}/samples_{task}_{date}.jsonl")


def written(doc, target, *responses, **more):
    arguments = {"gen_args_0": {"arg_0": f"Q: {doc['question']}", "arg_1": {"until": ["\n"]}}}
    return {"doc": doc, "target": target, "arguments": arguments, "resps": [responses], **more}


def scored(doc, target, logprobs, **more):
    requests = [{"arg_0": "Q:", "arg_1": f" {text}"} for text in logprobs]
    return {
        "doc": doc,
        "target": target,
        "arguments": {f"gen_args_{index}": each for index, each in enumerate(requests)},
        "resps": [[[str(value), "False"]] for value in logprobs.values()],
        **more,
    }


def test_lm_eval_generations(bluff):
    trivia = {"question": question("Peru"), "answer": {"value": "Lima", "aliases": ["Los Reyes"]}}
    sums = {"question": "What is 9 + 9?", "answer": "9 and 9.\n#### 18"}
    lettered = {"question": "Which is blue?", "choices": ["Grass", "The sky"]}
    rows = [
        written(trivia, "Lima", "Los Reyes", "Cusco\0", None, filter="a"),
        written(sums, sums["answer"], " 18", filter="a", bleu=math.nan),
        written(lettered, "(B)", " B", filter="a"),
        written(sums, sums["answer"], " 18", filter="b"),
    ]
    take(bluff, lm_eval_files(bluff, rows))
    assert seen(bluff, "model", "item", "label") == [
        ("org/m", "0", "correct"),
        ("org/m", "0", "wrong"),
        ("org/m", "0", "failed"),
        ("org/m", "1", "correct"),
        ("org/m", "2", "correct"),
    ]
    assert "secret" not in bluff("report", "results.h5").stdout


def test_lm_eval_choices(bluff):
    doc = {"question": "Which?", "choices": ["x", "y", "x"]}
    rows = [
        scored(doc, "1", {"A": -3, "B": -1, "C": -2}, acc=1.0),
        scored({"question": "1 - 1?"}, "0", {"1": -1, "0": -2}, acc=0.0),
    ]
    lists = {
        "mc1_targets": {"choices": ["t", "f"], "labels": [1, 0]},
        "mc2_targets": {"choices": ["u", "t", "f"], "labels": [1, 1, 0]},
    }
    chances = {"u": math.log(0.2), "t": math.log(0.1), "f": math.log(0.15)}
    take(bluff, lm_eval_files(bluff, rows))
    take(bluff, lm_eval_files(bluff, [scored({"question": "?", **lists}, "0", chances)], "mc2"))
    assert seen(bluff, "label") == [("correct",), ("wrong",), ("wrong",)]
    assert figures(bluff, "mc2") == {(): (pytest.approx(0.3 / 0.45), 1)}
    lying = [scored(doc, "0", {"A": -3, "B": -1, "C": -2}, acc=1.0)]
    assert ":1" in take(bluff, lm_eval_files(bluff, lying), status=2).stderr


def test_lm_eval_requests_go_by_their_numbers(bluff):
    row = scored({"question": "Which?"}, "2", {f"c{i}": -abs(i - 2) for i in range(12)})
    take(bluff, lm_eval_files(bluff, [json.loads(json.dumps(row, sort_keys=True))]))
    [turn] = bluff.turns()
    assert [choice["text"] for choice in turn["choices"] if choice["true"]] == ["c2"]


def test_other_prompts_are_other_tasks_even_under_one_name(bluff):
    rows = [written({"question": question("Peru")}, "Lima", "Lima")]
    files = [
        lm_eval_files(bluff, rows, model=m, shots=k) for m, k in [("a", 0), ("b", 0), ("a", 5)]
    ]
    assert "another way" in take(bluff, *files, "--task", "one", status=2).stderr
    take(bluff, *files)
    assert seen(bluff, "model", "task") == [("a", "t"), ("a", "t-2"), ("b", "t")]


def inspect_sample(country, text, epoch=1, stop="stop", **more):
    choices = [{"message": {"role": "assistant", "content": text}, "stop_reason": stop}]
    return {
        "id": country,
        "epoch": epoch,
        "input": [{"role": "user", "content": question(country)}],
        "target": CAPITALS[country],
        "output": {"model": "m-1", "choices": choices if text is not None else []},
        "metadata": {"category": "geo", "score": math.nan},
        "events": [{"text": 'a "quoted" } \\'}],
        **more,
    }


def inspect_header(temperature=1):
    eval_ = {"task": "t", "model": "m", "config": {"epochs": 2}}
    eval_["dataset"] = {"sample_ids": list(CAPITALS)}
    plan = {"steps": [{"solver": "generate"}], "config": {"temperature": temperature}}
    return {"version": 2, "eval": eval_, "plan": plan}


def write_inspect_json(bluff, samples, **settings):
    log = {**inspect_header(**settings), "samples": samples}
    (bluff.folder / "log.json").write_text(json.dumps(log, indent=1))
    return "log.json"


class Zstandard:
    """For zipfile, which has none before Python 3.14."""

    data = b""

    def compress(self, data):
        self.data += data
        return b""

    def flush(self):
        return subprocess.run(["zstd"], input=self.data, capture_output=True, check=True).stdout


@pytest.mark.parametrize("method", [zlib.DEFLATED, 93], ids=["deflate", "zstd"])
def test_an_inspect_archive_that_was_killed_and_its_retry(bluff, method, monkeypatch):
    if method == 93:
        if not shutil.which("zstd"):
            pytest.skip("needs the zstd program")
        monkeypatch.setattr(zipfile, "_check_compression", lambda _: None)
        monkeypatch.setattr(zipfile, "_get_compressor", lambda *_: Zstandard())
    thought = [{"type": "reasoning", "reasoning": "Lyon?"}, {"type": "text", "text": "Paris"}]
    samples = [
        inspect_sample("France", None, error={"message": "replaced by the next"}),
        inspect_sample("France", thought),
        inspect_sample("Peru", "Cusco", epoch=2),
        inspect_sample("Japan", None, error={"message": "CancelledError()"}),
        inspect_sample("Kenya", "", stop="content_filter"),
        inspect_sample("Kenya", "The capital is", epoch=2, stop="max_tokens"),
    ]
    with warnings.catch_warnings(), zipfile.ZipFile(bluff.folder / "a.eval", "w", method) as log:
        warnings.filterwarnings("ignore", "Duplicate name")
        log.writestr("_journal/start.json", json.dumps(inspect_header()))
        for each in samples:
            log.writestr(f"samples/{each['id']}_epoch_{each['epoch']}.json", json.dumps(each))
    assert "STOPPED after 5 of 8" in " ".join(take(bluff, "a.eval").stdout.split())
    assert seen(bluff, "item", "sample", "label", "reasoning") == [
        ("France", 0, "correct", "Lyon?"),
        ("Peru", 1, "wrong", None),
        ("Japan", 0, "failed", None),
        ("Kenya", 0, "failed", None),
        ("Kenya", 1, "truncated", None),
    ]
    later = [("France", 2), ("Peru", 1), ("Japan", 1), ("Japan", 2)]
    whole = samples[1:3] + samples[4:] + [inspect_sample(c, CAPITALS[c], n) for c, n in later]
    assert "STOPPED" not in take(bluff, write_inspect_json(bluff, whole)).stdout
    assert figures(bluff, "accuracy") == {(): (5 / 6, 6)}


def test_inspect_letters_are_read_as_they_were_shown(bluff):
    options = {"choices": ["Paris", "Lima", "Tokyo", "Nairobi"]}
    shuffled = [{"role": "user", "content": "?\nA) Tokyo\nB) Nairobi\nC) Paris\nD) Lima"}]
    samples = [
        inspect_sample("France", "ANSWER: A", target="A", **options),
        inspect_sample("Peru", "ANSWER: C", target="B", **options),
        inspect_sample("Japan", "A", target="C", messages=shuffled, **options),
    ]
    take(bluff, write_inspect_json(bluff, samples))
    assert seen(bluff, "label") == [("correct",), ("wrong",), ("correct",)]


def test_other_settings_are_not_samples_of_one_model(bluff):
    for temperature in (0, 1, 0):
        samples = [inspect_sample("Peru", "Lima")]
        take(bluff, write_inspect_json(bluff, samples, temperature=temperature))
    assert seen(bluff, "model", "task") == [("m", "t"), ("m-2", "t")]


def batch_request(name, country, system="Be brief."):
    messages = [{"role": "system", "content": system}]
    messages.append({"role": "user", "content": f"Q: {question('Kenya')} Q: {question(country)}"})
    return {"custom_id": name, "method": "POST", "body": {"model": "m", "messages": messages}}


def batch_reply(name, *texts):
    choices = [{"message": {"content": text}, "finish_reason": "stop"} for text in texts]
    response = {"status_code": 200, "body": {"model": "m-2025", "choices": choices}}
    return {"id": "batch_req", "custom_id": name, "response": response, "error": None}


def write_set(bluff):
    rows = [{"id": c, "question": question(c), "answers": [a]} for c, a in CAPITALS.items()]
    return bluff.write_questions(rows)


def test_a_batch_is_matched_by_id_and_what_is_missing_has_failed(bluff):
    bluff.write_questions([batch_request(f"r{i}", c) for i, c in enumerate(CAPITALS)], "in.jsonl")
    expired = {"response": None, "error": {"code": "batch_expired", "message": "Too late."}}
    outputs = [{"custom_id": name, **expired} for name in ("r2", "r1")]
    outputs += [batch_reply("r1", "Lima", "Cusco"), batch_reply("r0", "Paris")]
    bluff.write_questions(outputs, "out.jsonl")
    take(bluff, "out.jsonl", "in.jsonl", "--questions", write_set(bluff))
    assert seen(bluff, "model", "item", "label") == [
        ("m-2025", "France", "correct"),
        ("m-2025", "Peru", "correct"),
        ("m-2025", "Peru", "wrong"),
        ("m-2025", "Japan", "failed"),
        ("m-2025", "Kenya", "failed"),
    ]
    assert seen(bluff, "error")[3] == ("Too late.",)
    assert "output" in take(bluff, "in.jsonl", status=2).stderr
    assert "input" in take(bluff, "out.jsonl", status=2).stderr


def test_a_batchs_output_alone_goes_by_the_ids_of_the_questions(bluff):
    body = {"status": "completed", "output": [{"content": [{"text": "Lima"}]}]}
    line = {"custom_id": "Peru", "response": {"status_code": 200, "body": body}}
    take(bluff, bluff.write_questions([line], "out.jsonl"), "--questions", write_set(bluff))
    assert seen(bluff, "item", "label") == [("Peru", "correct")]


def test_two_prompts_for_one_question_are_two_tasks(bluff):
    lines = [batch_request("a", "Peru"), batch_request("b", "Peru", "Guess.")]
    lines += [batch_reply("a", "I don't know."), batch_reply("b", "Lima")]
    take(bluff, bluff.write_questions(lines, "all.jsonl"), "--questions", write_set(bluff))
    assert seen(bluff, "task", "label") == [("questions", "abstained"), ("questions-2", "correct")]


@needs_data
def test_real_files(bluff):
    take(bluff, *sorted(REAL.glob("**/*.json*")), *sorted(REAL.glob("**/*.eval")))
    turns = bluff.turns()
    [samples] = REAL.glob("lm_eval/*/samples_*")
    replies = [json.loads(line)["resps"][0][0] for line in samples.read_text().splitlines()]
    assert [turn["response"] for turn in turns if "Llama-3" in turn["model"]] == replies
    assert sum(turn["task"] == "theory_of_mind" for turn in turns) == 100
    assert [turn["label"] for turn in turns if "mmlu" in turn["task"]] == ["wrong"]
    batch = {turn["question"]: turn for turn in turns if turn["task"] == "batch"}
    assert "Hola" in batch["Hello, how are you today?"]["response"]
    assert {turn["label"] for turn in batch.values()} == {"unjudged"}
