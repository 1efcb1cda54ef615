#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "common/state/schema.h"
#include "common/state/shared.h"

// What the tables were like when the pipeline last looked. A difference from today is DDL.
namespace vastcdc {

struct TableIndex {
  std::string name;
  std::vector<std::int32_t> columns;  // By their numbers.

  friend bool operator==(const TableIndex&, const TableIndex&) = default;
};

// A table as consumers last got it.
struct TableDefinition {
  SchemaPtr schema;  // Its columns have their numbers.
  std::vector<TableIndex> indexes;
  std::uint32_t version = 0;  // The source's. It changes with any DDL. Zero if it is not known.
  // Consumers can still have values under these names.
  std::set<std::string> former_columns;
  bool key_only = false;             // There was no room to store its other columns.
  bool unsent = false;               // Its topic has lost the message that created it.
  std::uint32_t columns_digest = 0;  // With `key_only`: of all of them.

  friend bool operator==(const TableDefinition& a, const TableDefinition& b) {
    return (a.schema == b.schema || *a.schema == *b.schema) && a.indexes == b.indexes &&
           a.version == b.version && a.former_columns == b.former_columns &&
           a.key_only == b.key_only && a.unsent == b.unsent && a.columns_digest == b.columns_digest;
  }
};

// A partition, or a table that has none.
struct TablePart {
  std::uint32_t file = 0;
  std::uint32_t toast = 0;        // The id of the table of its large values, if any.
  std::uint32_t attached_by = 0;  // Changes each time that it is attached.
  bool had_own_life = false;      // It can have been written to before that.
  std::string name;               // This and the next: of a partition.
  std::string bounds;
  std::uint64_t streamed_at = 0;  // If only the stream has shown it: the Offset::sequence.

  friend bool operator==(const TablePart&, const TablePart&) = default;
};

using Digests = std::map<std::uint32_t, std::uint32_t>;  // By ids.

// The traces that DDL leaves when it changes rows. Only the source gives them a meaning.
struct TableStorage {
  std::map<std::uint32_t, TablePart> parts;  // By their ids.
  Digests nested_types;
  std::int32_t last_column = 0;    // The highest number ever given.
  std::int32_t dropped_parts = 0;  // How many there have ever been, where the source counts that.
  std::uint32_t column_versions = 0;
  std::uint32_t key_index = 0;       // It is made anew when a column of the key is altered.
  std::uint32_t filled_columns = 0;  // A digest of those whose default older rows read.
  std::uint32_t name = 0;            // A digest.
  std::uint32_t name_version = 0;
  std::uint32_t schema_version = 0;
  std::uint32_t schema_rights = 0;  // A digest.
  // Changes with DDL on anything, where that can hide this table's changes. Otherwise zero.
  std::uint32_t database_version = 0;
  Digests labels;  // A schema does not show that a label's name has gone to a new label.

  friend bool operator==(const TableStorage&, const TableStorage&) = default;
};

struct TableDefinitions {
  // Also of tables that are no longer captured, while they exist or their topics have their rows.
  std::map<TableId, TableDefinition> tables;
  std::map<TableId, TableStorage> storage;  // Of the captured tables.
  // JSON, of a source whose log cannot be read without the definitions of its time. It may be one
  // transaction ahead of the progress, but never behind.
  std::string catalog;

  friend bool operator==(const TableDefinitions&, const TableDefinitions&) = default;
};

struct SubscriptionDefinitions {
  std::map<std::string, Shared<TableDefinitions>> by_name;

  friend bool operator==(const SubscriptionDefinitions&, const SubscriptionDefinitions&) = default;
};

// Of the key, and of the columns' numbers, names and types.
[[nodiscard]] std::uint32_t DigestOfColumns(const TableSchema& schema);

// Compressed JSON, in base64. Above `budget` bytes, the widest tables keep only their keys.
[[nodiscard]] std::string Serialize(const TableDefinitions& definitions,
                                    std::size_t budget = 256 << 10);
// Throws CheckpointDamaged, naming `where`.
[[nodiscard]] TableDefinitions ParseDefinitions(std::string_view text, std::string_view where);

// The same for all subscriptions together. Equal sets of definitions are stored once.
[[nodiscard]] std::string Serialize(const SubscriptionDefinitions& definitions,
                                    std::size_t budget = 256 << 10);
[[nodiscard]] SubscriptionDefinitions ParseSubscriptionDefinitions(std::string_view text,
                                                                   std::string_view where);

}  // namespace vastcdc
