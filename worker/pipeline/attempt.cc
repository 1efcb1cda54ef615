#include "worker/pipeline/attempt.h"

#include <unistd.h>

#include "common/base/log.h"
#include "worker/format/canal_format.h"
#include "worker/model/causes.h"
#include "worker/pipeline/causes.h"
#include "worker/pipeline/control.h"
#include "worker/pipeline/delivery.h"
#include "worker/pipeline/resume.h"
#include "worker/pipeline/takeover.h"
#include "worker/sink/at_least_once.h"
#include "worker/sink/exactly_once.h"
#include "worker/sink/stdout_sink.h"
#include "worker/source/postgres/postgres_source.h"

namespace vastcdc {
namespace {

constexpr Duration kIdleWait = 100ms;
constexpr Duration kBusyWait = 5ms;
constexpr Duration kCatchUpInterval = 100ms;
constexpr Duration kSalvageWait = 5s;
// With nothing to read for this long, what stalled the last attempt is taken to be gone.
constexpr Duration kCalmPeriod = 2s;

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
      control_.reset();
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
    format_ = MakeCanalFormat(pipeline_.time_zone);
    for (const SecretRef& ref : SecretRefs(pipeline_)) context_.secrets(ref);

    source_ = postgres::OpenSource(
        pipeline_, db::Database::Open(pipeline_.source, context_.secrets, context_.login_gate,
                                      interrupt_.get_token()));
    const ServedTables tables = Provision(context_, *source_);
    sink_ = OpenSink(Router(pipeline_).TopicsOf(tables.names));
    StartStream();
    Checkpoint checkpoint = TakeOver(context_, *source_, *sink_, stream_->start(), tables);

    progress_ = *checkpoint.progress;
    replay_.emplace(progress_, stream_->start());
    delivery_.emplace(pipeline_, *format_, *sink_, context_.board, [this] { CheckWait(); });
    if (context_.options.exit_when_caught_up) goal_ = source_->ReachableEnd();
    context_.board.SetOldestUndelivered(std::nullopt);
    if (context_.board.Read().state == StatusBoard::State::kStalled) {
      on_probation_until_ = Now() + kCalmPeriod;
    } else {
      context_.board.SetState(StatusBoard::State::kStreaming);
    }
    log::Info("streaming from {}", progress_.position.ToString());
    control_.emplace(context_, *source_, *stream_, std::move(checkpoint), interrupt_);
  }

  std::unique_ptr<Sink> OpenSink(const std::set<std::string>& topics) {
    if (context_.options.to_stdout) return MakeStdoutSink(STDOUT_FILENO);
    const SinkHooks hooks{.check = [this] { CheckWait(); },
                          .on_trouble =
                              [this](const std::optional<Error>& error) {
                                context_.board.SetTrouble(StatusBoard::Part::kSink, error);
                              }};
    return pipeline_.kafka.exactly_once
               ? kafka::OpenExactlyOnce(pipeline_, context_.secrets, hooks, topics)
               : kafka::OpenAtLeastOnce(pipeline_.kafka, context_.secrets, hooks, topics);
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

  void CheckWait() const {
    if (control_) control_->ThrowIfFenced();
    if (interrupt_.stop_requested() || (salvage_until_ && Now() > *salvage_until_)) {
      throw Error(kInterrupted, "the wait for Kafka was given up");
    }
  }

  [[nodiscard]] bool CaughtUp() const {
    return goal_ && replay_->over() && progress_.position >= *goal_;
  }

  void Step() {
    control_->ThrowIfFailed();
    const std::optional<SourceEvent> event = stream_->Next(sink_->busy() ? kBusyWait : kIdleWait);
    const bool is_new = event && replay_->IsNew(*event);
    const bool has_changes = is_new && event->commit && event->transaction->size() > 0;
    if (has_changes) {
      if (!undelivered_) context_.board.SetOldestUndelivered(event->commit->time);
      undelivered_ = event->position;
      delivery_->Prepare(*event->transaction, *event->commit, progress_.generation);
    }

    sink_is_sound_ = false;
    if (has_changes) delivery_->Send(*event->transaction);
    if (is_new) progress_.position = event->position;
    if (is_new && event->commit) progress_.last_commit = event->commit;
    if (event && replay_->over()) sink_->Boundary(progress_);
    const bool idle = !stream_->HasInput();
    OnDurable(sink_->Poll(idle));
    sink_is_sound_ = true;

    if (on_probation_until_ && (has_changes || (idle && Now() > *on_probation_until_))) {
      on_probation_until_.reset();
      context_.board.SetState(StatusBoard::State::kStreaming);
    }
  }

  void OnDurable(const std::optional<Progress>& durable) {
    if (!durable) return;
    control_->Offer(*durable);
    if (undelivered_ && durable->position >= *undelivered_) {
      undelivered_.reset();
      context_.board.SetOldestUndelivered(std::nullopt);
    } else if (undelivered_ && durable->last_commit && durable->last_commit != delivered_commit_) {
      // The next commit is no older than this one.
      context_.board.SetOldestUndelivered(durable->last_commit->time);
    }
    delivered_commit_ = durable->last_commit;
  }

  void Flush() {
    sink_is_sound_ = false;
    OnDurable(sink_->Flush());
    sink_is_sound_ = true;
  }

  void Drain() {
    Flush();
    if (const std::optional<Lsn> stored = control_->Save()) stream_->AwaitConfirmation(*stored);
    log::Info("stopped at {}", progress_.position.ToString());
  }

  // Stores as much as it can, so that less is sent again. True if that was all that was written.
  bool Salvage() {
    if (control_->fenced()) return false;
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
    const bool flushed = sink_is_sound_ && succeeds([&] { Flush(); });
    return succeeds([&] { control_->Save(); }) && flushed;
  }

  WorkerContext& context_;
  const Pipeline& pipeline_;
  std::stop_source interrupt_;

  Progress progress_;  // Of what has been written to the sink.
  std::optional<Replay> replay_;
  std::optional<Lsn> goal_;
  bool sink_is_sound_ = true;
  std::optional<Instant> salvage_until_;
  std::optional<Instant> on_probation_until_;
  std::optional<Lsn> undelivered_;  // The last transaction written, until it is durable.
  std::optional<Commit> delivered_commit_;

  // The sink goes before the stream: nothing may be sent once the slot is free for another worker.
  std::unique_ptr<Format> format_;
  std::unique_ptr<Source> source_;
  std::unique_ptr<ChangeStream> stream_;
  std::unique_ptr<Sink> sink_;
  std::optional<Delivery> delivery_;
  std::optional<Control> control_;
};

}  // namespace

void RunAttempt(WorkerContext& context) { Attempt(context).Run(); }

}  // namespace vastcdc
