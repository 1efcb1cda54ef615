#include "worker/verify/verify.h"

#include <algorithm>
#include <thread>

#include "common/base/log.h"
#include "common/base/wait.h"
#include "common/spec/names.h"
#include "common/spec/repairs.h"
#include "common/spec/subscriptions.h"
#include "worker/model/json_text.h"
#include "worker/pipeline/causes.h"
#include "worker/pipeline/recovery.h"
#include "worker/source/causes.h"
#include "worker/subscription/hiding.h"
#include "worker/verify/topic_comparison.h"

namespace vastcdc {
namespace {

using verify::TopicComparison;

constexpr std::size_t kSampleKeys = 5;
constexpr int kReadTries = 5;
// Long enough for a commit to reach a synchronous standby. Longer writers have not committed.
constexpr Duration kWriterWait = 10s;
constexpr Duration kWorkerTimeout = 2min;

std::string KeyJson(const TablePlan& plan, RowView key) {
  std::string json;
  for (std::size_t i = 0; i < key.size(); ++i) {
    json += i == 0 ? '{' : ',';
    AppendJsonString(json, plan.schema->columns[plan.identity[i]].name);
    json.append(":").append(key[i].text);
  }
  return json + "}";
}

class Verification {
 public:
  // `pipeline` is one subscription.
  Verification(const Pipeline& pipeline, const SecretReader& secrets, Connectors& connectors,
               const ProgressLoader& load)
      : pipeline_(pipeline),
        load_(load),
        format_(connectors.NewFormat(pipeline)),
        source_(connectors.OpenSource(wait_)),
        reader_(source_->OpenSnapshotReader(wait_)),
        topics_(connectors.OpenSinkReader(pipeline, wait_)),
        worker_seen_(source_->Measure().active),
        latest_(LoadLatest()),
        subscription_(Subscription(pipeline, secrets).AsOf(latest_)),
        tracked_(subscription_.tables()),
        comparison_(pipeline, subscription_, *format_, topics_.get(), verify::Purpose::kVerify,
                    wait_) {}

  Verdict Run() {
    bool any_streamed = false;
    for (const auto& [id, table] : source_->ListTables(latest_)) {
      const TableName& name = table.name;
      any_streamed = any_streamed || table.ready;
      if (!subscription_.Selects(name)) continue;
      TableVerdict& verdict = verdicts_[id] = {name, TopicFor(pipeline_, name)};
      if (!pipeline_.subscription.is_default()) verdict.subscription = subscription_.name();
      if (const auto column = LeftOutFor(id)) {
        verdict.obstacle = LeftOutProblem(name, *column).seen;
      } else if (const std::string_view why = WhyStandsStill(); !why.empty()) {
        verdict.obstacle = why;
      } else if (!table.ready) {
        verdict.obstacle = "It is included but not streamed. `vastcdc check` says why.";
      } else if (tracked_ && (subscription_.SnapshotOf(id) != nullptr || !tracked_->knows(id))) {
        verdict.obstacle = "Its copy or resync is not finished.";
      } else {
        Read(id, verdict);
      }
    }
    if (!any_streamed) {
      throw Error(kNotStarted, "the pipeline streams no table that the manifest includes");
    }
    AwaitDelivery();
    comparison_.Compare(std::nullopt,
                        [&](const TopicComparison::Table& table,
                            const verify::Difference& difference) { Count(table, difference); });
    for (const TopicComparison::Table& table : comparison_.tables()) Annotate(table);
    return Conclude();
  }

 private:
  std::optional<Progress> LoadLatest() {
    std::optional<Progress> stored = load_();
    if (stored && stored->source != source_->identity()) stored.reset();
    return LatestProgress(stored, topics_->PeekProgress(), {.identity = source_->identity()},
                          pipeline_.uid);
  }

  [[nodiscard]] std::optional<std::string> LeftOutFor(TableId table) const {
    for (const SharedTables& tracked : {latest_ ? latest_->tables : SharedTables(), tracked_}) {
      if (!tracked || !tracked->names.contains(table)) continue;
      if (const auto& column = tracked->names.at(table).left_out_for) return column;
    }
    return std::nullopt;
  }

  [[nodiscard]] std::string_view WhyStandsStill() const {
    if (tracked_ && tracked_->state.missed_since) return "Its subscription is paused or suspended.";
    return !tracked_ && latest_ && latest_->tables ? "Its subscription has not started." : "";
  }

  void Read(TableId id, TableVerdict& verdict) {
    log::Info("reading {}", verdict.table.ToString());
    for (int tries = 1;; ++tries) {
      const std::optional<Error> failure = TryToRead(id, verdict);
      if (!failure) return;
      if (!failure->retryable() || tries == kReadTries) {
        verdict.obstacle = failure->what();
        return;
      }
      std::this_thread::sleep_for(1s);
    }
  }

  std::optional<Error> TryToRead(TableId id, const TableVerdict& verdict) {
    TopicComparison::Window window{.before = topics_->ExtentOf(verdict.topic),
                                   .settled = reader_->LogEnd()};
    // A commit is in the log before it is visible, and keeps its locks in between.
    Writers writers = reader_->ListWriters({id});
    const auto all_ended = [&] {
      reader_->ForgetEnded(writers);
      return writers.empty();
    };
    WaitUntil(all_ended, kWriterWait, 10ms);

    const std::unique_ptr<ReadView> view = reader_->OpenView({id});
    if (view->refused().contains(id)) return view->refused().at(id);
    end_ = window.end = view->end();
    const bool whole =
        comparison_.AddTable(view->tables().at(id), *view->ScanWithOrigins(id), window,
                             [&](std::uint64_t) { return !view->YieldLocks(); });
    if (whole) return std::nullopt;
    return Error(kTableBusy, "{} was altered while it was read", verdict.table.ToString());
  }

  // The slot and the checkpoint are told only what Kafka has. openGauss's slot can stay far behind.
  Offset ReadDelivered() {
    const std::optional<Progress> stored = load_();
    const bool ours = stored && stored->source == source_->identity();
    return std::max(source_->Measure().acknowledged, ours ? stored->offset : Offset());
  }

  void AwaitDelivery() {
    worker_seen_ = worker_seen_ || source_->Measure().active;
    Offset delivered = ReadDelivered();
    if (!worker_seen_ || delivered >= end_) return;
    log::Info("waiting for the worker to confirm {}", end_.token);
    const Duration timeout = kWorkerTimeout + 3 * pipeline_.checkpoint_interval;
    while (delivered < end_) {
      const Offset before = delivered;
      if (!WaitUntil([&] { return (delivered = ReadDelivered()) > before; }, timeout, 200ms)) {
        throw Error(kWorkerBehind, "the worker has stood at {} for {:.0f} s, short of {}",
                    delivered.token, Seconds(timeout), end_.token);
      }
    }
  }

  void Count(const TopicComparison::Table& table, const verify::Difference& difference) {
    const Route& route = table.route;
    const TablePlan& plan = route.plan();
    using enum verify::Difference::Kind;
    TableVerdict& verdict = verdicts_.at(plan.schema->id);
    const bool never_sent =
        subscription_.ChangesOnlySince(plan.schema->id) && !difference.scope.added;
    if (difference.kind == kMissing && !difference.has_records &&
        (never_sent || comparison_.LacksRecords(table))) {
      return void(++verdict.unconfirmed);
    }
    if (difference.kind == kExtra && IsArchive(RepairsFor(pipeline_, verdict.table))) {
      return void(++archived_[plan.schema->id]);
    }
    verdict.Count(difference, route.hides_key() ? nullptr : &plan);
  }

  void Annotate(const TopicComparison::Table& table) {
    const TableId id = table.schema->id;
    const TopicComparison::Topic& topic = comparison_.topics().at(table.route.plan().topic);
    TableVerdict& verdict = verdicts_.at(id);
    verdict.rows = table.rows;
    verdict.records = table.records;
    verdict.missing.count += table.unidentified;
    if (table.unidentified > 0) {
      verdict.notes.push_back(
          fmt::format("{} of the missing rows cannot be sent, since they are too large, or a value "
                      "does not fit its type, its encoding or the format.",
                      table.unidentified));
    }
    if (verdict.unconfirmed > 0) {
      const char* why = subscription_.WasRenamed(id)
                            ? "the older records have the table's former name"
                            : "the table was never copied, under snapshot.mode Never";
      if (topic.expired) why = "the topic's oldest records have expired";
      verdict.notes.push_back(fmt::format("{} rows have no record, and could not be compared: {}.",
                                          verdict.unconfirmed, why));
    }
    if (archived_.contains(id)) {
      verdict.notes.push_back(
          fmt::format("{} rows are gone from the table, and stay since `repair` leaves out Delete.",
                      archived_.at(id)));
    }
    if (!verdict.agrees() && !table.route.SendsAll()) {
      verdict.notes.emplace_back(
          "The manifest keeps some operations from the topic, such as TRUNCATE, and their effects "
          "count as differences.");
    }
    if (topic.foreign > 0) {
      verdict.notes.push_back(fmt::format(
          "{} records of the topic are foreign or unreadable, and were left out.", topic.foreign));
    }
  }

  Verdict Conclude() {
    Verdict verdict{.worker_seen = worker_seen_};
    for (auto& [id, table] : verdicts_) verdict.tables.push_back(std::move(table));
    std::ranges::sort(verdict.tables, {}, &TableVerdict::table);
    if (!worker_seen_ && !verdict.agrees()) {
      verdict.notes.emplace_back(
          "No worker is streaming, so changes that wait in the slot count as differences.");
    }
    return verdict;
  }

  const Pipeline& pipeline_;
  const ProgressLoader& load_;
  const WaitContext wait_{.on_stall = [](const std::optional<Error>& stall) {
    if (stall) log::Warn("{}", stall->what());
  }};
  const std::unique_ptr<const Format> format_;
  const std::unique_ptr<Source> source_;
  const std::unique_ptr<SnapshotReader> reader_;
  const std::unique_ptr<SinkReader> topics_;
  bool worker_seen_;
  const std::optional<Progress> latest_;
  const Subscription subscription_;
  const SharedTables tracked_;
  TopicComparison comparison_;
  std::map<TableId, TableVerdict> verdicts_;
  std::map<TableId, std::uint64_t> archived_;
  Offset end_;
};

}  // namespace

void TableVerdict::Count(const verify::Difference& difference, const TablePlan* plan) {
  using enum verify::Difference::Kind;
  Finding& finding = difference.kind == kMissing ? missing
                     : difference.kind == kExtra ? extra
                                                 : differing;
  if (++finding.count <= kSampleKeys && !difference.key.empty() && plan != nullptr) {
    finding.keys.push_back(KeyJson(*plan, difference.key));
  }
}

bool Verdict::agrees() const { return std::ranges::all_of(tables, &TableVerdict::agrees); }

Verdict Verify(const Pipeline& pipeline, const SecretReader& secrets, Connectors& connectors,
               const ProgressLoader& load, const std::string& subscription) {
  Verdict all;
  std::set<std::string> notes;
  for (const Pipeline* one : SubscriptionsNamed(pipeline, subscription)) {
    if (one->subscription.paused && subscription.empty()) {
      notes.insert(
          fmt::format("The subscription {} is paused, and was left out.", one->subscription.name));
      continue;
    }
    Verdict verdict = Verification(*one, secrets, connectors, load).Run();
    std::ranges::move(verdict.tables, std::back_inserter(all.tables));
    notes.insert(verdict.notes.begin(), verdict.notes.end());
    all.worker_seen = all.worker_seen && verdict.worker_seen;
  }
  all.notes.assign(notes.begin(), notes.end());
  return all;
}

}  // namespace vastcdc
