#include "worker/format/debezium/avro_decoder.h"

#include "worker/format/avro/connect_schema.h"
#include "worker/format/avro/record_reader.h"
#include "worker/format/avro/to_json.h"
#include "worker/format/debezium/avro_field.h"
#include "worker/format/debezium/decoder.h"

namespace vastcdc::debezium {
namespace {

// Only its values tell a row without a key, and a repair must delete it under today's schema. So
// it is read as that delete would be, or the two would never match.
class KeylessRows {
 public:
  KeylessRows(const TablePlan& plan, const DebeziumSpec& options)
      : fields_(FieldsOf(plan, options)) {
    for (const Field& field : fields_) {
      const std::string schema = StructNode("one.Column", {field.schema}).Json(false);
      const avro::TypePtr row = avro::ParseSchema(avro::FromConnectSchema(schema, ""));
      avro_fields_.emplace_back(field, row->fields.front().type);
    }
  }
  KeylessRows(const KeylessRows&) = delete;
  KeylessRows& operator=(const KeylessRows&) = delete;

  // The rows last until the next call.
  Change Resolve(Change change) {
    change.before = Resolve(change.before, before_);
    change.after = Resolve(change.after, after_);
    return change;
  }

 private:
  struct Row {
    std::vector<std::string> texts;
    std::vector<Value> values;
  };

  RowView Resolve(RowView row, Row& resolved) {
    resolved.values.assign(row.begin(), row.end());
    resolved.texts.resize(row.size());
    for (const AvroField& field : avro_fields_) {
      if (row.empty() || !row[field.column()].known()) continue;
      bytes_.clear();
      if (!field.Append(bytes_, row, scratch_)) bytes_ = field.stand_in();
      std::string& text = resolved.texts[field.column()];
      text.clear();
      if (avro::AppendAsJson(text, field.type(), bytes_))
        resolved.values[field.column()] = ValueOfToken(text);
    }
    return resolved.values;
  }

  const std::vector<Field> fields_;
  std::vector<AvroField> avro_fields_;
  Row before_;
  Row after_;
  std::string bytes_;
  std::string scratch_;
};

class AvroDecoder final : public Decoder {
 public:
  AvroDecoder(const std::vector<TablePlan>& plans, const DebeziumSpec& options,
              std::shared_ptr<avro::Registry> registry)
      : reader_(std::move(registry)), json_(MakeDecoder(plans, options)) {
    for (const TablePlan& plan : plans) {
      keyless_.push_back(plan.identity.empty() ? std::make_unique<KeylessRows>(plan, options)
                                               : nullptr);
    }
  }

  bool Read(const Record& record, const Take& take) override {
    Record as_json = record;
    as_json.value = reader_.AsJson(record.value).value_or(record.value);
    const auto resolve = [&](std::size_t place, const Change& change) {
      take(place, keyless_[place] ? keyless_[place]->Resolve(change) : change);
    };
    return json_->Read(as_json, std::ref(resolve));
  }

 private:
  avro::RecordReader reader_;
  const std::unique_ptr<Decoder> json_;
  std::vector<std::unique_ptr<KeylessRows>> keyless_;  // Null for a table with a key.
};

class AvroMessageReader final : public MessageReader {
 public:
  explicit AvroMessageReader(std::shared_ptr<avro::Registry> registry)
      : reader_(std::move(registry)) {}

  bool Read(const Record& record, const Take& take) override {
    const std::optional<std::string_view> json = reader_.AsJson(record.value);
    if (!json) return record.tombstone;
    std::vector<std::string_view> key_columns;
    if (const avro::Type* key = reader_.TypeOf(record.key.value_or(""))) {
      for (const avro::Type::Field& field : key->fields) key_columns.emplace_back(field.name);
    }
    return json_->Read({.value = *json}, [&](MessageChange change) {
      change.key_columns = key_columns;
      take(change);
    });
  }

 private:
  avro::RecordReader reader_;
  const std::unique_ptr<MessageReader> json_ = MakeMessageReader();
};

}  // namespace

std::unique_ptr<Decoder> MakeAvroDecoder(const std::vector<TablePlan>& plans,
                                         const DebeziumSpec& options,
                                         std::shared_ptr<avro::Registry> registry) {
  return std::make_unique<AvroDecoder>(plans, options, std::move(registry));
}

std::unique_ptr<MessageReader> MakeAvroMessageReader(std::shared_ptr<avro::Registry> registry) {
  return std::make_unique<AvroMessageReader>(std::move(registry));
}

}  // namespace vastcdc::debezium
