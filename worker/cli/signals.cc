#include "worker/cli/signals.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "common/base/clock.h"
#include "common/base/log.h"
#include "worker/cli/commands.h"
#include "worker/pipeline/causes.h"

namespace vastcdc::cli {
namespace {

// Within the 30 s that Kubernetes allows by default.
constexpr Duration kStuckAfter = 20s;
constexpr int kActivityPollMs = 1000;

sigset_t StopSignals() {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGTERM);
  sigaddset(&set, SIGINT);
  return set;
}

UniqueFd OpenSignals() {
  const sigset_t set = StopSignals();
  UniqueFd signals(signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!signals) throw Error(kInternalError, "cannot make a signalfd: {}", ErrnoText(errno));
  return signals;
}

[[noreturn]] void Abandon(std::string_view why) {
  log::Write(log::Level::kError, Error(kDrainFailed, "{}", why).what());
  _exit(kExitFailed);
}

}  // namespace

void HoldSignals() {
  const sigset_t set = StopSignals();
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
}

SignalWatch::SignalWatch(std::function<std::uint64_t()> activity)
    : activity_(std::move(activity)),
      signals_(OpenSignals()),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

void SignalWatch::Run(const std::stop_token& stop) {
  const std::stop_callback wake(stop, [this] { waker_.Wake(); });
  while (!AwaitSignal(-1)) {
    if (stop.stop_requested()) return;
  }
  log::Info("stopping; a second signal ends the process at once");
  shutdown_.request_stop();
  std::uint64_t seen = activity_();
  Instant seen_at = Now();
  while (!stop.stop_requested()) {
    if (AwaitSignal(kActivityPollMs)) Abandon("a second signal came");
    if (const std::uint64_t now = activity_(); std::exchange(seen, now) != now) seen_at = Now();
    if (Now() - seen_at > kStuckAfter) {
      Abandon(fmt::format("nothing was delivered for {:.0f} s", Seconds(kStuckAfter)));
    }
  }
}

bool SignalWatch::AwaitSignal(int timeout_ms) {
  std::array<pollfd, 2> ready{{{signals_.get(), POLLIN, 0}, {waker_.fd(), POLLIN, 0}}};
  poll(ready.data(), ready.size(), timeout_ms);
  signalfd_siginfo signal{};
  return read(signals_.get(), &signal, sizeof(signal)) > 0;
}

}  // namespace vastcdc::cli
