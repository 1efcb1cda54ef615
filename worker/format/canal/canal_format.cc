#include "worker/format/canal/canal_format.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "common/spec/canal_rules.h"
#include "worker/format/buffer.h"
#include "worker/format/canal/canal_batch.h"
#include "worker/format/canal/canal_partition.h"
#include "worker/format/canal/canal_reader.h"
#include "worker/format/canal/flat_layout.h"
#include "worker/format/canal/packet_layout.h"
#include "worker/format/time_zone.h"

namespace vastcdc {
namespace {

// What the encoders of one format have in common.
struct Shared {
  explicit Shared(const Pipeline& pipeline)
      : spec(pipeline.kafka.canal),
        identity(pipeline.tables.identity),
        zone(pipeline.time_zone),
        batch(spec.rows_per_message, last_id) {}

  CanalSpec spec;
  IdentityPolicy identity;
  TimeZone zone;
  std::uint64_t last_id = 0;
  std::string key;
  std::string message;
  CanalScratch scratch;
  CanalBatch batch;
};

class CanalEncoder final : public TableEncoder {
 public:
  CanalEncoder(TablePlan plan, Shared& shared)
      : plan_(std::move(plan)),
        shared_(shared),
        cells_(plan_, shared.spec, shared.zone),
        layout_(shared.spec.flat ? MakeFlatLayout(*plan_.schema, cells_)
                                 : MakePacketLayout(*plan_.schema, cells_, shared.scratch)),
        partitioner_(plan_, shared.spec, shared.identity) {}

  // A delete that was logged without its old values would reach another partition than its row.
  std::optional<std::size_t> FindUnsupported(const Change& change) override {
    if (change.operation != Operation::kDelete) return std::nullopt;
    for (const std::size_t column : partitioner_.hashed_columns()) {
      if (!change.before[column].known()) return column;
    }
    return std::nullopt;
  }

  [[nodiscard]] bool can_refuse() const override { return !partitioner_.hashed_columns().empty(); }

  std::span<const Record> Encode(const Change& change, const ChangeContext& context) override {
    const CanalStamp stamp{change.operation, context, shared_.last_id + 1};
    record_ = context.RecordAt(plan_.topic);
    record_.binary = !shared_.spec.flat;
    Recycle(shared_.message, change);
    if (change.operation == Operation::kTruncate) {
      row_ = {};
      layout_->WriteMany(shared_.message, {}, stamp);
      record_.partition = partitioner_.of_truncate();
    } else {
      row_ = layout_->WriteOne(shared_.message, change, stamp);
      record_.partition = partitioner_.OfRow(cells_, shared_.scratch.text);
      if (shared_.spec.keyed && !plan_.schema->key.empty()) {
        Recycle(shared_.key);
        cells_.AppendColumns(shared_.key, plan_.schema->key);
        record_.key = shared_.key;
      }
    }
    record_.value = shared_.message;
    return {&record_, 1};
  }

  void Emit(std::span<const Record> records, const Change& change, const ChangeContext& context,
            RecordOutput& output) override {
    if (shared_.spec.rows_per_message == 1) {
      ++shared_.last_id;
      return output.Write(records.front());
    }
    const bool alone = change.operation == Operation::kTruncate || MovesRow();
    if (alone) shared_.batch.Flush(output);
    shared_.batch.Add(*layout_, records.front(), {change.operation, context}, row_,
                      cells_.changed(), output);
    if (alone) shared_.batch.Flush(output);
  }

  // A type that the manifest gives can be long, and JSON can take six bytes for one.
  [[nodiscard]] std::size_t extra_bytes() const override {
    std::size_t bytes = 0;
    for (std::size_t i = 0; i < plan_.schema->columns.size(); ++i) {
      bytes += 6 * cells_.type(i).mysql_type.size();
    }
    return bytes;
  }

 private:
  // Whether the change in the cells gives its row another key or partition.
  [[nodiscard]] bool MovesRow() const {
    const auto changed = [&](std::size_t column) { return !cells_.former(column).empty(); };
    return std::ranges::any_of(plan_.schema->key, changed) ||
           std::ranges::any_of(plan_.identity, changed) ||
           std::ranges::any_of(partitioner_.hashed_columns(), changed);
  }

  const TablePlan plan_;
  Shared& shared_;
  CanalCells cells_;
  const std::unique_ptr<CanalLayout> layout_;
  const CanalPartitioner partitioner_;
  CanalRow row_;
  Record record_;
};

class CanalFormat final : public Format {
 public:
  explicit CanalFormat(const Pipeline& pipeline) : shared_(pipeline) {}

  std::unique_ptr<TableEncoder> Prepare(TablePlan plan) override {
    return std::make_unique<CanalEncoder>(std::move(plan), shared_);
  }

  std::unique_ptr<Decoder> NewDecoder(std::vector<TablePlan> plans) override {
    return MakeCanalReader(std::move(plans));
  }

  void Finish(const ChangeContext& /*context*/, RecordOutput& output) override {
    shared_.batch.Flush(output);
    for (std::string* buffer : {&shared_.message, &shared_.scratch.cells, &shared_.scratch.row}) {
      Recycle(*buffer);
    }
  }

  // Under Canal's own ways of choosing a partition, consumers expect its UPDATE.
  [[nodiscard]] bool splits_key_changes() const override {
    const CanalSpec& spec = shared_.spec;
    return spec.keyed && !spec.partition && RulesOf(spec).hashes.empty();
  }

 private:
  Shared shared_;
};

}  // namespace

std::unique_ptr<Format> MakeCanalFormat(const Pipeline& pipeline) {
  return std::make_unique<CanalFormat>(pipeline);
}

}  // namespace vastcdc
