#pragma once

#include <protozero/types.hpp>
#include <string_view>

#include "worker/model/change.h"

// The numbers of Canal's protobuf messages, as far as they are used here.
namespace vastcdc::packet {

enum class Packet : protozero::pbf_tag_type { kVersion = 2, kType = 3, kBody = 5 };
enum class Messages : protozero::pbf_tag_type { kEntry = 2 };
enum class Entry : protozero::pbf_tag_type { kHeader = 1, kType = 2, kRowChange = 3 };
enum class Header : protozero::pbf_tag_type {
  kVersion = 1,
  kLogFile = 2,
  kLogOffset = 3,
  kServerId = 4,
  kEncoding = 5,
  kExecuteTime = 6,
  kSourceType = 7,
  kSchema = 8,
  kTable = 9,
  kEventType = 11,
  kProperty = 12,
  kGtid = 13,
};
enum class RowChange : protozero::pbf_tag_type {
  kEventType = 2,
  kIsDdl = 10,
  kSql = 11,
  kRow = 12,
  kDdlSchema = 14,
};
enum class Row : protozero::pbf_tag_type { kBefore = 1, kAfter = 2, kProperty = 3 };
enum class Cell : protozero::pbf_tag_type {
  kIndex = 1,
  kSqlType = 2,
  kName = 3,
  kIsKey = 4,
  kUpdated = 5,
  kIsNull = 6,
  kValue = 8,
  kMysqlType = 10,
};
enum class Pair : protozero::pbf_tag_type { kKey = 1, kValue = 2 };

inline constexpr int kMessagesPacket = 7;
inline constexpr int kRowDataEntry = 2;
inline constexpr int kMysqlSource = 2;

// Our own property of a row, whose value is the name of a column that the source did not log.
// Without it, such a column could not be told from one that the table got later.
inline constexpr std::string_view kUnloggedProperty = "vastcdc-unlogged";

// For an operation that has rows.
[[nodiscard]] constexpr int EventTypeOf(Operation operation) {
  if (operation == Operation::kInsert) return 1;
  return operation == Operation::kUpdate ? 2 : 3;
}

}  // namespace vastcdc::packet
