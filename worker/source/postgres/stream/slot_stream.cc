#include "worker/source/postgres/stream/slot_stream.h"

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/base/wait.h"
#include "common/db/postgres/admin/slot.h"
#include "common/db/postgres/admin/stream_failure.h"
#include "common/db/causes.h"
#include "worker/source/postgres/decoding/transaction_assembler.h"
#include "worker/source/postgres/schema/live_catalog.h"
#include "worker/source/postgres/schema/live_names.h"
#include "worker/source/postgres/stream/plugin_options.h"
#include "worker/source/postgres/stream/plugin_session.h"
#include "worker/source/postgres/stream/receiver.h"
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
  return {Lsn(position + (position % 8 == 7 ? 1 : 0)), slot->confirmed.has_value()};
}

class SlotStream : public ChangeStream {
 public:
  SlotStream(const Pipeline& pipeline, db::Database database, std::shared_ptr<const KeyMemory> keys,
             std::shared_ptr<const SharedRoster> roster, const StreamOptions& options)
      : source_(pipeline.source),
        roster_(std::move(roster)),
        database_(std::move(database)),
        catalog_(database_, std::move(keys)),
        names_(database_),
        lookup_(database_),
        plugin_(SetUpPlugin(database_, source_, *roster_)),
        receiver_(WinSlot(database_, source_, plugin_.options),
                  {.probed = database_.server().is_gauss() ? Dialect::kGauss : Dialect::kPostgres,
                   .server_timeout = SenderTimeout(database_.server()),
                   .position_interval = options.position_interval,
                   .patience = options.patience}),
        start_(ReadStart(database_, source_)),
        assembler_({.start = start_.position,
                    .selection = pipeline.tables.selection,
                    .key_is_enough = pipeline.tables.identity == IdentityPolicy::kKeyOnly,
                    .look_up =
                        [this](std::uint64_t xid, const auto&... row) {
                          names_.Await(xid);
                          return lookup_.Read(row...);
                        },
                    .raw_encoding = database_.raw_encoding(),
                    .spool = {.file_bytes = pipeline.spill_limit, .folder = TempDirectory()},
                    .has_replace = database_.server().is_gauss()},
                   catalog_,
                   {std::move(plugin_.decoder), &names_, roster_.get(),
                    ConverterOfStream(database_, source_)}) {}

  [[nodiscard]] StreamStart start() const override { return start_; }

  std::optional<SourceEvent> Next(Duration wait) override {
    if (unread_.empty()) {
      try {
        receiver_.frames().Pop(batch_, wait);
      } catch (const Error& error) {
        throw db::ExplainStreamFailure(error, database_, source_);
      }
      unread_ = batch_;
    }
    while (!unread_.empty()) {
      if (auto event = assembler_.Feed(FrameQueue::TakeFromBatch(unread_))) return event;
    }
    return std::nullopt;
  }

  [[nodiscard]] bool HasInput() const override {
    return !unread_.empty() || !receiver_.frames().empty();
  }

  void RequestPosition() override { receiver_.RequestPosition(); }
  void Confirm(Lsn position) override { receiver_.Confirm(position); }

  // The stream itself has no answer that says so.
  void AwaitConfirmation(Lsn position) override {
    if (!start_.exact) return;
    const auto moved = [&] { return ReadStart(database_, source_).position >= position; };
    if (WaitUntil(moved, kConfirmationWait, 5ms)) return;
    log::Warn("the slot has not moved to {}", position.ToString());
  }

 private:
  const SourceSpec& source_;
  std::shared_ptr<const SharedRoster> roster_;
  db::Database database_;
  LiveCatalog catalog_;
  LiveNames names_;
  ValueLookup lookup_;
  PluginSetup plugin_;
  Receiver receiver_;
  StreamStart start_;
  TransactionAssembler assembler_;
  std::string batch_;
  std::string_view unread_;
};

}  // namespace

std::unique_ptr<ChangeStream> StartSlotStream(const Pipeline& pipeline, db::Database database,
                                              std::shared_ptr<const KeyMemory> keys,
                                              std::shared_ptr<const SharedRoster> roster,
                                              const StreamOptions& options) {
  return std::make_unique<SlotStream>(pipeline, std::move(database), std::move(keys),
                                      std::move(roster), options);
}

}  // namespace vastcdc::postgres
