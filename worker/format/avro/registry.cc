#include "worker/format/avro/registry.h"

#include <algorithm>
#include <limits>

#include "common/base/base64.h"
#include "common/base/printable.h"
#include "common/base/text.h"
#include "worker/format/avro/causes.h"
#include "worker/format/avro/shallow_json.h"
#include "worker/model/json_text.h"

namespace vastcdc::avro {
namespace {

// A Kafka transaction can be open meanwhile, and a shutdown waits for the answer.
constexpr Duration kRegistryTimeout = 10s;
constexpr std::size_t kLongestRegistryMessage = 240;

// A message can go on with whole schemas.
std::string BriefMessage(const nlohmann::json& message) {
  if (!message.is_string()) return "";
  const auto& whole = message.get_ref<const std::string&>();
  std::string text = whole.substr(0, std::min(whole.find('\n'), kLongestRegistryMessage));
  while (!IsUtf8(text)) text.pop_back();
  return EscapeControls(Trim(text)) + (text.size() < whole.size() ? "..." : "");
}

}  // namespace

struct Registry::Reply {
  int status = 0;
  nlohmann::json body;
  std::string request;  // For messages.

  [[nodiscard]] nlohmann::json Member(const char* name) const {
    return body.is_object() ? body.value(name, nlohmann::json()) : nlohmann::json();
  }
  [[nodiscard]] std::string message() const { return BriefMessage(Member("message")); }
  [[nodiscard]] bool is_refusal() const { return status == 409 || status == 413 || status == 422; }
  // Of a subject, a version or a schema. Any web server says 404 for a wrong path.
  [[nodiscard]] bool is_unknown() const {
    const nlohmann::json code = Member("error_code");
    return status == 404 && (code == 40401 || code == 40402 || code == 40403);
  }

  [[nodiscard]] Error Failure(const Cause& cause) const {
    const std::string text = message();
    return {cause, "{} got the status {}{}{}", request, status, text.empty() ? "" : ": ", text};
  }
  void Require(bool is_expected) const {
    if (status != 200) throw Failure(kRegistryMisconfigured);
    if (!is_expected) {
      throw Error(kRegistryMisconfigured, "{} got an answer that is not a registry's", request);
    }
  }

  [[nodiscard]] int Number(const nlohmann::json& number) const {
    Require(number.is_number_unsigned() &&
            number.get<std::uint64_t>() <= std::numeric_limits<int>::max());
    return number;
  }
  [[nodiscard]] SchemaId id() const { return Number(Member("id")); }
  [[nodiscard]] std::string schema() const {
    const nlohmann::json text = Member("schema");
    Require(text.is_string());
    return text;
  }
};

std::vector<int> Registry::VersionsOf(const std::string& subject) {
  const Reply reply = Ask(fmt::format("/subjects/{}/versions", subject));
  std::vector<int> versions;
  if (reply.is_unknown()) return versions;
  reply.Require(reply.body.is_array());
  for (const nlohmann::json& version : reply.body) versions.push_back(reply.Number(version));
  std::ranges::sort(versions);
  return versions;
}

std::optional<Registry::Version> Registry::Fetch(const std::string& subject,
                                                 std::optional<int> version) {
  const Reply reply = Ask(fmt::format("/subjects/{}/versions/{}", subject,
                                      version ? std::to_string(*version) : "latest"));
  if (reply.is_unknown()) return std::nullopt;
  return Version{reply.id(), reply.schema()};
}

std::optional<std::string> Registry::SchemaOf(SchemaId id) {
  // The API's ids are signed, so a larger one would be a bad request.
  if (id > std::numeric_limits<std::int32_t>::max()) return std::nullopt;
  const Reply reply = Ask(fmt::format("/schemas/ids/{}", id));
  if (reply.is_unknown()) return std::nullopt;
  return reply.schema();
}

std::optional<SchemaId> Registry::LookUp(const std::string& subject, const std::string& schema) {
  const Reply reply = Ask("/subjects/" + subject, schema);
  if (reply.is_unknown() || reply.is_refusal()) return std::nullopt;
  return reply.id();
}

Registry::Verdict Registry::Register(const std::string& subject, const std::string& schema) {
  const Reply reply = Ask(fmt::format("/subjects/{}/versions", subject), schema);
  if (reply.is_refusal()) return {.refusal = reply.message()};
  return {true, reply.id()};
}

Registry::Verdict Registry::Test(const std::string& subject, const std::string& schema) {
  const Reply reply =
      Ask(fmt::format("/compatibility/subjects/{}/versions/latest", subject), schema);
  if (reply.is_refusal()) return {.refusal = reply.message()};
  if (reply.is_unknown()) return {true};
  const nlohmann::json compatible = reply.Member("is_compatible");
  reply.Require(compatible.is_boolean());
  return {compatible.get<bool>()};
}

// Unlike the list of subjects, this is small and needs no rights.
void Registry::Ping() {
  const Reply reply = Ask("/schemas/types");
  reply.Require(reply.body.is_array());
}

// Topics and Avro's names have no character that a URL would have to escape.
Registry::Reply Registry::Ask(const std::string& target, const std::string& schema) {
  Open();
  const http::Request request{
      .method = schema.empty() ? "GET" : "POST",
      .target = target,
      .content_type = "application/vnd.schemaregistry.v1+json",
      .body = schema.empty() ? "" : R"({"schema":)" + JsonString(schema) + "}",
      .authorization = authorization_};
  const http::Response response = transport_->Send(request, Now() + kRegistryTimeout, {});
  Reply reply{response.status, ParseShallowJson(response.body),
              fmt::format("{} {}{}", request.method, spec_.url, target)};
  const int status = response.status;
  if (status == 401 || status == 403) throw reply.Failure(kRegistryDenied);
  if (status == 408 || status == 429 || status >= 500) throw reply.Failure(kRegistryUnreachable);
  return reply;
}

void Registry::Open() {
  const std::scoped_lock lock(mutex_);
  if (transport_) return;
  if (spec_.password) {
    authorization_ = "Basic " + ToBase64(spec_.user + ":" + ReadSecret(secrets_, spec_.password));
  }
  transport_ =
      connect_({.url = spec_.url,
                .name = "the schema registry",
                .tls = {ReadSecret(secrets_, spec_.tls.ca), ReadSecret(secrets_, spec_.tls.cert),
                        ReadSecret(secrets_, spec_.tls.key)},
                .misconfigured = kRegistryMisconfigured,
                .unreachable = kRegistryUnreachable,
                .bad_reply = kRegistryMisconfigured,
                .allows_http = true});
}

}  // namespace vastcdc::avro
