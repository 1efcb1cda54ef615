#include "worker/source/postgres/decoding/types.h"

#include <map>

namespace vastcdc::postgres {
namespace {

// Lengths and precisions of variable-size types are stored with the size of a header added.
constexpr std::int32_t kModifierBias = 4;

TypeKind KindByName(std::string_view name, const TypeTraits& traits) {
  using enum TypeKind;
  if (name.starts_with('_')) return kOther;  // An array, such as _blob.
  if (name == "int1") return traits.signed_tinyint ? kInt8 : kUint8;
  if (name.ends_with("blob") || name == "binary" || name == "varbinary") {
    return traits.bare_blobs ? kBareBytes : kHexBytes;
  }
  // clang-format off
  static const std::map<std::string_view, TypeKind> kinds{
      {"bool", kBoolean}, {"int2", kInt16}, {"int4", kInt32}, {"int8", kInt64}, {"oid", kObjectId},
      {"uint1", kUint8}, {"uint2", kUint16}, {"uint4", kUint32}, {"uint8", kUint64},
      {"numeric", kDecimal}, {"money", kMoney}, {"float4", kFloat32}, {"float8", kFloat64},
      {"bpchar", kChar}, {"varchar", kVarchar}, {"nvarchar2", kVarchar}, {"varchar2", kVarchar},
      {"text", kText}, {"clob", kText}, {"name", kText},
      {"bytea", kHexBytes}, {"raw", kHexBytes}, {"bit", kBits}, {"varbit", kBits},
      {"year", kYear}, {"date", kDate}, {"time", kTime}, {"timetz", kTimeWithZone},
      {"timestamp", kTimestamp}, {"smalldatetime", kTimestamp}, {"oradate", kTimestamp},
      {"timestamptz", kTimestampWithZone}, {"interval", kInterval},
      {"json", kJson}, {"jsonb", kJson}, {"uuid", kUuid}, {"inet", kNetworkAddress},
      {"cidr", kNetworkAddress}, {"macaddr", kNetworkAddress}, {"macaddr8", kNetworkAddress}};
  // clang-format on
  const auto found = kinds.find(name);
  return found == kinds.end() ? kOther : found->second;
}

void ApplyDecimalModifier(ColumnType& type, std::int32_t modifier) {
  if (modifier < kModifierBias) return;
  const auto packed = static_cast<std::uint32_t>(modifier - kModifierBias);
  type.precision = static_cast<int>(packed >> 16U);
  // The scale is 11 bits with a sign.
  type.scale = static_cast<int>((packed & 0x7FFU) ^ 0x400U) - 0x400;
}

}  // namespace

ColumnType BuiltInType(std::string_view name, std::int32_t modifier, const TypeTraits& traits) {
  using enum TypeKind;
  ColumnType type{.kind = KindByName(name, traits)};
  if (type.kind == kTime && traits.long_times) type.length = 3;  // Digits of hours.
  switch (type.kind) {
    case kDecimal:
      ApplyDecimalModifier(type, modifier);
      break;
    case kChar:
    case kVarchar:
      if (modifier >= kModifierBias) type.length = modifier - kModifierBias;
      break;
    case kBits:
      if (modifier > 0) type.length = modifier;
      break;
    case kTime:
    case kTimeWithZone:
    case kTimestamp:
    case kTimestampWithZone:
      if (modifier >= 0 && modifier <= 6) type.precision = modifier;
      break;
    default:
      break;
  }
  return type;
}

}  // namespace vastcdc::postgres
