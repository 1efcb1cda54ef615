#include "worker/check/check.h"

#include "common/base/text.h"
#include "common/spec/names.h"
#include "worker/check/causes.h"
#include "worker/pipeline/causes.h"
#include "worker/pipeline/first_start.h"
#include "worker/pipeline/recovery.h"
#include "worker/pipeline/subscription_start.h"
#include "worker/sink/side_topics.h"
#include "worker/subscription/filter_plan.h"
#include "worker/subscription/hiding.h"
#include "worker/subscription/rule_guard.h"
#include "worker/subscription/subscription.h"

namespace vastcdc::check {
namespace {

// A check gives up a wait that a worker would report and go on with.
void ThrowStall(const std::optional<Error>& stall) {
  if (stall) throw Error(*stall);
}

class PipelineCheck {
 public:
  PipelineCheck(const Pipeline& pipeline, const SecretReader& secrets, Connectors& connectors,
                CheckpointStore& store, const Probes& probes)
      : pipeline_(pipeline),
        secrets_(secrets),
        connectors_(connectors),
        store_(store),
        probes_(probes),
        format_(connectors.NewFormat(pipeline)) {}

  Checklist Run() {
    const bool usable =
        !probes_.check_state_dir || list_.Guard("state folder", probes_.check_state_dir);
    try {
      stored_ = store_.Load();
      probes_.check_source_state(stored_.source_state);
    } catch (const Error&) {
      if (usable) throw;
    }
    if (!pipeline_.subscription.paused) {
      for (const std::string& topic : SideTopics(pipeline_, *format_)) topics_[topic] = &pipeline_;
    }
    registry_answers_ = probes_.check_registry && probes_.check_registry(list_);
    if (LogIn()) {
      const std::map<TableId, TableName> tables = admin_->Check(list_, stored_);
      for (const auto& [id, name] : tables) {
        if (!pipeline_.subscription.paused) topics_[TopicFor(pipeline_, name)] = &pipeline_;
      }
      list_.Guard("columns", [&] { CheckContents(tables); });
      list_.Guard("checkpoint", [&] { CheckCheckpoint(); });
    } else {
      list_.Skip("database", "its settings, its tables and their topics need the login");
    }
    probes_.check_sink(list_, std::move(topics_), wait_);
    return std::move(list_);
  }

 private:
  bool LogIn() {
    try {
      admin_ = connectors_.OpenSourceAdmin(wait_);
    } catch (const Error& error) {
      list_.Fail("login", probes_.explain_login(error));
      return false;
    }
    const SourceSpec& source = pipeline_.source;
    list_.Pass("login", fmt::format("as {}{}{}, on {}", source.user,
                                    source.database.empty() ? "" : " to the database ",
                                    source.database, admin_->product()));
    return true;
  }

  void CheckContents(const std::map<TableId, TableName>& tables) {
    CapturedTables captured;
    for (const auto& [id, name] : tables) captured.tables[id] = {name};
    const Subscription subscription = Subscription(pipeline_, secrets_).AsOf(stored_.progress);
    for (const auto& [id, table] : probes_.inspect_tables(tables)) {
      const std::string name = table.schema.name.ToString();
      if (table.refusal) {
        list_.Fail("table " + name, *table.refusal);
        continue;
      }
      captured.tables[id].definition = std::make_shared<const TableDefinition>(
          TableDefinition{std::make_shared<const TableSchema>(table.schema)});
      if (table.warning) list_.Warn("table " + name, *table.warning);
      list_.Guard("key of " + name,
                  [&, &schema = table.schema] { CheckKey(subscription, schema); });
      if (!table.unreadable) continue;
      // Without a first copy, only verify and a resync read it.
      if (pipeline_.snapshot.initial) list_.Fail("reading " + name, *table.unreadable);
      if (!pipeline_.snapshot.initial) list_.Warn("reading " + name, *table.unreadable);
    }
    for (const Pipeline& one : pipeline_.subscriptions) {
      const std::string subject = "subscription " + one.subscription.name;
      list_.Guard(subject, [&] { CheckSubscription(subject, one, captured); });
    }
    list_.Guard("request", [&] { CheckRequestFilter(captured); });
    if (stored_.progress) return;
    list_.Guard("rules", [&] { GuardHiddenValues(pipeline_.tables.rules, captured, {}); });
  }

  void CheckRequestFilter(const CapturedTables& captured) const {
    const RequestSpec& request = pipeline_.request;
    if (!HasNewRequest(pipeline_, stored_.progress)) return;
    const Pipeline& addressed = request.subscription.empty()
                                    ? pipeline_
                                    : *SubscriptionsNamed(pipeline_, request.subscription).front();
    const TableSelection narrowed{request.tables};
    for (const auto& [id, table] : captured.tables) {
      if (table.definition && Selects(addressed, table.name) &&
          (request.tables.empty() || narrowed.Selects(table.name))) {
        try {
          std::ignore = PlanRequestFilter(request.where, *table.definition->schema);
        } catch (const Error& error) {
          throw Error(kRequestRefused, "{}", error.detail());
        }
      }
    }
  }

  void CheckSubscription(const std::string& subject, const Pipeline& one,
                         const CapturedTables& captured) {
    const ActiveSubscription active =
        StartSubscription(one, secrets_, connectors_, captured, stored_.progress, topics_);
    std::size_t tables = 0;
    std::size_t filtered = 0;
    for (const auto& [id, table] : captured.tables) {
      if (!table.definition || !Selects(one, table.name)) continue;
      const Route route = active.subscription.Plan(*table.definition->schema);
      ++tables;
      if (!route.filter().empty()) ++filtered;
      if (const auto& column = route.left_out_for()) {
        list_.Warn(subject, LeftOutProblem(table.name, *column));
      } else if (!MaySuspend(one, stored_.progress)) {  // Otherwise its start has done that.
        CheckSchemas(subject, *active.format, route.plan());
      }
    }
    if (tables == 0)
      return list_.Warn(subject,
                        {kSubscriptionEmpty, "its patterns match no table of the pipeline"});
    list_.Pass(subject,
               fmt::format("gets {} table(s), {} of them with a row filter", tables, filtered));
  }

  // Planning also shows whether the table's rule and the format fit its columns.
  void CheckKey(const Subscription& subscription, const TableSchema& table) {
    const Route route = subscription.Plan(table);
    if (const auto& column = route.left_out_for()) {
      return list_.Warn("rule of " + table.name.ToString(), LeftOutProblem(table.name, *column));
    }
    std::ignore = format_->Prepare(route.plan());
    if (!pipeline_.subscription.paused) {
      CheckSchemas("schemas of " + table.name.ToString(), *format_, route.plan());
    }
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

  void CheckSchemas(const std::string& subject, const Format& format, const TablePlan& plan) {
    if (registry_answers_) list_.Guard(subject, [&] { format.Probe(plan); });
  }

  void CheckCheckpoint() {
    if (IsBlank(stored_) && NeedsInference(pipeline_) && !InferStored()) return;
    // It needs the replication login, whose failure is listed already.
    if (!stored_.progress && list_.Count(Checklist::Outcome::kFailed) == 0) {
      RefuseClaimedSlot(store_, pipeline_, admin_->Identify());
    }
    if (!stored_.progress && !stored_.lost) {
      return list_.Skip("checkpoint", "there is none here, as before a first start");
    }
    admin_.reset();
    const Decision decision = DecideAsWorker(*connectors_.OpenSource(wait_));
    if (!decision.error) return list_.Pass("checkpoint", "the stream can go on from it");
    const Problem gap = Problem::Of(*decision.error);
    if (decision.action == Decision::Action::kStop) return list_.Fail("checkpoint", gap);
    list_.Warn("checkpoint", gap);
  }

  // False if the checkpoint's item is settled.
  bool InferStored() {
    try {
      stored_ = InferCheckpoint(pipeline_, *admin_, connectors_, wait_);
    } catch (const Error& error) {
      // The servers' own items say what is wrong with them.
      list_.Skip("checkpoint", fmt::format("there is none here, and {} hides whether there was one",
                                           error.cause().reason));
      return false;
    }
    if (!stored_.gap) return true;
    list_.Warn("checkpoint", Problem::Of(ErrorOfGap(stored_.gap->incident)));
    return false;
  }

  Decision DecideAsWorker(Source& source) {
    RecoveryInput input{
        .checkpoint = stored_, .source = {source.identity(), source.timeline()}, .now = WallNow()};
    SourceFacts& facts = input.source;
    if (stored_.has_open_gap() || FindSourceChange(stored_.progress, facts.identity)) {
      return Decide(pipeline_, input);
    }
    const LogUsage log = source.Measure();
    if (!log.active) facts.log_problem = source.CheckLog(/*begun=*/true);
    // A worker that streams has judged all this already, and moves the slot meanwhile.
    if (log.active || (facts.log_problem && facts.log_problem->retryable())) return {};
    if (facts.log_problem) return Decide(pipeline_, input);

    facts.earliest = log.acknowledged;
    const auto decide = [&] {
      const auto latest = LatestProgress(stored_.progress, input.in_sink, facts, pipeline_.uid);
      facts.rewind = latest ? source.CheckResume(*latest) : std::nullopt;
      return Decide(pipeline_, input);
    };
    // The sink is asked only if it could close a gap, since its own items tell of its troubles.
    Decision decision = decide();
    if (!decision.error || !pipeline_.kafka.exactly_once) return decision;
    if (const auto reader = connectors_.OpenSinkReader(pipeline_, wait_))
      input.in_sink = reader->PeekProgress();
    return decide();
  }

  const Pipeline& pipeline_;
  const SecretReader& secrets_;
  Connectors& connectors_;
  CheckpointStore& store_;
  const Probes& probes_;
  const WaitContext wait_{.on_stall = ThrowStall};
  const std::unique_ptr<const Format> format_;
  std::unique_ptr<db::SourceAdmin> admin_;
  Checkpoint stored_;
  TopicOwners topics_;
  bool registry_answers_ = false;
  Checklist list_;
};

}  // namespace

Checklist CheckPipeline(const Pipeline& pipeline, const SecretReader& secrets,
                        Connectors& connectors, CheckpointStore& store, const Probes& probes) {
  return PipelineCheck(pipeline, secrets, connectors, store, probes).Run();
}

}  // namespace vastcdc::check
