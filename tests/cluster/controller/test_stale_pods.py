"""A changed ConfigMap is a finding only where pods stay stale, and for as long as they do."""

import pytest

from harness import objects, stand_in_operator
from harness.api import ref
from harness.wait import wait_for
from world import CATCH_ALL

MOUNT = {"volumeMounts": [{"name": "v", "mountPath": "/etc/rules"}]}
MAIN = {"name": "main", "image": "example.com/main:1"}
COPYING = MAIN | {"envFrom": [{"configMapRef": {"name": "rules"}}]}


def set_rules(world, value):
    world.api.apply(ref("v1", "ConfigMap", "rules", world.namespace) | {"data": {"a": value}})


def follow(world, name, containers, annotations=None, **pod):
    if containers != [COPYING]:
        pod["volumes"] = [{"name": "v", "configMap": {"name": "rules"}}]
    made = objects.daemonset(
        name, world.namespace, containers=containers, tolerations=CATCH_ALL, **pod
    )
    made["metadata"]["annotations"] = {"holdfast.dev/rollout": "true", **(annotations or {})}
    return world.api.create(made).json


def test_what_a_reloader_watches_is_in_order_and_other_mounts_are_medium(world):
    sidecar = {"name": "sidecar", "image": "quay.io/a/prometheus-config-reloader:v1"}
    shapes = {
        "watched": ([MAIN | MOUNT, sidecar | MOUNT],),
        "annotated": ([MAIN | MOUNT], {"reloader.stakater.com/auto": "true"}),
        "mounted": ([MAIN | MOUNT, sidecar],),
        "copied": ([COPYING],),
    }
    set_rules(world, "1")
    for name, shape in shapes.items():
        follow(world, name, *shape, nodeSelector=world.pool("none"))
        world.add_old_pod(name)
    world.install()
    for name in "annotated", "mounted", "copied":
        world.wait_for_state(f"{world.namespace}/{name}\t", "inputs")
    set_rules(world, "2")
    world.wait_for_event("DriftFound", "mounted")
    world.settle()
    assert (world.reasons("watched"), world.reasons("annotated")) == ([], [])
    found = world.audit("-n", world.namespace).brief("name", "severity")
    assert sorted(found) == [("copied", "high"), ("mounted", "medium")]


@pytest.mark.parametrize("repairs", [False, True])
def test_a_rollout_that_is_reverted_clears_nothing(world, repairs):
    def pods():
        found = world.api.items("v1", "Pod", world.namespace)
        return {pod["metadata"]["name"] for pod in found}

    def run_all():
        stand_in_operator.mark_pods_ready(world.api, world.namespace)
        return world.get()["status"].get("numberAvailable") == 5

    def revert():
        world.api.patch(made, [{"op": "remove", "path": "/spec/template/metadata/annotations"}])

    for number in range(5):
        world.node(str(number), "a")
    set_rules(world, "1")
    made = follow(world, "agent", [COPYING], nodeSelector=world.pool("a"))
    wait_for("five pods", run_all)
    first = pods()
    world.install(["rollout"] if repairs else [])
    world.wait_for_state(f"{world.namespace}/agent\t", "inputs")
    set_rules(world, "2")
    world.wait_for_event("DriftFound")
    if not repairs:
        world.cluster.kubectl("rollout", "restart", "daemonset/agent", "-n", world.namespace)
    # The new pod is not ready, so the rollout goes no further.
    wait_for("one new pod", lambda: len(pods() & first) == 4 and len(pods()) == 5)
    world.settle()
    if repairs:
        # The webhook would keep the mark, and the annotation rules out a second repair.
        world.stop_webhook()
        world.api.patch(made, {"metadata": {"annotations": {"holdfast.dev/break-glass": "test"}}})
    revert()
    assert "4 of its 5 pods" in world.wait_for_event("DriftFound", count=2)["message"]
    assert not {"DriftCleared", "Repaired"} & set(world.reasons())

    for name in pods() & first:
        world.api.delete(ref("v1", "Pod", name, world.namespace))
    world.wait_for_event("Repaired" if repairs else "DriftCleared")
