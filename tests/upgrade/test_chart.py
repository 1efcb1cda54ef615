"""From the released chart and image to today's, and back, while the application writes."""

import json
from collections.abc import Iterator

import pytest

from cluster.cdc import Cdc
from cluster.site import CHART, Release, Site, bare_site
from harness.database import Database
from harness.load import Load
from harness.source import Source
from harness.wait import wait_for
from upgrade import RELEASED

pytestmark = pytest.mark.only("postgres", "external", reason="one server is enough")


@pytest.fixture
def site() -> Iterator[Site]:
    with bare_site() as made:
        made.cluster.load(RELEASED.parent / "image.tar")
        yield made


def wait_until_it_streams(cdc: Cdc, tag: str) -> None:
    """A worker with that image delivers rows that it did not have at first."""

    def runs() -> bool:
        pods = [pod.read() for pod in cdc.pods() if pod.running]
        return [p["spec"]["containers"][0]["image"] for p in pods if p] == [
            f"localhost/vastcdc:{tag}"
        ]

    wait_for(f"a worker of {tag}", runs)
    before = len(cdc.delivered())
    wait_for("more rows", lambda: len(cdc.delivered()) > before)
    cdc.wait_until_ready()


def test_an_upgrade_and_rollbacks_lose_and_repeat_nothing(
    site: Site, source: Source, db: Database
) -> None:
    db.create_table()
    release = Release(site, {"image.tag": "released"}, str(RELEASED.parent / "source/helm"))
    site.wait_for_the_crd()
    cdc = Cdc(site, release.namespace, db, source.endpoint)
    cdc.start({"snapshot.mode": "Initial"})
    slot = db.slot().name
    assert cdc.checkpoint()["version"] == 1

    with Load(db) as load:
        wait_until_it_streams(cdc, "released")
        release.chart = CHART
        release.upgrade({"image.tag": "dev"})
        wait_until_it_streams(cdc, "dev")
        site.cluster.kubectl("get", "validatingadmissionpolicybinding", "secrets.vastcdc.io")

        # The released worker cannot read what today's has stored, and must leave it alone.
        release.roll_back()
        cdc.wait_for_reason("CheckpointTooNew")
        stored, delivered = json.dumps(cdc.checkpoint()), cdc.delivered()
        load.wait_for_more()
        assert (json.dumps(cdc.checkpoint()), cdc.delivered()) == (stored, delivered)

        release.upgrade({"image.tag": "dev"})
        wait_until_it_streams(cdc, "dev")
        release.upgrade({"worker.image.tag": "absent", "worker.image.pullPolicy": "Never"})
        cdc.wait_for_reason("WorkerImageUnavailable")
        release.roll_back()
        wait_until_it_streams(cdc, "dev")

    assert cdc.ids() == load.ids
    assert db.slot().name == slot
    cdc.delete()
    cdc.wait_until_gone()
    assert db.slots() == []
