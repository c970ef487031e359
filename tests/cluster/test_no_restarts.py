"""Nobody's pods restart unasked: only a change that the writer made moves the generation."""

import pytest

from harness import objects
from harness.api import ref
from operators import assert_warned, create_owner, owned_daemonset, pool, set_in_pod_spec


@pytest.fixture(scope="module")
def elders(cluster):
    """The namespace of DaemonSets that are older than Holdfast."""
    cluster.api.create(ref("v1", "Namespace", "elders"))
    for name in ("labelled", "updated"):
        cluster.api.create(objects.daemonset(name, "elders"))
    for style in ("false", "true"):
        manifest = objects.daemonset(f"applied-{style}", "elders")
        cluster.kubectl("apply", f"--server-side={style}", "-f", "-", stdin=manifest)
    return "elders"


@pytest.fixture(scope="module", autouse=True)
def installed_afterwards(elders, request):
    request.getfixturevalue("holdfast")


def state(cluster, daemonset):
    """Its generation and tolerations."""
    stored = cluster.api.get(daemonset)
    return stored["metadata"]["generation"], objects.pod_spec(stored).get("tolerations")


def test_labelling_an_older_daemonset_leaves_it_alone(cluster, elders):
    cluster.kubectl("label", "daemonset", "labelled", "team=a", "-n", elders, user="alice")
    assert state(cluster, objects.daemonset("labelled", elders)) == (1, None)


def test_an_older_daemonset_gets_its_toleration_when_it_rolls_anyway(cluster, elders):
    cluster.kubectl("rollout", "restart", "daemonset/updated", "-n", elders)
    assert state(cluster, objects.daemonset("updated", elders)) == (2, [objects.CATCH_ALL])


@pytest.mark.parametrize("server_side", ["false", "true"])
def test_applying_an_older_daemonset_again_leaves_it_alone(cluster, elders, server_side):
    manifest = objects.daemonset(f"applied-{server_side}", elders)
    cluster.kubectl("apply", f"--server-side={server_side}", "-f", "-", stdin=manifest)
    assert state(cluster, manifest) == (1, None)


@pytest.mark.parametrize("server_side", ["false", "true"])
@pytest.mark.parametrize("own", [[], [{"key": "gpu", "operator": "Exists"}]], ids=["bare", "own"])
def test_applying_twice_rolls_nothing(cluster, namespace, server_side, own):
    manifest = objects.daemonset("agent", namespace, **({"tolerations": own} if own else {}))
    arguments = (f"--server-side={server_side}", "-f", "-")
    for _ in range(2):
        cluster.kubectl("apply", *arguments, stdin=manifest, user="alice")
        assert state(cluster, manifest) == (1, [*own, objects.CATCH_ALL])
    assert cluster.kubectl("diff", *arguments, stdin=manifest, user="alice").stdout == ""


def test_an_operator_that_replaces_the_whole_object_rolls_nothing(cluster, operator, namespace):
    owner = create_owner(cluster, "Agent", "main", namespace, nodeSelector=pool("a"))
    wanted = owned_daemonset(owner, namespace, pool("a"))
    operator.create(wanted)
    operator.replace(wanted)
    assert state(cluster, wanted) == (1, [objects.CATCH_ALL])


def test_an_image_update_of_a_drifted_daemonset_passes_with_a_warning(
    cluster, operator, alice, namespace
):
    owner = create_owner(cluster, "Agent", "main", namespace, nodeSelector=pool("a"))
    daemonset = operator.create(owned_daemonset(owner, namespace, pool("a"))).json
    operator.patch(owner, {"spec": {"nodeSelector": pool("b")}})
    for version, writer in enumerate([alice, operator], start=2):
        image = f"example.com/agent:{version}"
        answer = writer.patch(daemonset, set_in_pod_spec("containers/0/image", image))
        assert_warned(answer, '"pool" is "a"', 'wants "b"')
        assert objects.pod_spec(answer.json)["containers"][0]["image"] == image


def test_one_that_is_created_with_the_undo_annotation_keeps_its_own_catch_all(cluster, namespace):
    manifest = objects.daemonset("agent", namespace, tolerations=[objects.CATCH_ALL])
    manifest["metadata"]["annotations"] = {"holdfast.dev/undo": "toleration"}
    cluster.kubectl("apply", "-f", "-", stdin=manifest)
    cluster.kubectl("label", "daemonset", "agent", "team=a", "-n", namespace)
    cluster.kubectl("annotate", "daemonset", "agent", "holdfast.dev/undo-", "-n", namespace)
    assert state(cluster, manifest) == (1, [objects.CATCH_ALL])
    assert "holdfast.dev/undo" not in cluster.api.get(manifest)["metadata"]["annotations"]
