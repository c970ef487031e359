"""The servers that are compared. Each listens on loopback with the certificate in `directory`."""

import json
import re
import socket
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness import chart, programs
from harness.wait import wait_for

PEERS = Path(__file__).parent / "peers"
ON_FIRST_CORE = ("taskset", "-c", "0")
OTHER = "The other build"
# What the chart gives its pods, for processes that are started without it.
MALLOC_ENV = dict(
    re.findall(r"(GLIBC_TUNABLES)\s+value: (\S+)", (chart.CHART / "templates/_pod.tpl").read_text())
)


@dataclass
class Contender:
    name: str
    address: str
    path: str
    pid: int


Running = AbstractContextManager[Contender]


@contextmanager
def _running(name: str, path: str, words: Sequence[str | Path], home: Path) -> Iterator[Contender]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [str(word).replace("{port}", str(port)) for word in words]
    env = programs.isolated_env(home) | ({} if name == OTHER else MALLOC_ENV)
    process = subprocess.Popen(command, cwd=home, env=env, stderr=subprocess.DEVNULL)
    try:
        with socket.socket() as probe:
            wait_for(name, lambda: probe.connect_ex(("127.0.0.1", port)) == 0)
        yield Contender(name, f"127.0.0.1:{port}", path, process.pid)
    finally:
        process.kill()
        process.wait()


def floor(binary: Path, directory: Path, launcher: Sequence[str] = ON_FIRST_CORE) -> Running:
    words = [*launcher, str(binary.with_name("floor")), "{port}", "tls.crt", "tls.key"]
    return _running("Floor", "/", words, directory)


def holdfast(
    binary: Path, directory: Path, api_port: int, name: str = "Holdfast", has_nodes: bool = False
) -> Running:
    """Without nodes it is asked for the catch-all, which is what OPA's policy adds."""
    asked = {} if has_nodes else {"taints": ["*"], "unfitNodes": "ignore"}
    config = {"apiVersion": "holdfast.dev/v1", "kind": "Config", "rules": {"toleration": asked}}
    (directory / "config.json").write_text(json.dumps(config))
    cluster = {"server": f"https://127.0.0.1:{api_port}", "certificate-authority": "ca.crt"}
    settings = {
        "clusters": [{"name": "c", "cluster": cluster}],
        "contexts": [{"name": "c", "context": {"cluster": "c"}}],
        "current-context": "c",
    }
    (directory / "kubeconfig").write_text(json.dumps(settings))
    words = [*ON_FIRST_CORE, str(binary), "serve", "--listen=127.0.0.1:{port}"]
    words += ["--tls-cert=tls.crt", "--tls-key=tls.key", "--kubeconfig=kubeconfig"]
    words += ["--config=config.json"]
    return _running(name, "/mutate", words, directory)


def opa(directory: Path) -> Running:
    words = [*ON_FIRST_CORE, "opa", "run", "--server", "--disable-telemetry", "--log-level=error"]
    words += ["--addr=127.0.0.1:{port}", "--tls-cert-file=tls.crt"]
    words += ["--tls-private-key-file=tls.key", str(PEERS / "toleration.rego")]
    return _running("OPA", "/", words, directory)
