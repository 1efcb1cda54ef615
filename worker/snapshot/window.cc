#include "worker/snapshot/window.h"

#include <algorithm>
#include <limits>

#include "common/base/log.h"

namespace vastcdc::snapshot {
namespace {

// A commit becomes visible after a synchronous standby's round trip, if there is one.
constexpr Duration kVisibilityTimeout = 5s;
constexpr Duration kAskPeriod = 20ms;
constexpr int kFailuresBeforeHold = 2;

std::optional<Window::View> OpenView(Session& session, VisibilityWait& wait) {
  if (!wait.IsOver(*session.source)) return std::nullopt;
  const ReadView& view = *(session.view = session.source->OpenView(wait.tables));
  return Window::View{view.tables(), view.refused(), view.end(), view.visibility(),
                      view.unsure_until()};
}

}  // namespace

Window::Window(WindowContext& context, Reader& reader, const std::vector<Task>& tasks, Instant now)
    : context_(context),
      reader_(reader),
      began_at_(now),
      journal_({.file_bytes = std::numeric_limits<std::uint64_t>::max(),
                .folder = context.spool.folder}) {
  std::set<TableId> tables;
  for (const Task& task : tasks) {
    ranges_[task.table] = task.range;
    tables.insert(task.table);
  }
  wait_ = std::make_shared<VisibilityWait>(context.barrier.WaitFor(std::move(tables)));
}

Window::~Window() {
  reader_.Run([](Session& session) { session.CloseView(); });
}

void Window::Observe(const Batch& batch) {
  const auto is_ours = [&](const auto& schema) { return ranges_.contains(schema->id); };
  const auto& schemas = batch.changes->schemas();
  if (std::ranges::none_of(schemas, is_ours)) return;
  if (view_ && view_->visibility && view_->visibility(batch.info->commit_id)) return;
  for (Transaction::Cursor cursor(*batch.changes); const Change* change = cursor.Next();) {
    if (!is_ours(change->schema)) continue;
    if (view_) {
      KeepUnseen(*change, batch.info->commit_id);
      continue;
    }
    journal_.Add(schemas[cursor.schema_index()], *change);
    commit_ids_.push_back(batch.info->commit_id);
    bytes_ += BytesOf(*change);
    if (bytes_ > context_.limits.overlay_bytes) Fail(change->schema->id);
  }
}

const Window::View* Window::TryToOpen(Instant now) {
  if (view_) return nullptr;
  if (!opening_.valid() && now >= ask_at_) {
    opening_ = reader_.Run([wait = wait_](Session& session) { return OpenView(session, *wait); });
  }
  std::optional<std::optional<View>> result = TakeIfReady(opening_);
  if (!result) return nullptr;
  view_ = *std::move(result);
  if (!view_) {
    ask_at_ = now + kAskPeriod;
    if (now - began_at_ < kVisibilityTimeout) return nullptr;
    // The next survey names the tables that are held up, and lets the others go on.
    context_.barrier.Reset();
    ranges_.clear();
    return nullptr;
  }
  context_.barrier.Forget(view_->visibility);
  std::erase_if(ranges_, [&](const auto& range) { return !view_->tables.contains(range.first); });
  for (const auto& [id, range] : ranges_) overlays_.emplace(id, view_->tables.at(id));
  bytes_ = 0;
  Transaction::Cursor cursor(journal_);
  for (const std::uint64_t commit_id : std::exchange(commit_ids_, {})) {
    const Change& change = *cursor.Next();
    const bool seen = view_->visibility && view_->visibility(commit_id);
    if (!seen && ranges_.contains(change.schema->id)) KeepUnseen(change, commit_id);
  }
  return &*view_;
}

const Window::View* Window::TakeReached(const Offset* upcoming) {
  if (!view_ || reached_) return nullptr;
  reached_ = context_.writer.progress().offset >= view_->end ||
             (upcoming != nullptr && *upcoming > view_->end);
  return reached_ ? &*view_ : nullptr;
}

bool Window::Advance(const Turn& turn) {
  if (!view_ || over()) return false;
  if (!reached_ && turn.now >= ask_at_) {
    context_.writer.RequestOffset();
    ask_at_ = turn.now + kAskPeriod;
  }
  return Work(turn, reached_);
}

void Window::Drop(TableId table) {
  ranges_.erase(table);
  if (const auto overlay = overlays_.extract(table)) bytes_ -= overlay.mapped().bytes();
}

bool Window::Holds(const Offset& upcoming) const {
  if (view_ && upcoming <= view_->end) return false;
  return std::ranges::any_of(context_.failures, [&](const auto& entry) {
    return entry.second >= kFailuresBeforeHold && ranges_.contains(entry.first);
  });
}

void Window::KeepUnseen(const Change& change, std::uint64_t commit_id) {
  // Only by key can a change be applied twice.
  const bool may_double = change.schema->key.empty() && commit_id <= view_->unsure_until;
  may_double ? Fail(change.schema->id) : Keep(change);
}

void Window::Keep(const Change& change) {
  Overlay& overlay = overlays_.at(change.schema->id);
  bytes_ -= overlay.bytes();
  const bool kept = overlay.Add(change);
  bytes_ += overlay.bytes();
  if (!kept || bytes_ > context_.limits.overlay_bytes) Fail(change.schema->id);
}

void Window::Fail(TableId table) {
  log::Info("a snapshot waits for its next view, since its table has just changed too much");
  ++context_.failures[table];
  Drop(table);
}

}  // namespace vastcdc::snapshot
