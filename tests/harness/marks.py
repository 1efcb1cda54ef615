"""Marks for the tests whose subject is a way of delivering, whatever `--delivery` says."""

import pytest

BOTH_DELIVERIES = pytest.mark.parametrize("delivery", ["ExactlyOnce", "AtLeastOnce"])
EXACTLY_ONCE = pytest.mark.parametrize("delivery", ["ExactlyOnce"])
AT_LEAST_ONCE = pytest.mark.parametrize("delivery", ["AtLeastOnce"])

# For what lies beyond the reader of the stream, where the stand-in would show nothing new.
ANY_DIALECT = pytest.mark.only("postgres", "external", reason="the dialect does not matter")
