#include "worker/format/canal/canal_decoder.h"

#include <simdjson.h>

#include <algorithm>
#include <optional>

#include "common/base/text.h"
#include "worker/format/canal/canal_cells.h"
#include "worker/format/canal/canal_ddl.h"
#include "worker/format/canal/packet_reader.h"
#include "worker/format/decoding.h"
#include "worker/format/operation_name.h"
#include "worker/model/json_text.h"

namespace vastcdc {
namespace {

namespace ondemand = simdjson::ondemand;

// The rows of "data" or of "old".
class RowList {
 public:
  void Clear() {
    members_.clear();
    rows_.clear();
  }

  // False if a value is neither null nor a string.
  bool Read(ondemand::value rows) {
    if (rows.type() == ondemand::json_type::null) return true;
    for (ondemand::object row : rows.get_array()) {
      const std::size_t start = members_.size();
      for (ondemand::field field : row) {
        const std::string_view name = field.unescaped_key();
        const Value value = ValueOfToken(field.value().raw_json_token());
        if (value != Value() && !value.text.starts_with('"')) return false;
        members_.push_back({name, value});
      }
      rows_.push_back({start, members_.size() - start});
    }
    return true;
  }

  [[nodiscard]] std::size_t size() const { return rows_.size(); }
  [[nodiscard]] std::span<const Member> operator[](std::size_t row) const {
    return std::span(members_).subspan(rows_[row].start, rows_[row].size);
  }

 private:
  std::vector<Member> members_;
  std::vector<Extent> rows_;
};

// The fields of a message that matter here. They borrow from the parser and its input.
struct FlatMessage {
  std::string_view schema;
  std::string_view table;
  std::string_view type;
  std::string_view sql;
  std::string_view column_types;  // This and the next: unparsed.
  std::string_view executed_at;
  std::vector<std::string_view> key_columns;
  RowList data;
  RowList old;

  [[nodiscard]] bool is_ddl() const {
    return std::ranges::count(kCanalDdlTypes, type, &CanalDdlType::name) > 0;
  }

  // Whether earlier records under the table's name no longer count, after this DDL.
  [[nodiscard]] bool empties() const {
    using enum DdlStatement::Type;
    const auto is = [&](DdlStatement::Type other) { return type == CanalTypeOf(other).name; };
    return is(kTruncate) || is(kErase) || is(kRename) ||
           (is(kCreate) && !sql.starts_with(kCreateIfMissing));
  }

  // Nothing if the type is unknown, or the rows do not suit it.
  [[nodiscard]] std::optional<Operation> operation() const {
    using enum Operation;
    if (empties()) return kTruncate;
    if (data.size() == 0) return std::nullopt;
    if (type == SqlNameOf(kInsert)) return kInsert;
    if (type == SqlNameOf(kDelete)) return kDelete;
    if (type == SqlNameOf(kUpdate) && old.size() == data.size()) return kUpdate;
    return std::nullopt;
  }
};

class FlatParser {
 public:
  // A topic has both forms once flatMessage has been changed.
  bool Parse(std::string_view bytes, FlatMessage& message) {
    input_.clear();
    if (bytes.starts_with('{')) {
      input_ = bytes;
    } else if (!FlattenPacket(bytes, input_)) {
      return false;
    }
    const std::size_t size = input_.size();
    input_.append(simdjson::SIMDJSON_PADDING, ' ');
    message.schema = message.table = message.type = message.sql = {};
    message.column_types = message.executed_at = {};
    message.key_columns.clear();
    message.data.Clear();
    message.old.Clear();
    try {
      ondemand::document document = parser_.iterate(input_.data(), size, input_.size());
      for (ondemand::field field : document.get_object()) {
        if (!ReadField(field, message)) return false;
      }
    } catch (const simdjson::simdjson_error&) {
      return false;
    }
    return !message.table.empty();
  }

 private:
  static bool ReadField(ondemand::field& field, FlatMessage& message) {
    const ondemand::raw_json_string name = field.key();
    ondemand::value& value = field.value();
    if (name == "data") return message.data.Read(value);
    if (name == "old") return message.old.Read(value);
    if (name == "mysqlType" && value.type() == ondemand::json_type::object) {
      ondemand::object types = value.get_object();
      message.column_types = types.raw_json();
    }
    if (name == "pkNames" && value.type() == ondemand::json_type::array) {
      for (const std::string_view column : value.get_array()) message.key_columns.push_back(column);
    }
    if (name == "es") message.executed_at = value.raw_json_token();
    if (name == "database") message.schema = value.get_string();
    if (name == "table") message.table = value.get_string();
    if (name == "sql" && message.data.size() == 0) message.sql = value.get_string();
    if (name == "type") message.type = value.get_string();
    return true;
  }

  ondemand::parser parser_;
  std::string input_;
};

class CanalMessageReader final : public MessageReader {
 public:
  bool Read(const Record& record, const Take& take) override {
    if (!parser_.Parse(record.value, message_)) return false;
    MessageChange change{.schema = message_.schema,
                         .table = message_.table,
                         .operation = message_.type,
                         .committed_at = TimeOfToken(message_.executed_at, 1ms),
                         .key_columns = message_.key_columns,
                         .sql = message_.sql};
    if (message_.is_ddl()) {
      take(change);
      return true;
    }
    const std::optional<Operation> operation = message_.operation();
    if (!operation) return false;
    for (std::size_t row = 0; row < message_.data.size(); ++row) {
      (operation == Operation::kDelete ? change.before : change.after) = message_.data[row];
      if (operation == Operation::kUpdate) change.before = message_.old[row];
      take(change);
    }
    return true;
  }

 private:
  FlatParser parser_;
  FlatMessage message_;
};

class CanalDecoder final : public Decoder {
 public:
  explicit CanalDecoder(std::vector<TablePlan> plans) : plans_(std::move(plans)) {}

  bool Read(const Record& record, const Take& take) override {
    if (!parser_.Parse(record.value, message_)) return false;
    const std::optional<Operation> operation = message_.operation();
    if (!operation) return message_.is_ddl();
    const auto place = plans_.Find(record.topic, message_.schema, message_.table);
    if (!place) return true;
    const TableSchema& schema = *plans_[*place].schema;
    if (operation == Operation::kTruncate) {
      take(*place, {Operation::kTruncate, &schema});
      return true;
    }
    for (std::size_t row = 0; row < message_.data.size(); ++row) {
      const Change change = ChangeAt(row, *operation, schema);
      // A repair changes something, so its old values were unknown or too large.
      if (record.snapshot && operation == Operation::kUpdate &&
          message_.old[row].size() <= plans_[*place].identity.size() && row_ == former_) {
        ForgetOldValues(plans_[*place]);
      }
      take(*place, change);
    }
    return true;
  }

 private:
  Change ChangeAt(std::size_t row, Operation operation, const TableSchema& schema) {
    row_.assign(schema.columns.size(), {Value::State::kAbsent, {}});
    PlaceMembers(schema, message_.data[row], row_);
    for (std::size_t i = 0; i < row_.size(); ++i) {
      // To a consumer, a column that was added since is null.
      if (!row_[i].known() && !HadColumn(schema.columns[i].name)) row_[i] = Value();
    }
    if (operation == Operation::kInsert) return {operation, &schema, {}, row_};
    if (operation == Operation::kDelete) return {operation, &schema, row_};
    former_ = row_;
    PlaceMembers(schema, message_.old[row], former_);
    return {operation, &schema, former_, row_};
  }

  void ForgetOldValues(const TablePlan& plan) {
    for (std::size_t i = 0; !plan.identity.empty() && i < former_.size(); ++i) {
      if (std::ranges::count(plan.identity, i) == 0) former_[i] = {Value::State::kAbsent, {}};
    }
  }

  [[nodiscard]] bool HadColumn(const std::string& name) const {
    return Contains(message_.column_types, JsonString(name) + ':');
  }

  const PlanIndex plans_;
  FlatParser parser_;
  FlatMessage message_;
  std::vector<Value> row_;
  std::vector<Value> former_;
};

}  // namespace

std::unique_ptr<Decoder> MakeCanalDecoder(std::vector<TablePlan> plans) {
  return std::make_unique<CanalDecoder>(std::move(plans));
}

std::unique_ptr<MessageReader> MakeCanalMessageReader() {
  return std::make_unique<CanalMessageReader>();
}

}  // namespace vastcdc
