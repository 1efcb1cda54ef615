#include "worker/cli/message_types.h"

#include <nlohmann/json.hpp>

#include "worker/format/canal/canal_column.h"
#include "worker/format/debezium/debezium_format.h"
#include "worker/format/wal2json/wal2json_format.h"

namespace vastcdc::cli {
namespace {

using TypesByColumn = std::map<std::string, handover::ShownType>;

nlohmann::json MessageOfNulls(const Format& format, const TablePlan& plan) {
  const std::vector<Value> nulls(plan.schema->columns.size());
  const std::unique_ptr<const PreparedTable> table = format.Prepare(plan);
  const std::unique_ptr<Encoder> encoder = format.NewEncoder();
  const Change insert{.schema = plan.schema.get(), .after = nulls};
  return nlohmann::json::parse(encoder->Encode(*table, insert, {}).front().value);
}

TypesByColumn CanalTypes(const Pipeline& pipeline, const TablePlan& plan) {
  const TimeZone zone(pipeline.time_zone);
  const std::vector<CanalColumn> shown = CanalColumnsOf(plan, pipeline.kafka.canal);
  TypesByColumn types;
  for (std::size_t i = 0; i < shown.size(); ++i) {
    const Column& column = plan.schema->columns[i];
    const CanalType& type = shown[i].type();
    std::string sample;
    if (const int scale = column.type.scale.value_or(0);
        column.type.kind == TypeKind::kDecimal && scale > 0) {
      shown[i].AppendValue(sample, "1." + std::string(scale, '0'), zone);
    } else if (column.type.kind == TypeKind::kJson) {
      shown[i].AppendValue(sample, "[1e20]", zone);
    }
    if (type.varies()) sample += " (its sqlType depends on the value)";
    types[column.name] = {type.mysql_type, type.sql_type, std::move(sample)};
  }
  return types;
}

TypesByColumn DebeziumTypes(Pipeline pipeline, const TablePlan& plan) {
  DebeziumSpec& options = pipeline.kafka.debezium;
  const bool has_schemas = std::exchange(options.schemas, true) || options.key_schemas;
  options.avro = false;  // Its schemas say the same, but are in no message.
  const nlohmann::json message = MessageOfNulls(*MakeDebeziumFormat(pipeline), plan);
  TypesByColumn types;
  for (const nlohmann::json& field : message.at("schema").at("fields").at(0).at("fields")) {
    std::string type = field.value("name", field.at("type").get<std::string>());
    // Without a schema, JSON does not show how wide an integer is.
    if (!has_schemas && type.starts_with("int")) type = "integer";
    if (field.contains("parameters") && (has_schemas || field["parameters"].contains("scale"))) {
      type += has_schemas ? field["parameters"].dump() : field["parameters"]["scale"].dump();
    }
    types[field.at("field").get<std::string>()] = {type};
  }
  return types;
}

TypesByColumn Wal2jsonTypes(Pipeline pipeline, const TablePlan& plan) {
  pipeline.kafka.wal2json = {.include_types = pipeline.kafka.wal2json.include_types};
  const nlohmann::json message = MessageOfNulls(*MakeWal2jsonFormat(pipeline), plan);
  TypesByColumn types;
  for (const nlohmann::json& column : message.at("columns")) {
    types[column.at("name").get<std::string>()] = {column.value("type", "")};
  }
  return types;
}

std::vector<handover::ShownType> MessageTypesOf(const Pipeline& pipeline, const TablePlan& plan) {
  const MessageFormat format = pipeline.kafka.format;
  TypesByColumn by_column = format == MessageFormat::kCanal      ? CanalTypes(pipeline, plan)
                            : format == MessageFormat::kDebezium ? DebeziumTypes(pipeline, plan)
                                                                 : Wal2jsonTypes(pipeline, plan);
  std::vector<handover::ShownType> types;
  types.reserve(plan.schema->columns.size());
  for (const Column& column : plan.schema->columns) types.push_back(by_column[column.name]);
  return types;
}

}  // namespace

handover::TypeFinder MessageTypesFor(const Pipeline& subscription) {
  Pipeline alone = subscription;
  alone.subscriptions.clear();  // It is copied for each table.
  return std::bind_front(MessageTypesOf, std::move(alone));
}

}  // namespace vastcdc::cli
