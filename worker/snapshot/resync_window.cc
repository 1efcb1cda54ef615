#include "worker/snapshot/resync_window.h"

#include <algorithm>

#include "worker/model/causes.h"
#include "worker/snapshot/resync_outcome.h"

namespace vastcdc::snapshot {
namespace {

constexpr Duration kCountPeriod = 100ms;

// A view's rows with a sealed overlay laid over them.
class OverlaidScan : public TableScan {
 public:
  OverlaidScan(Overlay& overlay, std::unique_ptr<TableScan> scan)
      : overlay_(overlay), scan_(std::move(scan)) {}

  std::size_t Read(std::size_t count, const Overlay::Take& take) override {
    if (!scanning_) overlay_.TakeNewRows(take);
    scanning_ = true;
    return scan_->Read(count, [&](const Change& seen) { overlay_.TakeSeenRow(seen, take); });
  }
  [[nodiscard]] RowOrigin origin() const override {
    return scanning_ ? scan_->origin() : RowOrigin();
  }
  [[nodiscard]] std::string last_key() const override { return scan_->last_key(); }

 private:
  Overlay& overlay_;
  std::unique_ptr<TableScan> scan_;
  bool scanning_ = false;
};

struct NoRows : TableScan {
  std::size_t Read(std::size_t /*count*/, const Overlay::Take& /*take*/) override { return 0; }
  [[nodiscard]] std::string last_key() const override { return ""; }
};

}  // namespace

ResyncWindow::ResyncWindow(WindowContext& context, Reader& reader, const std::vector<Task>& tasks,
                           Instant now, const Comparer& comparer)
    : Window(context, reader, tasks, now),
      comparer_(comparer),
      of_former_tables_(context.writer.tables().state.IsFormer(tasks.front().table)) {
  if (!of_former_tables_) return;
  // They have no rows, so the source has nothing to show.
  view_.emplace().end = context.writer.progress().offset;
  for (const Task& task : tasks) {
    const SchemaPtr& schema = context.writer.tables().definitions->tables.at(task.table).schema;
    view_->tables[task.table] = schema;
    overlays_.emplace(task.table, schema);
  }
}

bool ResyncWindow::Work(const Turn& turn, bool reached) {
  try {
    Compare(turn, reached);
  } catch (const Error& error) {
    // A full disk would end each attempt in the same way.
    if (error.retryable() && error.cause() != kSpillFailed) throw;
    failed_ = true;
    for (const auto& [id, range] : std::exchange(ranges_, {})) {
      if (view_->tables.size() > 1) {
        context_.alone.insert(id);
      } else if (context_.writer.snapshots().at(id).optional) {
        context_.given_up.emplace(id, error);
      } else {
        throw;
      }
    }
  }
  if (!repairs_ || !turn.may_send || !context_.limiter.Allows(turn.now)) return false;
  next_ != nullptr ? SendRepairs(turn.now) : Finish();
  return true;
}

void ResyncWindow::Compare(const Turn& turn, bool reached) {
  if (tables_.empty() && reached) StartComparison();
  if (comparing_.valid() && turn.now >= count_at_) {
    count_at_ = turn.now + kCountPeriod;
    for (const auto& [id, rows] : *rows_read_) {
      const bool begun = rows > 0 || id == rows_read_->begin()->first;
      if (begun && ranges_.contains(id)) context_.meter.Note(*view_->tables.at(id), rows);
    }
  }
  if (auto compared = TakeIfReady(comparing_)) {
    repairs_ = *std::move(compared);
    if (repairs_) next_ = cursor_.emplace(repairs_->changes).Next();
    if (!repairs_) ranges_.clear();
  }
}

void ResyncWindow::Keep(const Change& change) {
  if (tables_.empty()) return Window::Keep(change);
  const TableSchema& schema = *view_->tables.at(change.schema->id);
  Table& table = tables_.at(schema.id);
  if (!table.overlay) return;
  // Where rows share a record key, a late repair of one could undo a streamed change of another.
  const bool shares_key = table.formatter->plan().shares_keys();
  Change shown = change;
  shown.schema = &schema;
  const bool fits = Fits(schema, change);
  if (fits) {
    const std::optional<Change> narrowed = table.formatter->filter().Narrow(shown);
    if (!narrowed) return;
    shown = *narrowed;
  }
  const Change* formatted = fits && !shares_key ? table.formatter->Format(shown) : nullptr;
  later_bytes_ -= table.overlay->bytes();
  if (formatted != nullptr) {
    shown = *formatted;
    shown.schema = table.formatted.get();
  }
  if (formatted != nullptr && table.overlay->Add(shown) &&
      later_bytes_ + table.overlay->bytes() <= context_.limits.overlay_bytes) {
    later_bytes_ += table.overlay->bytes();
  } else {
    table.overlay.reset();  // That matters only if the table turns out to need repairs.
  }
}

void ResyncWindow::StartComparison() {
  const Position until = context_.writer.FlushAt(view_->end);
  const Subscription& subscription = context_.writer.subscription();
  for (const auto& [id, range] : ranges_) {
    Table& table = tables_[id];
    table.formatter = comparer_.new_formatter(subscription, view_->tables.at(id));
    TableSchema formatted = *table.formatter->plan().schema;
    formatted.key = table.formatter->plan().identity;
    table.formatted = std::make_shared<const TableSchema>(std::move(formatted));
    table.overlay.emplace(table.formatted);
    (*rows_read_)[id] = 0;
  }
  auto sealed = std::make_shared<std::map<TableId, Overlay>>(std::exchange(overlays_, {}));
  comparing_ =
      reader_.Run([until, former = of_former_tables_, schemas = view_->tables, subscription, sealed,
                   &comparer = comparer_, read = rows_read_,
                   stop = stop_.get_token()](Session& session) -> std::unique_ptr<Repairs> {
        const auto finder = comparer.new_finder(subscription, stop);
        for (auto& [id, overlay] : *sealed) {
          const auto go_on = [&, &count = read->at(id)](std::uint64_t rows) {
            count = rows;
            return !stop.stop_requested() && (former || session.CanRead());
          };
          if (!go_on(0)) return nullptr;
          OverlaidScan scan(
              overlay, former ? std::make_unique<NoRows>() : session.view->ScanWithOrigins(id));
          if (!finder->AddTable(schemas.at(id), scan, go_on)) return nullptr;
        }
        sealed->clear();
        session.CloseView();
        return std::make_unique<Repairs>(finder->Compare(until));
      });
}

// A chunk is of one table, so that its dead letters can be counted against it.
void ResyncWindow::SendRepairs(Instant now) {
  const TableId id = next_->schema->id;
  Table& table = tables_.at(id);
  Chunk chunk{id, std::make_unique<Transaction>(context_.spool), Origin::kRepair};
  const Overlay::Take add = [&](const Change& repair) {
    chunk.rows->Add(view_->tables.at(id), repair);
  };
  for (std::size_t left = context_.limiter.ChunkRows(context_.limits.chunk_rows), bytes = 0;
       left > 0 && bytes < kChunkBytes && next_ != nullptr && next_->schema->id == id; --left) {
    if (ranges_.contains(id) &&
        !(table.overlay &&
          table.overlay->Rebase(*next_, add, table.formatter->updates_by_column()))) {
      Fail(id);
    }
    bytes += BytesOf(*next_);
    next_ = cursor_->Next();
  }
  if (!ranges_.contains(id) || chunk.rows->size() == 0) return;
  chunk.rest = context_.writer.snapshots().at(id);
  if (of_former_tables_) chunk.rest->rows += chunk.rows->size();
  table.sent += chunk.rows->size();
  table.dead_letters += context_.writer.Write(view_->end, {&chunk, 1});
  context_.limiter.Charge(chunk.rows->size(), now);
}

Chunk ResyncWindow::EndOf(TableId id) const {
  const Repairs::Table& found = repairs_->tables.at(id);
  Chunk end{.table = id, .origin = Origin::kRepair};
  if (!found.refill) {
    end.obstacle = ObstacleOf(found, tables_.at(id).dead_letters);
    return end;
  }
  end.rows = std::make_unique<Transaction>(context_.spool);
  end.rows->Add(view_->tables.at(id), {.operation = Operation::kTruncate});
  end.rest = {.optional = context_.writer.snapshots().at(id).optional};
  return end;
}

void ResyncWindow::Finish() {
  std::vector<Chunk> ends;
  std::map<TableId, Repair> purposes;
  for (const auto& [id, range] : std::exchange(ranges_, {})) {
    ends.push_back(EndOf(id));
    purposes[id] = context_.writer.snapshots().at(id).repair.value();
  }
  context_.writer.Write(view_->end, ends);
  context_.writer.FlushAt(view_->end);  // What the log says next must be true of the topics.
  for (const Chunk& end : ends) {
    const TableSchema& schema = *view_->tables.at(end.table);
    const Repairs::Table& found = repairs_->tables.at(end.table);
    const Table& table = tables_.at(end.table);
    const std::uint64_t sent = table.sent - table.dead_letters;
    context_.writer.NoteResync(
        LogOutcome(schema.name, purposes.at(end.table), found, sent, end.obstacle), sent);
    context_.failures.erase(end.table);
    context_.meter.Note(schema, found.rows);
    context_.meter.Finish(schema);
  }
}

}  // namespace vastcdc::snapshot
