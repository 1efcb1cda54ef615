#include "worker/handover/handover.h"

#include <algorithm>
#include <thread>

#include "common/base/log.h"
#include "common/state/source_in_effect.h"
#include "worker/handover/causes.h"
#include "worker/handover/idle_log.h"
#include "worker/handover/readiness.h"
#include "worker/pipeline/recovery.h"
#include "worker/pipeline/supervisor.h"

namespace vastcdc::handover {
namespace {

constexpr Duration kWaitingPeriod = 1s;
constexpr Duration kRefusedPeriod = 5s;  // A comparison reads both catalogs.
constexpr Duration kReleasePeriod = 1min;
constexpr Duration kLongestStep = 10min;  // Making a slot waits for running transactions.

std::optional<Error> FailureOf(const std::function<void()>& step) {
  try {
    step();
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  } catch (const std::exception& error) {
    return Error(kInternalError, "{}", error.what());
  }
}

void Stream(const WorkerContext& base, const Pipeline& pipeline, Connectors& connectors,
            std::stop_token until, bool until_caught_up) {
  WorkerContext context{.pipeline = pipeline,
                        .secrets = base.secrets,
                        .connectors = connectors,
                        .store = base.store,
                        .tracker = base.tracker,
                        .watchdog = base.watchdog,
                        .shutdown = std::move(until),
                        .options = {until_caught_up, base.options.stay_up}};
  Supervise(context);
}

// It fences any other worker, whose next attempt keeps the edit.
Checkpoint EditCheckpoint(CheckpointStore& store, const std::function<void(Checkpoint&)>& edit) {
  Checkpoint checkpoint = store.TakeOver();
  edit(checkpoint);
  store.Save(checkpoint);
  return checkpoint;
}

bool IsRequested(const Pipeline& manifest, const Checkpoint& stored) {
  return manifest.next && manifest.request.action == RequestSpec::Action::kHandover &&
         HasNewRequest(manifest, stored.progress);
}

// Releases the log on the source that was left, or on the one whose request was withdrawn. Returns
// the side that still has it, if that can be tried again.
const Side* Tidy(const WorkerContext& context, const Sides* sides, Checkpoint& stored) {
  const Pipeline& manifest = context.pipeline;
  const std::optional<Handover>& last = stored.handover;
  if (!last || last->released) return nullptr;
  // If nextSource was moved too early, its start must last until that is undone.
  if (!last->switched() && (IsRequested(manifest, stored) || manifest.source.address == last->to)) {
    return nullptr;
  }
  if (const Pipeline* idle = FindIdleLog(manifest, last)) {
    const Side& side = idle == &manifest ? sides->today : sides->next;
    if (const auto left = ReleaseLog(side.pipeline, side.connectors, {context.shutdown})) {
      log::Warn("{}", left->what());
      context.tracker.Fail(*left);
      context.tracker.SetState(StatusTracker::State::kStarting);
      return &side;
    }
  } else if (last->switched() || last->start->source.engine != "mysql") {
    log::Warn("{}", Error(kSlotLeftBehind, "{} may have a slot, and the manifest names it no more",
                          last->switched() ? last->from : last->to)
                        .what());
  }
  stored = EditCheckpoint(context.store, [](Checkpoint& checkpoint) {
    if (checkpoint.handover && !checkpoint.handover->switched()) checkpoint.handover.reset();
    if (checkpoint.handover) checkpoint.handover->released = true;
  });
  return nullptr;
}

void KeepReleasing(const std::stop_token& stop, const Side& side) {
  while (SleepFor(kReleasePeriod, stop)) {
    const std::optional<Error> left = ReleaseLog(side.pipeline, side.connectors, {stop});
    if (!left || stop.stop_requested()) return;
    log::Warn("{}", left->what());
  }
}

// One request, from the start to the switch.
class Request {
 public:
  Request(const WorkerContext& context, const Sides& sides, Checkpoint stored)
      : context_(context), sides_(sides), readiness_(sides), stored_(std::move(stored)) {}

  // Returns after the switch or a shutdown, or if another worker has switched.
  void Run() {
    while (!context_.shutdown.stop_requested() && IsRequested(context_.pipeline, stored_)) {
      context_.watchdog.Reset(kLongestStep);
      std::optional<Error> obstacle = FailureOf([&] {
        StoreStart();
        RequireReadiness();
      });
      if (!obstacle) {
        log::Info("{} is read-only; sending its last changes", from());
        Report(std::nullopt);
        StreamToday(context_.shutdown, /*until_caught_up=*/true);
        if (context_.shutdown.stop_requested()) return;
        context_.watchdog.Reset(kLongestStep);
        obstacle = FailureOf([&] { Switch(); });
        if (!obstacle) return;
      }
      if (context_.shutdown.stop_requested()) return;
      if (context_.options.exit_when_caught_up) {
        StreamToday(context_.shutdown, /*until_caught_up=*/true);
        throw Error(*obstacle);
      }
      StreamUntilReady(*obstacle);
      std::ignore = FailureOf([&] { stored_ = context_.store.Load(); });
    }
  }

 private:
  [[nodiscard]] const std::string& from() const { return sides_.today.pipeline.source.address; }
  [[nodiscard]] const std::string& to() const { return sides_.next.pipeline.source.address; }
  [[nodiscard]] bool has_start() const { return stored_.handover && stored_.handover->start; }

  void FindStart(const WaitContext& wait) {
    const std::optional<Handover>& last = stored_.handover;
    if (has_start() && last->to != to()) {
      throw Error(kHandoverRefused,
                  "it was requested for {}, and nextSource is now {}. Restore nextSource, or "
                  "remove the request and then ask again",
                  last->to, to());
    }
    if (!has_start() && !start_) start_ = readiness_.FindStart(wait);
  }

  void StoreStart() {
    FindStart({context_.shutdown});
    if (has_start()) return;
    stored_ = EditCheckpoint(context_.store, [&](Checkpoint& checkpoint) {
      if (!IsRequested(context_.pipeline, checkpoint)) return;
      if (checkpoint.handover && checkpoint.handover->start) return;
      checkpoint.handover = {from(), to(), start_};
    });
    log::Info("the stream will begin at {} on {}", start_->offset.token, to());
  }

  void RequireSameMessages(const WaitContext& wait) {
    same_messages_ = false;
    readiness_.RequireSameMessages(stored_, wait);
    // A table may have been made since the start was taken. A new slot would still show as a gap.
    sides_.next.connectors.OpenSourceAdmin(wait)->Provision();
    same_messages_ = true;
  }

  void RequireReadiness() {
    RequireSameMessages({context_.shutdown});
    readiness_.RequireNoWriters({context_.shutdown});
  }

  void Switch() {
    stored_ = context_.store.Load();
    if (!IsRequested(context_.pipeline, stored_)) return;
    RequireReadiness();  // The last changes may have included DDL.
    stored_ = EditCheckpoint(context_.store, [&](Checkpoint& checkpoint) {
      if (!checkpoint.handover || !checkpoint.handover->start) return;
      const Progress old = checkpoint.progress.value();
      WarnOfDivergence(old);
      Progress& progress = checkpoint.progress.emplace(*checkpoint.handover->start);
      const auto now = std::chrono::floor<std::chrono::seconds>(WallNow()).time_since_epoch();
      progress.generation = std::max(static_cast<std::uint32_t>(now.count()), old.generation + 1);
      progress.request_id = context_.pipeline.request.id;
      KeepMissedChanges(old, progress);
      checkpoint.handover = {from(), to()};
      checkpoint.selection.reset();
      checkpoint.source_state.clear();
    });
    context_.tracker.NoteSwitch();
    log::Info("handed over from {} to {}", from(), to());
  }

  // A subscription that is set aside must still be resynced on its return. A table that its stored
  // selection has is one that nobody asked for, so a copy that was made meanwhile gets judged.
  void KeepMissedChanges(const Progress& old, Progress& next) const {
    for (const Pipeline& one : sides_.next.pipeline.subscriptions) {
      const SharedTables tables = old.TablesOf(one.subscription.name);
      if (tables && !tables->state.missed_since) continue;
      TrackedTables kept{.state = {.missed_since = 0}};
      if (tables) kept.state.selection = readiness_.LaterTablesOf(one);
      next.SetTables(one.subscription.name, SharedTables(std::move(kept)));
    }
  }

  void WarnOfDivergence(const Progress& old) const {
    const auto differs = [&](const Pipeline* one) {
      const SharedTables tables = old.TablesOf(one->subscription.name);
      return tables && !tables->state.missed_since &&
             !(tables->state.snapshots.empty() && tables->state.unrepaired.empty());
    };
    if (std::ranges::none_of(SubscriptionsOf(context_.pipeline), differs)) return;
    log::Warn(
        "some topics differ from their tables, which is forgotten now; a Resync repairs them");
  }

  void StreamToday(std::stop_token until, bool until_caught_up) {
    Stream(context_, sides_.today.pipeline, sides_.today.connectors, std::move(until),
           until_caught_up);
    context_.tracker.SetState(StatusTracker::State::kStarting);
  }

  void StreamUntilReady(const Error& obstacle) {
    std::stop_source ready;
    const std::stop_callback on_shutdown(context_.shutdown, [&] { ready.request_stop(); });
    const std::jthread watcher([&](const std::stop_token& stop) {
      Watch(obstacle, stop);
      ready.request_stop();
    });
    StreamToday(ready.get_token(), /*until_caught_up=*/false);
  }

  // Returns once the next step can be taken, which needs the store.
  void Watch(std::optional<Error> obstacle, const std::stop_token& stop) {
    while (obstacle && !stop.stop_requested()) {
      Report(obstacle);
      const bool waits = obstacle->cause() == kHandoverWaiting;
      if (!SleepFor(waits ? kWaitingPeriod : kRefusedPeriod, stop)) return;
      obstacle = FailureOf([&] {
        FindStart({stop});
        if (!has_start()) return;
        if (!same_messages_) RequireSameMessages({stop});
        readiness_.RequireNoWriters({stop});
      });
    }
  }

  void Report(std::optional<Error> obstacle) {
    constexpr StatusTracker::Part kPart = StatusTracker::Part::kHandover;
    if (obstacle && obstacle->cause() != kHandoverWaiting &&
        obstacle->cause() != kHandoverRefused) {
      // Otherwise it would read as a fault of the stream.
      obstacle = Error(kHandoverRefused, "{}{}",
                       has_start() ? "" : "nextSource is not ready: ", obstacle->what());
    }
    const std::string text = obstacle ? obstacle->what() : "";
    if (std::exchange(reported_, text) != text) context_.tracker.SetTrouble(kPart, std::nullopt);
    context_.tracker.SetTrouble(kPart, obstacle);
  }

  const WorkerContext& context_;
  const Sides& sides_;
  // While the stream runs, these are the watcher's.
  Readiness readiness_;
  Checkpoint stored_;
  std::optional<Progress> start_;
  bool same_messages_ = false;
  std::string reported_;
};

// Throws unless a request can be taken up.
void RequireClearWay(const Sides& sides, const Checkpoint& stored, const Side* unreleased) {
  if (!stored.progress) {
    throw Error(kHandoverRefused,
                "no checkpoint says which source is in effect. If it is nextSource, move that to "
                "source. Otherwise remove the request until the pipeline has run");
  }
  if (unreleased != nullptr && sides.next.pipeline.source.slot.manage) {
    throw Error(kHandoverRefused,
                "nextSource may still have the slot of an earlier stream, whose changes would be "
                "sent. Make that server reachable, or drop the slot");
  }
}

}  // namespace

void SuperviseSources(const WorkerContext& context, const Sides* sides) {
  const Pipeline& manifest = context.pipeline;
  while (!context.shutdown.stop_requested()) {
    Checkpoint stored;
    const Side* unreleased = nullptr;
    bool requested = false;
    context.watchdog.Reset(kLongestStep);
    const std::optional<Error> failure = FailureOf([&] {
      stored = context.store.Load();
      unreleased = Tidy(context, sides, stored);
      requested = IsRequested(manifest, stored) && !IsOnNextSource(manifest, stored.handover) &&
                  !manifest.paused;
      if (requested) RequireClearWay(*sides, stored, unreleased);
    });
    const bool until_caught_up = context.options.exit_when_caught_up;
    if (sides == nullptr) {  // The attempts report what is wrong with the store.
      return Stream(context, WithOneSource(manifest), context.connectors, context.shutdown,
                    until_caught_up);
    }
    if (failure) {
      context.tracker.Fail(*failure);
      if (!failure->retryable() && !context.options.stay_up) throw Error(*failure);
      log::Warn("{}", failure->what());
      SleepFor(kRefusedPeriod, context.shutdown);
    } else if (requested) {
      Request(context, *sides, std::move(stored)).Run();
    } else {
      const bool on_next = IsOnNextSource(manifest, stored.handover);
      if (on_next) log::Info("nextSource is in effect, and can be moved to source");
      std::jthread releaser;
      if (unreleased != nullptr) releaser = std::jthread(KeepReleasing, std::cref(*unreleased));
      const Side& side = on_next ? sides->next : sides->today;
      return Stream(context, side.pipeline, side.connectors, context.shutdown, until_caught_up);
    }
  }
  context.tracker.SetState(StatusTracker::State::kStopped);
}

}  // namespace vastcdc::handover
