"""wrk, posting one review again and again from the core that the servers do not use."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from benchmarks.contenders import Contender

SCRIPT = Path(__file__).with_name("post.lua")
CONNECTIONS = 16
LOAD_CORE = 1


@dataclass
class Load:
    contender: Contender
    body: Path
    seconds: int
    connection: str = "keep-alive"
    connections: int = CONNECTIONS

    def start(self) -> subprocess.Popen[str]:
        command = ["taskset", "-c", str(LOAD_CORE), "wrk", "-t1", f"-c{self.connections}"]
        command += [f"-d{self.seconds}s", "--timeout=5s", "-s", str(SCRIPT)]
        command += [f"https://{self.contender.address}{self.contender.path}"]
        command += ["--", str(self.body), self.connection]
        return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


@dataclass
class Result:
    rate: float
    p99_ms: float


def result_of(wrk: subprocess.Popen[str]) -> Result:
    rate, p99_ms, errors = map(float, wrk.communicate()[0].splitlines()[-1].split())
    assert errors == 0, f"{errors} errors from {wrk.args!r}"
    return Result(rate, p99_ms)
