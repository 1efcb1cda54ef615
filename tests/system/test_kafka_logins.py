"""Kerberos and OAuth, with a real KDC, a token endpoint and a real broker."""

import base64
import signal
from collections.abc import Iterator
from pathlib import Path

import pytest

from harness.certificates import Certificates
from harness.database import Database
from harness.fixes import check, fixes_of, reasons
from harness.kafka import Kafka
from harness.load import Load
from harness.login_kafka import LISTEN, LoginKafka, login_kafka
from harness.marks import ANY_DIALECT
from harness.pipeline import Pipeline
from harness.servers import WITH_ZOOKEEPER, Kdc
from harness.token_endpoint import SCOPE, TokenEndpoint

pytestmark = [
    ANY_DIALECT,
    pytest.mark.slow,
    pytest.mark.xdist_group("logins"),
    pytest.mark.skipif(WITH_ZOOKEEPER, reason="brokers verify signed tokens only from 3.1 on"),
]

BOTH_MECHANISMS = pytest.mark.parametrize("mechanism", ["GSSAPI", "OAUTHBEARER"])
BRIEF = 8  # The life of a credential that is to expire in a test, in seconds.


@pytest.fixture(scope="module")
def site(tmp_path_factory: pytest.TempPathFactory) -> Iterator[LoginKafka]:
    with login_kafka(
        tmp_path_factory.mktemp("logins"),
        LISTEN,
        "--listener=TLS:SASL_SSL",
        "--listener=BRIEF:SASL_SSL",
        "--listener=TICKETS:SASL_PLAINTEXT",
        "listener.name.brief.gssapi.connections.max.reauth.ms=4000",
        "listener.name.brief.oauthbearer.connections.max.reauth.ms=4000",
        "listener.name.tickets.sasl.enabled.mechanisms=GSSAPI",
    ) as made:
        yield made


@pytest.fixture
def kafka(site: LoginKafka) -> Kafka:
    return Kafka(site.broker.address)


class Login:
    """A pipeline on the table t, with a principal and an OAuth client of its own."""

    def __init__(self, site: LoginKafka, pipeline: Pipeline) -> None:
        self.site = site
        self.pipeline = pipeline
        self.name = f"cdc/{pipeline.name}"

    def use(self, mechanism: str, listener: str = "TLS", seconds: int = 3600) -> None:
        site, pipeline = self.site, self.pipeline
        ca = pipeline.secret("kafka-ca", site.ca.read_text())
        secret = pipeline.secret("login", self.issuer(mechanism).admit(self.name, seconds))
        kerberos = {
            "principal": f"{self.name}@{site.kdc.realm}",
            "keytab": secret,
            "config": pipeline.secret("krb5.conf", site.kdc.config.read_text()),
        }
        oauth = {
            "tokenUrl": f"https://{LISTEN}:{site.endpoint.tls_port}/token",
            "clientId": self.name,
            "clientSecret": secret,
            "scope": SCOPE,
            "tls": {"ca": ca},
        }
        fields = {"kerberos": kerberos} if mechanism == "GSSAPI" else {"oauth": oauth}
        pipeline.configure(
            {
                "kafka.brokers": [f"{LISTEN}:{site.broker.port(listener)}"],
                "kafka.tls": None if listener == "TICKETS" else {"ca": ca},
                "kafka.sasl": {"mechanism": mechanism, **fields},
            }
        )

    def issuer(self, mechanism: str) -> Kdc | TokenEndpoint:
        return self.site.kdc if mechanism == "GSSAPI" else self.site.endpoint

    def failure(self, subject: str, reason: str) -> str:
        """What `check` says of its only failure."""
        checks = check(self.pipeline)
        assert reasons(checks) == {subject: reason}, checks
        return str([item for item in checks if item["outcome"] == "failed"])


@pytest.fixture
def login(site: LoginKafka, db: Database, pipeline: Pipeline) -> Login:
    db.create_table()
    return Login(site, pipeline)


@BOTH_MECHANISMS
def test_every_command_logs_in(
    db: Database, pipeline: Pipeline, login: Login, mechanism: str, tmp_path: Path
) -> None:
    kinit = tmp_path / "kinit"
    kinit.write_text(f"#!/bin/sh\n: >{tmp_path}/ran\n")
    kinit.chmod(0o755)
    pipeline.env |= {"PATH": str(tmp_path), "KRB5CCNAME": f"FILE:{tmp_path}/tickets"}
    login.use(mechanism)
    db.insert(1)
    pipeline.configure({"snapshot.mode": "Initial", "worker.logLevel": "debug"})
    checks = check(pipeline)
    assert not reasons(checks)
    assert "for cdc" in str([item for item in checks if item["subject"] == "kafka.sasl"])
    pipeline.run_once()
    db.insert(2)
    pipeline.configure({"request": {"id": "again", "action": "Resync"}})
    pipeline.run_once()
    assert pipeline.ids() == [1, 2]
    assert not reasons(check(pipeline))
    for command in ("verify", "tail", "drop"):
        pipeline.spawn(command=command).succeeds()
    assert pipeline.workers[-2].output.count("INSERT") == 2

    secrets = [*login.site.endpoint.tokens, *login.site.endpoint.secrets()]
    assert not [
        s for s in secrets for worker in pipeline.workers if s in worker.log + worker.output
    ]
    assert not (tmp_path / "ran").exists()
    assert not (tmp_path / "tickets").exists()


@pytest.mark.parametrize(
    ("mechanism", "delivery"),
    [("GSSAPI", "ExactlyOnce"), ("OAUTHBEARER", "ExactlyOnce"), ("OAUTHBEARER", "AtLeastOnce")],
)
def test_renewal_while_streaming(
    db: Database, pipeline: Pipeline, login: Login, mechanism: str, delivery: str
) -> None:
    """The broker wants a new login every 4 s, which only a renewed credential can give."""
    login.use(mechanism, "BRIEF", BRIEF)
    worker = pipeline.start()
    tail = pipeline.spawn("--follow", "--since=1h", command="tail")
    issuer = login.issuer(mechanism)
    with Load(db, rows_a_commit=1) as load:
        # The producer, the watch of the topics and `tail` each renew twice in a credential's life.
        goal = issuer.issued(login.name) + 9
        worker.wait_for("the renewals", lambda: issuer.issued(login.name) >= goal)
        load.wait_for_more(20)
    assert pipeline.ids() == load.ids
    tail.wait_for("all rows", lambda: tail.output.count("INSERT") == load.written)
    assert "cannot renew" not in worker.log
    # A librdkafka that must reconnect may send a commit twice, after which the worker starts anew.
    assert worker.connects == 1 + worker.log.count("sent to Kafka twice")
    worker.stop()


@BOTH_MECHANISMS
def test_an_outage_of_the_issuer_and_a_rotated_secret(
    db: Database, pipeline: Pipeline, login: Login, mechanism: str
) -> None:
    login.use(mechanism, "BRIEF", BRIEF)
    issuer = login.issuer(mechanism)
    reason = "KdcUnreachable" if mechanism == "GSSAPI" else "TokenEndpointUnreachable"
    worker = pipeline.start()
    ids: list[int] = []

    def a_row_ends_the_attempt() -> bool:
        ids.append(len(ids))
        db.insert(ids[-1])
        return any(reason in line and "renew" not in line for line in worker.log.splitlines())

    with issuer.stopped():
        worker.wait_for_log(f"will try again: {reason}")
        worker.wait_for("the credential to expire", a_row_ends_the_attempt)
        pipeline.secret("login", issuer.admit(login.name))
    assert pipeline.ids() == ids
    worker.stop()


@BOTH_MECHANISMS
def test_a_renewal_reads_the_secret_again(
    db: Database, pipeline: Pipeline, login: Login, mechanism: str
) -> None:
    login.use(mechanism, "TLS", BRIEF)
    worker = pipeline.start()
    secret = login.issuer(mechanism).admit(login.name)
    worker.wait_for_log("cannot renew the login")
    pipeline.secret("login", secret)
    worker.wait_for_log("got a t")
    db.insert(1)
    assert pipeline.ids() == [1]


def test_a_reload_changes_the_mechanism(db: Database, pipeline: Pipeline, login: Login) -> None:
    login.use("OAUTHBEARER")
    worker = pipeline.start()
    login.use("GSSAPI")
    config = login.site.kdc.config.read_text()
    pipeline.secret("krb5.conf", f"includedir {pipeline.folder}\n{config}")
    worker.send(signal.SIGHUP)
    worker.wait_for_log("not reloading")
    pipeline.secret("krb5.conf", config)
    worker.send(signal.SIGHUP)
    worker.wait_for_log("streaming from", 2)
    db.insert(1)
    assert pipeline.ids() == [1]
    assert login.site.kdc.issued(login.name)


def test_the_machines_config_and_an_endpoint_without_tls(pipeline: Pipeline, login: Login) -> None:
    login.use("GSSAPI", "TICKETS")
    pipeline.env["KRB5_CONFIG"] = str(login.site.kdc.config)
    pipeline.configure(
        {"kafka.sasl.kerberos.config": None, "kafka.sasl.kerberos.principal": login.name}
    )
    assert not reasons(check(pipeline))

    login.use("OAUTHBEARER")
    pipeline.configure({"kafka.sasl.oauth.tls": None, "kafka.sasl.oauth.scope": None})
    pipeline.env["SSL_CERT_FILE"] = str(login.site.ca)
    assert not reasons(check(pipeline))
    url = f"http://{LISTEN}:{login.site.endpoint.port}/token"
    pipeline.configure({"kafka.sasl.oauth.tokenUrl": url})
    assert not reasons(check(pipeline))


def test_check_names_what_is_wrong_with_kerberos(
    pipeline: Pipeline, login: Login, tmp_path: Path
) -> None:
    kdc, field = login.site.kdc, "kafka.sasl.kerberos"
    login.use("GSSAPI")
    keytab = kdc.admit(login.name)
    assert "exported again" in login.failure("kafka.sasl", "KerberosFailed")
    assert "exported again" in pipeline.spawn().fails_with("KerberosFailed")
    pipeline.secret("login", kdc.admit("other"))
    assert "another principal" in login.failure("kafka.sasl", "KerberosFailed")
    pipeline.secret("login", base64.b64encode(keytab))
    assert "base64" in login.failure("kafka.sasl", "KerberosFailed")
    pipeline.secret("login", keytab)
    with kdc.stopped():
        assert kdc.realm in login.failure("kafka.sasl", "KdcUnreachable")
    pipeline.secret("krb5.conf", kdc.config.read_text().partition("[realms]")[0])
    assert "Cannot find KDC" in login.failure("kafka.sasl", "KdcUnreachable")
    pipeline.secret("krb5.conf", kdc.config.read_text())

    pipeline.configure({f"{field}.serviceName": "absent"})
    assert f"absent/{LISTEN}" in login.failure("brokers", "KerberosFailed")
    kdc.admit(f"absent/{LISTEN}")
    assert "their keytab" in login.failure("brokers", "KafkaLoginRejected")
    pipeline.configure({f"{field}.serviceName": None})
    pipeline.env["SASL_PATH"] = str(tmp_path)
    assert "libsasl2-modules-gssapi-mit" in login.failure("brokers", "KerberosFailed")
    del pipeline.env["SASL_PATH"]

    pipeline.secret("login", kdc.admit("limited/a"))
    pipeline.configure({f"{field}.principal": "limited/a"})
    checks = check(pipeline)
    assert set(reasons(checks).values()) == {"KafkaPermissionDenied"}
    assert "--allow-principal User:limited " in fixes_of(checks, "kafka")[0]["text"]
    kdc.remove("limited/a")
    assert "have it created" in login.failure("kafka.sasl", "KerberosFailed")


def test_a_config_cannot_choose_code(pipeline: Pipeline, login: Login, tmp_path: Path) -> None:
    login.use("GSSAPI")
    config = login.site.kdc.config.read_text()
    pipeline.secret("krb5.conf", f"module {tmp_path}/absent.so:x\n{config}")
    assert "line 1 of the config would load code" in login.failure("kafka.sasl", "KerberosFailed")
    # If Kerberos saw this, it would have no way to prove the key.
    plugins = "[plugins]\nclpreauth = {\nenable_only = otp\n}\n"
    pipeline.secret("krb5.conf", config + plugins)
    assert not reasons(check(pipeline))


def test_check_names_what_is_wrong_with_oauth(
    pipeline: Pipeline, login: Login, tmp_path: Path
) -> None:
    endpoint, field = login.site.endpoint, "kafka.sasl.oauth"
    login.use("OAUTHBEARER", "TICKETS")
    assert "Unsupported SASL mechanism" in login.failure("brokers", "KafkaLoginRejected")
    login.use("OAUTHBEARER")
    pipeline.secret("login", "not-the-secret")
    for said in (
        login.failure("kafka.sasl", "TokenRequestFailed"),
        pipeline.spawn().fails_with("TokenRequestFailed"),
    ):
        assert "clientSecret" in said
        assert "not-the-secret" not in said
    pipeline.secret("login", endpoint.admit(login.name, audience="payroll"))
    assert "the audience payroll" in login.failure("brokers", "KafkaLoginRejected")
    assert "the audience payroll" in pipeline.spawn().fails_with("KafkaLoginRejected")
    with endpoint.stopped():
        assert "503" in login.failure("kafka.sasl", "TokenEndpointUnreachable")
    pipeline.configure({f"{field}.scope": "everything"})
    assert "invalid_scope" in login.failure("kafka.sasl", "TokenRequestFailed")
    pipeline.configure({f"{field}.tokenUrl": f"https://{LISTEN}:{endpoint.tls_port}/moved"})
    assert "redirect" in login.failure("kafka.sasl", "TokenRequestFailed")
    other = pipeline.secret("other-ca", Certificates(tmp_path / "other").ca.read_text())
    for tls in ({"ca": other}, None):
        pipeline.configure({f"{field}.tls": tls})
        assert "tls.ca" in login.failure("kafka.sasl", "TokenRequestFailed")
