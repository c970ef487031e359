from contextlib import ExitStack, closing

import pytest

from fake_api import FakeApi
from harness import REVIEWS, recorded_review
from harness.server import make_certificates


@pytest.fixture(scope="session")
def review():
    """review(name) is a fresh copy of a review recorded from kube-apiserver 1.34.3."""
    return recorded_review


@pytest.fixture(scope="session")
def review_names():
    return sorted(path.stem for path in REVIEWS.glob("*.json"))


@pytest.fixture(scope="module")
def server(module_serve):
    """With no config and no cluster."""
    return module_serve()


@pytest.fixture
def fake_api(binary, tmp_path):
    """fake_api(objects, fault) starts a FakeApi."""
    hosts = ("127.0.0.1", "0.0.0.0", "localhost", "api.localhost")
    certificates = make_certificates(binary, tmp_path / "certificates", *hosts)
    with ExitStack() as stack:
        yield lambda *args, **more: stack.enter_context(
            closing(FakeApi(certificates, *args, **more))
        )
