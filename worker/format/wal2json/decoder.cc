#include "worker/format/wal2json/decoder.h"

#include <cctz/time_zone.h>
#include <simdjson.h>

#include "worker/format/decoding.h"
#include "worker/format/operation_name.h"

namespace vastcdc::wal2json {
namespace {

namespace ondemand = simdjson::ondemand;

// A change as either version has it. It borrows from the parser and its input.
struct ReadChange {
  std::string_view action;
  std::string_view schema;
  std::string_view table;
  std::vector<Member> after;
  std::vector<Member> before;
  std::vector<std::string_view> key_columns;
  std::string_view timestamp;  // Unparsed.
};

Value ScalarOf(ondemand::value value) {
  const ondemand::json_type type = value.type();
  if (type == ondemand::json_type::object || type == ondemand::json_type::array) {
    throw simdjson::simdjson_error(simdjson::INCORRECT_TYPE);
  }
  return ValueOfToken(value.raw_json_token());
}

void ReadColumns(ondemand::array columns, std::vector<Member>& members) {
  for (ondemand::object column : columns) {
    const std::string_view name = column.find_field("name").get_string();
    members.push_back({name, ScalarOf(column.find_field("value").value())});
  }
}

void ReadNames(ondemand::array names, std::vector<Member>& members) {
  for (const std::string_view name : names) members.push_back({name, {}});
}

void ReadValues(ondemand::array values, std::vector<Member>& members) {
  std::size_t count = 0;
  for (ondemand::value value : values) {
    if (count == members.size()) throw simdjson::simdjson_error(simdjson::INDEX_OUT_OF_BOUNDS);
    members[count++].value = ScalarOf(value);
  }
}

void ReadKeyColumns(ondemand::value key, std::vector<std::string_view>& names) {
  if (key.type() == ondemand::json_type::array) {
    for (ondemand::object column : key.get_array()) {
      names.push_back(column.find_field("name").get_string());
    }
  } else {
    for (const std::string_view name : key.find_field("pknames").get_array()) names.push_back(name);
  }
}

class ChangeParser {
 public:
  using Visit = std::function<void(Operation, const ReadChange&)>;

  // False if the bytes are no message of either version.
  bool Parse(std::string_view bytes, const Visit& visit) {
    input_.assign(bytes).append(simdjson::SIMDJSON_PADDING, ' ');
    try {
      ondemand::document document = parser_.iterate(input_.data(), bytes.size(), input_.size());
      Clear();
      read_.timestamp = {};
      for (ondemand::field field : document.get_object()) {
        if (field.key() == "change") return ReadTransaction(field.value(), visit);
        ReadField(field);
      }
      return read_.action == "B" || read_.action == "C" || HandOut(visit);
    } catch (const simdjson::simdjson_error&) {
      return false;
    }
  }

 private:
  bool ReadTransaction(ondemand::array changes, const Visit& visit) {
    for (ondemand::object change : changes) {
      Clear();
      for (ondemand::field field : change) ReadField(field);
      if (!HandOut(visit)) return false;
    }
    return true;
  }

  void Clear() {
    read_.action = read_.schema = read_.table = {};
    read_.after.clear();
    read_.before.clear();
    read_.key_columns.clear();
  }

  void ReadField(ondemand::field& field) {
    const ondemand::raw_json_string name = field.key();
    ondemand::value& value = field.value();
    if (name == "action" || name == "kind") read_.action = value.get_string();
    if (name == "schema") read_.schema = value.get_string();
    if (name == "table") read_.table = value.get_string();
    if (name == "timestamp") read_.timestamp = value.raw_json_token();
    if (name == "pk") ReadKeyColumns(value, read_.key_columns);
    if (name == "columns") ReadColumns(value, read_.after);
    if (name == "identity") ReadColumns(value, read_.before);
    if (name == "columnnames") ReadNames(value, read_.after);
    if (name == "columnvalues") ReadValues(value, read_.after);
    if (name == "oldkeys") {
      ondemand::object keys = value;
      ReadNames(keys.find_field("keynames").value(), read_.before);
      ReadValues(keys.find_field("keyvalues").value(), read_.before);
    }
  }

  [[nodiscard]] std::optional<Operation> ReadOperation() const {
    const std::string_view action = read_.action;
    if (action == "I" || action == "insert") return Operation::kInsert;
    if (action == "U" || action == "update") return Operation::kUpdate;
    if (action == "D" || action == "delete") return Operation::kDelete;
    if (action == "T") return Operation::kTruncate;
    return std::nullopt;
  }

  [[nodiscard]] bool HandOut(const Visit& visit) const {
    const std::optional<Operation> operation = ReadOperation();
    if (!operation || read_.table.empty()) return false;
    visit(*operation, read_);
    return true;
  }

  ondemand::parser parser_;
  std::string input_;
  ReadChange read_;
};

class JsonMessageReader final : public MessageReader {
 public:
  bool Read(const Record& record, const Take& take) override {
    return parser_.Parse(record.value, [&](Operation operation, const ReadChange& read) {
      take({read.schema, read.table, SqlNameOf(operation), TimeOf(read.timestamp), read.before,
            read.after, read.key_columns});
    });
  }

 private:
  static std::optional<WallTime> TimeOf(std::string_view token) {
    WallTime time;
    const bool is_time = cctz::parse(R"("%Y-%m-%d %H:%M:%E*S%E*z")", std::string(token),
                                     cctz::utc_time_zone(), &time);
    return is_time ? std::optional(time) : std::nullopt;
  }

  ChangeParser parser_;
};

class JsonDecoder final : public Decoder {
 public:
  explicit JsonDecoder(std::vector<TablePlan> plans) : plans_(std::move(plans)) {}

  bool Read(const Record& record, const Take& take) override {
    return parser_.Parse(record.value, [&](Operation operation, const ReadChange& read) {
      HandOut(record.topic, operation, read, take);
    });
  }

 private:
  void HandOut(std::string_view topic, Operation operation, const ReadChange& read,
               const Take& take) {
    const auto place = plans_.Find(topic, read.schema, read.table);
    if (!place) return;
    const TableSchema& schema = *plans_[*place].schema;
    Change change{.operation = operation, .schema = &schema};
    // Where a row is known to be whole, what it lacks is null or was added since.
    const Value absent{Value::State::kAbsent, {}};
    if (operation == Operation::kUpdate || operation == Operation::kDelete) {
      before_.assign(schema.columns.size(), plans_[*place].identity.empty() ? Value() : absent);
      PlaceMembers(schema, read.before, before_);
      change.before = before_;
    }
    if (operation == Operation::kInsert) after_.assign(schema.columns.size(), Value());
    if (operation == Operation::kUpdate) after_ = before_;
    if (operation == Operation::kInsert || operation == Operation::kUpdate) {
      PlaceMembers(schema, read.after, after_);
      change.after = after_;
    }
    take(*place, change);
  }

  const PlanIndex plans_;
  ChangeParser parser_;
  std::vector<Value> before_;
  std::vector<Value> after_;
};

}  // namespace

std::unique_ptr<Decoder> MakeDecoder(std::vector<TablePlan> plans) {
  return std::make_unique<JsonDecoder>(std::move(plans));
}

std::unique_ptr<MessageReader> MakeMessageReader() { return std::make_unique<JsonMessageReader>(); }

}  // namespace vastcdc::wal2json
