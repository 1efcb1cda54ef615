#include "tests/unit/kube/scripted_server.h"

#include <stdexcept>

#include "common/kube/causes.h"

namespace vastcdc::kube {

class ScriptedServer::Link final : public http::Transport {
 public:
  explicit Link(ScriptedServer& server) : server_(server) {}

  http::Response Send(const http::Request& request, Instant deadline,
                      const std::stop_token& stop) override {
    http::Response response = NextReply(request, deadline, stop);
    if (response.status == 0) throw Error(kApiUnreachable, "the connection broke");
    if (request.on_data && response.status == 200) {
      request.on_data(std::exchange(response.body, {}));
    }
    return response;
  }

 private:
  http::Response NextReply(const http::Request& request, Instant deadline,
                           const std::stop_token& stop) {
    std::unique_lock lock(server_.mutex_);
    server_.requests_.push_back(request);
    server_.changed_.notify_all();
    if (!server_.changed_.wait_until(lock, stop, deadline,
                                     [this] { return !server_.replies_.empty(); })) {
      throw Error(stop.stop_requested() ? kInterrupted : kApiUnreachable, "no reply came");
    }
    http::Response response = std::move(server_.replies_.front());
    server_.replies_.pop_front();
    return response;
  }

  ScriptedServer& server_;
};

Client ScriptedServer::Connect(Config config) {
  return {std::move(config), std::make_unique<Link>(*this)};
}

void ScriptedServer::Reply(http::Response response) {
  const std::lock_guard lock(mutex_);
  replies_.push_back(std::move(response));
  changed_.notify_all();
}

void ScriptedServer::Stream(const std::vector<Json>& events) {
  std::string lines;
  for (const Json& event : events) lines += event.dump() + "\n";
  Reply({200, lines});
}

http::Request ScriptedServer::RequestAt(std::size_t index) {
  std::unique_lock lock(mutex_);
  if (!changed_.wait_for(lock, 60s, [&] { return index < requests_.size(); })) {
    throw std::runtime_error(fmt::format("request {} never came", index));
  }
  return requests_[index];
}

std::size_t ScriptedServer::RequestCount() {
  const std::lock_guard lock(mutex_);
  return requests_.size();
}

Json ObjectNamed(const std::string& name, const std::string& version) {
  return {{"metadata", {{"namespace", "shop"}, {"name", name}, {"resourceVersion", version}}}};
}

Json ListOf(const std::vector<Json>& items, const std::string& version,
            const std::string& next_page) {
  return {{"metadata", {{"resourceVersion", version}, {"continue", next_page}}}, {"items", items}};
}

Json WatchLine(const std::string& type, const Json& object) {
  return {{"type", type}, {"object", object}};
}

}  // namespace vastcdc::kube
