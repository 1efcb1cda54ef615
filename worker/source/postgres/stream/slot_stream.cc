#include "worker/source/postgres/stream/slot_stream.h"

#include <algorithm>
#include <atomic>
#include <ranges>

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/base/wait.h"
#include "common/db/causes.h"
#include "common/db/postgres/admin/slot.h"
#include "common/db/postgres/admin/stream_failure.h"
#include "common/db/postgres/offsets.h"
#include "worker/model/deferred_keys.h"
#include "worker/source/postgres/decoding/transaction_assembler.h"
#include "worker/source/postgres/schema/live_catalog.h"
#include "worker/source/postgres/schema/live_names.h"
#include "worker/source/postgres/stream/plugin_options.h"
#include "worker/source/postgres/stream/plugin_session.h"
#include "worker/source/postgres/stream/receiver.h"
#include "worker/source/postgres/stream/restart_guard.h"
#include "worker/source/postgres/stream/value_lookup.h"

namespace vastcdc::postgres {
namespace {

constexpr Duration kConfirmationWait = 5s;

Duration SenderTimeout(const db::Server& server) {
  const std::string logical = server.Setting("logical_sender_timeout");
  const std::string timeout = logical.empty() ? server.Setting("wal_sender_timeout") : logical;
  return Duration(ParseInteger<std::int32_t>(timeout).value_or(0));
}

std::unique_ptr<db::Connection> WinSlot(db::Database& database, const SourceSpec& source,
                                        const std::string& options) try {
  auto connection = database.OpenReplication();
  if (const auto setup = SessionSetup(database.server(), source)) connection->Query(*setup);
  // 0/0 is the slot's own position. A later one would make the server skip commits in silence.
  connection->StartStream(database.Encode(fmt::format("START_REPLICATION SLOT {} LOGICAL 0/0 ({})",
                                                      Quote(source.slot.name, '"'), options)));
  return connection;
} catch (const Error& error) {
  throw db::ExplainStreamFailure(error, database, source);
}

// Only once the slot is ours can no other worker move it.
StreamStart ReadStart(db::Database& database, const SourceSpec& source) {
  const std::optional<db::SlotFacts> slot = db::ReadSlot(database, source);
  if (!slot) throw Error(db::kSlotLost, "the slot {} is gone", source.slot.name);
  // Records are aligned, so this takes back the byte that ConfirmablePosition can keep in hand.
  const std::uint64_t position = slot->confirmed.value_or(slot->restart).offset();
  return {OffsetOf(Lsn(position + (position % 8 == 7 ? 1 : 0))), slot->confirmed.has_value()};
}

bool HasPendingSnapshot(const Progress& progress) {
  const auto has_one = [](const SharedTables& tables) {
    return tables && !tables->state.missed_since &&
           std::ranges::any_of(tables->state.snapshots,
                               [](const auto& table) { return table.second.pending(); });
  };
  return has_one(progress.tables) ||
         (progress.subscriptions &&
          std::ranges::any_of(progress.subscriptions->by_name | std::views::values, has_one));
}

class SlotStream : public ChangeStream {
 public:
  SlotStream(const Pipeline& pipeline, db::Database database, StreamParts parts,
             const StreamOptions& options)
      : source_(pipeline.source),
        parts_(std::move(parts)),
        spool_{.file_bytes = pipeline.spill_limit, .folder = TempDirectory()},
        database_(std::move(database)),
        catalog_(database_, &parts_.schemas->definitions),
        names_(database_),
        lookup_(database_),
        plugin_(SetUpPlugin(database_, source_, parts_.schemas->versions)),
        receiver_(
            WinSlot(database_, source_, plugin_.options),
            {.probed = database_.capabilities().family == db::Family::kGauss ? Dialect::kGauss
                                                                             : Dialect::kPostgres,
             .server_timeout = SenderTimeout(database_.server()),
             .position_interval = options.heartbeat_interval,
             .timeout_factor = options.timeout_factor}),
        start_(ReadStart(database_, source_)),
        assembler_({.start = LsnOf(start_.offset),
                    .selection = pipeline.tables.selection,
                    .key_is_enough = pipeline.tables.identity == IdentityPolicy::kKeyOnly,
                    .look_up =
                        [this](std::uint64_t xid, const auto&... row) {
                          names_.Await(xid);
                          return lookup_.Read(row...);
                        },
                    .raw_encoding = database_.raw_encoding(),
                    .spool = spool_,
                    .has_replace = database_.capabilities().has_replace,
                    .misread = parts_.overlooked,
                    .types_revision = &parts_.schemas->types_revision},
                   catalog_,
                   {std::move(plugin_.decoder), &names_, &parts_.schemas->versions,
                    ConverterOfStream(database_)}),
        deferred_keys_(spool_, database_.wait()) {}

  [[nodiscard]] StreamStart start() const override { return start_; }

  // openGauss can also have left a newly published table out of the earlier stream.
  [[nodiscard]] bool Repeats(const Progress& delivered) const override {
    return parts_.overlooked.empty() &&
           !(database_.capabilities().overlooks_ddl && HasPendingSnapshot(delivered));
  }

  std::optional<Batch> Next(Duration wait) override {
    if (unread_.empty()) {
      try {
        receiver_.frames().Pop(frames_, wait);
      } catch (const Error& error) {
        throw db::ExplainStreamFailure(error, database_, source_);
      }
      unread_ = frames_;
    }
    while (!unread_.empty()) {
      std::optional<Batch> batch = assembler_.Feed(FrameQueue::TakeFromBatch(unread_));
      if (!batch) continue;
      if (batch->info) batch->changes = &deferred_keys_.Resolve(*batch->changes);
      return batch;
    }
    return std::nullopt;
  }

  [[nodiscard]] bool HasInput() const override {
    return !unread_.empty() || !receiver_.frames().empty();
  }

  void RequestOffset() override { receiver_.RequestPosition(); }

  void Acknowledge(const Checkpoint& stored) override {
    const Lsn position = ConfirmablePosition(
        LsnOf(stored.progress->offset), parts_.states->Parse(stored.source_state)->safe_restarts);
    acknowledged_ = position;
    receiver_.Confirm(position);
  }

  // The stream itself has no answer that says so.
  void AwaitAcknowledgement() override {
    const Lsn position = acknowledged_;
    if (!start_.exact || position == Lsn()) return;
    const auto moved = [&] { return LsnOf(ReadStart(database_, source_).offset) >= position; };
    if (WaitUntil(moved, kConfirmationWait, 5ms)) return;
    log::Warn("the slot has not moved to {}", position.ToString());
  }

 private:
  const SourceSpec& source_;
  const StreamParts parts_;
  const SpoolLimits spool_;
  db::Database database_;
  LiveCatalog catalog_;
  LiveNames names_;
  ValueLookup lookup_;
  PluginSetup plugin_;
  Receiver receiver_;
  StreamStart start_;
  TransactionAssembler assembler_;
  DeferredKeys deferred_keys_;
  std::atomic<Lsn> acknowledged_;
  std::string frames_;
  std::string_view unread_;
};

}  // namespace

std::unique_ptr<ChangeStream> StartSlotStream(const Pipeline& pipeline, db::Database database,
                                              StreamParts parts, const StreamOptions& options) {
  return std::make_unique<SlotStream>(pipeline, std::move(database), std::move(parts), options);
}

}  // namespace vastcdc::postgres
