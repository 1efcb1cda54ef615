#include "worker/format/debezium/avro_table.h"

#include "worker/format/avro/from_json.h"

namespace vastcdc::debezium {

AvroSchema::AvroSchema(avro::SchemaId id, std::string_view schema)
    : frame(avro::FrameOf(id)), type(avro::ParseSchema(schema)) {
  if (!type) throw Error(kInternalError, "the Avro schema {} cannot be read back", id);
}

void AvroSchema::Rewrite(std::string& text, std::string& scratch) const {
  scratch = frame;
  if (!avro::AppendFromJson(scratch, *type, text)) {
    throw Error(kInternalError, "a record does not fit the Avro schema {}", type->name);
  }
  text.swap(scratch);
}

AvroTable::AvroTable(const Table& table, AvroSchemas of_rows, AvroSchemas of_transactions,
                     const std::string& prefix, Engine source_engine, const std::string& database)
    : rows(std::move(of_rows)),
      transactions(std::move(of_transactions)),
      engine(source_engine),
      transaction_block(rows.value.type->Find("transaction")->type) {
  const avro::Type& row = rows.value.type->Find("after")->type->required();
  for (std::size_t i = 0; i < table.fields.size(); ++i) {
    fields.emplace_back(table.fields[i], row.fields.at(i).type);
  }
  for (std::size_t i = 0; i < table.key_fields.size(); ++i) {
    key_fields.emplace_back(*table.key_fields[i], rows.key.type->fields.at(i).type);
  }
  const TableName& name = table.plan.schema->name;
  const bool is_mysql = engine == Engine::kMysql;
  avro::AppendBytes(source_start, "vastcdc-" VASTCDC_VERSION);
  avro::AppendBytes(source_start, is_mysql ? "mysql" : "postgresql");
  avro::AppendBytes(source_start, prefix);
  avro::AppendBytes(source_database, is_mysql ? name.schema : database);
  // MySQL's has no schema, and its table is optional.
  is_mysql ? avro::AppendLong(source_table, 1) : avro::AppendBytes(source_table, name.schema);
  avro::AppendBytes(source_table, name.table);
}

}  // namespace vastcdc::debezium
