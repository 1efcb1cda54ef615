"""What a run costs the measured program, the database and the broker."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Cost:
    seconds: float
    processor_seconds: float
    peak_bytes: float
    stored_bytes: float = 0
    server_seconds: float = 0
    broker_seconds: float = 0


def processor_seconds(pid: int) -> float:
    """Of the process and its children, running or ended. Those are PostgreSQL's sessions."""
    children = Path(f"/proc/{pid}/task/{pid}/children")
    while True:
        running = children.read_text()
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        seconds = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
        for child in running.split():
            with suppress(FileNotFoundError, ProcessLookupError):
                seconds += processor_seconds(int(child))
        # A child that ends meanwhile would be counted twice, or not at all.
        if children.read_text() == running:
            return seconds


def peak_bytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024
