#pragma once

#include <optional>
#include <string>

#include "common/db/postgres/client/capabilities.h"

namespace vastcdc::postgres {

// A statement that the connections which stream or copy rows must run first, if any.
// mppdb_decoding sends false for a boolean that does not print as t, and dolphin prints it so only
// for a few programs, which it knows by name. Copies follow, since blobs and arrays change too.
[[nodiscard]] inline std::optional<std::string> SessionSetup(const db::Server& server,
                                                             const SourceSpec& source) {
  if (source.plugin != db::kMppdbDecoding || !server.settings.contains("dolphin.sql_mode")) {
    return std::nullopt;
  }
  return "SET application_name = 'gsql'";
}

}  // namespace vastcdc::postgres
