#include "worker/snapshot/copy_window.h"

#include <algorithm>

#include "common/base/log.h"
#include "worker/snapshot/schedule.h"

namespace vastcdc::snapshot {
namespace {

constexpr Duration kWindowLength = 5s;
// A table that cannot resume keeps its view open to the end, so the rate limit yields after this.
constexpr Duration kLongestPacedView = 30s;

}  // namespace

CopyWindow::CopyWindow(WindowContext& context, Reader& reader, const std::vector<Task>& tasks,
                       Instant now)
    : Window(context, reader, tasks, now),
      chunk_reader_(
          std::make_shared<ChunkReader>(tasks, context.writer.subscription(), context.spool)) {}

bool CopyWindow::Work(const Turn& turn, bool reached) {
  Collect(turn.now);
  std::optional<ChunkReader::Result> due;
  // The first chunks do not wait their turn: a pending table's changes are dropped until then.
  if (read_ && (read_->chunks.empty() || (reached && (turn.may_send || !ends_at_)))) {
    due = std::exchange(read_, std::nullopt);
  }
  const bool sends = due && !due->chunks.empty();
  if (sends && !ends_at_) {
    // Where the server has to sort before the first row, a short window would be mostly that.
    ends_at_ = turn.now + std::max<Instant::duration>(kWindowLength, 5 * *first_read_time_);
  }
  const bool ends = due && (due->last || (sends && !due->unfinished && turn.now > *ends_at_));
  const bool paced = !paced_until_ || turn.now < *paced_until_;
  if (!ends && !read_ && !reading_.valid() && (!paced || context_.limiter.Allows(turn.now))) {
    const std::size_t most = context_.limits.chunk_rows;
    asked_at_ = turn.now;
    reading_ = reader_.Run([reader = chunk_reader_, rows = paced ? context_.limiter.ChunkRows(most)
                                                                 : most](Session& session) {
      return reader->Read(session, rows);
    });
  }
  if (sends) Send(due->chunks);
  if (ends) ranges_.clear();
  return sends;
}

void CopyWindow::Collect(Instant now) {
  if (read_) return;
  read_ = TakeIfReady(reading_);
  if (!read_) return;
  if (!first_read_time_) first_read_time_ = now - asked_at_;
  if (!paced_until_ || now < *paced_until_) context_.limiter.Charge(read_->rows, now);
  if (!read_->unfinished) return paced_until_.reset();
  if (!paced_until_) paced_until_ = now + kLongestPacedView;
  const auto [table, rows] = *read_->unfinished;
  if (ranges_.contains(table)) context_.meter.Note(*view_->tables.at(table), rows);
}

void CopyWindow::Send(std::vector<RawChunk>& read) {
  std::vector<Chunk> chunks;
  for (RawChunk& raw : read) {
    if (IsCurrent(raw.table)) chunks.push_back(Complete(raw));
  }
  context_.writer.Write(view_->end, chunks);
  for (const Chunk& chunk : chunks) {
    const TableSchema& schema = *view_->tables.at(chunk.table);
    context_.failures.erase(chunk.table);
    if (!chunk.rest) context_.meter.Finish(schema);
  }
  for (const RawChunk& raw : read) {
    if (raw.ends_range || !IsCurrent(raw.table)) Drop(raw.table);
  }
}

// Another window can have finished the table, or made its copy start over.
bool CopyWindow::IsCurrent(TableId table) const {
  const auto range = ranges_.find(table);
  const auto snapshot = context_.writer.snapshots().find(table);
  if (range == ranges_.end() || snapshot == context_.writer.snapshots().end()) return false;
  const std::vector<KeyRange>& left = snapshot->second.ranges;
  return left.empty() ? range->second == KeyRange() : std::ranges::count(left, range->second) > 0;
}

Chunk CopyWindow::Complete(RawChunk& raw) {
  const auto& schema = view_->tables.at(raw.table);
  TableSnapshot rest = context_.writer.snapshots().at(raw.table);
  if (!raw.rows) {
    log::Info("{} has been rewritten, so its copy starts over", schema->name.ToString());
    return {.table = raw.table, .rest = StartedOver(rest)};
  }
  Chunk chunk{raw.table, std::move(raw.rows)};
  if (Overlay& overlay = overlays_.at(raw.table); !overlay.empty()) {
    const auto seen = std::exchange(chunk.rows, std::make_unique<Transaction>(context_.spool));
    const Overlay::Take add = [&](const Change& row) { chunk.rows->Add(schema, row); };
    if (rest.pending() || raw.whole) overlay.TakeNewRows(add);
    for (Transaction::Cursor cursor(*seen); const Change* row = cursor.Next();) {
      overlay.TakeSeenRow(*row, add);
    }
  }
  KeyRange& range = ranges_.at(raw.table);
  if (rest.ranges.empty() || raw.whole) {
    rest.rows = 0;
    rest.ranges = raw.split.empty() ? std::vector<KeyRange>(1) : raw.split;
    range = rest.ranges.front();
  }
  chunk.first = rest.rows == 0;
  rest.phase = TableSnapshot::Phase::kRunning;
  rest.rows += chunk.rows->size();
  const auto stored = std::ranges::find(rest.ranges, range);
  range.after = stored->after = raw.last_key;
  if (raw.ends_range) rest.ranges.erase(stored);
  context_.meter.Note(*schema, rest.rows);
  if (!rest.ranges.empty()) chunk.rest = std::move(rest);
  return chunk;
}

}  // namespace vastcdc::snapshot
