#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "common/base/backoff.h"
#include "common/base/error.h"
#include "common/state/checkpoint.h"

namespace vastcdc {

// The subscriptions that are set aside after an error, and when each is tried again. It outlives
// the attempts. A new process tries them all. Thread-safe.
class Suspensions {
 public:
  // For an error that names its subscription. It logs the error unless that is known.
  void Add(const Error& error, Instant now);
  void Lift(const std::string& name);

  // False while it is suspended and has yet to wait.
  [[nodiscard]] bool MayTry(const std::string& name, Instant now) const;
  // Nothing unless it is suspended.
  [[nodiscard]] std::optional<Incident> CauseOf(const std::string& name) const;

 private:
  struct Entry {
    std::optional<Incident> cause;
    Instant retry_at;
    // It stays when the suspension is lifted, since each return interrupts the others for a moment.
    Backoff after_return{2s, 10min};
    Backoff after_probe{2s, 30s};
  };

  mutable std::mutex mutex_;
  std::map<std::string, Entry> entries_;
};

}  // namespace vastcdc
