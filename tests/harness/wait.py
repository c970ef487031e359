"""Waiting for a condition, with a deadline."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

# For whatever must happen at last. A machine that runs all of CI at once can stall for long.
PATIENCE_S = 120
LONGEST_PAUSE_S = 0.5


def wait_for(what: str, probe: Callable[[], T | None], timeout_s: float = PATIENCE_S) -> T:
    """Returns the first true value that `probe` gives. It asks less often as the wait grows, and
    as the probe gets slow, since that takes the processor from what it waits for."""
    start = asked = time.monotonic()
    while not (value := probe()):
        now = time.monotonic()
        if now - start > timeout_s:
            raise TimeoutError(f"waited {timeout_s} s for {what}")
        time.sleep(min(max(0.005, (now - start) / 5, (now - asked) * 4), LONGEST_PAUSE_S))
        asked = time.monotonic()
    return value
