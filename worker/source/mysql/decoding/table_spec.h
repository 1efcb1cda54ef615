#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/state/schema.h"

// A table's definition in MySQL's terms. The binlog has no names, so rows are read by this.
namespace vastcdc::mysql {

// The types whose values are logged and read alike.
enum class Family {
  kInteger,
  kDecimal,
  kFloat,
  kDouble,
  kBit,
  kYear,
  kDate,
  kTime,
  kDatetime,
  kTimestamp,
  kText,
  kBytes,
  kEnum,
  kSet,
  kJson,
  kUuid,  // This and the next: MariaDB's.
  kAddress,
};

struct TypeFacts {
  std::string_view name;
  Family family;
  std::uint8_t logged_as;  // Its code in a table map.
  std::uint8_t bytes = 0;  // Of an integer or an address, or of the length of a text or blob.
};
// Null for a type that is not supported.
[[nodiscard]] const TypeFacts* FindType(std::string_view name);

struct ColumnSpec {
  std::int32_t number = 0;  // It outlasts a change of name.
  std::string name;
  std::string type;                    // One that FindType knows.
  std::vector<std::string> arguments;  // Its sizes or labels.
  bool is_unsigned = false;
  bool zerofill = false;
  std::string charset;  // Of a text.
  bool not_null = false;
  std::string default_sql;  // Empty for NULL.
  bool generated = false;   // Also by AUTO_INCREMENT.

  [[nodiscard]] const TypeFacts& facts() const { return *FindType(type); }
  // The argument at that place.
  [[nodiscard]] int size(std::size_t place, int otherwise) const;
  friend bool operator==(const ColumnSpec&, const ColumnSpec&) = default;
};

struct IndexSpec {
  std::string name;
  std::vector<std::int32_t> columns;  // By their numbers. Empty unless it is on plain columns.
  bool unique = false;

  friend bool operator==(const IndexSpec&, const IndexSpec&) = default;
};

// One with an action that changes the child's rows. The others leave no trace to miss.
struct ForeignKey {
  enum class Action : std::uint8_t { kNone, kCascade, kSetNull };

  std::string name;                   // Empty if the server has chosen it.
  std::vector<std::int32_t> columns;  // By their numbers.
  TableName parent;
  std::vector<std::string> parent_columns;
  Action on_delete = Action::kNone;
  Action on_update = Action::kNone;

  friend bool operator==(const ForeignKey&, const ForeignKey&) = default;
};

struct TableSpec {
  std::vector<ColumnSpec> columns;
  std::vector<std::int32_t> key;  // By their numbers.
  std::vector<IndexSpec> indexes;
  std::string charset;  // For new columns.
  std::int32_t last_number = 0;
  std::vector<ForeignKey> foreign_keys;

  // Case does not matter. Null if there is none.
  [[nodiscard]] const ColumnSpec* Find(std::string_view name) const;
  friend bool operator==(const TableSpec&, const TableSpec&) = default;
};

[[nodiscard]] bool SameName(std::string_view a, std::string_view b);
// Whether both give the same rows for the same bytes.
[[nodiscard]] bool ReadAlike(const TableSpec& a, const TableSpec& b);
[[nodiscard]] TableSchema SchemaOf(const TableName& name, TableId id, const TableSpec& spec);

}  // namespace vastcdc::mysql
