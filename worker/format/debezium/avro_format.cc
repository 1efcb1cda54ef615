#include "worker/format/debezium/avro_format.h"

#include "worker/format/debezium/avro_decoder.h"
#include "worker/format/debezium/avro_subjects.h"
#include "worker/format/debezium/avro_table.h"
#include "worker/format/debezium/debezium_format.h"

namespace vastcdc {
namespace debezium {
namespace {

class AvroFormat final : public Format {
 public:
  AvroFormat(const Pipeline& subscription, std::shared_ptr<avro::Registry> registry)
      : subscription_(subscription),
        options_(subscription.kafka.debezium),
        json_(MakeDebeziumFormat(subscription)),
        registry_(std::move(registry)),
        subjects_(registry_) {}

  [[nodiscard]] std::unique_ptr<const PreparedTable> Prepare(TablePlan plan) const override {
    return json_->Prepare(std::move(plan));
  }

  [[nodiscard]] std::unique_ptr<const PreparedTable> PrepareToSend(TablePlan plan) const override {
    const SourceSpec& source = subscription_.source;
    std::unique_ptr<Table> table = NewTable(std::move(plan));
    WarnOfOmissions(*table);
    AvroSchemas of_rows = Register(SubjectsOf(*table, subscription_));
    AvroSchemas of_transactions;
    if (options_.transaction_metadata) of_transactions = Register(TransactionSubjects(options_));
    table->avro =
        std::make_shared<const AvroTable>(*table, std::move(of_rows), std::move(of_transactions),
                                          options_.prefix, source.engine, source.database);
    return table;
  }

  void Probe(const TablePlan& plan) const override {
    const TopicSubjects subjects = SubjectsOf(*NewTable(plan), subscription_);
    subjects_.Probe(subjects.value);
    if (subjects.key) subjects_.Probe(*subjects.key);
  }

  [[nodiscard]] std::unique_ptr<Encoder> NewEncoder() const override { return json_->NewEncoder(); }

  [[nodiscard]] std::unique_ptr<Decoder> NewDecoder(std::vector<TablePlan> plans) const override {
    return MakeAvroDecoder(plans, options_, registry_);
  }

  [[nodiscard]] std::uint64_t stride() const override { return json_->stride(); }
  [[nodiscard]] std::vector<std::string> side_topics() const override {
    return json_->side_topics();
  }

 private:
  [[nodiscard]] std::unique_ptr<Table> NewTable(TablePlan plan) const {
    const SourceSpec& source = subscription_.source;
    return std::make_unique<Table>(std::move(plan), options_, source.engine, source.database);
  }

  // The value goes first. It holds the key's columns too, so a change that it refuses leaves no new
  // key behind.
  [[nodiscard]] AvroSchemas Register(const TopicSubjects& subjects) const {
    AvroSchemas schemas{.value = {subjects_.IdOf(subjects.value), subjects.value.schema}};
    if (subjects.key) schemas.key = {subjects_.IdOf(*subjects.key), subjects.key->schema};
    return schemas;
  }

  const Pipeline& subscription_;
  const DebeziumSpec& options_;
  const std::unique_ptr<const Format> json_;
  const std::shared_ptr<avro::Registry> registry_;
  mutable avro::Subjects subjects_;
};

}  // namespace
}  // namespace debezium

std::unique_ptr<Format> MakeDebeziumAvroFormat(const Pipeline& subscription,
                                               std::shared_ptr<avro::Registry> registry) {
  return std::make_unique<debezium::AvroFormat>(subscription, std::move(registry));
}

}  // namespace vastcdc
