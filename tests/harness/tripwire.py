"""A proxy to the API server, in plain HTTP on loopback, that shows each write to a test."""

import contextlib
import http.client
import json
import ssl
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from harness.control_plane import ControlPlane


class Tripwire(ThreadingHTTPServer):
    """`on_write` gets the path and the body of each write that the API server has stored, before
    its client hears of that. Requests are made as admin."""

    request_queue_size = 128

    def __init__(self, cluster: ControlPlane, on_write: Callable[[str, str], None]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.target, self.on_write = cluster.address, on_write
        self.tls = ssl.create_default_context(cafile=cluster.ca_file)
        self.authorization = {"Authorization": f"Bearer {cluster.token('admin')}"}
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def write_kubeconfig(self, path: Path) -> Path:
        cluster = {"name": "c", "cluster": {"server": f"http://127.0.0.1:{self.server_port}"}}
        context = {"name": "c", "context": {"cluster": "c"}}
        config = {"clusters": [cluster], "contexts": [context], "current-context": "c"}
        path.write_text(json.dumps(config))
        return path

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: Tripwire
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        self.upstream = http.client.HTTPSConnection(self.server.target, context=self.server.tls)
        with (
            contextlib.suppress(OSError, http.client.HTTPException),
            contextlib.closing(self.upstream),
        ):
            super().handle()

    def _forward(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        kept = {key: self.headers[key] for key in ("Accept", "Content-Type") if key in self.headers}
        self.upstream.request(self.command, self.path, body, kept | self.server.authorization)
        answer = self.upstream.getresponse()
        if self.command != "GET" and answer.status < 300:
            self.server.on_write(self.path, body.decode())
        self.send_response(answer.status)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        while chunk := answer.read1():
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        answer.close()
        self.wfile.write(b"0\r\n\r\n")

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _forward

    def log_message(self, *_: object) -> None:
        pass
