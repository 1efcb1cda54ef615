#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace vastcdc {

// A byte position in the source's log. It never becomes an integer by accident.
class Lsn {
 public:
  constexpr Lsn() = default;
  constexpr explicit Lsn(std::uint64_t offset) : offset_(offset) {}

  // Accepts the server's form only, such as "16/B374D848".
  [[nodiscard]] static std::optional<Lsn> Parse(std::string_view text);
  [[nodiscard]] std::string ToString() const;
  [[nodiscard]] constexpr std::uint64_t offset() const { return offset_; }

  // Zero if `earlier` is ahead, as samples taken at different moments can be.
  [[nodiscard]] constexpr std::uint64_t BytesSince(Lsn earlier) const {
    return offset_ > earlier.offset_ ? offset_ - earlier.offset_ : 0;
  }
  friend constexpr auto operator<=>(const Lsn&, const Lsn&) = default;

 private:
  std::uint64_t offset_ = 0;
};

}  // namespace vastcdc
