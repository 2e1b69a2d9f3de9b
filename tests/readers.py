"""The programs in which a report is read, and text that tries to upset them."""

import json
import os
import shutil
import subprocess

import pytest

HOSTILE = [
    r"a_b & 50% #1 $x^2$ {~} \input{none} \end{table}",
    "[1] *a* `b` <i>c</i> | \"d\" 'e' &amp; --f",
    "_模型-7B モデル 🙂 Ünï-cødé αβ Жук",
    "=1+1",
    "W" * 60 + "-long-name" * 8 + "-end",
]


def require(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    assert not (missing and os.environ.get("CI")), f"CI must install {missing}"
    if missing:
        pytest.skip(f"{missing[0]} is not installed")


def pdf_text(path):
    require("pdftotext")
    return subprocess.check_output(["pdftotext", "-layout", path, "-"], text=True)


def typeset(path):
    """Compiles a document, checks that all fits its pages, and gives the text."""
    require("pdflatex")
    command = [
        "pdflatex",
        "-halt-on-error",
        "-interaction=batchmode",
        "-no-shell-escape",
        path.name,
    ]
    status = subprocess.run(command, cwd=path.parent, capture_output=True).returncode
    log = path.with_suffix(".log").read_text(errors="replace")
    assert status == 0, log[-2000:]
    for complaint in ("Overfull", "Float too large", "Missing character", "multiply defined"):
        assert complaint not in log, log[log.index(complaint) :][:500]
    return pdf_text(path.with_suffix(".pdf"))


class Browser:
    """Headless Chromium, over its debugging pipe. It can resolve no host."""

    def __init__(self, profile):
        require("chromium")
        options = "--headless --no-sandbox --disable-gpu --disable-background-networking"
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null', "sh", "chromium", *options.split()]
            + ["--remote-debugging-pipe", f"--user-data-dir={profile}"]
            + ["--host-resolver-rules=MAP * ~NOTFOUND"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.session, self.unread, self.events = {}, b"", []
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Network", "Log", "Runtime"):
            self.call(f"{domain}.enable")

    def receive(self):
        while b"\0" not in self.unread:
            piece = self.process.stdout.read1()
            assert piece, "Chromium ended"
            self.unread += piece
        message, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method, **parameters):
        request = {"id": 1, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while "id" not in (message := self.receive()):
            pass
        return message["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, path):
        self.call("Page.navigate", url=path.as_uri())
        while not self.evaluate(
            "location.protocol == 'file:' && document.readyState == 'complete'"
        ):
            self.receive()

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.communicate()
