"""A stand-in for the API server, on loopback, that lists and watches only nodes and namespaces.

A real one would need both cores to take hundreds of node updates a second."""

import itertools
import json
import ssl
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from queue import SimpleQueue
from urllib.parse import parse_qsl, urlsplit

from harness import Json
from harness.api import ref

# Give each node this resourceVersion. Every report has a new one in its place.
VERSION = "0000000001"
DISCOVERY = {
    "resources": [
        {"name": "nodes", "kind": "Node", "namespaced": False},
        {"name": "namespaces", "kind": "Namespace", "namespaced": False},
    ]
}


def encode(value: Json) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


class NodeApi(ThreadingHTTPServer):
    """For one client. It uses the certificate in `directory`."""

    def __init__(self, directory: Path, nodes: Sequence[bytes], namespaces: Sequence[str]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(directory / "tls.crt", directory / "tls.key")
        self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.collections = {
            "/api/v1/nodes": nodes,
            "/api/v1/namespaces": [encode(ref("v1", "Namespace", name)) for name in namespaces],
        }
        self.events: dict[str, SimpleQueue[bytes]] = {p: SimpleQueue() for p in self.collections}
        self.watched: set[str] = set()
        self.unexpected: list[str] = []
        self.delivered = 0
        self._in_turn = itertools.cycle(nodes)
        self._versions = itertools.count(2)

    def report(self, node: bytes) -> None:
        if "/api/v1/nodes" in self.watched:
            version = b'"%d"' % next(self._versions)
            node = node.replace(f'"{VERSION}"'.encode(), version, 1)
            self.events["/api/v1/nodes"].put(b'{"type":"MODIFIED","object":%b}\n' % node)

    @contextmanager
    def reporting(self, per_second: int) -> Iterator[None]:
        """Meanwhile the nodes take turns to report, evenly spaced."""
        stop = threading.Event()

        def pace() -> None:
            started = time.monotonic()
            for count, node in enumerate(self._in_turn, 1):
                self.report(node)
                if stop.wait(started + count / per_second - time.monotonic()):
                    return

        pacer = threading.Thread(target=pace)
        pacer.start()
        try:
            yield
        finally:
            stop.set()
            pacer.join()


class Handler(BaseHTTPRequestHandler):
    server: NodeApi
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(OSError):  # the client is killed at the end
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        pass

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        if url.path == "/api/v1":
            self.answer(encode(DISCOVERY))
        elif url.path not in self.server.collections:
            # This cluster has no Karpenter, and no RuntimeClasses.
            if not self.path.startswith(("/apis/karpenter.sh", "/apis/node.k8s.io")):
                self.server.unexpected.append(self.path)
            self.send_error(404)
        elif "watch" in query:
            self.stream(url.path)
        else:
            self.page(url.path, int(query.get("continue", 0)), int(query["limit"]))

    def begin(self, header: str, value: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header(header, value)
        self.end_headers()

    def answer(self, body: bytes) -> None:
        self.begin("Content-Length", str(len(body)))
        self.wfile.write(body)

    def page(self, path: str, first: int, limit: int) -> None:
        items, end = self.server.collections[path], first + limit
        metadata = {"resourceVersion": "1", "continue": str(end) if end < len(items) else ""}
        self.answer(
            b'{"metadata":%b,"items":[%b]}' % (encode(metadata), b",".join(items[first:end]))
        )

    def stream(self, path: str) -> None:
        """An empty event ends it."""
        if path in self.server.watched:
            self.server.unexpected.append(f"a second watch of {path}")
        self.begin("Transfer-Encoding", "chunked")
        self.close_connection = True
        self.server.watched.add(path)
        while event := self.server.events[path].get():
            self.wfile.write(b"%x\r\n%b\r\n" % (len(event), event))
            self.server.delivered += 1


@contextmanager
def running(
    directory: Path, nodes: Sequence[bytes], namespaces: Sequence[str]
) -> Iterator[NodeApi]:
    with NodeApi(directory, nodes, namespaces) as api:
        threading.Thread(target=api.serve_forever).start()
        try:
            yield api
        finally:
            api.shutdown()
            for events in api.events.values():
                events.put(b"")
