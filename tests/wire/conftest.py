import pytest

from harness import REVIEWS, recorded_review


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
