"""Which Nodes in files `check` takes for the cluster."""

import json

import pytest

from harness import commands, objects
from harness.api import ref

AGENT = objects.daemonset("agent", "app")
STUB = objects.labelled({"example.com/special": ""}, ref("v1", "Node", "worker-7"))


def check(binary, *documents):
    [finding] = commands.report(binary, "check", "-", stdin=json.dumps(documents)).findings
    return finding


def test_a_whole_node_is_the_cluster(binary):
    assert check(binary, objects.node("worker", {}), AGENT)["severity"] == "low"


@pytest.mark.parametrize("effect", [None, "NoSchedule", "NoExecute"])
def test_a_stub_is_not_and_yet_its_taint_counts(binary, effect):
    taints = [{"key": "special", "effect": effect}] if effect else []
    finding = check(binary, STUB | {"spec": {"taints": taints}}, AGENT)
    assert finding["severity"] == "medium"
    assert ("lacks the catch-all" in finding["message"]) == (effect is None)


@pytest.mark.parametrize("timed_first", [False, True])
def test_every_node_counts_among_many_taint_keys(binary, timed_first):
    """A long list is tried by key, and still the first toleration that matches decides."""
    nodes = [
        objects.node(f"node-{number}", {}, [{"key": f"key-{number}", "effect": "NoExecute"}])
        for number in range(700)
    ]
    own = [{"key": f"key-{number}", "operator": "Exists"} for number in range(20)]
    timed = {"key": "key-3", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 5}
    own.insert(0 if timed_first else len(own), timed)
    finding = check(binary, *nodes, objects.daemonset("agent", "app", tolerations=own))
    assert finding["nodes"]["lacking"]["count"] == 680 + timed_first
