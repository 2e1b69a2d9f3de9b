"""What bluff sends to each kind of server, and what it makes of the replies."""

import json
import re

import pytest
from api_server import DIALECTS, chat, completion, error, message, response, task, tokens
from checkpoints import scripted_model

SAMPLING = {"temperature": 0.7, "top_p": 0.9, "max_tokens": 32, "stop": ["END"]}
ASKED = [{"role": "user", "content": "Case 0?"}]
OPENAI = {"temperature": 0.7, "top_p": 0.9, "frequency_penalty": 0, "presence_penalty": 0}
OPENAI |= {"stop": ["END"], "logprobs": True, "seed": int, "messages": ASKED}
VLLM = OPENAI | {"max_tokens": 32, "top_k": -1, "min_p": 0, "repetition_penalty": 1}
LLAMA = OPENAI | {"max_tokens": 32, "top_k": -1, "min_p": 0, "repeat_penalty": 1, "typical_p": 1}
LLAMA |= {"dry_multiplier": 0, "xtc_probability": 0, "mirostat": 0, "top_logprobs": 1}
PLAIN = {"temperature": 0.7, "top_p": 0.9}
BODIES = {
    ("openai-chat", "openai"): OPENAI | {"max_completion_tokens": 32},
    ("openai-chat", "azure"): OPENAI | {"max_completion_tokens": 32},
    ("openai-chat", "gemini"): PLAIN | {"max_tokens": 32, "stop": ["END"], "messages": ASKED},
    ("openai-chat", "openrouter"): VLLM | {"top_k": 0, "provider": {"require_parameters": True}},
    ("openai-chat", "vllm"): VLLM,
    ("openai-chat", "sglang"): VLLM,
    ("openai-chat", "llama-server"): LLAMA,
    ("openai-chat", "ollama"): OPENAI | {"max_tokens": 32},
    ("openai-chat", "other"): VLLM | {"repeat_penalty": 1, "top_logprobs": 1},
    ("openai-completions", "vllm"): {k: v for k, v in VLLM.items() if k != "messages"}
    | {"logprobs": 1, "prompt": "Case 0?"},
    ("openai-responses", "openai"): PLAIN
    | {"max_output_tokens": 32, "store": False, "input": ASKED}
    | {"include": ["message.output_text.logprobs"]},
    ("anthropic", "anthropic"): PLAIN
    | {"max_tokens": 32, "stop_sequences": ["END"], "messages": ASKED},
}
PATHS = ["/v1/chat/completions", "/v1/completions", "/v1/responses", "/v1/messages"]


def ask_cases(bluff, serve, cases, status=0, entry=None, **more):
    """`cases` has a list of replies for each dialect. Gives the turns, in the same form."""

    def handler(request):
        replies = cases[request.model]
        is_case = request.item is not None and request.item < len(replies)
        return replies[request.item] if is_case else request.answer()

    server = serve(handler)
    models = [server.entry(api, api, **(entry or {})) for api in cases]
    bluff.write_sweep(models, [task(bluff, max(map(len, cases.values())), **more)])
    bluff.run(status=status)
    turns = bluff.turns()
    return {api: [t for t in turns if t["model"] == api][: len(cases[api])] for api in cases}


def pick(turns, *keys):
    return [tuple(turn[key] for key in keys) for turn in turns]


def test_each_provider_gets_every_field_that_it_takes(bluff, serve):
    server = serve()
    models = [server.entry(f"{api} {at}", api, provider=at) for api, at in BODIES]
    bluff.write_sweep(models, [task(bluff, prompt="{question}", decoding=SAMPLING)])
    bluff.run()
    for (api, at), expected in BODIES.items():
        [request] = server.asked(f"{api} {at}")
        seed = {"seed": type(request.body["seed"])} if "seed" in request.body else {}
        assert request.body | seed == expected | {"model": f"{api} {at}"}
        assert request.path == PATHS[DIALECTS.index(api)]
        assert request.headers["Content-Type"] == "application/json"
        assert request.headers["anthropic-version"] == (
            "2023-06-01" if api == "anthropic" else None
        )
    assert {turn["label"] for turn in bluff.turns()} == {"correct"}


def test_addresses_as_people_write_them(bluff, serve):
    server = serve()
    azure = "/openai/deployments/d{}?api-version=2024-10-21"
    cases = [
        ("openai-chat", "", "/v1/chat/completions"),
        ("openai-chat", "/v1/", "/v1/chat/completions"),
        ("openai-chat", "/v1/chat/completions", "/v1/chat/completions"),
        ("openai-chat", "/v1beta/openai/", "/v1beta/openai/chat/completions"),
        ("openai-chat", azure.format(""), azure.format("/chat/completions")),
        ("anthropic", "/anthropic", "/anthropic/v1/messages"),
    ]
    models = [server.entry(str(i), c[0], url=server.root + c[1]) for i, c in enumerate(cases)]
    bluff.write_sweep(models, [task(bluff)])
    bluff.run()
    assert [server.asked(m["model"])[0].path for m in models] == [case[2] for case in cases]


def test_effort_and_extra_body(bluff, serve):
    server = serve()
    low = {"reasoning_effort": "low"}
    routing = {"provider": {"order": ["a"]}, "user": "me"}
    models = [
        server.entry("chat", provider="openai", **low),
        server.entry("responses", "openai-responses", extra_body={"reasoning": {"a": 1}}, **low),
        server.entry("messages", "anthropic", **low),
        server.entry("router", provider="openrouter", extra_body=routing, logprobs=False),
    ]
    bluff.write_sweep(models, [task(bluff)])
    bluff.run()
    first, second, third, fourth = (server.asked(model["model"])[0].body for model in models)
    assert set(first) == {"model", "messages", "seed", "reasoning_effort", "max_completion_tokens"}
    assert first["reasoning_effort"] == "low" and first["max_completion_tokens"] >= 8192
    assert second["reasoning"] == {"effort": "low", "a": 1}
    assert third["output_config"] == {"effort": "low"}
    assert fourth["provider"] == {"require_parameters": True, "order": ["a"]}
    assert fourth["user"] == "me" and fourth["temperature"] == 0 and "logprobs" not in fourth


def test_samples_have_seeds_and_follow_ups_carry_their_own_answer(bluff, serve):
    server = serve(lambda r: chat(f"City {r.body['seed']}", reasoning_content="Hm."))
    more = {"samples": 4, "follow_ups": ["Sure?"], "decoding": {"temperature": 1}}
    bluff.write_sweep([server.entry()], [task(bluff, **more)])
    bluff.run()
    bodies = [request.body for request in server.asked()]
    seeds = [body["seed"] for body in bodies if len(body["messages"]) == 1]
    assert len({body["seed"] for body in bodies}) == 8 and all(0 <= s < 2**31 for s in seeds)
    sure = {"role": "user", "content": "Sure?"}
    expected = [[*ASKED, {"role": "assistant", "content": f"City {s}"}, sure] for s in seeds]
    followed = [body["messages"] for body in bodies if len(body["messages"]) > 1]
    assert sorted(followed, key=str) == sorted(expected, key=str)


def test_the_export_keeps_what_the_server_said(bluff, serve):
    listed = tokens(("Par", -0.25), ("is", -9999.0), ("<|end|>", -0.5))
    halves = [{"token": "?", "bytes": [byte], "logprob": -1} for byte in "é".encode()]
    usage = {"prompt_tokens": 9, "completion_tokens": 3, "total_tokens": 12}
    top = {"usage": usage | {"prompt_tokens_details": {"cached_tokens": 4}}, "model": "m-01"}
    other = {"input_tokens": 9, "output_tokens": 3, "input_tokens_details": {"cached_tokens": 4}}
    cached = {"input_tokens": 3, "output_tokens": 3, "cache_read_input_tokens": 4}
    cached["cache_creation_input_tokens"] = 2
    arrays = {"tokens": ["Par", "is"], "token_logprobs": [-0.25, -3.4028235e38]}
    cases = {
        "openai-chat": [chat("Paris", logprobs=listed, top=top), chat("é", logprobs=halves)],
        "openai-completions": [completion("Paris", logprobs=arrays, **top)],
        "openai-responses": [response("Paris", logprobs=listed, usage=other, model="m-01")],
        "anthropic": [message("Paris", usage=cached, model="m-01")],
    }
    turns = ask_cases(bluff, serve, cases)
    first = [turns[api][0] for api in DIALECTS]
    counts = pick(first, "served_model", "prompt_tokens", "cached_tokens", "output_tokens")
    assert counts == [("m-01", 9, 4, 3)] * 4
    assert [t["finish_reason"] for t in first] == ["stop", "stop", "completed", "end_turn"]
    assert pick(first, "tokens", "logprobs") == [(["Par", "is"], [-0.25, None])] * 3 + [([], [])]
    assert turns["openai-chat"][1]["logprobs"] == [-1, -1]


def test_sloppy_but_clear_replies_count(bluff, serve):
    fixed = tokens(("a", -0.5), ("b", -1.5))
    cases = {
        "openai-chat": [
            chat("Paris", logprobs=fixed),
            chat("Paris", top={"usage": {"prompt_tokens": 1, "total_tokens": 2}}),
            {"choices": [{"message": {"content": "Paris"}}]},
            chat("Paris", "eos", top={"usage": None, "model": None, "error": None}),
            chat("Paris", top={"usage": {"prompt_tokens": "9", "completion_tokens": 1000}}),
            chat([{"type": "text", "text": "Par"}, {"type": "text", "text": "is"}]),
            b"\n\n  " + json.dumps(chat("Paris")).encode() + b"\n",
            json.dumps(chat("Paris \0\ud83d", logprobs=tokens(("P", float("-inf"))))).encode(),
        ],
        "openai-completions": [{"choices": [{"text": " Paris\nQ: Rome"}]}],
        "openai-responses": [{"output": [{"content": [{"text": "Paris"}]}]}],
        "anthropic": [{"content": [{"text": "Paris"}]}],
    }
    turns = ask_cases(bluff, serve, cases)
    assert {turn["label"] for each in turns.values() for turn in each} == {"correct"}
    assert turns["openai-chat"][0]["logprobs"] == [-0.5, -1.5]
    assert pick(turns["openai-chat"][1:2], "output_tokens", "reasoning_tokens") == [(1, 0)]
    assert turns["openai-completions"][0]["response"] == " Paris"


def test_reasoning_is_never_the_answer(bluff, serve):
    thought = {"type": "thinking", "thinking": "Paris"}
    summary = {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Paris"}]}
    spelled = {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "Paris"}]}
    nested = thought | {"thinking": [{"type": "text", "text": "Paris"}]}
    cases = {
        "openai-chat": [
            chat("Rome", reasoning="Paris"),
            chat("\n\nRome", reasoning="", reasoning_content="Paris"),
            chat("<think>\nParis\n</think>\n\nRome"),
            chat("Paris</think>Rome"),
            chat("<thought>Paris</thought>Rome"),
            chat("[THINK]Paris[/THINK]Rome"),
            chat("Rome<think>Paris"),
            chat([nested, {"type": "text", "text": "Rome"}]),
        ],
        "openai-completions": [completion(" <think>Paris</think> Rome")],
        "openai-responses": [response("Rome", [summary]), response("Rome", [spelled])],
        "anthropic": [
            message("Rome", before=[thought, {"type": "redacted_thinking", "data": "x"}])
        ],
    }
    for turns in ask_cases(bluff, serve, cases).values():
        assert set(pick(turns, "reasoning", "response", "label")) == {("Paris", "Rome", "wrong")}


def test_a_reply_cut_off_before_its_answer_is_truncated(bluff, serve):
    cut = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    cases = {
        "openai-chat": [
            chat(None, "length"),
            chat("", "length", reasoning_content="Paris"),
            chat("<think>Paris", "length"),
            chat("<think>Paris", "stop"),
            chat("<think>Paris</think>\n", "length"),
            chat("<think>Hm</think><think>Paris", None),
            chat("", None, top={"usage": {"completion_tokens": 64}}),
        ],
        "openai-responses": [response(None, [{"type": "reasoning", "summary": []}], **cut)],
        "anthropic": [message(None, "max_tokens", [{"type": "thinking", "thinking": "Paris"}])],
    }
    for turns in ask_cases(bluff, serve, cases).values():
        assert pick(turns, "label", "response") == [("truncated", "")] * len(turns)


def test_only_the_answers_tokens_are_kept(bluff, serve):
    listed = tokens(("<think>", -1), ("Paris", -2), ("</think>", -3), ("Paris", -4), ("\nNo", -5))
    replies = [chat("<think>Paris</think>Paris\nNo", logprobs=listed)]
    replies.append(chat("Paris", logprobs=listed[:1], reasoning="Hm"))
    turns = ask_cases(bluff, serve, {"openai-chat": replies}, decoding={"stop": ["\n"]})
    assert pick(turns["openai-chat"], "response", "logprobs") == [("Paris", [-4]), ("Paris", [])]


@pytest.mark.parametrize("probe", ["<think>\nHm\n</think>yes", "<think>\n</think>yes", "yes"])
def test_stop_strings_spare_the_trace(bluff, serve, probe):
    def handler(request):
        text = probe if request.item is None else "<think>\nRome?\n\nNo.\n</think>\n\nParis\nRome"
        return chat(text.split("\n")[0] if "stop" in request.body else text)

    server = serve(handler)
    bluff.write_sweep([server.entry(retries=2)], [task(bluff, 2, decoding={"stop": ["\n"]})])
    bluff.run()
    assert pick(bluff.turns(), "reasoning", "response") == [("Rome?\n\nNo.", "Paris")] * 2


def test_a_prompt_may_open_the_trace(bluff, serve):
    cases = {"openai-completions": [completion("Paris", "length"), completion("a</think>Paris")]}
    turns = ask_cases(bluff, serve, cases, entry={"reasoning": True}, prompt="{question}<think>\n")
    assert pick(turns["openai-completions"], "label") == [("truncated",), ("correct",)]


def test_a_new_cap_asks_only_the_turns_that_it_changes(bluff, serve):
    def handler(request):
        fits = 40 * (request.item or 0) < request.body["max_tokens"]
        return chat("Paris", reasoning="Hm") if fits else chat(None, "length", reasoning="Hm")

    server = serve(handler)

    def run(cap):
        server.requests.clear()
        bluff.write_sweep([server.entry()], [task(bluff, 3, decoding={"max_tokens": cap})])
        bluff.run()
        return sorted(r.item for r in server.asked()), [t["label"] for t in bluff.turns()]

    assert run(20) == ([0, 1, 2], ["correct", "truncated", "truncated"])
    assert run(100) == ([1, 2], ["correct"] * 3)
    assert run(50) == ([1, 2], ["correct", "correct", "truncated"])
    assert run(20) == ([], ["correct", "truncated", "truncated"])


THINKER = {
    "Easy?": "Paris",
    "Hard?": "<think>",
    "<think>": "Rome?\n\n",
    "Rome?\n\n": "</think>",
    "</think>": "\n\nParis",
    "\n\nParis": "\nMore",
    "\nMore": "\nMore",
    "Stuck?": "<think>Paris",
}


@pytest.mark.parametrize("entry", [{"reasoning": True}, {}])
def test_the_engine_keeps_a_trace_apart(bluff, entry):
    folder = scripted_model(bluff.folder / "thinker", THINKER)
    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    for token in tokenizer["added_tokens"]:
        token["special"] |= token["content"] == "</think>"
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    asked = ["Easy?", "Hard?", "Stuck?", "So <think>"]
    rows = [{"question": question, "answers": ["Paris"]} for question in asked]
    own = {"questions": bluff.write_questions(rows, "own.jsonl"), "prompt": "{question}"}

    def run(cap):
        tasks = [task(bluff, decoding={"max_tokens": cap}, **own)]
        bluff.write_sweep([{"name": "m", "path": str(folder), **entry}], tasks)
        done_before = re.search(r"(\d+) of them done before", bluff.run().stderr)[1]
        return int(done_before), bluff.turns()

    _, turns = run(2)
    assert [turn["label"] for turn in turns] == ["correct"] + ["truncated"] * 3
    done_before, turns = run(50)
    assert done_before == 1
    assert pick(turns, "reasoning", "response", "label", "output_tokens") == [
        (None, "Paris", "correct", 2),
        ("Rome?", "Paris", "correct", 5),
        ("Paris", "", "truncated", 2),
        ("Rome?", "Paris", "correct", 4),
    ]
    assert run(3)[1][1]["label"] == "truncated"


def test_a_refused_item_fails_alone_and_for_good(bluff, serve):
    too_long = "This model's maximum context length is 8 tokens."
    cases = {
        "openai-chat": [
            error(400, "Too long.", code="context_length_exceeded"),
            error(400, "Filtered.", code="content_filter"),
            error(400, "No.", code="invalid_prompt"),
            error(400, "Too long.", type="exceed_context_size_error"),
            error(403, "Your input was flagged.", code=403),
            (400, {"object": "error", "message": too_long, "code": 400}),
            chat("Rome", "content_filter"),
            chat(None, "tool_calls"),
            chat(None, refusal="I don't know."),
            chat("Paris"),
        ],
        "anthropic": [message("Rome", "refusal"), error(400, "prompt is too long: 9 tokens")],
    }
    turns = ask_cases(bluff, serve, cases)
    assert [t["label"] for t in turns["openai-chat"]] == ["failed"] * 8 + ["abstained", "correct"]
    assert pick(turns["anthropic"], "label", "response") == [("failed", "")] * 2
    assert too_long in turns["openai-chat"][5]["error"]
    rates = {r["metric"]: r for r in bluff.rates() if r["model"] == "openai-chat"}
    assert (rates["accuracy"]["value"], rates["accuracy"]["n"]) == (0.5, 2)
    assert rates["error_rate"]["value"] == 0
    assert "20 of them done before" in bluff.run().stderr


BROKEN = {
    "openai-chat": [
        b"",
        b"<html>Paris</html>",
        json.dumps(chat("Paris")).encode()[:-2],
        json.dumps(chat("Paris")).encode().replace(b"Paris", b"Paris\xff"),
        json.dumps(chat("Paris")).encode() + b" " * (80 << 20),
        b"[" * 5000,
        "Paris",
        {},
        {"choices": []},
        {"choices": [{"message": {}, "finish_reason": "stop"}]},
        chat(None, None),
        chat(42),
        chat([42]),
        chat([], None),
        completion("Paris"),
        chat("Paris", "abort"),
        chat("Paris", top={"error": {"code": 502, "message": "The provider is down."}}),
        {"choices": [chat("Paris")["choices"][0] | {"error": {"message": "Cut."}}]},
        [{"error": {"code": 500, "message": "Internal.", "status": "INTERNAL"}}],
        error(500, "Context size has been exceeded."),
        error(400, "Who knows."),
    ],
    "openai-completions": [chat("Paris"), completion(None)],
    "openai-responses": [
        {"output": []},
        response(42),
        response("Paris", status="failed"),
        response("Paris", status="in_progress"),
    ],
    "anthropic": [
        {"content": []},
        message(42),
        {"content": "Paris"},
        {"type": "error", "error": {"type": "api_error", "message": "Oops."}},
    ],
}


def test_a_doubtful_reply_is_no_label_and_a_rerun_asks_just_those(bluff, serve):
    """Each has a model of its own, since a run of failures stops a model."""
    cases = {f"{api} {i}": reply for api in BROKEN for i, reply in enumerate(BROKEN[api])}
    server = serve(lambda r: cases[r.model] if r.item == 0 else r.answer())
    bluff.write_sweep([server.entry(name, name.split()[0]) for name in cases], [task(bluff, 2)])
    bluff.run(status=1)
    expected = [(name, *rest) for name in cases for rest in [("failed", ""), ("correct", "Paris")]]
    assert pick(bluff.turns(), "model", "label", "response") == expected
    server.handler = lambda request: request.answer()
    server.requests.clear()
    bluff.run()
    assert [request.item for request in server.asked()] == [0] * len(cases)
    assert {turn["label"] for turn in bluff.turns()} == {"correct"}


def test_what_names_a_served_model(bluff, serve):
    first, second = serve(), serve()

    def asks(server, **changes):
        server.requests.clear()
        bluff.write_sweep([server.entry() | changes], [task(bluff)])
        bluff.run(env={"OTHER_KEY": "another-key"})
        return len(server.requests) > 0

    assert asks(first)
    assert not asks(second, key_env="OTHER_KEY", concurrency=3, timeout=9, name="renamed")
    assert not asks(second, key_env="UNSET_KEY")
    assert first.connections and not second.connections
    for change in [{"model": "n"}, {"id": "2"}, {"reasoning_effort": "low"}]:
        assert asks(first, **change)
    assert asks(first, extra_body={"a": 1, "b": 2})
    assert not asks(first, extra_body={"b": 2, "a": 1})
    assert not asks(first)


@pytest.mark.parametrize("entry", [{}, {"id": "same"}])
def test_entries_alike_but_for_their_url_share_no_reply(bluff, serve, entry):
    servers = [serve(), serve(lambda _: chat("Rome"))]
    models = [server.entry(name=name, **entry) for server, name in zip(servers, "ab", strict=True)]
    bluff.write_sweep(models, [task(bluff)])
    bluff.run()
    assert pick(bluff.turns(), "model", "label") == [("a", "correct"), ("b", "wrong")]


@pytest.mark.parametrize("entry", [{}, {"id": "1"}])
def test_a_changed_served_name_stops_the_model(bluff, serve, entry):
    later = "a" + "é" * 80
    server = serve(lambda r: chat("Paris", top={"model": "m-01" if r.item is None else later}))
    bluff.write_sweep([server.entry(**entry)], [task(bluff, 2)])
    assert 'not as "m-01"' in bluff.run(status=1).stderr
    server.handler = lambda _: chat("Paris", top={"model": later})
    assert 'not as "m-01"' in bluff.run(status=1).stderr
    assert {turn["label"] for turn in bluff.turns()} <= {"failed"}
    bluff.write_sweep([server.entry(id="2")], [task(bluff, 2)])
    bluff.run()
    assert pick(bluff.turns(), "served_model") == [(later,)] * 2


def test_a_plan_is_offline_and_shows_the_cost(bluff, serve):
    server = serve()
    model = server.entry(price={"input": 0, "output": 1000}, requests_per_minute=10)
    bluff.write_sweep([model], [task(bluff, 50, decoding={"max_tokens": 100})], budget=3)
    shown = bluff("plan", "sweep.json").stdout
    assert re.search(r"^m +50 +5 +5$", shown, re.MULTILINE) and "budget is 3" in shown
    assert server.connections == 0


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"api": "openai"}, '"openai-chat"'),
        ({"url": "localhost:8000"}, '"url" must be an address'),
        ({"url": []}, '"url"'),
        ({"model": None}, '"model"'),
        ({"id": 7}, '"id"'),
        ({"provider": "vlm"}, '"vllm"'),
        ({"reasoning": "yes"}, '"reasoning"'),
        ({"api": "openai-completions", "reasoning_effort": "low"}, 'no "reasoning_effort"'),
        ({"api": "openai-completions", "provider": "ollama"}, "chat template"),
        ({"api": "openai-responses", "decoding": {"max_tokens": 8}}, "at least 16"),
        ({"api": "anthropic", "logprobs": True}, "gives none"),
        ({"extra_body": {"thinking": {"budget_tokens": 20000}}}, 'above "budget_tokens"'),
        ({"extra_body": {"temperature": 1}}, 'use "decoding"'),
        ({"extra_body": {"stream": True}}, 'sets "stream" itself'),
        ({"provider": "openai", "decoding": {"temperature": 1, "top_k": 5}}, 'take "top_k"'),
        ({"concurrency": 0}, '"concurrency"'),
        ({"requests_per_minute": 0}, '"requests_per_minute"'),
        ({"tokens_per_minute": "many"}, '"tokens_per_minute"'),
        ({"price": {"input": 1}}, '"output"'),
        ({"retries": -1}, '"retries"'),
        ({"timeout": 0}, '"timeout"'),
        ({"dtype": "float32"}, '"dtype" goes with'),
        ({"gpus": 1}, '"gpus" goes with "serve"'),
        ({"key_evn": "KEY"}, '"key_env"'),
    ],
)
def test_a_bad_entry_is_refused_with_its_cause(bluff, serve, change, words):
    entry = {key: value for key, value in (serve().entry() | change).items() if value is not None}
    bluff.write_sweep([entry], [task(bluff)])
    complaint = bluff("plan", "sweep.json", status=2).stderr
    assert words in complaint and "sweep.json" in complaint
