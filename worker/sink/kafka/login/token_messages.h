#pragma once

#include <string>
#include <string_view>

#include "common/http/transport.h"
#include "common/spec/sasl_spec.h"
#include "worker/sink/kafka/login/issuer.h"

// OAuth's grant of client credentials, as in section 4.4 of RFC 6749. Pure.
namespace vastcdc::kafka {

// The scheme, host and port of `url`.
[[nodiscard]] std::string OriginOf(const std::string& url);

[[nodiscard]] http::Request WriteTokenRequest(const OauthSpec& spec, std::string_view secret);

// Throws unless it holds a token. No error quotes the token, or `secret` if the server repeats it.
[[nodiscard]] Credential ReadTokenResponse(const http::Response& response, const OauthSpec& spec,
                                           std::string_view secret, WallTime now);

}  // namespace vastcdc::kafka
