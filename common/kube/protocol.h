#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/http/transport.h"
#include "common/kube/object.h"

// The API's paths, failures and watch stream, with no I/O.
namespace vastcdc::kube {

// With the scope's selector as its query.
[[nodiscard]] std::string CollectionTarget(const Kind& kind, const Scope& scope);
// Throws ApiRejected for a name that would lead to anything but one object.
[[nodiscard]] std::string ObjectTarget(const Kind& kind, const ObjectKey& key);
// An empty value adds nothing.
void AddQuery(std::string& target, std::string_view name, std::string_view value);

// Throws ApiBadReply, without quoting `text`, unless it is a JSON object.
[[nodiscard]] Json ParseObject(std::string_view text);

// The error that a reply other than 2xx stands for.
[[nodiscard]] Error FailureOf(const Kind& kind, const http::Request& request,
                              const http::Response& response);
// How long the server asks us to wait before sending the same request again, if it does.
[[nodiscard]] std::optional<Duration> RetryDelay(const http::Response& response);

enum class WatchEvent { kPut, kDeleted, kBookmark };
// The object always has a resourceVersion; a bookmark has nothing else.
using WatchHandler = std::function<void(WatchEvent, Json)>;

// Turns the bytes of a watch, cut anywhere, into events.
class WatchParser {
 public:
  WatchParser(const Kind& kind, WatchHandler handler) : kind_(kind), handler_(std::move(handler)) {}

  // Throws the failure that an ERROR event stands for, after handling the events before it.
  void Feed(std::string_view bytes);
  // At the clean end of the stream, where the last line may lack its line break.
  void Finish() { Feed("\n"); }

 private:
  void HandleLine(std::string_view line) const;

  Kind kind_;
  WatchHandler handler_;
  std::string line_;
};

}  // namespace vastcdc::kube
