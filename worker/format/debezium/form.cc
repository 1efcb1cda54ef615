#include "worker/format/debezium/form.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <set>

#include "common/base/text.h"
#include "worker/format/debezium/mysql_form.h"
#include "worker/format/debezium/writers.h"
#include "worker/model/json_text.h"

namespace vastcdc::debezium {
namespace {

using Binary = DebeziumSpec::Binary;
using Decimals = DebeziumSpec::Decimals;
using Times = DebeziumSpec::Times;
using Unknown = DebeziumSpec::Unknown;

constexpr int kMillis = 3;
constexpr int kMicros = 6;
constexpr int kNanos = 9;

Node OwnNode(std::string_view type, std::string_view name) {
  return {type, fmt::format("io.debezium.{}", name)};
}

Node ConnectNode(std::string_view type, std::string_view name) {
  return {type, fmt::format("org.apache.kafka.connect.data.{}", name)};
}

Node DescribedStruct(const std::string& name, std::string_view doc,
                     const std::vector<std::string>& fields) {
  Node node = StructNode(name, fields);
  node.details = fmt::format(R"("doc":"{}")", doc);
  return node;
}

Form DecimalForm(const ColumnType& type, Decimals mode) {
  const std::string_view zero = type.kind == TypeKind::kMoney ? "$0.00" : "0";
  if (mode == Decimals::kDouble) return {WriteDecimalAsDouble, {"double"}, zero};
  if (mode == Decimals::kString) return {WriteDecimalText, {"string"}, zero};
  if (!type.scale) {
    return {
        WriteVariableDecimal,
        DescribedStruct("io.debezium.data.VariableScaleDecimal", "Variable scaled decimal",
                        {Node{"int32"}.Json(false, "scale"), Node{"bytes"}.Json(false, "value")}),
        zero};
  }
  Form form{WriteScaledDecimal, ConnectNode("bytes", "Decimal"), zero};
  form.node.details = fmt::format(
      R"("parameters":{{"scale":"{}"{}}})", *type.scale,
      type.precision ? fmt::format(R"(,"connect.decimal.precision":"{}")", *type.precision) : "");
  return form;
}

Form BytesForm(Form::Writer write, Binary mode) {
  return {.write = write, .node = {mode == Binary::kBytes ? "bytes" : "string"}, .binary = mode};
}

Form BitsForm(const ColumnType& type) {
  if (type.length == 1) return {WriteBoolean, {"boolean"}, "0"};
  Form form{WriteBits, OwnNode("bytes", "data.Bits")};
  form.node.details = fmt::format(R"("parameters":{{"length":"{}"}})",
                                  type.length.value_or(std::numeric_limits<std::int32_t>::max()));
  return form;
}

Form DateForm(Times mode) {
  constexpr std::string_view kZero = "1970-01-01";
  if (mode == Times::kIsoString) return {WriteIsoDate, OwnNode("string", "time.IsoDate"), kZero};
  return {WriteDays,
          mode == Times::kConnect ? ConnectNode("int32", "Date") : OwnNode("int32", "time.Date"),
          kZero};
}

int UnitOf(const ColumnType& type, Times mode) {
  if (mode == Times::kConnect) return kMillis;
  if (mode == Times::kNanoseconds) return kNanos;
  if (mode == Times::kMicroseconds) return kMicros;
  // As from Debezium's MySQL connector: 838 hours of milliseconds do not fit 32 bits.
  if (type.kind == TypeKind::kTime && (type.length || type.is_mysql)) return kMicros;
  if (mode == Times::kAdaptiveTimeMicroseconds && type.kind == TypeKind::kTime) return kMicros;
  return type.precision.value_or(kMicros) <= kMillis ? kMillis : kMicros;
}

// Of a time or a timestamp without a zone.
Form ClockForm(const ColumnType& type, Times mode) {
  const bool is_time = type.kind == TypeKind::kTime;
  const std::string_view name = is_time ? "Time" : "Timestamp";
  const std::string_view zero = is_time ? "00:00:00" : "1970-01-01 00:00:00";
  if (mode == Times::kIsoString) {
    return {is_time ? WriteIsoTime : WriteIsoTimestamp,
            OwnNode("string", fmt::format("time.Iso{}", name)), zero};
  }
  const int unit = UnitOf(type, mode);
  const std::string_view width = is_time && unit == kMillis ? "int32" : "int64";
  const std::string_view prefix = unit == kNanos ? "Nano" : unit == kMicros ? "Micro" : "";
  return {.write = is_time ? WriteTimeCount : WriteTimestampCount,
          .node = mode == Times::kConnect ? ConnectNode(width, name)
                                          : OwnNode(width, fmt::format("time.{}{}", prefix, name)),
          .zero = zero,
          .digits = unit};
}

// Nothing if Debezium does not know the type.
std::optional<Form> KnownForm(const ColumnType& type, DebeziumSpec options) {
  options.unknown = Unknown::kLeftOut;
  return FormOf(type, options);
}

std::optional<Form> ArrayForm(const ColumnType& of, const DebeziumSpec& options) {
  // Debezium knows these types, and not their arrays.
  static const std::set<std::string_view> alone{"money",  "name", "interval", "bit",
                                                "varbit", "xml",  "point",    "refcursor"};
  std::optional<Form> element = KnownForm(of, options);
  if (options.unknown == Unknown::kLeftOut && alone.contains(of.base_name)) return std::nullopt;
  if (options.unknown != Unknown::kText && of.is_domain) element.reset();
  // Any array can hold a NULL, which Avro can write only where the schema allows it.
  const bool optional =
      options.avro || (element && of.kind != TypeKind::kEnum && of.base_name != "tsvector");
  if (!element && options.unknown == Unknown::kLeftOut) return std::nullopt;
  // An unknown type can have a delimiter of its own, so its array is not taken apart.
  if (!element && options.unknown == Unknown::kText) return UnknownForm(options);
  if (!element) element = UnknownForm(options);
  // A label that has since been renamed is still what the row held.
  if (of.kind == TypeKind::kEnum) element->type = {};
  return Form{.write = WriteArray,
              .node = ArrayNode(element->node, optional),
              .zero = "{}",
              .element = {*element},
              .nests = !options.schemas};
}

std::optional<Form> OtherForm(const ColumnType& type, const DebeziumSpec& options) {
  static const std::set<std::string_view> strings{
      "char", "citext", "int4range", "int8range", "numrange", "daterange", "tsrange", "tstzrange"};
  const std::string& name = type.base_name;
  if (!type.element.empty()) return ArrayForm(type.element.front(), options);
  if (strings.contains(name)) return Form{WriteString, {"string"}};
  if (name == "xml") return Form{WriteString, OwnNode("string", "data.Xml")};
  if (name == "ltree") return Form{WriteString, OwnNode("string", "data.Ltree")};
  if (name == "tsvector") return Form{WriteString, OwnNode("string", "data.Tsvector")};
  if (name == "hstore") return Form{WriteHstore, OwnNode("string", "data.Json")};
  if (name == "point") return Form{WritePoint, PointNode(), "(0,0)"};
  if (options.unknown != Unknown::kLeftOut) return UnknownForm(options);
  return std::nullopt;
}

std::optional<Form> FormByKind(const ColumnType& type, const DebeziumSpec& options) {
  using enum TypeKind;
  // clang-format off
  switch (type.kind) {
    case kBoolean: return Form{WriteBoolean, {"boolean"}, "f"};
    case kInt8: case kUint8: case kInt16: return Form{WriteInteger, {"int16"}, "0"};
    case kUint16: case kYear: case kInt32: return Form{WriteInteger, {"int32"}, "0"};
    case kUint32: case kObjectId: case kInt64: return Form{WriteInteger, {"int64"}, "0"};
    case kUint64: return DecimalForm({.precision = 20, .scale = 0}, options.decimals);
    case kDecimal: case kMoney: return DecimalForm(type, options.decimals);
    case kFloat32: return Form{WriteFloat, {"float"}, "0"};
    case kFloat64: return Form{WriteDouble, {"double"}, "0"};
    case kChar: case kVarchar: case kText: case kNetworkAddress:
      return Form{WriteString, {"string"}};
    case kHexBytes: return BytesForm(WriteHexBytes, options.binary);
    case kBareBytes: return BytesForm(WriteBareBytes, options.binary);
    case kBits: return BitsForm(type);
    case kDate: return DateForm(options.times);
    case kTime: case kTimestamp: return ClockForm(type, options.times);
    case kTimeWithZone:
      return Form{WriteIsoTime, OwnNode("string", "time.ZonedTime"), "00:00:00+00"};
    case kTimestampWithZone:
      return Form{.write = WriteZonedTimestamp, .node = OwnNode("string", "time.ZonedTimestamp"),
                  .zero = "1970-01-01 00:00:00+00", .digits = type.precision.value_or(kMicros)};
    case kInterval:
      return options.intervals_as_strings
                 ? Form{WriteIsoInterval, OwnNode("string", "time.Interval"), "00:00:00"}
                 : Form{WriteIntervalMicros, OwnNode("int64", "time.MicroDuration"), "00:00:00"};
    case kJson: return Form{WriteString, OwnNode("string", "data.Json")};
    case kEnum: return Form{WriteString, EnumNode(type.labels)};
    case kUuid: return Form{WriteUuid, OwnNode("string", "data.Uuid")};
    case kOther: break;
  }
  // clang-format on
  return OtherForm(type, options);
}

}  // namespace

std::string Node::Json(bool optional, std::string_view field,
                       std::string_view default_value) const {
  std::string json = fmt::format(R"({{"type":"{}")", type);
  if (!parts.empty()) json.append(",").append(parts);
  json += optional ? R"(,"optional":true)" : R"(,"optional":false)";
  if (!name.empty()) AppendJsonString(json += R"(,"name":)", name);
  if (!name.empty() && version != 0) json += fmt::format(R"(,"version":{})", version);
  if (!details.empty()) json.append(",").append(details);
  if (!default_value.empty()) json.append(R"(,"default":)").append(default_value);
  if (!field.empty()) AppendJsonString(json += R"(,"field":)", field);
  return json + "}";
}

Node StructNode(std::string name, const std::vector<std::string>& fields, int version) {
  return {"struct", std::move(name), fmt::format(R"("fields":[{}])", Join(fields, ",")), "",
          version};
}

Node ArrayNode(const Node& items, bool optional) {
  return {.type = "array", .parts = R"("items":)" + items.Json(optional)};
}

Node EnumNode(const std::vector<std::string>& labels) {
  Node node = OwnNode("string", "data.Enum");
  node.details = fmt::format(R"("parameters":{{"allowed":{}}})", JsonString(Join(labels, ",")));
  return node;
}

Node PointNode() {
  return DescribedStruct("io.debezium.data.geometry.Point", "Geometry (POINT)",
                         {Node{"double"}.Json(false, "x"), Node{"double"}.Json(false, "y"),
                          Node{"bytes"}.Json(true, "wkb"), Node{"int32"}.Json(true, "srid")});
}

bool Form::can_refuse() const {
  // MySQL has no NaN and no far years, and logs whole rows. Only its times and its largest
  // integers can overflow.
  if (type.is_mysql) {
    return (type.kind == TypeKind::kTime && digits == kMillis) ||
           (type.kind == TypeKind::kTimestamp && digits == kNanos) || write == WriteLong;
  }
  // Bits hold every value, but have no placeholder for one that an update left alone.
  constexpr std::array<Writer, 11> kPartial{
      WriteScaledDecimal, WriteVariableDecimal, WriteDecimalAsDouble, WritePoint,  WriteDays,
      WriteTimeCount,     WriteTimestampCount,  WriteIntervalMicros,  WriteHstore, WriteArray,
      WriteBits};
  return std::ranges::count(kPartial, write) > 0;
}

std::optional<Form> FormOf(const ColumnType& type, const DebeziumSpec& options) {
  std::optional<Form> form = FormByKind(type, options);
  if (!form) return form;
  form->type = type;
  if (type.is_mysql) AdaptToMysql(*form, options);
  return form;
}

Form UnknownForm(const DebeziumSpec& options) {
  if (options.unknown == Unknown::kText) return {WriteString, {"string"}};
  return BytesForm(WriteBareBytes, options.binary);
}

}  // namespace vastcdc::debezium
