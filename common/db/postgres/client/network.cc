#include "common/db/postgres/client/network.h"

#include <linux/tcp.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <memory>
#include <thread>

#include "common/db/causes.h"

namespace vastcdc::db {
namespace {

struct Addresses {
  std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> list{nullptr, freeaddrinfo};
  int error = 0;
};

Addresses LookUp(const std::string& host, std::uint16_t port, int flags) {
  const addrinfo hints{.ai_flags = flags | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* list = nullptr;
  Addresses found;
  found.error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &list);
  found.list.reset(list);
  return found;
}

void SetOption(int fd, int level, int option, int value) {
  setsockopt(fd, level, option, &value, sizeof(value));
}

}  // namespace

bool PollUntil(std::span<pollfd> fds, Instant deadline) {
  while (true) {
    const Duration wait = std::min<Duration>(TimeUntil(deadline), 1h);
    const int ready = poll(fds.data(), fds.size(), static_cast<int>(wait.count()));
    if (ready > 0) return true;
    if (ready < 0 && errno != EINTR) throw Error(kInternalError, "poll: {}", ErrnoText(errno));
    if (Now() >= deadline) return false;
  }
}

void StopSignal::Check(Instant deadline, std::string_view awaited) const {
  if (wait_.stop.stop_requested())
    throw Error(kInterrupted, "stopped while waiting for {}", awaited);
  if (Now() >= deadline) throw Error(kDatabaseSilent, "timed out waiting for {}", awaited);
}

void StopSignal::Await(int fd, short events, Instant deadline, std::string_view awaited) const {
  std::array<pollfd, 2> fds{{{fd, events, 0}, {waker_.fd(), POLLIN, 0}}};
  while (fds[0].revents == 0) {
    Check(deadline, awaited);
    Watch(deadline, [&] { return PollUntil(fds, deadline); });
  }
}

bool IsIpAddress(const std::string& host) { return LookUp(host, 0, AI_NUMERICHOST).error == 0; }

std::vector<std::string> Resolve(const std::string& host, Instant deadline,
                                 const StopSignal& stop) {
  if (IsIpAddress(host)) return {host};

  // getaddrinfo cannot be interrupted, so it gets a thread that can be left behind.
  struct Lookup {
    Addresses found;
    std::atomic<bool> finished;
    Waker waker;
  };
  const auto lookup = std::make_shared<Lookup>();
  std::thread([lookup, host] {
    lookup->found = LookUp(host, 0, 0);
    lookup->finished = true;
    lookup->waker.Wake();
  }).detach();
  while (!lookup->finished) stop.Await(lookup->waker.fd(), POLLIN, deadline, "the name lookup");

  std::vector<std::string> addresses;
  for (const addrinfo* entry = lookup->found.list.get(); entry != nullptr; entry = entry->ai_next) {
    std::array<char, NI_MAXHOST> text{};
    if (getnameinfo(entry->ai_addr, entry->ai_addrlen, text.data(), text.size(), nullptr, 0,
                    NI_NUMERICHOST) == 0) {
      addresses.emplace_back(text.data());
    }
  }
  if (addresses.empty()) {
    throw Error(kDatabaseUnreachable, "the name lookup failed: {}",
                gai_strerror(lookup->found.error));
  }
  return addresses;
}

UniqueFd ConnectTcp(const std::string& address, std::uint16_t port, Instant deadline,
                    const StopSignal& stop) {
  const Addresses found = LookUp(address, port, AI_NUMERICHOST);
  if (!found.list) throw Error(kDatabaseUnreachable, "{}", gai_strerror(found.error));
  UniqueFd fd(socket(found.list->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!fd) throw Error(kDatabaseUnreachable, "cannot make a socket: {}", ErrnoText(errno));
  SetOption(fd.get(), IPPROTO_TCP, TCP_NODELAY, 1);
  SetOption(fd.get(), SOL_SOCKET, SO_KEEPALIVE, 1);
  SetOption(fd.get(), IPPROTO_TCP, TCP_KEEPIDLE, kKeepaliveIdleSeconds);
  SetOption(fd.get(), IPPROTO_TCP, TCP_KEEPINTVL, kKeepaliveIntervalSeconds);
  SetOption(fd.get(), IPPROTO_TCP, TCP_KEEPCNT, kKeepaliveCount);

  int error = connect(fd.get(), found.list->ai_addr, found.list->ai_addrlen) == 0 ? 0 : errno;
  if (error == EINPROGRESS || error == EINTR) {
    stop.Await(fd.get(), POLLOUT, deadline, "the TCP connection");
    socklen_t size = sizeof(error);
    if (getsockopt(fd.get(), SOL_SOCKET, SO_ERROR, &error, &size) != 0) error = errno;
  }
  if (error != 0) throw Error(kDatabaseUnreachable, "{}", ErrnoText(error));
  return fd;
}

bool LimitWindowIfNear(int socket) {
  constexpr std::uint32_t kNearMicros = 250;  // With that buffer, 250 MB a second.
  constexpr int kBufferBytes =
      64 << 10;  // Linux doubles it, which gives the size that it starts with.
  tcp_info info{};
  socklen_t size = sizeof info;
  return getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size) == 0 &&
         info.tcpi_min_rtt < kNearMicros &&
         setsockopt(socket, SOL_SOCKET, SO_RCVBUF, &kBufferBytes, sizeof kBufferBytes) == 0;
}

}  // namespace vastcdc::db
