"""A kept-alive HTTPS client."""

import http.client
import json
import select
import socket
import ssl
from collections.abc import Mapping
from dataclasses import dataclass
from email.message import Message
from pathlib import Path
from typing import Any

from harness.wait import PATIENCE_S


@dataclass
class Response:
    status: int
    headers: Message
    text: str

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def json(self) -> Any:
        return json.loads(self.text)

    @property
    def warnings(self) -> list[str]:
        """The texts of the Warning headers, which the API server writes as: 299 - "text"."""
        return [json.loads(line.split(" ", 2)[2]) for line in self.headers.get_all("Warning", [])]


def _is_readable(sock: socket.socket) -> bool:
    poll = select.poll()
    poll.register(sock, select.POLLIN)
    return bool(poll.poll(0))


class Connection(http.client.HTTPConnection):
    """Verifies the peer against `ca_file`, as `server_name` if given. For one thread."""

    def __init__(self, address: str, ca_file: Path, server_name: str | None = None) -> None:
        super().__init__(address, timeout=PATIENCE_S)
        self.tls = ssl.create_default_context(cafile=ca_file)
        self._server_name = server_name or self.host

    def connect(self) -> None:
        super().connect()
        self.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.sock = self.tls.wrap_socket(self.sock, server_hostname=self._server_name)

    def exchange(
        self, method: str, path: str, body: Any = None, headers: Mapping[str, str] | None = None
    ) -> Response:
        """Sends bytes and strings as they are, and any other body as JSON."""
        if self.sock and _is_readable(self.sock):
            self.close()  # An idle connection is readable only when the peer has hung up.
        if body is not None and not isinstance(body, bytes):
            body = (body if isinstance(body, str) else json.dumps(body)).encode()
        try:
            self.request(
                method, path, body, {"Content-Type": "application/json", **(headers or {})}
            )
            answer = self.getresponse()
            return Response(answer.status, answer.headers, answer.read().decode())
        except (OSError, http.client.HTTPException):
            self.close()
            raise
