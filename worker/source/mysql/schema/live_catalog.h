#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "common/db/mysql/client/server.h"
#include "worker/source/mysql/decoding/table_spec.h"

// What the server's catalog says today.
namespace vastcdc::mysql {

// With neither member, there is no such table.
struct LiveTable {
  std::optional<TableSpec> spec;
  std::optional<Error> refusal;
};

// Throws DatabaseBusy while DDL holds the table.
[[nodiscard]] LiveTable ReadTable(const Database& database, const TableName& name);
// The tables from which a change can cascade to that one. `read` gets those that it lacks.
std::set<TableName> ReadAncestors(const Database& database, const TableSpec& spec,
                                  std::map<TableName, LiveTable>& read);
// By database.
[[nodiscard]] std::map<std::string, std::string> ReadDatabaseCharsets(Connection& session);
// By the number of each of its collations.
[[nodiscard]] std::map<std::uint16_t, std::string> ReadCharsetNames(Connection& session);

}  // namespace vastcdc::mysql
