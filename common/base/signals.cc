#include "common/base/signals.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "common/base/error.h"

namespace vastcdc {
namespace {

sigset_t SignalSetOf(Signals which) {
  sigset_t set;
  sigemptyset(&set);
  if (which == Signals::kReload) {
    sigaddset(&set, SIGHUP);
  } else {
    sigaddset(&set, SIGTERM);
    sigaddset(&set, SIGINT);
  }
  return set;
}

UniqueFd OpenSignals(Signals which) {
  const sigset_t set = SignalSetOf(which);
  UniqueFd signals(signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!signals) throw Error(kInternalError, "cannot make a signalfd: {}", ErrnoText(errno));
  return signals;
}

}  // namespace

void HoldSignals(Signals which) {
  const sigset_t set = SignalSetOf(which);
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
}

SignalWatch::SignalWatch(std::function<void()> handler, Signals which)
    : handler_(std::move(handler)),
      signals_(OpenSignals(which)),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

void SignalWatch::Run(const std::stop_token& stop) {
  const std::stop_callback wake(stop, [this] { waker_.Wake(); });
  while (!stop.stop_requested()) {
    std::array<pollfd, 2> ready{{{signals_.get(), POLLIN, 0}, {waker_.fd(), POLLIN, 0}}};
    poll(ready.data(), ready.size(), -1);
    signalfd_siginfo signal{};
    if (read(signals_.get(), &signal, sizeof(signal)) > 0) handler_();
  }
}

}  // namespace vastcdc
