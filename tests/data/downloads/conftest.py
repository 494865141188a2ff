"""A server on loopback that can misbehave. No test here knows any other address."""

import threading
from collections import defaultdict
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from stylecap.data.downloads import transfer
from stylecap.data.downloads.catalogue import RELEASES


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, asked = self.server, self.headers["Range"]
        server.requests.append((self.path, asked))
        quirks = server.quirks[self.path].pop(0) if server.quirks[self.path] else {}
        if quirks.get("silent"):
            self.rfile.read(1)  # until the client hangs up
            return
        data = server.files.get(self.path)
        start = quirks.get("start", int(asked[6:-1]) if asked else None)
        headers = quirks.get("headers", {}).copy()
        if "status" in quirks or data is None:
            status, body = quirks.get("status", 404), b""
        elif start is None:
            status, body = 200, data
        else:
            status, body = 206 if start < len(data) else 416, data[start:]
            headers["Content-Range"] = f"bytes {start}-{len(data) - 1}/{len(data)}"
        if not quirks.get("no_length"):
            headers["Content-Length"] = len(body)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[: quirks.get("cut")])

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    """Serves `files` by path. `quirks` lists, by path, how the next answers go wrong."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.quirks, self.requests = {}, defaultdict(list), []

    def handle_error(self, *_):
        """A client that has seen enough hangs up."""


@pytest.fixture(autouse=True)
def server(monkeypatch):
    """Also points every address in the catalogue at this server."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Server() as server:
        for name, release in RELEASES.items():
            archives = tuple(replace(a, url=f"{server.url}/{a.name}") for a in release.archives)
            yfcc = release.yfcc and replace(release.yfcc, photos_url=f"{server.url}/images")
            monkeypatch.setitem(RELEASES, name, replace(release, archives=archives, yfcc=yfcc))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The pauses that were asked for. None is taken."""
    asked = []
    monkeypatch.setattr(transfer, "sleep", asked.append)
    return asked
