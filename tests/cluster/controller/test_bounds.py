"""What the controller does not keep, and that it finds the same without it."""

import random
from pathlib import Path

import pytest

import operators
from harness import objects
from harness.wait import wait_for

VIOLATIONS = 'holdfast_findings{rule="placement",result="violation"}'


def reads_by_name(world, name):
    wanted = f"fieldSelector=metadata.name%3D{name}"
    return sum(wanted in entry["requestURI"] for entry in world.cluster.audit_log())


@pytest.mark.parametrize("kind", ["Probe", "Fleet"])
def test_an_owner_that_there_is_no_room_for_is_read_once_and_still_followed(world, kind):
    def create(name):
        padding = random.randbytes(600_000).hex()
        home = world.namespace if kind == "Probe" else None
        spec = {"nodeSelector": world.pool("b"), "padding": padding}
        return operators.create_owner(world.cluster, kind, name, home, **spec)

    name = f"z-{world.namespace}"
    *_, owner = [create(each) for each in (*(f"idle-{n}" for n in range(21)), name)]
    for child in "one", "two":
        made = objects.workload("Deployment", child, world.namespace, nodeSelector=world.pool("a"))
        world.api.create(objects.owned_by(owner, made))
    world.install()
    for child in "one", "two":
        assert '"pool":"b"' in world.wait_for_event("DriftFound", child)["message"]
    assert reads_by_name(world, name) == 1
    world.move(owner, "a")
    wait_for("no violation", lambda: world.metric(VIOLATIONS) == 0)
    for child in "one", "two":
        world.wait_for_event("DriftCleared", child)


def test_a_kind_is_watched_only_while_something_is_judged_by_it(world):
    def threads():
        return len(list(Path(f"/proc/{world.release.controller.process.pid}/task").iterdir()))

    def drift(name, kind):
        owner = operators.create_owner(
            world.cluster, kind, name, world.namespace, nodeSelector=world.pool("b")
        )
        made = objects.workload("Deployment", name, world.namespace, nodeSelector=world.pool("a"))
        world.api.create(objects.owned_by(owner, made))
        world.wait_for_event("DriftFound", name)
        return owner

    world.install()
    staying = drift("staying", "Agent")
    before = threads()
    first = drift("first", "Stranger")
    assert threads() == before + 1
    world.api.delete(world.get("first", "Deployment"))
    world.api.delete(first)
    wait_for("its thread to end", lambda: threads() == before)
    drift("second", "Stranger")
    world.move(staying, "a")
    world.wait_for_event("DriftCleared", "staying")
