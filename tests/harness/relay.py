"""A TCP relay to one address on loopback, which counts connections and can end them."""

import contextlib
import select
import socket
import socketserver
import threading

from harness.wait import wait_for


class Relay(socketserver.ThreadingTCPServer):
    """With `as_proxy`, a connection must start with an HTTP CONNECT for the target. Setting
    `target` moves new connections only, as a Service does."""

    daemon_threads = True
    allow_reuse_address = True

    def __init__(
        self, target: str, as_proxy: bool = False, listen: tuple[str, int] = ("127.0.0.1", 0)
    ) -> None:
        super().__init__(listen, _Pipe)
        self.address = f"{listen[0]}:{self.server_address[1]}"
        self.target = target
        self.as_proxy = as_proxy
        self.connections = 0
        self.clients: set[socket.socket] = set()
        self.stalled: set[socket.socket] = set()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def hang_up(self) -> None:
        """Returns once each client has closed its end too, and so will not use it again."""
        ending = self.clients.copy()
        for client in ending:
            with contextlib.suppress(OSError):
                client.shutdown(socket.SHUT_WR)
        wait_for("clients to hang up", lambda: not ending & self.clients.copy())

    def stall(self) -> None:
        """Holds back what each open connection is being sent, until its client next speaks. So a
        watch falls silent, and new requests work."""
        self.stalled = self.clients.copy()

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _Pipe(socketserver.BaseRequestHandler):
    server: Relay

    def handle(self) -> None:
        self.server.connections += 1
        self.server.clients.add(self.request)
        with contextlib.suppress(OSError):
            if not self.server.as_proxy or self._accept_tunnel():
                self._copy()
        self.server.clients.discard(self.request)

    def _accept_tunnel(self) -> bool:
        if not self.request.recv(4096).startswith(f"CONNECT {self.server.target} ".encode()):
            return False
        self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        return True

    def _copy(self) -> None:
        host, port = self.server.target.split(":")
        with socket.create_connection((host, int(port))) as upstream:
            other = {self.request: upstream, upstream: self.request}
            for end in other:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                source = select.select(list(other), [], [])[0][0]
                if self.request in self.server.stalled:
                    source = self.request
                    select.select([source], [], [])
                    self.server.stalled.discard(source)
                if not (data := source.recv(65536)):
                    return
                other[source].sendall(data)
