#include "worker/format/debezium/debezium_format.h"

#include <algorithm>

#include "common/base/log.h"
#include "worker/format/buffer.h"
#include "worker/format/debezium/encoder.h"
#include "worker/format/debezium/reader.h"

namespace vastcdc {
namespace debezium {
namespace {

void WarnOfOmissions(const TablePlan& plan, const DebeziumSpec& options) {
  const std::vector<Field> fields = FieldsOf(plan, options);
  for (std::size_t i = 0; i < plan.schema->columns.size(); ++i) {
    if (std::ranges::count(fields, i, &Field::column) > 0) continue;
    const Column& column = plan.schema->columns[i];
    log::Warn(
        "messages leave out the column {} of {}, since it has the type {} and "
        "kafka.debezium.includeUnknownDatatypes is false",
        column.name, plan.schema->name.ToString(), column.type.declared);
  }
}

class DebeziumFormat final : public Format {
 public:
  explicit DebeziumFormat(const Pipeline& pipeline)
      : shared_{pipeline.kafka.debezium, pipeline.source.database} {
    if (shared_.options.transaction_metadata) shared_.transactions.emplace(shared_.options);
  }

  std::unique_ptr<TableEncoder> Prepare(TablePlan plan) override {
    WarnOfOmissions(plan, shared_.options);
    return MakeEncoder(std::move(plan), shared_);
  }

  std::unique_ptr<Decoder> NewDecoder(std::vector<TablePlan> plans) override {
    return MakeRecordReader(plans, shared_.options);
  }

  void Finish(const ChangeContext& context, RecordOutput& output) override {
    for (Shared::Event& event : shared_.events) Recycle(event.value);
    if (shared_.transactions) shared_.transactions->End(context, output);
  }

  [[nodiscard]] std::uint64_t stride() const override {
    return kMostRecords + (shared_.transactions ? 1 : 0);
  }

  [[nodiscard]] std::vector<std::string> side_topics() const override {
    if (!shared_.transactions) return {};
    return {shared_.transactions->topic()};
  }

 private:
  Shared shared_;
};

}  // namespace
}  // namespace debezium

std::unique_ptr<Format> MakeDebeziumFormat(const Pipeline& pipeline) {
  return std::make_unique<debezium::DebeziumFormat>(pipeline);
}

}  // namespace vastcdc
