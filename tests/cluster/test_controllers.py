"""Kubernetes' own controllers finish their work on guarded objects."""

import pytest

from harness import objects
from harness.api import ref
from harness.wait import wait_for
from operators import MANAGED, assert_denied, create_owner, owned_daemonset, pool

pytestmark = pytest.mark.usefixtures("holdfast")


def create_dependents(operator, alice, owner, namespace, role):
    """A drifted DaemonSet, and a role and binding that a person may not delete."""
    account = ref("v1", "ServiceAccount", "agent", namespace)
    guarded = [objects.owned_by(owner, obj) for obj in (role, objects.binding(role, account))]
    for obj in guarded:
        operator.create(obj)
        assert_denied(alice.delete(obj, check=False))
    daemonset = operator.create(owned_daemonset(owner, namespace, pool("a"))).json
    operator.patch(owner, {"spec": {"nodeSelector": pool("b")}})
    return [daemonset, *guarded]


@pytest.mark.parametrize("propagation", ["Background", "Foreground"])
@pytest.mark.parametrize("kind", ["Agent", "Fleet"])
def test_deleting_the_owner_takes_its_dependents(
    cluster, operator, alice, namespace, kind, propagation
):
    scope = namespace if kind == "Agent" else None
    owner = create_owner(cluster, kind, namespace, scope, nodeSelector=pool("a"))
    dependents = create_dependents(
        operator, alice, owner, namespace, objects.role(namespace, scope)
    )
    alice.delete(owner, propagation)
    for obj in [owner, *dependents]:
        cluster.api.wait_until_gone(obj)


def test_orphaning_releases_the_dependents(cluster, operator, alice, namespace):
    owner = create_owner(cluster, "Agent", "main", namespace, nodeSelector=pool("a"))
    dependents = create_dependents(
        operator, alice, owner, namespace, objects.role("agent", namespace)
    )
    alice.delete(owner, "Orphan")
    cluster.api.wait_until_gone(owner)
    for obj in dependents:
        assert "ownerReferences" not in cluster.api.get(obj)["metadata"]


def test_deleting_the_namespace_finishes(cluster, operator, alice, namespace):
    owner = create_owner(cluster, "Agent", "main", namespace, nodeSelector=pool("a"))
    create_dependents(operator, alice, owner, namespace, objects.role("agent", namespace))
    # With no owner, only the namespace controller can remove this one.
    unowned = operator.create(objects.labelled(MANAGED, objects.role("unowned", namespace))).json
    assert_denied(alice.delete(unowned, check=False))
    alice.delete(ref("v1", "Namespace", namespace))
    cluster.api.wait_until_gone(ref("v1", "Namespace", namespace))


def test_aggregation_fills_a_guarded_role(cluster, operator, alice, namespace):
    member = {"example.com/aggregate-to": namespace}
    whole = objects.labelled(MANAGED, ref(objects.RBAC, "ClusterRole", f"{namespace}-whole"))
    operator.create(
        whole | {"aggregationRule": {"clusterRoleSelectors": [{"matchLabels": member}]}}
    )
    part = alice.create(objects.labelled(member, objects.role(f"{namespace}-part"))).json
    wait_for("aggregation", lambda: cluster.api.get(whole)["rules"] == part["rules"])
    assert_denied(alice.patch(whole, {"aggregationRule": None}, check=False), "aggregationRule")
