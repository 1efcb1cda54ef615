#pragma once

#include <functional>
#include <thread>

#include "common/base/waker.h"

namespace vastcdc {

enum class Signals {
  kStop,    // SIGTERM and SIGINT.
  kReload,  // SIGHUP.
};

// Keeps them for a SignalWatch. Call it before any thread starts.
void HoldSignals(Signals which = Signals::kStop);

// Calls `handler` on a thread of its own at each of the signals.
class SignalWatch {
 public:
  explicit SignalWatch(std::function<void()> handler, Signals which = Signals::kStop);

 private:
  void Run(const std::stop_token& stop);

  std::function<void()> handler_;
  UniqueFd signals_;
  Waker waker_;
  std::jthread thread_;
};

}  // namespace vastcdc
