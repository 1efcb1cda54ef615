#include <algorithm>

#include "common/base/text.h"
#include "tests/fuzz/targets.h"
#include "worker/sink/kafka/login/krb5_conf.h"
#include "worker/sink/kafka/login/token_messages.h"

namespace vastcdc::fuzz {

void Krb5Conf(std::string_view input) {
  const std::string rewritten = kafka::RewriteKrb5Conf(input);
  for (const std::string_view line : Split(rewritten, '\n')) {
    Require(line.empty() || line.starts_with('[') || line.starts_with(' '),
            "no line is a directive");
    Require(line.size() < 2000 && !Contains(line, "\r"), "Kerberos sees the same lines");
  }
  Require(!Contains(rewritten, "\n[plugins]") && !rewritten.starts_with("[plugins]"),
          "there are no plugins");
}

void TokenResponse(std::string_view input) {
  const OauthSpec spec{.token_url = "https://login.example.com/token", .client_id = "cdc"};
  for (const int status : {400, 200}) {
    std::string said;
    try {
      const kafka::Credential got =
          kafka::ReadTokenResponse({status, std::string(input)}, spec, "s3cret", WallTime(1s));
      Require(!got.token.empty() && got.lifetime >= 1s, "a token has a life");
      said = got.description;
    } catch (const Error& error) {
      said = error.what();
    }
    Require(!Contains(said, "s3cret"), "the secret is never quoted");
    Require(std::ranges::all_of(said, [](char c) { return c >= ' ' && c <= '~'; }),
            "what is quoted is printable");
  }
}

}  // namespace vastcdc::fuzz
