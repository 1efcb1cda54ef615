#pragma once

#include <string>
#include <vector>

#include "worker/format/avro/binary.h"
#include "worker/format/avro/type.h"
#include "worker/format/debezium/avro_field.h"
#include "worker/format/debezium/table.h"

namespace vastcdc::debezium {

// A schema that the registry has.
struct AvroSchema {
  AvroSchema() = default;
  AvroSchema(avro::SchemaId id, std::string_view schema);

  // Replaces the JSON in `text` with a record. `scratch` is left with anything.
  void Rewrite(std::string& text, std::string& scratch) const;

  std::string frame;
  avro::TypePtr type;
};

struct AvroSchemas {
  AvroSchema key;  // Empty for a table without a key.
  AvroSchema value;
};

// What is the same in all Avro records of one version of a table. It borrows from the Table.
struct AvroTable {
  // `database` is PostgreSQL's.
  AvroTable(const Table& table, AvroSchemas of_rows, AvroSchemas of_transactions,
            const std::string& prefix, Engine source_engine, const std::string& database);

  AvroSchemas rows;
  AvroSchemas transactions;  // Empty without transaction metadata.
  Engine engine;
  std::vector<AvroField> fields;
  std::vector<AvroField> key_fields;
  avro::TypePtr transaction_block;
  // The pieces of `source`, already encoded.
  std::string source_start;
  std::string source_database;
  std::string source_table;
};

}  // namespace vastcdc::debezium
