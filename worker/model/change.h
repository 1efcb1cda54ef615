#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "worker/model/schema.h"

namespace vastcdc {

struct Value {
  enum class State : std::uint8_t {
    kNull,
    kUnchanged,  // In a new row: a large value that the update left alone and the source left out.
    kAbsent,     // In an old row: the source did not log it.
    kText,
  };

  State state = State::kNull;
  std::string_view text;  // The server's ISO-style text, in UTF-8.

  [[nodiscard]] bool known() const { return state == State::kNull || state == State::kText; }
  friend bool operator==(const Value&, const Value&) = default;
};

// One value for each of the schema's columns.
using RowView = std::span<const Value>;

enum class Operation : std::uint8_t { kInsert, kUpdate, kDelete, kTruncate };

// One change, borrowed from whoever hands it out. Key columns are always known, in both rows.
struct Change {
  Operation operation = Operation::kInsert;
  const TableSchema* schema = nullptr;
  RowView before;  // For updates and deletes; otherwise empty.
  RowView after;   // For inserts and updates; otherwise empty.
};

}  // namespace vastcdc
