#include "worker/format/debezium/debezium_format.h"

#include "worker/format/debezium/decoder.h"
#include "worker/format/debezium/encoder.h"
#include "worker/format/debezium/table.h"
#include "worker/format/debezium/transaction_log.h"

namespace vastcdc {
namespace debezium {
namespace {

class DebeziumFormat final : public Format {
 public:
  explicit DebeziumFormat(const Pipeline& pipeline)
      : options_(pipeline.kafka.debezium),
        engine_(pipeline.source.engine),
        database_(pipeline.source.database) {}

  [[nodiscard]] std::unique_ptr<const PreparedTable> Prepare(TablePlan plan) const override {
    auto table = std::make_unique<Table>(std::move(plan), options_, engine_, database_);
    WarnOfOmissions(*table);
    return table;
  }

  [[nodiscard]] std::unique_ptr<Encoder> NewEncoder() const override {
    return MakeEncoder(options_, engine_);
  }

  [[nodiscard]] std::unique_ptr<Decoder> NewDecoder(std::vector<TablePlan> plans) const override {
    return MakeDecoder(plans, options_);
  }

  [[nodiscard]] std::uint64_t stride() const override {
    return kMostRecords + (options_.transaction_metadata ? 1 : 0);
  }

  [[nodiscard]] std::vector<std::string> side_topics() const override {
    if (!options_.transaction_metadata) return {};
    return {TransactionLog::TopicOf(options_)};
  }

 private:
  const DebeziumSpec options_;
  const Engine engine_;
  const std::string database_;
};

}  // namespace
}  // namespace debezium

std::unique_ptr<Format> MakeDebeziumFormat(const Pipeline& pipeline) {
  return std::make_unique<debezium::DebeziumFormat>(pipeline);
}

}  // namespace vastcdc
