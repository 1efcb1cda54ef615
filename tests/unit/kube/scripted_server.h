#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "common/kube/client.h"

namespace vastcdc::kube {

// Answers a Client's requests with the replies that a test queues. A request with no reply waits
// for one, as on a silent connection.
class ScriptedServer {
 public:
  // The server must outlive the client.
  [[nodiscard]] Client Connect(Config config = {});

  void Reply(http::Response response);
  void Reply(int status, const Json& body) { Reply({status, body.dump()}); }
  // A watch that sends these events and ends.
  void Stream(const std::vector<Json>& events);
  void BreakConnection() { Reply(http::Response{}); }

  // Waits for the request, counted from zero. The client has then dealt with all earlier replies.
  [[nodiscard]] http::Request RequestAt(std::size_t index);
  [[nodiscard]] std::size_t RequestCount();

 private:
  class Link;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<http::Response> replies_;
  std::vector<http::Request> requests_;
};

// An object in the namespace "shop".
[[nodiscard]] Json ObjectNamed(const std::string& name, const std::string& version);
[[nodiscard]] Json ListOf(const std::vector<Json>& items, const std::string& version,
                          const std::string& next_page = "");
[[nodiscard]] Json WatchLine(const std::string& type, const Json& object);

}  // namespace vastcdc::kube
