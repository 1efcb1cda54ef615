"""One `vastcdc` process."""

import os
import re
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from harness.servers import ROOT
from harness.wait import PATIENCE, wait_for

T = TypeVar("T")

BIN_DIR = Path(os.environ.get("VASTCDC_BIN_DIR", ROOT / "build/bin"))


class Worker:
    """Its output goes to files in `folder`, since a full pipe would stop it."""

    def __init__(
        self,
        arguments: Sequence[str | Path],
        folder: Path,
        env: Mapping[str, str] | None = None,
        launcher: Sequence[str] = (),
        bin_dir: Path = BIN_DIR,
    ) -> None:
        folder.mkdir(parents=True)
        self._stdout = folder / "stdout"
        self._stderr = folder / "stderr"
        # libpq would take defaults from the PG* variables of whoever runs the tests.
        inherited = {name: value for name, value in os.environ.items() if name[:2] != "PG"}
        inherited.pop("KUBERNETES_SERVICE_HOST", None)  # With it, the log would be JSON.
        with self._stdout.open("wb") as stdout, self._stderr.open("wb") as stderr:
            self._process = subprocess.Popen(
                [*launcher, bin_dir / "vastcdc", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                env=inherited | dict(env or {}),
            )

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def log(self) -> str:
        return self._stderr.read_text(errors="replace")

    @property
    def output(self) -> str:
        return self._stdout.read_text()

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    @property
    def connects(self) -> int:
        """How often it has begun to stream."""
        return self.log.count("streaming from")

    def peak_memory(self) -> int:
        """The most bytes that it has had resident so far."""
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024

    def anonymous_memory(self) -> int:
        """Pages of the program's files come and go as the kernel needs room, and cannot leak."""
        lines = Path(f"/proc/{self.pid}/status").read_text().splitlines()
        status = dict(line.split(":", 1) for line in lines)
        return sum(int(status[name].split()[0]) << 10 for name in ("RssAnon", "VmSwap"))

    def wait_for(self, what: str, probe: Callable[[], T | None], timeout: float = PATIENCE) -> T:
        """Waits for something that this worker must do, and gives up at once if it exits."""

        def probe_while_running() -> T | None:
            status = self._process.poll()
            value = probe()
            if not value and status is not None:
                raise AssertionError(f"exit status {status} before {what}:\n{self.log[-2000:]}")
            return value

        return wait_for(what, probe_while_running, timeout)

    def wait_for_log(self, text: str, times: int = 1) -> None:
        self.wait_for(f"{text!r} to be logged {times} times", lambda: self.log.count(text) >= times)

    def wait(self) -> int:
        """Waits for it to exit by itself, and returns the status."""
        wait_for("the worker to exit", lambda: not self.running)
        return self._process.returncode

    def succeeds(self) -> None:
        assert self.wait() == 0, self.log + self.output[-3000:]

    def fails_with(self, reason: str, status: int = 1) -> str:
        """Waits for it to exit for this reason, and returns the text that follows the reason."""
        assert self.wait() == status, self.log
        _, found, text = self.log.rpartition(f"{reason}: ")
        assert found, f"{reason} is not in the log:\n{self.log}"
        assert re.search(r"[.;?]\s+\S", text), f"no remedy follows what was seen: {text}"
        return text

    def send(self, number: signal.Signals) -> None:
        self._process.send_signal(number)

    def stop(self) -> None:
        """Asks it to drain, and demands a clean exit."""
        self.wait_for("it to take signals", self._takes_sigterm)
        self.send(signal.SIGTERM)
        self.succeeds()

    def _takes_sigterm(self) -> bool:
        """In its first moments the signal would kill it. Then it blocks it, to read it."""
        status = Path(f"/proc/{self.pid}/status").read_text()
        blocked = int(status.partition("SigBlk:")[2].split()[0], 16)
        return bool(blocked >> (signal.SIGTERM - 1) & 1)

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
