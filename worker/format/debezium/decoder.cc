#include "worker/format/debezium/decoder.h"

#include <simdjson.h>

#include <algorithm>

#include "common/base/text.h"
#include "worker/format/debezium/field.h"
#include "worker/format/decoding.h"
#include "worker/format/operation_name.h"

namespace vastcdc::debezium {
namespace {

namespace ondemand = simdjson::ondemand;

// It borrows from the parser and its input.
struct ReadRow {
  bool present = false;
  std::vector<Member> members;
};

std::string_view TokenOf(ondemand::value value) {
  const ondemand::json_type type = value.type();
  if (type == ondemand::json_type::object) return value.get_object().value().raw_json();
  if (type == ondemand::json_type::array) return value.get_array().value().raw_json();
  return value.raw_json_token();
}

void ReadMembers(ondemand::value value, ReadRow& row) {
  row.present = value.type() != ondemand::json_type::null;
  row.members.clear();
  if (!row.present) return;
  for (ondemand::field field : value.get_object()) {
    const std::string_view name = field.unescaped_key();
    row.members.push_back({name, ValueOfToken(TokenOf(field.value()))});
  }
}

// A value from before DDL can be of another type, and Kafka Connect refuses a message that has it.
bool SuitsSchema(const Field& field, const Column& column, const Value& value) {
  if (value.state == Value::State::kNull) return !column.not_null;
  const std::string_view type = field.form.node.type;
  const char first = value.text.front();
  if (type == "struct" || type == "map") return first == '{';
  if (type == "array") return first == '[';
  if (type == "boolean") return first == 't' || first == 'f';
  if (type == "string" || type == "bytes") return first == '"';
  return first == '-' || IsDigit(first) || (first == '"' && !type.starts_with("int"));
}

// The fields of a value that matter here. They last until the next is parsed.
class ReadEnvelope {
 public:
  // Nothing if it is no change event.
  std::optional<Operation> Parse(std::string_view bytes) {
    input_.assign(bytes).append(simdjson::SIMDJSON_PADDING, ' ');
    operation_ = schema = table = millis = micros = {};
    before.present = after.present = false;
    try {
      ondemand::document document = parser_.iterate(input_.data(), bytes.size(), input_.size());
      for (ondemand::field field : document.get_object()) {
        if (field.key() == "payload") {
          for (ondemand::field inner : field.value().get_object()) ReadField(inner);
        } else {
          ReadField(field);
        }
      }
    } catch (const simdjson::simdjson_error&) {
      return std::nullopt;
    }
    return table.empty() ? std::nullopt : ReadOperation();
  }

  std::string_view schema;
  std::string_view table;
  std::string_view millis;  // This and the next: the commit's time, unparsed.
  std::string_view micros;
  ReadRow before;
  ReadRow after;

 private:
  void ReadField(ondemand::field& field) {
    const ondemand::raw_json_string name = field.key();
    if (name == "before") ReadMembers(field.value(), before);
    if (name == "after") ReadMembers(field.value(), after);
    if (name == "op") operation_ = field.value().get_string();
    if (name == "source") ReadSource(field.value());
  }

  // MySQL's has no `schema`, and PostgreSQL's has it after `db`.
  void ReadSource(ondemand::object source) {
    for (ondemand::field field : source) {
      const ondemand::raw_json_string name = field.key();
      if (name == "ts_ms") millis = field.value().raw_json_token();
      if (name == "ts_us") micros = field.value().raw_json_token();
      if (name == "db" || name == "schema") schema = field.value().get_string();
      if (name != "table") continue;
      table = field.value().get_string();
      return;
    }
  }

  [[nodiscard]] std::optional<Operation> ReadOperation() const {
    if (after.present && (operation_ == "c" || operation_ == "r")) return Operation::kInsert;
    if (after.present && operation_ == "u") return Operation::kUpdate;
    if (before.present && operation_ == "d") return Operation::kDelete;
    if (operation_ == "t") return Operation::kTruncate;
    return std::nullopt;
  }

  ondemand::parser parser_;
  std::string input_;
  std::string_view operation_;
};

class JsonMessageReader final : public MessageReader {
 public:
  bool Read(const Record& record, const Take& take) override {
    if (record.tombstone) return true;
    const std::optional<Operation> operation = read_.Parse(record.value);
    if (!operation) return false;
    MessageChange change{read_.schema, read_.table, SqlNameOf(*operation),
                         TimeOfToken(read_.micros, 1us)};
    if (!change.committed_at) change.committed_at = TimeOfToken(read_.millis, 1ms);
    if (read_.before.present) change.before = read_.before.members;
    if (read_.after.present) change.after = read_.after.members;
    take(change);
    return true;
  }

 private:
  ReadEnvelope read_;
};

class JsonDecoder final : public Decoder {
 public:
  JsonDecoder(const std::vector<TablePlan>& plans, const DebeziumSpec& options)
      : plans_(plans), has_schemas_(options.schemas) {
    for (const TablePlan& plan : plans) fields_.push_back(FieldsOf(plan, options));
  }

  bool Read(const Record& record, const Take& take) override {
    // The delete before it has said all.
    if (record.tombstone) return true;
    const std::optional<Operation> operation = read_.Parse(record.value);
    if (!operation) return false;
    const auto place = plans_.Find(record.topic, read_.schema, read_.table);
    if (!place) return true;
    Change change{.operation = *operation, .schema = plans_[*place].schema.get()};
    if (operation == Operation::kUpdate || operation == Operation::kDelete) {
      change.before = Place(*place, read_.before, before_values_);
    }
    if (operation == Operation::kInsert || operation == Operation::kUpdate) {
      change.after = Place(*place, read_.after, after_values_);
    }
    take(*place, change);
    return true;
  }

 private:
  RowView Place(std::size_t place, const ReadRow& row, std::vector<Value>& values) const {
    constexpr Value kAbsent{Value::State::kAbsent, {}};
    const TablePlan& plan = plans_[place];
    // What a row lacks was added since, or is of a type that is left out.
    values.assign(plan.schema->columns.size(), row.present ? Value() : kAbsent);
    if (!row.present) return values;
    PlaceMembers(*plan.schema, row.members, values);
    // A table without a key has whole rows, and a key is always whole.
    if (plan.identity.empty()) return values;
    for (const Field& field : fields_[place]) {
      Value& value = values[field.column];
      const bool unknown =
          (!field.placeholder.empty() && value.text == field.placeholder) ||
          (has_schemas_ && !SuitsSchema(field, plan.schema->columns[field.column], value));
      if (unknown && std::ranges::count(plan.identity, field.column) == 0) value = kAbsent;
    }
    return values;
  }

  const PlanIndex plans_;
  const bool has_schemas_;
  std::vector<std::vector<Field>> fields_;
  ReadEnvelope read_;
  std::vector<Value> before_values_;
  std::vector<Value> after_values_;
};

}  // namespace

std::unique_ptr<Decoder> MakeDecoder(const std::vector<TablePlan>& plans,
                                     const DebeziumSpec& options) {
  return std::make_unique<JsonDecoder>(plans, options);
}

std::unique_ptr<MessageReader> MakeMessageReader() { return std::make_unique<JsonMessageReader>(); }

}  // namespace vastcdc::debezium
