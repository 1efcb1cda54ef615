#include "worker/cli/teardown.h"

#include "common/base/log.h"
#include "common/db/postgres/admin/preflight.h"
#include "common/db/postgres/admin/provision.h"
#include "common/db/postgres/admin/slot.h"
#include "worker/pipeline/first_start.h"
#include "worker/sink/causes.h"
#include "worker/sink/kafka/exactly_once.h"

namespace vastcdc {
namespace {

// The server takes a moment to notice that a worker has gone.
constexpr Duration kSlotReleaseWait = 5s;
constexpr Duration kForgetWait = 15s;

// A slot that is not ours to drop still shows that a worker needs the checkpoint.
void AwaitIdleSlot(db::Database& database, const SourceSpec& source) {
  try {
    db::RequireIdleSlot(database, source, kSlotReleaseWait);
  } catch (const Error& error) {
    throw Error(error.cause(), "nothing was dropped: {}", error.detail());
  }
}

void SpareClaimedSlot(db::Database& database, const SourceSpec& source, CheckpointStore& store) {
  std::string system_id;
  try {
    if (!source.slot.manage || store.Load().progress) return;
    system_id = db::IdentifySystem(*database.OpenReplication()).system_id;
  } catch (const Error&) {
    return;  // A damaged checkpoint or a lack of WAL senders must not keep anyone from dropping.
  }
  RefuseClaimedSlot(store, {system_id, source.database, source.slot.name});
}

// Kafka's absence must not keep anyone from freeing the database's WAL.
void TryToForgetState(const Pipeline& pipeline, const SecretReader& secrets) {
  const Instant deadline = Now() + kForgetWait;
  const auto check = [&] {
    if (Now() > deadline) throw Error(kKafkaUnreachable, "the brokers did not answer in time");
  };
  try {
    kafka::ForgetState(pipeline, secrets, {check, [](const std::optional<Error>&) {}});
  } catch (const Error& error) {
    log::Warn(
        "the position in {} is still there, so a new start will report a gap unless this "
        "command is run again: {}",
        pipeline.kafka.state_topic, error.what());
  }
}

}  // namespace

void TearDown(const Pipeline& pipeline, const SecretReader& secrets, CheckpointStore& store) {
  db::LoginGate gate;
  db::Database database = db::Database::Open(pipeline.source, secrets, gate, {});
  AwaitIdleSlot(database, pipeline.source);
  SpareClaimedSlot(database, pipeline.source, store);
  db::Deprovision(database, pipeline.source);
  if (pipeline.kafka.exactly_once) TryToForgetState(pipeline, secrets);
  store.Remove();
  if (NeedsWitness(pipeline) && !LacksOwnPublication(database, pipeline.source)) store.Begin({});
  log::Info("dropped {}/{}; its topics remain", pipeline.kube_namespace, pipeline.name);
}

}  // namespace vastcdc
