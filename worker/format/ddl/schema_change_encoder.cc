#include "worker/format/ddl/schema_change_encoder.h"

#include <algorithm>
#include <tuple>

#include "common/spec/sends_truncate.h"
#include "worker/format/ddl/schema_change_record.h"
#include "worker/format/ddl/statements.h"

namespace vastcdc {
namespace ddl {
namespace {

// More than the statements that can come between two rows.
constexpr std::uint64_t kRoomForDdl = 1 << 16;

class DdlEncoder final : public SchemaChangeEncoder {
 public:
  explicit DdlEncoder(const Pipeline& pipeline) : pipeline_(pipeline), zone_(pipeline.time_zone) {}

  std::uint64_t Write(std::span<const SchemaChange> changes, const ChangeContext& context,
                      Encoder& rows, RecordOutput& output) const override {
    ChangeContext in_data = context;
    // Its own topic has its own numbers, so that it moves no row's position.
    ChangeContext in_own = context;
    in_own.position.ordinal *= kRoomForDdl;
    for (const SchemaChange& change : changes) {
      const auto statements = StatementsOf(change, pipeline_.kafka.canal, zone_);
      for (const DdlStatement& statement : statements) {
        if (!SendsDdl(pipeline_.kafka) || !change.gets_rows) break;
        std::ignore = output.MaxRecordBytes(statement.topic);  // This opens it.
        rows.EmitDdl(statement, in_data, output);
        ++in_data.position.ordinal;
      }
      if (statements.empty() && change.note.empty()) continue;
      WriteRecord(change, statements, in_own, output);
      ++in_own.position.ordinal;
    }
    return std::max(in_data.position.ordinal - context.position.ordinal,
                    changes.size() / kRoomForDdl + 1);
  }

  [[nodiscard]] std::uint64_t lead() const override {
    return SendsDdl(pipeline_.kafka) ? kRoomForDdl : 0;
  }

 private:
  void WriteRecord(const SchemaChange& change, std::span<const DdlStatement> statements,
                   const ChangeContext& context, RecordOutput& output) const {
    const std::string& topic = pipeline_.kafka.schema_change_topic;
    if (topic.empty()) return;
    const SchemaChangeRecord text = RecordOf(change, statements, context, pipeline_);
    Record record = context.RecordAt(topic);
    record.key = text.key;
    record.value = text.value;
    record.partition = 0;
    std::ignore = output.MaxRecordBytes(topic);
    output.Write(record);
  }

  const Pipeline& pipeline_;
  const TimeZone zone_;
};

}  // namespace
}  // namespace ddl

std::unique_ptr<const SchemaChangeEncoder> MakeSchemaChangeEncoder(const Pipeline& pipeline) {
  if (!SendsDdl(pipeline.kafka) && pipeline.kafka.schema_change_topic.empty()) return nullptr;
  return std::make_unique<ddl::DdlEncoder>(pipeline);
}

}  // namespace vastcdc
