"""Operators that compare their DaemonSet's tolerations with their own at each round."""

import yaml

from harness import objects
from harness.wait import wait_for

OWN = [{"key": "gpu", "operator": "Exists"}]
READS_PROBES = {"extraOwners": [{"group": "plain.example.com", "resource": "probes"}]}


def assert_at_rest(operator):
    writes, rounds = operator.writes, operator.rounds
    wait_for("ten more rounds", lambda: operator.rounds >= rounds + 10)
    assert operator.writes == writes


def test_an_owner_that_lists_tolerations_deeper_is_left_alone(world):
    world.install(repair=["toleration"], **READS_PROBES)
    spec = {"node": {"nodeSelector": world.pool("a"), "tolerations": OWN}}
    operator = world.operator(spec, "Probe", workload="compare", placement_key="node")
    world.settle()
    assert_at_rest(operator)
    assert (operator.writes, world.generation(), world.reasons()) == (0, 1, [])
    assert objects.pod_spec(world.get())["tolerations"] == OWN


def test_one_that_deletes_its_pods_is_noticed_and_the_named_override_ends_it(world):
    world.node("one", "a")
    world.install(**READS_PROBES)
    world.run_pods()
    operator = world.operator({"nodeSelector": world.pool("a")}, "Probe", workload="compare")
    message = world.wait_for_event("DriftFound")["message"]
    assert "its operator may be deleting them over the tolerations" in message

    override = yaml.safe_load(message.partition("overrides: ")[2].removesuffix("."))
    world.release.stop()
    world.release.upgrade(world.values(config={"overrides": [override]}, **READS_PROBES))
    world.release.start()
    wait_for("the operator's way", lambda: "tolerations" not in objects.pod_spec(world.get()))
    assert_at_rest(operator)
    world.wait_for_event("DriftCleared")


def test_one_that_merely_applies_again_raises_no_alarm(world):
    world.node("one", "a")
    world.install(**READS_PROBES)
    world.run_pods()
    operator = world.operator({"nodeSelector": world.pool("a")}, "Probe", workload="follow")
    wait_for("thirty rounds", lambda: operator.rounds >= 30)
    world.settle()
    assert (world.generation(), world.reasons()) == (1, [])
    assert objects.pod_spec(world.get())["tolerations"] == [objects.CATCH_ALL]


def test_a_pod_that_is_evicted_again_and_again_raises_no_alarm(world):
    world.node("one", "a")
    world.install(**READS_PROBES)
    world.operator({"nodeSelector": world.pool("a")}, "Probe")
    evicted = set()

    def new_pods():
        pods = world.api.items("v1", "Pod", world.namespace)
        return [pod["metadata"] for pod in pods if pod["metadata"]["uid"] not in evicted]

    def set_status(pod, phase, ready):
        status = {"phase": phase, "conditions": [{"type": "Ready", "status": ready}]}
        world.api.request(
            "PATCH",
            f"/api/v1/namespaces/{world.namespace}/pods/{pod['name']}/status",
            {"status": status},
            headers={"Content-Type": "application/merge-patch+json"},
        )

    for _ in range(4):
        [pod] = wait_for("a new pod", new_pods)
        world.settle()
        set_status(pod, "Running", "True")
        wait_for("it to be ready", lambda: world.get()["status"]["numberReady"] == 1)
        set_status(pod, "Failed", "False")
        evicted.add(pod["uid"])
    world.settle()
    assert world.reasons() == []
