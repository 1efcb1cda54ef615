#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/http/tls.h"

// The one HTTP client, for JSON APIs.
namespace vastcdc::http {

struct Server {
  std::string url;
  std::string name;  // For messages, such as "the API server".
  TlsOptions tls;
  // What failures are thrown as, since the remedy depends on what the server is for.
  Cause misconfigured;
  Cause unreachable;
  Cause bad_reply;
  bool allows_http = false;
};

struct Request {
  std::string method;
  std::string target;  // Path and query, encoded.
  std::string content_type;
  std::string body;
  std::string authorization;  // The header's value, if any.
  // If set, it gets the body of a 200 piece by piece as it arrives, on the sender's thread.
  std::function<void(std::string_view)> on_data;
};

struct Response {
  int status = 0;
  std::string body;
  std::string retry_after;
};

// HTTP to one server, from any number of threads.
class Transport {
 public:
  virtual ~Transport() = default;

  // Any status is a response. Throws `unreachable` without one by `deadline`, and Interrupted.
  virtual Response Send(const Request& request, Instant deadline, const std::stop_token& stop) = 0;
};

// The first call starts two threads, which last as long as the process and take no signals.
[[nodiscard]] std::unique_ptr<Transport> MakeHttpsTransport(const Server& server);

}  // namespace vastcdc::http
