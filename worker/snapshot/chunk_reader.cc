#include "worker/snapshot/chunk_reader.h"

#include <algorithm>

namespace vastcdc::snapshot {
namespace {

constexpr std::size_t kFirstFetch = 256;  // Until the size of the rows is known.

}  // namespace

ChunkReader::Result ChunkReader::Read(Session& session, std::size_t most_rows) {
  Result result;
  bytes_ = 0;
  const auto has_room = [&] { return result.rows < most_rows && bytes_ < kChunkBytes; };
  while (!tasks_.empty() && has_room() && session.CanRead()) {
    const TableId table = tasks_.front().table;
    if (!session.view->tables().contains(table)) {
      tasks_.pop_front();
      continue;
    }
    if (!session.scan) StartScan(session);
    if (session.scan && !chunk_.rows) chunk_.rows = std::make_unique<Transaction>(spool_);
    bool more = session.scan != nullptr;
    while (more && has_room()) more = Fetch(*session.scan, most_rows - result.rows, result);
    if (more && chunk_.whole) {
      result.unfinished = {table, chunk_.rows->size()};
      break;
    }
    if (more) {
      chunk_.last_key = session.scan->last_key();
      more = session.scan->Read(1, [&](const Change& row) { ahead_.Add(schema_, row); }) == 1;
    }
    chunk_.ends_range = !more;
    result.chunks.push_back(std::exchange(chunk_, {table}));
    if (more) break;
    session.scan.reset();
    tasks_.pop_front();
  }
  result.last = tasks_.empty() || !session.CanRead();
  if (result.last) session.CloseView();
  return result;
}

void ChunkReader::StartScan(Session& session) {
  const Task& task = tasks_.front();
  schema_ = session.view->tables().at(task.table);
  // A range would put values of a hidden key into the checkpoint.
  chunk_ = {.table = task.table,
            .whole = schema_->key.empty() || subscription_.Plan(*schema_).hides_key()};
  KeyRange range = chunk_.whole ? KeyRange() : task.range;
  if (!chunk_.whole && task.parts > 1) {
    chunk_.split = session.view->Split(task.table, task.parts);
    range = chunk_.split.front();
  }
  session.scan = session.view->Scan(task.table, range);
  fetch_rows_ = kFirstFetch;
}

bool ChunkReader::Fetch(TableScan& scan, std::size_t count, Result& result) {
  const auto add = [&](const Change& row) {
    chunk_.rows->Add(schema_, row);
    bytes_ += BytesOf(row);
    ++result.rows;
  };
  if (ahead_.size() > 0) {
    add(*Transaction::Cursor(ahead_).Next());
    ahead_.Clear();
    return true;
  }
  const std::size_t largest = std::max<std::size_t>(chunk_.rows->largest_change_bytes(), 1);
  count = std::min({count, fetch_rows_, kChunkBytes / largest + 1});
  fetch_rows_ = 4 * count;
  return scan.Read(count, add) == count;
}

}  // namespace vastcdc::snapshot
