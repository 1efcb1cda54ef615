#include "tests/unit/simulation/world.h"

#include <algorithm>

#include "common/spec/manifest.h"
#include "tests/unit/simulation/memory_source.h"
#include "worker/format/canal/canal_format.h"
#include "worker/format/ddl/schema_change_encoder.h"
#include "worker/model/causes.h"
#include "worker/verify/repairs.h"

namespace vastcdc::simulation {
namespace {

constexpr int kMostTurns = 20'000;

// Parsing would be much of a short run's time.
const Pipeline& PipelineWith(const std::string& fields) {
  static std::map<std::string, Pipeline> parsed;
  if (parsed.contains(fields)) return parsed.at(fields);
  return parsed[fields] = ParseManifest(R"(
apiVersion: vastcdc.io/v1
kind: CdcPipeline
metadata: {name: shop}
spec:
  source: {host: db, database: shop, user: cdc, slot: {onLoss: Resync}}
  tables: {include: [s.*]}
  kafka: {brokers: ["kafka:9092"]}
  checkpoint: {interval: 1s}
)" + fields,
                                        "the manifest");
}

class MemoryBackend : public CheckpointBackend {
 public:
  MemoryBackend(std::optional<std::string>& text, Faults& faults) : text_(text), faults_(faults) {}

  [[nodiscard]] std::string name() const override { return "the checkpoint"; }
  std::optional<std::string> Read() override { return text_; }
  void Clear() override { text_.reset(); }
  void Modify(const Edit& edit) override {
    std::string edited = edit(text_);
    if (edited == text_) return;
    faults_.Step();
    text_ = std::move(edited);
    faults_.Step();  // The answer can be lost.
  }

 private:
  std::optional<std::string>& text_;
  Faults& faults_;
};

class SimulatedExecutor : public Executor {
 public:
  SimulatedExecutor(std::list<World::Thread>& threads, Tick tick)
      : threads_(threads), thread_(threads.insert(threads.end(), World::Thread{std::move(tick)})) {}
  ~SimulatedExecutor() override { threads_.erase(thread_); }

  void Post(std::function<void()> job) override { thread_->jobs.push_back(std::move(job)); }

 private:
  std::list<World::Thread>& threads_;
  std::list<World::Thread>::iterator thread_;
};

}  // namespace

struct World::Worker {
  explicit Worker(World& world)
      : store(std::make_unique<MemoryBackend>(world.stored_, world.faults)),
        context{world.pipeline, {}, world, store, tracker, watchdog},
        attempt(
            context,
            [&world](Executor::Tick tick) {
              return std::make_unique<SimulatedExecutor>(world.threads, std::move(tick));
            },
            world.limits) {}

  CheckpointStore store;
  StatusTracker tracker{""};
  Watchdog watchdog;
  WorkerContext context;
  Attempt attempt;
};

World::World(bool exactly_once, unsigned seed, std::optional<Faults::Fault> fault)
    : pipeline(PipelineWith("")), faults(seed, fault) {
  pipeline.uid = "uid";
  pipeline.kafka.exactly_once = exactly_once;
}

void World::StepDispatcher() {
  try {
    if (!worker_) return (worker_ = std::make_shared<Worker>(*this))->attempt.SetUp(now);
    try {
      worker_->attempt.Step(now);
    } catch (const Error& error) {
      worker_->attempt.EndAfter(error);
    }
  } catch (const Crash&) {
    Kill();
  } catch (const Error& error) {
    if (error.cause() != kSimulatedFailure && error.cause() != kReconnecting) throw;
    Kill();
  }
}

void World::StepAny() {
  now += Duration(faults.OneIn(100) ? 3000 : faults.Below(40));
  const std::size_t choice = faults.Below(threads.size() + 2);
  if (choice >= threads.size()) return StepDispatcher();
  Thread& thread = *std::next(threads.begin(), static_cast<int>(choice));
  if (now >= thread.due) thread.due = thread.tick(now);
  if (!thread.jobs.empty()) {
    thread.jobs.front()();
    thread.jobs.pop_front();
  }
  if (faults.crashed()) Kill();
}

WorkerReport World::report() const { return worker_->tracker.Read(); }

void World::Kill() {
  worker_.reset();
  faults.Restart();
}

void World::Amend(const std::string& fields) {
  Kill();
  Pipeline amended = PipelineWith(fields);
  amended.uid = pipeline.uid;
  amended.kafka.exactly_once = pipeline.kafka.exactly_once;
  amended.snapshot.parallelism = pipeline.snapshot.parallelism;
  pipeline = std::move(amended);
}

bool World::Settle() {
  database.MakeAllVisible();
  database.wants_locks = false;
  std::pair<std::optional<std::string>, std::size_t> judged;  // Parsing is most of a turn's time.
  for (int turn = 0; turn < kMostTurns; ++turn) {
    StepAny();
    if (database.slot != database.log.size() || !worker_) continue;
    if (const std::pair state(stored_, database.log.size()); std::exchange(judged, state) == state)
      continue;
    const Checkpoint stored = checkpoint();
    const std::optional<Progress>& progress = stored.progress;
    if (!progress || stored.has_open_gap() || progress->offset != database.end()) continue;
    const auto is_done = [&](const Pipeline* one) {
      const SharedTables tables = progress->TablesOf(one->subscription.name);
      return one->subscription.paused || (tables && tables->state.snapshots.empty());
    };
    if (std::ranges::all_of(SubscriptionsOf(pipeline), is_done)) return true;
  }
  return false;
}

Checkpoint World::checkpoint() const {
  return stored_ ? ParseCheckpoint(*stored_, "the checkpoint") : Checkpoint();
}

std::unique_ptr<Source> World::OpenSource(const WaitContext& /*wait*/) {
  return OpenMemorySource(database, faults);
}

std::unique_ptr<db::SourceAdmin> World::OpenSourceAdmin(const WaitContext& /*wait*/) {
  throw Error(kInternalError, "a pipeline of the operator's has no need of the source's admin");
}

std::unique_ptr<const Format> World::NewFormat(const Pipeline& subscription) {
  return MakeCanalFormat(subscription);
}

std::unique_ptr<const SchemaChangeEncoder> World::NewSchemaChangeEncoder(
    const Pipeline& subscription) {
  return MakeSchemaChangeEncoder(subscription);
}

std::unique_ptr<RecordSink> World::OpenRecordSink(const TopicOwners& /*topics*/,
                                                  const WaitContext& /*wait*/) {
  return OpenMemorySink(broker, faults, pipeline.kafka.exactly_once);
}

std::unique_ptr<SinkReader> World::OpenSinkReader(const Pipeline& /*subscription*/,
                                                  const WaitContext& /*wait*/) {
  return OpenMemoryReader(broker, faults);
}

std::unique_ptr<snapshot::RepairFinder> World::NewRepairFinder(const Subscription& subscription,
                                                               const Format& format,
                                                               const WaitContext& wait) {
  return verify::NewRepairFinder(subscription.pipeline(), subscription, format,
                                 OpenMemoryReader(broker, faults), wait);
}

std::unique_ptr<snapshot::RowFormatter> World::NewRowFormatter(
    const Subscription& subscription, const Format& format,
    std::shared_ptr<const TableSchema> schema) {
  return verify::NewRowFormatter(subscription, format, std::move(schema));
}

}  // namespace vastcdc::simulation
