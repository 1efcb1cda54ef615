#include "worker/format/debezium/wrapper.h"

#include "common/base/text.h"

namespace vastcdc::debezium {
namespace {

std::string Required(std::string_view type, std::string_view field) {
  return Node{type}.Json(false, field);
}

std::string Optional(std::string_view type, std::string_view field) {
  return Node{type}.Json(true, field);
}

Node SourceNode(Engine engine) {
  const Node snapshot = EnumNode({"true", "first", "first_in_data_collection",
                                  "last_in_data_collection", "last", "false", "incremental"});
  std::vector fields{Required("string", "version"),
                     Required("string", "connector"),
                     Required("string", "name"),
                     Required("int64", "ts_ms"),
                     snapshot.Json(true, "snapshot", R"("false")"),
                     Required("string", "db"),
                     Optional("string", "sequence"),
                     Optional("int64", "ts_us"),
                     Optional("int64", "ts_ns")};
  if (engine == Engine::kMysql) {
    fields.insert(fields.end(), {Optional("string", "table"), Required("int64", "server_id"),
                                 Optional("string", "gtid"), Required("string", "file"),
                                 Required("int64", "pos"), Required("int32", "row"),
                                 Optional("int64", "thread"), Optional("string", "query")});
    return StructNode("io.debezium.connector.mysql.Source", fields);
  }
  fields.insert(fields.end(),
                {Required("string", "schema"), Required("string", "table"),
                 Optional("int64", "txId"), Optional("int64", "lsn"), Optional("int64", "xmin"),
                 Optional("string", "origin"), Optional("int64", "origin_lsn")});
  return StructNode("io.debezium.connector.postgresql.Source", fields);
}

}  // namespace

Wrapper::Wrapper(const Node& schema, bool shown)
    : before(shown ? R"({"schema":)" + schema.Json(false) + R"(,"payload":)" : ""),
      after(shown ? "}" : "") {}

std::string SchemaName(const std::string& prefix, const TableName& table) {
  std::string name;
  for (const char c : fmt::format("{}.{}.{}", prefix, table.schema, table.table)) {
    const auto byte = static_cast<std::uint8_t>(c);
    if (IsAlphanumeric(c) || c == '.' || c == '-') {
      name += c;
    } else if (byte < 0x80 || byte >= 0xC0) {
      // One for each of Java's characters, of which four bytes make two.
      name.append(byte >= 0xF0 ? 2 : 1, '_');
    }
  }
  return name;
}

Node KeyNode(const std::string& name, const std::vector<const Field*>& fields) {
  std::vector<std::string> schemas;
  schemas.reserve(fields.size());
  for (const Field* field : fields) schemas.push_back(field->schema);
  return StructNode(name + ".Key", schemas, 0);
}

Node EnvelopeNode(const std::string& name, const std::vector<Field>& fields, Engine engine) {
  std::vector<std::string> schemas;
  schemas.reserve(fields.size());
  for (const Field& field : fields) schemas.push_back(field.schema);
  const Node row = StructNode(name + ".Value", schemas, 0);
  const Node block =
      StructNode("event.block", {Required("string", "id"), Required("int64", "total_order"),
                                 Required("int64", "data_collection_order")});
  return StructNode(
      name + ".Envelope",
      {row.Json(true, "before"), row.Json(true, "after"), SourceNode(engine).Json(false, "source"),
       block.Json(true, "transaction"), Required("string", "op"), Optional("int64", "ts_ms"),
       Optional("int64", "ts_us"), Optional("int64", "ts_ns")},
      2);
}

Node TransactionKeyNode() {
  return StructNode("io.debezium.connector.common.TransactionMetadataKey",
                    {Required("string", "id")});
}

Node TransactionValueNode() {
  const Node table = StructNode("event.collection", {Required("string", "data_collection"),
                                                     Required("int64", "event_count")});
  return StructNode(
      "io.debezium.connector.common.TransactionMetadataValue",
      {Required("string", "status"), Required("string", "id"), Optional("int64", "event_count"),
       ArrayNode(table, true).Json(true, "data_collections"), Required("int64", "ts_ms")});
}

}  // namespace vastcdc::debezium
