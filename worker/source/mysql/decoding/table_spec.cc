#include "worker/source/mysql/decoding/table_spec.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/base/text.h"
#include "worker/source/mysql/decoding/cells.h"

namespace vastcdc::mysql {
namespace {

constexpr auto kTypes = std::to_array<TypeFacts>({
    {"tinyint", Family::kInteger, code::kTiny, 1},
    {"smallint", Family::kInteger, code::kShort, 2},
    {"mediumint", Family::kInteger, code::kInt24, 3},
    {"int", Family::kInteger, code::kLong, 4},
    {"bigint", Family::kInteger, code::kLongLong, 8},
    {"decimal", Family::kDecimal, code::kDecimal},
    {"float", Family::kFloat, code::kFloat},
    {"double", Family::kDouble, code::kDouble},
    {"bit", Family::kBit, code::kBit},
    {"year", Family::kYear, code::kYear},
    {"date", Family::kDate, code::kDate},
    {"time", Family::kTime, code::kTime},
    {"datetime", Family::kDatetime, code::kDatetime},
    {"timestamp", Family::kTimestamp, code::kTimestamp},
    {"char", Family::kText, code::kString},
    {"varchar", Family::kText, code::kVarchar},
    {"tinytext", Family::kText, code::kBlob, 1},
    {"text", Family::kText, code::kBlob, 2},
    {"mediumtext", Family::kText, code::kBlob, 3},
    {"longtext", Family::kText, code::kBlob, 4},
    {"binary", Family::kBytes, code::kString},
    {"varbinary", Family::kBytes, code::kVarchar},
    {"tinyblob", Family::kBytes, code::kBlob, 1},
    {"blob", Family::kBytes, code::kBlob, 2},
    {"mediumblob", Family::kBytes, code::kBlob, 3},
    {"longblob", Family::kBytes, code::kBlob, 4},
    {"enum", Family::kEnum, code::kEnum},
    {"set", Family::kSet, code::kSet},
    {"json", Family::kJson, code::kJson},
    {"geometry", Family::kBytes, code::kGeometry},
    {"point", Family::kBytes, code::kGeometry},
    {"linestring", Family::kBytes, code::kGeometry},
    {"polygon", Family::kBytes, code::kGeometry},
    {"multipoint", Family::kBytes, code::kGeometry},
    {"multilinestring", Family::kBytes, code::kGeometry},
    {"multipolygon", Family::kBytes, code::kGeometry},
    {"geometrycollection", Family::kBytes, code::kGeometry},
    {"vector", Family::kBytes, code::kVector},
    {"uuid", Family::kUuid, code::kString, 16},
    {"inet4", Family::kAddress, code::kString, 4},
    {"inet6", Family::kAddress, code::kString, 16},
});

bool HasLabels(const ColumnSpec& column) { return column.type == "enum" || column.type == "set"; }

std::string Declared(const ColumnSpec& column) {
  std::vector<std::string> arguments = column.arguments;
  for (std::string& argument : arguments) {
    if (HasLabels(column)) argument = Quote(argument, '\'');
  }
  return fmt::format("{}{}{}{}", column.type,
                     arguments.empty() ? "" : fmt::format("({})", Join(arguments, ",")),
                     column.is_unsigned ? " unsigned" : "", column.zerofill ? " zerofill" : "");
}

TypeKind IntegerKind(const ColumnSpec& column) {
  using enum TypeKind;
  const int bytes = column.facts().bytes;
  if (bytes == 1) return column.is_unsigned ? kUint8 : kInt8;
  if (bytes == 2) return column.is_unsigned ? kUint16 : kInt16;
  if (bytes == 8) return column.is_unsigned ? kUint64 : kInt64;
  return column.is_unsigned ? kUint32 : kInt32;
}

ColumnType PlainTypeOf(const ColumnSpec& column) {
  using enum TypeKind;
  // clang-format off
  switch (column.facts().family) {
    case Family::kInteger: return {IntegerKind(column)};
    case Family::kDecimal: return {kDecimal, {}, column.size(0, 10), column.size(1, 0)};
    case Family::kFloat: return {kFloat32};
    case Family::kDouble: return {kFloat64};
    case Family::kBit: return {kBits, column.size(0, 1)};
    case Family::kYear: return {kYear};
    case Family::kDate: return {kDate};
    case Family::kTime: return {.kind = kTime, .precision = column.size(0, 0)};
    case Family::kDatetime: return {.kind = kTimestamp, .precision = column.size(0, 0)};
    case Family::kTimestamp: return {.kind = kTimestampWithZone, .precision = column.size(0, 0)};
    case Family::kText: break;
    case Family::kBytes: return {kBareBytes};
    case Family::kEnum: return {.kind = kEnum, .labels = column.arguments};
    case Family::kSet: return {.kind = kText, .labels = column.arguments};
    case Family::kJson: return {kJson};
    case Family::kUuid: return {kUuid};
    case Family::kAddress: return {kNetworkAddress};
  }
  // clang-format on
  if (column.facts().logged_as == code::kBlob) return {kText};
  return {column.type == "char" ? kChar : kVarchar, column.size(0, 1)};
}

std::vector<std::size_t> KeyPlaces(const TableSpec& spec) {
  std::vector<std::size_t> places;
  places.reserve(spec.key.size());
  for (const std::int32_t number : spec.key) {
    places.push_back(std::ranges::find(spec.columns, number, &ColumnSpec::number) -
                     spec.columns.begin());
  }
  return places;
}

}  // namespace

const TypeFacts* FindType(std::string_view name) {
  const auto* found = std::ranges::find(kTypes, name, &TypeFacts::name);
  return found == kTypes.end() ? nullptr : found;
}

int ColumnSpec::size(std::size_t place, int otherwise) const {
  if (place >= arguments.size()) return otherwise;
  return ParseInteger<std::uint16_t>(arguments[place]).value_or(otherwise);
}

const ColumnSpec* TableSpec::Find(std::string_view name) const {
  const auto found =
      std::ranges::find_if(columns, [&](const auto& one) { return SameName(one.name, name); });
  return found == columns.end() ? nullptr : &*found;
}

bool SameName(std::string_view a, std::string_view b) {
  const auto lower = [](char c) { return LowerAscii(c); };
  return std::ranges::equal(a, b, {}, lower, lower);
}

bool ReadAlike(const TableSpec& a, const TableSpec& b) {
  const auto alike = [](const ColumnSpec& one, const ColumnSpec& other) {
    return one.name == other.name && one.facts().logged_as == other.facts().logged_as &&
           one.charset == other.charset && PlainTypeOf(one) == PlainTypeOf(other) &&
           (one.type != "binary" || one.size(0, 1) == other.size(0, 1));
  };
  return std::ranges::equal(a.columns, b.columns, alike) && KeyPlaces(a) == KeyPlaces(b);
}

TableSchema SchemaOf(const TableName& name, TableId id, const TableSpec& spec) {
  TableSchema schema{.name = name, .key = KeyPlaces(spec), .id = id};
  for (const ColumnSpec& column : spec.columns) {
    ColumnType type = PlainTypeOf(column);
    type.declared = Declared(column);
    type.base_name = column.type;
    type.is_mysql = true;
    schema.columns.push_back(
        {column.name, std::move(type), column.not_null, column.default_sql, column.number});
  }
  return schema;
}

}  // namespace vastcdc::mysql
