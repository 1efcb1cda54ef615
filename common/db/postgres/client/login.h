#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/db/postgres/client/connect_request.h"

// The client's side of a login to openGauss or VastBase, without any I/O.
namespace vastcdc::db {

// The default is 10,000. Deriving the key cannot be interrupted, and this many take about a second.
inline constexpr std::uint32_t kMaxIterations = 1'000'000;

// The request's settings as the value of the start-up parameter `options`.
[[nodiscard]] std::string StartupOptions(const ConnectRequest& request);

// It asks for protocol 3.51, which differs from 3.0 in that a challenge has its iteration count.
[[nodiscard]] std::string StartupPacket(const ConnectRequest& request);

// The text to send for the body of an authentication request.
[[nodiscard]] std::string AnswerChallenge(std::string_view challenge, std::string_view user,
                                          std::string_view password);

// Follows the server's messages from the start-up packet to AuthenticationOk. It answers one
// challenge at most. `request` must outlive it.
class Login {
 public:
  explicit Login(const ConnectRequest& request) : request_(request) {}

  // Takes bytes in pieces of any size, and returns those to send. A refusal throws.
  [[nodiscard]] std::string Feed(std::string_view bytes);

  [[nodiscard]] bool done() const { return done_; }
  // Once done: AuthenticationOk and all that came after it.
  [[nodiscard]] const std::string& rest() const { return unread_; }

 private:
  std::string Handle(char type, std::string_view body);

  const ConnectRequest& request_;
  std::string unread_;
  bool answered_ = false;
  bool done_ = false;
};

}  // namespace vastcdc::db
