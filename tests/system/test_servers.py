"""The scripts of tests/env keep their servers apart, and say why one does not start."""

import os
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness.servers import ROOT, PostgresServer


def free_ports(cache: Path | None = None, count: int = 1) -> int:
    """With `cache`, from a counter of the test's own."""
    script = 'set -euo pipefail; source "$0"; free_ports "$1"'
    command = ["bash", "-c", script, str(ROOT / "tests/env/common.bash"), str(count)]
    own = {"XDG_CACHE_HOME": str(cache)} if cache else {}
    return int(subprocess.check_output(command, env=os.environ | own))


def set_counter(cache: Path, port: int) -> None:
    (cache / "vastcdc").mkdir()
    (cache / "vastcdc/next-port").write_text(f"{port}\n")


def test_servers_that_start_together_get_different_ports(tmp_path: Path) -> None:
    counts = [1, 40] * 20

    def take(count: int) -> range:
        first = free_ports(tmp_path, count)
        return range(first, first + count)

    with ThreadPoolExecutor(8) as pool:
        ports = {port for taken in pool.map(take, counts) for port in taken}
    assert len(ports) == sum(counts)


@pytest.mark.parametrize("count", [1, 4])
def test_a_port_in_use_is_passed_over(tmp_path: Path, count: int) -> None:
    first = free_ports(count=count)
    used = first + count - 1
    set_counter(tmp_path, first)
    with socket.create_server(("127.0.0.1", used)):
        taken = free_ports(tmp_path, count)
    assert used not in range(taken, taken + count)


def test_the_ports_start_again_after_the_last(tmp_path: Path) -> None:
    set_counter(tmp_path, 31998)
    assert 20000 <= free_ports(tmp_path, 4) < 31997


def test_the_error_of_a_start_has_the_servers_reason(tmp_path: Path) -> None:
    with pytest.raises(RuntimeError, match='unrecognized configuration parameter "nonsense"'):
        PostgresServer(tmp_path / "server").up("nonsense=on")
