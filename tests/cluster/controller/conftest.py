"""Each module has a control plane of its own, since the controller acts on all of one."""

from contextlib import ExitStack

import pytest

from harness import chart, control_plane

pytest.register_assert_rewrite("world")

import operators  # noqa: E402
from world import World  # noqa: E402


@pytest.fixture(scope="module")
def cluster(kubernetes_programs, tmp_path_factory):
    directory = tmp_path_factory.mktemp("controller")
    with control_plane.running(directory, audited_user=chart.CONTROLLER_USER) as started:
        for crd in operators.CRDS.values():
            started.install_crd(crd)
        yield started


@pytest.fixture
def world(cluster, namespace, binary, tmp_path):
    with ExitStack() as stack:

        def install(values):
            return stack.enter_context(
                chart.installed(cluster, binary, tmp_path / "release", values)
            )

        made = World(cluster, namespace, binary, stack, install)
        stack.callback(made.clean_up)
        yield made


@pytest.fixture
def another_world(world):
    """Gives another namespace that the same release watches."""
    with ExitStack() as stack:

        def make():
            name = world.api.create(
                {"apiVersion": "v1", "kind": "Namespace", "metadata": {"generateName": "other-"}}
            ).json["metadata"]["name"]
            other = World(world.cluster, name, world.binary, stack, None)
            other.release = world.release
            stack.callback(
                world.api.request, "DELETE", world.api.collection_path("apps/v1", "DaemonSet", name)
            )
            return other

        yield make
