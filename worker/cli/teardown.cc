#include "worker/cli/teardown.h"

#include <thread>

#include "common/base/log.h"
#include "worker/pipeline/first_start.h"

namespace vastcdc {
namespace {

// The server takes a moment to notice that a worker has gone.
constexpr Duration kSlotReleaseWait = 5s;
constexpr Duration kForgetWait = 15s;

// A slot that is not ours to drop still shows that a worker needs the checkpoint.
void AwaitIdleSlot(db::SourceAdmin& admin) {
  try {
    admin.RequireIdle(kSlotReleaseWait);
  } catch (const Error& error) {
    throw Error(error.cause(), "nothing was dropped: {}", error.detail());
  }
}

void SpareClaimedSlot(const Pipeline& pipeline, db::SourceAdmin& admin, CheckpointStore& store) {
  SourceIdentity source;
  try {
    if (!pipeline.source.slot.manage || store.Load().progress) return;
    source = admin.Identify();
  } catch (const Error&) {
    return;  // A damaged checkpoint or a lack of WAL senders must not keep anyone from dropping.
  }
  RefuseClaimedSlot(store, pipeline, source);
}

// Generations count seconds, and a namesake cannot know the one that is forgotten here.
void AwaitNextSecond() {
  std::this_thread::sleep_until(std::chrono::floor<std::chrono::seconds>(WallNow()) + 1s);
}

}  // namespace

void TearDown(const Pipeline& pipeline, db::SourceAdmin& admin, CheckpointStore& store,
              const std::function<void(const WaitContext&)>& forget_sink_state) {
  AwaitIdleSlot(admin);
  SpareClaimedSlot(pipeline, admin, store);
  admin.Drop(/*keep_publication=*/false);
  try {
    if (pipeline.kafka.exactly_once) forget_sink_state({.deadline = Now() + kForgetWait});
  } catch (const Error& error) {
    // Kafka's absence must not keep anyone from freeing the database's WAL.
    log::Warn(
        "the position in {} is still there, so a new start will report a gap unless this "
        "command is run again: {}",
        pipeline.kafka.state_topic, error.what());
  }
  AwaitNextSecond();
  store.Remove();
  // Something must tell the next start that the records in the topics are of an earlier life.
  if (NeedsInference(pipeline) && admin.FindPublication() != db::PublicationState::kMissing) {
    store.Begin({});
  }
  log::Info("dropped {}/{}; its topics remain", pipeline.kube_namespace, pipeline.name);
}

}  // namespace vastcdc
