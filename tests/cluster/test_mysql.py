"""The operator and the image with a MySQL source."""

from collections.abc import Iterator

import pytest

from cluster.cdc import Cdc
from cluster.site import Site
from harness.mysql import PASSWORD, VERSION, MysqlDatabase
from harness.plugin import server_folder
from harness.servers import MysqlServer
from harness.wait import wait_for

pytestmark = pytest.mark.only("postgres", "external", reason="that server is not read")


@pytest.fixture
def shop() -> Iterator[MysqlDatabase]:
    server = MysqlServer(server_folder("mysql"))
    server.up(VERSION)
    with MysqlDatabase.create(server) as made:
        yield made
    server.down()


def test_a_pipeline_copies_streams_and_goes(shop: MysqlDatabase, site: Site, cdc: Cdc) -> None:
    def sent() -> list[int]:
        records = site.kafka.read(f"{cdc.namespace}.{cdc.name}.{shop.name}.t")
        return [int(r.key["id"]) for r in sorted(records, key=lambda record: record.position)]

    shop.create_table()
    shop.insert(1)
    cdc.secret_data = {"password": PASSWORD}
    cdc.start(
        {
            "source.engine": "mysql",
            "source.host": site.cluster.expose(shop.server.port),
            "source.port": shop.server.port,
            "source.user": shop.create_account(),
            "source.replicationPort": None,
            "source.database": None,
            "source.tls.mode": None,
            "source.tls.ca": None,
            "tables.include": [f"{shop.name}.*"],
            "snapshot.mode": None,
        }
    )
    wait_for("the copy", lambda: sent() == [1])
    cdc.kubectl("delete", "pod", cdc.pod().name)
    shop.insert(2)
    wait_for("the change", lambda: len(sent()) > 1)
    assert sent() == [1, 2]
    cdc.delete()
    cdc.wait_until_gone()
