#pragma once

#include <string>

#include "worker/format/avro/type.h"

namespace vastcdc::avro {

// What a key's or an envelope's schema changes, such as `adds "note" without a default`. Empty if
// its fields and their types are the same.
[[nodiscard]] std::string DescribeDifference(const Type& before, const Type& after);

}  // namespace vastcdc::avro
