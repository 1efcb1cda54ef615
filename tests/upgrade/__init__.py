"""Tests that run an earlier worker, which `make test-upgrade` builds, and then today's."""

import os

from harness.servers import ROOT

RELEASED = ROOT / "build/commits" / os.environ["RELEASED"] / "bin"
BASELINE = ROOT / "build/commits" / os.environ["BASELINE"] / "bin"
