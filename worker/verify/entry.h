#pragma once

#include <string>
#include <string_view>

#include "worker/model/cells.h"

// What a comparison sorts. As bytes, entries order by table, identity, position and kind.
namespace vastcdc::verify {

// Which scopes of a Repair a row of the table is in.
struct InScope {
  bool added = true;
  bool changed = false;

  [[nodiscard]] bool any() const { return added || changed; }
};

struct Entry {
  // kRow is a row of the table. It has no position, so it comes before the records.
  enum class Kind : std::uint8_t { kRow, kRemoval, kInsert, kUpdate, kDoubtfulInsert };

  std::uint32_t table = 0;
  std::string_view identity;  // The cells of the key, or without one those of the row.
  Position position;
  Kind kind = Kind::kRow;
  bool concurrent = false;  // The snapshot may or may not have seen it.
  InScope scope;
  // A byte for each column, or none. In an update, it marks those that are not named as changed. In
  // a row, it marks those that are new to consumers. In a removal, any says that an update made it.
  std::string_view marks;
  std::string_view cells;  // Of a row that has a key.
};

void AppendEntry(std::string& out, const Entry& entry);
// The entry borrows from `bytes`.
[[nodiscard]] Entry ReadEntry(std::string_view bytes);

}  // namespace vastcdc::verify
