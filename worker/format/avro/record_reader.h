#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "worker/format/avro/registry.h"
#include "worker/format/avro/type.h"

namespace vastcdc::avro {

// Reads keys and values by the schemas that they were written with, and asks the registry once for
// each. For one thread. It throws what the registry's client throws.
class RecordReader {
 public:
  explicit RecordReader(std::shared_ptr<Registry> registry) : registry_(std::move(registry)) {}

  // Null if it has no frame, or a schema that the registry lacks or that is not one of ours.
  [[nodiscard]] const Type* TypeOf(std::string_view record);
  // Nothing in those cases too, and if it is damaged. The text lasts until the next call.
  [[nodiscard]] std::optional<std::string_view> AsJson(std::string_view record);

 private:
  const std::shared_ptr<Registry> registry_;
  std::map<SchemaId, TypePtr> types_;
  std::string json_;
};

}  // namespace vastcdc::avro
