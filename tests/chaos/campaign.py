"""The steps of a run that are the same for every engine."""

import time
from collections import Counter
from collections.abc import Callable, Container
from random import Random

from chaos.checker import check
from chaos.evidence import read_topics, read_truth
from chaos.faults import FAULTS, schedule
from chaos.rig import Rig
from chaos.settings import LENGTH


def inject(rig: Rig, seed: int, without: Container[str] = ()) -> Counter[str]:
    struck: Counter[str] = Counter()
    fitting = (fault for fault in FAULTS if isinstance(rig, fault.engine))
    possible = [fault for fault in fitting if fault.possible(rig) and fault.name not in without]
    start = time.monotonic()
    for number, fault in enumerate(schedule(possible, Random(seed), LENGTH), 1):
        rig.random.seed(f"{seed}.{number}")
        if not fault.any_time or rig.random.random() < 0.5:
            rig.settle()
        rig.linger(3)
        worker = rig.pipeline.workers.index(rig.worker)
        print(f"{time.monotonic() - start:7.1f} s  {number}: {fault.name} (worker {worker})")
        fault.strike(rig)
        struck[fault.name] += 1
    return struck


def judge(rig: Rig, struck: Counter[str], record_property: Callable[[str, object], None]) -> None:
    """For when the workload has ended, and the worker has caught up and stopped."""
    pipeline = rig.pipeline
    truth, records = read_truth(pipeline.database), list(read_topics(pipeline))
    findings = check(truth, records, exactly_once=rig.exactly_once)
    assert not findings, f"{Counter(finding.kind for finding in findings)}: {findings[:10]}"
    for worker in pipeline.workers:
        assert "Sanitizer" not in worker.log, worker.log

    changes = sum(map(len, truth.transactions))
    record_property(
        "outcome",
        f"{struck.total()} faults of {len(struck)} kinds, {len(truth.transactions)} transactions,"
        f" {changes} changes, {len(records) - changes} repeats",
    )
    if spared := [f.name for f in FAULTS if isinstance(rig, f.engine) and f.name not in struck]:
        record_property("left out here", ", ".join(spared))
