#include "worker/format/avro/record_reader.h"

#include "common/base/log.h"
#include "worker/format/avro/to_json.h"
#include "worker/format/buffer.h"

namespace vastcdc::avro {

const Type* RecordReader::TypeOf(std::string_view record) {
  const std::optional<SchemaId> id = IdInFrame(record);
  if (!id) return nullptr;
  if (const auto known = types_.find(*id); known != types_.end()) return known->second.get();
  const std::optional<std::string> schema = registry_->SchemaOf(*id);
  const TypePtr& type = types_[*id] = schema ? ParseSchema(*schema) : nullptr;
  if (!type) {
    log::Warn("the records with the schema {} cannot be read, since {}", *id,
              schema ? "it is not one of the Debezium format" : "the registry does not have it");
  }
  return type.get();
}

std::optional<std::string_view> RecordReader::AsJson(std::string_view record) {
  const Type* type = TypeOf(record);
  Recycle(json_);
  if (type == nullptr || !AppendAsJson(json_, *type, record.substr(kFrameBytes)))
    return std::nullopt;
  return json_;
}

}  // namespace vastcdc::avro
