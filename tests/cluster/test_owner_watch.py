"""A server answers from its copy of an owner only where an old copy can do no harm."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from harness import cases, objects
from harness.api import ref
from harness.relay import Relay
from harness.server import metric
from harness.wait import wait_for
from operators import VALUES, assert_denied, assert_silent, create_owner, owned_daemonset, pool

CURRENT = 'holdfast_owner_watches{state="current"}'
OWN = [{"key": "dedicated", "operator": "Exists"}]


def reads(server, action):
    """How many live reads the action took."""
    before = metric(server.metrics_address, "holdfast_lookups_total")
    action()
    return metric(server.metrics_address, "holdfast_lookups_total") - before


def ask(server, path, daemonset, old=None, groups=()):
    request = {
        "uid": "1",
        "kind": {"group": "apps", "version": "v1", "kind": "DaemonSet"},
        "operation": "UPDATE" if old else "CREATE",
        "namespace": daemonset["metadata"]["namespace"],
        "userInfo": {"username": "alice", "groups": groups},
        "object": daemonset,
        "oldObject": old,
    }
    review = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}
    return server.post(path, review).json["response"]


def wait_for_copy(server, daemonset):
    wait_for("a copy", lambda: reads(server, lambda: ask(server, "/validate", daemonset)) == 0)


@pytest.fixture
def owner(cluster, crds, namespace):
    return create_owner(cluster, "Agent", "main", namespace, nodeSelector=pool("a"))


@pytest.fixture
def relay(cluster):
    with closing(Relay(cluster.address)) as started:
        yield started


@pytest.fixture
def server(cluster, serve, relay, owner, namespace, tmp_path):
    """It reads the cluster through the relay, and has a copy of the owner."""
    flat = json.loads(cluster.kubectl("config", "view", "--flatten", "-o", "json").stdout)
    flat["clusters"][0]["cluster"]["server"] = f"https://{relay.address}"
    (tmp_path / "kubeconfig").write_text(json.dumps(flat))
    started = serve(VALUES["config"], tmp_path / "kubeconfig")
    wait_for_copy(started, owned_daemonset(owner, namespace, pool("a")))
    return started


def test_with_the_chart_writes_that_are_in_order_take_no_read(
    cluster, install, operator, namespace
):
    release = install(VALUES)
    for kind, home in ("Agent", namespace), ("Fleet", None):
        first = create_owner(cluster, kind, namespace, home, nodeSelector=pool("a"))
        wait_for_copy(release.server, owned_daemonset(first, namespace, pool("a")))
        # No write has named this one yet.
        owner = create_owner(cluster, kind, f"{namespace}-2", home, nodeSelector=pool("b"))
        held = metric(release.server.metrics_address, "holdfast_owner_copies_bytes")
        operator.patch(first, {"spec": {"padding": random.randbytes(3000).hex()}})
        wait_for(
            "the watch",
            lambda least=held + 5000: (
                metric(release.server.metrics_address, "holdfast_owner_copies_bytes") >= least
            ),
        )
        daemonset = owned_daemonset(owner, namespace, pool("b"), kind.lower())

        def apply_three_times(daemonset=daemonset):
            for _ in range(3):
                assert_silent(operator.apply(daemonset))

        assert reads(release.server, apply_three_times) == 0
        stored = cluster.api.get(daemonset)
        assert objects.pod_spec(stored)["tolerations"] == [{"operator": "Exists"}]
        assert stored["metadata"]["generation"] == 1
        wrong = owned_daemonset(owner, namespace, pool("a"), "wrong")
        assert_denied(operator.create(wrong, check=False), 'wants "b"')


def test_an_old_copy_denies_nothing_and_is_then_not_trusted(
    cluster, server, relay, owner, namespace
):
    relay.stall()
    cluster.api.patch(owner, {"spec": {"nodeSelector": pool("b")}})
    answer = ask(server, "/validate", owned_daemonset(owner, namespace, pool("b")))
    assert answer == {"uid": "1", "allowed": True}
    assert not ask(server, "/validate", owned_daemonset(owner, namespace, pool("a")))["allowed"]


def test_an_old_copy_lets_no_rollout_by(cluster, server, relay, owner, namespace):
    relay.stall()
    cluster.api.patch(owner, {"spec": {"nodeSelector": pool("b")}})
    back, running = (owned_daemonset(owner, namespace, pool(name)) for name in "ab")
    assert not ask(server, "/validate", back, running)["allowed"]


@pytest.mark.parametrize("exists", [True, False])
def test_an_old_copy_adds_no_toleration_that_the_operator_would_take_out(
    cluster, server, relay, owner, namespace, exists
):
    daemonset = owned_daemonset(owner, namespace, pool("a"), tolerations=OWN)
    old = owned_daemonset(owner, namespace, pool("a")) if exists else None
    assert "patch" in ask(server, "/mutate", daemonset, old)
    relay.stall()
    cluster.api.patch(owner, {"spec": {"tolerations": OWN}})
    assert "patch" not in ask(server, "/mutate", daemonset, old)


def test_an_old_copy_withholds_no_toleration_from_a_create(
    cluster, server, relay, owner, namespace
):
    daemonset = owned_daemonset(owner, namespace, pool("b"))
    cluster.api.patch(owner, {"spec": {"tolerations": OWN, "nodeSelector": pool("b")}})
    wait_for_copy(server, owned_daemonset(owner, namespace, pool("b"), tolerations=OWN))
    relay.stall()
    cluster.api.patch(owner, {"spec": {"tolerations": None}})
    assert "patch" in ask(server, "/mutate", daemonset)


def test_an_old_copy_does_not_mark_a_correct_write_as_breaking_glass(
    cluster, server, relay, owner, namespace
):
    relay.stall()
    cluster.api.patch(owner, {"spec": {"nodeSelector": pool("b")}})
    for name, is_marked in ("b", False), ("a", True):
        daemonset = owned_daemonset(owner, namespace, pool(name), tolerations=[objects.CATCH_ALL])
        answer = ask(server, "/mutate", daemonset, groups=["holdfast:break-glass"])
        assert ("patch" in answer) == is_marked


def test_a_copy_does_not_stand_in_for_its_successor(cluster, server, relay, owner, namespace):
    relay.stall()
    cluster.api.delete(owner)
    successor = create_owner(cluster, "Agent", "main", namespace, nodeSelector=pool("a"))
    assert "patch" in ask(server, "/mutate", owned_daemonset(successor, namespace, pool("a")))


def test_a_silent_watch_is_given_up_and_a_new_one_is_trusted(
    cluster, server, relay, owner, namespace
):
    relay.stall()
    cluster.api.patch(owner, {"spec": {"nodeSelector": pool("b")}})
    wait_for("distrust", lambda: metric(server.metrics_address, CURRENT) == 0)
    assert not ask(server, "/validate", owned_daemonset(owner, namespace, pool("a")))["allowed"]
    relay.hang_up()
    wait_for_copy(server, owned_daemonset(owner, namespace, pool("b")))


def test_a_kind_that_may_only_be_got_is_read_each_time(cluster, serve, owner, namespace, tmp_path):
    account = cluster.api.create(ref("v1", "ServiceAccount", "getter", namespace)).json
    rule = {"apiGroups": ["profiled.example.com"], "resources": ["agents"], "verbs": ["get"]}
    role = cluster.api.create(objects.role("getter", namespace) | {"rules": [rule]}).json
    cluster.api.create(objects.binding(role, account))
    server = serve(
        VALUES["config"], env=cluster.write_pod_credentials(tmp_path, namespace, "getter")
    )
    daemonset = owned_daemonset(owner, namespace, pool("a"))
    wait_for("the right", lambda: "warnings" not in ask(server, "/validate", daemonset))
    server.wait_for_log("may not watch a kind of owner, so each write reads it live")
    assert reads(server, lambda: ask(server, "/validate", daemonset)) == 1
    cluster.api.patch(owner, {"spec": {"nodeSelector": pool("b")}})
    assert not ask(server, "/validate", daemonset)["allowed"]


def test_a_watch_ends_with_its_kind_and_returns_with_it(cluster, serve, namespace):
    server = serve(kubeconfig=cluster.kubeconfig())
    crd = objects.crd("passing.example.com", "Visitor", "visitors")
    visitor = ref("passing.example.com/v1", "Visitor", "main", namespace)
    for _ in range(2):
        cluster.install_crd(crd)
        owner = wait_for(
            "it", lambda: (r := cluster.api.create(visitor, check=False)).ok and r.json
        )
        wait_for_copy(server, owned_daemonset(owner, namespace, pool("a")))
        cluster.api.delete(crd)
        wait_for("no watch", lambda: metric(server.metrics_address, "holdfast_owner_watches") == 0)


def test_writes_that_take_turns_at_a_large_owner_are_each_judged(cluster, serve, crds, namespace):
    server = serve(VALUES["config"], cluster.kubeconfig())
    spec = {"nodeSelector": pool("a"), "padding": "x" * 300_000}
    owner = create_owner(cluster, "Agent", "large", namespace, **spec)

    def write(name):
        review = cases.review({"object": owned_daemonset(owner, namespace, pool(name))})
        with closing(server.connect()) as connection:
            answer = connection.exchange("POST", "/validate", review).json["response"]
        return answer["allowed"], "is unknown" in str(answer)

    with ThreadPoolExecutor(12) as threads:
        assert list(threads.map(write, "ab" * 12)) == [(True, False), (False, False)] * 12
