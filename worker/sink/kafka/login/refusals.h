#pragma once

#include <optional>
#include <string_view>

#include "common/base/error.h"

namespace vastcdc::kafka {

// What librdkafka's text of a failed GSSAPI or OAUTHBEARER handshake means. Nothing if the failure
// can pass. `credential` describes what the client had. Pure.
[[nodiscard]] std::optional<Error> FindLoginRefusal(std::string_view text,
                                                    std::string_view credential);

}  // namespace vastcdc::kafka
