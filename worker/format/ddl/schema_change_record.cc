#include "worker/format/ddl/schema_change_record.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "common/base/text.h"
#include "worker/format/canal/canal_layout.h"
#include "worker/format/ddl/mysql_table.h"

namespace vastcdc::ddl {
namespace {

using Json = nlohmann::ordered_json;

Json OrNull(const std::optional<int>& number) { return number ? Json(*number) : Json(); }

Json Describe(const MysqlTable& table, std::size_t place) {
  const Column& column = table.columns()[place];
  const ColumnType& type = column.type;
  const std::string& mysql_type = table.TypeOf(place);
  std::string name = mysql_type.substr(0, mysql_type.find('('));
  for (char& c : name) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  std::vector<std::string> labels;
  labels.reserve(type.labels.size());
  for (const std::string& label : type.labels) labels.push_back(Quote(label, '\''));
  return {
      {"name", column.name},
      {"jdbcType", table.JdbcTypeOf(place)},
      {"nativeType", nullptr},
      {"typeName", name},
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

}  // namespace

SchemaChangeRecord RecordOf(const SchemaChange& change, std::span<const DdlStatement> statements,
                            const ChangeContext& context, const Pipeline& pipeline) {
  const TableName& name = (change.after ? *change.after : change.before.value()).plan.schema->name;
  Json changes = Json::array();
  if (change.kind != SchemaChange::Kind::kSetAside) {
    changes.push_back(TableChangeOf(change, pipeline.kafka.canal));
  }
  const Json value{{"source",
                    {{"version", "vastcdc-" VASTCDC_VERSION},
                     {"connector", "postgresql"},
                     {"name", pipeline.kafka.debezium.prefix},
                     {"ts_ms", Milliseconds(context.source.committed_at)},
                     {"snapshot", change.kind == SchemaChange::Kind::kExisting ? "true" : "false"},
                     {"db", pipeline.source.database},
                     {"schema", name.schema},
                     {"table", name.table},
                     {"lsn", context.position.sequence}}},
                   {"ts_ms", Milliseconds(context.sent_at)},
                   {"databaseName", pipeline.source.database},
                   {"schemaName", name.schema},
                   {"ddl", DdlOf(change, statements)},
                   {"tableChanges", std::move(changes)}};
  return {Json{{"databaseName", pipeline.source.database}}.dump(),
          value.dump(-1, ' ', false, Json::error_handler_t::replace)};
}

}  // namespace vastcdc::ddl
