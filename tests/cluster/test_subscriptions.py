"""The operator reports on each subscription, and one that cannot start stops no other."""

import pytest

from cluster.cdc import Cdc, Fields
from cluster.kubernetes import CommandError, Object
from harness.database import Database
from harness.wait import wait_for

pytestmark = pytest.mark.only("postgres", "external", reason="one server is enough")


def partners(column: str, format_: str = "canal") -> Fields:
    where = [{"column": column, "operator": "Gt", "values": ["1"]}]
    filtered: Object = {"tables": {"rules": [{"match": "public.t", "where": where}]}}
    return {
        "subscriptions": [{"name": "a", "kafka": {"format": format_}}, {"name": "b"} | filtered]
    }


def test_one_that_cannot_start_is_reported_until_it_is_back(db: Database, cdc: Cdc) -> None:
    def states() -> dict[str, str]:
        return {one["name"]: one["state"] for one in cdc.read()["status"].get("subscriptions", [])}

    def sent(name: str) -> list[int]:
        records = cdc.kafka.read(f"{cdc.namespace}.{cdc.name}.{name}.public.t")
        return sorted(int(record.key["id"]) for record in records)

    cdc.start(partners("missing"))
    assert "b (RuleMismatch)" in cdc.wait_for_reason("SubscriptionSuspended", "InSync")
    assert "missing" in cdc.wait_for_event("SubscriptionSuspended")
    db.insert(1)
    assert (cdc.ids(), sent("a"), cdc.condition()["status"]) == ([1], [1], "True")
    with pytest.raises(CommandError, match="format cannot change"):
        cdc.edit(partners("missing", "debezium"))

    cdc.edit(partners("id"))
    assert "b" in cdc.wait_for_event("SubscriptionResumed")
    cdc.wait_for_reason("NoDivergence", "InSync")
    assert states() == dict.fromkeys(("default", "a", "b"), "Streaming")
    db.insert(2)
    assert (cdc.ids(), sent("a"), sent("b")) == ([1, 2], [1, 2], [2])

    cdc.edit({"paused": True})
    wait_for("the states to go with the worker", lambda: not states())
