"""Tests that run the released worker, which `make test-upgrade` builds, and then today's."""

from harness.servers import ROOT

RELEASED = ROOT / "build/released/bin"
