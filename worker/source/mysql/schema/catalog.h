#pragma once

#include <map>
#include <memory>
#include <string>

#include "common/spec/pipeline.h"
#include "worker/model/captured_tables.h"
#include "worker/source/mysql/decoding/table_spec.h"

// The tables as they were at one place in the binlog. No I/O.
namespace vastcdc::mysql {

struct CatalogTable {
  TableId id = 0;
  TableSpec spec;
  // If not, `spec` is its last known definition, or a later one, and its rows cannot be read.
  bool known = false;
  bool admitted = false;  // The manifest selects it, and tables.onNew does not hold it back.
  std::string refusal;    // Why it cannot be streamed, if so.

  // These are not stored.
  bool asked_for = false;           // As in CapturedTable.
  std::uint64_t created_after = 0;  // The sequence before its CREATE TABLE, if that was streamed.
  std::shared_ptr<const TableDefinition> definition;  // Set by Catalog::Put, as is the next.
  std::string json;

  [[nodiscard]] bool streamed() const { return admitted && refusal.empty(); }
};

// It has the selected tables, and those from which changes cascade to them. It also has those that
// have been created beside them or renamed away, since tools for online migrations rename such
// tables into place. Cheap to copy, and copies may be read on any thread.
class Catalog {
 public:
  using Tables = std::map<TableName, std::shared_ptr<const CatalogTable>>;

  // An empty text gives an empty catalog. Throws CheckpointDamaged.
  [[nodiscard]] static Catalog Parse(std::string_view json);
  [[nodiscard]] std::string Serialize() const;

  [[nodiscard]] const Tables& tables() const { return tables_; }
  // Null if there is none.
  [[nodiscard]] const CatalogTable* Find(const TableName& name) const;
  // It gives a table without an id a new one.
  void Put(const TableName& name, CatalogTable table);
  void Erase(const TableName& name) { tables_.erase(name); }

  // Of two tables whose records could not be told apart, the younger is refused.
  void RefuseCollisions(const Pipeline& pipeline);

  // As a poll that was made at `at` would give them.
  [[nodiscard]] CapturedTables Capture(const Pipeline& pipeline, const Offset& at,
                                       bool logs_cascades) const;

  std::map<std::string, std::string> charsets;  // Each database's default.
  // It has the DDL of the transactions that begin before this sequence.
  std::uint64_t applied_until = 0;

 private:
  Tables tables_;
  TableId last_id_ = 0;
};

// Whether a table is to be streamed that has just come to this name.
[[nodiscard]] bool AdmitsNew(const TablesSpec& spec, const TableName& name);

}  // namespace vastcdc::mysql
