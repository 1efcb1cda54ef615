#include "worker/sink/kafka/login/token_endpoint.h"

#include "common/base/text.h"
#include "worker/sink/kafka/login/causes.h"
#include "worker/sink/kafka/login/token_messages.h"

namespace vastcdc::kafka {
namespace {

class TokenIssuer final : public Issuer {
 public:
  TokenIssuer(OauthSpec spec, SecretReader secrets)
      : spec_(std::move(spec)), secrets_(std::move(secrets)) {
    std::ignore = ReadSecret(secrets_, spec_.client_secret);
    std::ignore = OpenTransport();
  }

  Credential Issue(Instant deadline, const std::stop_token& stop) override {
    const std::string secret = ReadSecret(secrets_, spec_.client_secret);
    http::Response response;
    try {
      response = OpenTransport()->Send(WriteTokenRequest(spec_, secret), deadline, stop);
    } catch (const Error& error) {
      if (!Contains(error.detail(), "certificate verify failed")) throw;
      throw Error(
          kTokenRequestFailed,
          "{}. The server's certificate must name the host of tokenUrl, and be signed by {}",
          error.detail(), spec_.ca ? "tls.ca" : "a CA that the system trusts, or by tls.ca");
    }
    return ReadTokenResponse(response, spec_, secret, WallNow());
  }

 private:
  [[nodiscard]] std::unique_ptr<http::Transport> OpenTransport() const {
    return http::MakeHttpsTransport({.url = OriginOf(spec_.token_url),
                                     .name = "the token endpoint",
                                     .tls = {.ca_pem = ReadSecret(secrets_, spec_.ca)},
                                     .misconfigured = kTokenRequestFailed,
                                     .unreachable = kTokenEndpointUnreachable,
                                     .bad_reply = kTokenRequestFailed,
                                     .allows_http = true});
  }

  const OauthSpec spec_;
  const SecretReader secrets_;
};

}  // namespace

std::unique_ptr<Issuer> MakeTokenIssuer(const OauthSpec& spec, const SecretReader& secrets) {
  return std::make_unique<TokenIssuer>(spec, secrets);
}

}  // namespace vastcdc::kafka
