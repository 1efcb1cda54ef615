#include "common/base/postgres/lsn.h"

#include <fmt/core.h>

#include "common/base/text.h"

namespace vastcdc {

std::optional<Lsn> Lsn::Parse(std::string_view text) {
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos) return std::nullopt;
  const auto high = ParseInteger<std::uint32_t>(text.substr(0, slash), 16);
  const auto low = ParseInteger<std::uint32_t>(text.substr(slash + 1), 16);
  if (!high || !low) return std::nullopt;
  return Lsn((std::uint64_t{*high} << 32U) | *low);
}

std::string Lsn::ToString() const {
  return fmt::format("{:X}/{:X}", offset_ >> 32U, offset_ & 0xFFFFFFFFU);
}

}  // namespace vastcdc
