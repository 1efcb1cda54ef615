#pragma once

#include <string>
#include <string_view>

#include "worker/format/avro/type.h"

namespace vastcdc::avro {

// The reverse of AppendFromJson. If `bytes` are not just one value of the type, it appends nothing
// and returns false.
[[nodiscard]] bool AppendAsJson(std::string& out, const Type& type, std::string_view bytes);

}  // namespace vastcdc::avro
