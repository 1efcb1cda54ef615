#pragma once

#include <string>
#include <string_view>

namespace vastcdc::avro {

// A name that Avro allows. Other ASCII characters become _, and the rest _uXXXX, so that Chinese
// names stay apart. A digit in front gets a _ before it.
[[nodiscard]] std::string LegalName(std::string_view name);

// The Avro schema that Confluent's AvroConverter makes of a struct of Kafka Connect, which is given
// in JsonConverter's form. Throws AvroNameCollision, with `owner` as the table's name.
[[nodiscard]] std::string FromConnectSchema(std::string_view connect_schema,
                                            std::string_view owner);

}  // namespace vastcdc::avro
