#pragma once

#include <memory>
#include <string>
#include <vector>

#include "worker/format/debezium/wrapper.h"
#include "worker/format/format.h"

namespace vastcdc::debezium {

struct AvroTable;

// What is the same in all messages of one version of a table. The texts are JSON.
struct Table final : PreparedTable {
  // `database` is PostgreSQL's.
  Table(TablePlan table, const DebeziumSpec& options, Engine engine, const std::string& database);
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;

  [[nodiscard]] bool can_refuse() const override { return !partial_fields.empty(); }
  [[nodiscard]] std::size_t extra_bytes() const override;

  TablePlan plan;
  std::vector<Field> fields;
  std::vector<const Field*> key_fields;
  std::vector<const Field*> partial_fields;  // Their forms do not hold every value.
  Wrapper key_wrapper;
  Wrapper value_wrapper;
  std::string collection;  // Its name in transaction metadata.
  // The pieces of `source`.
  std::string source_start;
  std::string source_database;
  std::string source_table;
  std::shared_ptr<const AvroTable> avro;  // If it is set, the records are Avro instead.
};

// Logs the columns that its messages leave out.
void WarnOfOmissions(const Table& table);

// A key's very bytes decide its partition, and Java's JSON has other escapes than ours: hex digits
// in capitals, and a pair of surrogates for a character of four bytes.
void UseJavaEscapes(std::string& json, std::size_t from, std::string& scratch);

}  // namespace vastcdc::debezium
