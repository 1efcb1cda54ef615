#include "worker/format/canal/canal_type.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include "common/base/text.h"
#include "common/spec/canal_column_type.h"
#include "worker/model/value_text.h"

namespace vastcdc {
namespace {

std::string Sized(std::string_view name, std::optional<int> size) {
  return size.value_or(0) > 0 ? fmt::format("{}({})", name, *size) : std::string(name);
}

std::string DecimalName(const ColumnType& type) {
  if (!type.precision) return "decimal(65,30)";
  // PostgreSQL allows a scale below zero or above the precision; MySQL allows neither.
  const int scale = type.scale.value_or(0);
  const int fraction = std::max(scale, 0);
  return fmt::format("decimal({},{})", std::max(*type.precision - scale, 0) + fraction, fraction);
}

std::string WithLabels(std::string_view name, const ColumnType& type) {
  std::vector<std::string> quoted;
  quoted.reserve(type.labels.size());
  for (const std::string& label : type.labels) quoted.push_back(Quote(label, '\''));
  return fmt::format("{}({})", name, Join(quoted, ","));
}

CanalType DerivedType(const ColumnType& type) {
  using enum TypeKind;
  switch (type.kind) {
    case kBoolean:
      return {"tinyint(1)", jdbc::kTinyint};
    case kInt8:
      return {"tinyint", jdbc::kTinyint};
    case kInt16:
      return {"smallint", jdbc::kSmallint};
    case kInt32:
      return {"int", jdbc::kInteger};
    case kInt64:
    case kObjectId:
      return {"bigint", jdbc::kBigint};
    // Java has no unsigned types, so these four take the code of the next wider one.
    case kUint8:
      return {"tinyint unsigned", jdbc::kSmallint};
    case kUint16:
      return {"smallint unsigned", jdbc::kInteger};
    case kUint32:
      return {"int unsigned", jdbc::kBigint};
    case kUint64:
      return {"bigint unsigned", jdbc::kDecimal};
    case kDecimal:
      return {DecimalName(type), jdbc::kDecimal};
    case kMoney:
      return {fmt::format("decimal(19,{})", MoneyScale(type)), jdbc::kDecimal};
    case kFloat32:
      return {"float", jdbc::kReal};
    case kFloat64:
      return {"double", jdbc::kDouble};
    case kChar:
      if (type.length) return {Sized("char", type.length), jdbc::kChar};
      break;
    case kVarchar:
      if (type.length) return {Sized("varchar", type.length), jdbc::kVarchar};
      break;
    case kHexBytes:
    case kBareBytes:
      return {"longblob", jdbc::kBlob};
    case kBits:
      if (BitsAreNumber(type)) return {Sized("bit", type.length), jdbc::kBit};
      break;
    case kYear:
      return {"year", jdbc::kVarchar};
    case kDate:
      return {"date", jdbc::kDate};
    case kTime:
    case kTimeWithZone:
      return {Sized("time", type.precision), jdbc::kTime};
    case kTimestamp:
      return {Sized("datetime", type.precision), jdbc::kTimestamp};
    case kTimestampWithZone:
      return {Sized("timestamp", type.precision), jdbc::kTimestamp};
    case kJson:
      return {"json", jdbc::kVarchar};
    case kEnum:
      // Without its list a label has no number, and is sent as it is.
      if (type.labels.empty()) break;
      return {WithLabels("enum", type), jdbc::kInteger};
    case kUuid:
      return {"char(36)", jdbc::kChar};
    case kInterval:
    case kNetworkAddress:
      return {"varchar(64)", jdbc::kVarchar};
    case kText:
      if (IsSet(type)) return {WithLabels("set", type), jdbc::kBit};
      break;
    case kOther:
      break;
  }
  return {"longtext", jdbc::kClob};
}

struct JavaInteger {
  int sql_type;
  std::string_view most;
  int wider_sql_type;
};

constexpr int kOtherSqlType = 1111;
// No mediumint outgrows the int that holds it.
constexpr std::array<JavaInteger, 4> kJavaIntegers{
    {{jdbc::kTinyint, "127", jdbc::kSmallint},
     {jdbc::kSmallint, "32767", jdbc::kInteger},
     {jdbc::kInteger, "2147483647", jdbc::kBigint},
     {jdbc::kBigint, "9223372036854775807", jdbc::kDecimal}}};

std::optional<int> UsualSqlType(const std::string& declared) {
  const std::optional<MysqlType> parsed = MysqlType::Parse(declared);
  return parsed ? parsed->sql_type : std::nullopt;
}

}  // namespace

int CanalType::SqlTypeOf(std::string_view value) const {
  if (value == "null") return null_sql_type.value_or(sql_type);
  if (most_signed.empty() || value.size() < most_signed.size() + 2 || !IsDigit(value[1]))
    return sql_type;
  const std::string_view digits = value.substr(1, value.size() - 2);
  return digits.size() > most_signed.size() || digits > most_signed ? wider_sql_type : sql_type;
}

CanalType DeclaredCanalType(const std::string& declared, int sql_type) {
  CanalType type{declared, sql_type};
  if (UsualSqlType(declared) != sql_type) return type;
  const std::string name = LowerAscii(Trim(declared));
  if (name == "json") type.null_sql_type = kOtherSqlType;
  if (name.starts_with("set")) type.null_sql_type = jdbc::kBlob;
  const auto* integer = std::ranges::find(kJavaIntegers, sql_type, &JavaInteger::sql_type);
  if (integer != kJavaIntegers.end() &&
      (name.ends_with("unsigned") || name.ends_with("zerofill"))) {
    type.most_signed = integer->most;
    type.wider_sql_type = integer->wider_sql_type;
  }
  return type;
}

CanalType CanalTypeOf(const ColumnType& type) {
  if (!type.is_mysql) return DerivedType(type);
  return DeclaredCanalType(type.declared,
                           UsualSqlType(type.declared).value_or(DerivedType(type).sql_type));
}

}  // namespace vastcdc
