"""The chart in a cluster: its pods, its rights and its values."""

import re

import pytest

from harness import chart, objects, programs
from harness.api import ref
from harness.server import plain_get
from harness.wait import wait_for
from operators import (
    MANAGED,
    VALUES,
    assert_denied,
    assert_warned,
    create_owner,
    owned_daemonset,
    pool,
)

SERVER_USER = f"system:serviceaccount:{chart.NAMESPACE}:{chart.NAME}"


def injected(api, namespace):
    created = api.create(objects.daemonset("trial", namespace), dry_run=True).json
    return objects.CATCH_ALL in objects.pod_spec(created).get("tolerations", [])


@pytest.mark.parametrize("name", [chart.NAME, chart.CONTROLLER])
def test_its_pods_pass_restricted_pod_security_and_match_the_service(cluster, install, name):
    release = install()
    template = release.get("apps/v1", "Deployment", name)["spec"]["template"]
    pod = ref("v1", "Pod", "trial", chart.NAMESPACE) | {"spec": template["spec"]}
    assert cluster.api.create(pod, dry_run=True).warnings == []

    service = release.get("v1", "Service", name)["spec"]
    assert service["selector"].items() <= template["metadata"]["labels"].items()
    (container,) = template["spec"]["containers"]
    ports = {port["name"]: port["containerPort"] for port in container["ports"]}
    assert {port["targetPort"] for port in service["ports"]} == ports.keys()
    if name == chart.NAME:
        assert release.server.address == f"{service['clusterIP']}:{ports['https']}"
    for probe in (container["readinessProbe"]["httpGet"], container["livenessProbe"]["httpGet"]):
        assert plain_get(f"{service['clusterIP']}:{ports[probe['port']]}", probe["path"]).ok

    del container["securityContext"]
    assert "violates PodSecurity" in cluster.api.create(pod, dry_run=True, check=False).text


def test_the_api_server_accepts_the_network_policy_and_the_dashboard(install):
    peers = [{"ipBlock": {"cidr": "10.0.0.0/8"}}]
    values = {
        "networkPolicy": {"enabled": True, "webhookFrom": peers},
        "monitoring": {"dashboard": {"enabled": True}},
    }
    release = install(values, start=False)
    policy = release.get("networking.k8s.io/v1", "NetworkPolicy")["spec"]
    assert {rule["ports"][0]["port"]: rule.get("from") for rule in policy["ingress"]} == {
        8443: peers,
        8080: None,
    }
    assert policy["egress"] == [{}]
    dashboard = release.get("v1", "ConfigMap", "holdfast-dashboard")
    assert dashboard["metadata"]["labels"]["grafana_dashboard"] == "1"


def test_the_server_can_only_read_and_reads_no_secret_but_its_own(cluster, install):
    install(VALUES)
    review = {
        "apiVersion": "authorization.k8s.io/v1",
        "kind": "SelfSubjectRulesReview",
        "spec": {"namespace": chart.NAMESPACE},
    }
    path = "/apis/authorization.k8s.io/v1/selfsubjectrulesreviews"

    def rules_once_view_is_aggregated():
        answer = cluster.api.request(
            "POST", path, review, headers={"Impersonate-User": SERVER_USER}
        )
        rules = answer.json["status"]["resourceRules"]
        return rules if any("daemonsets" in rule["resources"] for rule in rules) else None

    for rule in wait_for("the view role", rules_once_view_is_aggregated):
        if all(name.startswith("selfsubject") for name in rule["resources"]):
            continue  # Every user has these.
        assert set(rule["verbs"]) <= {"get", "list", "watch"}, rule
        assert "*" not in rule["apiGroups"], rule
        assert "secrets" not in rule["resources"] or rule["resourceNames"] == ["holdfast-tls"], rule
        assert "*" not in rule["resources"] or rule["apiGroups"] == ["global.example.com"], rule


def test_an_unreadable_owner_warns_with_the_value_that_cures_it(cluster, install, alice, namespace):
    release = install()
    owner = create_owner(cluster, "Stranger", "main", namespace, nodeSelector=pool("a"))
    wrong = owned_daemonset(owner, namespace, pool("b"))
    assert_warned(
        alice.create(wrong, dry_run=True), "extraOwners", "plain.example.com", "strangers"
    )

    release.upgrade({"extraOwners": [{"group": "plain.example.com", "resource": "strangers"}]})
    wait_for("the new right", lambda: not alice.create(wrong, dry_run=True, check=False).ok)
    assert_denied(alice.create(wrong, dry_run=True, check=False), f"Stranger {namespace}/main")


def test_the_dry_run_in_the_notes_prints_what_they_say(cluster, install):
    install()
    notes = cluster.helm("get", "notes", chart.NAME, "--namespace", chart.NAMESPACE).stdout
    command = re.search(r"^kubectl create .*?^END$", notes, re.M | re.S)[0]
    done = programs.run("sh", "-c", command, env=cluster.env("alice"))
    assert (done.stdout, done.stderr) == ('[{"operator":"Exists"}]', "")
    assert f"the catch-all: {done.stdout}" in notes


def test_excluded_namespaces(cluster, install, alice):
    names = ["skipped", "vendor-a", "vendor-kept"]
    for name in names:
        cluster.api.create(ref("v1", "Namespace", name))
    install({"config": {"excludeNamespaces": ["skipped", "vendor-*", "!vendor-kept"]}})
    candidates = [*names, chart.NAMESPACE, "kube-system"]
    assert [name for name in candidates if injected(alice, name)] == ["vendor-kept", "kube-system"]


def test_opting_in_limits_injection_but_not_validation(cluster, install, alice, namespace):
    install({"webhooks": {"tolerationOptIn": True}})
    assert not injected(alice, namespace)
    role = alice.create(objects.labelled(MANAGED, objects.role("agent", namespace))).json
    assert_denied(alice.delete(role, check=False))
    cluster.kubectl("label", "namespace", namespace, "holdfast.dev/toleration=enabled")
    wait_for("the label to count", lambda: injected(alice, namespace))


def test_warn_mode_reaches_the_server_through_an_upgrade(install, alice, namespace):
    release = install()
    role = alice.create(objects.labelled(MANAGED, objects.role("agent", namespace))).json
    assert_denied(alice.delete(role, check=False))
    release.upgrade({"config": {"rules": {"rbac": {"mode": "warn"}}}})
    release.stop()
    release.start()
    assert_warned(alice.delete(role), f"Role {namespace}/agent")


def test_by_default_writes_pass_while_it_is_down(install, alice, namespace):
    install().stop()
    assert not injected(alice, namespace)


def test_fail_policy_refuses_writes_but_locks_nobody_out(cluster, install, alice, namespace):
    release = install({"webhooks": {"failurePolicy": "Fail"}})
    owner = create_owner(cluster, "Agent", "main", namespace)
    role = alice.create(objects.owned_by(owner, objects.role("agent", namespace))).json
    release.stop()

    refused = alice.create(objects.daemonset("agent", namespace), check=False)
    assert "failed calling webhook" in refused.text
    for name in ("kube-system", chart.NAMESPACE):
        assert alice.create(objects.daemonset("agent", name), dry_run=True).ok
    alice.delete(owner)
    cluster.api.wait_until_gone(role)

    own_role = ref(objects.RBAC, "ClusterRole", chart.NAME)
    assert alice.patch(own_role, {"rules": []}, dry_run=True).ok
    release.uninstall()
    assert not cluster.api.exists(own_role)
    daemonset = objects.daemonset("agent", namespace)
    wait_for("the webhooks to go", lambda: alice.create(daemonset, check=False).ok)
