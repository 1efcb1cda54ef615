#include "tests/unit/simulation/memory_source.h"

#include <algorithm>
#include <array>

#include "common/db/causes.h"

namespace vastcdc::simulation {
namespace {

// A row as a Change borrows it.
class RowValues {
 public:
  explicit RowValues(const std::optional<Row>& row) {
    if (!row) return;
    texts_ = {std::to_string(row->id), std::to_string(row->value), std::to_string(row->large)};
    for (const std::string& text : texts_) values_.push_back({Value::State::kText, text});
  }

  void LeaveOut(std::size_t from, Value::State state) {
    for (std::size_t i = from; i < values_.size(); ++i) values_[i] = {state};
  }
  [[nodiscard]] RowView view() const { return values_; }

 private:
  std::array<std::string, 3> texts_;
  std::vector<Value> values_;
};

Visibility VisibilityOf(const MemoryDatabase& database) {
  std::set<std::uint64_t> visible;
  for (std::size_t i = 0; i < database.log.size(); ++i) {
    if (database.log[i].visible) visible.insert(i + 1);
  }
  return [visible](std::uint64_t commit_id) { return visible.contains(commit_id); };
}

std::shared_ptr<const TableDefinition> DefinitionOf(TableId table) {
  auto schema = std::make_shared<TableSchema>(*MemoryDatabase::SchemaOf(table));
  std::int32_t number = 0;
  for (Column& column : schema->columns) column.number = ++number;
  return std::make_shared<TableDefinition>(TableDefinition{.schema = schema, .version = 1});
}

class MemoryStream : public ChangeStream {
 public:
  MemoryStream(MemoryDatabase& database, Faults& faults)
      : database_(database), faults_(faults), start_(*database.slot), sent_(start_) {}

  [[nodiscard]] StreamStart start() const override { return {MemoryDatabase::OffsetAt(start_)}; }
  [[nodiscard]] bool Repeats(const Progress& /*delivered*/) const override { return true; }
  [[nodiscard]] bool HasInput() const override { return sent_ < database_.log.size(); }
  void RequestOffset() override {}
  void AwaitAcknowledgement() override {}

  std::optional<Batch> Next(Duration /*wait*/) override {
    if (!HasInput() || faults_.OneIn(3)) return std::nullopt;
    faults_.Step();
    const LoggedCommit& commit = database_.log[sent_++];
    if (commit.changes.empty()) return Batch{MemoryDatabase::OffsetAt(sent_)};
    changes_.Clear();
    for (const RowChange& change : commit.changes) Add(change);
    return Batch{MemoryDatabase::OffsetAt(sent_), SourceInfo{.xid = sent_, .commit_id = sent_},
                 &changes_};
  }

  void Acknowledge(const Checkpoint& stored) override {
    if (stored.progress->offset.sequence == database_.slot) return;
    faults_.Step();
    database_.slot = stored.progress->offset.sequence;
  }

 private:
  void Add(const RowChange& change) {
    RowValues before(change.before);
    RowValues after(change.after);
    if (change.table == kToasted && change.before) {
      before.LeaveOut(1, Value::State::kAbsent);
      if (change.after && change.after->large == change.before->large) {
        after.LeaveOut(2, Value::State::kUnchanged);
      }
    }
    const Operation operation = !change.before ? Operation::kInsert
                                : change.after ? Operation::kUpdate
                                               : Operation::kDelete;
    changes_.Add(MemoryDatabase::SchemaOf(change.table),
                 {operation, nullptr, before.view(), after.view()});
  }

  MemoryDatabase& database_;
  Faults& faults_;
  const std::uint64_t start_;
  std::uint64_t sent_;
  Transaction changes_{{}};
};

class MemoryScan : public TableScan {
 public:
  MemoryScan(TableId table, Rows rows, Faults& faults)
      : table_(table), rows_(std::move(rows)), faults_(faults) {}

  std::size_t Read(std::size_t count, const std::function<void(const Change&)>& take) override {
    faults_.Step();
    std::size_t read = 0;
    for (; read < count && !rows_.empty(); ++read) {
      const Row row = rows_.extract(rows_.begin()).value();
      if (table_ != kKeyless) last_key_ = std::to_string(row.id);
      take({.schema = MemoryDatabase::SchemaOf(table_).get(), .after = RowValues(row).view()});
    }
    return read;
  }
  [[nodiscard]] std::string last_key() const override { return last_key_; }

 private:
  TableId table_;
  Rows rows_;
  Faults& faults_;
  std::string last_key_;
};

class MemoryView : public ReadView {
 public:
  MemoryView(MemoryDatabase& database, Faults& faults, const std::set<TableId>& tables)
      : database_(database), faults_(faults), visibility_(VisibilityOf(database)) {
    for (const TableId table : tables) {
      schemas_[table] = MemoryDatabase::SchemaOf(table);
      rows_[table] = database.RowsAt(table, database.log.size(), /*only_visible=*/true);
    }
    database.log.emplace_back();
    end_ = database.end();
    ++database.views_open;
  }
  ~MemoryView() override { MemoryView::Close(); }

  [[nodiscard]] const TableSchemas& tables() const override { return schemas_; }
  [[nodiscard]] const std::map<TableId, Error>& refused() const override { return refused_; }
  [[nodiscard]] Offset end() const override { return end_; }
  [[nodiscard]] const Visibility& visibility() const override { return visibility_; }

  std::vector<KeyRange> Split(TableId table, std::size_t count) override {
    const std::vector<Row> rows(rows_.at(table).begin(), rows_.at(table).end());
    count = std::min(count, rows.size());
    std::vector<KeyRange> ranges(1);
    for (std::size_t i = 1; i < count; ++i) {
      ranges.back().until = std::to_string(rows[i * rows.size() / count - 1].id);
      ranges.push_back({.after = ranges.back().until});
    }
    return ranges;
  }

  std::unique_ptr<TableScan> Scan(TableId table, const KeyRange& range) override {
    if (range.after == "void") return nullptr;
    Rows rows = rows_.at(table);
    std::erase_if(rows, [&](const Row& row) {
      return (!range.after.empty() && row.id <= std::stoi(range.after)) ||
             (!range.until.empty() && row.id > std::stoi(range.until));
    });
    return std::make_unique<MemoryScan>(table, std::move(rows), faults_);
  }

  bool YieldLocks() override {
    if (database_.wants_locks) Close();
    return closed_;
  }
  void Close() override {
    if (!std::exchange(closed_, true)) --database_.views_open;
  }

 private:
  MemoryDatabase& database_;
  Faults& faults_;
  Visibility visibility_;
  TableSchemas schemas_;
  std::map<TableId, Rows> rows_;
  std::map<TableId, Error> refused_;
  Offset end_;
  bool closed_ = false;
};

class MemorySnapshotReader : public SnapshotReader {
 public:
  MemorySnapshotReader(MemoryDatabase& database, Faults& faults)
      : database_(database), faults_(faults) {}

  Offset LogEnd() override { return database_.end(); }
  Visibility CurrentVisibility() override { return VisibilityOf(database_); }

  std::map<TableId, std::uint64_t> EstimateRows(const std::set<TableId>& tables) override {
    std::map<TableId, std::uint64_t> estimates;
    for (const auto& [table, rows] : database_.first_rows) {
      if (tables.contains(table)) estimates[table] = rows.size();
    }
    return estimates;
  }

  Writers ListWriters(const std::set<TableId>& tables) override {
    faults_.Step();
    Writers writers;
    for (std::size_t i = 0; i < database_.log.size(); ++i) {
      for (const RowChange& change : database_.log[i].changes) {
        if (database_.log[i].visible || !tables.contains(change.table)) continue;
        writers.emplace(change.table, std::to_string(i));
      }
    }
    return writers;
  }

  void ForgetEnded(Writers& writers) override {
    std::erase_if(writers, [&](const auto& writer) {
      return database_.log[std::stoul(writer.second)].visible;
    });
  }

  std::unique_ptr<ReadView> OpenView(const std::set<TableId>& tables) override {
    faults_.Step();
    return std::make_unique<MemoryView>(database_, faults_, tables);
  }

 private:
  MemoryDatabase& database_;
  Faults& faults_;
};

class MemorySource : public Source {
 public:
  MemorySource(MemoryDatabase& database, Faults& faults) : database_(database), faults_(faults) {}

  [[nodiscard]] const SourceIdentity& identity() const override { return identity_; }
  [[nodiscard]] std::uint32_t timeline() const override { return 1; }
  std::optional<Error> CheckResume(const Progress& /*progress*/) override { return std::nullopt; }
  LogUsage Measure() override { return {database_.end()}; }
  Offset ReachableEnd() override { return database_.end(); }

  std::optional<Error> CheckLog(bool begun) override {
    faults_.Step();
    if (database_.slot || !begun) return std::nullopt;
    return Error(db::kSlotLost, "the slot is gone");
  }

  CapturedTables Provision(const Checkpoint& stored, bool renew_log) override {
    faults_.Step();
    if (renew_log || !database_.slot) database_.slot = database_.log.size();
    faults_.Step();
    return PollTables(stored);
  }

  std::unique_ptr<ChangeStream> Attach(const StreamOptions& /*options*/,
                                       CapturedTables& /*tables*/) override {
    faults_.Step();
    return std::make_unique<MemoryStream>(database_, faults_);
  }

  CapturedTables PollTables(const Checkpoint& /*stored*/) override {
    return {.tables = ListTables({}), .read_after = database_.end(), .read_by = database_.end()};
  }

  std::map<TableId, TableName> ListReadable() override {
    std::map<TableId, TableName> names;
    for (const auto& [id, table] : ListTables({})) names[id] = table.name;
    return names;
  }

  std::map<TableId, CapturedTable> ListTables(const std::optional<Progress>& /*latest*/) override {
    std::map<TableId, CapturedTable> tables;
    for (const auto& [id, rows] : database_.first_rows) {
      tables[id] = {.name = MemoryDatabase::SchemaOf(id)->name,
                    .asked_for = true,
                    .has_key = id != kKeyless,
                    .fingerprint = {id},
                    .definition = DefinitionOf(id)};
    }
    return tables;
  }

  [[nodiscard]] std::unique_ptr<SnapshotReader> OpenSnapshotReader(
      const WaitContext& /*wait*/) const override {
    return std::make_unique<MemorySnapshotReader>(database_, faults_);
  }

 private:
  MemoryDatabase& database_;
  Faults& faults_;
  const SourceIdentity identity_{"memory", {{"name", "one"}}};
};

}  // namespace

std::unique_ptr<Source> OpenMemorySource(MemoryDatabase& database, Faults& faults) {
  return std::make_unique<MemorySource>(database, faults);
}

}  // namespace vastcdc::simulation
