#include "worker/pipeline/wal_guard.h"

#include "common/base/log.h"
#include "common/db/wal_limit.h"
#include "worker/pipeline/first_start.h"
#include "worker/pipeline/recovery.h"

namespace vastcdc {
namespace {

constexpr Duration kWalWatchPeriod = 1s;
// The server takes a moment to notice that our stream has ended.
constexpr Duration kStreamEndWait = 5s;
// After a drop has failed, the attempts get time to go on undisturbed.
constexpr Duration kEnforceRetry = 30s;

std::optional<Checkpoint> LoadIfReadable(CheckpointStore& store) {
  try {
    return store.Load();
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

WalGuard::WalGuard(WorkerContext& context) : context_(context), shutdown_(context.shutdown) {
  if (!context.pipeline.source.slot.wal_limit) return;
  thread_ = std::jthread([this](const std::stop_token& stop) { Watch(stop); });
}

std::stop_token WalGuard::alarm() const {
  const std::scoped_lock lock(mutex_);
  return alarm_.get_token();
}

void WalGuard::Enforce() {
  Duration silence = kWalWatchPeriod;  // A measurement from before the drop may be under way.
  try {
    DropOwnSlot();
  } catch (const Error& error) {
    log::Warn("the slot is over source.slot.walLimit, and cannot be dropped: {}", error.what());
    silence = kEnforceRetry;
  }
  const std::scoped_lock lock(mutex_);
  alarm_ = {};
  silent_until_ = Now() + silence;
}

void WalGuard::Watch(const std::stop_token& stop) {
  const SourceSpec& source = context_.pipeline.source;
  std::unique_ptr<db::SourceAdmin> admin;
  bool failing = false;
  while (SleepFor(kWalWatchPeriod, stop)) {
    try {
      if (!admin) admin = context_.connectors.OpenSourceAdmin({.stop = stop});
      const std::uint64_t retained = admin->Retention().bytes;
      context_.tracker.SetRetainedWal(retained);
      failing = false;
      const std::scoped_lock lock(mutex_);
      if (retained > *source.slot.wal_limit && Now() >= silent_until_) alarm_.request_stop();
    } catch (const std::exception& error) {
      admin.reset();
      if (stop.stop_requested() || std::exchange(failing, true)) continue;
      log::Warn("cannot watch source.slot.walLimit: {}", error.what());
    }
  }
}

void WalGuard::DropOwnSlot() {
  const SlotSpec& slot = context_.pipeline.source.slot;
  const auto admin = context_.connectors.OpenSourceAdmin(context_.WaitsUntil(shutdown_));
  const SourceIdentity identity = admin->Identify();
  // A slot of the same name on another server, or of another pipeline, is not ours.
  const std::optional<Progress> progress =
      LoadIfReadable(context_.store).value_or(Checkpoint()).progress;
  if (const auto change = FindSourceChange(progress, identity)) throw Error(*change);
  if (!progress) RefuseClaimedSlot(context_.store, context_.pipeline, identity);

  const auto record = [&](const Error& loss) {
    try {
      Checkpoint checkpoint = context_.store.Load();
      db::NoteWalLoss(checkpoint, loss);
      context_.store.Save(checkpoint);
      context_.tracker.NoteStored(checkpoint);
    } catch (const Error& error) {
      // That may be why the slot stood still. The database comes first, and SlotLost will follow.
      context_.tracker.NoteGap(IncidentOf(loss, WallNow()));
      log::Warn("the checkpoint cannot take note of the loss: {}", error.what());
    }
  };
  if (const auto loss = db::EnforceWalLimit(*admin, slot, record, kStreamEndWait)) {
    log::Warn("{}", loss->what());
  }
}

}  // namespace vastcdc
