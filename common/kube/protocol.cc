#include "common/kube/protocol.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "common/base/text.h"
#include "common/kube/causes.h"
#include "common/kube/encoding.h"

namespace vastcdc::kube {
namespace {

// The server stores 3 MiB at most, but JSON's escapes can make six bytes of one.
constexpr std::size_t kMaxEventBytes = std::size_t{20} << 20U;

std::string Segment(const Kind& kind, const std::string& name) {
  // The server decodes a path before it splits it, so an encoded slash is still a slash.
  if (name.empty() || name == "." || name == ".." || Contains(name, "/")) {
    throw Error(kApiRejected, "\"{}\" cannot be the name or namespace of a {}", name, kind.name);
  }
  return "/" + UrlEncode(name);
}

bool HasCause(const Json& status, std::string_view reason) {
  const Json* causes = FieldAt(status, {"details", "causes"});
  return causes != nullptr && std::ranges::any_of(*causes, [reason](const Json& cause) {
           return TextAt(cause, {"reason"}) == reason;
         });
}

Cause CauseOf(std::int64_t code, const Json& status) {
  // Only a reply that names the object proves it absent: a wrong address gives 404 too.
  if (code == 404) return TextAt(status, {"details", "name"}).empty() ? kKindNotServed : kNotFound;
  if (code == 409) {
    return TextAt(status, {"reason"}) == "AlreadyExists" ? kAlreadyExists : kConflict;
  }
  if (code == 410 || HasCause(status, "ResourceVersionTooLarge")) return kVersionExpired;
  if (code == 401) return kApiUnauthorized;
  if (HasCause(status, "NamespaceTerminating")) return kNamespaceTerminating;
  if (code == 403) return kApiForbidden;
  // How a server-side apply refuses an unknown field or a wrong type, although with 500.
  if (TextAt(status, {"message"}).starts_with("failed to create typed patch")) return kApiRejected;
  if (code == 408 || code == 429 || code >= 500) return kApiUnavailable;
  return code >= 400 ? kApiRejected : kApiBadReply;
}

Error Failure(std::string_view action, std::int64_t code, const Json& status, bool may_quote) {
  const std::string words = TextAt(status, {may_quote ? "message" : "reason"});
  return {CauseOf(code, status), "{} gave {}{}{}", action, code, words.empty() ? "" : ": ", words};
}

}  // namespace

std::string CollectionTarget(const Kind& kind, const Scope& scope) {
  std::string target =
      fmt::format("/{}/{}{}/{}", Contains(kind.api_version, "/") ? "apis" : "api", kind.api_version,
                  scope.ns.empty() ? "" : "/namespaces" + Segment(kind, scope.ns), kind.plural);
  AddQuery(target, "labelSelector", scope.label_selector);
  return target;
}

std::string ObjectTarget(const Kind& kind, const ObjectKey& key) {
  return CollectionTarget(kind, {.ns = key.ns}) + Segment(kind, key.name);
}

void AddQuery(std::string& target, std::string_view name, std::string_view value) {
  if (value.empty()) return;
  target += fmt::format("{}{}={}", Contains(target, "?") ? '&' : '?', name, UrlEncode(value));
}

Json ParseObject(std::string_view text) {
  Json object = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!object.is_object()) throw Error(kApiBadReply, "a reply is not a JSON object");
  return object;
}

Error FailureOf(const Kind& kind, const http::Request& request, const http::Response& response) {
  // The server's words can quote the object. Those that refuse to let us read one cannot.
  const bool may_quote = kind != kSecret || (response.status == 403 && request.method == "GET");
  return Failure(request.method + " " + request.target.substr(0, request.target.find('?')),
                 response.status, Json::parse(response.body, nullptr, /*allow_exceptions=*/false),
                 may_quote);
}

std::optional<Duration> RetryDelay(const http::Response& response) {
  if (response.status != 429 && response.status < 500) return std::nullopt;
  const auto seconds = ParseInteger<std::uint16_t>(Trim(response.retry_after));
  if (!seconds) return std::nullopt;
  return std::chrono::seconds(*seconds);
}

void WatchParser::Feed(std::string_view bytes) {
  while (true) {
    const std::size_t end = bytes.find('\n');
    line_ += bytes.substr(0, end);
    if (line_.size() > kMaxEventBytes) {
      throw Error(kApiBadReply, "a watch event is larger than {} bytes", kMaxEventBytes);
    }
    if (end == std::string_view::npos) return;
    bytes.remove_prefix(end + 1);
    HandleLine(std::exchange(line_, {}));
  }
}

void WatchParser::HandleLine(std::string_view line) const {
  if (Trim(line).empty()) return;
  Json event = ParseObject(line);
  const std::string type = TextAt(event, {"type"});
  Json object = std::move(event["object"]);
  if (type == "ERROR") {
    throw Failure(fmt::format("watching {}", kind_.plural),
                  IntegerAt(object, {"code"}).value_or(500), object, kind_ != kSecret);
  }
  if (VersionOf(object).empty()) throw Error(kApiBadReply, "a watch event has no resourceVersion");
  if (type == "ADDED" || type == "MODIFIED") {
    handler_(WatchEvent::kPut, std::move(object));
  } else if (type == "DELETED") {
    handler_(WatchEvent::kDeleted, std::move(object));
  } else if (type == "BOOKMARK") {
    handler_(WatchEvent::kBookmark, std::move(object));
  } else {
    throw Error(kApiBadReply, "a watch event is of an unknown type");
  }
}

}  // namespace vastcdc::kube
