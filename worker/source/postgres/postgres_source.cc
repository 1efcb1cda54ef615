#include "worker/source/postgres/postgres_source.h"

#include <algorithm>
#include <tuple>

#include "common/base/text.h"
#include "common/db/postgres/admin/plugin.h"
#include "common/db/postgres/admin/preflight.h"
#include "common/db/postgres/admin/provision.h"
#include "common/db/postgres/admin/slot.h"
#include "common/db/causes.h"
#include "worker/model/causes.h"
#include "worker/source/causes.h"
#include "worker/source/postgres/schema/column_watch.h"
#include "worker/source/postgres/schema/name_watch.h"
#include "worker/source/postgres/schema/roster_keeper.h"
#include "worker/source/postgres/schema/user_types.h"
#include "worker/source/postgres/snapshot/sql_snapshot_reader.h"
#include "worker/source/postgres/stream/history.h"
#include "worker/source/postgres/stream/restart_watch.h"
#include "worker/source/postgres/stream/slot_stream.h"

namespace vastcdc::postgres {
namespace {

// Under another name, a table's changes go to another topic or nowhere.
std::uint32_t MembershipOf(const TableName& name, db::Oid entry) {
  const std::string digest =
      Sha256Hex(fmt::format("{} {}.{}", entry, Quote(name.schema, '"'), Quote(name.table, '"')));
  return ParseInteger<std::uint32_t>(digest.substr(0, 8), 16).value();
}

class PostgresSource : public Source {
 public:
  PostgresSource(const Pipeline& pipeline, db::Database database)
      : pipeline_(pipeline), spec_(pipeline.source), database_(std::move(database)) {
    db::CheckServer(database_, spec_);
    const db::SystemFacts system = db::IdentifySystem(*database_.OpenReplication());
    identity_ = {system.system_id, spec_.database, spec_.slot.name};
    timeline_ = system.timeline;
  }

  [[nodiscard]] const SourceIdentity& identity() const override { return identity_; }
  [[nodiscard]] std::uint32_t timeline() const override { return timeline_; }

  std::optional<Error> FindLoss(bool begun) override {
    const std::string& name = spec_.slot.name;
    const std::optional<db::SlotFacts> slot = db::ReadSlot(database_, spec_);
    if (!slot && !begun) return std::nullopt;
    if (!slot) return Error(db::kSlotLost, "the slot {} is gone", name);
    if (slot->active) throw Error(db::kSlotBusy, "another client reads the slot {}", name);
    if (slot->invalidated) return db::InvalidatedSlot(spec_, *slot);
    if (begun && db::UsesPublication(spec_) &&
        !db::ReadPublication(database_, spec_.publication.name)) {
      return Error(db::kPublicationMissing, "the publication {} is gone", spec_.publication.name);
    }
    return std::nullopt;
  }

  std::optional<Error> FindRewind(const Progress& progress) override {
    const std::string stored = progress.position.ToString();
    if (const Lsn end = db::ReadWalEnd(database_); end < progress.position) {
      return Error(kSourceRewound, "the stream had reached {}, but the server's WAL ends at {}",
                   stored, end.ToString());
    }
    // openGauss keeps no history of its timelines.
    if (progress.timeline == timeline_ || database_.server().is_gauss()) return std::nullopt;
    const std::optional<Lsn> fork = FindFork(ReadHistory(), progress.timeline);
    if (fork && *fork >= progress.position) return std::nullopt;
    return Error(kSourceRewound, "the stream had reached {} on timeline {}, which the server {}",
                 stored, progress.timeline, fork ? "left at " + fork->ToString() : "was never on");
  }

  void DiscardSlot() override {
    if (spec_.slot.manage) db::DropSlot(database_, spec_);
  }

  CapturedTables SyncTables(const Checkpoint& stored) override {
    db::Published published = db::SyncPublication(database_, pipeline_, stored.selection,
                                                  roster_.Members(stored), &new_tables_);
    CapturedTables captured{
        .warnings = std::move(published.warnings),
        .selection = published.complete ? pipeline_.tables.selection : stored.selection};
    // A publication that is made anew asks for all tables, also those that came while it was gone.
    const bool judges_all = stored.gap_open && stored.selection && HidesAny(pipeline_.tables.rules);
    std::set<db::Oid> oids;
    for (const auto& [oid, name] : published.tables) {
      oids.insert(oid);
      const bool is_later = judges_all && stored.selection->Selects(name);
      captured.tables[oid] = {name, published.asked_for.contains(oid) && !is_later};
    }
    Describe(oids, stored, captured);
    if (db::UsesPublication(spec_) && database_.server().is_gauss()) {
      trusted_.insert(published.added.begin(), published.added.end());
      if (!stored.progress) trusted_ = oids;
      if (stored.progress) ReconnectPastWriters(oids, stored, captured.keys);
    }
    if (!db::UsesPublication(spec_)) roster_.Update(database_, published, stored, captured);
    for (auto& [oid, table] : captured.tables) {
      if (suspects_.contains(oid) || published.young.contains(oid)) table.ready = false;
    }
    NoteSignsOfGaps(oids, captured);
    if (database_.server().is_gauss()) restarts_.Poll(stored, captured);
    return captured;
  }

  std::map<TableId, CapturedTable> ListTables(const SharedPlan& plan) override {
    const std::set<db::Oid> members =
        db::UsesPublication(spec_) ? ListPublished() : ListServed(plan);
    std::map<TableId, CapturedTable> tables;
    for (const db::TableFacts& table : db::ReadTables(database_)) {
      const bool member = members.contains(table.oid);
      if (pipeline_.tables.selection.Selects(table.name) && (member || table.parent == 0)) {
        tables[table.oid] = {.name = table.name, .ready = member};
      }
    }
    return tables;
  }

  [[nodiscard]] std::unique_ptr<SnapshotReader> OpenReader() const override {
    return MakeSnapshotReader(database_, spec_);
  }

  void EnsureSlot() override { db::EnsureSlot(database_, spec_); }

  std::unique_ptr<ChangeStream> Start(const StreamOptions& options) override {
    return StartSlotStream(pipeline_, database_.OpenAnother(), keys_, roster_.shared(), options);
  }

  void CheckStart(CapturedTables& tables) override {
    if (database_.server().is_gauss()) restarts_.CheckStart(tables);
  }

  LogUsage Measure() override {
    const std::optional<db::SlotFacts> slot = db::ReadSlot(database_, spec_);
    const Lsn end = db::ReadWalEnd(database_);
    if (!slot) return {.end = end};
    return {end, slot->RetainedBytes(end), slot->confirmed.value_or(slot->restart), slot->active};
  }

  Lsn ReachableEnd() override { return db::ReadReachableWalEnd(database_); }

 private:
  void Describe(const std::set<db::Oid>& oids, const Checkpoint& stored, CapturedTables& captured) {
    const TableKeys keys = db::ReadPrimaryKeys(database_, oids);
    const UserTypes types = ReadTypesOfTables(database_, oids);
    columns_.Look(database_, stored.column_digests, captured);
    if (HidesAny(pipeline_.tables.rules)) names_.Poll(database_, stored, captured);
    captured.read_by = db::ReadWalEnd(database_);
    captured.keys = keys_->Update(stored, keys, captured.read_by);
    captured.types = keys_->UpdateTypes(stored.types, stored.progress, types, captured.read_by);
  }

  void NoteSignsOfGaps(const std::set<db::Oid>& oids, CapturedTables& captured) {
    const std::string& publication = spec_.publication.name;
    std::map<db::Oid, db::Oid> entries =
        db::UsesPublication(spec_) ? db::ReadMemberships(database_, publication) : roster_.lapses();
    for (auto& [oid, table] : captured.tables) {
      table.membership = MembershipOf(table.name, entries[oid]);
    }
    if (!db::UsesPublication(spec_)) return;
    std::map<db::Oid, std::uint32_t> edits = db::ReadPublicationEdits(database_, publication, oids);
    std::map<db::Oid, db::Oid> files;
    if (db::HidesTruncate(database_.server(), spec_)) files = db::ReadFileDigests(database_, oids);
    for (auto& [oid, table] : captured.tables) table.fingerprint = {edits[oid], files[oid]};
  }

  std::set<db::Oid> ListPublished() {
    const auto publication = db::ReadPublication(database_, spec_.publication.name);
    if (!publication) {
      throw Error(kNotStarted, "the publication {} does not exist", spec_.publication.name);
    }
    return publication->members;
  }

  std::set<db::Oid> ListServed(const SharedPlan& plan) {
    if (!db::ReadSlot(database_, spec_)) {
      throw Error(kNotStarted, "the slot {} does not exist", spec_.slot.name);
    }
    if (!plan) return db::ReadServable(database_, pipeline_);
    std::set<db::Oid> captured;
    for (const auto& [id, whole] : plan->known) captured.insert(id);
    return captured;
  }

  std::string ReadHistory() {
    if (timeline_ == 1) return "";
    const db::Rows rows =
        database_.OpenReplication()->Query(fmt::format("TIMELINE_HISTORY {}", timeline_));
    return rows.empty() ? "" : rows.front().at(1);
  }

  // If someone publishes a table during a transaction that writes to it, openGauss sends none of
  // the table's rows from then on, until a client connects anew past that transaction.
  // The stored keys say which tables are past that, so a suspect is kept out of `keys_to_store`.
  void ReconnectPastWriters(const std::set<db::Oid>& tables, const Checkpoint& stored,
                            TableKeys& keys_to_store) {
    std::erase_if(suspects_, [&](db::Oid oid) { return !tables.contains(oid); });
    const std::size_t before = suspects_.size();
    const auto is_stored = [&](db::Oid oid) { return stored.keys.contains(oid); };
    for (const db::Oid oid : tables) {
      if (!is_stored(oid) && !trusted_.contains(oid)) suspects_.insert(oid);
    }
    if (suspects_.empty()) return;
    if (std::ranges::all_of(suspects_, is_stored)) {
      throw Error(kReconnecting, "a table has been added to the publication");
    }
    if (suspects_.size() > before) {
      writers_ = db::ReadWriters(database_, suspects_);
      reconnect_at_.reset();
    }
    db::ForgetEnded(database_, writers_);
    if (!reconnect_at_ && writers_.empty()) reconnect_at_ = db::ReadReachableWalEnd(database_);
    // The slot can be held behind the checkpoint, and a new stream starts at the slot.
    const std::optional<db::SlotFacts> slot = db::ReadSlot(database_, spec_);
    if (reconnect_at_ && slot &&
        slot->confirmed.value_or(stored.progress->position) >= *reconnect_at_)
      return;
    for (const db::Oid oid : suspects_) keys_to_store.erase(oid);
  }

  const Pipeline& pipeline_;
  const SourceSpec& spec_;
  db::Database database_;
  SourceIdentity identity_;
  std::uint32_t timeline_ = 0;
  std::shared_ptr<KeyMemory> keys_ = std::make_shared<KeyMemory>();
  ColumnWatch columns_;
  db::NewTables new_tables_;
  NameWatch names_;
  RosterKeeper roster_{spec_};
  RestartWatch restarts_{database_, spec_};

  std::set<db::Oid> trusted_;  // Published by us, between the transactions of their writers.
  std::set<db::Oid> suspects_;
  db::Writers writers_;
  std::optional<Lsn> reconnect_at_;
};

}  // namespace

std::unique_ptr<Source> OpenSource(const Pipeline& pipeline, db::Database database) {
  return std::make_unique<PostgresSource>(pipeline, std::move(database));
}

}  // namespace vastcdc::postgres
