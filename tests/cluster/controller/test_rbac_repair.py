"""The emptied role: it is emptied while the webhook is down, and comes back."""

import json
import threading

import pytest

from harness import chart, objects
from harness.api import ref
from harness.wait import wait_for
from world import RECORD

ADMIN = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}]


def start(world, roles="once", **options):
    operator = world.operator(rbac=True, roles=roles)
    world.install(**{"repair": ["rbac"]} | options)
    for kind in "ClusterRole/", "ClusterRoleBinding/":
        world.wait_for_state(f"{kind}/{world.namespace}\t", "baseline")
    return operator, *operator.rbac


def wait_until_back(world, obj, field):
    def back():
        stored = world.api.request("GET", world.api.path(obj), check=False)
        return stored.ok and stored.json.get(field) == obj[field]

    wait_for(f"{field} to come back", back)


def test_a_nudge_is_enough_for_an_operator_that_listens(world):
    _, role, binding = start(world, roles="on touch")
    world.stop_webhook()
    for obj, field in (role, "rules"), (binding, "subjects"):
        world.by_hand(obj, {field: []})
        wait_until_back(world, obj, field)
        world.wait_for_event("DriftCleared", world.namespace, obj["kind"])
        assert world.reasons(world.namespace, obj["kind"]) == [
            "DriftFound",
            "OperatorNudged",
            "DriftCleared",
        ]
    assert world.generation() == 1


def test_the_nudge_is_not_skipped_because_the_workloads_are_slow_to_list(world, tmp_path):
    role, _ = world.operator(rbac=True).rbac
    tripwire, flows = world.run_behind_tripwire(tmp_path), threading.Event()
    world.wait_for_state(f"ClusterRole//{world.namespace}\t", "baseline")
    world.stop_controller()
    world.by_hand(role, {"rules": []})

    tripwire.before_answer = lambda path: "/daemonsets?" in path and flows.wait()
    config = world.values(["rbac"])["config"]
    config["rules"]["rbac"]["gracePeriod"] = "0s"
    try:
        world.start_behind(tripwire, config)
        found = 'holdfast_findings{rule="rbac",result="violation"}'
        wait_for("the finding", lambda: world.metric(found) == 1)
    finally:
        flows.set()
    world.wait_for_event("Repaired", world.namespace)
    assert world.reasons(world.namespace)[:3] == ["DriftFound", "OperatorNudged", "Repaired"]


def test_the_baseline_survives_a_restart_and_a_forged_record_grants_nothing(world):
    _, role, binding = start(world, restore=True)
    world.stop_webhook()
    world.kill_controller()
    forged = {"annotations": {RECORD: json.dumps(role | {"rules": ADMIN})}}
    world.by_hand(role, {"rules": [], "metadata": forged})
    world.by_hand(binding, {"subjects": []})
    world.release.start_controller()
    for obj, field in (role, "rules"), (binding, "subjects"):
        wait_until_back(world, obj, field)
        world.wait_for_event("Repaired", world.namespace, obj["kind"])
        assert world.reasons(world.namespace, obj["kind"])[:3] == [
            "DriftFound",
            "OperatorNudged",
            "Repaired",
        ]
    world.settle()
    world.settle()
    assert world.api.get(role)["rules"] == role["rules"]


def test_an_operators_own_change_becomes_the_baseline(world):
    operator, role, _ = start(world, restore=True)
    changed = role | {"rules": [{"apiGroups": [""], "resources": ["secrets"], "verbs": ["get"]}]}
    operator.rbac, operator.roles = [changed], "always"
    world.wait_for_state(f"ClusterRole//{world.namespace}\t", "secrets")
    operator.roles, rounds = "once", operator.rounds
    wait_for("the operator's last round", lambda: operator.rounds > rounds + 1)
    assert world.events(world.namespace) == []
    world.stop_webhook()
    world.by_hand(role, {"rules": ADMIN})
    world.wait_for_event("Repaired", world.namespace)
    assert world.api.get(role)["rules"] == changed["rules"]


@pytest.mark.parametrize("which", [0, 1])
def test_a_deleted_object_that_the_operator_still_wants_is_made_again(world, which):
    operator, *_ = start(world, restore=True)
    obj = operator.rbac[which]
    world.stop_webhook()
    world.kill_controller()
    world.api.delete(obj)
    [plan] = [f["plan"] for f in world.audit("--plan").findings if f["name"] == world.namespace]
    assert plan == "nudge its operator, then make it again from the baseline"
    world.release.start_controller()
    wait_until_back(world, obj, ["rules", "subjects"][which])
    assert world.api.get(obj)["metadata"]["labels"] == obj["metadata"]["labels"]


def test_a_binding_that_was_emptied_before_holdfast_came_is_not_kept_empty(world):
    _, binding = world.operator(rbac=True).rbac
    world.by_hand(binding, {"subjects": []})
    world.install(["rbac"], restore=True)
    world.stop_webhook()
    world.by_hand(binding, {"subjects": binding["subjects"]})
    for _ in range(3):
        world.settle()
    assert world.api.get(binding)["subjects"] == binding["subjects"]


def test_rights_gained_through_aggregation_are_taken_back(world):
    _, role, _ = start(world, restore=True)
    world.stop_webhook()
    selector = {"matchLabels": {"rbac.authorization.k8s.io/aggregate-to-admin": "true"}}
    world.by_hand(role, {"aggregationRule": {"clusterRoleSelectors": [selector]}})
    wait_for("aggregation", lambda: world.api.get(role)["rules"] != role["rules"])
    world.wait_for_event("Repaired", world.namespace)
    wait_until_back(world, role, "rules")
    assert "aggregationRule" not in world.api.get(role)


def test_what_an_uninstalled_operator_leaves_stays_deleted(world):
    writer = f"system:serviceaccount:{world.namespace}:operator"
    _, role, _ = start(world, restore=True, profile={"writers": [writer]})
    world.api.delete(ref("v1", "ServiceAccount", "operator", world.namespace))
    world.api.delete(role)
    world.settle()
    assert (world.api.exists(role), world.events(world.namespace)) == (False, [])
    wait_for("its baseline to go", lambda: f"ClusterRole//{world.namespace}\t" not in world.state())


def test_without_the_chart_value_it_may_not_restore_and_says_so(world):
    _, role, _ = start(world)
    world.stop_webhook()
    world.by_hand(role, {"rules": []})
    assert "repair.restoreNames" in world.wait_for_event("RepairFailed", world.namespace)["message"]
    [finding] = [f for f in world.audit("--plan").findings if f["name"] == world.namespace]
    assert finding["plan"].startswith("nudge its operator, then restore the baseline with")


def test_break_glass_is_reported_and_not_undone_until_someone_says_so(world):
    _, role, binding = start(world, restore=True)
    glass = ("--as=alice", "--as-group=admins", "--as-group=holdfast:break-glass")
    world.cluster.kubectl(
        "annotate", "clusterrolebinding", world.namespace, "holdfast.dev/break-glass=alice"
    )
    world.wait_for_state("ClusterRoleBinding/", "breakGlass")
    assert (
        "repair may"
        not in world.cluster.kubectl("delete", "clusterrolebinding", world.namespace, *glass).stderr
    )
    assert (
        "repair may make it again"
        in world.cluster.kubectl(
            "delete", "clusterrole", world.namespace, "--dry-run=server", *glass
        ).stderr
    )
    world.cluster.kubectl("patch", "clusterrole", world.namespace, "-p", '{"rules": []}', *glass)
    assert (
        "someone broke glass"
        in world.wait_for_event("DriftFound", world.namespace, "ClusterRole")["message"]
    )
    world.settle()
    world.settle()
    assert (world.reasons(world.namespace), world.api.exists(binding)) == (
        ["DriftFound"] * 2,
        False,
    )
    world.cluster.kubectl(
        "annotate", "clusterrole", world.namespace, "holdfast.dev/break-glass-", user="alice"
    )
    wait_until_back(world, role, "rules")


def test_state_of_a_later_format_is_left_alone(world):
    start(world)
    world.kill_controller()
    shard = ref("v1", "ConfigMap", "holdfast-state-07", chart.NAMESPACE) | {"data": {"future": "x"}}
    shard["metadata"] |= {"annotations": {"holdfast.dev/state-format": "2"}}
    stored = world.api.apply(objects.labelled({"holdfast.dev/state": "true"}, shard)).json
    world.release.start_controller()
    assert (
        'state-format "2"' in world.release.controller.wait_for_log("cannot use the state")["cause"]
    )
    assert (world.metric("holdfast_state_failing"), world.api.get(shard)) == (1, stored)
