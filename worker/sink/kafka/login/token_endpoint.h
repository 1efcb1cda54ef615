#pragma once

#include <memory>

#include "common/spec/sasl_spec.h"
#include "worker/sink/kafka/login/issuer.h"

namespace vastcdc::kafka {

// Gets tokens from an OAuth server, with the client's id and secret.
[[nodiscard]] std::unique_ptr<Issuer> MakeTokenIssuer(const OauthSpec& spec,
                                                      const SecretReader& secrets);

}  // namespace vastcdc::kafka
