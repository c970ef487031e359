"""Just enough of an API server for Holdfast to read one owner, and an empty list of nodes."""

import json
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from harness import Json
from harness.server import make_certificates


def _documents(owner: Json, plural: str) -> dict[str, Json]:
    api_version, metadata = owner["apiVersion"], owner["metadata"]
    group, version = api_version.split("/")
    served = {"groupVersion": api_version, "version": version}
    resource = {"name": plural, "kind": owner["kind"], "namespaced": True}
    root = f"/apis/{api_version}"
    nodes = {"name": "nodes", "kind": "Node", "namespaced": False}
    return {
        "/api/v1": {"kind": "APIResourceList", "groupVersion": "v1", "resources": [nodes]},
        "/api/v1/nodes": {"kind": "NodeList", "metadata": {"resourceVersion": "1"}, "items": []},
        f"/apis/{group}": {"name": group, "versions": [served], "preferredVersion": served},
        root: {"kind": "APIResourceList", "groupVersion": api_version, "resources": [resource]},
        f"{root}/namespaces/{metadata['namespace']}/{plural}/{metadata['name']}": owner,
    }


@contextmanager
def serving(binary: Path, directory: Path, owner: Json, plural: str) -> Iterator[Path]:
    """Yields a kubeconfig for it."""
    documents = _documents(owner, plural)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            document = documents.get(urlsplit(self.path).path)
            body = json.dumps(document or {"kind": "Status", "reason": "NotFound"}).encode()
            self.send_response_only(200 if document else 404)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    make_certificates(binary, directory, "127.0.0.1")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(directory / "tls.crt", directory / "tls.key")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        url = f"https://127.0.0.1:{server.server_port}"
        kubeconfig = {
            "clusters": [
                {"name": "a", "cluster": {"server": url, "certificate-authority": "ca.crt"}}
            ],
            "users": [{"name": "a", "user": {"token": "unchecked"}}],
            "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
            "current-context": "a",
        }
        (directory / "kubeconfig").write_text(json.dumps(kubeconfig))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield directory / "kubeconfig"
        finally:
            server.shutdown()
