#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace vastcdc {

// An item of a `where`.
struct Condition {
  enum class Operator { kIn, kNotIn, kGt, kLt, kIsNull, kNotNull };

  std::string column;
  Operator op = Operator::kIn;
  std::vector<std::string> values;

  friend bool operator==(const Condition&, const Condition&) = default;
};

inline constexpr std::array<std::string_view, 6> kOperatorNames{"In", "NotIn",  "Gt",
                                                                "Lt", "IsNull", "NotNull"};

// All of them must hold.
using Where = std::vector<Condition>;

}  // namespace vastcdc
