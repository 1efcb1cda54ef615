#include <nlohmann/json.hpp>

#include "tests/fuzz/targets.h"
#include "worker/format/avro/from_json.h"
#include "worker/format/avro/schema_difference.h"
#include "worker/format/avro/to_json.h"

namespace vastcdc::fuzz {

// A schema, a NUL, and a value. The value is tried both as Avro and as JSON.
void AvroValue(std::string_view input) {
  const std::string_view schema = input.substr(0, input.find('\0'));
  const std::string_view value = input.substr(std::min(schema.size() + 1, input.size()));
  const avro::TypePtr type = avro::ParseSchema(schema);
  Require(avro::SameLayout(schema, schema) == (type != nullptr), "a schema has its own layout");
  if (!type) return;
  std::ignore = avro::DescribeDifference(*type, *type);
  std::string bytes;
  Require(avro::AppendFromJson(bytes, *type, value) || bytes.empty(), "a refusal writes nothing");

  std::string json;
  if (!avro::AppendAsJson(json, *type, value))
    return Require(json.empty(), "a refusal prints nothing");
  Require(nlohmann::json::accept(json), "what is read is JSON");
  Require(json.size() <= (value.size() + 1) * 12 * schema.size(),
          "it is in proportion to the input");
  std::string again;
  bytes.clear();
  Require(avro::AppendFromJson(bytes, *type, json) && avro::AppendAsJson(again, *type, bytes) &&
              again == json,
          "what was read can be written, and reads back the same");
}

}  // namespace vastcdc::fuzz
