#include "worker/source/mysql/snapshot/snapshot_reader.h"

#include <algorithm>

#include "common/base/text.h"
#include "common/db/mysql/causes.h"
#include "worker/source/causes.h"
#include "worker/source/mysql/snapshot/consistent_snapshot.h"
#include "worker/source/mysql/snapshot/reader_locks.h"
#include "worker/source/mysql/snapshot/table_scan.h"

namespace vastcdc::mysql {
namespace {

// Where no index gives the key's order, the first rows wait for a sort of the whole table.
constexpr Duration kScanTimeout = 30min;
constexpr Duration kLockWatchPeriod = 50ms;

// Each connects when first used.
class Sessions {
 public:
  Sessions(std::shared_ptr<const Server> server, std::string owner, WaitContext wait)
      : server_(std::move(server)), owner_(std::move(owner)), wait_(std::move(wait)) {}

  [[nodiscard]] const Server& server() const { return *server_; }
  [[nodiscard]] const WaitContext& wait() const { return wait_; }

  Connection& ForQuestions() {
    if (!questions_) questions_ = server_->Connect(wait_);
    return *questions_;
  }

  Connection& ForRows() {
    if (rows_) return *rows_;
    rows_ = server_->Connect(wait_, kScanTimeout);
    if (!owner_.empty()) TakeReaderLock(*rows_, owner_);
    rows_->Query("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ");
    // Texts come as they are stored, like those in the binlog.
    rows_->Query(fmt::format("SET character_set_results = NULL, {} = 0",
                             server_->is_mariadb() ? "max_statement_time" : "max_execution_time"));
    return *rows_;
  }

  // Only the end of its session ends a query whose rows have not all been read.
  void EndTransaction() {
    try {
      if (rows_ && !rows_->reading()) return void(rows_->Query("ROLLBACK"));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next use will report it.
    }
    rows_.reset();
  }

 private:
  const std::shared_ptr<const Server> server_;
  const std::string owner_;
  const WaitContext wait_;
  std::unique_ptr<Connection> questions_;
  std::unique_ptr<Connection> rows_;
};

// It reads by the stream's definitions, which can be behind the server's. The stream then meets
// that DDL before the view's end, and the view is given up.
class MysqlView : public ReadView {
 public:
  MysqlView(Sessions& sessions, SharedState& shared, const std::set<TableId>& ids)
      : sessions_(sessions) {
    Connection& session = sessions.ForRows();
    const std::optional<SnapshotBounds> bounds =
        BeginSnapshot(session, sessions.server(), shared.starts, sessions.wait());
    for (const TableId id : ids) {
      refused_.emplace(id, Error(kTableBusy, "a table has just been altered"));
    }
    const std::shared_ptr<const StreamedCatalog> streamed = shared.streamed.Get();
    for (const auto& [name, table] : streamed->catalog.tables()) {
      if (!ids.contains(table->id) || !table->known) continue;
      refused_.erase(table->id);
      if (bounds) {
        Lock(session, table);
      } else {
        refused_.emplace(table->id,
                         Error(kTableBusy,
                               "the copy of {} waits for a transaction whose commit is not yet "
                               "visible, as when it waits for a replica",
                               name.ToString()));
      }
    }
    bounds_ = bounds.value_or(SnapshotBounds());
    visibility_ = [until = bounds_.sees_until](std::uint64_t commit) { return commit <= until; };
    end_ = shared.starts.ReadEnd(session, sessions.server());
  }
  ~MysqlView() override { MysqlView::Close(); }

  [[nodiscard]] const TableSchemas& tables() const override { return schemas_; }
  [[nodiscard]] const std::map<TableId, Error>& refused() const override { return refused_; }
  [[nodiscard]] Offset end() const override { return end_; }
  [[nodiscard]] const Visibility& visibility() const override { return visibility_; }
  [[nodiscard]] std::uint64_t unsure_until() const override { return bounds_.unsure_until; }

  std::vector<KeyRange> Split(TableId table, std::size_t count) override {
    return SplitTable(sessions_.ForRows(), *tables_.at(table), count);
  }
  std::unique_ptr<TableScan> Scan(TableId table, const KeyRange& range) override {
    return StartScan(sessions_.ForRows(), *tables_.at(table), range);
  }

  bool YieldLocks() override {
    if (closed_ || Now() < watch_at_) return closed_;
    watch_at_ = Now() + kLockWatchPeriod;
    // A backup's FLUSH TABLES waits for any query, and holds up all writes meanwhile.
    const auto waits_for_us = [&](const Row& waiter) {
      const std::string statement = LowerAscii(waiter.at(1));
      return waiter.at(0).ends_with("flush") || statement.empty() ||
             Contains(statement, "database") ||
             std::ranges::any_of(schemas_, [&](const auto& table) {
               return Contains(statement, LowerAscii(table.second->name.table));
             });
    };
    if (std::ranges::any_of(
            sessions_.ForQuestions().Query(
                "SELECT state, info FROM information_schema.processlist WHERE state"
                " IN ('Waiting for table metadata lock', 'Waiting for table flush')"),
            waits_for_us)) {
      Close();
    }
    return closed_;
  }

  void Close() override {
    if (!std::exchange(closed_, true)) sessions_.EndTransaction();
  }

 private:
  // The transaction keeps the metadata lock of each table that it has named.
  void Lock(Connection& session, const std::shared_ptr<const CatalogTable>& table) {
    const SchemaPtr& schema = table->definition->schema;
    try {
      session.Query(SelectAll(*table) + " LIMIT 1");
      schemas_[table->id] = schema;
      tables_[table->id] = table;
    } catch (const ServerError& error) {
      if (error.cause() == db::kDatabaseUnreachable) throw;
      refused_.emplace(table->id,
                       Error(error.cause() == kPermissionDenied ? kTableUnreadable : kTableBusy,
                             "{} cannot be read: {}", schema->name.ToString(), error.detail()));
    }
  }

  Sessions& sessions_;
  std::map<TableId, std::shared_ptr<const CatalogTable>> tables_;
  TableSchemas schemas_;
  std::map<TableId, Error> refused_;
  SnapshotBounds bounds_;
  Offset end_;
  Visibility visibility_;
  Instant watch_at_;
  bool closed_ = false;
};

class MysqlSnapshotReader : public SnapshotReader {
 public:
  MysqlSnapshotReader(std::shared_ptr<const Server> server, std::shared_ptr<SharedState> shared,
                      WaitContext wait)
      : sessions_(std::move(server), shared->reader_owner, std::move(wait)),
        shared_(std::move(shared)) {}

  Offset LogEnd() override {
    return shared_->starts.ReadEnd(sessions_.ForQuestions(), sessions_.server());
  }

  std::map<TableId, std::uint64_t> EstimateRows(const std::set<TableId>& tables) override {
    const std::shared_ptr<const StreamedCatalog> streamed = shared_->streamed.Get();
    std::set<std::string> databases;
    for (const auto& [name, table] : streamed->catalog.tables()) {
      if (tables.contains(table->id)) databases.insert(name.schema);
    }
    std::map<TableId, std::uint64_t> estimates;
    for (const std::string& database : databases) {
      for (const Row& row :
           sessions_.ForQuestions().Query("SELECT table_name, table_rows FROM "
                                          "information_schema.tables WHERE table_schema = " +
                                          TextLiteral(database))) {
        const CatalogTable* table = streamed->catalog.Find({database, row.at(0)});
        if (table == nullptr || !tables.contains(table->id)) continue;
        estimates[table->id] = ParseInteger<std::uint64_t>(row.at(1)).value_or(0);
      }
    }
    return estimates;
  }

  // OpenView itself waits for all that has been logged.
  Writers ListWriters(const std::set<TableId>& /*tables*/) override { return {}; }
  void ForgetEnded(Writers& /*writers*/) override {}
  Visibility CurrentVisibility() override {
    return [](std::uint64_t /*commit*/) { return true; };
  }

  std::unique_ptr<ReadView> OpenView(const std::set<TableId>& tables) override {
    return std::make_unique<MysqlView>(sessions_, *shared_, tables);
  }

 private:
  Sessions sessions_;
  const std::shared_ptr<SharedState> shared_;
};

}  // namespace

std::unique_ptr<SnapshotReader> MakeSnapshotReader(std::shared_ptr<const Server> server,
                                                   std::shared_ptr<SharedState> shared,
                                                   WaitContext wait) {
  return std::make_unique<MysqlSnapshotReader>(std::move(server), std::move(shared),
                                               std::move(wait));
}

}  // namespace vastcdc::mysql
