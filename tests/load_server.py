"""A scripted chat server on the loopback address, which keeps books on the load that it gets."""

import asyncio
import json
import re
import resource
import socket
import struct
import threading
import time
import zlib
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from runs import sums

RESET = object()


def http(status, body, headers=None):
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    fields = {"Content-Length": len(data), **(headers or {})}
    lines = [f"HTTP/1.1 {status} X", *(f"{name}: {value}" for name, value in fields.items())]
    return "\r\n".join([*lines, "", ""]).encode() + data


def error(status, code="error", headers=None):
    return http(status, {"error": {"message": "Scripted.", "code": code}}, headers)


async def stall():
    await asyncio.Event().wait()


async def until(condition):
    while not condition():
        await asyncio.sleep(0.01)


@dataclass
class Request:
    body: dict
    time: float
    attempt: int  # Of this very request, from 0.
    number: int  # Among all that the server has had.
    in_flight: int  # With this one.
    answered: bool = False
    reasoning_tokens: int = 0
    gives_usage: bool = True

    @property
    def key(self):
        return json.dumps([self.body["model"], self.body["messages"]])

    @property
    def item(self):
        """None for a probe."""
        found = re.search(r"What is (\d+)\+", self.body["messages"][0]["content"])
        return found and int(found[1])

    @property
    def is_probe(self):
        return self.item is None

    @property
    def prompt_tokens(self):
        return sum(len(message["content"]) // 4 + 4 for message in self.body["messages"])

    @property
    def output_tokens(self):
        return 2 + self.reasoning_tokens

    @property
    def cap(self):
        return self.body.get("max_tokens") or self.body["max_completion_tokens"]

    def reply(self):
        """Right, wrong or an abstention, by the request's content alone."""
        answers = ["yes"] if self.is_probe else [f"{2 * self.item}", "99999", "I don't know."]
        text = answers[zlib.crc32(self.key.encode()) % len(answers)]
        choice = {"finish_reason": "stop", "message": {"role": "assistant", "content": text}}
        usage = {
            "prompt_tokens": self.prompt_tokens,
            "completion_tokens": self.output_tokens,
            "completion_tokens_details": {"reasoning_tokens": self.reasoning_tokens},
        }
        body = {"model": self.body["model"], "choices": [choice]}
        return http(200, body | ({"usage": usage} if self.gives_usage else {}))


async def no_fault(request):
    return None


class LoadServer:
    """`script` is a coroutine that gets each request, and may wait. It gives the bytes to send,
    RESET, or None for the usual reply. It can be replaced between runs."""

    def __init__(self, script=no_fault):
        self.script, self.requests, self.attempts = script, [], Counter()
        self.in_flight, self.connections, self.writers = 0, 0, set()
        self.port = 0

    def __enter__(self):
        most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
        self.loop = asyncio.new_event_loop()
        self.thread = threading.Thread(target=self.loop.run_forever)
        self.thread.start()
        self.call(self.listen())
        return self

    def __exit__(self, *_):
        self.call(self.end())
        self.loop.call_soon_threadsafe(self.loop.stop)
        self.thread.join()
        self.loop.close()

    def call(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop).result()

    async def listen(self):
        self.server = await asyncio.start_server(self.serve, "127.0.0.1", self.port, backlog=4096)
        self.port = self.server.sockets[0].getsockname()[1]

    def die(self):
        """For scripts: drops all connections, and refuses new ones."""
        self.server.close()
        for writer in self.writers:
            writer.transport.abort()

    async def end(self):
        self.die()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)

    def mend(self):
        """Forgets the script and the requests so far, and listens again if it has died."""
        self.script, self.requests = no_fault, []
        if not self.server.is_serving():
            self.call(self.listen())

    async def serve(self, reader, writer):
        self.connections += 1
        self.writers.add(writer)
        with suppress(asyncio.IncompleteReadError, asyncio.CancelledError, ConnectionError):
            while self.server.is_serving():
                head = await reader.readuntil(b"\r\n\r\n")
                size = int(re.search(rb"content-length: (\d+)", head, re.IGNORECASE)[1])
                reply = await self.answer(json.loads(await reader.readexactly(size)))
                if reply is RESET or writer.is_closing():
                    break
                writer.write(reply)
        with suppress(OSError):
            linger = struct.pack("ii", 1, 0)
            writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
        self.writers.remove(writer)
        writer.transport.abort()

    async def answer(self, body):
        self.in_flight += 1
        request = Request(body, time.monotonic(), 0, len(self.requests), self.in_flight)
        request.attempt = self.attempts[request.key]
        self.attempts[request.key] += 1
        self.requests.append(request)
        fault = await self.script(request)
        self.in_flight -= 1
        request.answered = fault is None
        return fault or request.reply()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/v1"

    @property
    def asked(self):
        """The requests that are not probes."""
        return [request for request in self.requests if not request.is_probe]

    @property
    def peak(self):
        return max((request.in_flight for request in self.requests), default=0)

    def model(self, name="hosted", **keys):
        return {"api": "openai-chat", "url": self.url, "model": name, **keys}


def sums_task(bluff, items, **keys):
    """`items` is a count, or the rows."""
    rows = sums(items) if isinstance(items, int) else items
    task = {"name": "sums", "questions": bluff.write_questions(rows), "procedure": "short-answer"}
    return task | {"decoding": {"max_tokens": 16}} | keys
