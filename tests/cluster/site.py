"""What all cluster tests share: a Kubernetes that has the image and the CRD, and a Kafka."""

import json
import secrets
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from cluster.kubernetes import Cluster, Pod
from harness.kafka import Kafka
from harness.servers import ROOT, KafkaServer
from harness.wait import wait_for

IMAGE_ARCHIVE = ROOT / "build/image.tar"
CHART = str(ROOT / "helm")


class Site:
    """Any process can open the one that `new_site` has made in `folder`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.cluster = Cluster(folder / "cluster")
        own_address, self.broker_for_pods = (folder / "brokers").read_text().split()
        self.kafka = Kafka(own_address)

    def new_namespace(self) -> str:
        name = f"test-{secrets.token_hex(4)}"
        self.cluster.create_namespace(name)
        return name

    def wait_for_the_crd(self) -> None:
        self.cluster.kubectl("wait", "--for=condition=Established", "crd/cdcpipelines.vastcdc.io")


class _KafkaForPods(KafkaServer):
    def pod_port(self) -> int:
        return int(self._run("pod-port"))


@contextmanager
def bare_site() -> Iterator[Site]:
    """It lacks the CRD."""
    if not IMAGE_ARCHIVE.exists():
        raise FileNotFoundError(f"there is no {IMAGE_ARCHIVE}; run make cluster-image")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="vastcdc-site.")))
        cluster, broker = Cluster(folder / "cluster"), _KafkaForPods(folder / "kafka")
        stack.callback(broker.down)
        stack.callback(cluster.down)
        broker.up("--for-pods")
        cluster.up()
        cluster.load(IMAGE_ARCHIVE)
        host = cluster.expose(broker.pod_port())
        (folder / "brokers").write_text(f"{broker.address} {host}:{broker.pod_port()}")
        yield Site(folder)


@contextmanager
def new_site() -> Iterator[Site]:
    with bare_site() as site:
        # The first release installs the CRD and the admission policy, which must outlast it.
        Release(site, {"replicas": 0}).uninstall()
        site.wait_for_the_crd()
        yield site


class Release:
    """The chart with deploy/values/dev.yaml and `values`, installed in a new namespace."""

    name = "cdc"

    def __init__(
        self, site: Site, values: Mapping[str, object] | None = None, chart: str = CHART
    ) -> None:
        self.chart = chart
        self.cluster = site.cluster
        self.namespace = site.new_namespace()
        self.account = f"system:serviceaccount:{self.namespace}:{self.name}-operator"
        self._helm("install", values or {}, "--values", str(ROOT / "deploy/values/dev.yaml"))

    def _helm(self, command: str, values: Mapping[str, object], *flags: str) -> None:
        settings = [f"--set-json={path}={json.dumps(value)}" for path, value in values.items()]
        self.cluster.helm(command, self.name, self.chart, "-n", self.namespace, *flags, *settings)

    def upgrade(self, values: Mapping[str, object]) -> None:
        self._helm("upgrade", values, "--reuse-values")

    def roll_back(self) -> None:
        self.cluster.helm("rollback", self.name, "-n", self.namespace, "--wait")

    def uninstall(self) -> None:
        self.cluster.helm("uninstall", self.name, "-n", self.namespace, "--ignore-not-found")
        self.wait_until_stopped()

    def pods(self) -> list[Pod]:
        found = self.cluster.select("pods", self.namespace, "app.kubernetes.io/component=operator")
        return [Pod(self.cluster, self.namespace, p["metadata"]["name"], "operator") for p in found]

    def wait_until_stopped(self) -> None:
        wait_for("the operator to stop", lambda: not self.pods())

    def leader(self) -> Pod:
        def holder() -> Pod | None:
            lease = self.cluster.get("leases", self.namespace, f"{self.name}-operator")
            name = lease.get("spec", {}).get("holderIdentity")
            return next((pod for pod in self.pods() if pod.name == name and pod.running), None)

        return wait_for("an operator to lead", holder)
