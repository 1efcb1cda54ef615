#include "worker/format/debezium/field.h"

#include <openssl/evp.h>

#include <algorithm>
#include <bit>
#include <set>

#include "common/base/text.h"
#include "worker/format/buffer.h"
#include "worker/format/debezium/mysql_default.h"
#include "worker/format/debezium/writers.h"
#include "worker/model/json_text.h"
#include "worker/model/value_text.h"

namespace vastcdc::debezium {
namespace {

// Empty if the form cannot hold it.
std::string JsonOf(const Form& form, std::string_view text) {
  std::string json;
  form.write(json, form, text);
  return json;
}

bool ShowsDefault(const Form& form) {
  using enum TypeKind;
  static const std::set<TypeKind> never{kObjectId,     kMoney,          kHexBytes, kBareBytes,
                                        kTimeWithZone, kNetworkAddress, kOther};
  const ColumnType& type = form.type;
  if (type.is_domain || form.node.type == "struct" || type.base_name == "name") return false;
  return type.base_name == "xml" || !never.contains(type.kind);
}

// Whether it starts with a function's call, or is one of SQL's words for the present time.
bool IsGenerated(std::string_view sql) {
  static const std::set<std::string> present{"current_timestamp", "current_time", "current_date",
                                             "localtime", "localtimestamp"};
  const std::string lower = LowerAscii(sql);
  const std::size_t start = lower.starts_with('(') ? 1 : 0;
  const std::size_t end = lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.", start);
  return present.contains(lower) || (end != lower.npos && end > start && lower[end] == '(');
}

std::string_view TextOfGenerated(const Form& form) {
  if (form.type.kind == TypeKind::kUuid) return "00000000-0000-0000-0000-000000000000";
  if (form.type.kind == TypeKind::kJson) return "{}";
  return form.type.kind == TypeKind::kDecimal ? "0.0" : form.zero;
}

// A key's schema decides its partition, so this takes Debezium's short cuts too: a call gives a
// zero, and anything else the text between its first two quotes. Empty for no default.
std::string DefaultOf(const Form& form, std::string_view sql) {
  if (sql.empty() || sql.starts_with("NULL::") || !ShowsDefault(form)) return "";
  std::string_view text = sql;
  if (IsGenerated(sql)) {
    text = TextOfGenerated(form);
  } else if (const std::size_t quote = sql.find('\''); quote != sql.npos) {
    text = sql.substr(quote + 1, sql.find('\'', quote + 1) - quote - 1);
  }
  return FitsType(form.type, text) ? JsonOf(form, text) : "";
}

std::string ZeroOf(Form form) {
  if (form.type.kind == TypeKind::kTimestampWithZone) form.digits = 0;
  return JsonOf(form, form.zero);
}

// A zero date as a default gives the form's stand-in.
std::string MysqlDefaultJson(const Form& form, const Column& column) {
  const std::optional<std::string> text = MysqlDefaultText(column);
  const std::string json = text && FitsType(form.type, *text) ? JsonOf(form, *text) : "";
  return json == "null" ? "" : json;
}

// Java's UUID.nameUUIDFromBytes.
std::string NameBasedUuid(const Form& form, std::string_view name) {
  std::array<unsigned char, 16> digest{};
  if (EVP_Q_digest(nullptr, "MD5", "-fips", name.data(), name.size(), digest.data(), nullptr) !=
      1) {
    throw Error(kInternalError, "OpenSSL has no MD5, which the placeholder of a uuid[] needs");
  }
  digest[6] = (digest[6] & 0x0FU) | 0x30U;
  digest[8] = (digest[8] & 0x3FU) | 0x80U;
  return JsonOf(form, ToHex(std::string(digest.begin(), digest.end())));
}

std::string ArrayPlaceholderOf(const Form& element, const std::string& text) {
  using enum TypeKind;
  const TypeKind kind = element.type.kind;
  if (kind == kText || kind == kVarchar || kind == kChar || kind == kJson ||
      (kind == kHexBytes && element.node.type == "bytes")) {
    return "[" + JsonOf(element, kind == kHexBytes ? ToHex(text) : text) + "]";
  }
  if (kind == kUuid) return "[" + NameBasedUuid(element, text) + "]";
  if (kind != kInt32 && kind != kInt64 && element.node.name != "io.debezium.time.Date") {
    return "";
  }
  std::vector<std::string> codes;
  for (const char byte : text) codes.push_back(std::to_string(std::bit_cast<std::int8_t>(byte)));
  return "[" + Join(codes, ",") + "]";
}

// Empty where Debezium has none, and the schema allows no string.
std::string PlaceholderOf(const Form& form, const std::string& text) {
  using enum DebeziumSpec::Binary;
  if (!form.element.empty()) return ArrayPlaceholderOf(form.element.front(), text);
  if (form.write == WriteHstore) return JsonString(fmt::format("{{{0}:{0}}}", JsonString(text)));
  if (form.write != WriteHexBytes && form.write != WriteBareBytes) {
    return form.node.type == "string" ? JsonString(text) : "";
  }
  std::string bytes;
  AppendBase64String(bytes, text);
  return form.binary == kBytes ? bytes : JsonString(text);
}

}  // namespace

bool Field::Holds(RowView row, std::string& scratch) const {
  const Value& value = row[column];
  if (value.state == Value::State::kUnchanged) return !placeholder.empty();
  if (value.state != Value::State::kText) return true;
  if (form.write == WriteScaledDecimal) {
    // The usual case needs no trial.
    const std::optional<Decimal> number = ParseDecimal(value.text);
    if (number && static_cast<int>(number->fraction.size()) <= form.type.scale) return true;
  }
  const bool written = form.write(scratch, form, value.text);
  Recycle(scratch);
  return written;
}

void Field::AppendToHeader(std::string& out, RowView row) const {
  const Value& value = row[column];
  if (form.write != WriteScaledDecimal || value.state != Value::State::kText) {
    return Append(out, row);
  }
  const std::size_t opening_quote = (out += label).size();
  WriteDecimalText(out, form, value.text);
  out.erase(opening_quote, 1).pop_back();
}

std::vector<Field> FieldsOf(const TablePlan& plan, const DebeziumSpec& options) {
  std::vector<Field> fields;
  const TableSchema& table = *plan.schema;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const Column& column = table.columns[i];
    std::optional<Form> form = FormOf(column.type, options);
    // Without it, different rows would have the same key.
    const bool in_key = std::ranges::count(table.key, i) + std::ranges::count(plan.identity, i) > 0;
    if (!form && !in_key) continue;
    if (!form) form = UnknownForm(options);
    if (options.key_schemas && std::ranges::count(table.key, i) > 0) form->nests = false;
    // The catalog no longer says that of a dropped table's key, whose bytes must not change.
    const bool not_null =
        column.not_null || (options.avro && std::ranges::count(plan.identity, i) > 0);
    if (not_null) form->stand_in = ZeroOf(*form);
    const std::string default_value = column.type.is_mysql ? MysqlDefaultJson(*form, column)
                                                           : DefaultOf(*form, column.default_sql);
    if (not_null && !default_value.empty()) form->stand_in = default_value;
    std::string placeholder = PlaceholderOf(*form, options.placeholder);
    if (placeholder.empty() && !options.schemas) placeholder = JsonString(options.placeholder);
    fields.push_back({.column = i,
                      .form = *form,
                      .label = JsonString(column.name) + ":",
                      .schema = form->node.Json(!not_null, column.name, default_value),
                      .placeholder = std::move(placeholder)});
  }
  return fields;
}

}  // namespace vastcdc::debezium
