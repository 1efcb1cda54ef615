"""A mistake is refused or explained, holds up no other pipeline, and clears once it is fixed."""

from collections.abc import Callable, Iterator
from contextlib import closing

import pytest

from cluster.cdc import Cdc, Fields
from cluster.kubernetes import CommandError
from harness.database import Database
from harness.relay import Relay
from harness.source import Source

pytestmark = pytest.mark.only("postgres", "external", reason="one server is enough")


def test_the_api_server_refuses_invalid_and_immutable_changes(cdc: Cdc) -> None:
    cdc.cluster.apply(cdc.namespace, cdc.resource({"source.slot.name": "first"}))
    refusals: list[tuple[Fields, str]] = [
        ({"source.database": "other"}, "database cannot change"),
        ({"source.slot.name": "second"}, "slot's name cannot change"),
        ({"source.slot": None}, "slot's name cannot change"),
        ({"source.publication.name": "late"}, "publication's name cannot change"),
        ({"source.port": 70000}, "spec.source.port"),
        ({"source.host": "/run/postgresql"}, "spec.source.host"),
        ({"source.password": "in-the-clear"}, "spec.source.password"),
        ({"source.slot.walLimit": "ten"}, "spec.source.slot.walLimit"),
        ({"tables.include": []}, "spec.tables.include"),
        ({"kafka.delivery": "Twice"}, "spec.kafka.delivery"),
        ({"kafka.brokers": None}, "spec.kafka.brokers"),
    ]
    for fields, complaint in refusals:
        with pytest.raises(CommandError, match=complaint):
            cdc.edit(fields)
    with pytest.raises(CommandError, match=r'unknown field "spec\.pause"'):
        cdc.apply({"pause": True, "source.slot.name": "first"})
    assert cdc.read()["metadata"]["generation"] == 1


@pytest.fixture
def others_are_served(db: Database, make_cdc: Callable[..., Cdc]) -> Callable[[], None]:
    def check() -> None:
        other = make_cdc()
        other.start()
        db.insert(0)
        assert other.ids() == [0]

    return check


def assert_it_streams(cdc: Cdc) -> None:
    cdc.wait_until_ready()
    cdc.database.insert(1)
    assert cdc.ids() == [1]


def test_a_missing_secret(cdc: Cdc, others_are_served: Callable[[], None]) -> None:
    cdc.cluster.apply(cdc.namespace, cdc.resource())
    assert f"has no Secret {cdc.secret_name}" in cdc.wait_for_event("SecretUnreadable")
    assert cdc.condition("Stalled")["status"] == "True"
    assert "Provide the secret" in cdc.kubectl("describe", "cdc", cdc.name)
    others_are_served()
    cdc.cluster.apply(cdc.namespace, cdc.secret())
    assert_it_streams(cdc)


@pytest.fixture
def network(source: Source) -> Iterator[Relay]:
    with closing(Relay(source.endpoint)) as relay:
        yield relay


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "reason"), [("refusing", "DatabaseUnreachable"), ("silent", "DatabaseSilent")]
)
def test_an_unreachable_database(
    network: Relay,
    make_cdc: Callable[..., Cdc],
    others_are_served: Callable[[], None],
    fault: str,
    reason: str,
) -> None:
    setattr(network, fault, True)
    cdc = make_cdc(endpoint=network.endpoint)
    cdc.apply()
    others_are_served()
    assert "If this lasts" in cdc.wait_for_reason(reason)
    assert cdc.condition("Reconciling")["status"] == "True"
    setattr(network, fault, False)
    assert_it_streams(cdc)


@pytest.mark.slow
def test_a_slot_claimed_twice(db: Database, make_cdc: Callable[..., Cdc]) -> None:
    holder, rival, fleeting = make_cdc(), make_cdc(), make_cdc()
    slot = {"source.slot.name": holder.name}
    holder.start(slot)
    for late in (rival, fleeting):
        late.apply(slot)
        message = late.wait_for_reason("SlotClaimed")
        assert holder.name in message
        assert "another source.slot.name" in message

    fleeting.delete()
    fleeting.wait_until_gone()
    db.insert(0)
    assert holder.ids() == [0]
    holder.delete()
    assert_it_streams(rival)


def test_someone_elses_slot_and_publication_are_not_taken_over(db: Database, cdc: Cdc) -> None:
    db.execute("CREATE PUBLICATION theirs")
    db.create_slot(cdc.name)
    cdc.apply({"source.slot.name": cdc.name, "source.publication.name": "theirs"})
    assert "source.slot.manage" in cdc.wait_for_reason("SlotExists")
    cdc.edit({"source.slot.manage": False})
    assert "source.publication.manage" in cdc.wait_for_reason("PublicationExists")
    cdc.edit({"source.slot.manage": True})
    cdc.delete()
    cdc.wait_until_gone()
    assert (db.slot().name, db.publications()) == (cdc.name, ["theirs"])


def test_pod_fields_that_kubernetes_refuses(cdc: Cdc) -> None:
    cdc.apply({"worker.tolerations": [{"operater": "Exists"}]})
    assert "operater" in cdc.wait_for_reason("ApiRejected")
    cdc.edit({"worker.tolerations": None, "worker.nodeSelector": {"disk": "none"}})
    assert "nodeSelector" in cdc.wait_for_reason("WorkerUnschedulable")
    cdc.edit({"worker.nodeSelector": None})
    assert_it_streams(cdc)


def test_a_table_that_cannot_be_served(db: Database, cdc: Cdc) -> None:
    db.execute("ALTER TABLE t REPLICA IDENTITY DEFAULT")
    cdc.apply()
    assert "REPLICA IDENTITY FULL" in cdc.wait_for_reason("TableRefused")
    assert db.slots() == []
    cdc.edit({"tables.replicaIdentity": "SetFull"})
    assert_it_streams(cdc)


def test_someone_elses_object_is_left_alone(cdc: Cdc) -> None:
    cdc.kubectl("create", "configmap", cdc.checkpoint_name, "--from-literal=theirs=1")
    cdc.apply()
    assert cdc.checkpoint_name in cdc.wait_for_reason("NameTaken")
    cdc.delete()
    cdc.wait_until_gone()
    theirs = cdc.cluster.get("configmaps", cdc.namespace, cdc.checkpoint_name)
    assert theirs["data"] == {"theirs": "1"}
