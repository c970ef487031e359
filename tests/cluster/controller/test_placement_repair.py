"""Stale placement and the evicted agent: drift that makes no request."""

import json
from datetime import datetime

import pytest

import operators
from harness import chart, objects, programs
from harness.api import ref
from harness.wait import wait_for
from world import CATCH_ALL, GRACE_S

OPEN = 'holdfast_findings{rule="placement",result="violation"}'
LOGGING = {"key": "logging", "value": "true", "effect": "NoExecute"}


def move(world, operator, pool):
    return world.api.patch(operator.owner, {"spec": {"nodeSelector": world.pool(pool)}})


def seconds(text):
    return datetime.strptime(text, "%Y-%m-%dT%H:%M:%SZ").timestamp()


def test_stale_placement_is_reported_once_and_nothing_else_is_written(world):
    operator = world.operator()
    world.install()
    version = world.get()["metadata"]["resourceVersion"]
    moved = move(world, operator, "b")
    assert (
        f"DaemonSet {world.namespace}/agent must follow the change of /spec/nodeSelector"
        in moved.warnings[0]
    )

    event = world.wait_for_event("DriftFound")
    assert "[placement] DaemonSet" in event["message"] and '"pool" is "a"' in event["message"]
    changed = max(seconds(entry["time"]) for entry in moved.json["metadata"]["managedFields"])
    assert seconds(event["firstTimestamp"]) - changed >= GRACE_S
    wait_for("the gauge", lambda: world.metric(OPEN) == 1)
    here = f'_by_namespace{{resource_namespace="{world.namespace}",'
    assert world.metric(OPEN.replace("{", here)) == 1
    assert (
        "agent"
        in world.cluster.kubectl("describe", "daemonset", "-n", world.namespace).stdout.partition(
            "DriftFound"
        )[2]
    )
    [plan] = world.audit("--plan", "-n", world.namespace).brief("plan")
    assert "roll its pods with" in plan[0] and "if rules.placement.repair were on" in plan[0]

    world.kill_controller()
    world.release.start_controller()
    world.settle()
    assert (world.reasons(), world.metric(OPEN)) == (["DriftFound"], 1)
    assert world.get()["metadata"]["resourceVersion"] == version
    account = f"--as=system:serviceaccount:{chart.NAMESPACE}:{chart.CONTROLLER}"
    for kind in "daemonsets", "deployments", "clusterroles":
        assert (
            world.cluster.kubectl("auth", "can-i", "patch", kind, "-A", account, check=False).stdout
            == "no\n"
        )

    operator.workload = "follow"
    world.wait_for_event("DriftCleared")
    wait_for("the gauge", lambda: world.metric(OPEN) == 0)


def test_an_edit_that_leaves_placement_alone_draws_no_warning(world):
    operator = world.operator()
    world.install()
    operators.assert_silent(
        world.api.patch(operator.owner, {"spec": {"debug": True}}, dry_run=True)
    )
    operators.assert_warned(
        world.api.patch(operator.owner, {"spec": {"tolerations": []}}, dry_run=True), "must follow"
    )


def test_with_repair_the_daemonset_follows_and_its_pods_move(world):
    world.node("a", "a")
    world.node("b", "b")
    world.node("tainted", "b", [LOGGING])
    world.run_pods()
    operator = world.operator(
        {"nodeSelector": world.pool("a"), "tolerations": [{"key": "x", "operator": "Exists"}]}
    )
    world.install(["placement"])
    wait_for("the first pod", lambda: world.nodes_with_pods("agent") == {"a"})

    move(world, operator, "b")
    wait_for("the pods to move", lambda: world.nodes_with_pods("agent") == {"b"})
    world.api.patch(operator.owner, {"spec": {"tolerations": [LOGGING]}})
    wait_for("the tainted node's pod", lambda: world.nodes_with_pods("agent") == {"b", "tainted"})
    world.wait_for_event("Repaired", count=2)
    assert (world.reasons(), world.generation()) == (["DriftFound", "Repaired"] * 2, 3)


def test_with_no_profile_it_only_reports_and_a_late_crd_is_followed(world):
    world.install(["placement"], extraOwners=[{"group": "late.example.com", "resource": "lates"}])
    crd = objects.crd("late.example.com", "Late", "lates")
    owner = ref("late.example.com/v1", "Late", "main", world.namespace) | {
        "spec": {"nodeSelector": world.pool("a")}
    }
    for name in "first", "second":
        world.cluster.install_crd(crd)
        stored = wait_for(
            "the kind", lambda: (r := world.api.create(owner, check=False)).ok and r.json
        )
        world.api.create(
            operators.owned_daemonset(
                stored, world.namespace, world.pool("a"), name, tolerations=CATCH_ALL
            )
        )
        world.api.patch(stored, {"spec": {"nodeSelector": world.pool("b")}})
        assert (
            "It is not repaired: no profile" in world.wait_for_event("DriftFound", name)["message"]
        )
        world.settle()
        assert world.generation(name) == 1
        world.api.delete(crd)
        world.api.wait_until_gone(crd)


def test_a_list_of_only_exclusions_keeps_repair_out_of_every_other_namespace(world):
    operator = world.operator()
    world.install(["placement"], config={"excludeNamespaces": [f"!{chart.PROBE_NAMESPACE}"]})
    move(world, operator, "b")
    assert "its namespace is excluded" in world.wait_for_event("DriftFound")["message"]
    world.settle()
    assert world.generation() == 1


def test_a_mistyped_state_namespace_is_an_error(binary, cluster):
    done = programs.run(binary, "audit", "--state-namespace=nope", env=cluster.env(), check=False)
    assert (done.returncode, done.stderr) == (2, 'holdfast audit: there is no namespace "nope"\n')


def test_the_gauge_counts_each_unknown_of_an_object(world):
    world.operator()
    world.install(profile={"nodeSelector": "/kind", "tolerations": "/kind"})
    wait_for(
        "the gauge",
        lambda: world.metric('holdfast_findings{rule="placement",result="unknown"}') == 2,
    )


def test_an_owner_that_may_not_be_read_is_unknown_until_it_may(world):
    operator = world.operator(kind="Stranger")
    move(world, operator, "b")
    blind = {"controller": {"readCustomResources": False}}
    world.install(["placement"], **blind)
    wait_for(
        "the gauge",
        lambda: world.metric('holdfast_findings{rule="placement",result="unknown"}') == 1,
    )
    assert world.metric('holdfast_watches_failing{reason="forbidden"}') == 1
    assert world.events() == []
    strangers = [{"group": "plain.example.com", "resource": "strangers"}]
    world.release.upgrade(world.values(["placement"], extraOwners=strangers, **blind))
    world.wait_for_event("DriftFound")


def test_a_healthy_operator_causes_no_event_and_no_write(world):
    operator = world.operator(workload="follow", roles="always", rbac=True)
    world.install(["toleration", "placement", "rbac", "rollout", "upgrade"], restore=True)
    for pool in "bcd":
        move(world, operator, pool)
        wait_for(
            "the operator",
            lambda p=pool: objects.pod_spec(world.get())["nodeSelector"]["pool"] == p,
        )
    world.settle()
    assert world.events() + world.events(world.namespace) == []
    assert "holdfast" not in json.dumps(world.get()["metadata"]["managedFields"])


def test_an_operator_that_reverts_gets_three_repairs_and_then_an_alert(world):
    operator = world.operator(workload="insist")
    world.install(["placement"])
    world.stop_webhook()
    move(world, operator, "b")
    world.wait_for_event("Repaired", count=2)
    world.kill_controller()
    world.release.start_controller()
    world.wait_for_event("RepairGaveUp")
    world.settle()
    assert world.reasons().count("Repaired") == 3
    assert (world.generation(), world.metric("holdfast_repairs_given_up")) == (7, 1)


def test_a_break_glass_edit_stays_until_its_mark_is_removed(world):
    world.operator()
    world.install(["placement"])
    edit = {"spec": {"template": {"spec": {"nodeSelector": {"pool": "urgent"}}}}}
    glass = ("--as=alice", "--as-group=admins", "--as-group=holdfast:break-glass")
    world.cluster.kubectl(
        "patch", "daemonset/agent", "-n", world.namespace, "-p", json.dumps(edit), *glass
    )
    assert "someone broke glass" in world.wait_for_event("DriftFound")["message"]
    world.settle()
    assert world.generation() == 2
    world.cluster.kubectl(
        "annotate",
        "daemonset/agent",
        "-n",
        world.namespace,
        "holdfast.dev/break-glass-",
        user="alice",
    )
    world.wait_for_event("Repaired")


def test_a_break_glass_mark_does_not_outlive_its_edit(world):
    operator = world.operator()
    world.install(["placement"])
    for pool, group, reason in (
        ("urgent", "holdfast:break-glass", "DriftFound"),
        ("a", "admins", "DriftCleared"),
    ):
        edit = json.dumps({"spec": {"template": {"spec": {"nodeSelector": {"pool": pool}}}}})
        writer = ("--as=alice", "--as-group=admins", f"--as-group={group}")
        world.cluster.kubectl(
            "patch", "daemonset/agent", "-n", world.namespace, "-p", edit, *writer
        )
        world.wait_for_event(reason)
    move(world, operator, "b")
    world.wait_for_event("Repaired")
    assert "holdfast.dev/break-glass" in world.get()["metadata"]["annotations"]


def test_a_server_side_apply_meets_no_conflict_after_a_repair_and_a_rollback_works(world):
    manifest = objects.daemonset("agent", world.namespace, tolerations=[LOGGING])
    world.cluster.kubectl("apply", "--server-side", "-f", "-", stdin=manifest)
    world.install(["toleration"])
    world.wait_for_event("Repaired")
    # The webhook gives up the claim within that write, so no kill can come between.
    assert len(world.requests("patch", "daemonsets")) == 1
    # Another tool of that name keeps its own claim, without which it could remove nothing.
    namesake = objects.daemonset("namesake", world.namespace, tolerations=CATCH_ALL)
    applied = world.api.apply(namesake, "holdfast").json
    assert "f:containers" in str(applied["metadata"]["managedFields"])
    world.cluster.kubectl("apply", "--server-side", "-f", "-", stdin=manifest)
    assert world.generation() == 2
    target = ("daemonset/agent", "-n", world.namespace)
    world.cluster.kubectl("annotate", *target, "holdfast.dev/ignore=toleration,rollout")
    world.cluster.kubectl("rollout", "undo", *target)
    assert objects.pod_spec(world.get())["tolerations"] == [LOGGING]


def test_a_fourth_new_change_within_the_hour_waits_and_is_no_fight(world):
    operator = world.operator()
    world.install(["placement"])
    for count, pool in enumerate("bcd", 1):
        move(world, operator, pool)
        world.wait_for_event("Repaired", count=count)
    move(world, operator, "e")
    assert "waits until the first is an hour old" in world.wait_for_event("RepairGaveUp")["message"]


def old_daemonset(world, name):
    narrow = [{"effect": "NoSchedule", "operator": "Exists"}]
    world.api.create(
        objects.daemonset(name, world.namespace, nodeSelector=world.pool("a"), tolerations=narrow)
    )


def test_old_daemonsets_get_the_catch_all_one_rollout_at_a_time(world):
    world.node("tainted", "a", [LOGGING])
    names = ["node-ca", "node-exporter"]
    for name in names:
        old_daemonset(world, name)
    world.install(["toleration"], taints=["*"], config={"rolloutTimeout": "1s"})

    # Nothing marks the new pod ready, so the first rollout never ends.
    wait_for("the alarm", lambda: world.metric("holdfast_rollout_stuck") == 1)
    world.kill_controller()
    world.release.start_controller()
    world.settle()
    wait_for("the queue", lambda: world.metric("holdfast_repairs_queued") == 1)
    first, second = sorted(names, key=world.generation, reverse=True)
    assert (world.generation(first), world.generation(second)) == (2, 1)
    assert world.reasons(first) == ["DriftFound", "Repaired", "RolloutStuck"]

    world.run_pods()
    for name in names:
        wait_for("the tainted node's pod", lambda n=name: world.nodes_with_pods(n) == {"tainted"})
    wait_for("the alarm to end", lambda: world.metric("holdfast_rollout_stuck") == 0)


def test_backfill_keeps_to_the_namespaces_that_opted_in(world):
    old_daemonset(world, "agent")
    world.install(["toleration"], webhooks={"tolerationOptIn": True})
    world.wait_for_event("DriftFound")
    world.settle()
    assert world.generation() == 1
    world.api.patch(
        ref("v1", "Namespace", world.namespace),
        {"metadata": {"labels": {"holdfast.dev/toleration": "enabled"}}},
    )
    world.kill_controller()
    world.release.start_controller()
    world.wait_for_event("Repaired")


@pytest.mark.parametrize("after", ["DriftFound", "the gate", "Repaired"])
def test_a_controller_killed_midway_repairs_exactly_once(world, after):
    operator = world.operator()
    world.install(["placement"])
    move(world, operator, "b")
    if after == "the gate":
        wait_for("the repair to start", lambda: '"repairs"' in world.state())
    else:
        world.wait_for_event(after)
    world.kill_controller()
    world.release.start_controller()
    wait_for("the repair", lambda: objects.pod_spec(world.get())["nodeSelector"]["pool"] == "b")
    world.settle()
    assert (world.generation(), world.reasons().count("DriftFound")) == (2, 1)


def test_an_api_server_restart_and_a_compaction_lose_no_finding(world):
    operator = world.operator()
    world.install(["toleration", "rollout", "upgrade"])
    with world.controller_paused():
        world.cluster.restart()
        move(world, operator, "b")
        latest = world.api.create(ref("v1", "ConfigMap", "later", world.namespace)).json
        world.cluster.compact(int(latest["metadata"]["resourceVersion"]))
        world.cluster.restart()
    world.wait_for_event("DriftFound")
    wait_for("the watches", lambda: world.metric('holdfast_watches_failing{reason="error"}') == 0)
    assert (world.generation(), world.reasons()) == (1, ["DriftFound"])


def test_reports_follow_the_findings_in_both_apis_with_no_polling(world):
    crd = objects.crd("wgpolicyk8s.io", "PolicyReport", "policyreports", version="v1alpha2")
    late_crd = objects.crd("openreports.io", "Report", "reports", version="v1alpha1")
    world.cluster.install_crd(crd)
    operator = world.operator()
    world.install()

    def reports(api_version="wgpolicyk8s.io/v1alpha2", kind="PolicyReport"):
        found = world.api.items(api_version, kind, world.namespace)
        return [report for report in found if report["scope"]["name"] == "agent"]

    def open_reports():
        return reports("openreports.io/v1alpha1", "Report")

    move(world, operator, "b")
    [report] = wait_for("the report", reports)
    assert (report["scope"]["uid"], report["summary"]) == (
        world.get()["metadata"]["uid"],
        {"pass": 0, "fail": 1, "warn": 0, "error": 0, "skip": 0},
    )
    assert [(r["source"], r["policy"], r["result"]) for r in report["results"]] == [
        ("holdfast", "placement", "fail")
    ]

    # Each of these two comes sooner than it would by polling.
    world.cluster.install_crd(late_crd)
    [other] = wait_for("the report in the new API", open_reports, 15)
    assert (other["scope"], other["summary"]) == (report["scope"], report["summary"])
    world.api.delete(report)
    [report] = wait_for("the deleted report", reports, 15)

    world.wait_for_state("/agent\t", "policyReport")
    world.kill_controller()
    world.api.patch(report, {"results": [], "summary": {"fail": 0}})
    world.release.start_controller()
    wait_for("the edit to be undone", lambda: reports()[0]["summary"]["fail"] == 1)
    assert [again["metadata"]["uid"] for again in reports()] == [report["metadata"]["uid"]]
    operator.workload = "follow"
    wait_for("the reports to go", lambda: not reports() and not open_reports())
    world.api.delete(crd)
    world.api.delete(late_crd)
