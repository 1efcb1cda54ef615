#pragma once

#include <compare>
#include <cstdint>
#include <string>

namespace vastcdc {

// A place in a source's log.
struct Offset {
  std::uint64_t sequence = 0;  // It only rises, by about the bytes of the log.
  std::string token;           // The source's own name for the place. Others only show it.

  friend bool operator==(const Offset& a, const Offset& b) { return a.sequence == b.sequence; }
  friend auto operator<=>(const Offset& a, const Offset& b) { return a.sequence <=> b.sequence; }

  // Zero if `earlier` is not.
  [[nodiscard]] std::uint64_t BytesSince(const Offset& earlier) const {
    return sequence > earlier.sequence ? sequence - earlier.sequence : 0;
  }
};

}  // namespace vastcdc
