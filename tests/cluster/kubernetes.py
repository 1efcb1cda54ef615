"""The throwaway Kubernetes of tests/env/cluster, as its administrator sees it."""

import json
import os
import ssl
import subprocess
from dataclasses import dataclass
from functools import cached_property
from http.client import HTTPException, HTTPSConnection
from pathlib import Path
from typing import Any
from urllib.parse import quote

import yaml

from harness.servers import Server
from harness.wait import wait_for

Object = dict[str, Any]
API_GROUPS = {
    "cdcpipelines": "apis/vastcdc.io/v1",
    "cronjobs": "apis/batch/v1",
    "deployments": "apis/apps/v1",
    "leases": "apis/coordination.k8s.io/v1",
    "rolebindings": "apis/rbac.authorization.k8s.io/v1",
    "roles": "apis/rbac.authorization.k8s.io/v1",
}


class CommandError(Exception):
    """Holds what kubectl or helm has printed."""


@dataclass(frozen=True)
class Write:
    """A service account's request to change something."""

    account: str
    resource: str  # Such as cdcpipelines/status.
    name: str
    refused: bool


class Cluster(Server):
    script = "cluster"

    def load(self, archive: Path) -> None:
        self._run("load", str(archive))

    def expose(self, port: int) -> str:
        """Lets pods reach a port on loopback, and returns the host that they must name."""
        return self._run("expose", str(port)).partition(":")[0]

    def stop_api(self) -> None:
        self._run("stop-api")

    def start_api(self) -> None:
        self._run("start-api")

    def on_node(self, *command: str) -> str:
        """Returns the last line that the command prints."""
        return self._run("exec", *command)

    def kubectl(self, *arguments: str, stdin: str = "") -> str:
        return self._tool("kubectl", arguments, stdin)

    def helm(self, *arguments: str) -> str:
        return self._tool("helm", arguments, "")

    @property
    def env(self) -> dict[str, str]:
        """In which kubectl and helm are this cluster's."""
        return os.environ | {
            "KUBECONFIG": str(self.folder / "kubeconfig"),
            "KUBECACHEDIR": str(self.folder / "config/cache"),
            "PATH": f"{self.folder / 'bin'}:{os.environ['PATH']}",
            "GOGC": "400",  # They start faster.
        }

    def _tool(self, name: str, arguments: tuple[str, ...], stdin: str) -> str:
        command = [name, *arguments]
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, env=self.env)
        if done.returncode:
            raise CommandError(f"{name} failed: {done.stderr}{done.stdout}")
        return done.stdout

    def apply(self, namespace: str, *objects: Object, flags: tuple[str, ...] = ()) -> str:
        text = yaml.safe_dump_all(objects)
        return self.kubectl("apply", "-n", namespace, "-f", "-", *flags, stdin=text)

    def create_namespace(self, name: str) -> None:
        """Every pod in it must meet Pod Security `restricted`."""
        metadata = {"name": name, "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}
        self.apply(name, {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})

    def get(self, plural: str, namespace: str, name: str) -> Object:
        """Empty if there is no such object."""
        return self._read(f"{_collection(plural, namespace)}/{name}")

    def select(self, plural: str, namespace: str, labels: str = "") -> list[Object]:
        listed = self._read(f"{_collection(plural, namespace)}?labelSelector={quote(labels)}")
        return list(listed["items"])

    # Waiting by running kubectl again and again would take most of the processor.
    def _read(self, path: str) -> Object:
        def attempt() -> tuple[Object] | None:
            try:
                self._connection.request("GET", path)
                response = self._connection.getresponse()
                body = response.read()
            except (OSError, HTTPException):
                self._connection.close()
                return None
            if response.status == 404:
                return ({},)
            return (json.loads(body),) if response.status == 200 else None

        return wait_for(f"the API server to serve {path}", attempt)[0]

    @cached_property
    def _connection(self) -> HTTPSConnection:
        config = self.folder / "config"
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(config / "ca.crt")
        context.load_cert_chain(config / "admin.crt", config / "admin.key")
        kubeconfig = yaml.safe_load((self.folder / "kubeconfig").read_text())
        address = kubeconfig["clusters"][0]["cluster"]["server"].removeprefix("https://")
        return HTTPSConnection(address, context=context, timeout=30)

    def rights(self, account: str, namespace: str) -> set[tuple[str, str, str]]:
        """Each verb, resource and name that the API server lists, beyond what anyone may do."""

        def review(user: str) -> set[tuple[str, str, str]]:
            request = {
                "apiVersion": "authorization.k8s.io/v1",
                "kind": "SelfSubjectRulesReview",
                "spec": {"namespace": namespace},
            }
            command = ("create", "-f", "-", "--output=json", "--validate=false", "--as", user)
            answer = json.loads(self.kubectl(*command, stdin=json.dumps(request)))
            return {
                (verb, resource, name)
                for rule in answer["status"]["resourceRules"]
                for verb in rule["verbs"]
                for resource in rule["resources"]
                for name in rule.get("resourceNames", ["*"])
            }

        return review(account) - review(f"system:serviceaccount:{namespace}:nobody")

    def writes(self, namespace: str) -> list[Write]:
        """From the audit log, so that writes which changed nothing are there too."""
        log = self.folder / "log/audit.log"
        if not os.access(log, os.R_OK):
            self.on_node("chmod", "a+r", str(log))
        whole_lines = log.read_text().split("\n")[:-1]
        events = [json.loads(line) for line in whole_lines if f'"namespace":"{namespace}"' in line]
        return [
            Write(
                account=event["user"]["username"].rpartition(":")[2],
                resource="/".join(filter(None, map(target.get, ["resource", "subresource"]))),
                name=target.get("name", ""),
                refused=event["responseStatus"]["code"] >= 400,
            )
            for event in events
            for target in [event["objectRef"]]
        ]


def _collection(plural: str, namespace: str) -> str:
    scope = f"/namespaces/{namespace}" if namespace else ""
    return f"/{API_GROUPS.get(plural, 'api/v1')}{scope}/{plural}"


@dataclass(frozen=True)
class Pod:
    """One container of a pod."""

    cluster: Cluster
    namespace: str
    name: str
    container: str

    def read(self) -> Object:
        return self.cluster.get("pods", self.namespace, self.name)

    def status(self) -> Object:
        statuses = self.read().get("status", {}).get("containerStatuses", [])
        return next((status for status in statuses if status["name"] == self.container), {})

    @property
    def running(self) -> bool:
        return "running" in self.status().get("state", {})

    def kubectl(self, command: str, *arguments: str) -> str:
        where = ("-n", self.namespace, self.name, "-c", self.container)
        return self.cluster.kubectl(command, *where, *arguments)

    def delete(self) -> None:
        self.cluster.kubectl("delete", "pod", "-n", self.namespace, self.name, "--wait=false")

    def signal(self, name: str) -> None:
        """Sent from the node, since a container's first process is shielded from within."""
        container = self.status()["containerID"].removeprefix("containerd://")
        self.cluster.on_node("ctr", "--namespace=k8s.io", "task", "kill", "-s", name, container)

    def wait_for_restart(self) -> Object:
        """Returns how the first process ended."""
        ended: Object = {}

        def restarted() -> bool:
            status = self.status()
            # Not every status of a restarted container has its last state.
            for state in (status["state"], status["lastState"]):
                ended.update(state.get("terminated", {}))
            return bool(ended and status["restartCount"] and "running" in status["state"])

        wait_for(f"{self.name} to restart", restarted)
        return ended
