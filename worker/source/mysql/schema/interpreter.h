#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "worker/source/mysql/schema/catalog.h"
#include "worker/source/mysql/schema/tokens.h"

// Follows the statements in the binlog. No I/O.
namespace vastcdc::mysql {

struct Statement {
  std::string_view sql;  // In UTF-8.
  std::string database;  // The session's.
  std::string server_charset;
  Dialect dialect;
  std::uint64_t after = 0;  // The sequence at which its transaction begins.
};

// What statements have done. One that is not understood leaves its tables unknown.
struct Effects {
  std::set<TableName> touched;  // Their definitions may have changed, or they have come or gone.
  std::map<TableId, Repair> repairs;
  // For rows that the transaction has changed. They are due at its commit, and can recur often.
  std::map<TableId, Repair> unlogged;
  std::vector<TableName> truncated;
  std::set<std::string> warnings;
  bool changed = false;  // The catalog.

  void AddRepair(TableId table, const Repair& repair) { repairs[table].Merge(repair); }
};

void Interpret(const Statement& statement, const TablesSpec& tables, Catalog& catalog,
               Effects& effects);

// Makes the table's rows unreadable until it has a definition again, after which a resync follows.
void Forget(const TableName& name, const std::string& cause, const TablesSpec& tables,
            Catalog& catalog, Effects& effects);

// For the text of SHOW CREATE TABLE. Throws NotUnderstood.
[[nodiscard]] TableSpec ParseCreateTable(std::string_view sql, bool is_mariadb,
                                         const std::string& database = "");

}  // namespace vastcdc::mysql
