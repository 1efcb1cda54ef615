#include "worker/source/postgres/snapshot/sql_snapshot_reader.h"

#include <thread>

#include "common/base/log.h"
#include "common/base/wait.h"
#include "common/db/causes.h"
#include "common/db/postgres/admin/slot.h"
#include "common/db/postgres/offsets.h"
#include "worker/source/causes.h"
#include "worker/source/postgres/decoding/relation.h"
#include "worker/source/postgres/schema/live_catalog.h"
#include "worker/source/postgres/snapshot/cursor_scan.h"
#include "worker/source/postgres/snapshot/visibility.h"
#include "worker/source/postgres/stream/plugin_session.h"

namespace vastcdc::postgres {
namespace {

constexpr Duration kYieldPeriod = 200ms;
constexpr Duration kCommitGrace = 500ms;
constexpr Duration kCancelTimeout = 2s;

// Two sessions, made when first needed, so that a pipeline without copies holds neither.
class ReaderSessions {
 public:
  ReaderSessions(const db::Database& origin, const SourceSpec& source, WaitContext wait)
      : origin_(origin), source_(source), wait_(std::move(wait)) {}

  // It keeps the database's own settings, and stays out of the view's transaction.
  db::Database& side() {
    if (!side_) side_.emplace(origin_.OpenAnother(wait_));
    return *side_;
  }

  db::Database& viewing() {
    if (viewing_) return *viewing_;
    db::Database database = origin_.OpenAnother(wait_);
    database.UseStreamForms();
    if (const auto setup = SessionSetup(database.server(), source_)) database.Query(*setup);
    // Each view reads a little of what remains, and must not sort all of that.
    database.Query("SET enable_sort = off; SET cursor_tuple_fraction = 0.0001");
    return viewing_.emplace(std::move(database));
  }

  void EndTransaction() noexcept {
    try {
      if (viewing_) viewing_->Query("ROLLBACK");
    } catch (const std::exception&) {
      if (viewing_->busy() && !backend_.empty()) CancelStatement();
      viewing_.reset();
    }
    backend_.clear();
  }

  // Within a transaction, since openGauss's thread pool moves a session between them.
  void NoteBackend() { backend_ = viewing().QueryValue("SELECT pg_backend_pid()"); }

 private:
  // A server that is sorting does not notice a closed socket, and would keep the view's locks.
  void CancelStatement() noexcept {
    try {
      const std::jthread timer([&](const std::stop_token& done) {
        if (SleepFor(kCancelTimeout, done)) cancel_timeout_.request_stop();
      });
      origin_.OpenAnother({cancel_timeout_.get_token()})
          .Query("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE pid::text = $1",
                 {backend_});
    } catch (const std::exception& error) {
      log::Debug("a read could not be cancelled: {}", error.what());
    }
  }

  const db::Database& origin_;
  const SourceSpec& source_;
  const WaitContext wait_;
  std::optional<db::Database> side_;
  std::optional<db::Database> viewing_;
  std::string backend_;
  std::stop_source cancel_timeout_;
};

class SqlView : public ReadView {
 public:
  explicit SqlView(ReaderSessions& sessions) : sessions_(sessions) {}
  ~SqlView() override { SqlView::Close(); }

  void Open(const std::set<TableId>& wanted, const SourceSpec& source) {
    std::map<db::Oid, TableAccess> locked = Admit(sessions_.side(), wanted);
    // A commit refreshes the snapshot that openGauss caches, and puts each view past the last.
    sessions_.side().Query("SELECT txid_current()");
    while (!TryToLock(locked)) sessions_.EndTransaction();
    db::Database& database = sessions_.viewing();
    visibility_ = ReadVisibility(database);
    sessions_.NoteBackend();
    std::set<TableId> ids;
    for (const auto& [id, access] : locked) ids.insert(id);
    if (database.capabilities().snapshots_omit_running) LetCommitsFinish(ids);
    end_ = OffsetOf(db::ReadReachableWalEnd(sessions_.side()));

    LiveCatalog catalog(sessions_.side());
    for (const auto& [id, access] : Admit(database, ids)) {
      if (access.name != locked.at(id).name) {
        refused_.emplace(id, Error(kTableBusy, "{} is being renamed", access.name.ToString()));
        continue;
      }
      ScanTarget& target = targets_[id] = {access, ReadLayout(database, id, access, source)};
      schemas_[id] = target.schema =
          std::make_shared<const TableSchema>(MakeSchema(target.layout.relation, catalog));
    }
  }

  [[nodiscard]] const TableSchemas& tables() const override { return schemas_; }
  [[nodiscard]] const std::map<TableId, Error>& refused() const override { return refused_; }
  [[nodiscard]] Offset end() const override { return end_; }
  [[nodiscard]] const Visibility& visibility() const override { return visibility_; }

  std::vector<KeyRange> Split(TableId table, std::size_t count) override {
    return SplitByKey(sessions_.viewing(), targets_.at(table),
                      EstimateRows(sessions_.side(), {table}).at(table), count);
  }

  std::unique_ptr<TableScan> Scan(TableId table, const KeyRange& range) override {
    return StartCursorScan(sessions_.viewing(), targets_.at(table), range);
  }

  std::unique_ptr<TableScan> ScanWithOrigins(TableId table) override {
    return StartScanWithOrigins(sessions_.viewing(), targets_.at(table));
  }

  bool YieldLocks() override {
    if (closed_ || Now() < ask_at_) return closed_;
    const Instant asked_at = Now();
    const db::Rows waiting = sessions_.viewing().Query(R"(
        SELECT 1 FROM pg_locks WHERE locktype IN ('relation', 'partition')
         GROUP BY database, relation, classid, objid
        HAVING max((pid = pg_backend_pid())::int) = 1
           AND max((NOT granted AND mode = 'AccessExclusiveLock')::int) = 1)");
    // On a busy server the answer is slow, and asking must not be all that the thread does.
    ask_at_ = Now() + std::max<Instant::duration>(kYieldPeriod, 4 * (Now() - asked_at));
    if (waiting.empty()) return false;
    log::Info("a read of tables gives way to a change of their definition");
    Close();
    return true;
  }

  void Close() override {
    if (!std::exchange(closed_, true)) sessions_.EndTransaction();
  }

 private:
  std::map<db::Oid, TableAccess> Admit(db::Database& database, const std::set<TableId>& wanted) {
    std::map<db::Oid, TableAccess> tables = ReadAccess(database, wanted);
    for (const TableId id : wanted) {
      const auto found = tables.find(id);
      if (found == tables.end()) {
        refused_.emplace(id, Error(kTableBusy, "the table with id {} has been dropped", id));
      } else if (found->second.refusal) {
        refused_.emplace(id, found->second.refusal->ToError());
        tables.erase(found);
      }
    }
    return tables;
  }

  // Before the snapshot: a TRUNCATE or a rewrite after it would make the table look empty.
  bool TryToLock(std::map<db::Oid, TableAccess>& tables) {
    db::Database& database = sessions_.viewing();
    database.Query("START TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY");
    for (const auto& [id, access] : tables) {
      try {
        database.Lock(fmt::format("LOCK TABLE {} IN ACCESS SHARE MODE", access.target));
      } catch (const Error& error) {
        if (error.cause() != db::kDatabaseBusy && error.cause() != db::kDatabaseError) throw;
        if (error.cause() == db::kDatabaseError && !HasLeft(id, access.name)) {
          // It may have been renamed and back, which does not happen twice.
          if (failed_once_.insert(id).second) return false;
          throw;
        }
        refused_.emplace(id, Error(kTableBusy, "{} is locked, or has just been dropped or renamed",
                                   access.name.ToString()));
        tables.erase(db::Oid(id));
        return false;
      }
    }
    return true;
  }

  // No SQLSTATE tells: a statement that the server misreads can also name a missing table.
  bool HasLeft(db::Oid id, const TableName& name) {
    const std::map<db::Oid, TableAccess> today = ReadAccess(sessions_.side(), {id});
    return !today.contains(id) || today.at(id).name != name;
  }

  // openGauss numbers a commit just before it logs it, so the snapshot can see one that is not yet
  // in the WAL. A writer that outlasts this wait was not that far.
  void LetCommitsFinish(const std::set<TableId>& tables) {
    db::Writers writers = db::ReadWriters(sessions_.side(), tables);
    const auto all_ended = [&] {
      db::ForgetEnded(sessions_.side(), writers);
      return writers.empty();
    };
    WaitUntil(all_ended, kCommitGrace, 5ms);
  }

  ReaderSessions& sessions_;
  std::map<TableId, ScanTarget> targets_;
  TableSchemas schemas_;
  std::map<TableId, Error> refused_;
  std::set<TableId> failed_once_;
  Visibility visibility_;
  Offset end_;
  Instant ask_at_ = Now() + kYieldPeriod;
  bool closed_ = false;
};

class SqlSnapshotReader : public SnapshotReader {
 public:
  SqlSnapshotReader(const db::Database& origin, const SourceSpec& source, const WaitContext& wait)
      : sessions_(origin, source, wait), source_(source) {}

  Offset LogEnd() override { return OffsetOf(db::ReadWalEnd(sessions_.side())); }

  std::map<TableId, std::uint64_t> EstimateRows(const std::set<TableId>& tables) override {
    return postgres::EstimateRows(sessions_.side(), tables);
  }

  Writers ListWriters(const std::set<TableId>& tables) override {
    return db::ReadWriters(sessions_.side(), tables);
  }

  void ForgetEnded(Writers& writers) override { db::ForgetEnded(sessions_.side(), writers); }

  Visibility CurrentVisibility() override { return ReadVisibility(sessions_.side()); }

  std::unique_ptr<ReadView> OpenView(const std::set<TableId>& tables) override {
    auto view = std::make_unique<SqlView>(sessions_);
    view->Open(tables, source_);
    return view;
  }

 private:
  ReaderSessions sessions_;
  const SourceSpec& source_;
};

}  // namespace

std::unique_ptr<SnapshotReader> MakeSnapshotReader(const db::Database& origin,
                                                   const SourceSpec& source,
                                                   const WaitContext& wait) {
  return std::make_unique<SqlSnapshotReader>(origin, source, wait);
}

}  // namespace vastcdc::postgres
