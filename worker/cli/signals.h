#pragma once

#include <cstdint>
#include <functional>
#include <stop_token>
#include <thread>

#include "common/base/waker.h"

namespace vastcdc::cli {

// Keeps SIGTERM and SIGINT for a SignalWatch. Call it before any thread starts.
void HoldSignals();

// The first signal asks for a drain. A second ends the process, as does a drain that is stuck.
class SignalWatch {
 public:
  // `activity` rises for as long as the drain gets anywhere. It is called from another thread.
  explicit SignalWatch(std::function<std::uint64_t()> activity);

  [[nodiscard]] std::stop_token shutdown() const { return shutdown_.get_token(); }

 private:
  void Run(const std::stop_token& stop);
  // False if it ended for another reason than a signal. A negative timeout means none.
  bool AwaitSignal(int timeout_ms);

  std::function<std::uint64_t()> activity_;
  UniqueFd signals_;
  Waker waker_;
  std::stop_source shutdown_;
  std::jthread thread_;
};

}  // namespace vastcdc::cli
