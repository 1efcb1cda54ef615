#pragma once

#include <poll.h>

#include <cstdint>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/wait_context.h"
#include "common/base/waker.h"

// Waiting, name lookup and TCP, none of which outlasts a deadline or a request to stop.
namespace vastcdc::db {

// A peer that has vanished is noticed within a minute, and firewalls keep an idle connection.
inline constexpr int kKeepaliveIdleSeconds = 30;
inline constexpr int kKeepaliveIntervalSeconds = 10;
inline constexpr int kKeepaliveCount = 3;

// poll() until `deadline`. False if nothing became ready.
bool PollUntil(std::span<pollfd> fds, Instant deadline);

// A WaitContext whose stop can be polled as a descriptor.
class StopSignal {
 public:
  explicit StopSignal(WaitContext wait)
      : wait_(std::move(wait)), callback_(wait_.stop, WakeUp{&waker_}) {}

  // Throws Interrupted after a request to stop, and DatabaseSilent after the deadline.
  // `awaited` completes "timed out waiting for".
  void Check(Instant deadline, std::string_view awaited) const;
  // Returns once `fd` is ready, or throws as Check does.
  void Await(int fd, short events, Instant deadline, std::string_view awaited) const;
  // Runs `poll`, which returns by `deadline`. A server may sort for long, and the watchdog must not
  // take that for a stuck thread.
  auto Watch(Instant deadline, const auto& poll) const {
    wait_.ResetWatchdog(TimeUntil(deadline));
    const auto result = poll();
    wait_.ResetWatchdog();
    return result;
  }

  [[nodiscard]] const Waker& waker() const { return waker_; }

 private:
  struct WakeUp {
    const Waker* waker;
    void operator()() const { waker->Wake(); }
  };

  WaitContext wait_;
  Waker waker_;
  std::stop_callback<WakeUp> callback_;
};

[[nodiscard]] bool IsIpAddress(const std::string& host);

// The host's addresses in numeric form; at least one.
[[nodiscard]] std::vector<std::string> Resolve(const std::string& host, Instant deadline,
                                               const StopSignal& stop);

// A non-blocking socket. `address` is numeric.
[[nodiscard]] UniqueFd ConnectTcp(const std::string& address, std::uint16_t port, Instant deadline,
                                  const StopSignal& stop);

// Keeps the receive buffer from growing, if the peer is so near that a small one does not limit the
// rate. A pause in reading then soon closes TCP's window. True if it did.
bool LimitWindowIfNear(int socket);

}  // namespace vastcdc::db
