"""What the people who support a pipeline use: `tail`, `status` and SIGHUP."""

import json
import signal
from collections.abc import Callable, Mapping
from typing import Any

from harness.pipeline import KafkaPipeline, Manifest
from harness.wait import wait_for
from harness.worker import Worker

NO_MATCH = NEEDS_ATTENTION = 3
STATE_UNKNOWN = 4


def run(pipeline: Manifest, command: str, *flags: str, exits_with: int = 0) -> Worker:
    process = pipeline.spawn(*flags, command=command)
    assert process.wait() == exits_with, process.output + process.log
    return process


def changes_in(process: Worker) -> list[Any]:
    """The whole lines that `tail --json` has printed so far."""
    return [json.loads(line) for line in process.output.split("\n")[:-1]]


def tail(pipeline: Manifest, *flags: str) -> list[Any]:
    process = pipeline.spawn("--json", *flags, command="tail")
    assert process.wait() == (0 if process.output else NO_MATCH), process.log
    return changes_in(process)


def brief(changes: list[Any]) -> list[str]:
    """Such as `INSERT 1`, in any format."""
    return [" ".join([c["operation"], *map(str, (c["key"] or {}).values())]) for c in changes]


def status(pipeline: Manifest) -> Any:
    process = pipeline.spawn("--json", command="status")
    process.wait()
    assert process.output, process.log
    return json.loads(process.output)


def status_when(pipeline: Manifest, what: str, holds: Callable[[Any], object]) -> Any:
    """A worker's report is up to a second old."""
    return wait_for(what, lambda: summary if holds(summary := status(pipeline)) else None)


def reload(pipeline: KafkaPipeline, fields: Mapping[str, object]) -> None:
    """Returns once the worker streams with these fields."""
    worker = pipeline.runs[-1]
    connects = worker.connects
    pipeline.configure(fields)
    worker.send(signal.SIGHUP)
    worker.wait_for_log("streaming from", connects + 1)
