#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <thread>

#include "common/base/wait_context.h"
#include "common/spec/sasl_spec.h"
#include "worker/sink/kafka/login/issuer.h"

namespace vastcdc::kafka {

// A credential that expires, shared by some clients. A thread renews it at half of its life.
// librdkafka's own renewal will not do: it runs kinit through a shell, and asks for a token only
// while the client is polled.
class Login {
 public:
  // While it lives, the client gets each new token. It must go before the client does.
  class Attachment {
   public:
    Attachment(Login& login, rd_kafka_t* client);
    Attachment(const Attachment&) = delete;
    Attachment& operator=(const Attachment&) = delete;
    ~Attachment();

   private:
    Login& login_;
    rd_kafka_t* client_;
  };

  explicit Login(std::unique_ptr<Issuer> issuer) : issuer_(std::move(issuer)) {}

  // Gets the first credential, unless that has been done.
  void Start(const WaitContext& wait);
  void Configure(rd_kafka_conf_t* conf) { issuer_->Configure(conf); }

  [[nodiscard]] std::string Describe() const;
  // For a connection's failure to log in. Nothing if librdkafka's own reconnecting may cure it.
  [[nodiscard]] std::optional<Error> Explain(std::string_view text) const;

 private:
  Duration Renew(Instant deadline, const std::stop_token& stop);
  void KeepRenewing(Duration pause, const std::stop_token& stop);
  void GiveToken(rd_kafka_t* client) const;

  const std::unique_ptr<Issuer> issuer_;
  std::mutex start_mutex_;
  mutable std::mutex mutex_;
  Credential credential_;
  WallTime expires_at_;
  std::optional<WallTime> first_renewal_at_;
  std::optional<Error> failure_;  // Of the last renewal.
  std::set<rd_kafka_t*> clients_;
  std::jthread renewer_;
};

// Null for a mechanism with a password. It checks the secrets, and contacts no server.
[[nodiscard]] std::shared_ptr<Login> MakeLogin(const SaslSpec& spec, const SecretReader& secrets);

}  // namespace vastcdc::kafka
