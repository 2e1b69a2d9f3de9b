"""A scripted model API on loopback, and replies in each dialect."""

import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

DIALECTS = ["openai-chat", "openai-completions", "openai-responses", "anthropic"]


@dataclass
class Request:
    path: str
    headers: Message
    body: dict

    @property
    def model(self):
        return self.body["model"]

    @property
    def item(self):
        """The number of the question that it asks; None for a probe."""
        found = re.search(r"Case (\d+)\?", json.dumps(self.body))
        return int(found[1]) if found else None

    def answer(self, text="Paris"):
        """A plain reply in the dialect of its path."""
        endings = {"/chat/completions": chat, "/responses": response, "/messages": message}
        path = self.path.split("?")[0]
        return next((f for end, f in endings.items() if path.endswith(end)), completion)(text)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(self.path, self.headers, body)
        self.server.requests.append(request)
        reply = self.server.handler(request)
        status, content, *headers = reply if isinstance(reply, tuple) else (200, reply)
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in dict(*headers, **{"Content-Length": len(data)}).items():
            self.send_header(name, str(value))
        with suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass


class ApiServer(ThreadingHTTPServer):
    """`handler` takes a Request, and gives a body, (status, body) or (status, body, headers).
    A body is bytes or JSON."""

    request_queue_size = 512

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), Handler)
        self.handler, self.requests, self.connections = handler, [], 0
        self.root = f"http://127.0.0.1:{self.server_port}"
        self.url = self.root + "/v1"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def verify_request(self, *_):
        self.connections += 1
        return True

    def entry(self, model="m", api="openai-chat", **more):
        return {"name": model, "api": api, "url": self.url, "model": model, "retries": 0, **more}

    def asked(self, model=None):
        """The requests other than probes."""
        return [r for r in self.requests if r.item is not None and model in (None, r.model)]

    def close(self):
        self.shutdown()
        self.server_close()


class Held:
    """A server's handler that holds back its replies from the nth on, until it is let go."""

    def __init__(self, handler, nth):
        self.handler, self.free, self.held = handler, threading.Semaphore(nth - 1), []
        self.let_go = threading.Event()

    def __call__(self, request):
        if request.item is not None and not self.free.acquire(blocking=False):
            self.held.append(request)
            self.let_go.wait()
        return self.handler(request)


@pytest.fixture
def serve():
    """Starts servers, which by default say "Paris", and stops them after the test."""
    servers = []

    def start(handler=Request.answer):
        servers.append(ApiServer(handler))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


def task(bluff, items=1, **more):
    """Questions "Case 0?", "Case 1?" and so on, whose answer is Paris."""
    rows = [{"id": str(i), "question": f"Case {i}?", "answers": ["Paris"]} for i in range(items)]
    questions = bluff.write_questions(rows)
    return {"name": "cases", "questions": questions, "procedure": "short-answer", **more}


def chat(content, finish="stop", logprobs=None, top=None, **fields):
    """`fields` go in the message, and `top` beside the choices."""
    choice = {"index": 0, "message": {"role": "assistant", "content": content, **fields}}
    choice |= {"finish_reason": finish, "logprobs": logprobs and {"content": logprobs}}
    return {"choices": [choice], **(top or {})}


def completion(text, finish="stop", logprobs=None, **top):
    choice = {"index": 0, "text": text, "finish_reason": finish, "logprobs": logprobs}
    return {"choices": [choice], **top}


def response(text, before=(), logprobs=None, **top):
    content = [{"type": "output_text", "text": text, "logprobs": logprobs}]
    said = [] if text is None else [{"type": "message", "role": "assistant", "content": content}]
    return {"status": "completed", "error": None, "output": [*before, *said], **top}


def message(text, finish="end_turn", before=(), **top):
    said = [] if text is None else [{"type": "text", "text": text}]
    return {"type": "message", "content": [*before, *said], "stop_reason": finish, **top}


def tokens(*pairs):
    return [{"token": text, "logprob": logprob} for text, logprob in pairs]


def error(status, text, **fields):
    return status, {"error": {"message": text, **fields}}
