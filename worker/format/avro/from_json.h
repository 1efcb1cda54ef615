#pragma once

#include <string>
#include <string_view>

#include "worker/format/avro/type.h"

namespace vastcdc::avro {

// Appends a value that is given as Kafka Connect's JSON, in the compact form that the Debezium
// format writes: bytes in base64, and a record with all its fields in order. If the value is not of
// the type, it appends nothing and returns false. It allocates only to let `out` grow.
[[nodiscard]] bool AppendFromJson(std::string& out, const Type& type, std::string_view json);

}  // namespace vastcdc::avro
