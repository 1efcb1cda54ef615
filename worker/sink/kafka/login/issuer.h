#pragma once

#include <librdkafka/rdkafka.h>

#include <stop_token>
#include <string>

#include "common/base/clock.h"

namespace vastcdc::kafka {

// A Kerberos ticket or an OAuth token.
struct Credential {
  std::string token;        // Secret. Empty for a ticket, which stays in Kerberos's cache.
  std::string description;  // Such as "a ticket for cdc@EXAMPLE.COM".
  Duration lifetime{};
};

// Where credentials come from. Each request reads the secrets again, so they can be rotated.
class Issuer {
 public:
  virtual ~Issuer() = default;

  // For one thread at a time.
  [[nodiscard]] virtual Credential Issue(Instant deadline, const std::stop_token& stop) = 0;
  // Prepares a client, which the issuer must outlive.
  virtual void Configure(rd_kafka_conf_t* /*conf*/) {}
};

}  // namespace vastcdc::kafka
