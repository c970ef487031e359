"""Many workloads use the same ConfigMaps."""

import threading
from itertools import count

from harness import objects
from harness.api import ref
from harness.wait import wait_for
from world import CATCH_ALL

USERS = 60
SHARED = [f"shared-{i}" for i in range(5)]
MOST_READS_AN_EDIT = 2


def config_map(world, name, value="1"):
    return world.api.apply(ref("v1", "ConfigMap", name, world.namespace) | {"data": {"a": value}})


def workload(world, kind, name, inputs):
    volumes = [{"name": each, "configMap": {"name": each}} for each in inputs]
    made = objects.daemonset(name, world.namespace, volumes=volumes, tolerations=CATCH_ALL)
    made["metadata"]["annotations"] = {"holdfast.dev/rollout": "true"}
    made["spec"] |= {"replicas": 0} if kind == "Deployment" else {}
    world.add_old_pod(name)
    return world.api.create(made | {"kind": kind}).json


def wait_until_recorded(world, workloads):
    def recorded():
        lines = world.state().splitlines()
        return sum(f"/{world.namespace}/" in line and '"inputs"' in line for line in lines)

    wait_for("their records", lambda: recorded() == workloads)
    world.settle()


def start(world):
    for name in SHARED:
        config_map(world, name)
    for i in range(USERS):
        workload(world, "Deployment", f"web-{i}", SHARED)
    world.install(["placement"])
    wait_until_recorded(world, USERS)


def annotate(world, api, number):
    edited = ref("v1", "ConfigMap", SHARED[0], world.namespace)
    api.patch(edited, {"metadata": {"annotations": {"edit": str(number)}}})


def reads(world):
    return len(world.requests("get", "configmaps"))


def test_an_edited_input_is_read_once_for_all_its_users(world):
    start(world)
    before = reads(world)
    annotate(world, world.api, 1)
    world.settle()
    assert reads(world) - before <= MOST_READS_AN_EDIT

    # The saving must not come from missing a change.
    config_map(world, SHARED[0], "2")
    violations = 'holdfast_findings{rule="rollout",result="violation"}'
    wait_for("each user", lambda: world.metric(violations) == USERS)


def test_an_owners_config_map_comes_from_the_one_watch_and_is_never_read(world):
    owner = world.owned()
    owned = objects.owned_by(owner, ref("v1", "ConfigMap", "owned", world.namespace))
    world.api.apply(owned | {"data": {"a": "1"}})
    workload(world, "DaemonSet", "user", ["owned"])
    world.install()
    wait_until_recorded(world, 1)
    before = reads(world)
    world.api.apply(owned | {"data": {"a": "2"}})
    assert "ConfigMap/owned changed" in world.wait_for_event("DriftFound", "user")["message"]
    assert reads(world) == before


def test_an_input_that_is_edited_all_the_time_holds_up_no_repair(world):
    owner = world.owned()
    start(world)
    before, edits = reads(world), count(1)
    editor = world.connect(world.cluster.token("admin"))
    world.keep_going(lambda: annotate(world, editor, next(edits)))
    world.move(owner, "b")
    world.wait_for_event("Repaired", timeout_s=10)
    # With more users, each read that comes before the repair would delay it further.
    assert reads(world) - before <= MOST_READS_AN_EDIT * next(edits)


def test_a_change_that_a_rollout_follows_at_once_is_no_finding(world):
    kinds = {f"{kind.lower()}-{i}": kind for kind in ("DaemonSet", "Deployment") for i in range(8)}
    for name in [*kinds, "unrolled"]:
        config_map(world, name)
        workload(world, kinds.get(name, "DaemonSet"), name, [name])
    world.install()
    wait_until_recorded(world, len(kinds) + 1)

    def change_and_roll(value):
        template = {"metadata": {"annotations": {"rolled": value}}}
        for name, kind in kinds.items():
            config_map(world, name, value)
            rolled = ref("apps/v1", kind, name, world.namespace)
            world.api.patch(rolled, {"spec": {"template": template}})

    change_and_roll("2")
    world.settle()
    # Its watches then deliver the changes and the rollouts in any order.
    with world.controller_paused():
        change_and_roll("3")
    config_map(world, "unrolled", "2")
    world.wait_for_event("DriftFound", "unrolled")
    world.settle()
    assert [name for name in kinds if world.events(name)] == []


def test_a_watch_that_lags_behind_a_live_read_is_no_change_back(world, tmp_path):
    """A rollout has its inputs read live. The copy that the watch has left is older than that."""
    owned = objects.owned_by(world.owned(), ref("v1", "ConfigMap", "owned", world.namespace))
    world.api.apply(owned | {"data": {"a": "1"}})
    config_map(world, "plain")
    users = {name: workload(world, "DaemonSet", name, [name]) for name in ("owned", "plain")}
    tripwire, flows = world.run_behind_tripwire(tmp_path), threading.Event()
    wait_until_recorded(world, len(users))

    def inputs():
        return [world.record(f"apps/DaemonSet/{world.namespace}/{n}")["inputs"] for n in users]

    before = inputs()
    tripwire.before_answer = lambda path: path.startswith("/api/v1/configmaps?") and flows.wait()
    try:
        for name, user in users.items():
            world.api.patch(ref("v1", "ConfigMap", name, world.namespace), {"data": {"a": "2"}})
            world.api.patch(user, {"spec": {"template": {"metadata": {"labels": {"v": "2"}}}}})
            world.wait_for_restart(name)
        for user in users.values():
            world.api.patch(user, {"metadata": {"labels": {"look": "again"}}})
        world.settle()
        wait_for("the new digests", lambda: all(each not in before for each in inputs()))
    finally:
        flows.set()
    world.settle()
    assert [name for name in users if world.events(name)] == []
