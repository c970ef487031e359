"""Fixtures that install the chart. A module uses `holdfast` or `install`, never both, since a
cluster has one release at a time."""

from contextlib import ExitStack, closing

import pytest

from harness import chart, objects
from harness.api import ref
from harness.wait import wait_for

pytest.register_assert_rewrite("operators")

import operators  # noqa: E402


@pytest.fixture(scope="session")
def crds(cluster):
    for crd in operators.CRDS.values():
        cluster.install_crd(crd)
    # The garbage collector looks for new kinds when it starts, and then only every 30 s.
    cluster.restart("kube-controller-manager")


@pytest.fixture(scope="module")
def holdfast(cluster, crds, binary, tmp_path_factory):
    """A harness.chart.Release with operators.VALUES."""
    directory = tmp_path_factory.mktemp("release")
    with chart.installed(cluster, binary, directory, operators.VALUES) as release:
        yield release


@pytest.fixture
def install(cluster, crds, binary, tmp_path):
    """install(values) gives a harness.chart.Release; until then there is no Holdfast. With
    start=False its pods do not run."""
    with ExitStack() as stack:
        yield lambda values=None, start=True: stack.enter_context(
            (chart.installed if start else chart.deployed)(cluster, binary, tmp_path, values)
        )


@pytest.fixture
def alice(cluster):
    """A person who is a cluster-admin."""
    with closing(cluster.connect(cluster.token("alice"))) as api:
        yield api


@pytest.fixture
def automation(cluster, namespace):
    """automation(name) gives a client for a new ServiceAccount that is a cluster-admin."""
    with ExitStack() as stack:

        def connect(name):
            account = cluster.api.create(ref("v1", "ServiceAccount", name, namespace)).json
            binding = objects.binding(objects.role("cluster-admin"), account)
            cluster.api.create(binding | {"metadata": {"generateName": "automation-"}})
            token = cluster.service_account_token(namespace, name)
            api = stack.enter_context(closing(cluster.connect(token)))
            own_path = cluster.api.path(account)
            wait_for("the binding to count", lambda: api.request("GET", own_path, check=False).ok)
            return api

        yield connect


@pytest.fixture
def operator(automation):
    return automation("agent-operator")
