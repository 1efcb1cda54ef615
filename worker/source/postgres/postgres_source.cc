#include "worker/source/postgres/postgres_source.h"

#include "common/base/text.h"
#include "common/db/causes.h"
#include "common/db/postgres/admin/preflight.h"
#include "common/db/postgres/admin/slot.h"
#include "common/db/postgres/admin/standbys.h"
#include "common/db/postgres/offsets.h"
#include "common/spec/subscriptions.h"
#include "worker/source/causes.h"
#include "worker/source/postgres/schema/ddl_watch.h"
#include "worker/source/postgres/schema/schema_history.h"
#include "worker/source/postgres/snapshot/sql_snapshot_reader.h"
#include "worker/source/postgres/stream/history.h"
#include "worker/source/postgres/stream/reconnect_watch.h"
#include "worker/source/postgres/stream/restart_watch.h"
#include "worker/source/postgres/stream/slot_stream.h"

namespace vastcdc::postgres {
namespace {

constexpr Duration kLongestCaching = 5min;

class PostgresSource : public Source {
 public:
  PostgresSource(const Pipeline& pipeline, db::Database database)
      : pipeline_(pipeline), spec_(pipeline.source), database_(std::move(database)) {
    db::CheckServer(database_, spec_);
    const db::SystemFacts system = db::IdentifySystem(*database_.OpenReplication());
    identity_ = db::IdentityOf(system, spec_);
    timeline_ = system.timeline;
  }

  [[nodiscard]] const SourceIdentity& identity() const override { return identity_; }
  [[nodiscard]] std::uint32_t timeline() const override { return timeline_; }

  std::optional<Error> CheckLog(bool begun) override {
    const std::string& name = spec_.slot.name;
    const std::optional<db::SlotFacts> slot = db::ReadSlot(database_, spec_);
    if (!slot && !begun) return std::nullopt;
    if (!slot) return Error(db::kSlotLost, "the slot {} is gone", name);
    if (slot->active) return Error(db::kSlotBusy, "another client reads the slot {}", name);
    if (slot->invalidated) return db::InvalidatedSlot(spec_, *slot);
    if (begun && capabilities_.uses_publication &&
        !db::ReadPublication(database_, spec_.publication.name)) {
      return Error(db::kPublicationMissing, "the publication {} is gone", spec_.publication.name);
    }
    return std::nullopt;
  }

  std::optional<Error> CheckResume(const Progress& progress) override {
    const Lsn reached = LsnOf(progress.offset);
    if (const Lsn end = db::ReadWalEnd(database_); end < reached) {
      return Error(kSourceRewound, "the stream had reached {}, but the server's WAL ends at {}",
                   reached.ToString(), end.ToString());
    }
    if (progress.timeline == timeline_ || !capabilities_.has_timeline_history) return std::nullopt;
    const std::optional<Lsn> fork = FindFork(ReadTimelineHistory(), progress.timeline);
    if (fork && *fork >= reached) return std::nullopt;
    return Error(kSourceRewound, "the stream had reached {} on timeline {}, which the server {}",
                 reached.ToString(), progress.timeline,
                 fork ? "left at " + fork->ToString() : "was never on");
  }

  CapturedTables Provision(const Checkpoint& stored, bool renew_log) override {
    std::ignore = states_->Parse(stored.source_state);  // Damage must not cost the slot.
    if (renew_log && spec_.slot.manage) db::DropSlot(database_, spec_);
    CapturedTables captured = PollTables(stored);
    db::EnsureSlot(database_, spec_);
    return captured;
  }

  std::unique_ptr<ChangeStream> Attach(const StreamOptions& options,
                                       CapturedTables& tables) override {
    auto stream = StartSlotStream(pipeline_, database_.OpenAnother(),
                                  {history_.shared(), states_, restarts_.overlooked()}, options);
    if (capabilities_.overlooks_ddl) {
      SourceState state = *states_->Parse(tables.source_state);
      state.safe_restarts = restarts_.CheckStart();
      tables.source_state = states_->Write(state);
    }
    return stream;
  }

  CapturedTables PollTables(const Checkpoint& stored) override {
    const std::shared_ptr<const SourceState> before = states_->Parse(stored.source_state);
    const Horizon horizon = ReadHorizon();
    const Lsn read_after = db::ReadWalEnd(database_);
    // A role's attributes leave no trace in the stamp.
    const db::CatalogCache::Use cache(database_.catalog_cache(),
                                      fmt::format("{}{}", db::ReadCatalogStamp(database_),
                                                  (Now() - opened_at_) / kLongestCaching));
    db::Published published = db::SyncPublication(database_, pipeline_, stored.selection,
                                                  history_.Members(*before), &new_tables_);
    SourceState state = *before;
    state.awaiting_reconnect.clear();
    state.safe_restarts.reset();
    state.delayed_horizon.reset();
    CapturedTables captured = history_.Poll(published, stored.progress, state);
    captured.horizon = horizon;
    if (history_.watches_all_ddl()) {
      state.delayed_horizon = Delay(before->delayed_horizon, horizon, WallNow());
      captured.delayed_horizon = state.delayed_horizon->current;
    }
    captured.read_after = OffsetOf(read_after);
    if (cache.changed()) std::ignore = db::ReadReachableWalEnd(database_);
    captured.warnings = std::move(published.warnings);
    captured.selection = published.complete ? pipeline_.tables.selection : stored.selection;
    // A publication that is made anew asks for all tables, also those that came while it was gone.
    const bool judges_all = stored.has_open_gap() && stored.selection && HidesAny(pipeline_);
    for (auto& [id, table] : captured.tables) {
      const bool is_later = judges_all && stored.selection->Selects(table.name);
      table.asked_for = published.asked_for.contains(id) && !is_later;
      table.has_key = state.keys.contains(id) && !state.keys.at(id).empty();
      if (published.young.contains(id)) table.ready = false;
    }
    if (capabilities_.needs_reconnect) {
      reconnects_.Poll(published, stored.progress, *before, state, captured);
    }
    if (capabilities_.overlooks_ddl) {
      state.safe_restarts = restarts_.Poll(stored, before->safe_restarts, captured);
      captured.limits_acknowledgement = true;
    }
    if (const auto awaited = db::FindAwaitedStandbys(database_, spec_)) {
      captured.stream_warnings.push_back(awaited->ToError().what());
    }
    captured.source_state = states_->Write(state);
    return captured;
  }

  std::map<TableId, CapturedTable> ListTables(const std::optional<Progress>& latest) override {
    const SharedTables tracked = latest ? latest->tables : SharedTables();
    const std::set<db::Oid> members =
        capabilities_.uses_publication ? ListPublished() : ListTracked(tracked);
    std::map<TableId, CapturedTable> tables;
    for (const db::TableFacts& table : db::ReadTables(database_)) {
      const bool member = members.contains(table.oid);
      if (pipeline_.tables.selection.Selects(table.name) && (member || table.parent == 0)) {
        tables[table.oid] = {.name = table.name, .ready = member};
      }
    }
    return tables;
  }

  std::map<TableId, TableName> ListReadable() override {
    const std::set<db::Oid> capturable = db::ReadCapturable(database_, pipeline_);
    std::map<TableId, TableName> tables;
    for (const db::TableFacts& table : db::ReadTables(database_)) {
      // One that still needs its replica identity can be read all the same.
      const bool is_selected = table.parent == 0 && pipeline_.tables.selection.Selects(table.name);
      if (is_selected || capturable.contains(table.oid)) tables[table.oid] = table.name;
    }
    return tables;
  }

  LogUsage Measure() override {
    const std::optional<db::SlotFacts> slot = db::ReadSlot(database_, spec_);
    const Lsn end = db::ReadWalEnd(database_);
    if (!slot) return {.end = OffsetOf(end)};
    return {OffsetOf(end), slot->RetainedBytes(end),
            OffsetOf(slot->confirmed.value_or(slot->restart)), slot->active};
  }

  Offset ReachableEnd() override { return OffsetOf(db::ReadReachableWalEnd(database_)); }

  [[nodiscard]] std::unique_ptr<SnapshotReader> OpenSnapshotReader(
      const WaitContext& wait) const override {
    return MakeSnapshotReader(database_, spec_, wait);
  }

 private:
  Horizon ReadHorizon() {
    const std::string xid =
        database_.QueryValue("SELECT txid_snapshot_xmin(txid_current_snapshot())");
    return ParseInteger<Horizon>(xid).value_or(0);
  }

  std::set<db::Oid> ListPublished() {
    const auto publication = db::ReadPublication(database_, spec_.publication.name);
    if (!publication) {
      throw Error(kNotStarted, "the publication {} does not exist", spec_.publication.name);
    }
    return publication->members;
  }

  std::set<db::Oid> ListTracked(const SharedTables& tracked) {
    if (!db::ReadSlot(database_, spec_)) {
      throw Error(kNotStarted, "the slot {} does not exist", spec_.slot.name);
    }
    if (!tracked) return db::ReadCapturable(database_, pipeline_);
    std::set<db::Oid> ids;
    for (const auto& [id, fingerprint] : tracked->fingerprints) ids.insert(id);
    return ids;
  }

  std::string ReadTimelineHistory() {
    if (timeline_ == 1) return "";
    const db::Rows rows =
        database_.OpenReplication()->Query(fmt::format("TIMELINE_HISTORY {}", timeline_));
    return rows.empty() ? "" : rows.front().at(1);
  }

  const Pipeline& pipeline_;
  const SourceSpec& spec_;
  db::Database database_;
  const db::Capabilities& capabilities_ = database_.capabilities();
  const Instant opened_at_ = Now();
  SourceIdentity identity_;
  std::uint32_t timeline_ = 0;
  std::shared_ptr<SourceStateCache> states_ = std::make_shared<SourceStateCache>();
  db::NewTables new_tables_;
  SchemaHistory history_{database_, pipeline_};
  ReconnectWatch reconnects_{database_, spec_};
  RestartWatch restarts_{database_, spec_};
};

}  // namespace

std::unique_ptr<Source> OpenSource(const Pipeline& pipeline, db::Database database) {
  return std::make_unique<PostgresSource>(pipeline, std::move(database));
}

}  // namespace vastcdc::postgres
