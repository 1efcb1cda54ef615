#pragma once

#include <cstdint>
#include <string_view>

#include "common/base/error.h"
#include "common/base/text.h"

// Transaction ids and commit sequence numbers are compared by their low 32 bits, which is all that
// the stream, the catalog and snapshots have in common.
namespace vastcdc::postgres {

[[nodiscard]] inline std::uint32_t LowBitsOf(std::string_view number, int base = 10) {
  const auto value = ParseInteger<std::uint64_t>(number, base);
  if (!value) throw Error(kBadMessage, "the server gave \"{}\" for a transaction", number);
  return static_cast<std::uint32_t>(*value);
}

// Of ids, this is the order of first writes, and not that of commits.
[[nodiscard]] inline bool Precedes(std::uint64_t commit_id, std::uint32_t limit) {
  return static_cast<std::int32_t>(static_cast<std::uint32_t>(commit_id) - limit) < 0;
}

}  // namespace vastcdc::postgres
