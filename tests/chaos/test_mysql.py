"""The guarantees hold under faults with a MySQL source, while two tables are being copied."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from random import Random

import pytest

from chaos.brokers import Brokers
from chaos.campaign import inject, judge
from chaos.mysql_relay import MysqlRelay
from chaos.rig import MysqlRig, with_a_small_spill_disk
from chaos.settings import LENGTH, TIMEOUT
from chaos.transaction import Session
from chaos.workload import Workload, create_tables
from harness.kafka import Kafka
from harness.kafka_relay import KafkaRelay
from harness.mysql import VERSION, WITH_GTIDS, MysqlDatabase, MysqlPipeline
from harness.plugin import server_folder
from harness.servers import MysqlServer

ROWS_PER_SECOND = 50
ROWS = 10_000 + 200 * LENGTH
KEYLESS_ROWS = 200
# A short run has one delivery, and not the fault that waits out the source's fixed timeouts.
DELIVERIES = ["ExactlyOnce", "AtLeastOnce"] if LENGTH else ["ExactlyOnce"]
LEFT_OUT = [] if LENGTH else ["source goes silent for good"]


@pytest.fixture
def db(seed: int) -> Iterator[MysqlDatabase]:
    server = MysqlServer(server_folder("mysql"))
    server.up(VERSION, *(() if seed % 2 else WITH_GTIDS))
    with MysqlDatabase.create(server) as made:
        yield made
    server.down()


@pytest.fixture
def pipeline(
    db: MysqlDatabase, kafka: Kafka, delivery: str, tmp_path: Path
) -> Iterator[MysqlPipeline]:
    with closing(MysqlPipeline(tmp_path, db, kafka, delivery)) as made:
        yield made


@pytest.fixture
def relay(db: MysqlDatabase, pipeline: MysqlPipeline) -> Iterator[MysqlRelay]:
    with closing(MysqlRelay(db.server.port)) as made:
        pipeline.configure({"source.port": made.port})
        yield made


def disturb_the_copies(session: Session, random: Random) -> None:
    """Of t, it leaves the even ids alone."""
    keyless, keyed = (
        [2 * random.randrange(n // 2) + 1 for _ in "ab"] for n in (KEYLESS_ROWS, ROWS)
    )
    for table, (one, other) in (("keyless", keyless), ("t", keyed)):
        stamp = f"'{random.getrandbits(48)}'"
        statements = [
            f"INSERT IGNORE INTO {table} VALUES ({one}, {stamp})",
            f"UPDATE {table} SET v = {stamp} WHERE id = {one}",
            f"UPDATE IGNORE {table} SET id = {other} WHERE id = {one}",
            f"DELETE FROM {table} WHERE id = {one}",
        ]
        session.execute(random.choice(statements))


def add_tables_to_copy(db: MysqlDatabase, pipeline: MysqlPipeline) -> None:
    """The bank's tables must be streamed from their first row on, so these two come later."""
    db.create_table()
    db.fill(ROWS)
    db.create_table("keyless", "id int, v text")
    db.fill(KEYLESS_ROWS, "keyless")
    pipeline.configure({"tables.exclude": [f"{db.name}.t", f"{db.name}.keyless"]})
    pipeline.run_once()
    pipeline.configure({"tables.exclude": None, "snapshot.maxRowsPerSecond": ROWS_PER_SECOND})


@pytest.mark.slow
@pytest.mark.parametrize("delivery", DELIVERIES)
@pytest.mark.timeout(TIMEOUT)
def test_the_topics_hold_what_was_committed(
    seed: int,
    db: MysqlDatabase,
    pipeline: MysqlPipeline,
    relay: MysqlRelay,
    kafka_relay: KafkaRelay,
    brokers: Brokers,
    record_property: Callable[[str, object], None],
) -> None:
    def restart(crash: bool) -> None:
        with db.server.stopped(crashed=crash):
            pass

    pipeline.configure({"kafka.properties": {"socket.timeout.ms": 3000}})
    pipeline.launcher = with_a_small_spill_disk()
    create_tables(db)
    add_tables_to_copy(db, pipeline)
    with Workload(db, seed, disturb_the_copies) as workload:
        rig = MysqlRig(Random(seed), pipeline, workload, relay, kafka_relay, brokers, restart)
        rig.worker.wait_for(
            "a copy to be under way", lambda: any(c.get("rows") for c in pipeline.snapshots())
        )
        struck = inject(rig, seed, LEFT_OUT)
        rig.settle()
        rig.worker.stop()
        pipeline.configure({"snapshot.maxRowsPerSecond": None})
        pipeline.start()
        pipeline.catch_up()
    pipeline.catch_up()
    pipeline.runs[-1].stop()

    judge(rig, struck, record_property)
    for table in ("t", "keyless"):
        pipeline.assert_replay_is_the_table(table)
    if rig.exactly_once:
        quiet = Counter(id_ for id_ in pipeline.ids() if id_ % 2 == 0)
        assert set(quiet.values()) == {1}
