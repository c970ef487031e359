"""Servers on loopback for faults that a real API server cannot be made to show."""

import contextlib
import json
import select
import socket
import socketserver
import ssl
import threading
from base64 import b64decode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

KINDS = {
    "/api/v1": ["Namespace", "Node", "Pod", "Service", "ServiceAccount", "ConfigMap"],
    "/apis/apps/v1": ["DaemonSet", "Deployment", "StatefulSet"],
    "/apis/batch/v1": ["CronJob"],
    "/apis/example.com/v1": ["Store"],
    "/apis/rbac.authorization.k8s.io/v1": [
        f"{scope}Role{binding}" for scope in ("", "Cluster") for binding in ("", "Binding")
    ],
}


def plural(kind):
    return kind.lower() + "s"


class FakeApi(ThreadingHTTPServer):
    """Serves its objects. `fault(request)` comes first, and is true if it has dealt with one."""

    def __init__(self, certificates, objects=(), fault=lambda _: False):
        super().__init__(("127.0.0.1", 0), Request)
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(certificates / "tls.crt", certificates / "tls.key")
        self.objects, self.fault, self.logins = objects, fault, set()
        self.url = f"https://127.0.0.1:{self.server_port}"
        self.entry = {"server": self.url, "certificate-authority": str(certificates / "ca.crt")}
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def finish_request(self, request, address):
        with contextlib.suppress(OSError), self.tls.wrap_socket(request, server_side=True) as safe:
            super().finish_request(safe, address)

    def close(self):
        self.shutdown()
        self.server_close()


class Request(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self, code, body=None, headers=None):
        text = json.dumps(body).encode()
        self.send_response(code)
        for name, value in ({"Content-Length": len(text)} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text)
        return True

    def hang(self):
        """Until the client hangs up."""
        self.rfile.read(1)
        self.close_connection = True
        return True

    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.route = urlsplit(self.path).path
        group, _, name = self.route.rpartition("/")
        self.is_list = name in map(plural, KINDS.get(group, []))
        if self.server.fault(self):
            return
        self.server.logins.add(self.headers["Authorization"])
        if self.route in KINDS:
            resources = [
                {"name": plural(k), "kind": k, "namespaced": not k.startswith(("N", "Cluster"))}
                for k in KINDS[self.route]
            ]
            self.answer(200, {"resources": resources})
        elif self.is_list:
            items = [item for item in self.server.objects if plural(item["kind"]) == name]
            self.answer(200, {"items": items})
        else:
            self.answer(404)

    do_POST = do_CONNECT = do_GET

    def log_message(self, *_):
        pass


class FakeProxy(socketserver.ThreadingTCPServer):
    """Speaks HTTP and SOCKS 5, notes what it is asked for, and leads only to the given API."""

    daemon_threads = True

    def __init__(self, api, tls=None):
        super().__init__(("127.0.0.1", 0), Tunnel)
        self.api, self.tls, self.asked = api, tls, set()
        self.address = f"127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    close = FakeApi.close


class Tunnel(socketserver.BaseRequestHandler):
    def handle(self):
        tls, client = self.server.tls, self.request
        with contextlib.suppress(OSError):
            client = tls.wrap_socket(client, server_side=True) if tls else client
            self.greet(client)
            with client, socket.create_connection(self.server.api.server_address) as upstream:
                other = {client: upstream, upstream: client}
                while data := (source := select.select(list(other), [], [])[0][0]).recv(65536):
                    other[source].sendall(data)

    def greet(self, client):
        words = client.recv(4096)
        if words.startswith(b"CONNECT"):
            login = words.partition(b"Proxy-Authorization: Basic ")[2].partition(b"\r")[0]
            self.server.asked.add((words.split()[1].decode().lower(), b64decode(login).decode()))
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            return
        client.sendall(b"\5\0")
        words = client.recv(4096)
        host = words[5:-2].decode() if words[3] == 3 else "an address"
        self.server.asked.add((f"{host}:{int.from_bytes(words[-2:], 'big')}".lower(), ""))
        client.sendall(b"\5\0\0\1" + bytes(6))


def kubeconfig(path, clusters, user=None):
    """Writes one with a context for each cluster's entry, all of one user."""
    config = {
        "current-context": next(iter(clusters)),
        "contexts": [{"name": n, "context": {"cluster": n, "user": "u"}} for n in clusters],
        "clusters": [{"name": name, "cluster": entry} for name, entry in clusters.items()],
        "users": [{"name": "u", "user": user or {"token": "t"}}],
    }
    path.write_text(json.dumps(config))
    return ["--kubeconfig", path]
