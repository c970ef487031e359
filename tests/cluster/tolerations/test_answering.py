"""Holdfast answers for what it added, and gives it all back."""

import pytest

from harness import objects
from harness.api import ref
from harness.wait import wait_for
from site_of_agents import ADDED, CATCH_ALL, fence, taint, tolerations

WORKER = {"worker": ({}, [])}
LATER = {"later": ({}, [taint("pool")])}
POLICIES = "admissionregistration.k8s.io/v1"


def harm(site):
    return [f for f in site.audit().findings if f["path"].endswith("added-tolerations")]


def test_a_pod_that_is_pending_because_of_an_addition(site):
    site.add_nodes(WORKER)
    site.configure("prompt")
    resources = {"requests": {"cpu": "3"}}
    site.create(containers=[{"name": "c", "image": "example.com/c", "resources": resources}])
    small = objects.node("small", {}, [taint("pool")])
    small["status"]["allocatable"] = small["status"]["allocatable"] | {"cpu": "1"}
    site.api.create(small)
    [finding] = wait_for("the finding", lambda: harm(site))
    assert finding["severity"] == "high"
    assert 'Holdfast added [{"operator":"Exists"}]' in finding["message"]
    assert "small (Pending)" in finding["message"]
    assert site.wait_for_event("small (Pending)")["type"] == "Warning"


def test_a_pod_that_fails_only_where_an_addition_brought_it(site):
    site.add_nodes(WORKER)
    site.create()
    site.add_nodes(LATER)
    site.expect_nodes(["worker", "later"])
    pods = site.pods()
    assert harm(site) == []
    status = {"name": "agent", "image": "a", "imageID": "", "ready": False, "restartCount": 3}
    crashing = [status | {"state": {"waiting": {"reason": "CrashLoopBackOff"}}}]
    for pod in pods.values():
        site.set_ready(pod, False, containerStatuses=crashing)
    assert harm(site) == []
    site.set_ready(pods["worker"], containerStatuses=[])
    [finding] = wait_for("the finding", lambda: harm(site))
    assert "later (CrashLoopBackOff)" in finding["message"]
    assert finding["severity"] == "high"


def test_another_pod_that_is_pending_for_its_host_port(site):
    site.add_nodes(WORKER)
    ports = [{"containerPort": 443, "hostPort": 443}]
    containers = [{"name": "c", "image": "example.com/c", "ports": ports}]
    site.create("internal", containers=containers)
    site.add_nodes({"edge": ({"role": "edge"}, [taint("edge", effect="NoExecute")])})
    wait_for(
        "its port", lambda: site.pods("internal").get("edge", {}).get("spec", {}).get("nodeName")
    )
    assert harm(site) == []
    site.create(
        "public",
        containers=containers,
        nodeSelector={"role": "edge"},
        tolerations=[{"key": "edge", "operator": "Exists"}],
    )
    [finding] = wait_for("the finding", lambda: harm(site))
    assert (finding["name"], finding["severity"]) == ("internal", "high")
    assert "is Pending and needs the same host port 443/TCP" in finding["message"]


def test_a_pod_that_a_policy_refuses_for_an_addition(site):
    site.add_nodes(WORKER)
    pods = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"]}
    policy = ref(POLICIES, "ValidatingAdmissionPolicy", "no-wildcard") | {
        "spec": {
            "matchConstraints": {"resourceRules": [pods | {"operations": ["CREATE"]}]},
            "validations": [
                {
                    "expression": "object.spec.tolerations.all(t, !has(t.key) || t.key != 'pci')",
                    "message": "nobody may tolerate pci",
                },
                {
                    "expression": "object.spec.tolerations.all(t, has(t.key))",
                    "message": "wildcard tolerations are not allowed",
                },
            ],
        }
    }
    binding = ref(POLICIES, "ValidatingAdmissionPolicyBinding", "no-wildcard") | {
        "spec": {"policyName": "no-wildcard", "validationActions": ["Deny"]}
    }
    probe = ref("v1", "Pod", "probe", site.namespace)
    probe["spec"] = objects.pod_spec(site.manifest(tolerations=[CATCH_ALL]))
    try:
        site.api.create(policy)
        site.api.create(binding)
        wait_for("it", lambda: "wildcard" in site.api.create(probe, dry_run=True, check=False).text)
        site.create("guilty", tolerations=[{"key": "pci", "operator": "Exists"}])
        wait_for("its refusal", lambda: "pci" in str(site.api.items("v1", "Event", site.namespace)))
        site.create()
        [finding] = wait_for("the finding", lambda: harm(site))
        assert (finding["name"], finding["severity"]) == ("agent", "high")
        assert "wildcard tolerations are not allowed" in finding["message"]
        site.kubectl("annotate", "daemonset/agent", "holdfast.dev/undo=toleration")
        assert set(site.pods()) == {"worker"}
        assert harm(site) == []
    finally:
        site.api.delete(binding)
        site.api.delete(policy)


def test_undo_asks_where(site):
    done = site.holdfast("undo", check=False)
    assert done.returncode == 2
    assert "--all-namespaces" in done.stderr


@pytest.mark.parametrize("is_installed", [True, False], ids=["installed", "uninstalled"])
def test_undo_takes_out_all_additions_and_nothing_else(site, is_installed):
    site.add_nodes(WORKER)
    own = {"key": "gpu", "operator": "Exists"}
    term = {"matchExpressions": [{"key": "zone", "operator": "DoesNotExist"}]}
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}
    manifests = [
        site.manifest("bare"),
        site.manifest("own", tolerations=[own], affinity={"nodeAffinity": required}),
        site.manifest("whole", tolerations=[CATCH_ALL]),
    ]
    for manifest in manifests:
        site.api.apply(manifest, manager="helm")
    assert fence(site.get("own")) and ADDED in site.get("bare")["metadata"]["annotations"]
    if not is_installed:
        site.release.stop()
        site.release.uninstall()

    said = site.holdfast("undo", "--all-namespaces", "--dry-run").stdout
    assert said.count("would take out") == 2
    assert site.generation("bare") == 1
    assert site.holdfast("undo", "--all-namespaces").stdout.count("took out") == 2
    for manifest in manifests:
        stored = site.api.get(manifest)
        assert tolerations(stored) == tolerations(manifest)
        assert objects.pod_spec(stored).get("affinity") == objects.pod_spec(manifest).get(
            "affinity"
        )
        again = site.api.apply(manifest, manager="helm").json
        assert again["metadata"]["generation"] == stored["metadata"]["generation"]
    changed = site.manifest("own", tolerations=[own | {"key": "other"}])
    site.kubectl("apply", "--server-side", "--field-manager=helm", "-f", "-", stdin=changed)
    assert "No DaemonSet has" in site.holdfast("undo", "-n", site.namespace).stdout
