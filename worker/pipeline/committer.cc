#include "worker/pipeline/committer.h"

#include <algorithm>

#include "common/base/log.h"
#include "common/db/causes.h"
#include "worker/checkpoint/causes.h"

namespace vastcdc {
namespace {

constexpr Duration kShortestPollPeriod = 1s;
constexpr Duration kLongestPollPeriod = 10s;
// So that a poll takes the server about a hundredth of its period.
constexpr Duration kPollPeriodPerTable = 1ms;
constexpr Duration kMeasurePeriod = 1s;

}  // namespace

Duration PollPeriod(const Pipeline& pipeline, std::size_t tables) {
  const Duration by_size = kPollPeriodPerTable * static_cast<std::int64_t>(tables);
  return std::clamp(std::max(pipeline.checkpoint_interval, by_size), kShortestPollPeriod,
                    kLongestPollPeriod);
}

Committer::Committer(WorkerContext& context, Source& source, ChangeStream& stream,
                     Checkpoint checkpoint, CapturedTables tables, const TopicWatch& topics,
                     std::stop_source interrupt, const ExecutorFactory& new_executor)
    : context_(context),
      source_(source),
      stream_(stream),
      topics_(topics),
      interrupt_(std::move(interrupt)),
      stored_(std::move(checkpoint)),
      tables_(std::make_shared<const CapturedTables>(std::move(tables))),
      executor_(new_executor([this](Instant now) { return Tick(now); })) {}

Committer::~Committer() {
  interrupt_.request_stop();
  executor_.reset();
  context_.tracker.ForgetLag();
}

void Committer::Offer(const Progress& durable) {
  context_.tracker.NoteDelivered(durable.offset);
  const std::scoped_lock lock(state_mutex_);
  offered_ = durable;
}

bool Committer::Save(bool drained) {
  const std::scoped_lock store_lock(store_mutex_);
  std::unique_lock lock(state_mutex_);
  Checkpoint next = stored_;
  next.selection = tables_->selection;
  next.source_state = tables_->source_state;
  next.drained = stored_.drained || drained;
  const bool offered = offered_.has_value();
  if (offered) next.progress = offered_;
  lock.unlock();
  next.topic_ends = topics_.sums();
  // Even with nothing new: this is how a worker learns that it has been replaced.
  context_.store.Save(next);
  context_.tracker.NoteSaved(next);
  if (offered) stream_.Acknowledge(next);
  lock.lock();
  stored_ = std::move(next);
  return offered;
}

std::shared_ptr<const CapturedTables> Committer::tables() const {
  const std::scoped_lock lock(state_mutex_);
  return tables_;
}

std::optional<Progress> Committer::progress() const {
  const std::scoped_lock lock(state_mutex_);
  return stored_.progress;
}

void Committer::PollTables() {
  const std::scoped_lock source_lock(source_mutex_);
  std::unique_lock lock(state_mutex_);
  const Checkpoint stored = stored_;
  lock.unlock();
  auto tables = std::make_shared<const CapturedTables>(source_.PollTables(stored));
  context_.tracker.SetTableWarnings(tables->warnings);
  lock.lock();
  tables_ = std::move(tables);
}

void Committer::ThrowIfFailed() const {
  if (failed_ || fenced_) std::rethrow_exception(failure_);
}

Instant Committer::Tick(Instant now) {
  const Duration save_period = context_.pipeline.checkpoint_interval;
  const std::shared_ptr<const CapturedTables> last = tables();
  const Duration poll_period =
      PollPeriod(context_.pipeline, last->tables.size() + last->others.size());
  const auto is_due = [&](Instant& at, Duration period) {
    if (now < at) return false;
    at = now + period;
    return true;
  };
  if (!save_at_) {
    save_at_ = now + save_period;
    poll_at_ = now + poll_period;
  }
  try {
    if (is_due(*save_at_, save_period)) in_charge_ = TrySave();
    // A worker that may have been replaced must not apply what may be an old manifest.
    if (is_due(poll_at_, poll_period) && in_charge_) TryToPoll();
    if (is_due(measure_at_, kMeasurePeriod)) MeasureLog();
    return std::min({*save_at_, poll_at_, measure_at_});
  } catch (const std::exception& exception) {
    failure_ = std::current_exception();
    const auto* error = dynamic_cast<const Error*>(&exception);
    fenced_ = error != nullptr && error->cause() == kCheckpointFenced;
    failed_ = true;
    if (fenced_) interrupt_.request_stop();
    return Instant::max();
  }
}

// Streaming goes on while the store is away, and the source keeps its log.
bool Committer::TrySave() {
  std::optional<Error> trouble;
  try {
    Save();
  } catch (const Error& error) {
    if (error.cause() == kCheckpointFenced) throw;
    trouble = error;
  }
  context_.tracker.SetTrouble(StatusTracker::Part::kCheckpoint, trouble);
  return !trouble;
}

void Committer::TryToPoll() {
  try {
    PollTables();
  } catch (const Error& error) {
    if (error.cause() != db::kDatabaseBusy) throw;
    log::Warn("new tables will be looked for later: {}", error.what());
  }
}

void Committer::MeasureLog() {
  const std::scoped_lock source_lock(source_mutex_);
  const LogUsage usage = source_.Measure();
  // A log without a change for us is passed only when the source says where it is.
  if (std::exchange(log_end_, usage.end) != usage.end) stream_.RequestOffset();
  context_.tracker.SetLogEnd(usage.end);
  context_.tracker.SetRetainedWal(usage.retained_bytes);
  context_.tracker.SetRetentionLeft(usage.retention_left);
  if (!context_.pipeline.uid.empty()) return;  // The operator warns, and alone has the threshold.
  const SlotSpec& slot = context_.pipeline.source.slot;
  const bool over = usage.retained_bytes > slot.wal_warning;
  if (over && !over_wal_warning_) {
    log::Warn("WalWarning: the slot {} holds {} bytes of WAL, more than source.slot.walWarning",
              slot.name, usage.retained_bytes);
  }
  over_wal_warning_ = over;
}

}  // namespace vastcdc
