"""The operator follows a pipeline to its next source."""

from cluster.cdc import Cdc
from harness.database import Database
from harness.source import Source
from harness.wait import wait_for


def test_the_next_source_is_claimed_moved_and_dropped(
    db: Database, source: Source, cdc: Cdc
) -> None:
    new = source.create_database()
    new.create_table()
    cdc.start()
    db.insert(1)
    moved = cdc.read()["spec"]["source"] | {"database": new.name, "slot": {"name": new.name}}
    cdc.edit({"nextSource": moved, "request": {"id": "move", "action": "Handover"}})
    cdc.wait_for_reason("HandoverWaiting")
    new.insert(2)

    db.execute(f"ALTER DATABASE {db.name} SET default_transaction_read_only = on")
    db.close()  # The worker waits for the sessions that may still write.
    wait_for("the new claim", lambda: cdc.read()["status"]["source"]["slot"] == new.name)
    db.reconnect()
    wait_for("the old slot to go", lambda: not db.slots())
    source.admin.execute(f"ALTER DATABASE {db.name} RESET default_transaction_read_only")

    cdc.edit({"source": moved, "nextSource": None})
    cdc.wait_until_ready()
    new.insert(3)
    assert cdc.ids() == [1, 2, 3]
    cdc.delete()
    cdc.wait_until_gone()
    assert new.slots() == []
