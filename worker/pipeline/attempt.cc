#include "worker/pipeline/attempt.h"

#include <unistd.h>

#include <algorithm>

#include "common/base/log.h"
#include "common/base/watchdog.h"
#include "common/spec/names.h"
#include "worker/model/causes.h"
#include "worker/pipeline/causes.h"
#include "worker/pipeline/copier.h"
#include "worker/pipeline/formats.h"
#include "worker/pipeline/resume.h"
#include "worker/pipeline/takeover.h"
#include "worker/sink/kafka/at_least_once.h"
#include "worker/sink/kafka/exactly_once.h"
#include "worker/sink/kafka/topic_reader.h"
#include "worker/sink/stdout/stdout_sink.h"
#include "worker/source/postgres/postgres_source.h"
#include "worker/subscription/rule_guard.h"
#include "worker/verify/deferred_keys.h"

namespace vastcdc {
namespace {

constexpr Duration kIdleWait = 100ms;
constexpr Duration kBusyWait = 5ms;
constexpr Duration kCatchUpInterval = 100ms;
constexpr Duration kSalvageWait = 5s;
// With nothing to read for this long, what stalled the last attempt is taken to be gone.
constexpr Duration kCalmPeriod = 2s;

std::set<TableId> TablesMissingChanges(const CapturedTables& captured) {
  std::set<TableId> ids;
  for (const auto& [id, table] : captured.tables) {
    if (table.misses_changes) ids.insert(id);
  }
  return ids;
}

// openGauss can leave out a newly published table until the next stream, whose replay then differs.
bool MayHaveMissedTable(const Progress& progress, const CapturedTables& captured) {
  return captured.safe_restarts &&
         std::ranges::any_of(progress.copies->owed,
                             [](const auto& entry) { return !entry.second.begun; });
}

class Attempt {
 public:
  explicit Attempt(WorkerContext& context) : context_(context), pipeline_(context.pipeline) {}

  void Run() {
    SetUp();
    try {
      while (!context_.shutdown.stop_requested() && !CaughtUp()) Step();
      Drain();
    } catch (const Error& error) {
      const bool salvaged = Salvage();
      copier_.reset();
      dispatcher_.reset();
      committer_.reset();
      NoteIfGap(context_, error);
      if (context_.shutdown.stop_requested() && !salvaged && error.cause() != kReconnecting) {
        throw Error(kDrainFailed, "stopping with no last checkpoint, after {}", error.what());
      }
      throw;
    }
  }

 private:
  void SetUp() {
    // Later, a shutdown needs the connections in order to drain.
    const std::stop_callback on_shutdown(context_.shutdown, [&] { interrupt_.request_stop(); });
    // What is wrong with the manifest is found before anything is made.
    format_ = MakeFormat(pipeline_);
    subscription_.emplace(pipeline_, context_.secrets);
    for (const SecretRef& ref : SecretRefs(pipeline_)) context_.secrets(ref);

    source_ = postgres::OpenSource(
        pipeline_, db::Database::Open(pipeline_.source, context_.secrets, context_.login_gate,
                                      interrupt_.get_token()));
    CapturedTables tables = Provision(context_, *source_);
    const std::optional<Progress> stored = context_.store.Load().progress;
    GuardHiddenValues(pipeline_.tables.rules, tables, stored ? stored->copies : SharedPlan());
    sink_ = OpenSink(tables);
    StartStream();
    source_->CheckStart(tables);
    Checkpoint checkpoint = TakeOver(context_, *source_, *sink_, stream_->start(), tables,
                                     [this](const TableName& table) { return HasRecords(table); });
    topics_.reset();

    Progress progress = *checkpoint.progress;
    const std::set<TableId> missed = TablesMissingChanges(tables);
    if (!missed.empty() || MayHaveMissedTable(progress, tables)) progress.last_commit.reset();
    replay_.emplace(progress, stream_->start());
    if (context_.options.exit_when_caught_up) goal_ = source_->ReachableEnd();
    delivery_.emplace(pipeline_, *subscription_, *format_, *sink_, context_.tracker, hooks_.check);
    delivery_->ExpectFlaws(missed);
    committer_.emplace(context_, *source_, *stream_, std::move(checkpoint), tables, interrupt_);
    dispatcher_.emplace(progress, *delivery_, *sink_, *committer_, context_.tracker,
                        !missed.empty());
    copier_.emplace(RoundParts{context_, *stream_, *dispatcher_, *subscription_, *format_, hooks_},
                    *committer_, source_->OpenReader());
    // With the first cut made, whoever waits for this start sees each later change by itself.
    if (replay_->over()) copier_->Step();
    if (context_.tracker.Read().state == StatusTracker::State::kStalled) {
      on_probation_until_ = Now() + kCalmPeriod;
    } else {
      context_.tracker.SetState(StatusTracker::State::kStreaming);
    }
    log::Info("streaming from {}", progress.position.ToString());
  }

  std::unique_ptr<Sink> OpenSink(const CapturedTables& captured) {
    if (context_.options.to_stdout) return MakeStdoutSink(STDOUT_FILENO);
    std::set<std::string> topics = SideTopics(pipeline_, *format_);
    for (const auto& [id, table] : captured.tables) topics.insert(TopicFor(pipeline_, table.name));
    return pipeline_.kafka.exactly_once
               ? kafka::OpenExactlyOnce(pipeline_, context_.secrets, hooks_, topics)
               : kafka::OpenAtLeastOnce(pipeline_.kafka, context_.secrets, hooks_, topics);
  }

  bool HasRecords(const TableName& table) {
    if (context_.options.to_stdout) return false;
    if (!topics_) topics_.emplace(pipeline_.kafka, context_.secrets, hooks_);
    return std::ranges::any_of(topics_->ExtentOf(TopicFor(pipeline_, table)),
                               [](const auto& partition) { return partition.second.high > 0; });
  }

  void StartStream() {
    const Duration interval =
        context_.options.exit_when_caught_up ? kCatchUpInterval : pipeline_.checkpoint_interval;
    try {
      stream_ = source_->Start({.position_interval = interval, .patience = context_.patience});
    } catch (const Error& error) {
      NoteIfGap(context_, error);
      throw;
    }
  }

  void CheckWait() {
    Watchdog::Reset();
    if (committer_) committer_->ThrowIfFenced();
    if (interrupt_.stop_requested() || (salvage_until_ && Now() > *salvage_until_)) {
      throw Error(kInterrupted, "the wait for Kafka was given up");
    }
    if (copier_) copier_->YieldLocks();
  }

  [[nodiscard]] bool CaughtUp() const {
    return goal_ && replay_->over() && dispatcher_->progress().position >= *goal_ &&
           copier_->settled();
  }

  void Step() {
    Watchdog::Reset();
    committer_->ThrowIfFailed();
    const bool busy = sink_->busy() || copier_->busy();
    std::optional<SourceEvent> event = stream_->Next(busy ? kBusyWait : kIdleWait);
    const bool is_new = event && replay_->IsNew(*event);
    if (is_new) {
      if (event->commit) event->transaction = &deferred_keys_.Resolve(*event->transaction);
      copier_->BeforeEvent(*event);
      dispatcher_->Deliver(*event);
      copier_->AfterEvent(*event);
    }
    if (replay_->over()) {
      if (event) dispatcher_->Mark();
      copier_->Step();
    }
    const bool idle = !stream_->HasInput();
    dispatcher_->Poll(idle);

    if (!on_probation_until_) return;
    if (context_.tracker.rows() > rows_at_start_ ||
        (idle && copier_->settled() && Now() > *on_probation_until_)) {
      on_probation_until_.reset();
      context_.tracker.SetState(StatusTracker::State::kStreaming);
    }
  }

  void Drain() {
    copier_->CloseView();
    if (committer_->tables()->safe_restarts) PollOnceMore();
    if (const std::optional<Lsn> stored = dispatcher_->Store()) stream_->AwaitConfirmation(*stored);
    log::Info("stopped at {}", dispatcher_->progress().position.ToString());
  }

  // The slot is told no more than the last poll of the catalog allows.
  void PollOnceMore() {
    try {
      committer_->SyncTables();
    } catch (const Error& error) {
      log::Debug("while draining: {}", error.what());
    }
  }

  // Stores as much as it can, so that less is sent again. True if that was all that was written.
  bool Salvage() {
    copier_->CloseView();
    if (committer_->fenced()) return false;
    salvage_until_ = Now() + kSalvageWait;
    const auto succeeds = [](const auto& step) {
      try {
        step();
        return true;
      } catch (const Error& error) {
        log::Debug("while ending the attempt: {}", error.what());
        return false;
      }
    };
    const bool flushed = dispatcher_->sound() && succeeds([&] { dispatcher_->Flush(); });
    return succeeds([&] { committer_->Save(); }) && flushed;
  }

  WorkerContext& context_;
  const Pipeline& pipeline_;
  const SinkHooks hooks_{
      .check = [this] { CheckWait(); },
      .on_trouble = std::bind_front(&StatusTracker::SetTrouble, &context_.tracker,
                                    StatusTracker::Part::kSink)};
  std::stop_source interrupt_;
  verify::DeferredKeys deferred_keys_{
      {.file_bytes = pipeline_.spill_limit, .folder = TempDirectory()}, hooks_.check};

  std::optional<Replay> replay_;
  std::optional<Lsn> goal_;
  std::optional<Instant> salvage_until_;
  std::optional<Instant> on_probation_until_;
  const std::uint64_t rows_at_start_ = context_.tracker.rows();

  // The sink goes before the stream: nothing may be sent once the slot is free for another worker.
  std::unique_ptr<Format> format_;
  std::optional<Subscription> subscription_;
  std::unique_ptr<Source> source_;
  std::unique_ptr<ChangeStream> stream_;
  std::unique_ptr<Sink> sink_;
  std::optional<kafka::TopicReader> topics_;
  std::optional<EncodingSink> delivery_;
  std::optional<Committer> committer_;
  std::optional<Dispatcher> dispatcher_;
  std::optional<Copier> copier_;
};

}  // namespace

void RunAttempt(WorkerContext& context) { Attempt(context).Run(); }

}  // namespace vastcdc
