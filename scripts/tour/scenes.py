"""The decisions, and the objects that they are about."""

import shlex
from dataclasses import dataclass
from pathlib import Path

import yaml

from harness import ROOT, Json, objects, programs
from harness.api import ref

NAMESPACE = "demo"
NODE_AGENT_FILE = "examples/node-agent.yaml"
NODE_AGENT: Json = yaml.safe_load((ROOT / NODE_AGENT_FILE).read_text())
VALUES: Json = yaml.safe_load((ROOT / "examples/values.yaml").read_text())

CRD = objects.crd("example.com", "Agent", "agents")
SELECTOR = {"kubernetes.io/os": "linux", "pool": "blue"}
AGENT = ref("example.com/v1", "Agent", "main", NAMESPACE) | {"spec": {"nodeSelector": SELECTOR}}

INJECTION_TITLE = "1. A DaemonSet that a NoExecute taint would evict gets a catch-all toleration."

# No profile knows this kind.
UNSEEN_CRD = objects.crd("unseen.example.com", "Database", "databases")
DATABASE = ref("unseen.example.com/v1", "Database", "orders", NAMESPACE) | {
    "spec": {"storage": {"nodeSelector": {"disk": "ssd"}}}
}
UNSEEN_TITLE = (
    "An operator that Holdfast has never seen leaves a StatefulSet behind, and is caught."
)
UNSEEN_EVIDENCE = "/spec/storage/nodeSelector (the link is inferred)"


@dataclass
class Denial:
    title: str
    target: Json
    patch: Json  # a merge patch
    evidence: str  # a part of the message that only the right rule gives


def denials(agent: Json) -> list[Denial]:
    """`agent` is AGENT with a UID."""
    daemonset = objects.daemonset("agent", NAMESPACE, nodeSelector=SELECTOR)
    managed = {"app.kubernetes.io/managed-by": "agent-operator"}
    return [
        Denial(
            '2. A nodeSelector that differs from its owner\'s, which says "blue", is denied.',
            objects.owned_by(agent, daemonset),
            {"spec": {"template": {"spec": {"nodeSelector": {"pool": "green"}}}}},
            f"Agent {NAMESPACE}/main",
        ),
        Denial(
            "3. Emptying a ClusterRole that an operator manages is denied.",
            objects.labelled(managed, objects.role("agent")),
            {"rules": []},
            "ClusterRole agent",
        ),
    ]


def stale_statefulset(database: Json) -> Json:
    """`database` is DATABASE with a UID."""
    stale = {"disk": "hdd"}
    workload = objects.workload("StatefulSet", "orders-storage", NAMESPACE, nodeSelector=stale)
    return objects.owned_by(database, workload)


def show_unseen(
    binary: Path, *args: str, env: dict[str, str] | None = None, stdin: str = ""
) -> None:
    print(f"$ holdfast {shlex.join(args)}")
    done = programs.run(binary, *args, env=env, stdin=stdin, check=False)
    print((done.stderr + done.stdout).strip())
    expect(UNSEEN_EVIDENCE in done.stdout, "an inferred link")


def show_why(binary: Path, *args: str, env: dict[str, str] | None = None, stdin: str = "") -> None:
    """Of DATABASE, whose StatefulSet is stale."""
    words = "why", "database/orders", "-n", NAMESPACE, *args
    print(f"\n$ holdfast {shlex.join(words)}")
    done = programs.run(binary, *words, env=env, stdin=stdin, check=False)
    print((done.stderr + done.stdout).strip())
    expect(UNSEEN_EVIDENCE in done.stdout.partition("\n")[0], "the cause in the first line")


def expect(holds: bool, what: str) -> None:
    if not holds:
        raise SystemExit(f"The demo failed: expected {what}.")
