"""A Hugging Face Hub on loopback, with a second port as its content network and scripted faults."""

import hashlib
import threading
from collections import namedtuple
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

Request = namedtuple("Request", "server method name headers")


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def reply(self, status, headers=(), body=b"", cut_at=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[:cut_at])
        self.close_connection = cut_at is not None

    def do_GET(self):
        hub, name = self.server.hub, self.path.rsplit("/", 1)[1]
        hub.requests.append(Request(self.server.role, self.command, name, self.headers))
        if self.path.startswith("/content/"):
            self.send_file(self.path.split("/")[2], name)
        else:
            self.resolve(name)

    do_HEAD = do_GET

    def resolve(self, name):
        hub = self.server.hub
        repo, _, rest = self.path[1:].partition("/resolve/")
        revision = unquote(rest.split("/")[0])
        commit = hub.refs.get(revision, revision)
        if fault := hub.next_fault(self.command + " resolve", name):
            fault(self)
        elif repo != hub.repo:
            self.reply(401, {"X-Error-Code": "RepoNotFound"})
        elif commit not in hub.commits:
            self.reply(404, {"X-Error-Code": "RevisionNotFound"})
        elif name not in hub.commits[commit]:
            self.reply(404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})
        elif name.endswith((".safetensors", ".bin")):
            data = hub.commits[commit][name]
            headers = {
                "Location": f"{hub.content_url}/content/{commit}/{name}",
                "X-Repo-Commit": commit,
                "X-Linked-Etag": f'"{hashlib.sha256(data).hexdigest()}"',
                "X-Linked-Size": len(data),
                "ETag": '"of-the-redirect"',
            }
            self.reply(302, headers, b"Found")
        else:
            self.reply(307, {"Location": f"/content/{commit}/{name}"}, b"Redirecting")

    def send_file(self, commit, name):
        data = self.server.hub.commits[commit][name]
        if fault := self.server.hub.next_fault(self.command, name):
            fault(self)
            return
        etag = hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()
        headers = {"X-Repo-Commit": commit, "ETag": f'W/"{etag}"'}
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        if start:
            headers["Content-Range"] = f"bytes {start}-{len(data) - 1}/{len(data)}"
        self.reply(206 if start else 200, headers, data[start:])


class Hub:
    """Serves one repository.

    `faults[step, name]` lists functions of a Handler, each of which answers one request. A step
    is "HEAD resolve" or "GET resolve", or "HEAD" or "GET" for the request after the redirect.
    """

    def __init__(self, repo):
        self.repo, self.commits, self.refs, self.faults, self.requests = repo, {}, {}, {}, []
        self.servers = []
        self.url, self.content_url = self.listen("hub"), self.listen("content")

    def listen(self, role):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.hub, server.role = self, role
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        self.servers.append(server)
        return f"http://127.0.0.1:{server.server_port}"

    def publish(self, files, revision="main"):
        commit = hashlib.sha1(bytes([len(self.commits)])).hexdigest()
        self.commits[commit], self.refs[revision] = files, commit
        return commit

    def next_fault(self, step, name):
        faults = self.faults.get((step, name))
        return faults.pop(0) if faults else None

    def downloads(self, name):
        return [r for r in self.requests if r[:3] == ("content", "GET", name)]

    def close(self):
        for server in self.servers:
            server.shutdown()
            server.server_close()
