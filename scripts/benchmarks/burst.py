"""How long a burst of TLS handshakes holds up a connection that is already open.

wrk keeps 1,000 new connections coming, while the open one posts reviews. One thread serves them
all. Figures are the slowest answer in a round of 3 s: the median of five, and their range.
"""

import json
import shutil
import socket
import subprocess
import time
from contextlib import closing
from pathlib import Path

from benchmarks import contenders
from benchmarks.load import Load
from benchmarks.measure import ratios, spread
from harness import programs, recorded_review
from harness.https import Connection

HANDSHAKES, ROUNDS, SECONDS = 1000, 5, 3
KEYS = {
    "ECDSA P-256, as Holdfast makes": ["ec", "-pkeyopt", "ec_paramgen_curve:P-256"],
    "RSA 2048": ["rsa:2048"],
    "RSA 4096": ["rsa:4096"],
}
REVIEW = recorded_review("daemonset-create-dry-run")


def slowest_ms(connection: Connection, wrk: subprocess.Popen[str]) -> float:
    slowest = 0.0
    while wrk.poll() is None:
        started = time.perf_counter()
        assert connection.exchange("POST", "/mutate", REVIEW).ok
        slowest = max(slowest, time.perf_counter() - started)
        time.sleep(0.002)
    return slowest * 1000


def measure(binary: Path, directory: Path, name: str) -> list[float]:
    body = directory / "body.json"
    body.write_text(json.dumps(REVIEW))
    with (
        socket.create_server(("127.0.0.1", 0)) as silent_api,
        contenders.holdfast(binary, directory, silent_api.getsockname()[1]) as server,
        closing(Connection(server.address, directory / "ca.crt")) as connection,
    ):
        assert connection.exchange("POST", "/mutate", REVIEW).ok
        opened = connection.sock
        times = []
        for _ in range(ROUNDS):
            wrk = Load(server, body, SECONDS, "close", HANDSHAKES).start()
            times.append(slowest_ms(connection, wrk))
            wrk.communicate()
        assert connection.sock is opened, "the open connection was closed"
    print(f"  {name}: the slowest answer took {spread(times)} ms", flush=True)
    return times


def run(binary: Path, directory: Path, other: Path | None = None) -> None:
    for title, key in KEYS.items():
        words = ["req", "-x509", "-nodes", "-subj", "/CN=holdfast", "-newkey", *key]
        words += ["-addext", "subjectAltName=IP:127.0.0.1"]
        programs.run(
            "openssl", *words, "-keyout", directory / "tls.key", "-out", directory / "tls.crt"
        )
        shutil.copy(directory / "tls.crt", directory / "ca.crt")
        print(title)
        ours = measure(binary, directory, "Holdfast")
        if other:
            theirs = measure(other, directory, contenders.OTHER)
            print(f"  {spread(ratios(ours, theirs), 2)} of the other build's")
