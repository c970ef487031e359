"""Overrides hold alike at admission, in audits and in repair, and warn mode rehearses."""

from datetime import UTC, datetime, timedelta

import operators
from harness import objects
from harness.api import ref
from harness.server import plain_get
from harness.wait import wait_for


def override(names, rules, **more):
    return {"match": {"names": names}, "rules": rules, **more}


def move_by_hand(world, name):
    pod = {"nodeSelector": world.pool("elsewhere")}
    return world.api.patch(world.get(name), {"spec": {"template": {"spec": pod}}}, check=False)


def test_an_override_alone_switches_repair_on_and_gets_its_rights(world):
    overrides = [
        override(["repaired"], {"placement": {"repair": True}}, reason="A trial"),
        override(["exempt"], {"placement": {"mode": "ignore"}}, until="2999-01-01"),
        override(["reported"], {"placement": {"mode": "ignore"}}, until="2020-01-01"),
        override(["nobody"], {"placement": {"mode": "ignore"}}),
    ]
    world.install(config={"overrides": overrides})
    owners = [world.owned(name) for name in ("repaired", "exempt", "reported")]
    operators.assert_denied(move_by_hand(world, "reported"))
    operators.assert_silent(move_by_hand(world, "exempt"))
    for owner in owners:
        world.move(owner, "b")
    world.wait_for_event("Repaired", "repaired")
    world.settle()
    assert (world.reasons("reported"), world.reasons("exempt")) == (["DriftFound"], [])

    report = world.audit("-n", world.namespace)
    assert report.brief("name", "rule") == [("reported", "placement")]
    exceptions = report.document["exceptions"]
    # Each name is that of a DaemonSet and of its owner, whose bare pods the rule judges too.
    assert [(e["state"], e["objects"]) for e in exceptions] == [
        ("inForce", 2),
        ("inForce", 2),
        ("expired", 2),
        ("unmatched", 0),
    ]
    assert exceptions[0]["message"].endswith("of placement matches 2 objects: A trial")
    assert exceptions[0]["effect"].startswith("sets placement.repair to true for ")
    for kind in "DaemonSet", "Agent":
        assert f"{kind} {world.namespace}/repaired" in exceptions[0]["effect"]


def test_the_controller_follows_the_clock_and_the_labels_of_namespaces(world):
    soon = (datetime.now(UTC) + timedelta(seconds=15)).isoformat(timespec="seconds")
    off = {"placement": {"mode": "ignore"}}
    by_label = {"match": {"namespaceLabels": {"tier": "sandbox"}, "names": ["boxed"]}, "rules": off}
    namespace = ref("v1", "Namespace", world.namespace)
    world.api.patch(namespace, {"metadata": {"labels": {"tier": "sandbox"}}})
    for name in "timed", "boxed":
        world.move(world.owned(name), "b")
    world.install(config={"overrides": [override(["timed"], off, until=soon), by_label]})
    assert world.reasons("boxed") == []
    world.api.patch(namespace, {"metadata": {"labels": {"tier": "production"}}})
    world.wait_for_event("DriftFound", "boxed")
    found_at = world.wait_for_event("DriftFound", "timed")["firstTimestamp"]
    assert datetime.fromisoformat(found_at) >= datetime.fromisoformat(soon)


def test_repair_follows_the_nodes_as_admission_does(world):
    windows = [{"key": "os", "value": "windows", "effect": "NoSchedule"}]
    world.node("plain", "a")
    world.node("windows", "a", windows)
    labels = {"metadata": {"labels": {"kubernetes.io/os": "windows"}}}
    world.api.patch(ref("v1", "Node", f"{world.namespace}-windows"), labels)
    world.install(repair=["toleration"], taints=["spot*", "probe"])
    world.run_pods()
    world.api.create(objects.daemonset("agent", world.namespace, nodeSelector={"pool": "a"}))
    world.node("spot", "a", [{"key": "spot", "effect": "NoSchedule"}])
    world.wait_for_event("Repaired")
    wait_for("a pod on the new node", lambda: world.nodes_with_pods("agent") == {"plain", "spot"})
    assert world.reasons() == ["DriftFound", "Repaired"]


def test_warn_mode_tells_the_writer_the_log_and_the_metrics(world):
    warn = {"placement": {"mode": "warn"}, "toleration": {"mode": "warn"}}
    world.install(
        config={"overrides": [{"match": {"namespaces": [world.namespace]}, "rules": warn}]}
    )
    world.owned()
    moved = move_by_hand(world, "agent")
    operators.assert_warned(moved, '"elsewhere"', '"a"', "(mode enforce would deny this write)")
    created = world.api.create(objects.daemonset("plain", world.namespace))
    operators.assert_warned(created, "(mode enforce would patch this write")

    server = world.release.server
    keys = ("rule", "would", "name", "found", "wanted")
    # The API server asks again when it retries a patch.
    logged = [tuple(line[key] for key in keys) for line in server.logs("rehearsal")]
    assert list(dict.fromkeys(logged)) == [
        ("placement", "deny", "agent", '"elsewhere"', '"a"'),
        ("toleration", "patch", "plain", "absent", '{"operator":"Exists"}'),
    ]
    lines = plain_get(server.metrics_address, "/metrics").text.splitlines()
    assert [line for line in lines if "rehearsals_total{" in line and not line.endswith(" 0")] == [
        'holdfast_admission_rehearsals_total{rule="toleration",would="patch"} 1',
        f'holdfast_admission_rehearsals_total{{rule="placement",would="deny"}} {len(logged) - 1}',
    ]


def test_misplaced_ignore_annotations_are_pointed_out(world):
    ignore = {"annotations": {"holdfast.dev/ignore": "toleration"}}
    world.api.patch(ref("v1", "Namespace", world.namespace), {"metadata": ignore})
    world.install()
    daemonset = objects.daemonset("agent", world.namespace)
    daemonset["spec"]["template"]["metadata"] |= ignore
    answer = world.api.create(daemonset)
    operators.assert_warned(answer, "does nothing on a pod template", "metadata.annotations")
    operators.assert_warned(answer, "does nothing on a namespace", "overrides")
    exceptions = world.audit("-n", world.namespace).document["exceptions"]
    assert [(e["kind"], e["state"]) for e in exceptions] == [
        ("DaemonSet", "misplaced"),
        ("Namespace", "misplaced"),
    ]
