#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/state/repair.h"
#include "worker/source/mysql/schema/column_parser.h"

namespace vastcdc::mysql {

// Gathers the clauses of one CREATE or ALTER TABLE, and then applies them as the server does: all
// at once, with the old names for old columns. Each method can throw NotUnderstood.
class TableEditor {
 public:
  // The table is in `database`, whose default is `database_charset`.
  TableEditor(TableSpec spec, std::string database, std::string database_charset)
      : before_(std::move(spec)),
        database_(std::move(database)),
        database_charset_(std::move(database_charset)) {}

  // What follows the name in CREATE TABLE.
  void ParseDefinition(Tokens& in);
  // One clause of ALTER TABLE, up to its separator. Those that name other tables are the caller's.
  void ParseClause(Tokens& in);
  // The name of an index, which is optional, and its columns.
  void ParseIndex(Tokens& in, bool unique, bool plain, std::string name = "");
  void DropIndex(const std::string& name);

  [[nodiscard]] TableSpec Finish();
  // After Finish: what has happened to the rows, beyond what the two definitions show.
  [[nodiscard]] const Repair& repair() const { return repair_; }

 private:
  struct ColumnEdit {
    std::string old_name;  // Empty for a new column.
    ColumnSpec column;
    bool moves = false;
    std::string after;  // If it moves. Empty for the first place.
  };
  struct NewIndex {
    std::string name;
    std::vector<std::string> columns;
    bool unique = false;
    bool primary = false;
  };

  void ParseElement(Tokens& in);
  bool ParseConstraint(Tokens& in);
  void ParseForeignKey(Tokens& in, const std::string& name);
  void DropForeignKey(const std::string& name);
  void ParseColumnEdit(Tokens& in, const std::string& old_name);
  void ParseDrop(Tokens& in);
  void ParseChange(Tokens& in, bool has_old_name);
  void ParseAlterColumn(Tokens& in);
  void ParseOptions(Tokens& in);
  [[nodiscard]] const ColumnSpec& OldColumn(const std::string& name) const;

  void ApplyColumns(TableSpec& spec);
  void ApplyIndexes(TableSpec& spec);
  void ApplyForeignKeys(TableSpec& spec);

  TableSpec before_;
  const std::string database_;
  const std::string database_charset_;
  std::string charset_;  // If a clause gives one.
  bool converts_ = false;
  std::set<std::int32_t> dropped_;
  std::vector<ColumnEdit> edits_;
  std::vector<NewIndex> indexes_;
  std::vector<std::pair<ForeignKey, std::vector<std::string>>> foreign_keys_;  // With its columns.
  Repair repair_;
};

}  // namespace vastcdc::mysql
