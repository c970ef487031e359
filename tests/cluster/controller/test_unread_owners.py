"""With default values the controller reads operators' resources, and says so where it may not."""

import shutil

import pytest
import yaml

import operators
from harness import chart, objects
from harness.api import ref
from harness.wait import wait_for

UNKNOWNS = 'holdfast_findings{rule="placement",result="unknown"}'


def stale_deployment(world, owner, name):
    made = objects.workload("Deployment", name, world.namespace, nodeSelector=world.pool("a"))
    return world.api.create(objects.owned_by(owner, made)).json


def may(cluster, account, verb, resource):
    user = f"--as=system:serviceaccount:{chart.NAMESPACE}:{account}"
    return cluster.kubectl("auth", "can-i", verb, resource, "-A", user, check=False).returncode == 0


@pytest.fixture
def installed(world, tmp_path):
    with chart.installed(world.cluster, world.binary, tmp_path / "release") as world.release:
        yield world


def test_drift_is_found_by_list_and_watch_and_a_later_kind_is_a_blind_spot(installed):
    world = installed
    cluster, api, namespace = world.cluster, world.api, world.namespace
    wanted = {"nodeSelector": world.pool("b")}
    known = operators.create_owner(cluster, "Stranger", "main", namespace, **wanted)
    stale_deployment(world, known, "known")
    cluster.install_crd(objects.crd("later.example.com", "Newcomer", "newcomers"))
    owner = ref("later.example.com/v1", "Newcomer", "main", namespace) | {"spec": wanted}
    later = wait_for("the kind", lambda: (r := api.create(owner, check=False)).ok and r.json)
    for number in range(3):
        stale_deployment(world, later, f"later-{number}")

    assert f"Stranger {namespace}/main" in world.wait_for_event("DriftFound", "known")["message"]
    event = world.wait_for_event("OwnerUnreadable", "newcomers.later.example.com")
    assert event["type"] == "Warning"
    assert "upgrade or sync the release" in event["message"]
    assert "{group: later.example.com, resource: newcomers}" in event["message"]
    assert (world.metric(UNKNOWNS), world.metric("holdfast_unreadable_owners")) == (3, 3)
    assert len([e for e in cluster.audit_log() if is_new_event(e, "default")]) == 1
    resource = "strangers.plain.example.com"
    assert not may(cluster, chart.CONTROLLER, "get", resource)
    assert not any(may(cluster, chart.NAME, verb, resource) for verb in ("get", "list", "watch"))

    # Drift that goes while the controller is away is looked at again, with a live read.
    world.wait_for_state(f"/{namespace}/known\t", "reported")
    world.stop_controller()
    api.patch(known, {"spec": {"nodeSelector": world.pool("a")}})
    world.release.upgrade()
    wait_for("the right", lambda: may(cluster, chart.CONTROLLER, "list", "newcomers"))
    world.release.start_controller()
    world.wait_for_event("DriftCleared", "known")
    assert (world.requests("get", "strangers"), len(world.requests("list", "strangers"))) == ([], 1)
    wait_for("the later kind", lambda: [e for e in cluster.audit_log() if watches_newcomers(e)])
    wait_for("no unknown", lambda: world.metric(UNKNOWNS) == 0)
    assert world.metric("holdfast_unreadable_owners") == 0


def is_new_event(entry, namespace):
    target = entry.get("objectRef", {})
    return (target.get("resource"), target.get("namespace")) == ("events", namespace)


def watches_newcomers(entry):
    resource = entry.get("objectRef", {}).get("resource")
    return (entry["verb"], resource, entry["responseStatus"]["code"]) == ("watch", "newcomers", 200)


def test_values_reused_from_a_chart_without_the_switch_turn_it_on(cluster, tmp_path):
    older = shutil.copytree(chart.CHART, tmp_path / "older")
    values = yaml.safe_load((older / "values.yaml").read_text())
    values["controller"].pop("readCustomResources", None)
    (older / "values.yaml").write_text(yaml.safe_dump(values))
    flags = ("--namespace", chart.NAMESPACE, "--create-namespace")

    def groups():
        role = cluster.api.get(ref(objects.RBAC, "ClusterRole", f"{chart.NAME}-audit"))
        return {group for rule in role["rules"] for group in rule["apiGroups"]}

    cluster.helm("install", chart.NAME, older, *flags)
    try:
        upgrade = ("upgrade", chart.NAME, chart.CHART, "--reuse-values", *flags)
        cluster.helm(*upgrade)
        assert "plain.example.com" in groups()
        cluster.helm(*upgrade, "--set=controller.readCustomResources=false")
        assert "plain.example.com" not in groups()
    finally:
        cluster.helm("uninstall", chart.NAME, *flags[:2])
