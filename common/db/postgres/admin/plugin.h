#pragma once

#include <string_view>

#include "common/db/postgres/client/server.h"
#include "common/spec/pipeline.h"

// What sets the logical decoding plugins apart.
namespace vastcdc::db {

inline constexpr std::string_view kMppdbDecoding = "mppdb_decoding";
inline constexpr std::string_view kWal2json = "wal2json";

// Only pgoutput does. The others send the rows of every table, and may run on a server that has no
// publications.
[[nodiscard]] inline bool UsesPublication(const SourceSpec& source) {
  return source.plugin != kMppdbDecoding && source.plugin != kWal2json;
}

// Whether a table can be emptied without a word in the stream.
[[nodiscard]] bool HidesTruncate(const Server& server, const SourceSpec& source);

}  // namespace vastcdc::db
