"""Each module has a control plane of its own, since what is added depends on all of its nodes."""

import pytest

from harness import chart, control_plane

pytest.register_assert_rewrite("site_of_agents")

import operators  # noqa: E402
from site_of_agents import POLICY_FLAGS, VALUES, Site  # noqa: E402


@pytest.fixture(scope="module")
def has_policy():
    """Whether the API server has MutatingAdmissionPolicy. A module may override this."""
    return False


@pytest.fixture(scope="module")
def cluster(kubernetes_programs, has_policy, tmp_path_factory):
    flags = POLICY_FLAGS if has_policy else ""
    with control_plane.running(tmp_path_factory.mktemp("tolerations"), flags=flags) as started:
        started.install_crd(operators.CRDS["Probe"])
        yield started


@pytest.fixture(scope="module")
def release(cluster, binary, tmp_path_factory):
    with chart.installed(cluster, binary, tmp_path_factory.mktemp("release"), VALUES) as installed:
        yield installed


@pytest.fixture
def site(cluster, release, namespace, binary, tmp_path):
    made = Site(cluster, release, namespace, binary, tmp_path)
    yield made
    made.clean_up()
