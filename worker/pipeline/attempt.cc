#include "worker/pipeline/attempt.h"

#include <algorithm>
#include <thread>

#include "common/base/log.h"
#include "worker/model/causes.h"
#include "worker/pipeline/causes.h"
#include "worker/pipeline/fencing.h"
#include "worker/pipeline/subscriber_reports.h"
#include "worker/sink/encoding_sink.h"

namespace vastcdc {
namespace {

constexpr Duration kHoldPause = 5ms;
constexpr Duration kCatchUpInterval = 100ms;
constexpr Duration kSalvageTimeout = 5s;
constexpr int kPollsPerTopicCheck = 3;
constexpr Duration kLongestStart = 10s;
// With nothing to read for this long, what stalled the last attempt is taken to be gone.
constexpr Duration kCalmPeriod = 2s;

bool Succeeds(const std::function<void()>& step) {
  try {
    step();
    return true;
  } catch (const Error& error) {
    log::Debug("while ending the attempt: {}", error.what());
    return false;
  }
}

}  // namespace

void Attempt::Run() {
  SetUp(Now());
  try {
    while (!context_.shutdown.stop_requested() && !CaughtUp()) {
      if (!Step(Now())) SleepFor(kHoldPause, context_.shutdown);
    }
    Drain();
  } catch (const Error& error) {
    EndAfter(error);
  }
}

void Attempt::SetUp(Instant now) {
  const Pipeline& pipeline = context_.pipeline;
  Connectors& connectors = context_.connectors;
  // Later, a shutdown needs the connections in order to drain.
  const OnStop on_shutdown(context_.shutdown, [this] { interrupt_.request_stop(); });
  // What is wrong with the manifest is found before anything is made.
  std::ignore = connectors.NewFormat(pipeline);
  std::ignore = Subscription(pipeline, context_.secrets);
  for (const SecretRef& ref : SecretRefs(pipeline)) context_.secrets(ref);

  source_ = connectors.OpenSource({interrupt_.get_token(), &context_.watchdog});
  CapturedTables captured = Provision(context_, *source_);
  const Checkpoint stored = context_.store.Load();
  had_drained_ = stored.drained;
  roster_ = StartSubscriptions(context_, captured, stored.progress,
                               context_.WaitsUntil(sink_interrupt_.get_token()), now);
  ReportStarting(context_);
  OpenSink();

  const bool catches_up = context_.options.exit_when_caught_up;
  try {
    stream_ = source_->Attach(
        {catches_up ? kCatchUpInterval : pipeline.checkpoint_interval, context_.timeout_factor},
        captured);
  } catch (const Error& error) {
    NoteIfGap(context_, error);
    throw;
  }
  // Its waits end with the attempt, and the sink reports the trouble that they have.
  topics_ = connectors.OpenSinkReader(pipeline, {interrupt_.get_token()});
  const Checkpoint checkpoint = TakeOver(context_, roster_, *source_, *sink_, *stream_, captured,
                                         topics_.get(), topic_watch_);
  check_period_ = kPollsPerTopicCheck * PollPeriod(pipeline, captured.tables.size());
  if (!had_drained_ && !sink_->atomic()) log_end_at_start_ = source_->Measure().end;
  if (catches_up) goal_ = source_->ReachableEnd();

  const snapshot::Comparer comparer{
      [this](const Subscription& of, std::stop_token stop) {
        // The stream goes on meanwhile, so a reader's stall is not the pipeline's.
        const auto warn = [](const std::optional<Error>& stall) {
          if (stall) log::Warn("a resync waits: {}", stall->what());
        };
        return context_.connectors.NewRepairFinder(of, *roster_.Find(of.name())->format,
                                                   {std::move(stop), nullptr, warn});
      },
      [this](const Subscription& of, std::shared_ptr<const TableSchema> schema) {
        return context_.connectors.NewRowFormatter(of, *roster_.Find(of.name())->format,
                                                   std::move(schema));
      }};
  committer_.emplace(context_, *source_, *stream_, checkpoint, std::move(captured), topic_watch_,
                     interrupt_, new_executor_);
  if (topics_) topic_checker_ = new_executor_([this](Instant at) { return CheckTopics(at); });
  suspension_watch_.emplace(context_, roster_, *committer_, new_executor_);
  dispatcher_.emplace(
      context_, *checkpoint.progress, roster_, *stream_, *sink_, *committer_,
      snapshot::Snapshotter::Parts{*source_, new_executor_, comparer, limits_, readers_});
  start_ = checkpoint.progress->offset;
  announce_by_ = dispatcher_->replayed() ? now + kLongestStart : now;
}

bool Attempt::Step(Instant now) {
  context_.watchdog.Reset();
  committer_->ThrowIfFailed();
  ThrowIfTopicLost();
  now_ = now;
  // One that keeps failing must not keep the others' resyncs from ending.
  if (suspension_watch_->one_can_start() && !dispatcher_->snapshots().in_long_read()) {
    throw Error(kReconnecting, "a suspended subscription can start again");
  }
  const bool went_on = dispatcher_->Step(now);
  if (announce_by_ || on_probation_until_) Announce(now);
  return went_on;
}

void Attempt::Drain() {
  dispatcher_->Flush();
  if (committer_->tables()->limits_acknowledgement) Succeeds([&] { committer_->PollTables(); });
  // An earlier worker that crashed may have come further than this one.
  const bool drained = had_drained_ || dispatcher_->progress().offset >= log_end_at_start_;
  if (committer_->Save(drained)) stream_->AwaitAcknowledgement();
  log::Info("stopped at {}", dispatcher_->progress().offset.token);
}

void Attempt::OpenSink() {
  const WaitContext wait = context_.WaitsUntil(sink_interrupt_.get_token());
  std::unique_ptr<RecordSink> records =
      context_.connectors.OpenRecordSink(roster_.TopicsInUse(), wait);
  records->Listen([this](const Acknowledged& run) {
    if (!topic_watch_.Note(run)) topic_lost_ = true;
  });
  auto sink =
      std::make_unique<EncodingSink>(std::move(records), roster_.claimed, context_.tracker, wait);
  for (const ActiveSubscription& one : roster_.active) {
    const Pipeline& pipeline = one.subscription.pipeline();
    sink->Add(pipeline, *one.format, context_.connectors.NewSchemaChangeEncoder(pipeline));
  }
  sink_ = std::move(sink);
}

Instant Attempt::CheckTopics(Instant now) {
  if (check_at_ && now >= *check_at_) {
    try {
      for (const std::string& topic :
           topic_watch_.Check(std::bind_front(&SinkReader::EndsOf, topics_.get()))) {
        log::Warn(
            "PartitionsAdded: the topic {} has more partitions, so later changes of a key can go "
            "to another partition than its earlier ones",
            topic);
      }
    } catch (const std::exception& error) {
      log::Debug("the topics could not be checked: {}", error.what());
    }
  }
  if (topic_watch_.lost()) {
    topic_lost_ = true;
    sink_interrupt_.request_stop();  // It may be waiting for that very topic.
  }
  if (!check_at_ || now >= *check_at_) check_at_ = now + check_period_;
  return *check_at_;
}

// The next attempt makes the topic again, and finds in the checkpoint that it needs a resync.
void Attempt::ThrowIfTopicLost() const {
  if (!topic_lost_) return;
  throw Error(kReconnecting, "the topic {} has lost records", topic_watch_.lost().value());
}

void Attempt::Announce(Instant now) {
  StatusTracker& tracker = context_.tracker;
  const SnapshotTurns& snapshots = dispatcher_->snapshots();
  if (announce_by_) {
    // With the first views open, whoever waits for this start sees each later change by itself.
    if (now < *announce_by_ && !snapshots.started()) return;
    announce_by_.reset();
    const bool stalled = tracker.Read().state == StatusTracker::State::kStalled;
    if (stalled) on_probation_until_ = now + kCalmPeriod;
    if (!stalled) tracker.SetState(StatusTracker::State::kStreaming);
    log::Info("streaming from {}", start_.token);
  } else if (tracker.rows() > rows_at_start_ ||
             (dispatcher_->idle() && snapshots.settled() && now > *on_probation_until_)) {
    on_probation_until_.reset();
    tracker.SetState(StatusTracker::State::kStreaming);
  }
}

bool Attempt::CaughtUp() const {
  return goal_ && dispatcher_->replayed() && dispatcher_->progress().offset >= *goal_ &&
         dispatcher_->settled();
}

void Attempt::EndAfter(const Error& error) {
  Error failure = error;
  bool salvaged = false;
  try {
    // Being fenced has interrupted whatever failed here.
    if (committer_->fenced()) committer_->ThrowIfFailed();
    salvaged = Salvage();
    ThrowIfTopicLost();
  } catch (const Error& cause) {
    failure = cause;
  }
  if (Suspend(failure))
    failure = Error(kReconnecting, "going on without the subscription {}", failure.subscription());
  dispatcher_.reset();
  suspension_watch_.reset();
  committer_.reset();
  topic_checker_.reset();
  NoteIfGap(context_, failure);
  if (context_.shutdown.stop_requested() && !salvaged && failure.cause() != kReconnecting) {
    throw Error(kDrainFailed, "stopping with no last checkpoint, after {}", failure.what());
  }
  throw Error(failure);
}

bool Attempt::Suspend(const Error& error) {
  const ActiveSubscription* failed = roster_.Find(std::string(error.subscription()));
  if (failed == nullptr || !MaySuspend(failed->subscription.pipeline(), dispatcher_->progress()))
    return false;
  context_.suspensions.Add(error, now_);
  return true;
}

// Stores as much as it can, so that less is sent again. True if that was all that was written.
bool Attempt::Salvage() {
  const std::jthread timer([this](const std::stop_token& done) {
    if (SleepFor(kSalvageTimeout, done)) sink_interrupt_.request_stop();
  });
  const bool flushed = Succeeds([&] { dispatcher_->Flush(); });
  return Succeeds([&] { committer_->Save(); }) && flushed;
}

}  // namespace vastcdc
