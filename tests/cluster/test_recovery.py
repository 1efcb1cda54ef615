"""Whatever is killed, each row arrives once and in order."""

from collections.abc import Callable
from contextlib import suppress

import pytest

from cluster.cdc import Cdc
from cluster.kubernetes import Cluster, CommandError, Pod
from cluster.site import Release
from harness.database import Database
from harness.load import Load
from harness.source import PostgresSource
from harness.wait import wait_for

pytestmark = pytest.mark.only("postgres", "external", reason="one server is enough")


def delete(pod: Pod) -> None:
    pod.delete()
    wait_for("the pod to go", lambda: not pod.read())


def kill(pod: Pod) -> None:
    pod.signal("SIGKILL")
    assert pod.wait_for_restart()["exitCode"] == 137


def exhaust_memory(pod: Pod) -> None:
    # A nameless file in memory counts against the limit, yet the worker stays the largest process.
    with suppress(CommandError):
        pod.kubectl("exec", "--", "sh", "-c", "exec >/dev/shm/f; rm /dev/shm/f; exec cat /dev/zero")
    assert pod.wait_for_restart()["reason"] == "OOMKilled"


@pytest.mark.parametrize("end", [delete, kill, exhaust_memory])
def test_the_worker_ends_under_load(db: Database, cdc: Cdc, end: Callable[[Pod], None]) -> None:
    cdc.start({"worker.resources.limits": {"memory": "56Mi"}})
    epoch = cdc.checkpoint()["epoch"]
    with Load(db) as load:
        wait_for("rows to flow", cdc.delivered)
        end(cdc.pod())
        wait_for("another worker to take over", lambda: cdc.checkpoint()["epoch"] > epoch)
        load.wait_for_more()
    assert cdc.ids() == load.ids
    cdc.wait_until_ready()


@pytest.mark.slow
def test_a_worker_that_hangs_is_noticed(db: Database, cdc: Cdc) -> None:
    cdc.start()
    pod = cdc.pod()
    pod.signal("SIGSTOP")
    try:
        db.insert(1)
        assert f"kubectl logs {pod.name}" in cdc.wait_for_reason("WorkerSilent")
    finally:
        pod.signal("SIGCONT")
    cdc.wait_until_ready()
    assert cdc.ids() == [1]


# The operator's writes for a new pipeline, in order. The slot is made between the two groups.
EARLY_WRITES = ["cdcpipelines", "secrets", "status", "configmaps"]
LATE_WRITES = ["serviceaccounts", "roles", "rolebindings", "deployments"]


def hold_writes(release: Release) -> None:
    """Has the API server refuse the operator's write of X for the pipeline named before-X."""
    header = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": "hold"}}
    rule = {"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["CREATE", "UPDATE"]}
    written = "has(request.subResource) ? request.subResource : request.resource.resource"
    policy = {
        "matchConstraints": {"resourceRules": [rule | {"resources": ["*", "cdcpipelines/status"]}]},
        "matchConditions": [
            {"name": "operator", "expression": f"request.userInfo.username == '{release.account}'"}
        ],
        "validations": [
            {"expression": f"!object.metadata.name.startsWith('before-' + ({written}))"}
        ],
    }
    binding = {"policyName": "hold", "validationActions": ["Deny"]}
    release.cluster.apply(
        release.namespace,
        header | {"kind": "ValidatingAdmissionPolicy", "spec": policy},
        header | {"kind": "ValidatingAdmissionPolicyBinding", "spec": binding},
    )

    def in_force() -> bool:
        flags = ("-n", release.namespace, "--dry-run=server", "--as", release.account)
        try:
            release.cluster.kubectl("create", "configmap", "before-configmaps", *flags)
        except CommandError as error:
            return "'hold'" in str(error)
        return False

    wait_for("the policy to be in force", in_force)


@pytest.mark.slow
@pytest.mark.only("postgres", reason="it keeps the server from making slots")
def test_the_operator_is_killed_at_each_provisioning_step(
    cluster: Cluster, db: Database, make_cdc: Callable[..., Cdc], install: Callable[..., Release]
) -> None:
    """Ten pipelines are each held at another step, so that one kill finds the operator at all."""
    release = install()
    db.create_table("locked")
    steps = [*EARLY_WRITES, "publication", "slot", *LATE_WRITES]
    held = {step: make_cdc(release.namespace, name=f"before-{step}") for step in steps}

    def refused() -> set[str]:
        writes = [write for write in cluster.writes(release.namespace) if write.refused]
        return {
            step
            for step in steps
            for write in writes
            if write.name.startswith(f"before-{step}") and write.resource.endswith(step)
        }

    operator = release.leader()
    with db.another_session() as locker, db.another_session() as writer:
        hold_writes(release)
        try:
            for step in EARLY_WRITES + LATE_WRITES:
                held[step].apply({"tables.include": ["public.t"]})
            wait_for("each write to be refused", lambda: refused() == {*EARLY_WRITES, *LATE_WRITES})
            assert len(db.slots()) == len(LATE_WRITES)
            db.insert(1)

            locker.execute("BEGIN", "LOCK TABLE locked IN SHARE UPDATE EXCLUSIVE MODE")
            held["publication"].apply()
            held["publication"].wait_for_reason("DatabaseBusy")
            writer.execute("BEGIN", "SELECT txid_current()")
            held["slot"].apply({"tables.include": ["public.t"]})
            wait_for("a slot that waits", lambda: len(db.slots()) > len(LATE_WRITES))
            operator.signal("SIGKILL")
            operator.wait_for_restart()
        finally:
            cluster.kubectl("delete", "validatingadmissionpolicybinding", "hold")

    for cdc in held.values():
        cdc.wait_until_ready()
    db.insert(2)
    assert {step: cdc.ids() for step, cdc in held.items()} == {
        step: [1, 2] if step in LATE_WRITES else [2] for step in steps
    }
    assert len(db.slots()) == len(db.publications()) == len(steps)


@pytest.mark.only("postgres", reason="it restarts the server")
def test_the_database_restarts(source: PostgresSource, db: Database, cdc: Cdc) -> None:
    db.create_table("u")
    cdc.start()
    with Load(db) as before:
        before.wait_for_more()
    with source.server.stopped():
        assert "source.host" in cdc.wait_for_reason("DatabaseUnreachable")
    db.reconnect()
    with Load(db, "u") as after:
        cdc.wait_until_ready()
        after.wait_for_more()
    assert (cdc.ids(), cdc.ids("u")) == (before.ids, after.ids)


@pytest.mark.alone
def test_the_api_server_restarts(cluster: Cluster, db: Database, cdc: Cdc) -> None:
    cdc.start()
    pod = cdc.pod()
    with Load(db) as load:
        load.wait_for_more()
        cluster.stop_api()
        try:
            unstored = db.wal_position()
            goal = load.written + 3000  # Several checkpoint intervals of this load.
            wait_for("rows to go on flowing", lambda: len(cdc.delivered()) > goal)
            assert db.slot().confirmed <= unstored
        finally:
            cluster.start_api()
        load.wait_for_more()
    assert cdc.ids() == load.ids
    assert (cdc.pod(), pod.status()["restartCount"]) == (pod, 0)
    cdc.edit({"source.slot.walWarning": "20Gi"})  # The operator's watches are back too.
    cdc.wait_until_ready()


def test_deleted_objects_are_made_again(db: Database, cdc: Cdc) -> None:
    cdc.start()
    db.insert(1)
    assert cdc.ids() == [1]
    objects, pod = cdc.objects(), cdc.pod()
    cdc.kubectl("delete", "deployment,rolebinding", f"{cdc.name}-cdc-worker")
    db.insert(2)
    wait_for("the old pod to go", lambda: not pod.read())
    assert cdc.ids() == [1, 2]
    assert cdc.objects() == objects


def test_a_deleted_checkpoint_hides_no_gap(db: Database, cdc: Cdc) -> None:
    # With AtLeastOnce, Kafka is no witness.
    cdc.start({"kafka.delivery": "AtLeastOnce", "source.slot.onLoss": "Stop"})
    cdc.edit({"paused": True})
    cdc.wait_for_reason("Paused")
    cdc.kubectl("delete", "configmap", cdc.checkpoint_name)
    db.drop_slots()
    cdc.wait_for_event("CheckpointDeleted")
    cdc.edit({"paused": False})
    assert "Reset" in cdc.wait_for_reason("SlotLost")
    assert db.slots() == []
