"""Subscriptions come, change, pause, fail and go, and the others do not notice."""

from collections.abc import Mapping

import pytest

from harness.copies import is_copied, verify
from harness.database import Database
from harness.marks import ANY_DIALECT, BOTH_DELIVERIES
from harness.pipeline import Pipeline, states_in
from harness.subscriptions import (
    assert_has_its_rows,
    events_of,
    of_tenants,
    partner,
    records_of,
)
from harness.worker import Worker

pytestmark = ANY_DIALECT

COPY_OF_1 = [("INSERT", 1), ("INSERT", 4), ("INSERT", 7)]
TOO_LARGE = "repeat('x', 5000)"


def restart(pipeline: Pipeline, fields: Mapping[str, object]) -> Worker:
    if pipeline.runs and pipeline.runs[-1].running:
        pipeline.catch_up()
        pipeline.runs[-1].stop()
        pipeline.database.wait_until_slots_are_free()
    pipeline.configure(fields)
    return pipeline.start()


def wait_until_started(pipeline: Pipeline, name: str) -> None:
    pipeline.runs[-1].wait_for(
        f"{name} to have finished its snapshots",
        lambda: "startedAs" in states_in(pipeline.checkpoint()["progress"]).get(name, {}),
    )


@BOTH_DELIVERIES
def test_the_others_get_each_change_once(db: Database, pipeline: Pipeline) -> None:
    steady = partner("steady", 1)
    lives = [
        [],
        [partner("other", 2)],
        [partner("other", 2, paused=True)],
        [partner("other", 2)],
        [partner("other", 0)],
        [],
    ]
    for step, others in enumerate(lives):
        restart(pipeline, {"subscriptions": [steady, *others]})
        pipeline.catch_up()
        db.execute(
            f"INSERT INTO t VALUES ({100 + step}, 1, 'v'), ({200 + step}, 2, 'v')",
            f"DELETE FROM t WHERE id = {199 + step}",
        )
        if step in (1, 3, 4):
            assert_has_its_rows(pipeline, "other", 0 if step == 4 else 2)
    assert events_of(pipeline, "steady") == COPY_OF_1 + [("INSERT", 100 + n) for n in range(6)]
    assert len(pipeline.records()) == 9 + 6 * 2 + 5
    assert ("INSERT", 202) in events_of(pipeline, "other"), "its return made up for the pause"
    assert "other" not in states_in(pipeline.checkpoint()["progress"])


def test_a_paused_subscription_finds_the_ddl_of_that_time(db: Database, pipeline: Pipeline) -> None:
    db.create_table("u")
    db.insert(1, table="u")
    restart(pipeline, {"subscriptions": [partner("a", 1)], "defaultSubscription": False})
    restart(pipeline, {"subscriptions": [partner("a", 1, paused=True)]})
    db.execute("DROP TABLE u", "ALTER TABLE t ALTER tenant TYPE bigint USING tenant + 1")
    restart(pipeline, {"subscriptions": [partner("a", 1)]})
    pipeline.runs[-1].wait_for("the deletes", lambda: len(events_of(pipeline, "a", "u")) == 2)
    assert events_of(pipeline, "a", "u") == [("INSERT", 1), ("DELETE", 1)]
    assert_has_its_rows(pipeline, "a", 1)
    assert not pipeline.records()

    restart(pipeline, {"defaultSubscription": None})
    assert len(pipeline.records()) == 9
    assert verify(pipeline)[0] == 0


def test_those_that_cannot_start_disturb_no_other(db: Database, pipeline: Pipeline) -> None:
    misspelt = partner("misspelt", 2)
    misspelt["tables"]["rules"][0]["where"][0]["column"] = "tenat"
    unused = partner("unused", 2)
    unused["tables"]["rules"][0]["match"] = "public.tt"
    faults = {
        "RuleMismatch": misspelt,
        "RuleUnused": unused,
        "TopicMissing": partner("late", 2, kafka={"createTopics": False}),
        "TopicShared": partner("thief", 2, kafka={"topic": pipeline.topic("t", "good.public")}),
        "UnknownTimeZone": partner("lost", 2, timeZone="Mars/Olympus"),
    }
    worker = restart(pipeline, {"subscriptions": [partner("good", 1), *faults.values()]})
    check = pipeline.spawn(command="check")
    assert check.wait() == 1
    for reason, subscription in faults.items():
        assert f"{reason}: in the subscription {subscription['name']}," in worker.log
        assert reason in check.output
    assert "gets 1 table(s), 1 of them with a row filter" in check.output

    pipeline.kafka.create_topic(pipeline.topic("t", "late.public"))
    wait_until_started(pipeline, "late")
    db.execute("INSERT INTO t VALUES (10, 1, 'v'), (11, 2, 'v')")
    assert_has_its_rows(pipeline, "late", 2)
    assert events_of(pipeline, "good") == [*COPY_OF_1, ("INSERT", 10)]
    assert len(pipeline.topics()) == 3
    status, output = verify(pipeline, "--subscription", "misspelt")
    assert (status, "Its subscription has not started" in output) == (1, True)


@BOTH_DELIVERIES
@pytest.mark.parametrize("on_error", ["Stop", "Suspend"])
def test_a_later_failure(db: Database, pipeline: Pipeline, on_error: str) -> None:
    worker = restart(
        pipeline,
        {
            "subscriptions": [partner("good", 1), partner("bad", 2, onError=on_error)],
            "defaultSubscription": False,
            "kafka.maxMessageBytes": 4000,
        },
    )
    wait_until_started(pipeline, "bad")
    db.execute(
        "INSERT INTO t VALUES (10, 1, 'v')",
        f"INSERT INTO t VALUES (11, 1, 'v'), (12, 2, {TOO_LARGE}), (13, 2, 'v')",
        "DELETE FROM t WHERE id IN (2, 12)",
    )
    if on_error == "Stop":
        assert "in the subscription bad," in worker.fails_with("RecordTooLarge")
        assert events_of(pipeline, "good") == [*COPY_OF_1, ("INSERT", 10)]
        return
    worker.wait_for_log("RecordTooLarge: in the subscription bad,")
    worker.wait_for_log("may have changed while its subscription was set aside")
    assert_has_its_rows(pipeline, "bad", 2)
    assert events_of(pipeline, "good") == [*COPY_OF_1, ("INSERT", 10), ("INSERT", 11)]


def test_sends_some_rows_again_to_one_subscription(pipeline: Pipeline) -> None:
    restart(pipeline, {"subscriptions": [partner("a", 1), partner("b", 1)]})
    request = {"id": "again", "action": "Snapshot", "subscription": "a", "tables": ["public.t"]}
    later = {"column": "id", "operator": "Gt", "values": ["3"]}
    worker = restart(pipeline, {"request": request | {"where": [later | {"column": "di"}]}})
    assert "RequestRefused" in worker.log
    check = pipeline.spawn(command="check")
    assert check.wait() == 1
    assert 'RequestRefused: for public.t, request.where filters by "di"' in check.output
    restart(pipeline, {"request": request | {"where": [later]}})
    assert events_of(pipeline, "a") == [*COPY_OF_1, ("INSERT", 4), ("INSERT", 7)]
    assert all(is_copied(record) for record in records_of(pipeline, "a"))
    assert events_of(pipeline, "b") == COPY_OF_1
    assert len(pipeline.records()) == 9


def test_200_subscriptions_share_a_slot_and_a_copy(db: Database, pipeline: Pipeline) -> None:
    db.execute("TRUNCATE t", "INSERT INTO t SELECT g, g % 200, 'v' FROM generate_series(1, 1000) g")
    worker = restart(
        pipeline,
        {
            "subscriptions": [partner(f"p{n}", n) for n in range(200)],
            "defaultSubscription": False,
            "tables.rules": [{"match": "public.t", "where": of_tenants(*range(199))}],
        },
    )
    pipeline.catch_up()
    db.execute("UPDATE t SET tenant = (tenant + 1) % 200 WHERE id <= 400")
    for number in (0, 77, 198):
        assert_has_its_rows(pipeline, f"p{number}", number)
    assert not records_of(pipeline, "p199"), "the top level withholds its rows"
    assert worker.log.count("finished reading public.t") == 1
    assert len(db.slots()) == 1
