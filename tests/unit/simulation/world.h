#pragma once

#include <deque>
#include <list>

#include "tests/unit/simulation/memory_database.h"
#include "tests/unit/simulation/memory_sink.h"
#include "worker/pipeline/attempt.h"

namespace vastcdc::simulation {

// A pipeline with the worker's own code between a source, a sink and a store in memory. It has one
// thread and its own clock, so a seed decides the order of everything.
class World : private Connectors {
 public:
  // What would be a thread of the worker.
  struct Thread {
    Executor::Tick tick;
    Instant due;
    std::deque<std::function<void()>> jobs;
  };

  World(bool exactly_once, unsigned seed, std::optional<Faults::Fault> fault = std::nullopt);
  ~World() override { Kill(); }

  // One turn of the dispatcher. It starts the worker if that is not running.
  void StepDispatcher();
  // One turn of one thread, chosen at random.
  void StepAny();
  void Kill();
  // Ends the worker, and gives the manifest these further fields of `spec`, as YAML.
  void Amend(const std::string& fields);
  // Makes all commits visible, and runs until the checkpoint covers them and lists no snapshot.
  // False if that never comes.
  [[nodiscard]] bool Settle();

  [[nodiscard]] WorkerReport report() const;  // Of a worker that runs.
  [[nodiscard]] Checkpoint checkpoint() const;
  void set_checkpoint(const Checkpoint& checkpoint) { stored_ = WriteCheckpoint(checkpoint); }

  Pipeline pipeline;
  snapshot::Limits limits{.chunk_rows = 2, .least_range_rows = 3};
  Faults faults;
  MemoryDatabase database{8};
  MemoryBroker broker;
  std::list<Thread> threads;  // The committer's, the topic checker's, and then the readers'.
  Instant now = Instant() + 1h;

 private:
  struct Worker;

  std::unique_ptr<Source> OpenSource(const WaitContext& wait) override;
  std::unique_ptr<db::SourceAdmin> OpenSourceAdmin(const WaitContext& wait) override;
  std::unique_ptr<const Format> NewFormat(const Pipeline& subscription) override;
  std::unique_ptr<const SchemaChangeEncoder> NewSchemaChangeEncoder(
      const Pipeline& subscription) override;
  std::unique_ptr<RecordSink> OpenRecordSink(const TopicOwners& topics,
                                             const WaitContext& wait) override;
  std::unique_ptr<SinkReader> OpenSinkReader(const Pipeline& subscription,
                                             const WaitContext& wait) override;
  void ProbeTopics(const TopicOwners& /*topics*/, const WaitContext& /*wait*/) override {}
  std::unique_ptr<snapshot::RepairFinder> NewRepairFinder(const Subscription& subscription,
                                                          const Format& format,
                                                          const WaitContext& wait) override;
  std::unique_ptr<snapshot::RowFormatter> NewRowFormatter(
      const Subscription& subscription, const Format& format,
      std::shared_ptr<const TableSchema> schema) override;

  std::optional<std::string> stored_;
  std::shared_ptr<Worker> worker_;
};

}  // namespace vastcdc::simulation
