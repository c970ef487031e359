"""The missed rollout and the half upgrade."""

import base64
import hashlib
import json

import pytest

import operators
from harness import objects
from harness.api import ref
from harness.wait import wait_for
from world import CATCH_ALL

MARK = "holdfast.dev/rollout-digest"
OPT_IN = {"holdfast.dev/rollout": "true"}
OLD, NEW = "example.com:5000/agent:1", "example.com:5000/agent:2"


def config_map(world, name="settings", **data):
    return world.api.apply(ref("v1", "ConfigMap", name, world.namespace) | {"data": data}).json


def mounting(name="settings", **source):
    return {"volumes": [{"name": "v", "configMap": {"name": name, **source}}]}


def deployment(world, name, annotations=None, replicas=0, spec=None, **pod):
    made = objects.daemonset(name, world.namespace, **pod) | {"kind": "Deployment"}
    made["metadata"]["annotations"] = annotations
    made["spec"] |= {"replicas": replicas, **(spec or {})}
    return made


def revisions(world, app, kind="ControllerRevision"):
    return sum(
        item["metadata"]["labels"]["app"] == app
        for item in world.api.items("apps/v1", kind, world.namespace)
    )


def recorded(world, name="agent"):
    world.add_old_pod(name)
    world.wait_for_state(f"{world.namespace}/{name}\t", "inputs")


def test_a_change_of_the_keys_in_use_gives_exactly_one_revision(world):
    config_map(world, used="1", unused="1")
    config_map(world, "more", key="1")
    container = {"name": "c", "image": OLD, "envFrom": [{"configMapRef": {"name": "more"}}]}
    world.operator(
        pod=mounting(items=[{"key": "used", "path": "p"}]) | {"containers": [container]},
        workload="follow",
    )
    world.install(["rollout"])
    recorded(world)
    labelled = config_map(world, used="1", unused="2")
    world.api.patch(labelled, {"metadata": {"labels": {"a": "b"}}})
    world.settle()
    assert (world.generation(), world.events()) == (1, [])

    config_map(world, used="2", unused="2")
    config_map(world, "more", key="2")
    message = world.wait_for_event("RolloutStarted")["message"]
    assert "ConfigMap/settings, ConfigMap/more changed" in message
    world.wait_for_event("Repaired")
    # Meanwhile the operator has written its own template back ten times a second.
    world.settle()
    assert (world.generation(), revisions(world, "agent")) == (2, 2)
    assert world.reasons() == ["DriftFound", "RolloutStarted", "Repaired"]


def test_carrying_the_mark_does_not_let_a_catch_all_start_a_rollout(world):
    config_map(world, a="1")
    daemonset = objects.daemonset("agent", world.namespace, **mounting())
    daemonset["metadata"]["annotations"] = OPT_IN
    world.api.create(daemonset)
    world.install(["rollout"])
    recorded(world)
    config_map(world, a="2")
    world.wait_for_event("Repaired")
    replaced = world.api.replace(daemonset).json
    assert replaced["metadata"]["generation"] == 2
    assert MARK in replaced["spec"]["template"]["metadata"]["annotations"]


def test_restarts_roll_nothing_and_a_change_during_downtime_rolls_once(world):
    config_map(world, a="1")
    made = deployment(world, "web", OPT_IN, **mounting())
    world.api.create(made)
    world.install(["rollout"])
    recorded(world, "web")
    world.release.stop()
    world.release.upgrade(world.values(["rollout"], logLevel="debug"))
    world.release.start()
    world.settle()
    assert revisions(world, "web", "ReplicaSet") == 1

    world.kill_controller()
    config_map(world, a="2")
    world.release.start_controller()
    world.wait_for_event("Repaired", "web")
    world.kill_controller()
    world.api.replace(made)  # A GitOps tool writes its manifest back.
    world.release.start_controller()
    world.settle()
    assert revisions(world, "web", "ReplicaSet") == 2


def test_a_recreate_deployment_whose_pods_are_slow_to_stop_is_rolled_once(world):
    world.node("a", "a")
    config_map(world, a="1")
    pod = mounting() | {"nodeSelector": world.pool("a"), "terminationGracePeriodSeconds": 600}
    world.api.create(deployment(world, "web", OPT_IN, 1, {"strategy": {"type": "Recreate"}}, **pod))
    world.install(["rollout"])
    wait_for("its pod", lambda: world.nodes_with_pods("web") == {"a"})
    recorded(world, "web")
    config_map(world, a="2")
    world.wait_for_event("Repaired", "web")
    for _ in range(3):
        world.settle()
    assert world.reasons("web") == ["DriftFound", "RolloutStarted", "Repaired"]


@pytest.mark.parametrize("rolled_last", [True, False])
def test_a_workload_that_has_rolled_since_is_up_to_date(world, rolled_last):
    config_map(world, a="1")
    world.operator(pod=mounting())
    world.install(["rollout"])
    recorded(world)
    world.kill_controller()
    config_map(world, a="2")
    world.cluster.kubectl("rollout", "restart", "daemonset/agent", "-n", world.namespace)
    world.wait_for_restart("agent")
    if not rolled_last:
        rolled = max(entry["time"] for entry in world.get()["metadata"]["managedFields"])
        values = iter(range(3, 10_000))
        wait_for(
            "a later second",
            lambda: (
                config_map(world, a=str(next(values)))["metadata"]["managedFields"][0]["time"]
                > rolled
            ),
        )
    world.release.start_controller()
    world.settle()
    world.settle()
    # Nobody saw what the restarted pod has, so the later change is reported and not repaired.
    assert (world.generation(), world.reasons()) == (2, [] if rolled_last else ["DriftFound"])


def test_every_way_to_use_an_input_and_every_way_to_be_left_alone(world):
    def env(source):
        return [{"name": "c", "image": OLD, **source}]

    key = {"name": "settings", "key": "a"}
    rolled = {
        "projected": {
            "volumes": [
                {"name": "v", "projected": {"sources": [{"configMap": {"name": "settings"}}]}}
            ]
        },
        "env": {"containers": env({"env": [{"name": "A", "valueFrom": {"configMapKeyRef": key}}]})},
        "init": {"initContainers": env({"envFrom": [{"configMapRef": {"name": "settings"}}]})},
        "optional": mounting("later", optional=True),
    }
    config_map(world, a="1")
    doomed = config_map(world, "doomed", a="1")
    for name, pod in rolled.items():
        world.api.create(deployment(world, name, OPT_IN, **pod))
    world.api.create(deployment(world, "plain", **mounting()))
    world.api.create(
        deployment(
            world,
            "reloads",
            OPT_IN | {"holdfast.dev/rollout-exclude": "configmap/set*"},
            **mounting(),
        )
    )
    world.api.create(deployment(world, "required", OPT_IN, **mounting("doomed")))
    paused = world.api.create(deployment(world, "paused", OPT_IN, **mounting())).json
    manual = objects.daemonset("manual", world.namespace, tolerations=CATCH_ALL, **mounting())
    manual["metadata"]["annotations"], manual["spec"]["updateStrategy"] = (
        OPT_IN,
        {"type": "OnDelete"},
    )
    world.api.create(manual)
    world.install(["rollout"])
    for name in [*rolled, "required", "paused", "manual"]:
        recorded(world, name)

    world.api.patch(paused, {"spec": {"paused": True}})
    config_map(world, a="2")
    config_map(world, "later", a="1")
    world.api.delete(doomed)
    for name in rolled:
        world.wait_for_event("Repaired", name)
    assert "it is paused" in world.wait_for_event("DriftFound", "paused")["message"]
    assert "only on delete" in world.wait_for_event("DriftFound", "manual")["message"]
    world.settle()
    left = ["plain", "reloads", "required", "paused"]
    assert [revisions(world, name, "ReplicaSet") for name in [*rolled, *left]] == [2] * 4 + [1] * 4
    assert world.generation("manual") == 1
    found = world.audit("-n", world.namespace).brief("name", "result")
    assert found == [("manual", "violation"), ("paused", "violation"), ("required", "unknown")]


@pytest.mark.parametrize("listed", [True, False])
def test_secrets_count_only_in_listed_namespaces_and_never_show(world, listed):
    def store(value):
        world.api.apply(
            ref("v1", "Secret", "login", world.namespace) | {"data": {"password": encoded(value)}}
        )

    def encoded(value):
        return base64.b64encode(value.encode()).decode()

    store("hunter-one")
    config_map(world, a="1")
    pod = mounting()
    pod["volumes"] += [{"name": "s", "secret": {"secretName": "login"}}]
    world.operator(pod=pod)
    world.install(
        ["rollout"],
        config={"secretNamespaces": [world.namespace] if listed else []},
        logLevel="debug",
    )
    recorded(world)
    if listed:
        # Losing the key must not look like a change to every Secret.
        key = f"apps/DaemonSet/{world.namespace}/agent"
        before = world.record(key)["inputs"]
        world.kill_controller()
        world.api.delete(ref("v1", "Secret", "holdfast-digest-key", "holdfast-system"))
        world.release.start_controller()
        wait_for("a digest with the new key", lambda: world.record(key)["inputs"] != before)
        world.settle()
        assert (world.generation(), world.events()) == (1, [])
    store("hunter-two")
    if listed:
        world.wait_for_event("Repaired")
    world.settle()
    world.settle()
    assert world.generation() == (2 if listed else 1)
    shown = (
        world.state()
        + world.release.controller.log_text
        + json.dumps([world.events(), world.get()])
    )
    assert ("Secret/login" in shown) == listed
    for value in "hunter-one", "hunter-two":
        unkeyed = hashlib.sha256(f'password="{encoded(value)}"\n\n\n'.encode()).hexdigest()[:32]
        assert not any(text in shown for text in (value, encoded(value), unkeyed))


def test_a_mapped_field_is_guarded_and_repaired(world):
    fields = {
        "images": {"agent": "/spec/image"},
        "resources": {"*": "/spec/resources"},
        "priorityClassName": "/spec/priority",
    }
    container = {
        "name": "agent",
        "image": OLD,
        "resources": {"limits": {"cpu": "500m", "memory": "1Gi"}},
    }
    spec = {
        "tolerations": CATCH_ALL,
        "image": OLD,
        "resources": {"limits": {"cpu": 0.5, "memory": "1024Mi"}},
    }
    operator = world.operator(spec, pod={"containers": [container]})
    web = world.api.create(
        objects.owned_by(operator.owner, deployment(world, "web", containers=[container]))
    ).json
    world.install(["rollout"], profile={"fields": fields})
    assert world.events() == []
    edit = [{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": NEW}]
    for workload in world.get(), web:
        operators.assert_warned(
            world.api.patch(workload, edit, dry_run=True),
            "make the change in /spec/image of the Agent",
        )

    world.api.patch(operator.owner, {"spec": {"image": NEW, "priority": "high"}})
    for name, kind in ("agent", "DaemonSet"), ("web", "Deployment"):
        world.wait_for_event("Repaired", name)
        pod = objects.pod_spec(world.get(name, kind))
        assert (pod["containers"][0]["image"], pod["priorityClassName"]) == (NEW, "high")
    assert world.generation() == 2


def test_an_owner_whose_observed_generation_lags_is_reported(world):
    operator = world.operator()
    world.install(["rollout"], config={"ownerLag": "2s"})
    # This kind has no status subresource, so each write raises the generation.
    world.api.patch(operator.owner, {"status": {"observedGeneration": 2}})
    world.api.patch(operator.owner, {"spec": {"debug": True}})

    def reasons():
        events = world.events("main")
        return [e["reason"] for e in events if "observedGeneration is 2" in e["message"]]

    wait_for("the lag", lambda: reasons() == ["DriftFound"])
    world.api.patch(operator.owner, {"status": {"observedGeneration": 4}})
    wait_for("its end", lambda: "DriftCleared" in reasons())
    assert world.generation() == 1


def operator_deployment(world, image):
    container = {
        "name": "operator",
        "image": "example.com/operator:1",
        "env": [{"name": "OPERAND_IMAGE", "value": image}],
    }
    made = deployment(
        world, "agent-operator", replicas=1, containers=[container], nodeSelector=world.pool("a")
    )
    return objects.labelled({"olm.owner": "agent.v1"}, made)


def half_upgrade(world, **options):
    world.node("a", "a")
    sidecar = {"name": "proxy", "image": "example.com/proxy:1"}
    operator = world.operator(
        {"tolerations": CATCH_ALL, "nodeSelector": world.pool("none")},
        pod={"containers": [sidecar, {"name": "agent", "image": OLD}]},
    )
    world.api.create(operator_deployment(world, OLD))
    world.install(["upgrade"], **options)
    world.api.replace(operator_deployment(world, NEW))
    world.settle()
    assert world.events() == [], "the operator's own rollout has not finished"
    world.run_pods()
    message = world.wait_for_event("DriftFound")["message"]
    assert (
        f'container agent runs "{OLD}"' in message and f'names "{NEW}" in OPERAND_IMAGE' in message
    )
    world.wait_for_event("OperatorNudged")
    return operator


def test_a_half_upgrade_is_found_by_olms_conventions_and_only_nudged(world):
    operator = half_upgrade(world)
    assert world.audit("-n", world.namespace).brief("rule", "path") == [
        ("upgrade", "/spec/template/spec/containers/1/image")
    ]
    world.settle()
    assert (
        world.generation(),
        "holdfast.dev/nudged" in world.get()["metadata"]["annotations"],
    ) == (1, True)
    operator.pod["containers"][1]["image"], operator.workload = NEW, "follow"
    world.wait_for_event("DriftCleared")


def test_a_half_upgrade_gets_its_image_where_the_profile_allows(world):
    half_upgrade(world, profile={"upgrade": {"operators": ["agent-operator"], "setImage": True}})
    world.wait_for_event("Repaired")
    assert [c["image"] for c in objects.pod_spec(world.get())["containers"]] == [
        "example.com/proxy:1",
        NEW,
    ]
