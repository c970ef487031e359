"""Slow and oversized clients at our own server, while the API server needs its answers.

The chart's server runs under failurePolicy: Fail, in a memory cgroup of the chart's limit. That
needs a writable cgroup v1; elsewhere the peak is only compared with the limit. Throughout each
load, dry runs go through the API server: one is patched, and one is denied after a lookup. The run
fails if any gets another answer or misses the webhook's 5 s.
"""

import json
import resource
import socket
import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from threading import Barrier

from benchmarks import capped
from benchmarks.capped import MIB, Capped
from benchmarks.measure import memory_mib
from harness import recorded_review
from harness.chart import SERVER_NAME
from harness.server import Server
from harness.traffic import Traffic
from harness.wait import wait_for

CONNECTIONS = 1000
BODIES = 50
BODY_LIMIT = 16 * MIB
HOLD_S = 3
HEAD = (
    b"POST /validate HTTP/1.1\r\nHost: h\r\nContent-Type: application/json\r\n"
    b"Content-Length: 100000\r\n\r\n"
)
HALF_A_HELLO = b"\x16\x03\x01\x3f\x00\x01\x00\x3e\xfc" + bytes(8000)


@contextmanager
def connections(server: Server, first_bytes: bytes, tls: bool) -> Iterator[list[socket.socket]]:
    host, port = server.address.split(":")
    template = server.connect()
    with ExitStack() as stack:
        sockets = []
        for _ in range(CONNECTIONS):
            sock = socket.create_connection((host, int(port)), timeout=30)
            if tls:
                sock = template.tls.wrap_socket(sock, server_hostname=SERVER_NAME)
            sockets.append(stack.enter_context(sock))
        # Only now, since a body's time runs from its headers.
        for sock in sockets:
            sock.sendall(first_bytes)
        yield sockets


def rest() -> str:
    time.sleep(HOLD_S)
    return "-"


def hold(target: Capped, first_bytes: bytes, drip: bytes = b"", tls: bool = True) -> str:
    with connections(target.server, first_bytes, tls) as sockets:
        wait_for("all to be held", lambda: target.total("holdfast_connections ") >= CONNECTIONS, 10)
        end = time.monotonic() + HOLD_S
        while time.monotonic() < end:
            for sock in sockets:
                with suppress(OSError):
                    sock.sendall(drip)
            time.sleep(0.25)
    return f"{CONNECTIONS} held"


def body_of(field: str, item: bytes, size: int = BODY_LIMIT) -> bytes:
    """A review of the largest size, with `size` bytes of `item` listed in its object's `field`."""
    review = recorded_review("clusterrole-update-rules-emptied")
    review["request"]["object"][field] = ["FILL"]
    text = json.dumps(review).encode()
    items = b",".join([item] * ((size - len(text)) // (len(item) + 1)))
    return text.replace(b'"FILL"', items).ljust(BODY_LIMIT)


def send_together(server: Server, bodies: list[bytes]) -> str:
    start = Barrier(BODIES, timeout=60)

    def send(index: int) -> str:
        with closing(server.connect()) as connection:
            connection.connect()
            start.wait()
            try:
                return str(
                    connection.exchange("POST", "/validate", bodies[index % len(bodies)]).status
                )
            except OSError:
                return "closed"

    with ThreadPoolExecutor(BODIES) as pool:
        outcomes = Counter(pool.map(send, range(BODIES)))
    return ", ".join(f"{count} x {outcome}" for outcome, count in sorted(outcomes.items()))


def all_at_once(target: Capped, bodies: list[bytes]) -> str:
    with (
        connections(target.server, HEAD, tls=True),
        connections(target.server, HALF_A_HELLO, tls=False),
    ):
        return send_together(target.server, bodies)


def run(binary: Path, directory: Path) -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    rule = b'{"apiGroups":[""],"resources":["pods"],"verbs":["get"]}'
    bodies = {
        "bodies of unread text": body_of("unread", b'"%s"' % (b"x" * 1000)),
        "bodies of empty objects": body_of("rules", b"{}"),
        "bodies of deep lists": body_of("rules", b"[" * 150 + b"]" * 150),
        "bodies of 14,000 rules": body_of("rules", rule, 14_000 * len(rule)),
    }
    with capped.running(binary, directory) as target:
        server = target.server
        loads: list[tuple[str, Callable[[], str]]] = [
            ("no load", rest),
            ("idle connections", lambda: hold(target, b"")),
            ("dripping bodies", lambda: hold(target, HEAD, b" ")),
            ("half handshakes", lambda: hold(target, HALF_A_HELLO, tls=False)),
            *((name, partial(send_together, server, [body])) for name, body in bodies.items()),
            ("all at once", lambda: all_at_once(target, list(bodies.values()))),
        ]
        for name, load in loads:
            with Traffic(target.cluster) as traffic:
                outcome = load()
            median_ms = 1000 * statistics.median(traffic.seconds)
            worst_ms = 1000 * max(traffic.seconds)
            peak = memory_mib(server.process.pid, "VmHWM")
            print(
                f"{name:24} {len(traffic.seconds):4} admissions, median {median_ms:3.0f} ms, "
                f"worst {worst_ms:4.0f} ms; peak so far {peak:3.0f} MiB; {outcome}",
                flush=True,
            )
