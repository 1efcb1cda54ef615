#include "common/kube/client.h"

#include <nlohmann/json.hpp>
#include <random>

#include "common/kube/causes.h"

namespace vastcdc::kube {
namespace {

constexpr int kMaxTries = 10;
// Small, because a page is held whole, and sets the process's peak memory.
constexpr std::string_view kPageSize = "50";
// The kubelet replaces a token at least two minutes before it expires.
constexpr Duration kTokenLifetime = 1min;

std::string Serialize(const Json& object) {
  return object.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

void SetKind(Json& object, const Kind& kind) {
  object["apiVersion"] = kind.api_version;
  object["kind"] = kind.name;
}

http::Request ApplyRequest(std::string target, std::string_view manager) {
  AddQuery(target, "fieldManager", manager);
  AddQuery(target, "force", "true");
  return {"PATCH", std::move(target), "application/apply-patch+yaml"};
}

void HandlePage(Json& page, const Kind& kind, const ItemHandler& handler) {
  if (VersionOf(page).empty() || !page["items"].is_array()) {
    throw Error(kApiBadReply, "the reply is not a list of {}", kind.plural);
  }
  for (Json& item : page["items"]) {
    if (!item.is_object()) throw Error(kApiBadReply, "a list's item is not an object");
    SetKind(item, kind);  // A list leaves out what a watch includes.
    handler(std::move(item));
  }
}

http::Server ApiServer(const Config& config) {
  return {.url = config.server,
          .name = "the API server",
          .tls = {config.ca_pem, config.client_cert_pem, config.client_key_pem},
          .misconfigured = kBadKubeconfig,
          .unreachable = kApiUnreachable,
          .bad_reply = kApiBadReply};
}

}  // namespace

Client::Client(const Config& config)
    : Client(config, http::MakeHttpsTransport(ApiServer(config))) {}

Client::Client(Config config, std::unique_ptr<http::Transport> transport)
    : config_(std::move(config)),
      transport_(std::move(transport)),
      token_(ReadToken(config_)),
      token_read_at_(Now()) {}

std::optional<Json> Client::Get(const Kind& kind, const ObjectKey& key, const Call& call) {
  try {
    return ParseObject(Send(kind, {"GET", ObjectTarget(kind, key)}, call));
  } catch (const Error& error) {
    if (error.cause() != kNotFound) throw;
    return std::nullopt;
  }
}

std::string Client::List(const Kind& kind, const Scope& scope, const ItemHandler& handler,
                         const Call& call) {
  for (std::string next;;) {
    std::string target = CollectionTarget(kind, scope);
    AddQuery(target, "limit", kPageSize);
    AddQuery(target, "continue", next);
    Json page = ParseObject(Send(kind, {"GET", target}, call));
    HandlePage(page, kind, handler);
    next = TextAt(page, {"metadata", "continue"});
    if (next.empty()) return VersionOf(page);
  }
}

void Client::Watch(const Kind& kind, const Scope& scope, const std::string& version,
                   const WatchHandler& handler, const std::stop_token& stop) {
  // Its length bounds how long a dead connection goes unnoticed, and varies to spread the load.
  const std::chrono::seconds length(120 + std::random_device()() % 120);
  WatchParser parser(kind, handler);
  http::Request request{.method = "GET",
                        .target = CollectionTarget(kind, scope),
                        .on_data = [&parser](std::string_view bytes) { parser.Feed(bytes); }};
  AddQuery(request.target, "watch", "true");
  AddQuery(request.target, "allowWatchBookmarks", "true");
  AddQuery(request.target, "resourceVersion", version);
  AddQuery(request.target, "timeoutSeconds", std::to_string(length.count()));
  Send(kind, std::move(request), {stop, length + 15s});
  parser.Finish();
}

Json Client::Create(const Kind& kind, Json object, const Call& call) {
  http::Request request{"POST", CollectionTarget(kind, {.ns = KeyOf(object).ns}),
                        "application/json"};
  return Write(kind, std::move(request), std::move(object), call);
}

Json Client::Replace(const Kind& kind, Json object, const Call& call) {
  // For most kinds the server would then overwrite whatever is there.
  if (VersionOf(object).empty()) {
    throw Error(kInternalError, "a {} to replace has no resourceVersion", kind.name);
  }
  http::Request request{"PUT", ObjectTarget(kind, KeyOf(object)), "application/json"};
  return Write(kind, std::move(request), std::move(object), call);
}

Json Client::MergePatch(const Kind& kind, const ObjectKey& key, const Json& patch,
                        const Call& call) {
  return ParseObject(Send(
      kind, {"PATCH", ObjectTarget(kind, key), "application/merge-patch+json", Serialize(patch)},
      call));
}

Json Client::MergePatchStatus(const Kind& kind, const ObjectKey& key, const Json& patch,
                              const Call& call) {
  const std::string target = ObjectTarget(kind, key) + "/status";
  return ParseObject(
      Send(kind, {"PATCH", target, "application/merge-patch+json", Serialize(patch)}, call));
}

Json Client::Apply(const Kind& kind, Json object, std::string_view manager, const Call& call) {
  http::Request request = ApplyRequest(ObjectTarget(kind, KeyOf(object)), manager);
  return Write(kind, std::move(request), std::move(object), call);
}

Json Client::ApplyStatus(const Kind& kind, Json object, std::string_view manager,
                         const Call& call) {
  http::Request request = ApplyRequest(ObjectTarget(kind, KeyOf(object)) + "/status", manager);
  return Write(kind, std::move(request), std::move(object), call);
}

bool Client::Delete(const Kind& kind, const ObjectKey& key, const std::string& uid,
                    const Call& call) {
  Json options = {{"propagationPolicy", "Background"}};
  if (!uid.empty()) options["preconditions"]["uid"] = uid;
  try {
    Send(kind, {"DELETE", ObjectTarget(kind, key), "application/json", Serialize(options)}, call);
    return true;
  } catch (const Error& error) {
    if (error.cause() != kNotFound) throw;
    return false;
  }
}

Json Client::Write(const Kind& kind, http::Request request, Json object, const Call& call) {
  SetKind(object, kind);
  request.body = Serialize(object);
  return ParseObject(Send(kind, std::move(request), call));
}

std::string Client::Send(const Kind& kind, http::Request request, const Call& call) {
  const Instant deadline = Now() + call.timeout;
  for (int tries = 1;; ++tries) {
    request.authorization = Authorization(/*reread=*/false);
    http::Response response = transport_->Send(request, deadline, call.stop);
    if (response.status / 100 == 2) return std::move(response.body);

    std::optional<Duration> delay = RetryDelay(response);
    if (response.status == 401 && Authorization(/*reread=*/true) != request.authorization)
      delay = 0ms;
    if (!delay || tries == kMaxTries || *delay >= TimeUntil(deadline)) {
      throw FailureOf(kind, request, response);
    }
    if (!SleepFor(*delay, call.stop)) throw Error(kInterrupted, "a request was given up");
  }
}

std::string Client::Authorization(bool reread) {
  const std::scoped_lock lock(token_mutex_);
  if (reread || Now() - token_read_at_ > kTokenLifetime) {
    token_ = ReadToken(config_);
    token_read_at_ = Now();
  }
  return token_.empty() ? "" : "Bearer " + token_;
}

}  // namespace vastcdc::kube
