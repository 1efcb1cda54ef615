#include "worker/source/mysql/mysql_source.h"

#include "common/base/wait.h"
#include "common/db/mysql/admin/preflight.h"
#include "common/db/mysql/causes.h"
#include "worker/source/causes.h"
#include "worker/source/mysql/catalog_loader.h"
#include "worker/source/mysql/schema/cascades.h"
#include "worker/source/mysql/snapshot/reader_locks.h"
#include "worker/source/mysql/snapshot/snapshot_reader.h"
#include "worker/source/mysql/stream/binlog_stream.h"
#include "worker/source/mysql/stream/retention_meter.h"
#include "worker/source/mysql/stream/starting.h"

namespace vastcdc::mysql {
namespace {

// The server takes a moment to notice that a worker has gone.
constexpr Duration kLockReleaseWait = 2s;
// A worker whose machine has vanished keeps its lock for this long.
constexpr int kLockSeconds = 30;
constexpr int kFirstWithPointInJson = 80004;

Catalog StoredCatalog(const std::optional<Progress>& progress) {
  const bool has_one = progress && progress->tables && progress->source.engine == "mysql";
  return Catalog::Parse(has_one ? progress->tables->definitions->catalog : "");
}

class MysqlSource : public Source {
 public:
  MysqlSource(const Pipeline& pipeline, const SecretReader& secrets, WaitContext wait)
      : pipeline_(pipeline), wait_(std::move(wait)), database_(pipeline.source, secrets, wait_) {
    Checklist list;
    CheckServer(list, database_, pipeline_);
    list.ThrowIfFailed();
    shared_->logs_cascades = LogsCascades(*database_.server);
    if (database_.server->version() < kFirstWithPointInJson) {
      shared_->json_style = JsonStyle::kBareWholeDoubles;
    }
  }

  [[nodiscard]] const SourceIdentity& identity() const override { return identity_; }
  [[nodiscard]] std::uint32_t timeline() const override { return 0; }

  std::optional<Error> CheckLog(bool /*begun*/) override {
    const auto is_free = [&] { return !IsLocked(session_, pipeline_.source); };
    if (WaitUntil(is_free, kLockReleaseWait, 20ms, wait_.stop)) return std::nullopt;
    return LockedError();
  }

  std::optional<Error> CheckResume(const Progress& progress) override try {
    std::ignore = FindResumption(database_, progress.offset, wait_);
    return std::nullopt;
  } catch (const Error& error) {
    if (error.cause() != db::kSlotLost && error.cause() != kSourceRewound) throw;
    return error;
  }

  // Which tables there are at the stream's offset is known only once it seeks.
  CapturedTables Provision(const Checkpoint& stored, bool /*renew_log*/) override {
    selection_ = stored.selection;
    is_first_start_ = !stored.progress && !stored.lost;
    const std::set<TableName> names = mysql::ListTables(session_, pipeline_.tables.selection);
    Checklist list;
    CheckTables(list, database_, pipeline_, names, !is_first_start_);
    list.ThrowIfFailed();
    const Catalog catalog = StoredCatalog(stored.progress);
    CapturedTables captured;
    for (const auto& [name, table] : catalog.tables()) {
      if (table->streamed() && pipeline_.tables.selection.Selects(name)) {
        captured.tables[table->id] = {name};
      }
    }
    TableId made_up = kFirstMadeUpId;
    for (const TableName& name : names) {
      if (selection_ && selection_->Selects(name)) continue;
      const CatalogTable* known = catalog.Find(name);
      captured.tables[known != nullptr ? known->id : made_up++] = {.name = name, .asked_for = true};
    }
    return captured;
  }

  std::unique_ptr<ChangeStream> Attach(const StreamOptions& options,
                                       CapturedTables& /*tables*/) override {
    Lock(session_, pipeline_.source);
    shared_->reader_owner = pipeline_.source.slot.name;
    KillFormerReaders(session_, shared_->reader_owner);
    session_.Query(fmt::format("SET wait_timeout = {}", kLockSeconds * options.timeout_factor));
    return MakeBinlogStream(
        {pipeline_, database_, shared_, std::bind_front(&MysqlSource::Seek, this)},
        FindStart(database_, is_first_start_ ? pipeline_.source.start_at : StartAt(), wait_),
        options);
  }

  CapturedTables PollTables(const Checkpoint& /*stored*/) override {
    AnswerDoubts(*shared_, database_, pipeline_.tables);
    return Capture();
  }

  std::map<TableId, CapturedTable> ListTables(const std::optional<Progress>& latest) override {
    if (!latest) throw Error(kNotStarted, "the pipeline has stored no position");
    std::ignore = Locate(*latest);
    shared_->streamed.Set({StoredCatalog(latest)});
    std::map<TableId, CapturedTable> tables;
    for (const auto& [name, table] : shared_->streamed.Get()->catalog.tables()) {
      if (!pipeline_.tables.selection.Selects(name)) continue;
      tables[table->id] = {.name = name, .ready = table->streamed() && table->known};
    }
    return tables;
  }

  std::map<TableId, TableName> ListReadable() override {
    shared_->streamed.Set({LoadCatalog({}, database_, pipeline_, std::nullopt)});
    std::map<TableId, TableName> tables;
    for (const auto& [name, table] : shared_->streamed.Get()->catalog.tables()) {
      if (table->streamed()) tables[table->id] = name;
    }
    return tables;
  }

  LogUsage Measure() override {
    return {.end = ReachableEnd(),
            .active = IsLocked(session_, pipeline_.source),
            .retention_left = retention_.TimeLeft(database_, *shared_->stored.Get(), wait_)};
  }

  Offset ReachableEnd() override { return shared_->starts.ReadEnd(session_, *database_.server); }

  [[nodiscard]] std::unique_ptr<SnapshotReader> OpenSnapshotReader(
      const WaitContext& wait) const override {
    return MakeSnapshotReader(database_.server, shared_, wait);
  }

 private:
  Place Locate(const Progress& progress) {
    Resumption resumption = FindResumption(database_, progress.offset, wait_);
    shared_->starts.Note(resumption.place.at.file, resumption.file_start);
    if (const auto& prepared = resumption.place.prepared) {
      shared_->starts.Note(prepared->at.file, prepared->sequence - prepared->at.position);
    }
    return std::move(resumption.place);
  }

  Place Seek(const Progress& progress, bool anew, CapturedTables& tables) {
    Place place = Locate(progress);
    Catalog catalog = StoredCatalog(progress);
    if (anew || catalog.charsets.empty()) {
      catalog = LoadCatalog(catalog, database_, pipeline_, selection_);
      for (const TableName& name :
           FindAlteredSince(place, database_, pipeline_.tables, catalog, wait_)) {
        if (catalog.Find(name) == nullptr) continue;
        CatalogTable table = *catalog.Find(name);
        table.known = table.asked_for = false;
        catalog.Put(name, std::move(table));
      }
    } else {
      ApplySelection(catalog, database_, pipeline_, selection_);
      std::set<TableName> doubted =
          shared_->logs_cascades ? std::set<TableName>() : AncestorsOf(catalog);
      for (const auto& [name, table] : catalog.tables()) {
        if (pipeline_.tables.selection.Selects(name)) doubted.insert(name);
      }
      shared_->Doubt(doubted);
    }
    shared_->streamed.Set({std::move(catalog), progress.offset});
    shared_->stored.Set({progress.offset.sequence, place.ToString()});
    tables = PollTables({});
    return place;
  }

  const CapturedTables& Capture() {
    const std::shared_ptr<const StreamedCatalog> streamed = shared_->streamed.Get();
    if (std::exchange(captured_from_, streamed) != streamed) {
      captured_ = streamed->catalog.Capture(pipeline_, streamed->since, shared_->logs_cascades);
    }
    return captured_;
  }

  const Pipeline& pipeline_;
  const WaitContext wait_;
  const Database database_;
  Connection& session_ = *database_.session;
  const SourceIdentity identity_ = IdentityOf(pipeline_.source);
  const std::shared_ptr<SharedState> shared_ = std::make_shared<SharedState>();
  std::optional<TableSelection> selection_;  // The checkpoint's.
  bool is_first_start_ = false;
  std::shared_ptr<const StreamedCatalog> captured_from_;
  CapturedTables captured_;
  RetentionMeter retention_;
};

}  // namespace

std::unique_ptr<Source> OpenSource(const Pipeline& pipeline, const SecretReader& secrets,
                                   const WaitContext& wait) {
  return std::make_unique<MysqlSource>(pipeline, secrets, wait);
}

}  // namespace vastcdc::mysql
