"""A program for "serve" that answers "Paris" and notes in events.jsonl how it was run.

Usage: scripted_server.py NAME HOST PORT [ARGUMENT...]

Arguments name a model, so its behaviour comes from NAME.json, which may change between runs:
  loading   answers so many health checks with 503
  dies      exits at this request and any later one, or at the start if 0
  bad_gpus  on any of these, answers the probe and then fails every question with 500
  company   answers nothing until so many servers have started
  stubborn  ignores SIGTERM, and has a child and a grandchild that do too, in a new session
  public    listens on all addresses, though only through the loopback device
"""

import fcntl
import json
import math
import os
import signal
import socket
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

NAME, HOST, PORT = sys.argv[1:4]
EVENTS, SCRIPT = Path("events.jsonl"), Path(f"{NAME}.json")
script = json.loads(SCRIPT.read_text()) if SCRIPT.exists() else {}


def note(event, **facts):
    with EVENTS.open("a") as events:
        events.write(json.dumps({"event": event, "name": NAME, **facts}) + "\n")


def count(event, name=None):
    noted = map(json.loads, EVENTS.read_text().split("\n")[:-1])
    return sum(each["event"] == event and name in (None, each["name"]) for each in noted)


def is_free(thing):
    """Holds it for as long as this process or any of its children lives."""
    try:
        fcntl.flock(os.open(f"{thing}.held", os.O_CREAT), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def die():
    lines = [f"line {n}" for n in range(100)] + ["\rloading" * 2000, "out of memory\x1b[0m"]
    print(*lines, sep="\n", file=sys.stderr, flush=True)
    os._exit(3)


def start_stubborn_family():
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if os.fork() == 0:
        if os.fork() == 0:
            os.setsid()
        note("fork", pid=os.getpid())
        time.sleep(300)
        os._exit(0)


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, content):
        body = json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        is_loading = count("loading", NAME) < script.get("loading", 0)
        note("loading" if is_loading else "ready")
        self.reply(503 if is_loading else 200, {})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        note("request", path=self.path, body=body, key=self.headers["Authorization"])
        if count("request", NAME) >= script.get("dies", math.inf):
            die()
        while count("start") < script.get("company", 0):
            time.sleep(0.02)
        if set(gpus) & set(script.get("bad_gpus", [])) and "Which city" in str(body):
            self.reply(500, {"error": {"message": "CUDA error: uncorrectable ECC error"}})
            return
        choice = {"text": "Paris", "message": {"content": "Paris"}, "finish_reason": "stop"}
        self.reply(200, {"choices": [choice]})


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def server_bind(self):
        if script.get("public"):
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
        self.socket.bind(("0.0.0.0" if script.get("public") else HOST, int(PORT)))


gpus = [gpu for gpu in os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",") if gpu]
note(
    "start",
    pid=os.getpid(),
    supervisor=os.getppid(),
    host=HOST,
    arguments=sys.argv[4:],
    variables=list(os.environ),
    threads=os.environ.get("LLAMA_ARG_THREADS"),
    cores=sorted(os.sched_getaffinity(0)),
    gpus=gpus,
    clashes=[thing for thing in [*gpus, f"rank-{os.getppid()}"] if not is_free(thing)],
)
if script.get("dies") == 0:
    die()
if script.get("stubborn"):
    start_stubborn_family()
Server(None, Handler).serve_forever()
