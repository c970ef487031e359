"""Findings and repairs go by what pods and rights really have."""

import pytest

import operators
from harness import objects, stand_in_operator
from harness.api import ref
from harness.wait import wait_for

SETTINGS = {"name": "c", "image": "example.com/a:1", "envFrom": [{"configMapRef": {"name": "env"}}]}
RELABEL = {"metadata": {"labels": {"release": "2"}}}


def set_config(world, value):
    world.api.apply(ref("v1", "ConfigMap", "env", world.namespace) | {"data": {"a": value}})


def running(world, count, without=()):
    def ready():
        pods = world.api.items("v1", "Pod", world.namespace)
        pods = [p for p in pods if p["status"]["phase"] == "Running"]
        return (
            len(pods) == count and not {p["metadata"]["uid"] for p in pods} & set(without) and pods
        )

    return wait_for(f"{count} running pods", ready)


def replace(world, pods):
    for pod in pods:
        world.api.delete(pod | {"apiVersion": "v1", "kind": "Pod"})
    return running(world, 2, [pod["metadata"]["uid"] for pod in pods])


def two_pods(world, kind):
    for name in "ab":
        world.node(name, "a")
    set_config(world, "1")
    owner = operators.create_owner(world.cluster, "Agent", "main", world.namespace)
    made = objects.daemonset("agent", world.namespace, containers=[SETTINGS]) | {"kind": kind}
    made["spec"] |= {"replicas": 2} if kind != "DaemonSet" else {}
    objects.pod_spec(made)["tolerations"] = [objects.CATCH_ALL]
    world.api.create(objects.owned_by(owner, made))
    world.run_pods()
    return running(world, 2)


@pytest.mark.parametrize("kind", ["DaemonSet", "StatefulSet", "Deployment"])
def test_a_finding_counts_the_stale_pods_and_clears_as_they_go(world, kind):
    first, second = two_pods(world, kind)
    set_config(world, "2")
    replace(world, [first])
    [stateless] = world.audit("-n", world.namespace, stateless=True).brief("basis", "message")
    assert stateless[0] == "inferred" and "1 of its 2 pods took values" in stateless[1]
    replace(world, [second])
    assert world.audit("-n", world.namespace, stateless=True).findings == []

    world.install()
    world.wait_for_state(f"{world.namespace}/agent\t", "inputs")
    first, second = running(world, 2)
    world.kill_controller()
    set_config(world, "3")
    replace(world, [first])
    world.release.start_controller()
    assert "after 1 of its 2 pods started" in world.wait_for_event("DriftFound")["message"]
    replace(world, [second])
    world.wait_for_event("DriftCleared")


def test_pods_that_were_deleted_after_a_change_are_not_restarted_again(world):
    pods = two_pods(world, "DaemonSet")
    values = world.values(["rollout"])
    values["config"]["rules"]["rollout"]["gracePeriod"] = "4s"
    world.install(config=values["config"])
    world.wait_for_state(f"{world.namespace}/agent\t", "inputs")
    set_config(world, "2")
    pods = replace(world, pods)
    wait_for("the change to be settled", lambda: "pending" not in world.state())
    world.kill_controller()
    set_config(world, "3")
    replace(world, pods)
    world.api.patch(ref("apps/v1", "DaemonSet", "agent", world.namespace), RELABEL)
    world.release.start_controller()
    for _ in range(4):
        world.settle()
    assert (world.generation(), world.reasons()) == (1, [])


def test_repair_takes_no_last_pod_away_and_one_fix_mends_all(world):
    world.node("a", "a")
    world.run_pods()
    owner = world.owned()
    world.install(["placement"])
    running(world, 1)
    world.api.patch(owner, {"spec": {"nodeSelector": {"pool": "b", "test": None}}})
    said = world.wait_for_event("DriftFound")["message"]
    assert "It is not repaired: with that change its pods could run on no node" in said
    assert world.audit("-n", world.namespace).brief("fix") == [(None,), (None,)]
    world.stop_controller()
    world.node("b", "b")
    (fix,), other = world.audit("-n", world.namespace).brief("fix")
    assert other == (None,) and "nodeSelector/pool" in fix and "nodeSelector/test" in fix
    world.release.start_controller()
    world.wait_for_event("Repaired")
    assert world.generation() == 2


def become_available(world, name):
    def available():
        stand_in_operator.mark_pods_ready(world.api, world.namespace)
        return world.get(name)["status"].get("numberAvailable")

    wait_for("a ready pod", available)


def test_a_stuck_rollout_holds_back_its_own_namespace_alone(world, another_world):
    for pool in "ab":
        world.node(pool, pool)
    world.install(["placement"], config={"mostRollouts": 2})
    second, third = another_world(), another_world()
    for each, name in (world, "stuck"), (world, "behind"), (second, "free"), (third, "beyond"):
        each.pool = world.pool
        owner = each.owned(name)
        # Pods that were down before are not a rollout's doing.
        if name != "behind":
            become_available(each, name)
        each.move(owner, "b")
        event = each.wait_for_event(
            "Repaired" if name in ("stuck", "free") else "RepairWaiting", name
        )
    stuck = f"DaemonSet {world.namespace}/stuck"
    assert f"{stuck} or DaemonSet {second.namespace}/free to finish" in event["message"]
    [(plan,)] = world.audit("-n", world.namespace, "--plan").brief("plan")
    assert plan.endswith(f"but it waits for the rollout of {stuck} to finish")
    second.run_pods()
    third.wait_for_event("Repaired", "beyond")
    assert world.reasons("behind") == ["DriftFound", "RepairWaiting"]


def test_an_operator_is_known_by_its_rights_and_missed_when_they_go(world):
    api, namespace = world.api, world.namespace
    account = api.create(ref("v1", "ServiceAccount", "manager", namespace)).json
    role = objects.role("agents", namespace)
    role["rules"] = [{"apiGroups": ["profiled.example.com"], "resources": ["*"], "verbs": ["*"]}]
    api.create(role)
    api.create(objects.binding(role, account))
    named = {"name": "c", "image": "example.com/op:2", "args": ["--agent=example.com/agent:2"]}
    made = objects.daemonset(
        "agent-operator", namespace, serviceAccountName="manager", containers=[named]
    )
    world.node("a", "a")
    world.run_pods()
    api.create(made | {"kind": "Deployment"})
    world.owned()
    world.install()
    assert f"{namespace}/agent-operator, names" in world.wait_for_event("DriftFound")["message"]

    gitops = "system:serviceaccount:argocd:controller"
    emptied = world.by_hand(role, {"rules": []}, user=gitops)
    operators.assert_warned(emptied, f"Deployment {namespace}/agent-operator would lose the rights")
    assert (
        "Role agents, which has no rules"
        in world.wait_for_event("DriftFound", "agent-operator")["message"]
    )
    assert world.audit("-n", namespace).brief("name", "rule") == [("agent-operator", "rbac")]
    api.replace(role)
    world.wait_for_event("DriftCleared", "agent-operator")


def test_parking_is_warned_of_and_reported_until_it_is_undone(world):
    world.node("a", "a")
    owner = operators.create_owner(world.cluster, "Probe", "main", world.namespace)
    made = objects.daemonset("agent", world.namespace, tolerations=[objects.CATCH_ALL])
    world.api.create(objects.owned_by(owner, made))
    world.install(extraOwners=operators.VALUES["extraOwners"])
    nowhere = {"matchExpressions": [{"key": "parked", "operator": "Exists"}]}
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [nowhere]}}

    def set_affinity(affinity):
        return world.by_hand(made, {"spec": {"template": {"spec": {"affinity": affinity}}}})

    operators.assert_warned(set_affinity({"nodeAffinity": required}), "would be parked")
    assert "is parked" in world.wait_for_event("DriftFound")["message"]
    assert world.audit("-n", world.namespace).brief("rule", "severity") == [("placement", "high")]
    operators.assert_silent(set_affinity(None))
    world.wait_for_event("DriftCleared")
