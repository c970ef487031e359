"""The API server refuses what the controller writes: a policy with 422, a dead webhook with 500."""

import json
import socket
import time
from contextlib import contextmanager
from datetime import datetime
from itertools import pairwise

import pytest

from harness import chart, objects, released
from harness.api import ref
from harness.wait import wait_for

ADMISSION = "admissionregistration.k8s.io/v1"
FAILED = 'holdfast_repairs_total{rule="placement",result="failed"}'
# Well below the 15 s for which a write that may yet land holds the rollout gate.
AT_ONCE_S = 10


def refusers(code, name, rule, condition, dead_port):
    if code == 500:
        webhook = {
            "name": "dead.example.com",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "rules": [rule],
            "matchConditions": [{"name": "chosen", "expression": condition}],
            "clientConfig": {"url": f"https://127.0.0.1:{dead_port}/"},
        }
        return [ref(ADMISSION, "ValidatingWebhookConfiguration", name) | {"webhooks": [webhook]}]
    policy = {
        "matchConstraints": {"resourceRules": [rule]},
        "validations": [{"expression": f"!({condition})"}],
    }
    binding = {"policyName": name, "validationActions": ["Deny"]}
    return [
        ref(ADMISSION, "ValidatingAdmissionPolicy", name) | {"spec": policy},
        ref(ADMISSION, "ValidatingAdmissionPolicyBinding", name) | {"spec": binding},
    ]


@contextmanager
def refusing(world, code, resource, name="agent", only="true"):
    """Refuses the controller's updates of that DaemonSet, or its Events about it."""
    events = resource == "events"
    rule = {
        "apiGroups": ["" if events else "apps"],
        "apiVersions": ["v1"],
        "resources": [resource],
        "operations": ["CREATE" if events else "UPDATE"],
    }
    condition = (
        f"request.userInfo.username in ['{chart.CONTROLLER_USER}', 'admin']"
        f" && object.{'involvedObject' if events else 'metadata'}.name == '{name}' && {only}"
    )

    def status():
        if events:
            about = {"involvedObject": {"name": name, "namespace": world.namespace}}
            event = ref("v1", "Event", "probe", world.namespace) | about
            return world.api.create(event, dry_run=True, check=False).status
        change = {"metadata": {"labels": {"probe": "1"}}}
        return world.api.patch(world.get(name), change, dry_run=True, check=False).status

    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        made = refusers(code, f"{world.namespace}-{name}", rule, condition, dead.getsockname()[1])
        try:
            for obj in made:
                world.api.create(obj)
            wait_for("the refusals to begin", lambda: status() == code)
            yield
        finally:
            for obj in made:
                world.api.delete(obj, check=False)
        wait_for("the refusals to end", lambda: status() < 300)


def assert_pauses_double(world, verb, resource, code):
    """Waits for three refusals. A busy machine can only make a pause longer."""

    def times():
        return [
            datetime.strptime(entry["requestReceivedTimestamp"], "%Y-%m-%dT%H:%M:%S.%fZ")
            for entry in world.requests(verb, resource)
            if entry["responseStatus"]["code"] == code
        ]

    wait_for(f"three refusals with {code}", lambda: len(times()) >= 3)
    first, second, *_ = [(b - a).total_seconds() for a, b in pairwise(times())]
    assert first > 1.5 and second > 3.5, (first, second)


def wait_until_uncounted(world, key, field):
    """A write is counted before it is sent, and the count is taken back after a refusal."""
    wait_for(f"no {field} in the record", lambda: not world.record(key).get(field))


@pytest.mark.parametrize("code", [422, 500])
def test_a_refused_repair_is_tried_again_and_never_counts(world, code):
    owner, key = world.owned(), f"apps/DaemonSet/{world.namespace}/agent"
    world.install(["placement"])
    with refusing(world, code, "daemonsets"):
        world.move(owner, "b")
        assert str(code) in world.wait_for_event("RepairFailed")["message"]
        assert_pauses_double(world, "patch", "daemonsets", code)
        wait_until_uncounted(world, key, "repairs")
        world.stop_controller()
        world.release.start_controller()
        wait_for("a fourth attempt", lambda: world.metric(FAILED) >= 1)
    world.wait_for_event("Repaired")
    assert "RepairGaveUp" not in world.reasons()
    assert (world.generation(), len(world.record(key)["repairs"])) == (2, 1)


@pytest.mark.parametrize("code", [422, 500])
def test_a_refused_nudge_does_not_count(world, code):
    role, _ = world.operator(rbac=True, roles="on touch").rbac
    key = f"rbac.authorization.k8s.io/ClusterRole//{world.namespace}"
    world.install(["rbac"])
    world.wait_for_state(f"{key}\t", "baseline")
    world.stop_webhook()
    with refusing(world, code, "daemonsets"):
        world.by_hand(role, {"rules": []})
        world.wait_for_event("RepairFailed", world.namespace)
        wait_until_uncounted(world, key, "nudges")
    world.wait_for_event("OperatorNudged", world.namespace)
    assert len(world.record(key)["nudges"]) == 1


@pytest.mark.parametrize("code", [422, 500])
def test_a_refused_repair_does_not_hold_up_another(world, code):
    refused, other = world.owned(), world.owned("other")
    world.install(["placement"])
    with refusing(world, code, "daemonsets"):
        world.move(refused, "b")
        world.wait_for_event("RepairFailed")
        world.move(other, "b")
        world.wait_for_event("Repaired", "other", timeout_s=AT_ONCE_S)
    world.wait_for_event("Repaired")


def test_a_claim_that_cannot_be_given_up_is_told_and_tried_again_with_pauses(world):
    owner = world.owned()
    world.install(["placement"])
    world.stop_webhook()
    with refusing(world, 422, "daemonsets", only="object.spec == oldObject.spec"):
        started = time.monotonic()
        world.move(owner, "b")
        assert "--force-conflicts" in world.wait_for_event("RepairFailed")["message"]
        for number in range(10):
            world.by_hand(world.get(), {"metadata": {"labels": {"look": str(number)}}})
        world.settle()
        # The pauses double from 2 s. Only the end of the drift cuts one short.
        assert 2 ** (world.metric(FAILED) - 1) <= time.monotonic() - started + 2
        assert "Repaired" not in world.reasons()
    world.wait_for_event("Repaired")
    [claim] = [e for e in world.get()["metadata"]["managedFields"] if e["manager"] == "holdfast"]
    assert "f:nodeSelector" not in json.dumps(claim)
    assert world.generation() == 2


def set_the_gate_back(world, seconds):
    """Spares the test from waiting that long."""
    world.stop_controller()
    assert world.record("rollout"), "nothing holds the gate"
    shard = world.shard_of("rollout")
    records = released.records([world.api.get(shard)])
    records["rollout"]["since"] -= seconds
    lines = "".join(f"{key}\t{json.dumps(record)}\n" for key, record in records.items())
    world.api.patch(shard, {"data": {"records": lines}})
    world.release.start_controller()


def test_a_rollout_holds_the_gate_though_a_later_repair_of_its_workload_is_refused(world):
    for pool in "bc":
        world.node(pool, pool)
    stuck, other = world.owned(), world.owned("other")
    world.install(["placement"])
    # Nothing marks the new pod ready, so this rollout does not end.
    world.move(stuck, "b")
    world.wait_for_event("Repaired")
    with refusing(world, 422, "daemonsets"):
        world.move(stuck, "c")
        world.wait_for_event("RepairFailed")
        world.move(stuck, "b")
        world.wait_for_event("DriftCleared")
    set_the_gate_back(world, 60)

    world.move(other, "c")
    world.wait_for_event("DriftFound", "other")
    world.settle()
    assert objects.pod_spec(world.get("other"))["nodeSelector"] == world.pool("a")
    assert world.metric("holdfast_repairs_queued") == 1
    world.run_pods()
    world.wait_for_event("Repaired", "other")


def test_a_refused_event_is_tried_again_with_longer_pauses_until_it_is_stored(world):
    owners = [world.owned("invalid"), world.owned("failing")]
    world.install()
    with refusing(world, 422, "events", "invalid"), refusing(world, 500, "events", "failing"):
        for owner in owners:
            world.move(owner, "b")
        for code in 422, 500:
            assert_pauses_double(world, "create", "events", code)
    for name in "invalid", "failing":
        world.wait_for_event("DriftFound", name)
        assert world.reasons(name) == ["DriftFound"]
