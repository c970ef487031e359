"""A server that watches a large cluster's nodes, beside one whose cluster has none.

The servers share a core, so the nodes of each report only while it is being measured.

The API server is a stand-in, with 200 namespaces. Each node is 13 KB of JSON. They are in nine
pools, eight of them tainted, and report their status 500 times a second in all, with no change of a
label or a taint. The reviews are the three small ones of `throughput`, under the default config.
Figures are the median of seven interleaved rounds of 2 s, in which OPA takes its turn too. At the
end a node gets a new taint, and the run fails unless an answer shows it within 2 s.
"""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from benchmarks import contenders, fleet, node_api
from benchmarks.contenders import OTHER, Contender
from benchmarks.load import LOAD_CORE, Load, result_of
from benchmarks.measure import memory_mib, processor_s, ratios, spread
from benchmarks.node_api import VERSION, NodeApi, encode
from harness import Json, recorded_review
from harness.https import Connection, Response
from harness.server import make_certificates
from harness.wait import wait_for

NODES, NAMESPACES, REPORTS_A_SECOND = 5000, 200, 500
ROUNDS, SECONDS = 7, 2
WATCHING, EMPTY = "With nodes", "With no nodes"
REVIEWS = {
    "CREATE": recorded_review("daemonset-create-dry-run"),
    "UPDATE, owned": recorded_review("daemonset-update-node-selector-changed"),
    "UPDATE, restart": recorded_review("daemonset-update-rollout-restart"),
}


@dataclass
class Subject:
    """A server, and the stand-in that it watches."""

    server: Contender
    api: NodeApi
    directory: Path

    def ask(self, method: str, path: str, body: Json | None = None) -> Response:
        with closing(Connection(self.server.address, self.directory / "ca.crt")) as connection:
            return connection.exchange(method, path, body)

    def warnings(self) -> str:
        answer = self.ask("POST", self.server.path, REVIEWS["CREATE"]).json
        return " ".join(answer["response"].get("warnings", []))


@contextmanager
def started(name: str, binary: Path, directory: Path, nodes: Sequence[bytes]) -> Iterator[Subject]:
    namespaces = [REVIEWS["CREATE"]["request"]["namespace"]]
    namespaces += [f"team-{number}" for number in range(1, NAMESPACES)]
    with node_api.running(directory, nodes, namespaces) as api:
        began = time.monotonic()
        with contenders.holdfast(
            binary, directory, api.server_port, name, has_nodes=True
        ) as server:
            subject = Subject(server, api, directory)
            wait_for("the server to be ready", lambda: subject.ask("GET", "/readyz").ok)
            print(f"{name}: ready after {time.monotonic() - began:.1f} s", flush=True)
            yield subject
        assert not api.unexpected, api.unexpected


@contextmanager
def on_the_load_core() -> Iterator[None]:
    """The stand-ins' threads inherit this, and so take nothing from the servers' core."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {LOAD_CORE})
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def watch_alone(subject: Subject) -> None:
    """For as long as it takes each node to report once."""
    seconds = NODES / REPORTS_A_SECOND
    before = processor_s(subject.server.pid)
    with subject.api.reporting(REPORTS_A_SECOND):
        time.sleep(seconds)
    share = (processor_s(subject.server.pid) - before) / seconds
    print(f"{REPORTS_A_SECOND} reports a second and no review: {share:.1%} of a core", flush=True)


def compare(subjects: list[Subject], opa: Contender, body: Path, label: str) -> None:
    rates: dict[str, list[float]] = {subject.server.name: [] for subject in subjects}
    rates[opa.name] = []
    busy = dict.fromkeys(rates, 0.0)
    delivered_before = subjects[0].api.delivered
    for _ in range(ROUNDS):
        for server, api in *((each.server, each.api) for each in subjects), (opa, None):
            before = processor_s(server.pid)
            with api.reporting(REPORTS_A_SECOND) if api else nullcontext():
                rates[server.name].append(result_of(Load(server, body, SECONDS).start()).rate)
            busy[server.name] += (processor_s(server.pid) - before) / SECONDS / ROUNDS
    reports = (subjects[0].api.delivered - delivered_before) / SECONDS / ROUNDS
    print(f"{body.stat().st_size / 1000:.1f} KB {label}, beside {reports:.0f} reports a second")
    for name, values in rates.items():
        print(f"  {name}: {spread(values)} a second, on {busy[name]:.0%} of its core")
    for name in list(rates)[1:]:
        ratio = spread(ratios(rates[WATCHING], rates[name]), 2)
        print(f'  {ratio} of the rate of "{name}"', flush=True)


def check_it_kept_up(subject: Subject) -> None:
    """A watch is in order, so a server that knows of this change has read every report."""
    changed = fleet.node(0, VERSION)
    changed["spec"] = {"taints": [fleet.taint("newest", "true")]}
    subject.api.report(encode(changed))
    wait_for("the newest taint in an answer", lambda: "newest" in subject.warnings(), 2)


def run(binary: Path, directory: Path, other: Path | None = None) -> None:
    make_certificates(binary, directory, "127.0.0.1")
    nodes = [encode(fleet.node(number, VERSION)) for number in range(NODES)]
    print(f"{NODES} nodes of {sum(map(len, nodes)) / NODES / 1000:.1f} KB each")
    with on_the_load_core(), ExitStack() as stack:
        watching = stack.enter_context(started(WATCHING, binary, directory, nodes))
        subjects = [watching, stack.enter_context(started(EMPTY, binary, directory, []))]
        if other:
            subjects.append(stack.enter_context(started(OTHER, other, directory, nodes)))
        opa = stack.enter_context(contenders.opa(directory))
        wait_for("both watches", lambda: watching.api.watched == set(watching.api.collections))
        assert "keeps off" in watching.warnings(), watching.warnings()
        watch_alone(watching)
        for label, review in REVIEWS.items():
            (directory / "body.json").write_bytes(encode(review))
            compare(subjects, opa, directory / "body.json", label)
        check_it_kept_up(watching)
        print("Peak memory")
        for subject in subjects:
            print(f"  {subject.server.name}: {memory_mib(subject.server.pid, 'VmHWM'):.1f} MiB")
