#include "worker/pipeline/committer.h"

#include <algorithm>

#include "common/base/log.h"
#include "common/db/causes.h"
#include "worker/checkpoint/causes.h"
#include "worker/pipeline/resume.h"

namespace vastcdc {
namespace {

constexpr Duration kShortestUpkeepPeriod = 1s;
constexpr Duration kLongestUpkeepPeriod = 10s;
constexpr Duration kMeasurePeriod = 1s;

}  // namespace

Committer::Committer(WorkerContext& context, Source& source, ChangeStream& stream,
                     Checkpoint checkpoint, CapturedTables tables, std::stop_source interrupt)
    : context_(context),
      source_(source),
      stream_(stream),
      interrupt_(std::move(interrupt)),
      on_abort_(context.abort, [this] { interrupt_.request_stop(); }),
      stored_(std::move(checkpoint)),
      tables_(std::make_shared<const CapturedTables>(std::move(tables))),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

Committer::~Committer() {
  thread_.request_stop();
  interrupt_.request_stop();
  thread_.join();
  context_.tracker.ForgetLag();
}

void Committer::Offer(const Progress& durable) {
  context_.tracker.NoteDelivered(durable.position);
  const std::scoped_lock lock(state_mutex_);
  offered_ = durable;
}

std::optional<Lsn> Committer::Save() {
  const std::scoped_lock store_lock(store_mutex_);
  std::unique_lock lock(state_mutex_);
  Checkpoint next = stored_;
  RememberTables(next, *tables_);
  std::optional<Lsn> position;
  if (offered_) {
    next.progress = offered_;
    position = ConfirmablePosition(next);
  }
  lock.unlock();
  // Even with nothing new: this is how a worker learns that it has been replaced.
  context_.store.Save(next);
  context_.tracker.NoteSaved(next);
  if (position) stream_.Confirm(*position);
  lock.lock();
  stored_ = std::move(next);
  return position;
}

std::shared_ptr<const CapturedTables> Committer::tables() const {
  const std::scoped_lock lock(state_mutex_);
  return tables_;
}

void Committer::SyncTables() {
  const std::scoped_lock source_lock(source_mutex_);
  std::unique_lock lock(state_mutex_);
  const Checkpoint stored = stored_;
  lock.unlock();
  auto tables = std::make_shared<const CapturedTables>(source_.SyncTables(stored));
  context_.tracker.SetTableWarnings(tables->warnings);
  context_.tracker.NoteColumnChanges(tables->column_changes);
  lock.lock();
  tables_ = std::move(tables);
}

void Committer::ThrowIfFailed() const {
  if (failed_) std::rethrow_exception(failure_);
}

void Committer::ThrowIfFenced() const {
  if (fenced_) ThrowIfFailed();
}

void Committer::Run(const std::stop_token& stop) {
  const Duration save_period = context_.pipeline.checkpoint_interval;
  const Duration upkeep_period =
      std::clamp(save_period, kShortestUpkeepPeriod, kLongestUpkeepPeriod);
  Instant save_at = Now() + save_period;
  Instant upkeep_at = Now() + upkeep_period;
  bool in_charge = true;
  try {
    MeasureLog();
    Instant measure_at = Now() + kMeasurePeriod;
    while (SleepFor(TimeUntil(std::min({save_at, upkeep_at, measure_at})), stop)) {
      const Instant now = Now();
      if (now >= save_at) {
        in_charge = TrySave();
        save_at = now + save_period;
      }
      if (now >= upkeep_at) {
        // A worker that may have been replaced must not apply what may be an old manifest.
        if (in_charge) LookAfterSource();
        upkeep_at = now + upkeep_period;
      }
      if (now >= measure_at) {
        MeasureLog();
        measure_at = now + kMeasurePeriod;
      }
    }
  } catch (const std::exception&) {
    failure_ = std::current_exception();
    failed_ = true;
  }
}

// Streaming goes on while the store is away, and the slot waits.
bool Committer::TrySave() {
  std::optional<Error> trouble;
  try {
    Save();
  } catch (const Error& error) {
    if (error.cause() == kCheckpointFenced) {
      fenced_ = true;
      throw;
    }
    trouble = error;
  }
  context_.tracker.SetTrouble(StatusTracker::Part::kCheckpoint, trouble);
  return !trouble;
}

void Committer::LookAfterSource() {
  try {
    SyncTables();
  } catch (const Error& error) {
    if (error.cause() != db::kDatabaseBusy) throw;
    log::Warn("new tables will be looked for later: {}", error.what());
  }
}

void Committer::MeasureLog() {
  const std::scoped_lock source_lock(source_mutex_);
  const LogUsage usage = source_.Measure();
  // WAL without a change for us is passed only when the source says where it is.
  if (std::exchange(log_end_, usage.end) != usage.end) stream_.RequestPosition();
  context_.tracker.SetLogEnd(usage.end);
  context_.tracker.SetRetainedWal(usage.retained_bytes);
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
