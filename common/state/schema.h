#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/base/table_name.h"

namespace vastcdc {

// The source's own id of a table, which outlasts a change of name.
using TableId = std::uint32_t;

// What a column's text means, whichever server it came from. A domain has its base type's kind.
// The numbers are stored, so a new kind goes last.
enum class TypeKind {
  kBoolean,
  kInt8,  // Integers are named by their bits, not their bytes.
  kInt16,
  kInt32,
  kInt64,
  kUint8,
  kUint16,
  kUint32,
  kUint64,
  kObjectId,
  kDecimal,  // precision and scale, if declared
  kMoney,    // scale: how many of the text's digits are the fraction, wherever its point stands
  kFloat32,
  kFloat64,
  kChar,       // length; padded with spaces
  kVarchar,    // length, if declared
  kText,       // labels, if it is a set of a MySQL-compatible database
  kHexBytes,   // Hex digits, with or without \x in front.
  kBareBytes,  // The bytes themselves, so not UTF-8.
  kBits,       // length, if declared
  kYear,
  kDate,
  kTime,  // This and the next three: precision, if declared.
  kTimeWithZone,
  kTimestamp,
  kTimestampWithZone,
  kInterval,
  kJson,
  kEnum,  // labels, unless those of the row's time are not known
  kUuid,
  kNetworkAddress,
  kOther,  // Arrays, ranges, composites and the rest: text that is passed on unread.
};

struct ColumnType {
  TypeKind kind = TypeKind::kOther;
  std::optional<int> length;
  std::optional<int> precision;
  std::optional<int> scale;
  std::vector<std::string> labels;  // In their sort order.
  std::string declared;             // As SQL spells it, such as "character varying(50)".
  bool is_domain = false;
  // In the catalog, such as "int4range" or "hstore". Empty for a type that a user has made.
  std::string base_name;
  std::vector<ColumnType> element;  // One for an array; otherwise none.
  bool is_mysql = false;            // Then `declared` and `base_name` are MySQL's own.

  friend bool operator==(const ColumnType&, const ColumnType&) = default;
};

struct Column {
  std::string name;
  ColumnType type;
  bool not_null = false;
  std::string default_sql;  // As the catalog has it now. Empty without a default.
  // It outlasts a change of name. Zero in a row's schema, and negative if it had to be made up.
  std::int32_t number = 0;

  friend bool operator==(const Column&, const Column&) = default;
};

// A table as it was when a change was made. Immutable, and shared by the changes that it fits.
struct TableSchema {
  TableName name;
  std::vector<Column> columns;
  std::vector<std::size_t> key;  // Indexes into `columns`, in key order. Empty without a key.
  TableId id = 0;
  bool key_is_deferrable = false;  // Within a transaction, two rows may then share a key.

  friend bool operator==(const TableSchema&, const TableSchema&) = default;
};

using SchemaPtr = std::shared_ptr<const TableSchema>;

}  // namespace vastcdc
