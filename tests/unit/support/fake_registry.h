#pragma once

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "common/base/text.h"
#include "worker/format/avro/registry.h"

namespace vastcdc {

// A schema registry in memory, which takes every schema. It must outlive its clients.
class FakeRegistry {
 public:
  [[nodiscard]] std::shared_ptr<avro::Registry> NewClient() {
    struct Line : http::Transport {
      explicit Line(FakeRegistry& to) : registry(to) {}
      http::Response Send(const http::Request& request, Instant /*deadline*/,
                          const std::stop_token& /*stop*/) override {
        return registry.Answer(request);
      }
      FakeRegistry& registry;
    };
    return std::make_shared<avro::Registry>(
        SchemaRegistrySpec{"http://registry.test"}, SecretReader(),
        [this](const http::Server&) { return std::make_unique<Line>(*this); });
  }

  std::vector<std::string> schemas;  // An id counts from 1.
  std::map<std::string, std::vector<std::size_t>, std::less<>> subjects;
  std::size_t requests = 0;
  std::optional<http::Response> forced;  // If it is set, the answer to everything.

 private:
  http::Response Answer(const http::Request& request) {
    ++requests;
    if (forced) return *forced;
    const std::vector<std::string_view> path = Split(request.target, '/');
    const std::size_t number = ParseInteger<std::size_t>(path.back()).value_or(0);
    if (path.at(1) == "schemas") return Found(number);
    std::vector<std::size_t>& ids = subjects[std::string(path.at(2))];
    if (request.method == "POST") {
      const std::string schema = nlohmann::json::parse(request.body).at("schema");
      const std::size_t id = std::ranges::find(schemas, schema) - schemas.begin() + 1;
      if (path.back() != "versions") return Found(std::ranges::count(ids, id) > 0 ? id : 0);
      if (id > schemas.size()) schemas.push_back(schema);
      return Found(ids.emplace_back(id));
    }
    if (ids.empty()) return Found(0);
    if (path.back() != "versions") return Found(number == 0 ? ids.back() : ids.at(number - 1));
    nlohmann::json versions;
    for (std::size_t i = 1; i <= ids.size(); ++i) versions.push_back(i);
    return {200, versions.dump()};
  }

  [[nodiscard]] http::Response Found(std::size_t id) const {
    if (id == 0 || id > schemas.size()) return {404, R"({"error_code":40403})"};
    return {200, nlohmann::json{{"id", id}, {"schema", schemas[id - 1]}}.dump()};
  }
};

}  // namespace vastcdc
