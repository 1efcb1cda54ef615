"""A broker that takes Kerberos tickets and OAuth tokens, with the servers that issue them."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness.certificates import Certificates
from harness.plugin import server_folder
from harness.servers import KafkaServer, Kdc
from harness.token_endpoint import AUDIENCE, ISSUER, TokenEndpoint

LISTEN = os.environ.get("VASTCDC_TEST_LISTEN", "127.0.0.1")
_LOGINS = "org.apache.kafka.common.security.oauthbearer"


@dataclass(frozen=True)
class LoginKafka:
    """Only the user `cdc` has rights. The broker's plain listener admits the test."""

    broker: KafkaServer
    kdc: Kdc
    endpoint: TokenEndpoint
    ca: Path  # Of the broker and of the token endpoint.


@contextmanager
def login_kafka(folder: Path, host: str, *arguments: str) -> Iterator[LoginKafka]:
    """Clients know it as `host`. `arguments` are listeners and properties for tests/env/kafka."""
    with ExitStack() as stack:
        certificates = Certificates(folder, host)
        endpoint = stack.enter_context(closing(TokenEndpoint(folder, certificates, LISTEN)))
        kdc, broker = Kdc(server_folder("kdc")), KafkaServer(server_folder("kafka"))
        stack.callback(kdc.down)
        stack.callback(broker.down)
        kdc.up()
        keytab, keystore = folder / "broker.keytab", folder / "broker.pem"
        keytab.write_bytes(kdc.admit(f"kafka/{host}"))
        keystore.write_text(certificates.key.read_text() + certificates.certificate.read_text())
        of_each_listener = [
            "gssapi.sasl.jaas.config=com.sun.security.auth.module.Krb5LoginModule required"
            f' isInitiator=false useKeyTab=true storeKey=true keyTab="{keytab}"'
            f' principal="kafka/{host}@{kdc.realm}";',
            f"oauthbearer.sasl.jaas.config={_LOGINS}.OAuthBearerLoginModule required;",
            "oauthbearer.sasl.server.callback.handler.class="
            f"{_LOGINS}.OAuthBearerValidatorCallbackHandler",
        ]
        names = [
            "pods" if "--for-pods" in option else option.partition("=")[2].partition(":")[0].lower()
            for option in arguments
            if option.startswith("--")
        ]
        keys = endpoint.keys.as_uri()
        broker.up(
            f"--java=-Djava.security.krb5.conf={kdc.config}",
            f"--java=-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls={keys}",
            *arguments,
            "authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users=User:ANONYMOUS;User:cdc",
            "ssl.keystore.type=PEM",
            f"ssl.keystore.location={keystore}",
            "sasl.enabled.mechanisms=GSSAPI,OAUTHBEARER",
            "sasl.kerberos.service.name=kafka",
            # The default of Kafka 4.1.1 accepts any token.
            f"sasl.oauthbearer.jwt.validator.class={_LOGINS}.BrokerJwtValidator",
            f"sasl.oauthbearer.jwks.endpoint.url={keys}",
            f"sasl.oauthbearer.expected.audience={AUDIENCE}",
            f"sasl.oauthbearer.expected.issuer={ISSUER}",
            "sasl.oauthbearer.clock.skew.seconds=0",
            *(f"listener.name.{name}.{line}" for name in names for line in of_each_listener),
        )
        yield LoginKafka(broker, kdc, endpoint, certificates.ca)
