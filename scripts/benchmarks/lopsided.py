"""How holdfast check and learn grow when only one thing in their input does.

Each input is run at a size and at ten times that. Figures are the medians of three interleaved
rounds, and a run fails unless the findings are those that the input holds.
"""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks import fleet
from benchmarks.measure import Command, interleave, ratios, spread
from harness import Json, objects
from harness.api import ref

SIZES = (500, 5000)
AGENTS = 50
LINUX = {"kubernetes.io/os": "linux"}
NAMESPACE = "default"
PROFILE = {
    "name": "agent",
    "owner": {"group": "example.com", "kind": "Agent"},
    "links": [{"from": "/spec/nodeSelector", "to": "nodeSelector"}],
}


def owner(name: str, spec: Json) -> Json:
    made = ref("example.com/v1", "Agent", name, NAMESPACE) | {"spec": spec}
    made["metadata"]["uid"] = name
    return made


def taint_keys(size: int) -> Iterator[Json]:
    """A key for each node, and a node that no DaemonSet is fit for."""
    for number in range(size):
        yield objects.node(f"node-{number}", LINUX, [fleet.taint(f"tenant-{number}", "true")])
    yield objects.node("windows", fleet.WINDOWS, [fleet.taint("os", "windows")])
    for number in range(AGENTS):
        yield objects.daemonset(f"agent-{number}", NAMESPACE)


def one_owner(size: int, kind: str = "DaemonSet") -> Iterator[Json]:
    """Each has drifted from its owner's selector, and has the owner's other settings."""
    env = [{"name": "REGION", "value": "north"}]
    parent = owner("main", {"nodeSelector": {"pool": "a"}, "env": env, "logLevel": "debug"})
    yield parent
    for number in range(size):
        container = {"name": "agent", "image": "agent:1", "env": env, "args": ["--log-level=debug"]}
        pod = {"nodeSelector": {"pool": "b"}, "containers": [container]}
        made = objects.workload(
            kind, f"main-{number}", NAMESPACE, tolerations=[objects.CATCH_ALL], **pod
        )
        yield objects.owned_by(parent, made)


def many_owners(size: int, has_drifted: bool = False) -> Iterator[Json]:
    """Half of the workloads are named after their owners. Drifted owners have dropped a value."""
    for number in range(size):
        selector = {"pool": f"pool-{number}"}
        spec = {"nodeSelector": {} if has_drifted else selector, "logLevel": "debug"}
        parent = owner(f"owner-{number}", spec)
        name = f"owner-{number}-agent" if number % 2 else f"agent-{fleet.digest(str(number))[:8]}"
        container = {"name": "agent", "image": "agent:1", "args": ["--log-level=debug"]}
        pod = {"nodeSelector": selector, "containers": [container]}
        yield parent
        yield objects.owned_by(parent, objects.workload("Deployment", name, NAMESPACE, **pod))


@dataclass
class Case:
    title: str
    generate: Callable[[int], Iterator[Json]]
    rule: str
    findings: Callable[[int], int]
    config: Json = field(default_factory=dict)
    learned_from: Callable[[int], Iterator[Json]] | None = None
    status: int = 1


CASES = [
    Case("Taint keys", taint_keys, "toleration", lambda _: AGENTS),
    Case(
        "Taint keys, all asked for",
        taint_keys,
        "toleration",
        lambda _: AGENTS,
        {"rules": {"toleration": {"taints": ["tenant-*"]}}},
    ),
    Case("Drifted DaemonSets under one owner", one_owner, "placement", lambda size: size),
    Case(
        "Drifted Deployments under one owner, with a link",
        lambda size: one_owner(size, "Deployment"),
        "placement",
        lambda size: size,
        {"operators": [PROFILE]},
    ),
    Case(
        "The same with no link: too many for inference, and so each unknown",
        lambda size: one_owner(size, "Deployment"),
        "placement",
        lambda size: size,
        status=0,
    ),
    Case(
        "Owners in a learned config",
        lambda size: many_owners(size, has_drifted=True),
        "placement",
        lambda size: size,
        learned_from=many_owners,
    ),
]


def written(path: Path, content: Iterator[Json]) -> Path:
    path.write_text("".join(f"---\n{json.dumps(obj)}\n" for obj in content))
    return path


def compare(title: str, small: Command, large: Command) -> None:
    print(f"{title}:", flush=True)
    interleave([small, large])
    times = spread(ratios(large.seconds, small.seconds), 1)
    processor = spread(ratios(large.processor_s, small.processor_s), 1)
    print(f"Ten times the input: {times} times the time, {processor} times the processor time")


def measure(binary: Path, directory: Path, case: Case) -> None:
    learning, checking = [], []
    for size in SIZES:
        config = written(directory / f"config-{size}.yaml", iter([case.config]))
        if case.learned_from:
            before = written(directory / f"before-{size}.yaml", case.learned_from(size))
            learning.append(Command(f"learn, {size}", [binary, "learn", before], config))
        files = written(directory / f"{size}.yaml", case.generate(size))
        words: list[str | Path] = [binary, "check", "-o", "json", "--config", config, files]
        checking.append(
            Command(f"check, {size}", words, directory / f"findings-{size}", case.status)
        )
    if learning:
        compare(f"{case.title}, to learn it", *learning)
    compare(case.title, *checking)
    for size, command in zip(SIZES, checking, strict=True):
        rules = [finding["rule"] for finding in json.loads(command.output.read_text())["findings"]]
        assert rules.count(case.rule) == case.findings(size), len(rules)


def run(binary: Path, directory: Path) -> None:
    for case in CASES:
        measure(binary, directory, case)
