"""A running pipeline, as its spec, its Secret and its database change."""

from collections.abc import Callable

import pytest

from cluster.cdc import Cdc
from cluster.kubernetes import Cluster
from cluster.site import Release
from harness.database import Database
from harness.load import Load
from harness.source import PostgresSource
from harness.wait import wait_for

pytestmark = pytest.mark.only("postgres", "external", reason="one server is enough")
own_server = pytest.mark.only("postgres", reason="it needs a server to itself")


def test_a_table_is_added_by_an_edit_while_it_is_written_to(db: Database, cdc: Cdc) -> None:
    db.create_table("u")
    cdc.start({"tables.include": ["public.t"]})
    with Load(db) as old, Load(db, "u") as new:
        cdc.edit({"tables.include": ["public.t", "public.u"]})
        cdc.wait_until_ready()
        wait_for("the new table's rows", lambda: cdc.delivered("u"))
        new.wait_for_more()
    assert cdc.ids() == old.ids
    added = cdc.ids("u")
    assert added == new.ids[added[0] - 1 :]


def test_new_tables_are_taken_up_or_reported(db: Database, cdc: Cdc) -> None:
    cdc.start()
    db.create_table("unfit", full=False)
    db.create_table("u")
    db.insert(1, table="u")
    wait_for("the table's first row", lambda: cdc.delivered("u"))
    db.insert(2, table="u")
    assert set(cdc.ids("u")) == {1, 2}
    assert "public.unfit" in cdc.wait_for_reason("TablesNeedAttention", "TableWarning")
    cdc.wait_until_ready()


def test_an_edit_that_fails_the_checks_leaves_the_worker_running(db: Database, cdc: Cdc) -> None:
    cdc.start()
    pod = cdc.pod()
    cdc.edit({"source.password.secretKeyRef.key": "typo"})
    assert "has no key typo" in cdc.wait_for_reason("SecretUnreadable")
    db.insert(1)
    assert cdc.ids() == [1]
    cdc.edit({"source.password.secretKeyRef.key": "password"})
    cdc.wait_until_ready()
    assert cdc.pod() == pod


def test_pause_and_resume(db: Database, cdc: Cdc) -> None:
    cdc.start()
    with Load(db) as load:
        cdc.edit({"paused": True})
        cdc.wait_for_reason("Paused")
        db.wait_until_slots_are_free()
        load.wait_for_more()
    assert len(cdc.delivered()) < load.written
    cdc.edit({"paused": False})
    assert cdc.ids() == load.ids


@own_server
@pytest.mark.slow
def test_a_rotated_password_is_picked_up_and_never_shown(
    source: PostgresSource, db: Database, release: Release, make_cdc: Callable[..., Cdc]
) -> None:
    role = source.create_role("SUPERUSER")
    cdc = make_cdc(endpoint=role)
    cdc.start()
    pod = cdc.pod()

    source.change_password(role, "Rotated@2")
    sessions = f"pg_stat_activity WHERE usename = '{role.user}'"
    db.execute(f"SELECT pg_terminate_backend(pid) FROM {sessions}")
    db.insert(1)
    assert "source.password" in cdc.wait_for_reason("LoginRejected")
    cdc.secret_data["password"] = "Rotated@2"
    cdc.cluster.apply(cdc.namespace, cdc.secret())
    assert cdc.ids() == [1]
    cdc.wait_until_ready()
    assert (cdc.pod(), pod.status()["restartCount"]) == (pod, 0)

    shown = cdc.kubectl("get", "cdc,events,pods,deployments,configmaps", "--output=json")
    shown += pod.kubectl("logs") + release.leader().kubectl("logs")
    assert role.password not in shown
    assert "Rotated@2" not in shown


@pytest.mark.slow
def test_a_settled_pipeline_causes_no_writes_beyond_checkpoint_and_status(
    cluster: Cluster, db: Database, release: Release, cdc: Cdc
) -> None:
    # So near the threshold, the operator measures every few seconds.
    cdc.start({"source.slot.walWarning": "96Mi"})

    def announced() -> bool:
        logged = cluster.writes(cdc.namespace)
        return any(w.resource == "events" and w.name.startswith(cdc.name) for w in logged)

    wait_for("the event that says so", announced)
    settled = len(cluster.writes(cdc.namespace))

    def writes() -> list[tuple[str, str]]:
        later = cluster.writes(cdc.namespace)[settled:]
        return [(write.account, write.resource) for write in later if write.resource != "leases"]

    report = (f"{cdc.name}-cdc-worker", "cdcpipelines/status")
    checkpoint = (f"{cdc.name}-cdc-worker", "configmaps")
    measurement = (f"{release.name}-operator", "cdcpipelines/status")
    db.insert(1)
    wait_for("three reports", lambda: writes().count(report) >= 3)
    assert set(writes()) - {measurement} == {report, checkpoint}
    # The retained WAL may pass a whole mebibyte, and that write may lose a race and be repeated.
    assert writes().count(measurement) <= 3


def test_a_new_operator_restarts_no_worker(release: Release, cdc: Cdc) -> None:
    cdc.start()
    deployment = ("deployments", cdc.namespace, f"{cdc.name}-cdc-worker")
    old = release.leader()
    old.delete()
    wait_for("another leader", lambda: release.leader() != old)
    cdc.edit({"source.slot.walWarning": "20Gi"})
    cdc.wait_until_ready()
    assert cdc.cluster.get(*deployment)["metadata"]["generation"] == 1


def write_wal(db: Database, segments: int) -> None:
    """A segment is 16 MiB."""
    db.execute(*["SELECT txid_current()", "SELECT pg_switch_wal()"] * segments)


@own_server
@pytest.mark.slow
def test_a_paused_pipeline_warns_of_wal_and_then_loses_its_slot(db: Database, cdc: Cdc) -> None:
    cdc.start({"source.slot": {"walWarning": "24Mi", "walLimit": "80Mi", "onLoss": "Stop"}})
    cdc.edit({"paused": True})
    cdc.wait_for_reason("Paused")
    db.insert(1)
    write_wal(db, 3)
    assert "disk fills" in cdc.wait_for_reason("WalAboveWarning", "WalWarning")
    assert cdc.read()["status"]["source"]["retainedWalBytes"] >= 24 << 20
    assert len(db.slots()) == 1

    write_wal(db, 4)
    assert "walLimit" in cdc.wait_for_event("WalLimitExceeded")
    cdc.wait_for_reason("NoSlot", "WalWarning")
    cdc.wait_for_reason("SlotLost", "InSync")
    cdc.edit({"paused": False})
    assert "Reset" in cdc.wait_for_reason("SlotLost")
    assert db.slots() == []

    cdc.edit({"request": {"id": "1", "action": "Reset"}})
    cdc.wait_until_ready()
    db.insert(2)
    assert cdc.ids() == [2]


@own_server
def test_the_wal_limit_stops_a_running_worker_first(db: Database, cdc: Cdc) -> None:
    cdc.start({"source.slot.walLimit": "40Mi", "source.slot.onLoss": "Continue"})
    pod = cdc.pod()
    with db.another_session() as session:
        session.execute("BEGIN", "INSERT INTO t VALUES (1)")  # It pins the slot's WAL.
        write_wal(db, 4)
        cdc.wait_for_event("WalLimitExceeded")
        wait_for("another worker", lambda: cdc.pod() != pod)
    cdc.wait_until_ready()
    db.insert(2)
    assert cdc.ids() == [2]
    assert cdc.read()["status"]["source"]["lastLoss"]["reason"] == "WalLimitExceeded"


@own_server
def test_a_dbas_slot_and_publication_are_only_read(
    source: PostgresSource, db: Database, make_cdc: Callable[..., Cdc]
) -> None:
    cdc = make_cdc(endpoint=source.create_role("SUPERUSER"))  # It could change them.
    db.create_table("other")
    db.execute("CREATE PUBLICATION dba FOR TABLE t, other")
    theirs = {"name": "dba", "manage": False}
    cdc.apply({"source.slot": theirs, "source.publication": theirs, "tables.include": ["public.t"]})
    assert "pg_create_logical_replication_slot('dba'" in cdc.wait_for_reason("SlotMissing")
    db.create_slot("dba")
    db.insert(1)
    db.insert(1, table="other")
    assert (cdc.ids(), cdc.ids("other")) == ([1], [])

    cdc.delete()
    cdc.wait_until_gone()
    assert (db.slot().name, db.published_tables()) == ("dba", {"public.t", "public.other"})
