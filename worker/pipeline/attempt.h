#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "worker/pipeline/dispatcher.h"
#include "worker/pipeline/suspension_watch.h"

namespace vastcdc {

// One try at streaming, from connecting to the first failure. Nothing is repaired in place: the
// next attempt starts from what is stored, so a failure and a crash take the same path.
class Attempt {
 public:
  explicit Attempt(WorkerContext& context, ExecutorFactory new_executor = NewThreadExecutor,
                   snapshot::Limits limits = {})
      : context_(context), new_executor_(std::move(new_executor)), limits_(limits) {}

  // Returns after a shutdown, or once caught up if the options say so. Throws for anything else.
  void Run();

  // The parts of Run, for a caller that has its own clock.
  void SetUp(Instant now);
  bool Step(Instant now);  // As in Dispatcher.
  void Drain();
  [[noreturn]] void EndAfter(const Error& error);

 private:
  using OnStop = std::stop_callback<std::function<void()>>;

  void OpenSink();
  Instant CheckTopics(Instant now);
  void ThrowIfTopicLost() const;
  // True if the error sets its subscription aside.
  bool Suspend(const Error& error);
  void Announce(Instant now);
  [[nodiscard]] bool CaughtUp() const;
  bool Salvage();

  WorkerContext& context_;
  const ExecutorFactory new_executor_;
  const snapshot::Limits limits_;
  std::stop_source interrupt_;       // Ends all waits,
  std::stop_source sink_interrupt_;  // and this one only the sink's.
  const OnStop on_interrupt_{interrupt_.get_token(), [this] { sink_interrupt_.request_stop(); }};
  const OnStop on_abort_{context_.abort, [this] { interrupt_.request_stop(); }};

  Offset start_;
  bool had_drained_ = false;
  Offset log_end_at_start_;
  std::optional<Offset> goal_;
  std::optional<Instant> announce_by_;
  std::optional<Instant> on_probation_until_;
  const std::uint64_t rows_at_start_ = context_.tracker.rows();

  TopicWatch topic_watch_;
  std::unique_ptr<SinkReader> topics_;  // After the start, it is the checker's.
  Duration check_period_{};
  std::optional<Instant> check_at_;
  std::atomic<bool> topic_lost_ = false;

  // The sink goes before the stream: nothing may be sent once another worker can take the lock.
  Roster roster_;
  std::unique_ptr<Source> source_;
  std::unique_ptr<ChangeStream> stream_;
  std::unique_ptr<Sink> sink_;
  std::unique_ptr<Executor> topic_checker_;
  std::optional<Committer> committer_;
  std::optional<SuspensionWatch> suspension_watch_;
  snapshot::ReaderBudget readers_{static_cast<std::size_t>(context_.pipeline.snapshot.parallelism)};
  std::optional<Dispatcher> dispatcher_;
  Instant now_;  // Of the last step.
};

}  // namespace vastcdc
