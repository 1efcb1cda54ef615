#include "worker/sink/kafka/login/login.h"

#include <algorithm>
#include <array>

#include "common/base/backoff.h"
#include "common/base/log.h"
#include "worker/sink/kafka/login/kerberos.h"
#include "worker/sink/kafka/login/refusals.h"
#include "worker/sink/kafka/login/token_endpoint.h"

namespace vastcdc::kafka {
namespace {

constexpr Duration kIssueTimeout = 10s;
// Servers count a credential's life in whole seconds.
constexpr Duration kExpiryMargin = 1s;

}  // namespace

Login::Attachment::Attachment(Login& login, rd_kafka_t* client) : login_(login), client_(client) {
  const std::scoped_lock lock(login_.mutex_);
  login_.GiveToken(client_);
  login_.clients_.insert(client_);
}

Login::Attachment::~Attachment() {
  const std::scoped_lock lock(login_.mutex_);
  login_.clients_.erase(client_);
}

void Login::Start(const WaitContext& wait) {
  const std::scoped_lock lock(start_mutex_);
  if (renewer_.joinable()) return;
  wait.Check();
  wait.ResetWatchdog(1min);  // Kerberos keeps its own time limits.
  const Duration pause =
      Renew(std::min(Now() + kIssueTimeout, wait.deadline.value_or(Instant::max())), wait.stop);
  renewer_ =
      std::jthread([this, pause](const std::stop_token& stop) { KeepRenewing(pause, stop); });
}

std::string Login::Describe() const {
  const std::scoped_lock lock(mutex_);
  return fmt::format("{}, valid for {:.0f} s", credential_.description,
                     Seconds(credential_.lifetime));
}

std::optional<Error> Login::Explain(std::string_view text) const {
  const std::scoped_lock lock(mutex_);
  const WallTime latest = WallNow() + kExpiryMargin;
  if (failure_ && latest >= expires_at_) return failure_;
  std::optional<Error> refusal = FindLoginRefusal(text, credential_.description);
  if (!refusal || latest < first_renewal_at_) return refusal;
  // This one may concern a credential that had expired, since a client hears of it only when it is
  // polled. If it lasts, the client stalls, and the next attempt finds out with a new credential.
  log::Warn("a login to Kafka failed, and will be tried again: {}", refusal->detail());
  return std::nullopt;
}

// Returns the time until the next renewal.
Duration Login::Renew(Instant deadline, const std::stop_token& stop) {
  const WallTime asked_at = WallNow();
  Credential credential = issuer_->Issue(deadline, stop);
  const WallTime renewal_at = asked_at + credential.lifetime / 2;
  const std::scoped_lock lock(mutex_);
  credential_ = std::move(credential);
  expires_at_ = asked_at + credential_.lifetime;
  if (!first_renewal_at_) first_renewal_at_ = renewal_at;
  for (rd_kafka_t* client : clients_) GiveToken(client);
  log::Write(failure_ ? log::Level::kInfo : log::Level::kDebug, "got " + credential_.description);
  failure_.reset();
  return std::max<Duration>(std::chrono::floor<Duration>(renewal_at - WallNow()), 1s);
}

// A failure ends nothing here, since open connections may outlast the credential.
void Login::KeepRenewing(Duration pause, const std::stop_token& stop) {
  Backoff retry(500ms, 30s);
  const auto note = [&](const Error& error) {
    if (stop.stop_requested()) return;
    log::Warn("cannot renew the login to Kafka, and will try again: {}", error.what());
    pause = retry.Next();
    const std::scoped_lock lock(mutex_);
    failure_ = error;
  };
  while (SleepFor(pause, stop)) {
    try {
      pause = Renew(Now() + kIssueTimeout, stop);
      retry.Reset();
    } catch (const Error& error) {
      note(error);
    } catch (const std::exception& error) {
      note(Error(kInternalError, "{}", error.what()));
    }
  }
}

void Login::GiveToken(rd_kafka_t* client) const {
  if (credential_.token.empty()) return;
  // librdkafka takes no expired token, and would then wait in silence. A broker's refusal is heard.
  const auto expiry = std::max<WallTime>(expires_at_, WallNow() + 1min).time_since_epoch();
  std::array<char, 256> why{};
  if (rd_kafka_oauthbearer_set_token(client, credential_.token.c_str(),
                                     std::chrono::floor<Duration>(expiry).count(), "vastcdc",
                                     nullptr, 0, why.data(), why.size()) != 0) {
    throw Error(kInternalError, "librdkafka did not take the token: {}", why.data());
  }
}

std::shared_ptr<Login> MakeLogin(const SaslSpec& spec, const SecretReader& secrets) {
  if (spec.kerberos) return std::make_shared<Login>(MakeKerberosIssuer(*spec.kerberos, secrets));
  if (spec.oauth) return std::make_shared<Login>(MakeTokenIssuer(*spec.oauth, secrets));
  return nullptr;
}

}  // namespace vastcdc::kafka
