#include "common/db/postgres/client/relay.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "common/base/bytes.h"
#include "common/db/causes.h"
#include "common/db/postgres/client/classify.h"

namespace vastcdc::db {
namespace {

constexpr std::size_t kDownBytes = std::size_t{64} * 1024;
constexpr std::size_t kUpBytes = std::size_t{16} * 1024;

}  // namespace

RelaySocket::RelaySocket() : path_(TempDirectory() + "/vastcdc-relay.XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) {  // Its mode is 0700.
    throw Error(kRelayFailed, "cannot make a folder in {}: {}", TempDirectory(), ErrnoText(errno));
  }
  folder_ = UniqueFd(open(path_.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  listener_ = UniqueFd(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  SocketPath().copy(address.sun_path, sizeof(address.sun_path) - 1);
  if (!folder_ || !listener_ ||
      bind(listener_.get(), reinterpret_cast<sockaddr*>(&address), sizeof(address)) != 0 ||
      listen(listener_.get(), 1) != 0) {
    const int error = errno;
    Remove();
    throw Error(kRelayFailed, "cannot listen in {}: {}", path_, ErrnoText(error));
  }
}

RelaySocket::~RelaySocket() { Remove(); }

std::string RelaySocket::host() const { return fmt::format("/proc/self/fd/{}", folder_.get()); }

std::string RelaySocket::SocketPath() const { return fmt::format("{}/.s.PGSQL.{}", host(), kPort); }

void RelaySocket::Remove() const {
  unlink(SocketPath().c_str());
  rmdir(path_.c_str());
}

UniqueFd RelaySocket::Accept() const {
  UniqueFd client(accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (!client) throw Error(kRelayFailed, "libpq did not reach the relay: {}", ErrnoText(errno));
  // Whoever is accepted is logged in, so being the same user is not enough.
  ucred peer{};
  socklen_t size = sizeof(peer);
  if (getsockopt(client.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
      peer.pid != getpid()) {
    throw Error(kRelayFailed, "another process connected to the relay");
  }
  return client;
}

Relay::Relay(Channel server, UniqueFd client, std::string_view greeting)
    : server_(std::move(server)), client_(std::move(client)) {
  down_.buffer.resize(std::max(kDownBytes, greeting.size()));
  down_.unsent = {down_.buffer.data(), greeting.copy(down_.buffer.data(), greeting.size())};
  up_.buffer.resize(kUpBytes);
  up_.blocked = {client_.fd(), POLLIN, 0};
}

void Relay::Pump() {
  if (!started_ && !SkipStartupPacket()) return;
  // If sending fails, receiving goes on: the server may have said why before it closed.
  Move(up_, client_, server_);
  Move(down_, server_, client_);
  if (down_.ended && down_.unsent.empty()) shutdown(client_.fd(), SHUT_RDWR);
}

// The server has had ours. libpq sends nothing more until it is answered.
bool Relay::SkipStartupPacket() {
  while (const std::size_t count = client_.Read(up_.buffer).bytes) {
    startup_.append(up_.buffer.data(), count);
  }
  started_ = startup_.size() >= sizeof(std::uint32_t) &&
             startup_.size() >= ByteReader(startup_, "the start-up packet").Read<std::uint32_t>();
  return started_;
}

// Gathers as much as there is, because TLS yields one small record at a time.
void Relay::Fill(Direction& direction, Channel& from) {
  std::size_t size = 0;
  try {
    while (size < direction.buffer.size()) {
      const Channel::Step step = from.Read(std::span(direction.buffer).subspan(size));
      size += step.bytes;
      if (step.bytes == 0) {
        direction.blocked = {from.fd(), step.wait_for, 0};
        break;
      }
    }
  } catch (const Error& error) {
    direction.failure = error.detail();
    direction.ended = true;
  }
  direction.unsent = {direction.buffer.data(), size};
}

// It ends, because libpq's socket is neither read nor written meanwhile.
void Relay::Move(Direction& direction, Channel& from, Channel& to) {
  direction.blocked = {.fd = -1};
  while (true) {
    if (direction.unsent.empty()) {
      if (direction.ended || direction.blocked.fd >= 0) return;
      Fill(direction, from);
      continue;
    }
    try {
      const Channel::Step step = to.Write(direction.unsent);
      direction.unsent.remove_prefix(step.bytes);
      if (step.bytes == 0) {
        direction.blocked = {to.fd(), step.wait_for, 0};
        return;
      }
    } catch (const Error&) {
      direction.unsent = {};
      direction.blocked = {.fd = -1};
      direction.ended = true;
    }
  }
}

}  // namespace vastcdc::db
