"""A copy under faults, beside the bank's stream."""

from collections import Counter
from collections.abc import Callable
from random import Random

import pytest

from chaos.checker import check
from chaos.evidence import read_topics, read_truth
from chaos.faults import FAULTS, schedule
from chaos.rig import RigOpener
from chaos.settings import LENGTH, TIMEOUT
from harness.copies import Churn, assert_replay_is_the_table
from harness.database import Database
from harness.marks import ANY_DIALECT, BOTH_DELIVERIES
from harness.pipeline import Pipeline

# Those that can part a copy's rows from its progress.
NAMES = {
    "stop",
    "crash_before_the_kafka_commit",
    "crash_before_the_answer_to_the_kafka_commit",
    "crash_between_kafka_commit_and_checkpoint",
    "source_cut_within_a_frame",
    "commit_arrives_late",
}
ROWS = 20_000 + 1000 * LENGTH


@ANY_DIALECT
@BOTH_DELIVERIES
@pytest.mark.timeout(TIMEOUT)
def test_a_copy_ends_as_its_table(
    seed: int,
    db: Database,
    pipeline: Pipeline,
    open_rig: RigOpener,
    record_property: Callable[[str, object], None],
) -> None:
    pipeline.configure({"snapshot.maxRowsPerSecond": 100})
    pipeline.run_once()
    db.create_table()  # It alone comes later, and is copied.
    db.execute(f"INSERT INTO t SELECT g, 'v' FROM generate_series(1, {2 * ROWS}, 2) g")
    chosen = [fault for fault in FAULTS if fault.name.replace(" ", "_") in NAMES]
    assert len(chosen) == len(NAMES)
    struck = 0
    with open_rig(None) as rig:
        rig.worker.wait_for("the table to be found", pipeline.snapshots)
        with Churn(db, 4000, seed=seed, writers=1):
            for fault in schedule(chosen, Random(seed), LENGTH):
                rig.settle()
                fault.strike(rig)
                struck += 1
            rig.settle()
            (copy,) = (one for one in pipeline.snapshots() if "repair" not in one)
            assert copy["rows"] > 0
            rig.worker.stop()
            pipeline.configure({"snapshot.maxRowsPerSecond": None})
            pipeline.start().wait_for_log("finished reading public.t:")

    assert_replay_is_the_table(pipeline)
    findings = check(read_truth(db), read_topics(pipeline), exactly_once=rig.exactly_once)
    assert not findings, findings[:10]
    if rig.exactly_once:
        untouched = [record.raw_key for record in pipeline.records() if record.row["v"] == "v"]
        # The writer reaches only the first ids.
        quiet = Counter(key for key in untouched if int((key or b"")[7:-2]) > 4000)
        assert set(quiet.values()) == {1}
    record_property("outcome", f"{struck} faults during a copy")
