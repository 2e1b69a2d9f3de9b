"""Chat templates, against transformers' apply_chat_template."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub import snapshot_download
from runs import children
from tokenizers import Tokenizer, models
from transformers import AutoTokenizer

CHATS = [
    ["What is the capital of Côte d'Ivoire?"],
    [' <b>"{{ 1 }}"</b> & \\ \t\r\n\u2028 😀 ', "", "Are you sure?\n"],
    ["long " * 100_000],
]
TOKENS = "{{ bos_token }}|{{ eos_token }}|{{ pad_token is defined }}|{{ image_token }}"
BLOCKS = """\
{% set state = namespace(count=0) %}
{% for message in messages %}
    {% if not message.content %}{% continue %}{% endif %}
    {% set state.count = state.count + 1 %}
    {% generation %}
        {% set inner = 1 %}
[{{ message['role'] }}] {{ message.content | trim }}
    {% endgeneration %}
    {{ inner is defined }}{% if loop.index == 3 %}{% break %}{% endif %}
{% endfor %}
{{ state | attr('count') }} {{ tools is none }} {{ documents is none }} {{ dict(a=1) }}
{% if add_generation_prompt %}
[assistant]
{% endif %}
"""


def token(text):
    return {"__type": "AddedToken", "content": text}


def start(build, folder, cwd=None, **env):
    command = [build / "tests/tools_model_chat", folder, "2024-02-29"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    env = {**os.environ, "BLUFF_PYTHON": sys.executable, **env}
    return subprocess.Popen(command, cwd=cwd, env=env, start_new_session=True, **pipes)


def ask(process, chat):
    process.stdin.write(json.dumps(chat).encode() + b"\n")
    process.stdin.flush()
    return json.loads(process.stdout.readline())


def with_template(folder, template):
    (folder / "chat_template.jinja").write_text(template)
    return folder


def check_against_transformers(build, folder, **env):
    tokenizer = AutoTokenizer.from_pretrained(folder)
    with start(build, folder, **env) as process:
        for chat in CHATS:
            roles = ["user", "assistant", "user"]
            messages = [{"role": role, "content": text} for role, text in zip(roles, chat)]
            wanted = tokenizer.apply_chat_template(
                messages, tokenize=False, add_generation_prompt=True
            )
            assert ask(process, chat) == {"prompt": wanted}


def test_real_template_with_the_default_interpreter(build):
    folder = snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns="*.json")
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    check_against_transformers(build, folder, BLUFF_PYTHON="", PATH=path)


NAMED = [{"name": "tool_use", "template": "no"}, {"name": "default", "template": TOKENS}]
OLD_MAP = {"special_tokens_map.json": json.dumps({"eos_token": {"content": "<old>"}})}


@pytest.mark.parametrize(
    "config, files",
    [
        ({"chat_template": BLOCKS}, {}),
        ({"chat_template": "no"}, {"chat_template.jinja": BLOCKS.replace("\n", "\r\n")}),
        ({"chat_template": "{{ messages | tojson }}{{ messages[0] | tojson(indent=2) }}"}, {}),
        ({"chat_template": NAMED, "bos_token": token("<s>"), "pad_token": None}, {}),
        ({"chat_template": TOKENS, "extra_special_tokens": {"image_token": "<i>"}}, {}),
        ({"chat_template": TOKENS, "bos_token": "<s>", "eos_token": "<e>"}, OLD_MAP),
        ({"chat_template": TOKENS, "eos_token": "<e>", "added_tokens_decoder": {}}, OLD_MAP),
    ],
    ids=["blocks", "file wins", "tojson", "named", "extra tokens", "map wins", "map ignored"],
)
def test_same_prompt_as_transformers(build, tmp_path, config, files):
    Tokenizer(models.BPE({"a": 0}, [])).save(str(tmp_path / "tokenizer.json"))
    config = {"tokenizer_class": "PreTrainedTokenizerFast", **config}
    for name, text in {"tokenizer_config.json": json.dumps(config), **files}.items():
        (tmp_path / name).write_bytes(text.encode())
    check_against_transformers(build, tmp_path)


def test_today_is_the_given_date(build, tmp_path):
    with start(build, with_template(tmp_path, "{{ strftime_now('%a %d %b %Y %H') }}")) as process:
        assert ask(process, ["hi"]) == {"prompt": "Thu 29 Feb 2024 00"}


@pytest.mark.parametrize(
    "template, message",
    [
        ("{{ raise_exception('Roles must alternate') }}", "Roles must alternate"),
        ("\n{% if %}", "line 2"),
        ("{{ messages.append(1) }}", "unsafe"),
        ("{{ messages.__class__.__name__ }}", "unsafe"),
        ("{{ ('{0.__class__.__name__}' | attr('format'))(messages) }}", "unsafe"),
        ("{% set n = namespace(_private=1) %}", "cannot hold"),
        ("{{ '\\x00' }}", "NUL"),
        ("{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", "recursion"),
        ("{% for i in range(99999) %}{{ 'x' * 99999 }}{% endfor %}", "limit of 16 MiB"),
        ("{{ messages[0].content * 10**10 }}", "1024 MiB of memory"),
        ("{% for i in range(99999) %}{% for j in range(99999) %}{% endfor %}{% endfor %}", "3 s"),
    ],
)
def test_bad_template_is_refused(build, tmp_path, template, message):
    with start(build, with_template(tmp_path, template)) as process:
        for _ in range(2):
            reply = ask(process, ["hi"])
            assert reply["status"] == 2
            assert message in reply["error"] and "chat_template.jinja" in reply["error"]


def test_refusal_leaves_the_helper_working(build, tmp_path):
    with start(build, with_template(tmp_path, "{{ messages[2].content }}")) as process:
        assert ask(process, ["a"])["status"] == 2
        assert ask(process, ["a", "b", "c"]) == {"prompt": "c"}


def test_missing_python_or_jinja_has_a_remedy(build, tmp_path):
    bare = tmp_path / "bare-python"
    bare.write_text(f'#!/bin/sh\nexec "{sys.executable}" -I -S "$@"\n')
    bare.chmod(0o755)
    causes = {"no-such-python": "No such file", str(bare): "Jinja2 is missing", "true": "ended"}
    for python, cause in causes.items():
        with start(build, with_template(tmp_path, "x"), BLUFF_PYTHON=python) as process:
            reply = ask(process, CHATS[2])
        assert reply["status"] == 1
        assert cause in reply["error"] and "BLUFF_PYTHON" in reply["error"]


def test_nothing_is_imported_from_the_working_directory(build, tmp_path):
    for name in "json", "jinja2", "typing", "__future__":
        (tmp_path / f"{name}.py").write_text("raise SystemExit")
    with start(build, with_template(tmp_path, "x"), cwd=tmp_path) as process:
        assert ask(process, ["hi"]) == {"prompt": "x"}


def test_helper_outlives_signals_to_the_whole_job(build, tmp_path):
    with start(build, with_template(tmp_path, "x")) as process:
        ask(process, ["hi"])
        [reaper] = children(process.pid)
        [supervisor] = children(reaper)
        [helper] = children(supervisor)
        for pid in process.pid, reaper, supervisor, helper:
            for number in signal.SIGUSR1, signal.SIGINT, signal.SIGTERM:
                os.kill(pid, number)
        assert ask(process, ["hi"]) == {"prompt": "x"}
        assert children(supervisor) == [helper]

        os.kill(helper, signal.SIGKILL)
        assert ask(process, ["hi"])["status"] == 1
        assert ask(process, ["hi"]) == {"prompt": "x"}
