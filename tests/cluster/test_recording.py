"""scripts/record on a running operator, and scripts/score on what that wrote."""

import json

from harness import ROOT, objects, programs, stand_in_operator
from harness.api import ref

GROUP = "recorded.example.com"


def test_an_operator_is_recorded_and_scored(cluster, namespace, operator, binary, tmp_path):
    crd = objects.crd(GROUP, "Agent", "agents")
    selector = {"type": "object", "additionalProperties": {"type": "string"}}
    spec = {"type": "object", "properties": {"nodeSelector": selector}}
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"] = {"spec": spec}
    cluster.install_crd(crd)
    identity = f"{GROUP}/v1", "Agent", "main", namespace
    owner = cluster.api.create(ref(*identity) | {"spec": {"nodeSelector": {"pool": "none"}}}).json
    unowned = ref("v1", "Secret", "word", namespace) | {"data": {"word": "aGlkZGVu"}}
    follower = stand_in_operator.Operator(
        operator, owner, "agent", namespace, [unowned], workload="follow"
    )
    out = tmp_path / "agent.json"
    with stand_in_operator.repeating(follower.reconcile):
        flags = "--quiet=1", "--manager=stand-in-operator"
        programs.run(ROOT / "scripts/record", cluster.directory, out, "a test", *identity, *flags)
    cluster.api.delete(follower.daemonset())

    first, *steps = json.loads(out.read_text())["steps"]
    assert [obj["kind"] for obj in first["objects"]] == ["DaemonSet", "Secret"]
    assert "aGlkZGVu" not in out.read_text()
    assert [(step["edit"]["action"], step["followed"]) for step in steps] == [
        (action, ["DaemonSet/agent"]) for action in ("set", "change", "put back", "set")
    ]
    total = programs.run(ROOT / "scripts/score", binary, out).stdout.splitlines()[-1]
    assert total.split() == ["all", "3/3", "4/4", "0/0", "0/0", "5/5", "5/5", "0/0"]
