"""Someone else deletes, damages or writes the controller's state."""

import pytest

from harness import chart, objects
from harness.wait import wait_for

LOST_RACES = 12  # more than the controller tries in one go
DAMAGED = "a state ConfigMap is damaged"
DAMAGES = {"no tab": "a line with no tab\n", "not JSON": 'apps/DaemonSet/a/b\t{"uid":\n'}


def start(world):
    """Returns two records that will not change, by key."""
    world.operator(rbac=True)
    world.install()
    kinds = "ClusterRole", "ClusterRoleBinding"
    keys = [f"rbac.authorization.k8s.io/{kind}//{world.namespace}" for kind in kinds]
    for key in keys:
        world.wait_for_state(f"{key}\t", "baseline")
    return {key: world.record(key) for key in keys}


def wait_until_stored(world, records):
    wait_for("the records", lambda: {key: world.record(key) for key in records} == records)


def wait_until_logged(world, shard):
    def named():
        return [entry["name"] for entry in world.release.controller.logs(DAMAGED)]

    assert set(wait_for(f"the log line {DAMAGED!r}", named)) == {shard["metadata"]["name"]}


def test_deleted_state_is_written_again(world):
    records = start(world)
    path = f"/api/v1/namespaces/{chart.NAMESPACE}/configmaps?labelSelector=holdfast.dev/state"
    world.api.request("DELETE", path)
    wait_until_stored(world, records)
    world.release.controller.wait_for_log("a state ConfigMap was deleted")


@pytest.mark.parametrize("damage", DAMAGES.values(), ids=DAMAGES)
def test_state_that_is_damaged_while_it_runs_is_logged_and_written_again(world, damage):
    records = start(world)
    shard = world.shard_of(next(iter(records)))
    world.api.patch(shard, {"data": {"records": damage}})
    wait_until_logged(world, shard)
    wait_until_stored(world, records)
    assert damage not in world.state()


@pytest.mark.parametrize("damage", DAMAGES.values(), ids=DAMAGES)
def test_state_that_is_damaged_at_the_start_is_logged_and_the_rest_is_used(world, damage):
    key = next(iter(start(world)))
    world.release.stop()
    shard = world.shard_of(key)
    world.api.patch(shard, {"data": {"records": damage + world.api.get(shard)["data"]["records"]}})
    world.by_hand(objects.role(world.namespace), {"rules": []})
    world.release.start_controller()
    message = world.wait_for_event("DriftFound", world.namespace)["message"]
    assert "what its operator last wrote" in message
    wait_until_logged(world, shard)


def test_two_controllers_repair_once_and_do_not_trouble_each_other(world):
    names = [f"agent-{i}" for i in range(6)]
    owners = [world.owned(name) for name in names]
    world.install(["placement"])
    both = [world.release.controller, world.release.run_second_controller()]
    failing = set()

    def all_moved():
        failing.update(world.metric("holdfast_state_failing", controller) for controller in both)
        return all(world.generation(name) > 1 for name in names)

    try:
        world.settle()
        for owner in owners:
            world.move(owner, "b")
        wait_for("the repairs", all_moved)
        world.settle()
        world.settle()
        assert all_moved()
    finally:
        both[1].stop()
    assert {
        "state failing": failing,
        "logged": [entry for each in both for entry in each.logs("cannot use the state")],
        "cleared": [name for name in names if "DriftCleared" in world.reasons(name)],
        "repairs": {(world.generation(n), world.reasons(n).count("Repaired")) for n in names},
    } == {"state failing": {0}, "logged": [], "cleared": [], "repairs": {(2, 1)}}


def test_a_write_of_the_state_that_loses_to_another_is_no_failure(world, tmp_path):
    """Two controllers seldom collide twice in a row, so the test is the other writer."""
    role, _ = world.operator(rbac=True).rbac
    key = f"rbac.authorization.k8s.io/ClusterRole//{world.namespace}"
    tripwire = world.run_behind_tripwire(tmp_path)
    world.wait_for_state(f"{key}\t", "baseline")
    shard, other = world.shard_of(key), world.connect(world.cluster.token("admin"))
    races = list(range(LOST_RACES))

    def get_there_first(path, _):
        if races and path.startswith(other.path(shard)):
            other.patch(shard, {"metadata": {"annotations": {"race": str(races.pop())}}})

    tripwire.before_write = get_there_first
    world.api.patch(role, {"metadata": {"labels": {"round": "last"}}})
    world.wait_for_state(f"{key}\t", '"last"')
    assert races == []
    assert world.metric("holdfast_state_failing") == 0
    assert world.release.controller.logs("cannot use the state") == []
