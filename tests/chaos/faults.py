"""The faults. Each leaves one worker running, and all servers and networks sound."""

import signal
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import Any, TypeVar

import psycopg
import pymysql
from confluent_kafka import ElectionType
from pymysql.constants import ER

from chaos.rig import MysqlRig, PostgresRig, Rig
from chaos.settings import FAILOVER
from chaos.workload import TELLERS
from harness.servers import KafkaServer
from harness.wait import wait_for

R = TypeVar("R", bound=Rig)


@dataclass(frozen=True)
class Fault:
    strike: Callable[[Any], None]
    weight: float  # The ones that take long are rare.
    any_time: bool  # It may also strike a worker that is still recovering from the last one.
    possible: Callable[[Rig], object]
    engine: type[Rig]  # What `strike` takes.

    @property
    def name(self) -> str:
        return self.strike.__name__.replace("_", " ")


FAULTS: list[Fault] = []


def fault(
    weight: float, *, any_time: bool = False, needs: Callable[[Rig], object] = lambda _: True
) -> Callable[[Callable[[R], None]], None]:
    return lambda strike: FAULTS.append(
        Fault(strike, weight, any_time, needs, strike.__annotations__["rig"])
    )


def schedule(faults: list[Fault], random: Random, length: int) -> Iterator[Fault]:
    """Each fault once, and as many more as it takes."""
    more = random.choices(faults, [f.weight for f in faults], k=max(0, length - len(faults)))
    yield from random.sample(faults + more, len(faults) + len(more))


@fault(8, any_time=True)
def kill(rig: Rig) -> None:
    rig.kill()
    rig.respawn()


@fault(2)
def stop(rig: Rig) -> None:
    rig.worker.stop()
    rig.respawn()


@fault(2)
def kill_within_a_large_transaction(rig: Rig) -> None:
    with rig.source_relay.stalled():
        rig.workload.commit_a_large_one()
    with rig.holding(rig.kafka_relay, "Produce", rig.random.randint(2, 20), then="cut"):
        rig.kill()
    rig.respawn()


@fault(4)
def kill_during_the_takeover(rig: Rig) -> None:
    rig.kill()
    steps = ["InitProducerId", "InitProducerId answer", "Fetch"] if rig.exactly_once else []
    with rig.kafka_relay.trap(rig.random.choice([*steps, "Produce"])) as trap:
        rig.respawn()
        rig.worker.wait_for("the takeover", lambda: trap.frame)
        rig.kill()
    rig.respawn()


@fault(5)
def crash_before_the_kafka_commit(rig: Rig) -> None:
    with rig.holding(rig.kafka_relay, rig.commit_request, then="cut"):
        rig.kill()
    rig.respawn()


@fault(5)
def crash_before_the_answer_to_the_kafka_commit(rig: Rig) -> None:
    with rig.holding(rig.kafka_relay, f"{rig.commit_request} answer", then="cut"):
        rig.kill()
    rig.respawn()


@fault(5)
def crash_between_kafka_commit_and_checkpoint(rig: Rig) -> None:
    def refusals() -> int:
        return rig.worker.log.count("CheckpointUnavailable")

    before = refusals()
    answer = f"{rig.commit_request} answer"
    with (
        rig.pipeline.checkpoint_unwritable(),
        rig.kafka_relay.trap(answer, rig.random.randint(1, 3)) as trap,
    ):
        # A worker that streams says so once. One that has had to reconnect cannot start at all.
        rig.worker.wait_for("a commit", lambda: trap.frame or refusals() > before + 1)
        rig.kill()
    rig.respawn()


@fault(5)
def crash_between_checkpoint_and_slot(rig: PostgresRig) -> None:
    rig.source_relay.drop_status = True
    rig.linger()
    rig.settle()
    rig.kill()
    rig.source_relay.cut()
    rig.source_relay.drop_status = False
    rig.respawn()


@fault(3)
def crash_after_the_slot_is_told(rig: PostgresRig) -> None:
    database = rig.pipeline.database
    before = database.slot().confirmed
    rig.worker.wait_for("the slot to move", lambda: database.slot().confirmed > before)
    rig.kill()
    rig.respawn()


@fault(6, any_time=True)
def freeze(rig: Rig) -> None:
    rig.worker.send(signal.SIGSTOP)
    rig.linger(15)
    rig.worker.send(signal.SIGCONT)


def _replace_the_frozen_worker_and_thaw_it(rig: Rig) -> None:
    old = rig.worker
    rig.linger()  # These wait in its socket, and it will try to deliver them.
    rig.source_relay.black_hole(tell_server=True)
    rig.respawn()
    new = rig.worker
    # The old one may be frozen with the checkpoint's lock in its hands.
    new.wait_for("a takeover", lambda: new.connects or "CheckpointUnavailable" in new.log)
    rig.linger()
    noticed = old.log.count(" warning ")
    old.send(signal.SIGCONT)
    rig.linger()
    rig.source_relay.cut_the_dead()  # Or else it might wait long for the answer to a query.
    old.wait_for("the old worker to notice", lambda: old.log.count(" warning ") > noticed)
    rig.kill(old)


@fault(5)
def freeze_and_thaw_after_a_takeover(rig: Rig) -> None:
    rig.worker.send(signal.SIGSTOP)
    _replace_the_frozen_worker_and_thaw_it(rig)


@fault(3)
def freeze_within_its_own_takeover(rig: Rig) -> None:
    """It has won the slot, and wakes to fence the worker that has the slot now."""
    rig.kill()
    steps = ["InitProducerId answer", "Fetch answer"] if rig.exactly_once else []
    step = rig.random.choice([*steps, "slot"])
    proxy, label = (rig.source_relay, "stream") if step == "slot" else (rig.kafka_relay, step)
    rig.source_relay.cut()
    with proxy.trap(label) as trap:
        rig.respawn()
        rig.worker.wait_for("the takeover", lambda: trap.frame)
        rig.worker.send(signal.SIGSTOP)
    _replace_the_frozen_worker_and_thaw_it(rig)


@fault(4)
def second_worker(rig: Rig) -> None:
    second = rig.pipeline.spawn()
    second.wait_for(
        "it to find the slot taken", lambda: "SlotBusy" in second.log or second.connects
    )
    if rig.random.random() < 0.5:
        rig.source_relay.cut()  # Now they race for it.
    rig.linger(15)
    rig.worker, loser = rig.random.sample([rig.worker, second], 2)
    rig.kill(loser)


@fault(6, any_time=True)
def source_cut_within_a_frame(rig: Rig) -> None:
    label = rig.random.choice(["stream", "stream", rig.request_label, "result"])
    with rig.holding(rig.source_relay, label, rig.random.randint(0, 5), then="tear"):
        pass


@fault(8, any_time=True)
def kafka_cut_within_a_frame(rig: Rig) -> None:
    requests = ["Produce", "AddPartitionsToTxn", "EndTxn"] if rig.exactly_once else ["Produce"]
    label = rig.random.choice(requests) + rig.random.choice(["", " answer"])
    with rig.holding(rig.kafka_relay, label, rig.random.randint(0, 2), then="tear"):
        pass


@fault(4, any_time=True)
def source_stalls(rig: Rig) -> None:
    with rig.source_relay.stalled():
        rig.linger(15)


@fault(4, any_time=True)
def kafka_stalls(rig: Rig) -> None:
    with rig.kafka_relay.stalled():
        rig.linger(15)


@fault(0.1)
def source_goes_silent_for_good(rig: Rig) -> None:
    with rig.logging("streaming from"):
        rig.source_relay.black_hole()


@fault(1)
def kafka_goes_silent_for_good(rig: Rig) -> None:
    with rig.holding(rig.kafka_relay, None, rig.random.randint(0, 20)):
        rig.kafka_relay.black_hole()


@fault(6)
def commit_arrives_late(rig: Rig) -> None:
    """The worker repeats a request, and the first copy arrives amid its next transaction."""
    relay = rig.kafka_relay
    with rig.holding(relay, rig.commit_request, then="cut") as request:
        if rig.random.random() < 0.3:
            rig.kill()
            rig.respawn()
    with rig.holding(relay, "Produce", rig.random.randint(1, 4)):
        relay.deliver_late(request)


@fault(4, any_time=True)
def broker_freezes(rig: Rig) -> None:
    with rig.random.choice(rig.brokers.servers).frozen():
        rig.linger(15)


@fault(0.2, any_time=True)
def broker_restarts(rig: Rig) -> None:
    with rig.random.choice(rig.brokers.servers).stopped(crashed=rig.random.random() < 0.5):
        rig.linger()
    rig.brokers.wait_until_in_sync()


def _has_replicas(rig: Rig) -> bool:
    return len(rig.brokers.servers) > 1


def _kill_broker_at(rig: Rig, broker: KafkaServer, label: str) -> None:
    """The stream must go on while it is away."""
    with rig.holding(rig.kafka_relay, label + rig.random.choice(["", " answer"]), then="cut"):
        broker.stop(crashed=True)
    if rig.random.random() < 0.3:
        rig.kill()
        rig.respawn()
    rig.linger()
    rig.settle()
    broker.start()
    rig.brokers.wait_until_in_sync()


@fault(1, needs=_has_replicas)
def leader_is_killed(rig: Rig) -> None:
    _kill_broker_at(rig, rig.brokers.leader_of(rig.pipeline.topic("tellers")), "Produce")


@fault(1, needs=lambda rig: _has_replicas(rig) and rig.exactly_once)
def coordinator_is_killed(rig: Rig) -> None:
    _kill_broker_at(
        rig, rig.brokers.coordinator(), rig.random.choice(["AddPartitionsToTxn", "EndTxn"])
    )


@fault(0.3, needs=_has_replicas)
def brokers_restart_in_turn(rig: Rig) -> None:
    for broker in rig.brokers.servers:
        with broker.stopped():
            rig.linger()
            rig.settle()
        rig.brokers.wait_until_in_sync()


@fault(2, any_time=True, needs=_has_replicas)
def leaders_return_to_their_brokers(rig: Rig) -> None:
    rig.brokers.elect(ElectionType.PREFERRED)


@fault(2, any_time=True, needs=lambda rig: rig.restart_database)
def database_restarts(rig: Rig) -> None:
    assert rig.restart_database
    rig.restart_database(rig.random.random() < 0.5)
    rig.pipeline.database.reconnect()


@fault(0.5, needs=lambda _: FAILOVER)
def database_fails_over_and_back(rig: PostgresRig) -> None:
    """The relay leads to the first server alone, so the other faults need that as the primary."""
    for _ in range(2):
        crash = rig.random.random() < 0.5
        if crash:
            # Or it might deliver a commit that the standby never gets, which is a gap.
            rig.kill()
            rig.workload.wait_for_commits(TELLERS + 1)
        subprocess.run(f"{FAILOVER} {'immediate' if crash else 'fast'}", shell=True, check=True)
        if crash:
            rig.respawn()
        rig.pipeline.database.reconnect()
        rig.linger()
        rig.settle()


def _maintain(rig: PostgresRig) -> None:
    """Nothing here changes a row, so nothing may be sent for it."""
    table = rig.random.choice(["checking", "savings", "cards"])
    column = f"ALTER TABLE {table} ALTER stamp"
    choices = [
        [f"VACUUM FULL {table}"],
        [f"CLUSTER {table} USING {table}_pkey"],
        [f"REINDEX TABLE {table}"],
        [f"VACUUM ANALYZE {table}", "CHECKPOINT"],
        [f"CREATE INDEX spare ON {table} (stamp)", "DROP INDEX spare"],
        [f"{column} SET NOT NULL", f"{column} DROP NOT NULL"],
    ]
    for statement in rig.random.choice(choices):
        wait_for(statement, partial(_runs_without_deadlock, rig, statement))


def _runs_without_deadlock(rig: PostgresRig, statement: str) -> bool:
    """REINDEX deadlocks with a teller who has read the table, and is about to write to it."""
    try:
        rig.pipeline.database.execute(statement)
    except psycopg.errors.DeadlockDetected:
        return False
    return True


@fault(3, any_time=True)
def maintenance(rig: PostgresRig) -> None:
    _maintain(rig)


@fault(3)
def crash_within_a_long_transaction(rig: Rig) -> None:
    """Its changes lie before the checkpoint in the log, and its commit after it."""
    with rig.workload.long_transaction():
        if isinstance(rig, PostgresRig):
            _maintain(rig)
        rig.linger()
        rig.settle()
        rig.kill()
        if isinstance(rig, PostgresRig):
            _maintain(rig)
        rig.respawn()
        if rig.random.random() < 0.5:
            rig.settle()


@fault(1.5, needs=lambda rig: rig.pipeline.launcher)
def spill_disk_fills(rig: Rig) -> None:
    with rig.spill_disk_full(), rig.logging("No space left on device"):
        rig.workload.commit_a_large_one()


@fault(4)
def checkpoint_store_fails(rig: Rig) -> None:
    before = rig.worker.log.count("CheckpointUnavailable")
    with rig.pipeline.checkpoint_unwritable():
        rig.worker.wait_for_log("CheckpointUnavailable", before + 1)
        rig.linger()
        if rig.random.random() < 0.3:
            rig.source_relay.cut()
            rig.linger()


@fault(5, any_time=True)
def binlog_rotates(rig: MysqlRig) -> None:
    rig.pipeline.database.execute(*["FLUSH BINARY LOGS"] * rig.random.randint(1, 3))


@fault(3)
def binlog_is_purged_up_to_the_checkpoint(rig: MysqlRig) -> None:
    database = rig.pipeline.database
    database.execute("FLUSH BINARY LOGS")
    rig.settle()
    rig.kill()
    database.execute("FLUSH BINARY LOGS", f"PURGE BINARY LOGS TO '{rig.pipeline.reached()[0]}'")
    rig.respawn()


@fault(4)
def dump_thread_is_killed(rig: MysqlRig) -> None:
    rig.kill_sessions("command LIKE 'Binlog Dump%'")


@fault(3)
def other_sessions_are_killed(rig: MysqlRig) -> None:
    """The worker loses its lock and keeps its dump, so another can start beside it."""
    old = rig.worker
    rig.kill_sessions("command NOT LIKE 'Binlog Dump%'")
    if rig.random.random() < 0.5:
        rig.respawn()
        new = rig.worker
        new.wait_for("it to try the lock", lambda: "SlotBusy" in new.log or new.connects)
        rig.linger()
        rig.kill(old)


def _moves_columns(rig: MysqlRig) -> bool:
    """False if a resync has the table open: its worker cannot give way through a stalled relay."""
    rig.linger()
    with rig.source_relay.stalled(), rig.pipeline.database.another_session() as session:
        try:
            session.execute(
                "SET lock_wait_timeout = 2", "ALTER TABLE counter ADD spare bigint FIRST"
            )
        except pymysql.OperationalError as error:
            if error.args[0] != ER.LOCK_WAIT_TIMEOUT:
                raise
            return False
        rig.workload.wait_for_commits(TELLERS + 1)
        rig.pipeline.database.execute("ALTER TABLE counter DROP spare")
        rig.workload.wait_for_commits(TELLERS + 1)
    return True


@fault(3)
def columns_move_while_the_worker_is_behind(rig: MysqlRig) -> None:
    """Only the DDL in the binlog tells how to read the rows between the two statements."""
    wait_for("the columns to move", partial(_moves_columns, rig))
    with rig.holding(rig.kafka_relay, rig.commit_request, rig.random.randint(0, 2), then="cut"):
        rig.kill()
    rig.respawn()
