"""A broker that does not know a producer yet takes any of its batches as the first."""

from contextlib import closing

from harness.database import Database
from harness.kafka_relay import KafkaRelay
from harness.marks import ANY_DIALECT, BOTH_DELIVERIES
from harness.pipeline import Pipeline
from harness.proxy import Link
from harness.wire import Peer


class LateLeader(KafkaRelay):
    """Has the broker refuse the topic's first batch, as one does that is not its leader yet."""

    def __init__(self, brokers: str, topic: str) -> None:
        self._topic, self._unknown = topic.encode(), topic.encode()[:-1] + b"_"
        self.batches = 0
        super().__init__(brokers)

    async def _forward(self, link: Link, to: Peer, frame: bytes, label: str) -> None:
        if label == "Produce" and self._topic in frame:
            self.batches += 1
            if self.batches == 1:
                frame = frame.replace(self._topic, self._unknown, 1)
        elif label == "Produce answer":
            frame = frame.replace(self._unknown, self._topic)
        await super()._forward(link, to, frame, label)


@ANY_DIALECT
@BOTH_DELIVERIES
def test_a_refused_first_batch_is_not_lost_behind_the_next(
    db: Database, pipeline: Pipeline
) -> None:
    db.create_table()
    with closing(LateLeader(pipeline.kafka.address, pipeline.topic())) as relay:
        pipeline.configure({"kafka.brokers": [relay.address], "kafka.partitions": 1})
        worker = pipeline.start()
        pipeline.catch_up()
        with relay.trap("Produce answer", containing=pipeline.topic().encode()):
            db.execute("INSERT INTO t SELECT g, repeat('x', 500000) FROM generate_series(1, 9) g")
            worker.wait_for("a second batch", lambda: relay.batches > 1)
        assert set(pipeline.ids()) == set(range(1, 10))
