#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "worker/model/position.h"

namespace vastcdc {

inline constexpr std::string_view kSnapshotHeader = "vastcdc-snapshot";
inline constexpr std::string_view kOriginHeader = "vastcdc-pipeline";
inline constexpr std::string_view kFormerTableHeader = "vastcdc-former-table";

struct RecordHeader {
  std::string_view name;  // A literal; empty for no header.
  std::string_view value;
};

// One message for a sink. It borrows its text, so a sink copies what it keeps.
struct Record {
  std::string_view topic;
  std::optional<std::string_view> key;
  std::string_view value;
  std::optional<std::int32_t> partition;  // If unset, the key's murmur2 hash decides.
  Position position;
  bool snapshot = false;          // It comes from a copy or a resync.
  bool tombstone = false;         // Its value is null.
  bool binary = false;            // Its value is not JSON.
  RecordHeader header;            // The format's own.
  std::string_view former_table;  // On a delete of a FormerTable's row: its boundary.

  // What counts towards a topic's limit.
  [[nodiscard]] std::size_t size() const {
    return value.size() + (key ? key->size() : 0) + header.name.size() + header.value.size() +
           (former_table.empty() ? 0 : kFormerTableHeader.size() + former_table.size());
  }
};

}  // namespace vastcdc
