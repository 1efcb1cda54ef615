#include "worker/pipeline/supervisor.h"

#include <algorithm>

#include "common/base/backoff.h"
#include "common/base/log.h"
#include "common/db/causes.h"
#include "worker/model/causes.h"
#include "worker/pipeline/attempt.h"
#include "worker/pipeline/wal_guard.h"
#include "worker/sink/causes.h"

namespace vastcdc {
namespace {

constexpr Duration kFirstRetry = 100ms;
constexpr Duration kLongestRetry = 5s;
constexpr Duration kStalledRetry = 15s;
constexpr int kLargestTimeoutFactor = 16;
constexpr Cause kTransactionKeepsTimingOut{kTransactionTimedOut.reason, Recovery::kNeedsPerson, ""};

std::optional<Error> FailureOfAttempt(WorkerContext& context) {
  try {
    Attempt(context).Run();
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  } catch (const std::exception& error) {
    return Error(kInternalError, "{}", error.what());
  }
}

// Tells a fault that comes back at one position from one that passes.
class FailureHistory {
 public:
  // The error to act on.
  Error Classify(const Error& error, WorkerContext& context) {
    const std::optional<Offset> position = context.tracker.Read().position;
    if (std::exchange(position_, position) != position) {
      backoff_.Reset();
      context.timeout_factor = 1;
      timed_out_ = false;
    }
    // A server can be silent for long while it decodes a large transaction.
    if (error.cause() == db::kDatabaseSilent) {
      context.timeout_factor = std::min(2 * context.timeout_factor, kLargestTimeoutFactor);
    }
    if (error.cause() == kTransactionTimedOut && std::exchange(timed_out_, true)) {
      return {kTransactionKeepsTimingOut, "again, {}", error.message()};
    }
    return error;
  }

  Duration Delay(const Error& error) { return error.retryable() ? backoff_.Next() : kStalledRetry; }

 private:
  std::optional<Offset> position_;
  Backoff backoff_{kFirstRetry, kLongestRetry};
  bool timed_out_ = false;
};

// While it lives, the context's `shutdown` is also stopped by the guard's alarm.
class UnderGuard {
 public:
  UnderGuard(WorkerContext& context, const WalGuard& guard)
      : context_(context),
        shutdown_(std::exchange(context.shutdown, either_.get_token())),
        on_shutdown_(shutdown_, Stop{either_}),
        on_alarm_(context.abort = guard.alarm(), Stop{either_}) {}
  ~UnderGuard() { context_.shutdown = shutdown_; }

 private:
  struct Stop {
    std::stop_source source;
    void operator()() const { source.request_stop(); }
  };

  WorkerContext& context_;
  std::stop_source either_;
  std::stop_token shutdown_;
  std::stop_callback<Stop> on_shutdown_;
  std::stop_callback<Stop> on_alarm_;
};

// False if the worker is to end, or the guard needs no turn.
bool EnforceIfAlarmed(const WorkerContext& context, WalGuard& guard) {
  if (!context.abort.stop_requested() || context.shutdown.stop_requested()) return false;
  guard.Enforce();
  return true;
}

// False if a shutdown cut it short.
bool Rest(Duration duration, WorkerContext& context, WalGuard& guard) {
  context.watchdog.Reset(duration);
  {
    const UnderGuard scope(context, guard);
    SleepFor(duration, context.shutdown);
  }
  EnforceIfAlarmed(context, guard);
  return !context.shutdown.stop_requested();
}

std::optional<Error> FailureOfGuardedAttempt(WorkerContext& context, WalGuard& guard) {
  std::optional<Error> failure;
  {
    const UnderGuard scope(context, guard);
    failure = FailureOfAttempt(context);
  }
  if (!EnforceIfAlarmed(context, guard)) return failure;
  return Error(kReconnecting, "the stream was ended for source.slot.walLimit");
}

void RunAttempts(WorkerContext& context, WalGuard& guard) {
  FailureHistory history;
  while (const std::optional<Error> failure = FailureOfGuardedAttempt(context, guard)) {
    const Error error = history.Classify(*failure, context);
    const bool stopping = context.shutdown.stop_requested();
    if (stopping && error.retryable()) return;
    if (error.cause() == kReconnecting) {
      log::Info("{}", error.what());
    } else {
      context.tracker.Fail(error);
      if (!error.retryable() && (stopping || !context.options.stay_up)) throw Error(error);
      log::Write(error.retryable() ? log::Level::kWarn : log::Level::kError, error.what());
    }
    if (!Rest(history.Delay(error), context, guard)) return;
    context.tracker.CountReconnect();
  }
}

}  // namespace

void Supervise(WorkerContext& context) {
  WalGuard guard(context);
  if (context.pipeline.paused) {
    log::Info("the pipeline is paused, and its slot keeps WAL meanwhile");
    context.tracker.SetState(StatusTracker::State::kStopped);
    while (!context.options.exit_when_caught_up && Rest(1h, context, guard)) {
    }
    return;
  }
  RunAttempts(context, guard);
  context.tracker.SetState(StatusTracker::State::kStopped);
}

}  // namespace vastcdc
