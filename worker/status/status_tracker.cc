#include "worker/status/status_tracker.h"

#include <algorithm>
#include <bit>

#include "common/base/log.h"

namespace vastcdc {

Incident IncidentOf(const Error& error, WallTime time) {
  return {std::string(error.cause().reason), std::string(error.message()), time};
}

void StatusTracker::SetState(State state) {
  const std::scoped_lock lock(mutex_);
  report_.state = state;
  Announce();
}

void StatusTracker::Fail(const Error& error) {
  const std::scoped_lock lock(mutex_);
  report_.state = error.retryable() ? State::kRetrying : State::kStalled;
  troubled_.clear();
  Count(error);
  for (SubscriptionReport& one : report_.subscriptions) {
    if (one.name != error.subscription()) continue;
    one.state = SubscriptionReport::State::kStalled;
    one.error = report_.last_error;
  }
  Announce();
}

void StatusTracker::SetTrouble(Part part, const std::optional<Error>& error) {
  const std::scoped_lock lock(mutex_);
  if (error) {
    Count(*error);
    if (!troubled_.insert(part).second) return;
    log::Warn("{}", error->what());
  } else {
    if (troubled_.erase(part) == 0) return;
    if (part == Part::kSink) log::Info("Kafka works again");
    if (part == Part::kCheckpoint) log::Info("the checkpoint works again");
  }
  Announce();
}

void StatusTracker::NoteError(const Error& error) {
  log::Write(log::Level::kError, error.what());
  const std::scoped_lock lock(mutex_);
  Count(error);
  Announce();
}

void StatusTracker::NoteGap(const Incident& gap) {
  const std::scoped_lock lock(mutex_);
  // Each attempt finds it anew, and it is still one gap.
  if (report_.last_gap && report_.last_gap->message == gap.message) return;
  report_.last_gap = gap;
  ++report_.gaps;
  Announce();
}

void StatusTracker::NoteSwitch() {
  const std::scoped_lock lock(mutex_);
  report_.position.reset();
  report_.retained_wal_bytes.reset();
  report_.retention_left_seconds.reset();
  report_.divergence.reset();
  log_end_.reset();
  delivered_ = 0;
}

void StatusTracker::NoteReload(std::string revision) {
  const std::scoped_lock lock(mutex_);
  report_.revision = std::move(revision);
  report_.state = State::kStarting;
  report_.snapshot.reset();
  report_.divergence.reset();
  report_.subscriptions.clear();
  troubled_.clear();
  Announce();
}

void StatusTracker::NoteRepairedGap(const Error& gap) {
  log::Warn("{}", gap.what());
  NoteGap(IncidentOf(gap, WallNow()));
}

void StatusTracker::NoteColumnChanges(const std::vector<std::string>& changes) {
  constexpr std::size_t kMostReported = 5;
  if (changes.empty()) return;
  for (const std::string& change : changes) log::Info("ColumnsChanged: {}", change);
  const std::size_t shown = std::min(changes.size(), kMostReported);
  std::string message = Join(std::span(changes).first(shown), " ");
  if (changes.size() > shown)
    message += fmt::format(" The log has {} more.", changes.size() - shown);
  const std::scoped_lock lock(mutex_);
  report_.last_column_change = {"ColumnsChanged", std::move(message), WallNow()};
  Announce();
}

void StatusTracker::CountSchemaChanges(std::size_t count) {
  const std::scoped_lock lock(mutex_);
  report_.schema_changes += count;
}

void StatusTracker::NoteResync(const Incident& outcome, std::uint64_t changes) {
  const std::scoped_lock lock(mutex_);
  ++report_.resyncs;
  report_.repaired_rows += changes;
  // Tables finish in groups, and good news must not hide a warning before it has been reported.
  const auto& last = report_.last_repair;
  if (outcome.reason == kTableRepaired && last && last->reason != kTableRepaired &&
      outcome.time - last->time < kReportInterval) {
    return;
  }
  report_.last_repair = outcome;
  Announce();
}

void StatusTracker::SetDivergence(DivergenceReport divergence) {
  const std::scoped_lock lock(mutex_);
  if (report_.divergence == divergence) return;
  const std::vector<DivergedTable> known = report_.divergence.value_or(DivergenceReport()).first;
  for (const DivergedTable& one : divergence.first) {
    if (one.reason != DivergedTable::Reason::kNotRepaired) continue;
    if (std::ranges::find(known, one) != known.end()) continue;
    log::Warn("NotRepaired: {} differs from its topic{}. {}", one.table,
              one.subscription.empty() ? "" : " in the subscription " + one.subscription,
              one.message);
  }
  report_.divergence = std::move(divergence);
  Announce();
}

void StatusTracker::SetSubscriptions(std::vector<SubscriptionReport> subscriptions) {
  const auto standing = [](const SubscriptionReport& one) { return std::tie(one.name, one.state); };
  const std::scoped_lock lock(mutex_);
  if (!std::ranges::equal(report_.subscriptions, subscriptions, {}, standing, standing)) Announce();
  report_.subscriptions = std::move(subscriptions);
}

SentCounts& StatusTracker::CountsOf(const std::string& subscription) {
  const std::scoped_lock lock(mutex_);
  return sent_by_subscription_[subscription];
}

void StatusTracker::NoteStored(const Checkpoint& checkpoint) {
  const std::scoped_lock lock(mutex_);
  const Incident* gap = checkpoint.gap ? &checkpoint.gap->incident : nullptr;
  if (gap != nullptr && (!report_.last_gap || report_.last_gap->time < gap->time)) {
    const bool known = report_.last_gap && report_.last_gap->message == gap->message;
    if (!known && gap->time >= started_at_) ++report_.gaps;
    report_.last_gap = *gap;
    Announce();
  }
  if (!checkpoint.progress) return;
  report_.position = checkpoint.progress->offset;
  if (report_.request_id != checkpoint.progress->request_id) {
    report_.request_id = checkpoint.progress->request_id;
    Announce();
  }
}

void StatusTracker::NoteSaved(const Checkpoint& checkpoint) {
  NoteStored(checkpoint);
  const std::scoped_lock lock(mutex_);
  report_.saved_at = Now();
}

void StatusTracker::SetTableWarnings(const std::vector<std::string>& warnings) {
  ReplaceWarnings(report_.table_warnings, warnings, "TableLeftOut: ");
}

void StatusTracker::SetCopyWarnings(const std::vector<std::string>& warnings) {
  ReplaceWarnings(copy_warnings_, warnings, "");
}

void StatusTracker::ReplaceWarnings(std::vector<std::string>& shown,
                                    const std::vector<std::string>& warnings,
                                    std::string_view prefix) {
  const std::scoped_lock lock(mutex_);
  if (warnings == shown) return;
  const std::set<std::string> known(shown.begin(), shown.end());
  for (const std::string& warning : warnings) {
    if (!known.contains(warning)) log::Warn("{}{}", prefix, warning);
  }
  shown = warnings;
  Announce();
}

void StatusTracker::SetCopyReport(const std::optional<CopyReport>& copy) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(report_.snapshot, copy).has_value() != copy.has_value()) Announce();
}

void StatusTracker::SetLogEnd(const Offset& end) {
  const std::scoped_lock lock(mutex_);
  if (!std::exchange(log_end_, end)) Announce();
}

void StatusTracker::ForgetLag() {
  const std::scoped_lock lock(mutex_);
  log_end_.reset();
  delivered_ = 0;
}

void StatusTracker::SetRetainedWal(std::uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  report_.retained_wal_bytes = bytes;
}

void StatusTracker::SetRetentionLeft(std::optional<std::chrono::seconds> left) {
  const std::scoped_lock lock(mutex_);
  report_.retention_left_seconds =
      left ? std::optional<std::uint64_t>(left->count()) : std::nullopt;
}

void StatusTracker::CountReconnect() {
  const std::scoped_lock lock(mutex_);
  ++report_.reconnects;
}

void StatusTracker::CountDeadLetter(const Error& why) {
  const std::scoped_lock lock(mutex_);
  ++report_.dead_letters;
  const std::uint64_t count = ++report_.failures[std::string(why.cause().reason)];
  // A bad table can have millions.
  if (std::has_single_bit(count)) log::Warn("dead letter {} of its kind: {}", count, why.what());
}

WorkerReport StatusTracker::Read() const {
  const std::scoped_lock lock(mutex_);
  WorkerReport report = report_;
  if (report.state != State::kStalled && !troubled_.empty()) report.state = State::kRetrying;
  report.table_warnings.insert(report.table_warnings.begin(), copy_warnings_.begin(),
                               copy_warnings_.end());
  report.rows = sent_.rows.value();
  report.bytes = sent_.bytes.value();
  for (SubscriptionReport& one : report.subscriptions) {
    const auto sent = sent_by_subscription_.find(one.name);
    if (sent == sent_by_subscription_.end()) continue;
    one.rows = sent->second.rows.value();
    one.bytes = sent->second.bytes.value();
    one.dead_letters = sent->second.dead_letters.value();
  }
  report.transactions = transactions_;
  if (log_end_ && report.position) {
    report.lag_bytes =
        log_end_->BytesSince({std::max(report.position->sequence, delivered_.load())});
  }
  if (report_.state == State::kStreaming) {
    const WallTime now = WallNow();
    const auto age = now - std::min(now, oldest_undelivered_.load());
    report.lag_seconds = std::chrono::duration_cast<std::chrono::seconds>(age).count();
  }
  return report;
}

void StatusTracker::AwaitUpdate(Duration limit, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  announced_.wait_for(lock, stop, limit, [&] { return has_update_; });
  has_update_ = false;
}

void StatusTracker::Count(const Error& error) {
  ++report_.failures[std::string(error.cause().reason)];
  report_.last_error = IncidentOf(error, WallNow());
}

void StatusTracker::Announce() {
  has_update_ = true;
  announced_.notify_all();
}

}  // namespace vastcdc
