"""Fixtures that the wire and cluster tests share."""

import os
from contextlib import ExitStack

import pytest

from harness import control_plane, programs, server


@pytest.fixture(scope="session")
def binary():
    """The program under test: HOLDFAST_BINARY, or build/holdfast."""
    path = programs.holdfast_binary()
    if not path.is_file():
        pytest.fail(f"{path} does not exist: build it, or set HOLDFAST_BINARY", pytrace=False)
    return path


def _servers(binary, tmp_path_factory):
    with ExitStack() as stack:

        def start(config=None, kubeconfig=None, flags=(), env=None):
            directory = tmp_path_factory.mktemp("serve")
            started = server.serve(
                binary, directory, config=config, kubeconfig=kubeconfig, flags=flags, env=env
            )
            stack.callback(started.stop)
            return started

        yield start


@pytest.fixture
def serve(binary, tmp_path_factory):
    """serve(config=, kubeconfig=, flags=, env=) starts a harness.server.Server. The test fails
    unless each one exits 0 on SIGTERM, with no sanitizer report."""
    yield from _servers(binary, tmp_path_factory)


@pytest.fixture(scope="module")
def module_serve(binary, tmp_path_factory):
    """As `serve`, for servers that a whole module shares."""
    yield from _servers(binary, tmp_path_factory)


@pytest.fixture(scope="session")
def kubernetes_programs():
    """Skips the test where a control plane cannot run; in CI, fails it."""
    if missing := programs.missing(programs.ALL_PROGRAMS):
        reason = f"no control plane: {', '.join(missing)} not in KUBEBUILDER_ASSETS or PATH"
        if os.environ.get("CI"):
            pytest.fail(reason, pytrace=False)
        pytest.skip(reason)


@pytest.fixture(scope="session")
def cluster(kubernetes_programs, tmp_path_factory):
    """A harness.control_plane.ControlPlane that all tests share."""
    with control_plane.running(tmp_path_factory.mktemp("cluster")) as started:
        yield started


@pytest.fixture
def namespace(cluster):
    """The name of a new namespace."""
    new = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"generateName": "test-"}}
    return cluster.api.create(new).json["metadata"]["name"]


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """The folders with the longest files go first, or one worker would run on alone."""
    longest = ("shipped", "tolerations", "controller")
    items.sort(key=lambda item: item.path.parent.name not in longest)
