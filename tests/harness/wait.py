"""Waiting for conditions, so that tests are quick on a fast machine and right on a slow one."""

import os
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

# Only a failing test waits this long.
PATIENCE = float(os.environ.get("VASTCDC_TEST_PATIENCE", "90"))


def wait_for(what: str, probe: Callable[[], T | None], timeout: float = PATIENCE) -> T:
    """Returns the first true value of `probe`."""
    deadline = time.monotonic() + timeout
    pause = 0.01
    while not (value := probe()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout:g} s in vain for {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return value


def holds_for(seconds: float, what: str, probe: Callable[[], object]) -> None:
    """Fails as soon as `probe` is false. For tests whose subject is the passing of time."""
    start = time.monotonic()
    while True:
        elapsed = time.monotonic() - start
        if not probe():
            raise AssertionError(f"after {elapsed:.1f} s it was no longer true that {what}")
        if elapsed >= seconds:
            return
        time.sleep(0.2)
