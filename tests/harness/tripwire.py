"""A proxy to the API server, in plain HTTP on loopback, that lets a test step in."""

import contextlib
import http.client
import json
import ssl
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from harness import Json
from harness.control_plane import ControlPlane
from harness.server import Process


class Tripwire(ThreadingHTTPServer):
    """Requests are made as admin. A test may replace the three hooks, which hold a request up."""

    request_queue_size = 128

    def __init__(self, cluster: ControlPlane, directory: Path) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.target, self.kubeconfig = cluster.address, directory / "tripwire.kubeconfig"
        self.tls = ssl.create_default_context(cafile=cluster.ca_file)
        self.authorization = {"Authorization": f"Bearer {cluster.token('admin')}"}
        # With the path and the body. The second is for one that is stored, and not yet answered.
        self.before_write: Callable[[str, str], object] = lambda path, body: None
        self.after_write: Callable[[str, str], object] = lambda path, body: None
        # For each piece of an answer, a watch's included.
        self.before_answer: Callable[[str], object] = lambda path: None
        entry = {"name": "c", "cluster": {"server": f"http://127.0.0.1:{self.server_port}"}}
        context = {"name": "c", "context": {"cluster": "c"}}
        config = {"clusters": [entry], "contexts": [context], "current-context": "c"}
        self.kubeconfig.write_text(json.dumps(config))
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def run_controller(self, binary: Path, namespace: str, config: Json) -> Process:
        """Its state is in that namespace. The caller stops it."""
        file = self.kubeconfig.with_name("config.yaml")
        file.write_text(json.dumps(config))
        flags = f"--namespace={namespace}", f"--kubeconfig={self.kubeconfig}", f"--config={file}"
        return Process([binary, "controller", "--metrics-listen=127.0.0.1:0", *flags], file.parent)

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
        if self.command != "GET":
            self.server.before_write(self.path, body.decode())
        self.upstream.request(self.command, self.path, body, kept | self.server.authorization)
        answer = self.upstream.getresponse()
        if self.command != "GET" and answer.status < 300:
            self.server.after_write(self.path, body.decode())
        self.send_response(answer.status)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        while chunk := answer.read1():
            self.server.before_answer(self.path)
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        answer.close()
        self.wfile.write(b"0\r\n\r\n")

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _forward

    def log_message(self, *_: object) -> None:
        pass
