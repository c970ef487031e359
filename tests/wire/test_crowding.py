"""The API server does not retry a review when its pooled connection is closed under it."""

import socket
from contextlib import ExitStack, closing


def test_a_burst_of_new_connections_spares_a_pooled_one(serve):
    server = serve(flags=["--max-connections", "20"])
    assert server.request("GET", "/healthz").ok
    host, port = server.address.split(":")
    with ExitStack() as stack:
        pooled = stack.enter_context(closing(server.connect()))
        assert pooled.exchange("GET", "/healthz").ok
        before = pooled.sock
        burst = [
            stack.enter_context(socket.create_connection((host, int(port)), timeout=30))
            for _ in range(60)
        ]
        assert burst[20].recv(1) == b""
        assert pooled.exchange("GET", "/healthz").ok
        assert pooled.sock is before
