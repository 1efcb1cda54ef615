"""What can happen to a cluster of brokers, and changes which guarantees hold."""

from collections import Counter
from contextlib import ExitStack
from random import Random

import pytest
from confluent_kafka.cimpl import NewPartitions

from chaos.brokers import Brokers
from chaos.checker import check
from chaos.evidence import read_topics, read_truth
from chaos.rig import RigOpener
from chaos.settings import BROKERS
from harness.copies import Churn, assert_replay_is_the_table, differences, fill
from harness.database import Database
from harness.kafka_relay import KafkaRelay
from harness.marks import ANY_DIALECT, BOTH_DELIVERIES, EXACTLY_ONCE
from harness.pipeline import Pipeline
from harness.wait import PATIENCE

pytestmark = [ANY_DIALECT, pytest.mark.skipif(BROKERS < 3, reason="make test-brokers runs it")]


@EXACTLY_ONCE
def test_added_partitions_lose_nothing_and_are_reported(
    db: Database, pipeline: Pipeline, brokers: Brokers, open_rig: RigOpener
) -> None:
    topic = pipeline.topic("checking")
    pipeline.configure({"kafka.properties": {"metadata.max.age.ms": 3000}})
    pipeline.run_once()
    with open_rig(None) as rig:
        rig.settle()
        admin = brokers.admin()
        admin.create_partitions([NewPartitions(topic, 7)])[topic].result(PATIENCE)
        rig.worker.wait_for_log(f"PartitionsAdded: the topic {topic} ")
        rig.kill()
        rig.respawn()
        rig.workload.wait_for_commits(50)
    rig.settle()
    rig.worker.stop()

    records = list(read_topics(pipeline))
    assert max(record.partition for record in records) > 2
    findings = check(read_truth(db), records, exactly_once=True)
    assert {finding.detail.partition(" of ")[2] for finding in findings} == {
        "checking is in two partitions"
    }
    assert differences(pipeline, "checking") == (0, 0, 0)


@BOTH_DELIVERIES
@pytest.mark.parametrize("elected", ["the table's topic", "all topics"])
@pytest.mark.parametrize("worker", ["running", "stopped"])
def test_what_an_unclean_election_loses_is_sent_again(
    seed: int,
    db: Database,
    pipeline: Pipeline,
    kafka_relay: KafkaRelay,
    brokers: Brokers,
    elected: str,
    worker: str,
) -> None:
    db.create_table()
    pipeline.start()
    fill(db, 300)
    laggard, *others = Random(seed).sample(brokers.servers, 3)
    # The next test needs all brokers, even if this one fails.
    with ExitStack() as laggard_down:
        with Churn(db, 300, seed=seed, writers=2) as churn:
            churn.wait_for_more()
            # It then has a transaction's records, and never gets their markers.
            is_atomic = pipeline.spec["kafka"]["delivery"] == "ExactlyOnce"
            with kafka_relay.trap("EndTxn" if is_atomic else "Produce") as trap:
                pipeline.runs[-1].wait_for("a commit", lambda: trap.frame)
                laggard_down.enter_context(laggard.stopped(crashed=True))
            churn.wait_for_more()
        delivered = pipeline.records()
        if worker == "stopped":
            pipeline.runs[-1].stop()

        with others[0].stopped(crashed=True), others[1].stopped(crashed=True):
            laggard_down.close()
            topics = [] if elected == "all topics" else [pipeline.topic()]
            brokers.elect_uncleanly(laggard, *topics)
    brokers.wait_until_in_sync()

    if worker == "stopped":
        pipeline.start()
    pipeline.runs[-1].wait_for_log("TopicLost")
    assert_replay_is_the_table(pipeline)
    kept = Counter(record.position for record in pipeline.records())
    assert any(record.position not in kept for record in delivered), "the election lost nothing"
