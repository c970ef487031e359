import os

import pytest

from harness import programs


@pytest.fixture(scope="session")
def need():
    """need(*programs) skips the test if one is missing; in CI, it fails it."""

    def check(*names):
        if missing := programs.missing(names):
            stop = pytest.fail if os.environ.get("CI") else pytest.skip
            stop(f"not on PATH: {', '.join(missing)}")

    return check
