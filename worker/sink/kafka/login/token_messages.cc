#include "worker/sink/kafka/login/token_messages.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "common/base/base64.h"
#include "common/base/text.h"
#include "worker/sink/kafka/login/causes.h"

namespace vastcdc::kafka {
namespace {

constexpr std::size_t kMaxTokenResponseBytes = 1 << 20;
constexpr std::size_t kMaxQuotedBytes = 300;
// For a token that does not say. A renewal that comes too soon costs little.
constexpr std::int64_t kAssumedTokenSeconds = 60;
constexpr std::int64_t kMaxTokenSeconds = 86'400;

std::string FormEncoded(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    encoded += IsAlphanumeric(c) || Contains("-._~", {&c, 1})
                   ? std::string(1, c)
                   : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return encoded;
}

std::string BasicLoginOf(const OauthSpec& spec, std::string_view secret) {
  return ToBase64(FormEncoded(spec.client_id) + ":" + FormEncoded(secret));
}

bool IsVisibleAscii(char c) { return c > ' ' && c <= '~'; }

nlohmann::json ObjectIn(std::string_view text) {
  if (text.size() > kMaxTokenResponseBytes) return nlohmann::json::object();
  nlohmann::json parsed = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!parsed.is_object()) return nlohmann::json::object();
  return parsed;
}

// The texts of a list are joined. Empty for anything else.
std::string TextOfMember(const nlohmann::json& object, const char* name) {
  const auto found = object.find(name);
  if (found == object.end() || found->is_object()) return "";
  std::vector<std::string> texts;
  for (const nlohmann::json& item : *found) {
    if (item.is_string()) texts.push_back(item.get<std::string>());
  }
  return Join(texts, ", ");
}

// Some servers put a number in quotes.
std::optional<std::int64_t> SecondsOfMember(const nlohmann::json& object, const char* name) {
  const auto found = object.find(name);
  if (found == object.end()) return std::nullopt;
  if (!found->is_number()) return ParseInteger<std::uint32_t>(TextOfMember(object, name));
  return static_cast<std::int64_t>(std::clamp(found->get<double>(), 0.0, 1e12));
}

// None unless the token is a JWT. They are not verified, which is the brokers' job.
nlohmann::json ClaimsOf(std::string_view token) {
  const std::vector<std::string_view> parts = Split(token, '.');
  std::string digits(parts.size() == 3 ? parts[1] : "");
  std::ranges::replace(digits, '-', '+');
  std::ranges::replace(digits, '_', '/');
  digits.resize((digits.size() + 3) / 4 * 4, '=');
  return ObjectIn(FromBase64(digits).value_or(""));
}

std::string_view AdviceOnToken(int status, std::string_view error) {
  if (error == "invalid_scope") return "Correct the scope, or have it granted to the client";
  if (error == "unauthorized_client" || error == "unsupported_grant_type") {
    return "The client must be allowed the grant client_credentials";
  }
  if (error == "invalid_client" || status == 401) return "Correct the clientId or the clientSecret";
  if (status / 100 == 3) return "A redirect is not followed, so put its target into tokenUrl";
  return "Check that tokenUrl is the token endpoint, and that the client may use it";
}

class TokenResponseReader {
 public:
  TokenResponseReader(const OauthSpec& spec, std::string_view secret)
      : origin_(OriginOf(spec.token_url)),
        secrets_{std::string(secret), FormEncoded(secret), BasicLoginOf(spec, secret)} {}

  Credential Read(const http::Response& response, WallTime now) {
    const nlohmann::json body = ObjectIn(response.body);
    if (response.status != 200) Refuse(response.status, body);
    const std::string token = TextOfMember(body, "access_token");
    if (token.empty() || !std::ranges::all_of(token, IsVisibleAscii)) {
      throw Error(kTokenRequestFailed,
                  "{} answered without a usable access_token. Check that tokenUrl is the token "
                  "endpoint",
                  origin_);
    }
    secrets_.push_back(token);
    const nlohmann::json claims = ClaimsOf(token);
    std::string description = "a token";
    for (const auto& [claim, words] :
         {std::pair{"sub", "for"}, {"iss", "from"}, {"aud", "with the audience"}}) {
      const std::string text = Quotable(claims, claim);
      if (!text.empty()) description += fmt::format(" {} {}", words, text);
    }
    return {token, description, LifetimeOf(body, claims, now)};
  }

 private:
  // The brokers go by exp. If that has passed, it is more likely our clock that is wrong.
  static Duration LifetimeOf(const nlohmann::json& body, const nlohmann::json& claims,
                             WallTime now) {
    const std::int64_t left =
        SecondsOfMember(claims, "exp").value_or(0) -
        std::chrono::floor<std::chrono::seconds>(now).time_since_epoch().count();
    std::int64_t seconds = SecondsOfMember(body, "expires_in").value_or(0);
    if (left > 0 && (seconds == 0 || left < seconds)) seconds = left;
    return std::chrono::seconds(seconds == 0 ? kAssumedTokenSeconds
                                             : std::min(seconds, kMaxTokenSeconds));
  }

  [[noreturn]] void Refuse(int status, const nlohmann::json& body) const {
    std::string seen = fmt::format("{} answered with status {}", origin_, status);
    for (const char* member : {"error", "error_description"}) {
      if (const std::string text = Quotable(body, member); !text.empty()) seen += ": " + text;
    }
    if (status >= 500 || status == 408 || status == 429) {
      throw Error(kTokenEndpointUnreachable, "{}", seen);
    }
    if (seen.ends_with('.')) seen.pop_back();
    throw Error(kTokenRequestFailed, "{}. {}", seen,
                AdviceOnToken(status, TextOfMember(body, "error")));
  }

  [[nodiscard]] std::string Quotable(const nlohmann::json& object, const char* name) const {
    std::string text = TextOfMember(object, name);
    if (std::ranges::any_of(secrets_, [&](const auto& one) { return Contains(text, one); })) {
      return "(hidden)";
    }
    text.resize(std::min(text.size(), kMaxQuotedBytes));
    std::ranges::replace_if(text, std::not_fn(IsVisibleAscii), ' ');
    return text;
  }

  const std::string origin_;
  std::vector<std::string> secrets_;
};

}  // namespace

std::string OriginOf(const std::string& url) {
  return url.substr(0, url.find('/', url.find("//") + 2));
}

http::Request WriteTokenRequest(const OauthSpec& spec, std::string_view secret) {
  const std::string target = spec.token_url.substr(OriginOf(spec.token_url).size());
  return {.method = "POST",
          .target = target.empty() ? "/" : target,
          .content_type = "application/x-www-form-urlencoded",
          .body = "grant_type=client_credentials" +
                  (spec.scope.empty() ? "" : "&scope=" + FormEncoded(spec.scope)),
          .authorization = "Basic " + BasicLoginOf(spec, secret)};
}

Credential ReadTokenResponse(const http::Response& response, const OauthSpec& spec,
                             std::string_view secret, WallTime now) {
  return TokenResponseReader(spec, secret).Read(response, now);
}

}  // namespace vastcdc::kafka
