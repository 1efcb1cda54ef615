"""From `helm install` to rows in Kafka, and what kubectl shows of it."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from cluster.cdc import Cdc
from cluster.kubernetes import Cluster, CommandError
from cluster.site import CHART, Release, Site
from harness.database import Database
from harness.servers import ROOT
from harness.source import Source
from harness.wait import PATIENCE, wait_for

on_one_server = pytest.mark.only("postgres", "external", reason="one server is enough")


def test_rows_flow_after_one_apply(
    source: Source, db: Database, make_cdc: Callable[..., Cdc]
) -> None:
    # The certificate does not name the address by which pods know the server.
    secure = replace(source.endpoint, tls_mode="verify-ca", ca=source.ca)
    cdc = make_cdc(endpoint=secure if source.ca else None)
    db.insert(1)
    cdc.apply({"snapshot.mode": None})
    cdc.kubectl("wait", "--for=condition=Ready", f"cdc/{cdc.name}", f"--timeout={PATIENCE}s")
    assert cdc.ids() == [1]
    db.insert(2, 3)
    assert cdc.ids() == [1, 2, 3]

    claim = cdc.read()["status"]["source"]
    assert (db.slot().name, db.publications()) == (claim["slot"], [claim["publication"]])
    header, row = cdc.kubectl("get", "cdc", cdc.name).splitlines()
    assert header.split() == ["NAME", "READY", "REASON", "LAG", "POSITION", "INSYNC", "AGE"]
    assert re.fullmatch(r"\w+ +True +Streaming +\d+ +[0-9A-F]+/[0-9A-F]+ +\w+ +\w+", row)


@on_one_server
def test_a_name_that_no_label_can_hold(db: Database, make_cdc: Callable[..., Cdc]) -> None:
    cdc = make_cdc(name="shop.eu-" + "x" * 100)
    cdc.start()
    db.insert(1)
    assert wait_for("the row", cdc.delivered) == [1]


def test_kubectl_explains_the_fields(cluster: Cluster) -> None:
    text = cluster.kubectl("explain", "cdc.spec.source.slot.deletionPolicy")
    assert "Retain keeps the slot" in text


@on_one_server
def test_two_releases_side_by_side(
    db: Database, make_cdc: Callable[..., Cdc], install: Callable[..., Release]
) -> None:
    other = install()
    first = make_cdc()
    second = make_cdc(other.namespace, name=first.name)
    second.apply()
    first.start()
    second.wait_until_ready()
    db.insert(1)
    assert (first.ids(), second.ids()) == ([1], [1])

    second.delete()
    second.wait_until_gone()
    other.uninstall()
    db.insert(2)
    assert first.ids() == [1, 2]
    assert db.slot().name == first.read()["status"]["source"]["slot"]


@on_one_server
@pytest.mark.slow
def test_an_upgrade_reaches_the_workers_and_keeps_their_slots(
    db: Database, make_cdc: Callable[..., Cdc], install: Callable[..., Release]
) -> None:
    release = install({"clusterName": "east"})
    cdc = make_cdc(release.namespace)
    cdc.start()
    slot = db.slot().name

    absent = {"worker.image.tag": "absent", "worker.image.pullPolicy": "Never"}
    release.upgrade({"clusterName": "west", "imagePullSecrets": [{"name": "login"}], **absent})
    assert "imagePullSecrets" in cdc.wait_for_reason("WorkerImageUnavailable")
    pod = cdc.pod().read()["spec"]
    assert pod["containers"][0]["image"] == "localhost/vastcdc:absent"
    assert pod["imagePullSecrets"] == [{"name": "login"}]

    db.insert(1)
    release.upgrade({"worker.image.tag": "dev"})
    assert cdc.ids() == [1]
    assert db.slot().name == slot


@on_one_server
@pytest.mark.slow
def test_a_standby_takes_over_and_the_old_leader_steps_down(
    make_cdc: Callable[..., Cdc], install: Callable[..., Release]
) -> None:
    release = install({"replicas": 2})
    frozen = release.leader()
    frozen.signal("SIGSTOP")
    try:
        make_cdc(release.namespace).start()
    finally:
        frozen.signal("SIGCONT")
    assert frozen.wait_for_restart()["exitCode"] == 1
    assert "lost the lease" in frozen.kubectl("logs", "--previous")
    assert release.leader() != frozen


@on_one_server
@pytest.mark.alone
def test_one_release_can_serve_all_namespaces(
    site: Site, db: Database, make_cdc: Callable[..., Cdc], install: Callable[..., Release]
) -> None:
    install({"watchNamespaces": ["*"]})
    cdc = make_cdc(site.new_namespace())
    cdc.start()
    db.insert(1)
    assert cdc.ids() == [1]


@pytest.mark.parametrize("environment", ["staging", "prod"])
def test_the_values_of_an_environment_are_accepted(cluster: Cluster, environment: str) -> None:
    values = str(ROOT / f"deploy/values/{environment}.yaml")
    flags = ["--values", values, "--set=crds.install=false", "--set=watchNamespaces={kube-public}"]
    rendered = cluster.helm("template", "cdc", CHART, "-n", "default", *flags)
    assert "registry.example.internal/data/vastcdc:" in rendered
    cluster.kubectl("apply", "--dry-run=server", "-f", "-", stdin=rendered)
    cluster.helm("lint", "--strict", CHART, "--values", values)


@pytest.mark.parametrize(
    "value", ["watchNamespace={shop}", "watchNamespaces={*,shop}", "image.digest=latest"]
)
def test_a_wrong_value_is_refused(cluster: Cluster, value: str) -> None:
    with pytest.raises(CommandError, match="specifications of the schema"):
        cluster.helm("template", CHART, "--set", value)


@pytest.mark.parametrize("file", sorted(ROOT.glob("deploy/examples/*")), ids=lambda f: f.stem)
def test_an_example_lacks_only_its_secret(release: Release, cluster: Cluster, file: Path) -> None:
    """The Secret is left out, so that nothing connects to the hosts that the example names."""
    (example,) = (d for d in yaml.safe_load_all(file.read_text()) if d["kind"] == "CdcPipeline")
    cluster.apply(release.namespace, example)
    target = ("-n", release.namespace, "cdc", example["metadata"]["name"])
    try:
        cluster.kubectl("wait", *target, "--for=condition=Stalled", f"--timeout={PATIENCE}s")
        assert "SecretUnreadable" in cluster.kubectl("get", *target)
    finally:
        cluster.kubectl("delete", *target)
