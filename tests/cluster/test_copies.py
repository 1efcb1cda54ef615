"""Copies, a resync and deploy/verify.yaml."""

import json

import pytest
import yaml

from cluster.cdc import Cdc
from harness.copies import fill
from harness.database import Database
from harness.pipeline import snapshots_in
from harness.servers import ROOT
from harness.wait import wait_for


def run_the_verify_example(cdc: Cdc) -> str:
    """Returns the log of a Job that has succeeded."""
    saved = {"pipeline.yaml": cdc.kubectl("get", "cdc", cdc.name, "-o", "yaml")}
    name = f"{cdc.name}-verify"
    cdc.cluster.apply(
        cdc.namespace,
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": saved},
        *yaml.safe_load_all((ROOT / "deploy/verify.yaml").read_text().replace("shop", cdc.name)),
    )
    cdc.kubectl("create", "job", name, f"--from=cronjob/{name}")

    def ended() -> dict[str, object] | None:
        status = json.loads(cdc.kubectl("get", "job", name, "-o", "json"))["status"]
        return status if status.get("succeeded") or status.get("failed") else None

    status = wait_for("the Job to end", ended)
    log = cdc.kubectl("logs", f"job/{name}")
    assert status.get("succeeded") == 1, log
    return log


@pytest.mark.slow
def test_a_copy_and_then_a_resync_after_a_lost_slot(db: Database, cdc: Cdc) -> None:
    fill(db, 5000)
    cdc.start(
        {"snapshot.mode": None, "snapshot.maxRowsPerSecond": 10, "source.slot.onLoss": "Resync"}
    )
    copy = wait_for("the copy's status", lambda: cdc.read()["status"]["worker"].get("snapshot"))
    assert copy["tablesLeft"] == 1
    cdc.edit({"snapshot.maxRowsPerSecond": None})
    wait_for("the end of the copy", lambda: not snapshots_in(cdc.checkpoint()["progress"]))

    cdc.edit({"paused": True})
    cdc.wait_for_reason("Paused")
    wait_for("the worker to go", lambda: not cdc.pods())
    db.drop_slots()
    db.execute("DELETE FROM t WHERE id = 1", "UPDATE t SET v = 'new' WHERE id = 2")
    db.insert(5001)
    cdc.edit({"paused": False})
    assert "is gone" in cdc.wait_for_event("SlotLost")
    cdc.wait_until_ready()
    wait_for("the end of the resync", lambda: not snapshots_in(cdc.checkpoint()["progress"]))
    assert sorted(cdc.ids()[5000:]) == [1, 2, 5001]
    assert "The topics agree with the tables." in run_the_verify_example(cdc)
