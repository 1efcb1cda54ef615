"""Deleting leaves no slot and nothing stuck, or else says what is left and how to go on."""

from collections.abc import Callable
from contextlib import closing

import pytest

from cluster.cdc import Cdc
from cluster.site import Release, Site
from harness.database import Database
from harness.load import Load
from harness.relay import Relay
from harness.source import Source
from harness.wait import wait_for

pytestmark = pytest.mark.only("postgres", "external", reason="one server is enough")
CHECKPOINT = frozenset({"configmaps"})


def test_deleting_removes_everything_though_the_secret_went_first(db: Database, cdc: Cdc) -> None:
    cdc.start()
    with Load(db):
        cdc.kubectl("delete", "secret", cdc.secret_name)
        cdc.delete()
        cdc.wait_until_gone()
    assert (db.slots(), db.publications()) == ([], [])


def test_a_namesake_of_a_deleted_pipeline_starts_afresh(db: Database, cdc: Cdc) -> None:
    cdc.start()
    db.insert(1)
    assert cdc.ids() == [1]
    cdc.delete()
    wait_for("the pipeline to go", lambda: not cdc.read())
    db.insert(2)
    cdc.start()
    db.insert(3)
    assert cdc.ids() == [1, 3]


def test_a_namesake_of_a_retained_pipeline_resumes(db: Database, cdc: Cdc) -> None:
    cdc.fields["source.slot.name"] = cdc.name  # So that only the checkpoint says whose it is.
    cdc.start({"source.slot.deletionPolicy": "Retain"})
    with Load(db) as load:
        cdc.delete()
        cdc.wait_until_gone(leaving=CHECKPOINT)
        assert db.slot().name in cdc.wait_for_event("SlotLeftBehind")
        load.wait_for_more()
        cdc.start()
    assert cdc.ids() == load.ids


@pytest.mark.slow
@pytest.mark.parametrize("operator", ["inside", "outside"])
def test_deleting_the_namespace(
    site: Site,
    db: Database,
    make_cdc: Callable[..., Cdc],
    install: Callable[..., Release],
    operator: str,
) -> None:
    if operator == "inside":
        namespace = install().namespace
    else:
        namespace = site.new_namespace()
        install({"watchNamespaces": [namespace]})
    running, paused = make_cdc(namespace), make_cdc(namespace)
    paused.apply({"paused": True})
    running.start()
    paused.wait_for_reason("Paused")
    assert len(db.slots()) == 2

    site.cluster.kubectl("delete", "namespace", namespace, "--wait=false")
    wait_for("the namespace to go", lambda: not site.cluster.get("namespaces", "", namespace))
    assert (db.slots(), db.publications()) == ([], [])


def test_with_the_database_gone_retain_is_the_way_out(
    source: Source, db: Database, make_cdc: Callable[..., Cdc]
) -> None:
    with closing(Relay(source.endpoint)) as relay:
        cdc = make_cdc(endpoint=relay.endpoint)
        cdc.start()
    cdc.delete()

    def way_out_is_named() -> bool:
        return "deletionPolicy to Retain" in cdc.condition().get("message", "")

    wait_for("the status to name the way out", way_out_is_named)
    cdc.edit({"source.slot.deletionPolicy": "Retain"})
    cdc.wait_until_gone(leaving=CHECKPOINT)
    assert f"pg_drop_replication_slot('{db.slot().name}')" in cdc.wait_for_event("SlotLeftBehind")


def test_without_the_operator_workers_run_on_and_deletion_waits(
    db: Database, make_cdc: Callable[..., Cdc], install: Callable[..., Release]
) -> None:
    release = install()
    cdc = make_cdc(release.namespace)
    cdc.start()
    release.upgrade({"replicas": 0})
    release.wait_until_stopped()
    cdc.delete()
    db.insert(1)
    assert cdc.ids() == [1]
    release.upgrade({"replicas": 1})
    cdc.wait_until_gone()
    assert db.slots() == []


def test_with_the_operator_uninstalled_the_manuals_commands_clean_up(
    db: Database, make_cdc: Callable[..., Cdc], install: Callable[..., Release]
) -> None:
    release = install()
    cdc = make_cdc(release.namespace)
    cdc.start()
    release.uninstall()
    cdc.delete()
    objects = (f"cdc/{cdc.name}", f"secret/{cdc.name}-cdc-cleanup")
    cdc.kubectl("patch", *objects, "--type=merge", "-p", '{"metadata":{"finalizers":null}}')
    cdc.kubectl("delete", "configmap", cdc.checkpoint_name)
    cdc.wait_until_gone()
    assert len(db.slots()) == 1


@pytest.mark.only("postgres", reason="needs a second server")
def test_nothing_is_dropped_on_another_server(
    db: Database, cdc: Cdc, site: Site, make_source: Callable[..., Source]
) -> None:
    cdc.start()
    cdc.edit({"paused": True})
    cdc.wait_for_reason("Paused")
    other = make_source()
    twin = other.create_database(db.name)
    twin.create_slot(db.slot().name)
    site.cluster.expose(other.endpoint.port)
    # Held by its finalizer, and so never verified against the new address.
    cdc.edit({"source.port": 1})
    cdc.delete()
    cdc.cluster.apply(
        cdc.namespace, cdc.secret() | {"stringData": {"password": other.endpoint.password}}
    )
    cdc.edit({"source.port": other.endpoint.port})
    assert "another server" in cdc.wait_for_event("SlotLeftBehind")
    cdc.wait_until_gone()
    assert (len(db.slots()), len(twin.slots())) == (1, 1)
