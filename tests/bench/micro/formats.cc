// From a checked transaction to records, by way of the rules.

#include "common/base/file.h"
#include "common/base/log.h"
#include "common/spec/manifest.h"
#include "tests/bench/micro/allocations.h"
#include "tests/bench/micro/order_row.h"
#include "tests/unit/support/fake_catalog.h"
#include "tests/unit/support/fake_registry.h"
#include "worker/cli/connectors.h"
#include "worker/format/debezium/avro_format.h"
#include "worker/sink/encoding_sink.h"
#include "worker/source/postgres/decoding/relation.h"

namespace vastcdc::bench {
namespace {

struct Bin : RecordSink {
  std::optional<Progress> Recover() override { return std::nullopt; }
  std::size_t Open(const std::string& /*topic*/, const Pipeline& /*owner*/) override {
    return 1'000'000;
  }
  void Write(const Record& record) override { benchmark::DoNotOptimize(record); }
  void Mark(const Progress& /*progress*/) override {}
  std::optional<Progress> Durable(Sink::Wait /*wait*/) override { return std::nullopt; }
  [[nodiscard]] bool busy() const override { return false; }
  [[nodiscard]] bool atomic() const override { return true; }
};

Pipeline PipelineWith(std::string_view kafka, std::string_view rule) {
  return ParseManifest(fmt::format(R"(
apiVersion: vastcdc.io/v1
kind: CdcPipeline
metadata: {{name: bench}}
spec:
  source: {{host: db, database: shop, user: cdc}}
  tables: {{include: [public.*], maskKey: {{env: KEY}}, rules: [{{match: public.*, {}}}]}}
  kafka: {{brokers: [kafka], topic: orders, {}}})",
                                   rule, kafka),
                       "the benchmark's manifest");
}

void Encode(benchmark::State& state, std::string_view kafka, std::string_view rule) {
  const Pipeline pipeline = PipelineWith(kafka, rule);
  postgres::FakeCatalog catalog;
  const auto schema = std::make_shared<const TableSchema>(MakeSchema(OrderRelation(), catalog));
  std::vector<Value> row;
  row.reserve(kOrder.size());
  for (const Cell& cell : kOrder) row.push_back({Value::State::kText, cell.text});
  Transaction transaction({.file_bytes = 1 << 30, .folder = TempDirectory()});
  for (int i = 0; i < state.range(0); ++i) transaction.Add(schema, {.after = row});

  const SecretReader secrets = [](const SecretRef&) { return std::string(32, 'k'); };
  const Subscription subscription =
      Subscription(pipeline, secrets).With(SharedTables(TrackedTables()));
  const std::array recipients{Recipient{&subscription}};
  log::SetLevel("error");  // Each run would log its schemas.
  FakeRegistry registry;
  const std::unique_ptr<const Format> format =
      pipeline.kafka.debezium.avro ? MakeDebeziumAvroFormat(pipeline, registry.NewClient())
                                   : cli::ManifestConnectors(pipeline, secrets).NewFormat(pipeline);
  StatusTracker tracker("");
  EncodingSink sink(std::make_unique<Bin>(), {}, tracker, {});
  sink.Add(pipeline, *format);
  const Batch batch{{1ULL << 36U, "10/0"}, SourceInfo{.committed_at = WallNow()}, &transaction};
  const auto deliver = [&] { sink.Write(batch, {1, batch.end.sequence, 0}, recipients); };
  deliver();
  const std::uint64_t before = Allocations();
  while (state.KeepRunning()) deliver();
  ReportRows(state, transaction.size(), Allocations() - before);
}

// The argument is the rows in a transaction.
BENCHMARK_CAPTURE(Encode, canal, "", "")->Arg(1000)->Arg(1);
BENCHMARK_CAPTURE(Encode, canal_hashed_batches,
                  "canal: {rowsPerMessage: 100, partitionHash: '.*:$pk$'}", "")
    ->Arg(1000);
BENCHMARK_CAPTURE(Encode, canal_protobuf, "canal: {flatMessage: false}", "")->Arg(1000);
BENCHMARK_CAPTURE(Encode, canal_masked, "", "maskColumns: {note: Hash}")->Arg(1000);
BENCHMARK_CAPTURE(Encode, debezium, "format: debezium", "")->Arg(1000)->Arg(1);
BENCHMARK_CAPTURE(Encode, debezium_schemas, "format: debezium, debezium: {schemas: true}", "")
    ->Arg(1000);
BENCHMARK_CAPTURE(Encode, debezium_avro,
                  "format: debezium, debezium: {encoding: Avro}, schemaRegistry: {url: 'http://r'}",
                  "")
    ->Arg(1000)
    ->Arg(1);
BENCHMARK_CAPTURE(Encode, wal2json_2, "format: wal2json", "")->Arg(1000)->Arg(1);
BENCHMARK_CAPTURE(Encode, wal2json_2_in_full,
                  "format: wal2json, wal2json: {includeLsn: true, includeTimestamp: true}", "")
    ->Arg(1000);
BENCHMARK_CAPTURE(Encode, wal2json_1, "format: wal2json, wal2json: {formatVersion: 1}", "")
    ->Arg(1000);

}  // namespace
}  // namespace vastcdc::bench
