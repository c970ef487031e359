"""The controller takes over from a release: it starts on what that one stored, in a cluster where
a few things have changed meanwhile. tests/released/record.py says how each object came about."""

import base64
import json
import ssl
import time
from contextlib import ExitStack
from itertools import count

import pytest

from harness import chart, control_plane, objects, released
from harness.api import ref
from harness.server import plain_get
from harness.wait import wait_for
from world import CATCH_ALL, World

NAMESPACE = "shop"
LONG_AGO_S = 7200
# The times of these records are set back, so that only the field under test explains what follows.
OLD = {"apps/DaemonSet/shop/fought", "rbac.authorization.k8s.io/Role/shop/forgotten", "rollout"}
UNTOUCHED = ["steady", "rolled", "waiting", "fought", "drifted", "narrow", "emptied", "deleted"]
EMPTIED = {
    "ClusterRole/agent": "rules",
    "ClusterRoleBinding/agent": "subjects",
    "ClusterRole/aggregated": "aggregationRule",
}
REMOVED = ["Role/agent", "RoleBinding/agent"]
LINKED = "Database/linked"


def moved_in_time(key, record, shift_s):
    shift_s -= LONG_AGO_S if key in OLD else 0
    lists = {f: [t + shift_s for t in record[f]] for f in ("repairs", "nudges") if f in record}
    return record | lists | {f: record[f] + shift_s for f in ("deleted", "since") if f in record}


class Takeover(World):
    def load(self, folder):
        self.names, install = released.read(folder, "names"), released.read(folder, "install")
        self.secrets = released.read(folder, "secrets")
        self.stored = {
            f"{obj['kind']}/{obj['metadata']['name']}": obj
            for obj in released.read(folder, "objects")
        }
        for crd in install["crds"]:
            self.cluster.install_crd(crd)
        # It would act on a part of the objects.
        self.cluster.freeze("kube-controller-manager")
        for obj in self.stored.values():
            self.cluster.restore(obj)
        self.cluster.restart("kube-controller-manager")
        self.release = self._install(install["values"])

        state, shift_s = released.read(folder, "state"), int(time.time()) - install["recordedAt"]
        for shard in state:
            shard["data"]["records"] = "".join(
                f"{key}\t{json.dumps(moved_in_time(key, record, shift_s), separators=(',', ':'))}\n"
                for key, record in released.records([shard]).items()
            )
        self.loaded = released.records(state)
        for obj in [*state, *self.secrets]:
            for owner in obj["metadata"]["ownerReferences"]:
                home = chart.NAMESPACE if owner["kind"] == "ConfigMap" else None
                present = self.api.get(ref(owner["apiVersion"], owner["kind"], owner["name"], home))
                owner["uid"] = present["metadata"]["uid"]
            self.cluster.restore(obj)

    def change_meanwhile(self):
        for name in "waiting", "rotated", "restarted":
            self.add_old_pod(name)
        for title, field in EMPTIED.items():
            self.by_hand(self.stored[title], {field: None})
        for title in REMOVED:
            self.api.delete(self.stored[title])
        self.by_hand(self.stored["Role/nudged"], {"rules": []})
        self.api.patch(self.stored["Secret/rotated"], {"stringData": {"word": "new"}})
        self.api.patch(self.stored["Agent/mended"], {"spec": {"nodeSelector": {"pool": "new"}}})
        if LINKED in self.stored:
            self.api.patch(self.stored[LINKED], {"spec": {"server": None, "processor": None}})
        self.set_in_template("thrice", {"spec": {"nodeSelector": {"pool": "wrong"}}})

        # After this, managedFields says that the ConfigMap changed after the rollout, and only
        # `pending` says that the key in use changed before.
        rolling = {"spec": {"updateStrategy": {"type": "RollingUpdate"}}}
        self.api.patch(self.stored["DaemonSet/restarted"], rolling)
        rolled = self.set_in_template("restarted", {"metadata": {"annotations": {"again": "1"}}})
        settings, values = self.stored["ConfigMap/restarted"], map(str, count())

        def last_write(obj):
            return max(entry["time"] for entry in obj["metadata"]["managedFields"])

        wait_for(
            "a later second",
            lambda: (
                last_write(self.api.patch(settings, {"data": {"unused": next(values)}}).json)
                > last_write(rolled)
            ),
        )

    def set_in_template(self, name, patch):
        return self.api.patch(self.stored[f"DaemonSet/{name}"], {"spec": {"template": patch}}).json

    def now(self, title):
        return self.api.get(self.stored[title])

    def open_the_gate(self):
        self.wait_for_event("RolloutStuck", "stuck")
        self.run_pods()


@pytest.fixture(scope="module", params=released.FOLDERS, ids=lambda folder: folder.name)
def world(request, kubernetes_programs, binary, tmp_path_factory):
    directory = tmp_path_factory.mktemp("takeover")
    with control_plane.running(directory / "cluster") as cluster, ExitStack() as stack:

        def install(values):
            return stack.enter_context(chart.deployed(cluster, binary, directory, values))

        made = Takeover(cluster, NAMESPACE, binary, stack, install)
        made.load(request.param)
        made.change_meanwhile()
        made.release.start()
        made.settle()
        # The tests share this world, and the first of them to need repairs opens the gate.
        made.behind_the_gate = {name: made.generation(name) for name in ("rotated", "mended")}
        yield made


def test_the_rollout_that_was_under_way_holds_the_gate_until_it_ends(world):
    assert world.behind_the_gate == {
        name: world.stored[f"DaemonSet/{name}"]["metadata"]["generation"]
        for name in world.behind_the_gate
    }
    world.open_the_gate()
    for name in world.behind_the_gate:
        world.wait_for_event("Repaired", name)


def test_baselines_restore(world):
    for title in [*EMPTIED, *REMOVED]:
        kind, name = title.split("/")
        world.wait_for_event("Repaired", name, kind)
        was, now = world.stored[title], world.now(title)
        for field in "rules", "aggregationRule", "subjects", "roleRef":
            assert now.get(field) == was.get(field), title
        for field in "labels", "ownerReferences":
            assert now["metadata"].get(field) == was["metadata"].get(field), title


def test_a_secrets_digest_tells_that_it_has_changed(world):
    message = world.wait_for_event("DriftFound", "rotated")["message"]
    assert "Secret/rotated changed" in message and "ConfigMap/" not in message


def test_a_pending_change_is_in_the_rollout_that_followed_it(world):
    world.wait_for_event("DriftCleared", "restarted")
    assert world.reasons("restarted") == ["DriftCleared"]


def test_a_policy_report_goes_with_its_finding(world):
    def reported():
        reports = world.api.items("wgpolicyk8s.io/v1alpha2", "PolicyReport", NAMESPACE)
        return {report["scope"]["name"] for report in reports}

    wait_for("one to go", lambda: reported() & {"restarted", "waiting"} == {"waiting"})


def test_repairs_count_and_the_last_is_known_again(world):
    assert "was undone" in world.wait_for_event("RepairGaveUp", "thrice")["message"]
    assert world.reasons("thrice") == ["DriftFound", "RepairGaveUp"]
    wait_for("`fought` too", lambda: world.metric("holdfast_repairs_given_up") == 2)


def test_nudges_count(world):
    # It may not restore this one, and that comes after any nudge.
    world.wait_for_event("RepairFailed", "nudged")
    assert "OperatorNudged" not in world.reasons("nudged")


def test_a_deletion_is_forgotten_by_its_stored_time(world):
    world.wait_for_event("DriftCleared", "forgotten")
    wait_for("its record to go", lambda: "/forgotten\t" not in world.state())
    assert "/deleted\t" in world.state()


def test_a_spent_break_glass_mark_holds_no_repair(world):
    world.open_the_gate()
    world.wait_for_event("Repaired", "mended")


def has_learned_links(folder):
    return any(
        "links" in each for each in released.records(released.read(folder, "state")).values()
    )


@pytest.mark.parametrize(
    "world",
    [folder for folder in released.FOLDERS if has_learned_links(folder)],
    indirect=True,
    scope="module",
    ids=lambda folder: folder.name,
)
def test_learned_links_tell_that_a_value_was_removed(world):
    found = world.audit().brief("name", "rule", "basis")
    assert sorted(finding for finding in found if finding[0].startswith("linked")) == [
        ("linked-flows", "rollout", "learned"),
        ("linked-server", "placement", "learned"),
        ("linked-server", "rollout", "learned"),
    ]
    for name in "linked-server", "linked-flows":
        assert "no longer has" in world.wait_for_event("DriftFound", name)["message"]
    of_the_kind = "holdfast.dev/Links/example.com/Database"
    assert world.record(of_the_kind)["links"] == world.loaded[of_the_kind]["links"]


def test_an_owners_lag_moves_from_its_workload_to_the_owner(world):
    world.wait_for_event("DriftCleared", "lagging", "DaemonSet")
    assert ("progress", "Probe", "lagging") in world.audit().brief("rule", "kind", "name")


def test_nothing_else_is_announced_again_or_rolled_or_forgotten(world):
    world.open_the_gate()
    world.wait_for_event("Repaired", "rotated")
    world.settle()
    assert {name: world.reasons(name) for name in UNTOUCHED} == {name: [] for name in UNTOUCHED}
    assert not world.api.exists(ref(objects.RBAC, "Role", "deleted", NAMESPACE))
    for title, was in world.stored.items():
        if was["apiVersion"] == "apps/v1" and was["metadata"]["name"] in UNTOUCHED:
            assert world.now(title)["spec"]["template"] == was["spec"]["template"], title

    records = released.records(world.api.items("v1", "ConfigMap", chart.NAMESPACE))
    for key, record in world.loaded.items():
        # A list of times may lose those that no longer count, and a report may be written anew.
        if key.rpartition("/")[2] in UNTOUCHED and key not in OLD:
            said = {f: value for f, value in record.items() if value and f != "policyReport"}
            now = {field: records[key].get(field) for field in said}
            # The present build notes more about a change.
            if "changed" in said:
                now["changed"] = {part: now["changed"].get(part) for part in said["changed"]}
            assert now == said, key
    assert world.metric("holdfast_state_failing") == 0


def test_the_secrets_are_kept_and_the_certificate_is_served(world):
    data = {secret["metadata"]["name"]: secret["data"] for secret in world.secrets}
    assert {name: world.release.get("v1", "Secret", name)["data"] for name in data} == data
    assert set(world.release.bundles()) == {base64.b64decode(data["holdfast-ca"]["ca.crt"])}
    connection = world.release.server.connect()
    connection.connect()
    presented = connection.sock.getpeercert(binary_form=True)
    connection.close()
    stored = base64.b64decode(data["holdfast-tls"]["tls.crt"]).decode()
    assert presented == ssl.PEM_cert_to_DER_cert(stored)
    assert world.metric("holdfast_certificate_errors_total") == 0


def test_the_controllers_metrics_and_routes(world):
    address = world.release.controller.wait_for_log("started")["metrics"]
    text = plain_get(address, "/metrics").text
    assert released.missing_metrics(world.names["controllerMetrics"], text) == []
    for _, path in map(str.split, world.names["routes"]["metrics-listen"]):
        assert plain_get(address, path).ok, path


def test_the_metrics_of_a_server_in_a_cluster(world):
    text = plain_get(world.release.server.metrics_address, "/metrics").text
    wanted = world.names["serverMetrics"] | world.names.get("serverMetricsInACluster", {})
    assert released.missing_metrics(wanted, text) == []


def test_event_reasons(world):
    world.wait_for_event("Repaired", "agent")
    world.wait_for_event("RepairFailed", "nudged")
    world.open_the_gate()
    events = world.api.request("GET", "/api/v1/events?fieldSelector=source%3Dholdfast").json
    assert set(world.names["eventReasons"]) <= {event["reason"] for event in events["items"]}


def test_audit_reads_the_state_and_its_output_has_the_keys(world):
    taint = {"key": "a", "effect": "NoSchedule"}
    for pool in "none", "other":
        world.api.create(objects.node(pool, {"pool": pool}, [taint]))
    report = world.audit("--plan")
    assert set(world.names["jsonKeys"]["audit"]) - released.key_paths(report.document) == set()
    [waiting] = [finding for finding in report.findings if finding["name"] == "waiting"]
    assert "ConfigMap/waiting, Secret/waiting changed" in waiting["message"]
    for pool in "none", "other":
        world.api.delete(ref("v1", "Node", pool))


def written_by_holdfast(world):
    """The annotations and labels on what the controller writes anew."""
    world.open_the_gate()
    world.wait_for_event("Repaired", "rotated")
    world.wait_for_event("OperatorNudged", "agent")
    for name in "holdfast-tls", "holdfast-digest-key":
        world.api.delete(ref("v1", "Secret", name, chart.NAMESPACE))
    world.kill_controller()
    world.release.start_controller()
    world.settle()
    workloads = world.api.items("apps/v1", "DaemonSet", NAMESPACE)
    own = [
        o for kind in ("Secret", "ConfigMap") for o in world.api.items("v1", kind, chart.NAMESPACE)
    ]
    return {
        key
        for obj in [*workloads, *own, world.get("rotated")["spec"]["template"]]
        for field in ("annotations", "labels")
        for key in obj["metadata"].get(field, {})
    }


def obeyed_by_holdfast(world):
    """The annotations and labels that users set, where each is seen to have its effect."""
    api = world.api
    api.create(ref("v1", "ConfigMap", "probe", NAMESPACE))
    volumes = [{"name": name, "configMap": {"name": name}} for name in ("probe", "steady")]
    made = objects.daemonset("probe", NAMESPACE, tolerations=CATCH_ALL, volumes=volumes)
    made["spec"]["template"]["spec"]["nodeSelector"] = {"pool": "none"}
    notes = {"holdfast.dev/rollout": "true", "holdfast.dev/rollout-exclude": "steady"}
    api.create(made | {"metadata": made["metadata"] | {"annotations": notes}})
    key = f"apps/DaemonSet/{NAMESPACE}/probe"
    record = wait_for("its inputs", lambda: world.record(key).get("inputs"))

    exempt = objects.daemonset("exempt", NAMESPACE)
    exempt["metadata"]["annotations"] = {"holdfast.dev/ignore": "toleration"}
    guarded = api.get(ref(objects.RBAC, "Role", "probe", chart.PROBE_NAMESPACE))
    flags = ("--as=alice", "--as-group=admins", "--as-group=holdfast:break-glass", "-oyaml")
    edit = (
        "patch",
        "role/probe",
        "-n",
        chart.PROBE_NAMESPACE,
        '-p={"rules":[]}',
        "--dry-run=server",
    )
    until = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 600))
    unlock = {"metadata": {"annotations": {"holdfast.dev/unlock": f"{until} a test"}}}
    is_locked = not api.patch(guarded, {"rules": []}, dry_run=True, check=False).ok
    is_guarded = not api.delete(guarded, dry_run=True, check=False).ok
    added = api.create(objects.daemonset("added", NAMESPACE, nodeSelector={"pool": "none"})).json
    undone = api.patch(
        added, {"metadata": {"annotations": {"holdfast.dev/undo": "toleration"}}}
    ).json
    opt_in = ("--namespace=guard", "--set=webhooks.tolerationOptIn=true")
    found = {
        "holdfast.dev/rollout": "ConfigMap/probe" in record,
        "holdfast.dev/rollout-exclude": "ConfigMap/steady" not in record,
        "holdfast.dev/ignore": "tolerations" not in api.create(exempt, dry_run=True).text,
        "holdfast.dev/managed-by": is_guarded,
        "holdfast.dev/break-glass": "holdfast.dev/break-glass:"
        in world.cluster.kubectl(*edit, *flags).stdout,
        "holdfast.dev/toleration": "key: holdfast.dev/toleration\n"
        in world.cluster.helm("template", chart.CHART, *opt_in).stdout,
        "holdfast.dev/undo": "tolerations" in objects.pod_spec(added)
        and "tolerations" not in objects.pod_spec(undone),
    }
    api.patch(guarded, unlock)
    found["holdfast.dev/unlock"] = (
        is_locked and api.patch(guarded, {"rules": []}, dry_run=True, check=False).ok
    )
    if LINKED in world.stored:
        was_reported = ("linked-server",) in world.audit().brief("name")
        dismissal = {"metadata": {"annotations": {"holdfast.dev/ignore-links": "/spec/server/*"}}}
        api.patch(world.stored[LINKED], dismissal)
        is_reported = ("linked-server",) in world.audit().brief("name")
        found["holdfast.dev/ignore-links"] = was_reported and not is_reported
    notes = added["metadata"]["annotations"] | undone["metadata"]["annotations"]
    return found | {key: True for key in notes if key.endswith("-tolerations")}


def test_annotations_and_labels(world):
    """Last, since it has the controller replace two of its Secrets."""
    found = dict.fromkeys(written_by_holdfast(world), True) | obeyed_by_holdfast(world)
    names = world.names["annotations"] + world.names["labels"]
    assert [name for name in names if not found.get(name)] == []
