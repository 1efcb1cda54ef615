#include "worker/format/dead_letter.h"

#include <numeric>
#include <vector>

#include "common/base/text.h"
#include "worker/format/operation_name.h"
#include "worker/model/json_text.h"
#include "worker/model/row_size.h"

namespace vastcdc {
namespace {

void AppendTextMember(std::string& out, std::string_view name, std::string_view text) {
  out += out.empty() ? '{' : ',';
  AppendJsonString(out, name);
  out += ':';
  AppendJsonString(out, text);
}

// Its values have one form, whether or not their bytes happen to be UTF-8.
bool IsMysqlBinary(const ColumnType& type) {
  return type.is_mysql && type.kind == TypeKind::kBareBytes;
}

void AppendRawValue(std::string& out, const Value& value, bool is_binary) {
  if (value.state == Value::State::kNull) {
    out += "null";
  } else if (value.state == Value::State::kFormatted) {
    out += value.text;
  } else if (!is_binary && IsUtf8(value.text)) {
    AppendJsonString(out, value.text);
  } else {
    out += fmt::format(R"({{"hex":"{}"}})", ToHex(value.text));
  }
}

// In a row of the wrong width, no value can be trusted to be its column's, so they are numbered.
std::string RawColumns(const TableSchema& schema, RowView row,
                       const std::vector<std::size_t>& columns) {
  if (columns.empty()) return "null";
  const bool named = row.size() == schema.columns.size();
  std::string out = "{";
  for (const std::size_t i : columns) {
    if (!row[i].known()) continue;
    if (out.size() > 1) out += ',';
    AppendJsonString(out, named ? schema.columns[i].name : std::to_string(i + 1));
    out += ':';
    AppendRawValue(out, row[i], named && IsMysqlBinary(schema.columns[i].type));
  }
  return out + "}";
}

std::string RawRow(const TableSchema& schema, RowView row) {
  std::vector<std::size_t> all(row.size());
  std::iota(all.begin(), all.end(), 0);
  return RawColumns(schema, row, all);
}

}  // namespace

std::string RawKey(const Change& change) {
  const RowView row = change.after.empty() ? change.before : change.after;
  if (row.size() != change.schema->columns.size()) return "null";
  return RawColumns(*change.schema, row, change.schema->key);
}

Record DeadLetterEncoder::Encode(const TableName& table, const Change& change,
                                 const Position& position, const Error& why, std::size_t limit) {
  const TableSchema& schema = *change.schema;
  const Position::Text text = position.ToText();
  value_.clear();
  AppendTextMember(value_, "reason", why.cause().reason);
  AppendTextMember(value_, "position", {text.data(), text.size()});
  AppendTextMember(value_, "schema", table.schema);
  AppendTextMember(value_, "table", table.table);
  AppendTextMember(value_, "operation", SqlNameOf(change.operation));
  const auto add_if_room = [&](const std::string& members) {
    if (value_.size() + members.size() < limit) value_ += members;
  };
  add_if_room(R"(,"key":)" + RawKey(change));
  std::string message = R"(,"message":)";
  AppendJsonString(message, why.message());
  add_if_room(message);
  if (BytesOf(change.before) + BytesOf(change.after) < limit) {
    add_if_room(fmt::format(R"(,"before":{},"after":{})", RawRow(schema, change.before),
                            RawRow(schema, change.after)));
  }
  value_ += '}';
  return {.topic = topic_, .value = value_, .partition = 0, .position = position};
}

}  // namespace vastcdc
