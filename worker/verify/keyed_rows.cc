#include "worker/verify/keyed_rows.h"

#include "worker/verify/entry.h"

namespace vastcdc::verify {

void KeyedRows::Add(std::uint32_t table, std::string_view key, const Position& position,
                    RowView row) {
  cells_.clear();
  for (const Value& value : row) AppendCell(cells_, value, /*shorten=*/false);
  item_.clear();
  AppendEntry(item_, {.table = table, .identity = key, .position = position, .cells = cells_});
  sorter_.Add(item_);
}

void KeyedRows::Finish(const Take& take) {
  std::vector<Value> row;
  const auto take_last = [&] {
    const Entry last = ReadEntry(item_);
    ReadCells(last.cells, row);
    if (!row.empty()) take(last.table, last.position, row);
  };
  item_.clear();
  sorter_.Drain([&](std::string_view item) {
    if (!item_.empty()) {
      const Entry last = ReadEntry(item_);
      const Entry next = ReadEntry(item);
      if (last.table != next.table || last.identity != next.identity) take_last();
    }
    item_ = item;
  });
  if (!item_.empty()) take_last();
}

}  // namespace vastcdc::verify
