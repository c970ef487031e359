"""Connections and bodies that would crowd out the API server's."""

import json
import resource
import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from harness.wait import wait_for

HEAD = "POST /mutate HTTP/1.1\r\nHost: h\r\nContent-Type: application/json\r\n"
HEAD += "Content-Length: {}\r\n\r\n"


def plain_socket(server):
    host, port = server.address.split(":")
    return socket.create_connection((host, int(port)), timeout=30)


def tls_socket(server):
    connection = server.connect()
    connection.connect()
    return connection.sock


def is_closed(sock):
    try:
        return sock.recv(4096) == b""
    except (ConnectionError, ssl.SSLError):
        return True


def answers(server, review):
    answer = server.connect().exchange("POST", "/mutate", review("daemonset-create-dry-run"))
    return "patch" in answer.json["response"]


def test_a_new_client_gets_in_past_the_connection_limit(serve, review):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    server = serve(flags=["--max-connections", "20", "--request-timeout", "1h"])
    with ExitStack() as stack:
        stalled = [stack.enter_context(plain_socket(server)) for _ in range(200)]
        assert answers(server, review)
        assert is_closed(stalled[0])


def test_a_half_handshake_and_a_dripping_body_run_out_of_time(serve):
    server = serve(flags=["--request-timeout", "1s"])
    with tls_socket(server) as unused, plain_socket(server) as half, tls_socket(server) as drip:
        half.sendall(b"\x16\x03\x01\x02\x00\x01")
        drip.sendall(HEAD.format(10_000).encode())
        drip.settimeout(0.05)
        for _ in range(600):
            try:
                drip.sendall(b" ")
                if is_closed(drip):
                    break
            except TimeoutError:
                continue
            except OSError:
                break
        else:
            pytest.fail("a dripping body kept its connection")
        assert is_closed(half)
        # The API server may hold a connection that it has not used yet.
        unused.sendall(b"GET /healthz HTTP/1.1\r\nHost: h\r\n\r\n")
        assert unused.recv(4096).startswith(b"HTTP/1.1 200")


def after_hello(server):
    hello = ssl.MemoryBIO()
    with suppress(ssl.SSLWantReadError):
        server.connect().tls.wrap_bio(ssl.MemoryBIO(), hello, False, "localhost").do_handshake()
    sock = sending(plain_socket(server), hello.read())
    assert sock.recv(1)
    return sock


def sending(sock, data):
    sock.sendall(data)
    return sock


def not_reading(server):
    sock = tls_socket(server)
    sock.settimeout(0.5)
    with suppress(TimeoutError):
        while True:
            sock.sendall(f"GET /{'x' * 200} HTTP/1.1\r\nHost: h\r\n\r\n".encode() * 100)
    return sock


STALLS = {
    "within the hello": lambda server: sending(plain_socket(server), b"\x16\x03\x01\x02\x00\x01"),
    "after the hello": after_hello,
    "within the headers": lambda server: sending(tls_socket(server), HEAD[:30].encode()),
    "within the body": lambda server: sending(tls_socket(server), HEAD.format(9).encode() + b"{"),
    "not reading": not_reading,
}


@pytest.mark.parametrize("stall", STALLS)
def test_the_server_sleeps_while_a_client_stalls(serve, review, stall):
    server = serve(flags=["--request-timeout", "1h"])
    threads = Path(f"/proc/{server.process.pid}/task")
    with STALLS[stall](server):
        assert answers(server, review)
        wait_for(
            "every thread to sleep",
            lambda: all(") S " in stat.read_text() for stat in threads.glob("*/stat")),
        )


def test_sigterm_ends_a_stalled_handshake(serve):
    server = serve(flags=["--request-timeout", "1h"])
    with after_hello(server):
        server.process.terminate()
        assert server.process.wait(30) == 0


def test_an_idle_connection_runs_out_of_time(serve):
    with tls_socket(serve(flags=["--idle-timeout", "300ms"])) as idle:
        assert is_closed(idle)


def test_past_the_buffer_limit_the_largest_body_gets_a_503(serve, review):
    server = serve(flags=["--request-timeout", "1h"])
    body = json.dumps(review("daemonset-create-dry-run")).ljust(16 * 1024 * 1024).encode()
    with ExitStack() as stack, ThreadPoolExecutor(2) as pool:
        sockets = [stack.enter_context(tls_socket(server)) for _ in range(5)]
        list(
            pool.map(
                lambda sock: sock.sendall(HEAD.format(len(body)).encode() + body[:-1]), sockets
            )
        )
        assert answers(server, review)
        for sock in sockets:
            sock.sendall(body[-1:])
        assert {sock.recv(4096).split()[1] for sock in sockets} == {b"200", b"503"}


def test_oversized_headers_are_refused(server):
    with tls_socket(server) as sock:
        sock.sendall(b"GET /healthz HTTP/1.1\r\nX: ".ljust(24 * 1024, b"x"))
        assert sock.recv(4096).startswith(b"HTTP/1.1 431")


def test_the_priority_string_can_rule_out_tls_1_2(serve):
    connection = serve(flags=["--tls-priority", "NORMAL:-VERS-ALL:+VERS-TLS1.3"]).connect()
    assert connection.exchange("GET", "/healthz").ok
    connection.close()
    connection.tls.maximum_version = ssl.TLSVersion.TLSv1_2
    with pytest.raises(OSError):
        connection.exchange("GET", "/healthz")


def make_client(directory, name):
    certificate, key = directory / f"{name}.crt", directory / f"{name}.key"
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=client"
    )
    subprocess.run(
        [*command.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True
    )
    return certificate, key


def test_client_certificates_guard_reviews_and_not_probes(serve, review, tmp_path):
    trusted, stranger = make_client(tmp_path, "trusted"), make_client(tmp_path, "stranger")
    server = serve(flags=["--client-ca", trusted[0]])
    for pair, status in (trusted, 200), (stranger, 403), (None, 403):
        connection = server.connect()
        if pair:
            connection.tls.load_cert_chain(*pair)
        assert (
            connection.exchange("POST", "/mutate", review("daemonset-create-dry-run")).status
            == status
        )
        assert connection.exchange("GET", "/readyz").ok
