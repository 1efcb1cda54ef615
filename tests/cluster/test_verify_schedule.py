"""verify.schedule: its CronJob, its results and its rights."""

import pytest

from cluster.cdc import RARELY, Cdc
from harness.database import Database
from harness.wait import wait_for

pytestmark = pytest.mark.only("postgres", "external", reason="one server is enough")


@pytest.mark.slow
def test_a_difference_stands_until_a_later_run_agrees(db: Database, cdc: Cdc) -> None:
    no_deletes = [{"match": "public.t", "operations": ["Insert"]}]
    cdc.start({"verify.schedule": RARELY, "tables.rules": no_deletes})
    db.insert(1, 7654321)
    db.execute("DELETE FROM t WHERE id = 7654321")
    result = cdc.verify()
    assert (result["agrees"], result["differingTables"]) == (False, ["public.t"])
    assert (result["missingRows"], result["extraRows"], result["differingRows"]) == (0, 1, 0)
    message = cdc.wait_for_reason("VerifyDiffers", "InSync")
    assert "public.t" in message
    assert "7654321" not in f"{result} {message} {cdc.wait_for_event('VerifyDiffers')}"
    assert cdc.condition()["status"] == "True"

    cdc.edit({"paused": True})
    cdc.wait_for_reason("Paused")
    assert cdc.cron_job()["spec"]["suspend"]
    db.insert(7654321, 2)
    failed = cdc.verify()
    assert "no worker was streaming" in failed["error"]["message"]
    assert (failed["time"], "nextTime" in failed) == (result["time"], False)
    assert cdc.condition("InSync")["reason"] == "VerifyDiffers"

    cdc.edit({"paused": False})
    cdc.wait_until_ready()
    assert not cdc.cron_job()["spec"]["suspend"]
    result = cdc.verify()
    assert (result["agrees"], result["tableCount"], "error" in result) == (True, 1, False)
    assert cdc.condition("InSync")["status"] != "False"


def test_the_schedule_comes_and_goes_without_a_new_worker(cdc: Cdc) -> None:
    cdc.start()
    pod = cdc.pod()
    cdc.edit({"verify.schedule": "nightly"})
    assert '"30 3 * * *"' in cdc.wait_for_reason("InvalidManifest")

    cdc.edit({"verify.schedule": RARELY})
    cdc.wait_until_ready()
    assert cdc.cron_job()["spec"]["schedule"] == RARELY
    assert cdc.read()["status"]["verify"]["nextTime"].endswith("-02-29T00:00:00Z")
    account = f"system:serviceaccount:{cdc.namespace}:{cdc.verify_name}"
    assert cdc.cluster.rights(account, cdc.namespace) == {
        ("get", "configmaps", cdc.checkpoint_name)
    }

    cdc.edit({"verify": None})
    wait_for("the result to go", lambda: "verify" not in cdc.read()["status"])
    for kind in ("cronjobs", "serviceaccounts", "roles", "rolebindings"):
        assert not cdc.cluster.get(kind, cdc.namespace, cdc.verify_name)
    assert cdc.pod() == pod
