"""A CdcPipeline in the cluster, with its Secret, its worker and what that has delivered."""

import json
import secrets
from collections.abc import Mapping

import yaml

from cluster.kubernetes import Object, Pod
from cluster.site import Site
from harness.database import Database
from harness.pipeline import snapshots_in
from harness.source import Endpoint
from harness.wait import wait_for

Fields = Mapping[str, object]
RARELY = "0 0 29 2 *"  # A verify.schedule for tests that start each run themselves.


def nest(fields: Fields) -> Object:
    """Turns dotted paths into a tree."""
    tree: Object = {}
    for path, value in fields.items():
        *parents, leaf = path.split(".")
        node = tree
        for parent in parents:
            node = node.setdefault(parent, {})
        node[leaf] = value
    return tree


class Cdc:
    """Takes every table of the schema `public`. Nothing is in the cluster before `apply`."""

    def __init__(
        self, site: Site, namespace: str, database: Database, endpoint: Endpoint, name: str = ""
    ) -> None:
        self.cluster = site.cluster
        self.kafka = site.kafka
        self.namespace = namespace
        self.database = database
        self.name = name or f"p{secrets.token_hex(4)}"
        self.secret_name = f"{self.name}-db"
        self.secret_data = {"password": endpoint.password}
        if endpoint.ca:
            self.secret_data["ca"] = endpoint.ca.read_text()
        if endpoint.replication_port:
            site.cluster.expose(endpoint.replication_port)
        self.fields: dict[str, object] = {
            "source.host": site.cluster.expose(endpoint.port),
            "source.port": endpoint.port,
            "source.replicationPort": endpoint.replication_port,
            "source.database": database.name,
            "source.user": endpoint.user,
            "source.password": self._reference("password"),
            "source.tls.mode": endpoint.tls_mode,
            "source.tls.ca": endpoint.ca and self._reference("ca"),
            "tables.include": ["public.*"],
            "snapshot.mode": "Never",
            "kafka.brokers": [site.broker_for_pods],
            "checkpoint.interval": "1s",
        }

    def _reference(self, key: str) -> Object:
        return {"secretKeyRef": {"name": self.secret_name, "key": key}}

    def secret(self) -> Object:
        metadata = {"name": self.secret_name}
        data = self.secret_data
        return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data}

    def resource(self, fields: Fields | None = None) -> Object:
        """`fields` are dotted paths under `spec`. None removes one."""
        merged = {**self.fields, **(fields or {})}
        return {
            "apiVersion": "vastcdc.io/v1",
            "kind": "CdcPipeline",
            "metadata": {"name": self.name},
            "spec": nest({path: value for path, value in merged.items() if value is not None}),
        }

    def apply(self, fields: Fields | None = None) -> None:
        self.cluster.apply(self.namespace, self.secret(), self.resource(fields))

    def start(self, fields: Fields | None = None) -> None:
        self.apply(fields)
        self.wait_until_ready()

    def kubectl(self, *arguments: str) -> str:
        return self.cluster.kubectl("-n", self.namespace, *arguments)

    def edit(self, fields: Fields) -> None:
        patch = json.dumps({"spec": nest(fields)})
        self.kubectl("patch", "cdc", self.name, "--type=merge", "--patch", patch)

    def delete(self) -> None:
        self.kubectl("delete", "cdc", self.name, "--wait=false", "--ignore-not-found")

    def read(self) -> Object:
        return self.cluster.get("cdcpipelines", self.namespace, self.name)

    def condition(self, kind: str = "Ready") -> Object:
        """Empty until the operator has seen the present spec."""
        resource = self.read()
        for condition in resource.get("status", {}).get("conditions", []):
            current = condition["observedGeneration"] == resource["metadata"]["generation"]
            if current and condition["type"] == kind:
                return dict(condition)
        return {}

    def wait_for_reason(self, reason: str, kind: str = "Ready") -> str:
        """Returns the condition's message."""

        def reached() -> Object | None:
            condition = self.condition(kind)
            return condition if condition.get("reason") == reason else None

        return str(wait_for(f"{kind} of {self.name} to say {reason}", reached)["message"])

    def wait_until_ready(self) -> None:
        wait_for(f"{self.name} to be ready", lambda: self.condition().get("status") == "True")

    def wait_for_event(self, reason: str) -> str:
        """Returns its message."""

        def messages() -> list[str]:
            events = self.cluster.select("events", self.namespace)
            ours = [event for event in events if event["involvedObject"]["name"] == self.name]
            return [event["message"] for event in ours if event["reason"] == reason]

        return wait_for(f"the event {reason}", messages)[0]

    def objects(self) -> set[str]:
        """The kinds of the objects that the operator has made for it."""
        kinds = ["configmaps", "cronjobs", "deployments", "pods", "secrets"]
        kinds += ["serviceaccounts", "roles", "rolebindings"]
        return {kind for kind in kinds if self.cluster.select(kind, self.namespace, self._label)}

    def wait_until_gone(self, leaving: frozenset[str] = frozenset()) -> None:
        wait_for(f"{self.name} to go", lambda: not self.read())
        wait_for(f"the objects of {self.name} to go", lambda: self.objects() == leaving)

    @property
    def _label(self) -> str:
        return f"vastcdc.io/pipeline={self.name}"

    def pods(self) -> list[Pod]:
        found = self.cluster.select("pods", self.namespace, self._label)
        return [Pod(self.cluster, self.namespace, p["metadata"]["name"], "worker") for p in found]

    def pod(self) -> Pod:
        """Waits until there is one pod, and no other."""

        def only() -> Pod | None:
            pods = self.pods()
            return pods[0] if len(pods) == 1 else None

        return wait_for("one worker", only)

    @property
    def checkpoint_name(self) -> str:
        return f"{self.name}-cdc-checkpoint"

    def checkpoint(self) -> Object:
        config_map = self.cluster.get("configmaps", self.namespace, self.checkpoint_name)
        return dict(json.loads(config_map.get("data", {}).get("checkpoint.json", "{}")))

    @property
    def verify_name(self) -> str:
        return f"{self.name}-cdc-verify"

    def cron_job(self) -> Object:
        return self.cluster.get("cronjobs", self.namespace, self.verify_name)

    def verify(self) -> Object:
        """Starts a run of verify.schedule now, and returns status.verify once it has ended."""
        before = self.read()["status"]["verify"]
        job = f"{self.verify_name}-{secrets.token_hex(3)}"
        self.kubectl("create", "job", job, f"--from=cronjob/{self.verify_name}")

        def changed() -> Object | None:
            status = self.read()["status"]["verify"]
            return None if status == before else dict(status)

        return wait_for("the result of verify", changed)

    def delivered(self, table: str = "t") -> list[int]:
        """The id of each record that a read_committed consumer gets now, in stream order."""
        records = self.kafka.read(f"{self.namespace}.{self.name}.public.{table}")
        return [int(r.key["id"]) for r in sorted(records, key=lambda record: record.position)]

    def ids(self, table: str = "t") -> list[int]:
        """As `delivered`, once the checkpoint covers every commit and copy so far."""
        end = self.database.wal_position()

        def caught_up() -> bool:
            progress = self.checkpoint().get("progress")
            if not progress or snapshots_in(progress):
                return False
            return int(progress["offset"]["sequence"]) >= end

        wait_for("the checkpoint to reach the end of WAL", caught_up)
        return self.delivered(table)

    def report(self) -> str:
        """What a person would look at to see why a test has failed."""
        logs = [pod.kubectl("logs", "--tail=60") for pod in self.pods() if pod.running]
        return "\n".join([f"--- {self.name}", yaml.safe_dump(self.read().get("status")), *logs])
