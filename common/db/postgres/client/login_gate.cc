#include "common/db/postgres/client/login_gate.h"

#include "common/base/text.h"
#include "common/db/causes.h"

namespace vastcdc::db {
namespace {

std::string Fingerprint(const ConnectRequest& request) {
  return Sha256Hex(fmt::format("{} {} {} {}", request.host, request.port, Quote(request.user, '"'),
                               request.password));
}

}  // namespace

void LoginGate::Admit(const ConnectRequest& request, Instant now) {
  const std::scoped_lock lock(mutex_);
  const auto wait = waits_.find(Fingerprint(request));
  if (wait == waits_.end() || now >= wait->second.until) return;
  throw Error(kLoginRejected,
              "{} rejected the password of {}. So that the account is not locked, the same "
              "password is tried again only after some minutes",
              request.host, request.user);
}

void LoginGate::Rejected(const ConnectRequest& request, Instant now) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(waits_, [&](const auto& entry) { return now - entry.second.until > 24h; });
  Wait& wait = waits_[Fingerprint(request)];
  wait.until = now + wait.backoff.Next();
}

void LoginGate::Accepted(const ConnectRequest& request) {
  const std::scoped_lock lock(mutex_);
  waits_.erase(Fingerprint(request));
}

}  // namespace vastcdc::db
