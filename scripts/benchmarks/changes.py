"""The controller's processor time for one owner's change, in a small cluster and a large one.

Changes are made one at a time, each to another owner, and the figures are medians."""

import hashlib
import json
import signal
import statistics
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks import controller, population
from benchmarks.measure import processor_s
from harness import Json, control_plane, released
from harness.api import Api, ref
from harness.server import Process
from harness.wait import wait_for

SIZES = (500, 5000)
ROUNDS, HARMLESS_A_ROUND, DRIFTS_A_ROUND = 4, 10, 3
CONFIG = {"rules": {"placement": {"gracePeriod": "100ms"}}}
HARMLESS, DRIFT = "A change that leaves the verdict alone", "A change that drifts, and is undone"
# It counts as idle once it has used less than this share of a core for a while.
IDLE_SHARE, IDLE_S, IDLE_AFTER_START_S = 0.002, 0.05, 1.0
SHARDS = 64


@dataclass
class Subject:
    """One build's controller, with a state of its own."""

    api: Api
    process: Process
    state_name: str
    costs_ms: dict[str, list[float]] = field(default_factory=lambda: {HARMLESS: [], DRIFT: []})

    def spent_s(self) -> float:
        return processor_s(self.process.process.pid)

    def spent_once_idle_s(self, window_s: float = IDLE_S) -> float:
        def idle() -> bool:
            before = self.spent_s()
            time.sleep(window_s)
            return self.spent_s() - before < window_s * IDLE_SHARE

        wait_for("the controller to be idle", idle, 300)
        return self.spent_s()

    def has_stored_drift(self, owner: Json) -> bool:
        """Asks the API server, since a request to the controller would count as its work."""
        key = "apps/DaemonSet/{namespace}/{name}".format(**owner["metadata"])
        number = int.from_bytes(hashlib.sha256(key.encode()).digest()[:8], "big") % SHARDS
        shard = ref("v1", "ConfigMap", f"{self.state_name}-state-{number:02}", "default")
        answer = self.api.request("GET", self.api.path(shard), check=False)
        return answer.ok and bool(released.records([answer.json]).get(key, {}).get("reported"))

    def change_harmlessly(self, owner: Json) -> None:
        before = self.spent_once_idle_s()
        self.api.patch(owner, {"spec": {"note": str(time.time_ns())}})
        wait_for("the controller to see it", lambda: self.spent_s() > before)
        self.costs_ms[HARMLESS].append((self.spent_once_idle_s() - before) * 1000)

    def drift_and_undo(self, owner: Json) -> None:
        before = self.spent_once_idle_s()
        self.api.patch(owner, {"spec": {"nodeSelector": {"pool": "b"}}})
        wait_for("the finding in the state", lambda: self.has_stored_drift(owner))
        self.api.patch(owner, {"spec": {"nodeSelector": {"pool": "a"}}})
        wait_for("the finding to go", lambda: not self.has_stored_drift(owner))
        self.costs_ms[DRIFT].append((self.spent_once_idle_s() - before) * 1000)
        told = [e for e in self.process.logs("event") if e["name"] == owner["metadata"]["name"]]
        assert [event["reason"] for event in told] == ["DriftFound", "DriftCleared"], told


def owners_in_order() -> Iterator[Json]:
    for i in range(SIZES[0]):
        if i % population.DRIFT_EVERY != 0:
            yield ref("example.com/v1", "Agent", f"agent-{i}", f"team-{i % population.NAMESPACES}")


def measure(
    builds: list[Path],
    directory: Path,
    cluster: control_plane.ControlPlane,
    size: int,
    owners: Iterator[Json],
) -> list[dict[str, float]]:
    """The builds take turns. Whichever is not measured is stopped, so it competes for nothing."""
    subjects = []
    with ExitStack() as stack:
        for number, binary in enumerate(builds):
            name = f"build-{number}"
            (directory / name).mkdir(exist_ok=True)
            flags = (f"--state-name={name}", f"--config={directory / 'config.yaml'}")
            process, _ = controller.start(binary, directory / name, cluster, size, *flags)
            stack.callback(process.stop)
            stack.callback(process.process.send_signal, signal.SIGCONT)
            subjects.append(Subject(cluster.api, process, name))
            subjects[-1].spent_once_idle_s(IDLE_AFTER_START_S)
            process.process.send_signal(signal.SIGSTOP)
        for _ in range(ROUNDS):
            for subject in subjects:
                subject.process.process.send_signal(signal.SIGCONT)
                subject.spent_once_idle_s(IDLE_AFTER_START_S)
                for _ in range(HARMLESS_A_ROUND):
                    subject.change_harmlessly(next(owners))
                for _ in range(DRIFTS_A_ROUND):
                    subject.drift_and_undo(next(owners))
                subject.process.process.send_signal(signal.SIGSTOP)
    return [{row: statistics.median(ms) for row, ms in s.costs_ms.items()} for s in subjects]


def run(binary: Path, directory: Path, other: Path | None = None) -> None:
    builds, owners = [binary, other] if other else [binary], owners_in_order()
    (directory / "config.yaml").write_text(json.dumps(CONFIG))
    with control_plane.running(directory / "cluster") as cluster:
        population.fill(cluster, SIZES[0])
        small = measure(builds, directory, cluster, SIZES[0], owners)
        population.grow(cluster, *SIZES)
        large = measure(builds, directory, cluster, SIZES[1], owners)

    print(f"{'Processor time in ms, by DaemonSets':40} {SIZES[0]:8} {SIZES[1]:8} {'ratio':>8}")
    for row in HARMLESS, DRIFT:
        few, many = small[0][row], large[0][row]
        print(f"{row:40} {few:8.2f} {many:8.2f} {many / few:8.2f}")
        if other:
            their_few, their_many = small[1][row], large[1][row]
            growth = their_many / their_few
            print(f"{'  the other build':40} {their_few:8.2f} {their_many:8.2f} {growth:8.2f}")
            print(f"{'  this build, of that':40} {few / their_few:8.2f} {many / their_many:8.2f}")
