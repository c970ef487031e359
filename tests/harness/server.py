"""Holdfast as a local process."""

import json
import re
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from harness import Json, programs
from harness.https import Connection, Response
from harness.wait import PATIENCE_S, wait_for

SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|FATAL|SUMMARY): \w+Sanitizer|: runtime error: ")


def make_certificates(binary: Path, directory: Path, *hosts: str) -> Path:
    """Writes ca.crt, tls.crt and tls.key into `directory`, and returns it."""
    programs.run(binary, "certs", "--dir", directory, *(f"--host={host}" for host in hosts))
    return directory


def plain_get(address: str, path: str) -> Response:
    """A request to a metrics port."""
    with closing(HTTPConnection(address, timeout=PATIENCE_S)) as connection:
        connection.request("GET", path)
        answer = connection.getresponse()
        return Response(answer.status, answer.headers, answer.read().decode())


def metric(metrics_address: str, series: str) -> float:
    """The sum of the samples whose name and labels start so."""
    lines = plain_get(metrics_address, "/metrics").text.splitlines()
    return sum(float(line.rpartition(" ")[2]) for line in lines if line.startswith(series))


def is_ready(metrics_address: str) -> bool:
    return plain_get(metrics_address, "/readyz").ok


class Process:
    """Any long-running Holdfast command, with its log in `directory`."""

    def __init__(
        self, command: Sequence[str | Path], directory: Path, env: Mapping[str, str] | None = None
    ) -> None:
        self.directory = directory
        self.log_file = directory / "holdfast.log"
        with self.log_file.open("wb") as log:
            self.process = subprocess.Popen(
                command,
                cwd=directory,
                env={**programs.isolated_env(directory), **(env or {})},
                stdin=subprocess.DEVNULL,
                stderr=log,
                start_new_session=True,  # Ctrl-C goes to us, and we stop things in order.
            )

    @property
    def log_text(self) -> str:
        return self.log_file.read_text(errors="replace")

    def logs(self, msg: str | None = None) -> list[Json]:
        """The complete JSON lines so far, or only those with that `msg`."""
        lines = self.log_text.split("\n")[:-1]
        entries = [json.loads(line) for line in lines if line.startswith("{")]
        return [entry for entry in entries if msg in (None, entry.get("msg"))]

    def wait_for_log(self, msg: str) -> Json:
        def logged() -> list[Json]:
            status = self.process.poll()
            entries = self.logs(msg)
            if not entries and status is not None:
                raise RuntimeError(f"holdfast exited {status}:\n{self.log_text}")
            return entries

        return wait_for(f"the log line {msg!r}", logged)[0]

    def stop(self) -> None:
        """Sends SIGTERM. Raises unless the process ends with 0 and no sanitizer spoke."""
        self.process.terminate()
        try:
            self.process.wait(PATIENCE_S)
        finally:
            self.process.kill()
        if self.process.returncode != 0 or SANITIZER_REPORT.search(self.log_text):
            raise AssertionError(
                f"holdfast exited {self.process.returncode}:\n{self.log_text[-8000:]}"
            )


class Server(Process):
    """`holdfast serve`, already listening. `address` and `metrics_address` are HOST:PORT."""

    def __init__(
        self,
        command: Sequence[str | Path],
        directory: Path,
        ca_file: Path,
        env: Mapping[str, str] | None = None,
        server_name: str | None = None,
    ) -> None:
        super().__init__(command, directory, env)
        try:
            listening = self.wait_for_log("listening")
        except BaseException:
            self.process.kill()
            raise
        self.ca_file = ca_file
        self.address: str = listening["address"]
        self.metrics_address: str | None = listening.get("metrics")
        self._server_name = server_name
        self._connection = self.connect()

    def connect(self) -> Connection:
        """A connection of its own, as another thread needs."""
        return Connection(self.address, self.ca_file, self._server_name)

    def request(
        self, method: str, path: str, body: Any = None, headers: Mapping[str, str] | None = None
    ) -> Response:
        return self._connection.exchange(method, path, body, headers)

    def post(self, path: str, body: Any, headers: Mapping[str, str] | None = None) -> Response:
        return self.request("POST", path, body, headers)

    def stop(self) -> None:
        self._connection.close()
        super().stop()


def serve(
    binary: Path,
    directory: Path,
    *,
    config: Json | str | None = None,
    kubeconfig: Path | None = None,
    flags: Sequence[str | Path] = (),
    env: Mapping[str, str] | None = None,
) -> Server:
    """Starts a server on free ports, with new certificates in `directory`/tls. `config` is the
    file's content, as text or as data."""
    tls = make_certificates(binary, directory / "tls", "127.0.0.1", "localhost")
    command: list[str | Path] = [binary, "serve"]
    command += ["--listen", "127.0.0.1:0", "--metrics-listen", "127.0.0.1:0"]
    command += ["--tls-cert", tls / "tls.crt", "--tls-key", tls / "tls.key"]
    if config is not None:
        config_file = directory / "config.yaml"
        config_file.write_text(config if isinstance(config, str) else json.dumps(config))
        command += ["--config", config_file]
    if kubeconfig:
        command += ["--kubeconfig", kubeconfig]
    return Server([*command, *flags], directory, tls / "ca.crt", env)
