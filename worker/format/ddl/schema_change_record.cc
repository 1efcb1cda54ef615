#include "worker/format/ddl/schema_change_record.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "common/base/text.h"
#include "common/spec/names.h"
#include "worker/format/canal/canal_layout.h"
#include "worker/format/ddl/mysql_table.h"
#include "worker/format/debezium/binlog_source.h"
#include "worker/format/debezium/mysql_default.h"

namespace vastcdc::ddl {
namespace {

using Json = nlohmann::ordered_json;

Json OrNull(const std::optional<int>& number) { return number ? Json(*number) : Json(); }

std::string InCapitals(std::string name) {
  for (char& c : name) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return name;
}

// The code in java.sql.Types that Debezium gives a MySQL type.
int DebeziumJdbcType(const std::string& name) {
  constexpr int kOtherCode = 1111;
  static const std::map<std::string_view, int> codes{
      {"tinyint", 5},     {"smallint", 5},     {"mediumint", 4},     {"int", 4},
      {"bigint", -5},     {"decimal", 3},      {"float", 6},         {"double", 8},
      {"bit", -7},        {"year", 4},         {"date", 91},         {"time", 92},
      {"datetime", 93},   {"timestamp", 2014}, {"char", 1},          {"enum", 1},
      {"set", 1},         {"varchar", 12},     {"tinytext", 12},     {"text", 12},
      {"mediumtext", 12}, {"longtext", 12},    {"binary", -2},       {"varbinary", -3},
      {"tinyblob", 2004}, {"blob", 2004},      {"mediumblob", 2004}, {"longblob", 2004}};
  const auto found = codes.find(name);
  return found == codes.end() ? kOtherCode : found->second;
}

// Replaces the members in which a MySQL column is not described by a type that stands for it.
void DescribeAsDeclared(const Column& column, Json& json) {
  const ColumnType& type = column.type;
  std::string_view attributes = type.declared;
  attributes.remove_prefix(std::min(type.base_name.size(), attributes.size()));
  std::optional<int> length;
  std::optional<int> scale;
  if (attributes.starts_with('(')) {
    const std::size_t end = attributes.rfind(')');
    const auto sizes = Split(attributes.substr(1, end - 1), ',');
    length = ParseInteger<int>(sizes.front());
    if (sizes.size() == 2) scale = ParseInteger<int>(sizes.back());
    attributes.remove_prefix(end + 1);
  }
  if (!type.labels.empty()) {
    // Debezium counts a character for each label that a value can have, and the commas between.
    length = type.kind == TypeKind::kEnum ? 1 : 2 * static_cast<int>(type.labels.size()) - 1;
    scale.reset();
  }
  const bool is_decimal = type.kind == TypeKind::kDecimal;
  json["jdbcType"] = DebeziumJdbcType(type.base_name);
  json["typeName"] = json["typeExpression"] = InCapitals(type.base_name + std::string(attributes));
  json["length"] = OrNull(is_decimal ? type.precision : length);
  json["scale"] = OrNull(is_decimal ? type.scale : scale);
  const std::optional<std::string> default_value = debezium::MysqlDefaultOf(column);
  json["defaultValueExpression"] = default_value ? Json(*default_value) : Json();
}

Json Describe(const MysqlTable& table, std::size_t place) {
  const Column& column = table.columns()[place];
  const ColumnType& type = column.type;
  const std::string& mysql_type = table.TypeOf(place);
  std::vector<std::string> labels;
  labels.reserve(type.labels.size());
  for (const std::string& label : type.labels) labels.push_back(Quote(label, '\''));
  Json json{
      {"name", column.name},
      {"jdbcType", table.JdbcTypeOf(place)},
      {"nativeType", nullptr},
      {"typeName", InCapitals(mysql_type.substr(0, mysql_type.find('(')))},
      {"typeExpression", type.declared},
      {"charsetName", nullptr},
      {"length", OrNull(type.length ? type.length : type.precision)},
      {"scale", OrNull(type.scale)},
      {"position", place + 1},
      {"optional", !column.not_null},
      {"autoIncremented", column.default_sql.starts_with("nextval(")},
      {"generated", false},
      {"comment", nullptr},
      {"defaultValueExpression", column.default_sql.empty() ? Json() : Json(column.default_sql)},
      {"enumValues", labels.empty() ? Json() : Json(labels)}};
  if (type.is_mysql) DescribeAsDeclared(column, json);
  return json;
}

Json Describe(const MysqlTable& table) {
  Json key = Json::array();
  for (const std::size_t i : table.plan().identity) key.push_back(table.columns()[i].name);
  Json columns = Json::array();
  for (std::size_t i = 0; i < table.columns().size(); ++i) columns.push_back(Describe(table, i));
  return {{"defaultCharsetName", "utf8mb4"},
          {"primaryKeyColumnNames", std::move(key)},
          {"columns", std::move(columns)},
          {"comment", nullptr}};
}

std::string IdOf(const TableName& name) {
  return Quote(name.schema, '"') + "." + Quote(name.table, '"');
}

Json TableChangeOf(const SchemaChange& change, const CanalSpec& spec) {
  if (!change.after) {
    return {{"type", "DROP"}, {"id", IdOf(change.before->plan.schema->name)}, {"table", nullptr}};
  }
  const MysqlTable table(*change.after, spec);
  std::string id = IdOf(table.name());
  // Debezium gives a renamed table both of its names.
  if (change.before && change.before->plan.schema->name != table.name()) {
    id = IdOf(change.before->plan.schema->name) + "," + id;
  }
  return {{"type", change.kind == SchemaChange::Kind::kAlter ? "ALTER" : "CREATE"},
          {"id", id},
          {"table", Describe(table)}};
}

std::string DdlOf(const SchemaChange& change, std::span<const DdlStatement> statements) {
  std::vector<std::string> parts;
  for (const DdlStatement& statement : statements) {
    // It is for those who get the rows again, and the table itself was not emptied.
    if (statement.type != DdlStatement::Type::kTruncate) parts.push_back(statement.sql);
  }
  std::string ddl = Join(parts, "; ");
  if (change.note.empty()) return ddl;
  std::string note = change.note;
  // A partition's bounds are the user's text, and must not end the comment.
  for (std::size_t at = 0; (at = note.find("*/", at)) != std::string::npos;) note.insert(++at, " ");
  return fmt::format("{}{}/* {} */", ddl, ddl.empty() ? "" : " ", note);
}

Json SourceOf(const SchemaChange& change, const TableName& name, const ChangeContext& context,
              const Pipeline& pipeline) {
  const bool is_mysql = pipeline.source.engine == Engine::kMysql;
  Json source{{"version", "vastcdc-" VASTCDC_VERSION},
              {"connector", is_mysql ? "mysql" : "postgresql"},
              {"name", pipeline.kafka.debezium.prefix},
              {"ts_ms", Milliseconds(context.source.committed_at)},
              {"snapshot", change.kind == SchemaChange::Kind::kExisting ? "true" : "false"},
              {"db", DatabaseOf(pipeline, name)}};
  if (!is_mysql) {
    source.update(
        {{"schema", name.schema}, {"table", name.table}, {"lsn", context.position.sequence}});
    return source;
  }
  const std::chrono::microseconds time = context.source.committed_at.time_since_epoch();
  source.update({{"sequence", nullptr},
                 {"ts_us", time.count()},
                 {"ts_ns", std::chrono::nanoseconds(time).count()},
                 {"table", name.table}});
  // A transaction that brought the change to light is not the DDL's own.
  std::string members;
  debezium::AppendBinlogMembers(members, {}, 0, {.token = context.token});
  source.update(Json::parse("{" + members.substr(1) + "}"));
  return source;
}

}  // namespace

SchemaChangeRecord RecordOf(const SchemaChange& change, std::span<const DdlStatement> statements,
                            const ChangeContext& context, const Pipeline& pipeline) {
  const TableName& name = (change.after ? *change.after : change.before.value()).plan.schema->name;
  Json changes = Json::array();
  if (change.kind != SchemaChange::Kind::kSetAside) {
    changes.push_back(TableChangeOf(change, pipeline.kafka.canal));
  }
  const std::string& database = DatabaseOf(pipeline, name);
  const Json value{
      {"source", SourceOf(change, name, context, pipeline)},
      {"ts_ms", Milliseconds(context.sent_at)},
      {"databaseName", database},
      {"schemaName", pipeline.source.engine == Engine::kMysql ? Json() : Json(name.schema)},
      {"ddl", DdlOf(change, statements)},
      {"tableChanges", std::move(changes)}};
  return {Json{{"databaseName", database}}.dump(),
          value.dump(-1, ' ', false, Json::error_handler_t::replace)};
}

}  // namespace vastcdc::ddl
