"""The three decisions, and the objects that they are about."""

from dataclasses import dataclass

import yaml

from harness import ROOT, Json, objects
from harness.api import ref

NAMESPACE = "demo"
NODE_AGENT_FILE = "examples/node-agent.yaml"
NODE_AGENT: Json = yaml.safe_load((ROOT / NODE_AGENT_FILE).read_text())
VALUES: Json = yaml.safe_load((ROOT / "examples/values.yaml").read_text())

CRD = objects.crd("example.com", "Agent", "agents")
SELECTOR = {"kubernetes.io/os": "linux", "pool": "blue"}
AGENT = ref("example.com/v1", "Agent", "main", NAMESPACE) | {"spec": {"nodeSelector": SELECTOR}}

INJECTION_TITLE = "1. A DaemonSet that a NoExecute taint would evict gets a catch-all toleration."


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


def expect(holds: bool, what: str) -> None:
    if not holds:
        raise SystemExit(f"The demo failed: expected {what}.")
