#include "worker/check/check.h"

#include "common/base/text.h"
#include "common/db/postgres/admin/preflight.h"
#include "common/spec/names.h"
#include "worker/check/causes.h"
#include "worker/check/kafka_check.h"
#include "worker/pipeline/first_start.h"
#include "worker/pipeline/formats.h"
#include "worker/pipeline/resume.h"
#include "worker/pipeline/takeover.h"
#include "worker/sink/kafka/exactly_once.h"
#include "worker/source/postgres/decoding/roster.h"
#include "worker/source/postgres/postgres_source.h"
#include "worker/source/postgres/schema/inspection.h"
#include "worker/subscription/hiding.h"
#include "worker/subscription/rule_guard.h"
#include "worker/subscription/subscription.h"

namespace vastcdc::check {
namespace {

class PipelineCheck {
 public:
  PipelineCheck(const Pipeline& pipeline, const SecretReader& secrets, CheckpointStore& store)
      : pipeline_(pipeline), secrets_(secrets), store_(store), format_(MakeFormat(pipeline)) {}

  Checklist Run(const std::function<void()>& probe_state_dir) {
    const bool usable = !probe_state_dir || list_.Guard("state folder", probe_state_dir);
    try {
      stored_ = store_.Load();
    } catch (const Error&) {
      if (usable) throw;
    }
    std::set<std::string> topics = SideTopics(pipeline_, *format_);
    if (pipeline_.kafka.exactly_once) topics.insert(pipeline_.kafka.state_topic);
    if (std::optional<db::Database> database = LogIn()) {
      const auto tables = db::CheckSource(list_, *database, pipeline_, stored_.selection,
                                          postgres::Roster(stored_.roster).members());
      for (const auto& [oid, name] : tables) topics.insert(TopicFor(pipeline_, name));
      list_.Guard("columns", [&] { CheckContents(*database, tables); });
      list_.Guard("checkpoint", [&] { CheckCheckpoint(std::move(*database)); });
    } else {
      list_.Skip("database", "its settings, its tables and their topics need the login");
    }
    CheckKafka(list_, pipeline_.kafka, secrets_, topics);
    return std::move(list_);
  }

 private:
  std::optional<db::Database> LogIn() {
    const SourceSpec& source = pipeline_.source;
    try {
      db::Database database = db::Database::Open(source, secrets_, gate_, {});
      const db::Server& server = database.server();
      const char* relative = server.Has("vb_version") ? "VastBase" : "openGauss";
      list_.Pass("login",
                 fmt::format("as {} to the database {}, on {}", source.user, source.database,
                             server.is_gauss() ? relative : "PostgreSQL"));
      return database;
    } catch (const Error& error) {
      list_.Fail("login", db::ExplainLogin(error, source, std::nullopt));
      return std::nullopt;
    }
  }

  void CheckContents(db::Database& database, const std::map<db::Oid, TableName>& tables) {
    std::set<db::Oid> oids;
    CapturedTables captured;
    for (const auto& [oid, name] : tables) {
      oids.insert(oid);
      captured.tables[oid] = {name};
    }
    Subscription subscription(pipeline_, secrets_);
    if (stored_.progress) subscription.Follow(stored_.progress->copies);
    for (const auto& [oid, table] : postgres::InspectTables(database, pipeline_.source, oids)) {
      const std::string name = table.schema.name.ToString();
      list_.Guard("key of " + name,
                  [&, &schema = table.schema] { CheckKey(subscription, schema); });
      if (!table.unreadable) continue;
      // Without a first copy, only verify and a resync read it.
      if (pipeline_.snapshot.initial) list_.Fail("reading " + name, *table.unreadable);
      if (!pipeline_.snapshot.initial) list_.Warn("reading " + name, *table.unreadable);
    }
    if (stored_.progress) return;
    list_.Guard("rules", [&] { GuardHiddenValues(pipeline_.tables.rules, captured, {}); });
  }

  // Planning also shows whether the table's rule and the format fit its columns.
  void CheckKey(Subscription& subscription, const TableSchema& table) {
    const Route route = subscription.Plan(table);
    if (const auto& column = route.left_out_for()) {
      return list_.Warn("rule of " + table.name.ToString(), LeftOutProblem(table.name, *column));
    }
    std::ignore = format_->Prepare(route.plan());
    const TableSchema& shown = *route.plan().schema;
    std::vector<std::string> key;
    key.reserve(shown.key.size());
    for (const std::size_t column : shown.key) key.push_back(shown.columns[column].name);
    const std::string name = table.name.ToString();
    if (!key.empty()) return list_.Pass("key of " + name, Join(key, ", "));
    list_.Warn("key of " + name,
               {kTableWithoutKey,
                fmt::format("the records of {} will have no key, so its topic cannot be compacted, "
                            "and its copy cannot resume",
                            name)});
  }

  void CheckCheckpoint(db::Database database) {
    if (IsBlank(stored_) && NeedsWitness(pipeline_) && !InferStored(database)) return;
    const std::optional<Progress>& progress = stored_.progress;
    if (!progress) RefuseOthersSlot(database);
    if (!progress && !stored_.lost) {
      return list_.Skip("checkpoint", "there is none here, as before a first start");
    }
    const std::unique_ptr<Source> source = postgres::OpenSource(pipeline_, std::move(database));
    const std::optional<Error> change = FindSourceChange(progress, source->identity());
    const std::optional<Error> gap = change ? change : FindGap(*source);
    if (!gap) return list_.Pass("checkpoint", "the stream can go on from it");
    const bool accepted =
        change ? WantsReset(pipeline_, progress) : AcceptsGap(pipeline_, progress);
    if (accepted) return list_.Warn("checkpoint", Problem::Of(*gap));
    list_.Fail("checkpoint", Problem::Of(*gap));
  }

  // False if the checkpoint's item is settled.
  bool InferStored(db::Database& database) {
    try {
      stored_ = InferCheckpoint(pipeline_, secrets_, database, ImpatientHooks());
    } catch (const Error& error) {
      // The servers' own items say what is wrong with them.
      list_.Skip("checkpoint", fmt::format("there is none here, and {} hides whether there was one",
                                           error.cause().reason));
      return false;
    }
    if (!stored_.last_gap) return true;
    list_.Warn("checkpoint", Problem::Of(ErrorOfGap(*stored_.last_gap)));
    return false;
  }

  void RefuseOthersSlot(db::Database& database) {
    // It needs the replication login, whose failure is listed already.
    if (list_.Count(Checklist::Outcome::kFailed) > 0) return;
    const SourceSpec& source = pipeline_.source;
    RefuseClaimedSlot(store_, {db::IdentifySystem(*database.OpenReplication()).system_id,
                               source.database, source.slot.name});
  }

  std::optional<Error> FindGap(Source& source) const {
    if (stored_.gap_open) return ErrorOfGap(*stored_.last_gap);
    // A worker that streams has judged that already, and moves the slot as we look.
    const LogUsage slot = source.Measure();
    if (slot.active) return std::nullopt;
    if (auto loss = source.FindLoss(/*begun=*/true)) return loss;
    std::optional<Error> gap = FindGapAtStart(stored_, source, {slot.confirmed});
    if (!gap || !pipeline_.kafka.exactly_once) return gap;
    Checkpoint latest = stored_;
    latest.progress = LatestProgress(
        stored_.progress, kafka::PeekState(pipeline_.kafka, secrets_, ImpatientHooks()),
        {.source = source.identity(), .owner = pipeline_.uid, .position = slot.confirmed});
    return FindGapAtStart(latest, source, {slot.confirmed});
  }

  const Pipeline& pipeline_;
  const SecretReader& secrets_;
  CheckpointStore& store_;
  Checkpoint stored_;
  const std::unique_ptr<Format> format_;
  db::LoginGate gate_;
  Checklist list_;
};

}  // namespace

Checklist CheckPipeline(const Pipeline& pipeline, const SecretReader& secrets,
                        CheckpointStore& store, const std::function<void()>& probe_state_dir) {
  return PipelineCheck(pipeline, secrets, store).Run(probe_state_dir);
}

}  // namespace vastcdc::check
