"""Somebody else's mutating webhook for DaemonSets. The API server calls it after Holdfast's."""

import base64
import json
import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from harness import Json, objects, programs
from harness.api import Api, ref
from harness.wait import wait_for

Mutation = Callable[[Json], list[Json]]


def _handler(mutate: Mutation, called: threading.Event) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            request = review.pop("request")
            patch = json.dumps(mutate(request["object"])).encode()
            review["response"] = {
                "uid": request["uid"],
                "allowed": True,
                "patchType": "JSONPatch",
                "patch": base64.b64encode(patch).decode(),
            }
            called.set()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(review).encode())

        def log_message(self, *_: object) -> None:
            pass

    return Handler


@contextmanager
def running(api: Api, namespace: str, directory: Path, mutate: Mutation) -> Iterator[None]:
    """`mutate` gives the JSON Patch for each DaemonSet that is written in that namespace."""
    key, certificate = directory / "other.key", directory / "other.crt"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=other"
    names = "-addext", "subjectAltName=IP:127.0.0.1"
    programs.run("openssl", *request.split(), *names, "-keyout", key, "-out", certificate)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    called = threading.Event()
    server = ThreadingHTTPServer(("127.0.0.1", 0), _handler(mutate, called))
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever).start()
    rule = {"apiGroups": ["apps"], "apiVersions": ["v1"], "resources": ["daemonsets"]}
    webhook = {
        "name": "other.example.com",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": {
            "url": f"https://127.0.0.1:{server.server_port}",
            "caBundle": base64.b64encode(certificate.read_bytes()).decode(),
        },
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
        "rules": [rule | {"operations": ["CREATE", "UPDATE"]}],
    }
    registration = ref("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "other")
    probe = objects.daemonset("probe", namespace)
    try:
        api.create(registration | {"webhooks": [webhook]})
        wait_for("its calls", lambda: api.create(probe, dry_run=True).ok and called.is_set())
        yield
    finally:
        api.delete(registration, check=False)
        server.shutdown()
        server.server_close()
