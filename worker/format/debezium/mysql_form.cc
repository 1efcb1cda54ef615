#include "worker/format/debezium/mysql_form.h"

#include <set>
#include <utility>

#include "common/base/text.h"
#include "worker/format/debezium/writers.h"
#include "worker/model/value_text.h"

namespace vastcdc::debezium {
namespace {

// POINT(0 0) and an empty collection, each after the SRID 0.
constexpr std::string_view kOriginPoint{"\0\0\0\0\1\1\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0", 25};
constexpr std::string_view kEmptyShape{"\0\0\0\0\1\7\0\0\0\0\0\0\0", 13};

// The source gives geometries and vectors as bytes.
void AdaptBytes(Form& form) {
  static const std::set<std::string_view> shapes{
      "geometry",        "linestring",   "polygon",           "multipoint",
      "multilinestring", "multipolygon", "geometrycollection"};
  const std::string& name = form.type.base_name;
  if (name == "point") {
    form = {WriteGeometryPoint, PointNode(), kOriginPoint, form.type};
  } else if (shapes.contains(name)) {
    form = {WriteGeometry,
            StructNode("io.debezium.data.geometry.Geometry",
                       {Node{"bytes"}.Json(false, "wkb"), Node{"int32"}.Json(true, "srid")}),
            kEmptyShape, form.type};
    form.node.details = R"("doc":"Geometry")";
  } else if (name == "vector") {
    form = {WriteVector, ArrayNode({"float"}, false), "", form.type};
    form.node.name = "io.debezium.data.FloatVector";
  }
}

Node LabelsNode(const ColumnType& type) {
  std::vector<std::string> labels;
  for (const std::string& label : type.labels) {
    std::string& escaped = labels.emplace_back();
    for (const char c : label) escaped.append(c == ',' ? 1 : 0, '\\') += c;
  }
  Node node = EnumNode(labels);
  if (IsSet(type)) node.name = "io.debezium.data.EnumSet";
  return node;
}

}  // namespace

void AdaptToMysql(Form& form, const DebeziumSpec& options) {
  using enum TypeKind;
  const TypeKind kind = form.type.kind;
  if (kind == kUint64 && options.precise_unsigned) {
    form = {WriteScaledDecimal,
            {.type = "bytes",
             .name = "org.apache.kafka.connect.data.Decimal",
             .details = R"("parameters":{"scale":"0"})"},
            "0",
            form.type};
  } else if (kind == kUint64) {
    // Debezium's schema, since a key's schema decides its partition. Unlike it, we keep the value.
    form = {options.avro ? WriteLong : WriteInteger, {"int64"}, "0", form.type};
  } else if (form.type.base_name == "mediumint") {
    form.node = {"int32"};
  } else if (kind == kFloat32 && Contains(form.type.declared, ",")) {
    form = {WriteWidenedFloat, {"double"}, "0", form.type};
  } else if (kind == kYear) {
    form = {WriteYear, {"int32", "io.debezium.time.Year"}, "0", form.type};
  } else if (kind == kDate || kind == kTimestamp || kind == kTimestampWithZone) {
    form.write_day = std::exchange(form.write, WriteIfOnCalendar);
  } else if (kind == kEnum || IsSet(form.type)) {
    form.node = LabelsNode(form.type);
  } else if (kind == kJson) {
    form.write = WriteCompactJson;
  } else if (kind == kBareBytes) {
    AdaptBytes(form);
  }
}

}  // namespace vastcdc::debezium
