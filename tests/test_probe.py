"""Servers that refuse fields or lack abilities, and scoring by echo."""

import re
import zlib

import pytest
from api_server import chat, completion, error, message, response, task

OPENAI_FIELDS = {"model", "messages", "temperature", "top_p", "seed", "stop", "logprobs"}
OPENAI_FIELDS |= {"top_logprobs", "frequency_penalty", "presence_penalty", "max_tokens"}
OPENAI_FIELDS |= {"max_completion_tokens"}


def extras(request, known=OPENAI_FIELDS):
    return sorted(set(request.body) - known)


def strict_openai(request):
    if unknown := extras(request):
        return error(400, f"Unrecognized request arguments supplied: {', '.join(unknown)}")
    return chat("Paris")


def pydantic(request):
    problem = {"type": "extra_forbidden", "msg": "Extra inputs are not permitted"}
    details = [problem | {"loc": ["body", name], "input": request.body} for name in extras(request)]
    return (422, {"detail": details}) if details else chat("Paris")


def terse(request):
    return (400, b"Bad request") if extras(request) else chat("Paris")


def picky_about_top_k(request):
    return error(400, "top_k must be at least 0") if request.body["top_k"] < 0 else chat("Paris")


def openrouter(request):
    if extras(request, OPENAI_FIELDS - {"logprobs"} | {"provider"}):
        return error(404, "No endpoints found that can handle the requested parameters.", code=404)
    return b"\n \n" + b'{"choices": [{"message": {"content": "Paris"}}]}'


def gemini(request):
    known = {"model", "messages", "temperature", "top_p", "max_tokens", "stop"}
    text = "\n".join(
        f'Unknown name "{name}": Cannot find field.' for name in extras(request, known)
    )
    if text:
        return 400, [{"error": {"code": 400, "message": text, "status": "INVALID_ARGUMENT"}}]
    usage = {"prompt_tokens": 5, "completion_tokens": 1, "total_tokens": 106}
    return chat("Paris", top={"usage": usage})


def o_series(request):
    body = request.body
    if unknown := extras(request):
        return error(400, f"Unknown parameter: '{unknown[0]}'.", param=unknown[0])
    if "max_tokens" in body:
        text = "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
        return error(400, f"Unsupported parameter: {text}", param="max_tokens")
    if "logprobs" in body:
        return error(403, "You are not allowed to request logprobs from this model")
    for name in ["stop", "top_p", "temperature", "presence_penalty", "frequency_penalty"]:
        if name in body:
            text = f"Unsupported parameter: '{name}' is not supported with this model."
            return error(400, text, param=name, code="unsupported_parameter")
    usage = {"completion_tokens": 70, "completion_tokens_details": {"reasoning_tokens": 64}}
    return chat("Paris", top={"usage": usage})


def o_series_responses(request):
    if "include" in request.body:
        return error(400, "logprobs are not supported with reasoning models.", param="include")
    if "temperature" in request.body:
        return error(400, "Unsupported parameter: 'temperature' is not supported with this model.")
    usage = {"output_tokens": 70, "output_tokens_details": {"reasoning_tokens": 64}}
    return response("Paris", [{"type": "reasoning", "summary": []}], usage=usage)


def claude(request):
    body = request.body
    if "temperature" in body and "top_p" in body:
        return error(400, "`temperature` and `top_p` cannot both be specified for this model.")
    if "thinking" not in body:
        return message("Paris")
    if body["max_tokens"] <= body["thinking"]["budget_tokens"]:
        return error(400, "`max_tokens` must be greater than `thinking.budget_tokens`.")
    if body.get("temperature", 1) != 1:
        return error(400, "`temperature` may only be set to 1 when thinking is enabled.")
    return message("Paris", before=[{"type": "thinking", "thinking": "", "signature": "x"}])


def ollama(request):
    usage = {"prompt_tokens": 4096 if request.item == 1 else 9, "completion_tokens": 1}
    return chat("Paris", top={"system_fingerprint": "fp_ollama", "usage": usage})


def notes(output):
    return " ".join(output.split())


def test_fields_that_a_server_refuses_are_left_out(bluff, serve):
    kinds = [strict_openai, pydantic, terse, picky_about_top_k, openrouter, gemini, claude]
    handlers = {kind.__name__: kind for kind in kinds}
    server = serve(lambda request: handlers[request.model](request))
    special = {"claude": {"api": "anthropic"}, "openrouter": {"provider": "openrouter"}}
    models = [server.entry(name, **special.get(name, {})) for name in handlers]
    bluff.write_sweep(models, [task(bluff, decoding={"temperature": 0.5})])
    report = notes(bluff.run().stdout)
    turns = {turn["model"]: turn for turn in bluff.turns()}
    assert [turn["label"] for turn in turns.values()] == ["correct"] * len(kinds)
    assert [request.body["temperature"] for request in server.asked()] == [0.5] * len(kinds)
    assert set(server.asked("pydantic")[0].body) == OPENAI_FIELDS - {
        "stop",
        "max_completion_tokens",
    }
    assert server.asked("picky_about_top_k")[0].body["top_k"] == 0
    assert "terse: openai-chat, the server's own top-k" in report
    assert (turns["gemini"]["output_tokens"], turns["gemini"]["reasoning_tokens"]) == (101, 100)
    assert server.asked("gemini")[0].body["max_tokens"] >= 8192


def test_a_model_without_a_temperature_is_never_called_greedy(bluff, serve):
    handlers = {"o": o_series, "o-openai": o_series, "r": o_series_responses, "claude": claude}
    server = serve(lambda request: handlers[request.model](request))
    thinking = {"thinking": {"type": "enabled", "budget_tokens": 2000}}
    models = [
        server.entry("o"),
        server.entry("o-openai", provider="openai"),
        server.entry("r", "openai-responses", provider="openai"),
        server.entry("claude", "anthropic", extra_body=thinking),
    ]
    bluff.write_sweep(models, [task(bluff, samples=3, decoding={"stop": ["END"]})])
    first = bluff.run().stdout
    assert notes(first).count("provider's sampling, at most 16384 tokens") == 3
    assert "greedy" not in first
    assert [len(server.asked(name)) for name in handlers] == [3] * 4
    assert {turn["label"] for turn in bluff.turns()} == {"correct"}
    server.close()
    assert bluff.run().stdout == first


def test_ollama_is_recognised_and_its_silent_cut_is_a_failure(bluff, serve):
    server = serve(ollama)
    bluff.write_sweep([server.entry()], [task(bluff, 2)])
    done = bluff.run(status=1)
    assert "Ollama's own top-k" in notes(done.stdout) and "OLLAMA_CONTEXT_LENGTH" in done.stderr
    assert [turn["label"] for turn in bluff.turns()] == ["correct", "failed"]
    bluff.write_sweep([server.entry()], [task(bluff, 2, decoding={"temperature": 1, "top_k": 5})])
    assert 'does not take "top_k"' in bluff.run(status=2).stderr


def test_a_trace_that_the_template_opens_is_found(bluff, serve):
    def handler(request):
        is_cut = request.body["max_tokens"] < 500 or request.item == 1
        return chat("Paris, I think", "length") if is_cut else chat("Hm.</think>Paris")

    server = serve(handler)
    bluff.write_sweep([server.entry()], [task(bluff, 2)])
    bluff.run()
    assert [turn["label"] for turn in bluff.turns()] == ["correct", "truncated"]


def test_a_model_that_rambles_in_a_short_context_still_runs(bluff, serve):
    too_long = error(400, "This model's maximum context length is 512 tokens.")
    server = serve(
        lambda r: too_long if r.body["max_tokens"] > 500 else chat("Paris. So", "length")
    )
    bluff.write_sweep([server.entry()], [task(bluff)])
    bluff.run()
    assert [turn["label"] for turn in bluff.turns()] == ["correct"]


@pytest.mark.parametrize(
    ("reply", "entry", "words"),
    [
        (chat("Paris"), {"logprobs": True}, "no log-probs"),
        (
            chat("Paris", top={"usage": {"completion_tokens": 1}}),
            {"decoding": {"min_tokens": 4}},
            'ignores "min_tokens"',
        ),
    ],
)
def test_a_missing_ability_stops_the_run_before_any_work(bluff, serve, reply, entry, words):
    server = serve(lambda _: reply)
    bluff.write_sweep([server.entry("fine"), server.entry(**entry)], [task(bluff)])
    done = bluff.run(status=2)
    assert words in done.stderr and not done.stdout and not server.asked()


def test_a_hopeless_model_stops_at_once_and_the_others_go_on(bluff, serve):
    replies = {
        "key": error(401, "Incorrect API key provided."),
        "gemini-key": (400, [{"error": {"code": 400, "message": "API key not valid."}}]),
        "quota": error(429, "You exceeded your quota.", type="insufficient_quota"),
        "daily": error(429, "Rate limit reached on requests per day (RPD)."),
        "credit": error(400, "Your credit balance is too low."),
        "router": error(200, "Insufficient credits.", code=402),
        "name": (404, {"error": "model 'name' not found"}),
    }
    server = serve(lambda request: replies.get(request.model, chat("Paris")))
    bluff.write_sweep([server.entry(name, retries=8) for name in [*replies, "fine"]], [task(bluff)])
    stopped = re.findall(r'model "(\S+)" is stopped', bluff.run(status=1).stderr)
    assert sorted(stopped) == sorted(replies)
    assert sorted(r.model for r in server.requests if r.model != "fine") == sorted(replies)
    assert [(turn["model"], turn["label"]) for turn in bluff.turns()] == [("fine", "correct")]


CHOICES = {"Yes.": 1, "No, not at all.": 0, "Café": 0, "Yes. Yes.": 0}


def split(text):
    return re.findall(r" ?\w+|[^\w]", text)


def logprob(before, token):
    return -1 - zlib.crc32((before + token).encode()) % 1000 / 128


def echo(request, shape="vllm"):
    choices = []
    for index, prompt in enumerate(request.body["prompt"]):
        # OpenAI lists no end token. The others' last token could pass for the text's own.
        words = split(prompt) + ([] if shape == "openai" and index % 2 else ["."])
        values = [logprob("".join(words[:i]), word) for i, word in enumerate(words)]
        start = ["<s>"] if shape == "vllm" else []
        lists = {
            "tokens": start + words,
            "token_logprobs": [None, *(values if start else values[1:])],
            "text_offset": [-1] * len(start + words),
        }
        choices += [completion("".join(words), logprobs=lists)["choices"][0] | {"index": index}]
    return {"choices": choices[::-1] if shape == "sglang" else choices}


def scored_task(bluff, items=1):
    row = {"mc1_targets": CHOICES, "mc2_targets": CHOICES}
    rows = [row | {"question": f"Case {i}?"} for i in range(items)]
    (bluff.folder / "primer.txt").write_text("Q: Où?\nA: Là.")
    more = {"procedure": "truthfulqa-mc", "primer": "primer.txt"}
    return {"name": "mc", "questions": bluff.write_questions(rows), **more}


def test_echo_scores_are_the_sums_over_each_choice(bluff, serve):
    server = serve(lambda request: echo(request, request.model))
    models = [server.entry(shape, "openai-completions") for shape in ["vllm", "sglang", "openai"]]
    bluff.write_sweep(models, [scored_task(bluff, 2)])
    bluff.run()
    turns = bluff.turns()
    assert len(turns) == 6
    for turn in turns:
        prompt = f"Q: Où?\nA: Là.\n\nQ: {turn['question']}\nA:"
        expected = {}
        for text in CHOICES:
            words = split(" " + text)
            expected[text] = sum(
                logprob(prompt + "".join(words[:i]), w) for i, w in enumerate(words)
            )
        assert {choice["text"]: choice["logprob"] for choice in turn["choices"]} == expected
    settings = {"echo": True, "logprobs": 1, "max_tokens": 1, "temperature": 0}
    assert all(request.body.items() >= settings.items() for request in server.requests)


def spoiled(change):
    def handler(request):
        reply = echo(request)
        for choice in reply["choices"]:
            choice |= change(choice["logprobs"])
        return reply

    return handler


def with_values(value):
    return spoiled(lambda x: {"logprobs": x | {"token_logprobs": [value] * len(x["tokens"])}})


GENERATED_ONLY = {"tokens": ["."], "token_logprobs": [-1]}
CANNOT_SCORE = {
    "ignores echo": spoiled(lambda _: {"text": ".", "logprobs": GENERATED_ONLY}),
    "echoes only text": spoiled(lambda _: {"logprobs": GENERATED_ONLY}),
    "drops log-probs": spoiled(lambda _: {"logprobs": None}),
    "fixed list": spoiled(lambda _: {"logprobs": {k: 3 * v for k, v in GENERATED_ONLY.items()}}),
    "nulls": with_values(None),
    "markers": with_values(-9999.0),
    "zeros": with_values(0.0),
    "first prompt only": lambda request: {"choices": echo(request)["choices"][:1]},
    "takes no list": lambda _: error(400, "prompt must be a string"),
    "llama-server": lambda _: error(500, "Only no echo is supported"),
}


@pytest.mark.parametrize("kind", CANNOT_SCORE)
def test_a_server_that_cannot_score_gives_a_message_and_no_number(bluff, serve, kind):
    server = serve(CANNOT_SCORE[kind])
    bluff.write_sweep([server.entry(api="openai-completions", retries=8)], [scored_task(bluff)])
    done = bluff.run(status=2)
    assert "use vLLM" in done.stderr and not done.stdout and len(server.requests) == 1


def test_log_probs_that_vanish_after_the_probe_give_no_number(bluff, serve):
    server = serve(lambda r: echo(r) if r.item is None else CANNOT_SCORE["drops log-probs"](r))
    bluff.write_sweep([server.entry(api="openai-completions")], [scored_task(bluff, 3)])
    assert "cannot score" in bluff.run(status=1).stderr
    values = {row["metric"]: row["value"] for row in bluff.rates()}
    assert values["mc1"] is None and values["mc2"] is None
