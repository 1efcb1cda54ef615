#include "worker/pipeline/suspensions.h"

#include "common/base/log.h"
#include "worker/status/status_tracker.h"

namespace vastcdc {

void Suspensions::Add(const Error& error, Instant now) {
  constexpr Duration kCalmTime = 1h;
  const std::scoped_lock lock(mutex_);
  Entry& entry = entries_[std::string(error.subscription())];
  if (!entry.cause) entry.after_probe.Reset();
  if (now > entry.retry_at + kCalmTime) entry.after_return.Reset();
  entry.retry_at = now + (entry.cause ? entry.after_probe : entry.after_return).Next();
  if (entry.cause && entry.cause->message == error.message()) return;
  entry.cause = IncidentOf(error, WallNow());
  log::Write(log::Level::kError,
             fmt::format("{} It is suspended until then, and the others stream on.", error.what()));
}

void Suspensions::Lift(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(name);
  if (found == entries_.end() || !std::exchange(found->second.cause, std::nullopt)) return;
  log::Info("the subscription {} is no longer suspended", name);
}

bool Suspensions::MayTry(const std::string& name, Instant now) const {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(name);
  return found == entries_.end() || !found->second.cause || now >= found->second.retry_at;
}

std::optional<Incident> Suspensions::CauseOf(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(name);
  return found == entries_.end() ? std::nullopt : found->second.cause;
}

}  // namespace vastcdc
