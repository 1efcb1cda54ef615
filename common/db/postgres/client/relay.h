#pragma once

#include <poll.h>

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/file.h"
#include "common/db/postgres/client/channel.h"

// libpq has no hook for a login method, and cannot adopt a socket. So we log in ourselves, and
// libpq connects to a local socket behind which it finds a server that asks for no password.
namespace vastcdc::db {

// A listening Unix socket in a new folder that only this user can enter. Both go with the object.
class RelaySocket {
 public:
  static constexpr std::string_view kPort = "5432";  // libpq derives the file's name from a port.

  RelaySocket();
  RelaySocket(const RelaySocket&) = delete;
  RelaySocket& operator=(const RelaySocket&) = delete;
  ~RelaySocket();

  // The folder, by a name that is short enough for a socket address whatever TMPDIR is.
  [[nodiscard]] std::string host() const;
  // Takes the connection that this process has just made.
  [[nodiscard]] UniqueFd Accept() const;

 private:
  [[nodiscard]] std::string SocketPath() const;
  void Remove() const;

  std::string path_;
  UniqueFd folder_;
  UniqueFd listener_;
};

// Carries bytes between libpq and a server that has accepted our login. It has no thread: whoever
// waits for libpq also waits for Interests() and calls Pump(), so that a busy stream costs a copy
// and no context switch. Each direction has a fixed buffer and stalls on its own.
class Relay {
 public:
  // `greeting` is what the server has sent from AuthenticationOk on.
  Relay(Channel server, UniqueFd client, std::string_view greeting);

  // Moves all that can move without waiting. When the server's side ends, libpq gets the last
  // bytes and then the end of its own connection.
  void Pump();
  // Pump() has more to do once either is ready.
  [[nodiscard]] std::array<pollfd, 2> Interests() const { return {down_.blocked, up_.blocked}; }
  [[nodiscard]] int server_socket() const { return server_.fd(); }

  // Why the server's side ended, if it has.
  [[nodiscard]] const std::string& failure() const { return down_.failure; }

 private:
  struct Direction {
    std::vector<char> buffer;
    std::string_view unsent;  // In `buffer`.
    pollfd blocked{.fd = -1};
    std::string failure;
    bool ended = false;
  };

  static void Fill(Direction& direction, Channel& from);
  static void Move(Direction& direction, Channel& from, Channel& to);
  bool SkipStartupPacket();

  Channel server_;
  Channel client_;
  Direction down_;  // To libpq.
  Direction up_;
  std::string startup_;  // What has come of libpq's start-up packet.
  bool started_ = false;
};

}  // namespace vastcdc::db
