#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "worker/model/position.h"

namespace vastcdc {

inline constexpr std::string_view kSnapshotHeader = "vastcdc-snapshot";
inline constexpr std::string_view kOriginHeader = "vastcdc-pipeline";

// One message for a sink. It borrows its text, so a sink copies what it keeps.
struct Record {
  std::string_view topic;
  std::optional<std::string_view> key;
  std::string_view value;
  std::optional<std::int32_t> partition;  // If unset, the key's murmur2 hash decides.
  Position position;
  bool snapshot = false;  // It comes from a copy or a resync.
};

}  // namespace vastcdc
