#include "worker/sink/kafka/login/refusals.h"

#include <array>

#include "common/base/text.h"
#include "worker/sink/causes.h"
#include "worker/sink/kafka/kafka_errors.h"
#include "worker/sink/kafka/login/causes.h"

namespace vastcdc::kafka {
namespace {

struct KnownRefusal {
  std::string_view words;
  const Cause* cause;
  std::string_view advice;
};

constexpr std::string_view kCheckClaims =
    "The brokers' log says which of its issuer, audience, scope or signature they do not accept";

constexpr std::array kKnownRefusals{
    KnownRefusal{"No worthy mechs found", &kKerberosFailed,
                 "Install the package libsasl2-modules-gssapi-mit"},
    KnownRefusal{"not found in Kerberos database", &kKerberosFailed,
                 "Each broker needs the principal serviceName/host, with the host name that "
                 "kafka.brokers has and the one that it advertises"},
    KnownRefusal{"KDC has no support for encryption type", &kKerberosFailed,
                 "Allow an encryption type of the brokers' keys in the config"},
    KnownRefusal{"GSSAPI authentication not supported by broker", &kKafkaLoginRejected,
                 "Kafka 4.0.0 needs librdkafka 2.11 for Kerberos, so upgrade the brokers"},
    KnownRefusal{"invalid credentials with SASL mechanism GSSAPI", &kKafkaLoginRejected,
                 "The brokers' log says whether their keytab is out of date, or has no rule that "
                 "maps this principal to a user"},
    KnownRefusal{"invalid_token", &kKafkaLoginRejected, kCheckClaims},
    KnownRefusal{"insufficient_scope", &kKafkaLoginRejected, kCheckClaims}};

}  // namespace

std::optional<Error> FindLoginRefusal(std::string_view text, std::string_view credential) {
  for (const KnownRefusal& known : kKnownRefusals) {
    if (Contains(text, known.words)) {
      return Error(*known.cause, "{}. The worker had {}. {}", text, credential, known.advice);
    }
  }
  const Cause* cause = LastingCauseOf(RD_KAFKA_RESP_ERR__AUTHENTICATION, text);
  if (cause == nullptr) return std::nullopt;
  return Error(*cause, "{}. The worker had {}", text, credential);
}

}  // namespace vastcdc::kafka
