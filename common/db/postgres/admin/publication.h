#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/db/postgres/admin/catalog.h"

// What the catalog says today of publications. The view pg_publication_tables is never read: it
// lists every table each time, and from PostgreSQL 16 on it waits for their locks.
namespace vastcdc::db {

// A table that a publication lists by name.
struct PublicationEntry {
  std::set<std::string> column_list;  // Empty if there is none.
  bool has_row_filter = false;
  std::set<std::string> filter_columns;
};

struct PublicationFacts {
  std::string name;
  bool owned = true;  // Our role may alter and drop it.
  bool all_tables = false;
  bool all_operations = false;  // Insert, update and delete.
  bool updates_or_deletes = true;
  bool lacks_truncate = false;  // On a server that could send it.
  bool via_root = false;        // A partition's rows come under its ancestor's name.
  bool generated_columns = false;
  std::map<Oid, PublicationEntry> entries;
  std::set<Oid> schemas;
  // The tables that it lists, and those under whose names it sends changes.
  std::set<Oid> members;

  // Whether it takes the table for its own sake, and not for an ancestor's.
  [[nodiscard]] bool Names(const TableFacts& table) const {
    return all_tables || entries.contains(table.oid) || schemas.contains(table.schema);
  }
  // The highest of the table and its ancestors that it names. Null if it does not cover the table.
  [[nodiscard]] const TableFacts* Top(const TableFacts& table, const TableTree& tree) const;
};

[[nodiscard]] std::set<Oid> MembersOf(const PublicationFacts& publication, const TableTree& tree);

// All of the database, without their members.
[[nodiscard]] std::vector<PublicationFacts> ReadPublications(Database& database);
[[nodiscard]] std::optional<PublicationFacts> ReadPublication(Database& database,
                                                              const std::string& name);

// By table, the id of its entry in the publication. A table that leaves and returns gets another,
// and so does one whose row filter or column list changes.
[[nodiscard]] std::map<Oid, Oid> ReadPublicationEntries(Database& database,
                                                        const std::string& publication);

// By table, a number that changes with the other edits that can hide its changes, also if they have
// been undone: of the publication's options, of the entries of its schema and its ancestors, and of
// the schema or parent that it is in. Zero says that the last edit is older than all that any slot
// has still to send.
[[nodiscard]] std::map<Oid, std::uint32_t> ReadPublicationEdits(Database& database,
                                                                const std::string& publication,
                                                                const std::set<Oid>& tables);

}  // namespace vastcdc::db
