#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "common/base/error.h"
#include "common/state/schema.h"
#include "worker/model/position.h"

namespace vastcdc {

struct Value {
  enum class State : std::uint8_t {
    kNull,
    kUnchanged,  // In a new row: a large value that the update left alone and the source left out.
    kAbsent,     // In an old row: the source did not log it.
    kText,
    kFormatted,  // From a resync: `text` is the value as the format writes it.
  };

  State state = State::kNull;
  std::string_view text;  // The server's ISO-style text, in UTF-8.
  // The source left it out as kUnchanged, and the text was taken from the old row.
  bool from_old_row = false;

  [[nodiscard]] bool known() const { return state != State::kUnchanged && state != State::kAbsent; }
  friend bool operator==(const Value& a, const Value& b) {
    return a.state == b.state && a.text == b.text;
  }
};

// One value for each of the schema's columns.
using RowView = std::span<const Value>;

enum class Operation : std::uint8_t { kInsert, kUpdate, kDelete, kTruncate };

// The content check that a change has failed. Such a change is for errors and dead letters only.
// kMisread is one that the source expected, and that a copy will repair. It only takes up its
// position.
enum class RowError : std::uint8_t { kNone, kShape, kNoKey, kEncoding, kValue, kMisread };

// One change, borrowed from whoever hands it out. Without a row error, its values fit their types
// and its key columns are known in both rows.
struct Change {
  Operation operation = Operation::kInsert;
  const TableSchema* schema = nullptr;
  RowView before;  // For updates and deletes; otherwise empty.
  RowView after;   // For inserts and updates; otherwise empty.
  RowError row_error = RowError::kNone;
  std::uint16_t error_column = 0;
  // Where the source logged it, as Offset::sequence counts. Only formats use it, to show it.
  std::uint64_t log_position = 0;
};

// Whether an update gives its row another key.
[[nodiscard]] bool ChangesKey(const Change& change);

// For a change with a row error: names its table, column and position, and none of its values.
// `commit` is as in Position::Describe.
[[nodiscard]] Error ErrorFor(const Change& change, const Position& position,
                             std::string_view commit);

}  // namespace vastcdc
