#include "worker/format/canal/canal_format.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "common/spec/canal_rules.h"
#include "worker/format/buffer.h"
#include "worker/format/canal/canal_batch.h"
#include "worker/format/canal/canal_decoder.h"
#include "worker/format/canal/canal_partition.h"
#include "worker/format/canal/flat_layout.h"
#include "worker/format/canal/packet_layout.h"
#include "worker/format/time_zone.h"

namespace vastcdc {
namespace {

struct CanalTable final : PreparedTable {
  CanalTable(TablePlan table, const CanalSpec& spec, IdentityPolicy identity, const TimeZone& zone)
      : plan(std::move(table)),
        columns(plan, spec, zone),
        layout(spec.flat ? MakeFlatLayout(*plan.schema, columns)
                         : MakePacketLayout(*plan.schema, columns)),
        partitioner(plan, spec, identity) {}

  [[nodiscard]] bool can_refuse() const override { return !partitioner.hashed_columns().empty(); }

  // A type that the manifest gives can be long, and JSON can take six bytes for one.
  [[nodiscard]] std::size_t extra_bytes() const override {
    std::size_t bytes = CanalMetadata::kMostBinlogBytes;
    for (std::size_t i = 0; i < columns.size(); ++i) bytes += 6 * columns.type(i).mysql_type.size();
    return bytes;
  }

  TablePlan plan;
  CanalColumns columns;
  std::unique_ptr<const CanalLayout> layout;
  CanalPartitioner partitioner;
};

class CanalEncoder final : public Encoder {
 public:
  explicit CanalEncoder(const CanalSpec& spec)
      : spec_(spec), batch_(spec.rows_per_message, last_id_) {}

  // A delete that was logged without its old values would reach another partition than its row.
  std::optional<std::size_t> FindUnsupported(const PreparedTable& table,
                                             const Change& change) override {
    if (change.operation != Operation::kDelete) return std::nullopt;
    for (const std::size_t column : table.As<CanalTable>().partitioner.hashed_columns()) {
      if (!change.before[column].known()) return column;
    }
    return std::nullopt;
  }

  std::span<const Record> Encode(const PreparedTable& prepared, const Change& change,
                                 const ChangeContext& context) override {
    const auto& table = prepared.As<CanalTable>();
    const CanalMetadata metadata{change.operation, context, last_id_ + 1};
    record_ = context.RecordAt(table.plan.topic);
    record_.binary = !spec_.flat;
    Recycle(message_, change);
    if (change.operation == Operation::kTruncate) {
      row_ = {};
      table.layout->WriteMany(message_, {}, metadata);
      record_.partition = table.partitioner.of_truncate();
    } else {
      row_ = table.layout->WriteOne(message_, change, metadata, buffers_);
      record_.partition = table.partitioner.OfRow(buffers_.cells, buffers_.text);
      if (spec_.keyed && !table.plan.schema->key.empty()) {
        Recycle(key_);
        buffers_.cells.AppendColumns(key_, table.plan.schema->key);
        record_.key = key_;
      }
    }
    record_.value = message_;
    return {&record_, 1};
  }

  void Emit(const PreparedTable& prepared, std::span<const Record> records, const Change& change,
            const ChangeContext& context, RecordOutput& output) override {
    if (spec_.rows_per_message == 1) {
      ++last_id_;
      return output.Write(records.front());
    }
    const auto& table = prepared.As<CanalTable>();
    const bool alone = change.operation == Operation::kTruncate || MovesRow(table);
    if (alone) batch_.Flush(output);
    batch_.Add(*table.layout, records.front(), {change.operation, context}, row_,
               buffers_.cells.changed(), output);
    if (alone) batch_.Flush(output);
  }

  void EmitDdl(const DdlStatement& statement, const ChangeContext& context,
               RecordOutput& output) override {
    batch_.Flush(output);
    std::string message;
    (spec_.flat ? WriteFlatDdl : WritePacketDdl)(message, statement,
                                                 {.context = context, .id = ++last_id_});
    Record record = context.RecordAt(statement.topic);
    record.value = message;
    record.partition = spec_.partition.value_or(0);
    record.binary = !spec_.flat;
    output.Write(record);
  }

  void Finish(const ChangeContext& /*context*/, RecordOutput& output) override {
    batch_.Flush(output);
    for (std::string* buffer : {&message_, &buffers_.values, &buffers_.row}) Recycle(*buffer);
  }

 private:
  // Whether the change in the cells gives its row another key or partition.
  [[nodiscard]] bool MovesRow(const CanalTable& table) const {
    const auto changed = [&](std::size_t column) { return !buffers_.cells.former(column).empty(); };
    return std::ranges::any_of(table.plan.schema->key, changed) ||
           std::ranges::any_of(table.plan.identity, changed) ||
           std::ranges::any_of(table.partitioner.hashed_columns(), changed);
  }

  const CanalSpec& spec_;
  std::uint64_t last_id_ = 0;
  CanalBatch batch_;

  // Of the change that was encoded last.
  CanalBuffers buffers_;
  std::string key_;
  std::string message_;
  CanalRow row_;
  Record record_;
};

class CanalFormat final : public Format {
 public:
  explicit CanalFormat(const Pipeline& pipeline)
      : spec_(pipeline.kafka.canal),
        identity_(pipeline.tables.identity),
        zone_(pipeline.time_zone) {}

  [[nodiscard]] std::unique_ptr<const PreparedTable> Prepare(TablePlan plan) const override {
    return std::make_unique<CanalTable>(std::move(plan), spec_, identity_, zone_);
  }

  [[nodiscard]] std::unique_ptr<Encoder> NewEncoder() const override {
    return std::make_unique<CanalEncoder>(spec_);
  }

  [[nodiscard]] std::unique_ptr<Decoder> NewDecoder(std::vector<TablePlan> plans) const override {
    return MakeCanalDecoder(std::move(plans));
  }

  // Canal's adapter sets the columns that `old` names. Without old rows, it names none.
  [[nodiscard]] bool updates_by_column() const override {
    return identity_ != IdentityPolicy::kKeyOnly;
  }

  // Under Canal's own ways of choosing a partition, consumers expect its UPDATE.
  [[nodiscard]] bool splits_key_changes() const override {
    return spec_.keyed && !spec_.partition && RulesOf(spec_).hashes.empty();
  }

 private:
  const CanalSpec spec_;
  const IdentityPolicy identity_;
  const TimeZone zone_;
};

}  // namespace

std::unique_ptr<Format> MakeCanalFormat(const Pipeline& pipeline) {
  return std::make_unique<CanalFormat>(pipeline);
}

}  // namespace vastcdc
