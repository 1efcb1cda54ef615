#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace vastcdc::postgres {

// What a row needs of a type that may be altered or dropped before the row is read.
struct UserType {
  enum class Kind { kEnum, kSet, kDomain };

  Kind kind = Kind::kEnum;
  std::vector<std::string> labels;  // In their sort order.
  std::uint32_t base = 0;           // This and the next: of a domain.
  std::int32_t modifier = -1;

  friend bool operator==(const UserType&, const UserType&) = default;
};

// By the source's id of the type.
using UserTypes = std::map<std::uint32_t, UserType>;

}  // namespace vastcdc::postgres
