"""Renders one chat template for bluff, with Jinja2 set up as transformers does it.

Each line of input is JSON: first the template, its variables and the date, then one list of
messages for each request. A reply is a status byte, UTF-8 text and a NUL.
"""

# ruff: noqa: E402
import os
import sys

# "python -c" looks in the working directory first. The two modules above are loaded already.
sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != os.path.realpath("")]

import datetime
import json
import resource
import signal
from typing import Any, NoReturn, Optional

RENDERED, REFUSED, BROKEN = b"+", b"-", b"!"
MAX_CPU_SECONDS = 3
MAX_OUTPUT_BYTES = 16 << 20
MAX_MEMORY_BYTES = 1 << 30


def reply(status: bytes, text: str) -> None:
    if status != RENDERED:
        text = text[:500].replace("\0", " ")
    sys.stdout.buffer.write(status + text.encode(errors="replace") + b"\0")
    sys.stdout.buffer.flush()


try:
    import jinja2.exceptions
    import jinja2.ext
    import jinja2.nodes
    import jinja2.parser
    import jinja2.sandbox
    import jinja2.utils
except ImportError as error:
    reply(BROKEN, f"Jinja2 is missing ({error})")
    sys.exit(1)


class OutOfTime(BaseException):
    """Not an Exception, which Jinja would swallow while it folds constants."""


class GenerationTag(jinja2.ext.Extension):
    """Marks the assistant's text for training, and renders as its body."""

    tags = {"generation"}

    def parse(self, parser: jinja2.parser.Parser) -> jinja2.nodes.Node:
        line = next(parser.stream).lineno
        body = parser.parse_statements(("name:endgeneration",), drop_needle=True)
        return jinja2.nodes.Scope(body).set_lineno(line)


class Namespace(jinja2.utils.Namespace):
    """Holds no private names, since Python would call them from outside the sandbox."""

    def __init__(self, /, *args: Any, **kwargs: Any) -> None:
        super().__init__()
        for name, value in dict(*args, **kwargs).items():
            self[name] = value

    def __setitem__(self, name: str, value: Any) -> None:
        if str(name).startswith("_"):
            raise jinja2.exceptions.SecurityError(f"a namespace cannot hold {name!r}")
        super().__setitem__(name, value)


def raise_exception(message: str) -> NoReturn:
    raise jinja2.TemplateError(message)


def tojson(
    value: object,
    ensure_ascii: bool = False,
    indent: Optional[int] = None,
    separators: Optional[tuple[str, str]] = None,
    sort_keys: bool = False,
) -> str:
    """Jinja's own filter would escape HTML and sort the keys."""
    return json.dumps(
        value, ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys
    )


def compile_template(source: str, date: str) -> jinja2.Template:
    sandbox = jinja2.sandbox.ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=[GenerationTag, jinja2.ext.loopcontrols]
    )
    today = datetime.datetime.fromisoformat(date)
    sandbox.filters["tojson"] = tojson
    # Before 3.1.6, Jinja's own "attr" filter went round the sandbox.
    sandbox.filters["attr"] = lambda value, name: (
        sandbox.getattr(value, name) if hasattr(value, name) else sandbox.undefined(name=name)
    )
    sandbox.globals.update(
        raise_exception=raise_exception,
        strftime_now=lambda format: today.strftime(format),
        namespace=Namespace,
        dict=lambda *args, **kwargs: dict(*args, **kwargs),
    )
    return sandbox.from_string(source)


def render(template: jinja2.Template, variables: dict[str, str], texts: list[str]) -> str:
    roles = ("user", "assistant")
    messages = [{"role": roles[i % 2], "content": text} for i, text in enumerate(texts)]
    output = bytearray()
    for piece in template.generate(
        variables, messages=messages, tools=None, documents=None, add_generation_prompt=True
    ):
        output += piece.encode()
        if len(output) > MAX_OUTPUT_BYTES:
            raise ValueError(f"its output is over the limit of {MAX_OUTPUT_BYTES >> 20} MiB")
    if b"\0" in output:
        raise ValueError("its output holds a NUL")
    return output.decode()


def run_out_of_time(*_: object) -> NoReturn:
    raise OutOfTime


def limit_time(seconds: int) -> None:
    """Counts processor time, so that a busy or suspended node fails nothing. Zero is no limit."""
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    # This one kills, for loops inside C code that never reach a Python handler.
    signal.setitimer(signal.ITIMER_PROF, 3 * seconds)


def limit_memory() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    if soft == resource.RLIM_INFINITY or soft > MAX_MEMORY_BYTES:
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, hard))


def describe(error: Exception) -> str:
    if isinstance(error, jinja2.TemplateSyntaxError):
        return f"line {error.lineno}: {error.message}"
    if isinstance(error, MemoryError):
        return f"it needs more than {MAX_MEMORY_BYTES >> 20} MiB of memory"
    return str(error) or type(error).__name__


def serve(setup: dict[str, Any]) -> None:
    template = None
    variables = {name: text for name, text in setup["variables"].items() if text is not None}
    for line in sys.stdin.buffer:
        limit_time(MAX_CPU_SECONDS)
        try:
            template = template or compile_template(setup["template"], setup["date"])
            status, text = RENDERED, render(template, variables, json.loads(line))
        except Exception as error:
            status, text = REFUSED, describe(error)
        finally:
            limit_time(0)
        reply(status, text)


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGVTALRM, run_out_of_time)
    limit_memory()
    try:
        serve(json.loads(sys.stdin.buffer.readline()))
    except OutOfTime:
        # Every later prompt would take as long to fail.
        message = f"it ran for more than {MAX_CPU_SECONDS} s"
        reply(REFUSED, message)
        for _ in sys.stdin.buffer:
            reply(REFUSED, message)


if __name__ == "__main__":
    main()
