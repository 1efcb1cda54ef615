"""Kerberos and OAuth in the image, whose librdkafka logs in again on an open connection."""

import base64
from collections.abc import Iterator
from pathlib import Path

import pytest

from cluster.cdc import RARELY, Cdc, Fields
from cluster.site import Site
from harness.database import Database
from harness.kafka import Kafka
from harness.load import Load
from harness.login_kafka import LISTEN, LoginKafka, login_kafka
from harness.marks import ANY_DIALECT
from harness.servers import Kdc
from harness.token_endpoint import TokenEndpoint
from harness.wait import wait_for

SECONDS = 8  # The life of each credential.


@pytest.fixture
def servers(site: Site, tmp_path: Path) -> Iterator[LoginKafka]:
    node = site.broker_for_pods.partition(":")[0]
    reauth = "connections.max.reauth.ms=4000"
    with login_kafka(tmp_path, node, "--for-pods=SASL_SSL", reauth) as made:
        yield made


def assert_streams_past_renewals(
    cdc: Cdc, table: str, fields: Fields, issuer: Kdc | TokenEndpoint
) -> None:
    cdc.start(fields)
    # Two logins renew side by side, so the first credentials expire meanwhile.
    goal = issuer.issued("cdc") + 6
    with Load(cdc.database, table, rows_a_commit=1) as load:
        wait_for("the renewals", lambda: issuer.issued("cdc") >= goal)
    assert cdc.ids(table) == load.ids
    assert "cannot renew" not in cdc.pod().kubectl("logs")


@ANY_DIALECT
@pytest.mark.slow
def test_kerberos_and_oauth(site: Site, db: Database, cdc: Cdc, servers: LoginKafka) -> None:
    kdc, endpoint, port = servers.kdc, servers.endpoint, servers.broker.port("PODS")
    node = site.cluster.expose(port)
    for other in (kdc.port, endpoint.tls_port):
        site.cluster.expose(other)
    files = {
        "ca": servers.ca.read_bytes(),
        "keytab": kdc.admit("cdc", SECONDS),
        "krb5.conf": kdc.config.read_text().replace(LISTEN, node).encode(),
        "client-secret": endpoint.admit("cdc", SECONDS).encode(),
    }
    name = f"{cdc.name}-kafka"
    data = {key: base64.b64encode(value).decode() for key, value in files.items()}
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "data": data}
    site.cluster.apply(cdc.namespace, secret)
    ref = {key: {"secretKeyRef": {"name": name, "key": key}} for key in files}
    db.create_table("u")
    cdc.kafka = Kafka(servers.broker.address)
    cdc.fields |= {
        "kafka.brokers": [f"{node}:{port}"],
        "kafka.tls.ca": ref["ca"],
        "verify.schedule": RARELY,
    }

    kerberos = {
        "principal": f"cdc@{kdc.realm}",
        "keytab": ref["keytab"],
        "config": ref["krb5.conf"],
    }
    fields = {"kafka.sasl.mechanism": "GSSAPI", "kafka.sasl.kerberos": kerberos}
    assert_streams_past_renewals(cdc, "t", fields, kdc)
    result = cdc.verify()
    assert (result.get("agrees"), result.get("error")) == (True, None)

    oauth = {
        "tokenUrl": f"https://{node}:{endpoint.tls_port}/token",
        "clientId": "cdc",
        "clientSecret": ref["client-secret"],
        "tls": {"ca": ref["ca"]},
    }
    assert_streams_past_renewals(
        cdc, "u", {"kafka.sasl.mechanism": "OAUTHBEARER", "kafka.sasl.oauth": oauth}, endpoint
    )
