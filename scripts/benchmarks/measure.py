"""The time and memory that processes take."""

import resource
import statistics
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path


def memory_mib(pid: int, field: str = "VmRSS") -> float:
    """VmRSS is what a process holds now, and VmHWM the most that it ever did."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) / 1024


def processor_s(pid: int) -> float:
    """Of all its threads, past and present, to the nanosecond."""
    # Linux's id for the clock that clock_getcpuclockid() gives, which Python does not wrap.
    return time.clock_gettime(~pid << 3 | 2)


def children_processor_s() -> float:
    """Of those that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def spread(values: Sequence[float], digits: int = 0) -> str:
    low, middle, high = min(values), statistics.median(values), max(values)
    return f"{middle:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"


def ratios(ours: Sequence[float], theirs: Sequence[float]) -> list[float]:
    """Round by round, since a machine's speed drifts."""
    return [a / b for a, b in zip(ours, theirs, strict=True)]


@dataclass
class Command:
    """The output of the last run is in `output`."""

    name: str
    words: Sequence[str | Path]
    output: Path
    status: int = 0
    env: Mapping[str, str] | None = None
    seconds: list[float] = field(default_factory=list)
    processor_s: list[float] = field(default_factory=list)
    peak_mib: float = 0

    def run_once(self) -> None:
        # GNU time is the parent, so that Python's own memory does not count as the child's peak.
        peak = self.output.with_suffix(".peak")
        started, spent = time.perf_counter(), children_processor_s()
        with self.output.open("wb") as output:
            done = subprocess.run(
                ["time", "-qo", peak, "-f%M", *self.words], stdout=output, env=self.env, check=False
            )
        self.seconds.append(time.perf_counter() - started)
        self.processor_s.append(children_processor_s() - spent)
        self.peak_mib = max(self.peak_mib, int(peak.read_text()) / 1024)
        if done.returncode != self.status:
            raise RuntimeError(f"{self.name} exited {done.returncode}, not {self.status}")

    def with_program(self, other: Path) -> "Command":
        """The same command, for another build."""
        output = self.output.with_name(f"{self.output.name}-other")
        words = [other, *self.words[1:]]
        return replace(
            self, name="  the other build", words=words, output=output, seconds=[], processor_s=[]
        )

    def compare(self, other: "Command") -> None:
        times = spread(ratios(self.seconds, other.seconds), 2)
        memory = self.peak_mib / other.peak_mib
        print(f"{self.name}: {times} of the other build's time, {memory:.2f} of its memory")

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)


def interleave(commands: Sequence[Command], rounds: int = 3) -> None:
    for _ in range(rounds):
        for command in commands:
            command.run_once()
    for command in commands:
        spread = f"{min(command.seconds):.2f} to {max(command.seconds):.2f}"
        print(f"{command.name:28} {command.median:6.2f} s ({spread}), {command.peak_mib:.0f} MiB")
