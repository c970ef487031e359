"""The failures that Holdfast exists for: each happens without it, and not with it."""

import pytest

from harness import objects
from harness.api import ref
from harness.wait import wait_for
from operators import (
    assert_denied,
    assert_silent,
    assert_warned,
    create_owner,
    owned_daemonset,
    set_in_pod_spec,
)


@pytest.fixture
def nodes(cluster):
    """Two nodes. Gives the selector for both."""
    labels = {"example.com/test": "eviction"}
    both = [objects.node("tainted", labels), objects.node("plain", labels)]
    for node in both:
        cluster.api.create(node)
    yield labels
    for node in both:
        cluster.api.delete(node)


def nodes_with_a_pod(cluster, daemonset):
    """Waits until every pod that the DaemonSet controller wants has a node."""
    metadata = daemonset["metadata"]

    def placed():
        wanted = cluster.api.get(daemonset)["status"]["desiredNumberScheduled"]
        names = {
            pod["spec"].get("nodeName")
            for pod in cluster.api.items("v1", "Pod", metadata["namespace"])
            if pod["metadata"]["labels"]["app"] == metadata["name"]
        } - {None}
        return names if len(names) == wanted else None

    return wait_for(f"the pods of {metadata['name']}", placed)


def test_evicted_agent(cluster, install, operator, namespace, nodes):
    narrow = {"effect": "NoSchedule", "operator": "Exists"}

    def create(name):
        daemonset = objects.daemonset(name, namespace, nodeSelector=nodes, tolerations=[narrow])
        return operator.create(daemonset).json

    unguarded = create("node-ca-before")
    install()
    guarded = create("node-ca")
    assert objects.pod_spec(guarded)["tolerations"] == [narrow, objects.CATCH_ALL]
    for daemonset in unguarded, guarded:
        assert nodes_with_a_pod(cluster, daemonset) == {"plain", "tainted"}

    taint = {"key": "logging", "value": "true", "effect": "NoExecute"}
    cluster.api.patch(objects.node("tainted", {}), {"spec": {"taints": [taint]}})
    wait_for("the eviction", lambda: nodes_with_a_pod(cluster, unguarded) == {"plain"})
    assert nodes_with_a_pod(cluster, guarded) == {"plain", "tainted"}


def test_stale_placement(cluster, install, operator, alice, namespace):
    worker = {"node-role.kubernetes.io/worker": ""}
    wscan = {"node-role.kubernetes.io/wscan": ""}
    tolerations = [{"key": "scan", "operator": "Exists", "effect": "NoSchedule"}]
    owner = create_owner(
        cluster, "FileIntegrity", "example", namespace, nodeSelector=wscan, tolerations=tolerations
    )

    def aide(name, selector, tolerations=tolerations):
        return owned_daemonset(owner, namespace, selector, name, tolerations=tolerations)

    stale = operator.create(aide("aide-ds-example", worker)).json

    install()
    assert_denied(
        operator.create(aide("aide-example", worker), check=False),
        f"DaemonSet {namespace}/aide-example",
        f"FileIntegrity {namespace}/example",
        "node-role.kubernetes.io/wscan",
    )
    assert_denied(operator.create(aide("aide-example", wscan, []), check=False), "toleration")
    assert_warned(alice.patch(stale, {"metadata": {"labels": {"a": "b"}}}), "nodeSelector")

    # The operator may catch up, and it compares tolerations, so it must get exactly its own.
    mended = operator.patch(stale, set_in_pod_spec("nodeSelector", wscan)).json
    assert objects.pod_spec(mended)["tolerations"] == tolerations
    back = set_in_pod_spec("nodeSelector", worker)
    assert_denied(alice.patch(stale, back, check=False), "edit the FileIntegrity")

    # It narrows these to one node on purpose.
    assert operator.create(aide("aide-ini-example", {"kubernetes.io/hostname": "one"})).ok


def test_emptied_role(cluster, install, automation, alice, namespace):
    operator = automation("hostpath-provisioner-operator")
    marked = {"k8s-app": "hostpath-provisioner"}
    role = objects.labelled(marked, objects.role("hostpath-provisioner"))
    account = ref("v1", "ServiceAccount", "provisioner", namespace)
    binding = objects.labelled(marked, objects.binding(role, account))
    operator.create(role)
    operator.create(binding)
    patch = ("patch", "clusterrole", "hostpath-provisioner", "-p", '{"rules":[]}')

    cluster.kubectl(*patch, user="alice")
    assert not cluster.api.get(role)["rules"]

    install()
    assert_silent(operator.replace(role))
    for user in ("alice", "bob", "admin"):
        refused = cluster.kubectl(*patch, user=user, check=False)
        assert refused.returncode == 1
        assert "ClusterRole hostpath-provisioner" in refused.stderr
        assert "rules" in refused.stderr
    assert cluster.api.get(role)["rules"] == role["rules"]
    assert_denied(alice.patch(binding, {"subjects": []}, check=False), "subjects")
    assert_denied(alice.delete(role, check=False), "ClusterRole hostpath-provisioner")
    assert_denied(automation("pipeline").patch(role, {"rules": []}, check=False), "rules")
    assert_silent(alice.patch(role, {"metadata": {"annotations": {"note": "seen"}}}))

    # Once the operator is uninstalled, its leftovers may go.
    alice.delete(ref("v1", "ServiceAccount", "hostpath-provisioner-operator", namespace))
    assert alice.delete(role).ok
    assert alice.delete(binding).ok
