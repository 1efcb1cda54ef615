#pragma once

#include <nlohmann/json_fwd.hpp>

#include "common/spec/secret.h"

namespace vastcdc {

// The field `name` of `parent`, which is at `path` in the manifest.
[[nodiscard]] std::optional<SecretRef> ReadSecretRef(const nlohmann::json& parent,
                                                     const std::string& path, const char* name);

}  // namespace vastcdc
