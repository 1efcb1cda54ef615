"""A broker with TLS, logins and ACLs. Its plain listener admits the test as a superuser."""

import secrets
from collections.abc import Iterable

from confluent_kafka.admin import (  # type: ignore[attr-defined]
    AclBinding,
    AclBindingFilter,
    AclOperation,
    AclPermissionType,
    AdminClient,
    ResourcePatternType,
    ResourceType,
    ScramCredentialInfo,
    ScramMechanism,
    UserScramCredentialUpsertion,
)

from harness.certificates import Certificates
from harness.servers import WITH_ZOOKEEPER, KafkaServer
from harness.wait import PATIENCE, wait_for

Right = tuple[str, str, str]  # Such as ("WRITE", "TOPIC", name).

_LOGINS = "org.apache.kafka.common.security"
_AUTHORIZER = (
    "kafka.security.authorizer.AclAuthorizer"
    if WITH_ZOOKEEPER
    else "org.apache.kafka.metadata.authorizer.StandardAuthorizer"
)


class SecureKafka(KafkaServer):
    """Both users have `password`. `trusted` may do anything, and `limited` what it is granted."""

    password = secrets.token_hex(12)

    def up_with(self, certificates: Certificates, *listeners: str) -> None:
        """`listeners` are options of tests/env/kafka. One named MUTUAL demands a certificate."""
        # Not as a file, whose key Kafka 2.8 takes only if it is encrypted.
        key, chain = (
            file.read_text().replace("\n", " ")
            for file in (certificates.key, certificates.certificate)
        )
        users = f'user_trusted="{self.password}" user_limited="{self.password}"'
        modules = {
            "plain": f"{_LOGINS}.plain.PlainLoginModule required {users};",
            "scram-sha-256": f"{_LOGINS}.scram.ScramLoginModule required;",
            "scram-sha-512": f"{_LOGINS}.scram.ScramLoginModule required;",
        }
        with_sasl = [
            "pods" if "--for-pods" in option else option.partition("=")[2].partition(":")[0].lower()
            for option in listeners
            if "SASL_" in option
        ]
        self.up(
            *listeners,
            f"authorizer.class.name={_AUTHORIZER}",
            "super.users=User:ANONYMOUS;User:trusted;User:CN=trusted",
            "ssl.keystore.type=PEM",
            f"ssl.keystore.key={key}",
            f"ssl.keystore.certificate.chain={chain}",
            "ssl.truststore.type=PEM",
            f"ssl.truststore.location={certificates.ca}",
            "listener.name.mutual.ssl.client.auth=required",
            f"sasl.enabled.mechanisms={','.join(modules).upper()}",
            *(
                f"listener.name.{name}.{mechanism}.sasl.jaas.config={module}"
                for name in with_sasl
                for mechanism, module in modules.items()
            ),
        )
        self._admin = AdminClient({"bootstrap.servers": self.address, "log_level": 0})

    def address_of(self, listener: str) -> str:
        return f"{self.address.partition(':')[0]}:{self.port(listener)}"

    def allow_scram(self, mechanism: str) -> None:
        """Lets `trusted` log in by it."""
        info = ScramCredentialInfo(ScramMechanism[mechanism.replace("-", "_")], 4096)
        change = UserScramCredentialUpsertion("trusted", info, self.password.encode())
        self._admin.alter_user_scram_credentials([change])["trusted"].result(PATIENCE)

        def applied() -> bool:
            answer = self._admin.describe_user_scram_credentials().result(PATIENCE)  # type: ignore[union-attr]
            infos = answer["trusted"].scram_credential_infos if answer else []
            return info.mechanism in [known.mechanism for known in infos]

        wait_for(f"the broker to take up {mechanism}", applied)

    def grant(self, rights: Iterable[Right], pattern: str = "LITERAL") -> None:
        for operation, kind, name in rights:
            acl = (
                *(ResourceType[kind], name, ResourcePatternType[pattern], "User:limited", "*"),
                *(AclOperation[operation], AclPermissionType.ALLOW),
            )
            (created,) = self._admin.create_acls([AclBinding(*acl)]).values()
            created.result(PATIENCE)
            self._wait_for_acl(AclBindingFilter(*acl))

    def _wait_for_acl(self, acl: AclBindingFilter) -> None:
        wait_for("the ACL to apply", lambda: self._admin.describe_acls(acl).result(PATIENCE))
