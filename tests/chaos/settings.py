"""What the environment asks of the fault suite. docs/contributing.md describes it."""

import os

SEEDS = [int(seed) for seed in os.environ.get("CHAOS_SEEDS", "1").split()]
LENGTH = int(os.environ.get("CHAOS_FAULTS", "0"))
BROKERS = int(os.environ.get("CHAOS_BROKERS", "1"))
FAILOVER = os.environ.get("VASTCDC_TEST_FAILOVER")
RESTART = os.environ.get("VASTCDC_TEST_RESTART")
TIMEOUT = 900 + 20 * LENGTH
