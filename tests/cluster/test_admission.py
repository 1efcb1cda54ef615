"""Whoever writes a pipeline cannot use a Secret that they cannot read."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import pytest
import yaml

from cluster.cdc import nest
from cluster.kubernetes import Cluster, CommandError, Object
from cluster.site import Site
from harness.servers import ROOT

AS_AUTHOR = ("--as", "author")
PLAIN = {"source.host": "db.invalid", "source.database": "shop", "source.user": "cdc"}
PLAIN_LISTS = {"tables.include": ["public.*"], "kafka.brokers": ["kafka.invalid:9092"]}


def secret_fields(schema: Any, path: str = "") -> Iterator[str]:
    for name, field in schema.get("properties", {}).items():
        if name == "secretKeyRef":
            yield path
        else:
            yield from secret_fields(field, f"{path}.{name}".lstrip("."))


(VERSION,) = yaml.safe_load((ROOT / "crds/cdcpipelines.yaml").read_text())["spec"]["versions"]
SECRET_FIELDS = list(secret_fields(VERSION["schema"]["openAPIV3Schema"]["properties"]["spec"]))


def naming(secret: str) -> Object:
    return {"secretKeyRef": {"name": secret, "key": "key"}}


def pipeline(fields: Object) -> Object:
    return {
        "apiVersion": "vastcdc.io/v1",
        "kind": "CdcPipeline",
        "metadata": {"name": "shop"},
        "spec": nest(PLAIN | PLAIN_LISTS | fields),
    }


def with_every_secret(theirs: str | None) -> Iterator[Object]:
    """Between them they have every field, since one login to Kafka excludes the others."""
    common = {key.replace("source", "nextSource"): value for key, value in PLAIN.items()}
    common |= {
        "kafka.schemaRegistry.url": "https://registry.invalid",
        "kafka.schemaRegistry.user": "cdc",
    }
    logins: dict[str, Object] = {
        "password": {"mechanism": "PLAIN", "user": "cdc"},
        "kerberos": {"mechanism": "GSSAPI", "kerberos.principal": "cdc@SHOP.TEST"},
        "oauth": {
            "mechanism": "OAUTHBEARER",
            "oauth.tokenUrl": "https://login.invalid",
            "oauth.clientId": "cdc",
        },
    }
    for login, settings in logins.items():
        fields = {
            path: naming("theirs" if path == theirs else "ours")
            for path in SECRET_FIELDS
            if path.startswith(f"kafka.sasl.{login}") or not path.startswith("kafka.sasl")
        }
        if theirs in (*fields, None):
            sasl = {f"kafka.sasl.{name}": value for name, value in settings.items()}
            yield pipeline(common | sasl | fields)


@pytest.fixture
def namespace(site: Site) -> str:
    """No operator serves it. The user `author` may write pipelines, and read the Secret `ours`."""
    made = site.new_namespace()
    rights: dict[str, Sequence[str]] = {
        "pipelines": ["--resource=cdcpipelines", "--verb=get,create,patch,delete"],
        "secret": ["--resource=secrets", "--verb=get", "--resource-name=ours"],
    }
    for name, flags in rights.items():
        site.cluster.kubectl("-n", made, "create", "role", name, *flags)
        site.cluster.kubectl(
            "-n", made, "create", "rolebinding", name, f"--role={name}", "--user=author"
        )
    return made


def test_each_field_that_names_a_secret_is_checked(cluster: Cluster, namespace: str) -> None:
    flags = (*AS_AUTHOR, "--dry-run=server", "--validate=false")
    allowed = list(with_every_secret(None))
    cluster.apply(namespace, *allowed, flags=flags)

    refused = [next(with_every_secret(path)) for path in SECRET_FIELDS]
    with pytest.raises(CommandError) as refusal:
        cluster.apply(namespace, *refused, flags=flags)
    named = re.findall(r"spec\.(\S+) names the Secret theirs,", str(refusal.value))
    assert named == SECRET_FIELDS


def test_anothers_pipeline_can_be_paused_but_not_aimed_elsewhere(
    cluster: Cluster, namespace: str
) -> None:
    def edit(fields: Object) -> None:
        patch = json.dumps(nest(fields))
        cluster.kubectl(
            "-n", namespace, *AS_AUTHOR, "patch", "cdc", "shop", "--type=merge", "-p", patch
        )

    fields = {
        "source.password": naming("theirs"),
        "source.tls.mode": "verify-full",
        "timeZone": "UTC",
    }
    cluster.apply(namespace, pipeline(fields | {"verify.schedule": "0 0 * * *"}))
    edit({"spec.paused": True, "spec.request": {"id": "1", "action": "Resync"}})
    edit({"spec.request": None, "metadata.labels": {"team": "shop"}})
    for change in (
        {"spec.source.host": "other.invalid"},
        {"spec.source.tls": None},
        {"spec.verify": None},
    ):
        with pytest.raises(CommandError, match="names the Secret theirs, which you may not read"):
            edit(change)
    edit({"spec.source.host": "other.invalid", "spec.source.password": naming("ours")})
    cluster.kubectl("-n", namespace, *AS_AUTHOR, "delete", "cdc", "shop")
