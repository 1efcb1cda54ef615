"""deploy/sidecar.yaml, in a namespace that no operator serves."""

import pytest
import yaml

from cluster.cdc import Cdc
from cluster.kubernetes import Object, Pod
from cluster.site import Site
from harness.database import Database
from harness.load import Load
from harness.servers import ROOT
from harness.source import Source
from harness.wait import wait_for


class Sidecar(Cdc):
    checkpoint_name = "shop-checkpoint"


def adapt_example(site: Site, source: Source, sidecar: Sidecar) -> list[Object]:
    """Makes the edits that a user would. No database image can be pulled, so in its place a
    container on the same port passes connections on to the test's server."""
    text = (ROOT / "deploy/sidecar.yaml").read_text()
    for old, new in {
        "change-me": source.endpoint.password,
        "namespace: default": f"namespace: {sidecar.namespace}",
        "database: shop": f"database: {sidecar.database.name}",
        "kafka.example.internal:9092": site.broker_for_pods,
    }.items():
        assert old in text
        text = text.replace(old, new)
    objects: list[Object] = list(yaml.safe_load_all(text))
    server = [str(sidecar.fields["source.host"]), str(source.endpoint.port)]
    objects[-1]["spec"]["template"]["spec"]["containers"][0] |= {
        "image": "localhost/busybox:1",
        "args": ["nc", "-ll", "-p", "5432", "-e", "nc", *server],
    }
    objects[-1]["spec"]["template"]["spec"]["terminationGracePeriodSeconds"] = 2
    return objects


@pytest.mark.slow
@pytest.mark.only("postgres", reason="the example logs in as postgres")
def test_the_sidecar_example(site: Site, source: Source, db: Database) -> None:
    db.create_table()
    namespace = site.new_namespace()
    sidecar = Sidecar(site, namespace, db, source.endpoint, "shop")
    volume = {
        "accessModes": ["ReadWriteOnce"],
        "capacity": {"storage": "10Gi"},
        "hostPath": {"path": f"/var/lib/{namespace}", "type": "DirectoryOrCreate"},
    }
    header = {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": namespace}}
    objects = [header | {"spec": volume}, *adapt_example(site, source, sidecar)]
    site.cluster.apply(namespace, *objects)
    pod = Pod(site.cluster, namespace, "shop-db-0", "worker")
    try:
        assert sidecar.ids() == []
        epoch = sidecar.checkpoint()["epoch"]
        with Load(db) as load:
            wait_for("rows to flow", sidecar.delivered)
            site.cluster.apply(namespace, *objects)  # This must leave the checkpoint alone.
            pod.delete()
            wait_for("the next worker", lambda: sidecar.checkpoint()["epoch"] > epoch)
            load.wait_for_more()
        assert sidecar.ids() == load.ids
    finally:
        if pod.running:
            print(pod.kubectl("logs"))
        sidecar.kubectl("delete", "statefulset", "shop-db")
        wait_for("the pod to go", lambda: not pod.read())
