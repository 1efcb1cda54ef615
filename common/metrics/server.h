#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "common/base/clock.h"
#include "common/metrics/page.h"

namespace vastcdc::metrics {

inline constexpr const char* kAddressHelp =
    "Serve /metrics, /healthz and /readyz at IP:PORT, or at :PORT on every address";
// Far above the timeout of any call that does not tell its thread's Watchdog of its wait.
inline constexpr Duration kStuckAfter = 5min;

// A program, as its monitoring sees it. The calls come from any thread, and wait for no server.
class Subject {
 public:
  virtual ~Subject() = default;

  [[nodiscard]] virtual Page Measure() const = 0;
  // Only for what a restart can repair.
  [[nodiscard]] virtual std::optional<std::string> WhyStuck() const = 0;
  [[nodiscard]] virtual std::optional<std::string> WhyUnready() const = 0;
};

// Serves /metrics, /healthz and /readyz over plain HTTP.
class Server {
 public:
  // `address` is IP:PORT, [IPv6]:PORT or :PORT, and port 0 takes a free one. It logs the result.
  // `subject` must outlive it.
  Server(std::string_view address, const Subject& subject);
  ~Server();
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace vastcdc::metrics
