"""What must follow any gap, however it came about."""

import pytest

from harness.pipeline import Pipeline

EACH_POLICY = pytest.mark.parametrize("policy", ["Stop", "Continue"])


def stop_on_loss(pipeline: Pipeline) -> None:
    pipeline.configure({"source.slot.onLoss": "Stop"})


def request_reset(pipeline: Pipeline, id_: str = "first") -> None:
    pipeline.configure({"request": {"id": id_, "action": "Reset"}})


def assert_stops(pipeline: Pipeline, reason: str) -> None:
    before = pipeline.records()
    for _ in range(2):  # The first refusal must not have made the second start look right.
        assert "Reset" in pipeline.spawn().fails_with(reason)
        pipeline.database.wait_until_slots_are_free()
    assert pipeline.records() == before


def assert_goes_on(pipeline: Pipeline, reason: str) -> None:
    """The gap is recorded, and what follows it has a new generation and so sorts last."""
    generation = max(record.generation for record in pipeline.records())
    worker = pipeline.start()
    worker.wait_for_log("going on after a gap")  # Some gaps show only in the stream.
    pipeline.database.insert(100)
    last = pipeline.records()[-1]
    worker.stop()
    assert (last.key, last.generation > generation) == ({"id": "100"}, True)
    assert pipeline.checkpoint()["lastGap"]["reason"] == reason


def assert_follows(policy: str, pipeline: Pipeline, reason: str) -> None:
    """For a pipeline that has delivered something and now has a gap and no worker."""
    pipeline.configure({"source.slot.onLoss": policy})
    if policy == "Stop":
        assert_stops(pipeline, reason)
        request_reset(pipeline)
    assert_goes_on(pipeline, reason)
