#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "worker/model/change.h"

// What a comparison sorts. As bytes, entries order by table, identity, position and kind.
namespace vastcdc::verify {

struct Entry {
  // kRow is a row of the table. It has no position, so it comes before the records.
  enum class Kind : std::uint8_t { kRow, kRemoval, kInsert, kUpdate };

  std::uint32_t table = 0;
  std::string_view identity;  // The cells of the key, or without one those of the row.
  Position position;
  Kind kind = Kind::kRow;
  bool concurrent = false;  // The snapshot may or may not have seen it.
  std::string_view cells;   // Of a row that has a key.
};

void AppendEntry(std::string& out, const Entry& entry);
// The entry borrows from `bytes`.
[[nodiscard]] Entry ReadEntry(std::string_view bytes);

// With `shorten`, a long text becomes its hash.
void AppendCell(std::string& out, const Value& value, bool shorten);
// The values borrow from `cells`.
void ReadCells(std::string_view cells, std::vector<Value>& values);

}  // namespace vastcdc::verify
