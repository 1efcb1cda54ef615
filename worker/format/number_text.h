#pragma once

#include <string>

#include "common/base/text.h"
#include "worker/model/value_text.h"

namespace vastcdc {

// Plain digits, with a zero before the point and padded to `scale`: VastBase trims both.
void AppendDecimal(std::string& out, const Decimal& number, int scale);
// `units` is the result of ParseMoney.
void AppendMoney(std::string& out, std::int64_t units, int scale);

// As Java's toString prints a finite number: "1.0", "0.001", "1.0E7", "1.5E-4".
void AppendJavaFloat(std::string& out, float number);
void AppendJavaFloat(std::string& out, double number);

}  // namespace vastcdc
