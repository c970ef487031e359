"""Placement is judged against the owner as it is now, whatever its kind and scope."""

import pytest

from harness import objects
from operators import (
    assert_denied,
    assert_silent,
    assert_warned,
    create_owner,
    owned_daemonset,
    pool,
    set_in_pod_spec,
)

pytestmark = pytest.mark.usefixtures("holdfast")

ROUNDS = 200


def test_a_write_that_follows_its_owner_at_once_is_never_denied(cluster, operator, namespace):
    owner = create_owner(cluster, "Agent", "main", namespace, nodeSelector=pool("0"))
    daemonset = operator.create(owned_daemonset(owner, namespace, pool("0"))).json
    for turn in range(1, ROUNDS + 1):
        selector = pool(str(turn))
        operator.patch(owner, {"spec": {"nodeSelector": selector}})
        # Silent, because a warning could mean that the owner was not read at all.
        assert_silent(operator.patch(daemonset, set_in_pod_spec("nodeSelector", selector)))
    assert cluster.api.get(daemonset)["metadata"]["generation"] == ROUNDS + 1


def test_a_rollout_one_step_behind_its_owner_is_always_denied(cluster, operator, namespace):
    owner = create_owner(cluster, "Agent", "main", namespace, nodeSelector=pool("first"))
    daemonset = operator.create(owned_daemonset(owner, namespace, pool("first"))).json
    operator.patch(owner, {"spec": {"nodeSelector": pool("0")}})
    for turn in range(1, 150):
        stale = pool(str(turn - 1))
        operator.patch(owner, {"spec": {"nodeSelector": pool(str(turn))}})
        answer = operator.patch(daemonset, set_in_pod_spec("nodeSelector", stale), check=False)
        assert_denied(answer, f'"pool" is "{turn - 1}"', f'wants "{turn}"')


def test_a_cluster_scoped_owner_with_an_irregular_plural(cluster, operator, namespace):
    owner = create_owner(cluster, "Fleet", namespace, nodeSelector=pool("a"))
    wrong = owned_daemonset(owner, namespace, pool("b"))
    assert_denied(operator.create(wrong, check=False), f"Fleet {namespace} wants")
    assert_silent(operator.create(owned_daemonset(owner, namespace, pool("a"))))


def test_the_built_in_hostpath_profile(cluster, operator, namespace):
    workload = {"nodeSelector": pool("a")}
    owner = create_owner(cluster, "HostPathProvisioner", namespace, workload=workload)
    name = "hostpath-provisioner-csi"
    wrong = owned_daemonset(owner, namespace, pool("b"), name)
    assert_denied(operator.create(wrong, check=False), f"HostPathProvisioner {namespace} wants")
    assert operator.create(owned_daemonset(owner, namespace, pool("a"), name)).ok


def test_with_no_profile_a_person_is_denied_and_automation_warned(
    cluster, operator, alice, namespace
):
    owner = create_owner(cluster, "Probe", "main", namespace, nodeSelector=pool("a"))
    wrong = owned_daemonset(owner, namespace, pool("b"))
    assert_denied(alice.create(wrong, check=False), f"Probe {namespace}/main")
    assert_warned(operator.create(wrong), f"Probe {namespace}/main", '"pool"')


def test_a_replaced_owner_only_warns(cluster, alice, namespace):
    owner = create_owner(cluster, "Agent", "main", namespace, nodeSelector=pool("a"))
    cluster.api.delete(owner)
    create_owner(cluster, "Agent", "main", namespace, nodeSelector=pool("a"))
    answer = alice.create(owned_daemonset(owner, namespace, pool("b")), dry_run=True)
    assert_warned(answer, f"Agent {namespace}/main")
    assert "tolerations" not in objects.pod_spec(answer.json)


def test_dropping_the_owner_in_the_same_write_hides_nothing(cluster, operator, alice, namespace):
    owner = create_owner(cluster, "Agent", "main", namespace, nodeSelector=pool("a"))
    daemonset = operator.create(owned_daemonset(owner, namespace, pool("a"))).json
    drop = [{"op": "remove", "path": "/metadata/ownerReferences"}]
    patch = drop + set_in_pod_spec("nodeSelector", pool("b"))
    assert_denied(alice.patch(daemonset, patch, check=False), f"Agent {namespace}/main")
