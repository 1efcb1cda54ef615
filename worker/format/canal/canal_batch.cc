#include "worker/format/canal/canal_batch.h"

#include <algorithm>

#include "worker/format/buffer.h"

namespace vastcdc {
namespace {

constexpr std::size_t kMostHeldBytes = 8 << 20;

}  // namespace

void CanalBatch::Add(const CanalLayout& layout, const Record& alone, const CanalMetadata& metadata,
                     CanalRow row, std::string_view changed_columns, RecordOutput& output) {
  const bool continues = &layout == layout_ && metadata.operation == metadata_.operation &&
                         alone.snapshot == record_.snapshot;
  const std::size_t bytes = texts_.size() + held_.size() * sizeof(Held) + row.size();
  if (!continues || bytes > kMostHeldBytes) Flush(output);
  layout_ = &layout;
  record_ = alone;
  metadata_ = metadata;
  held_.push_back({alone.partition.value(), alone.position.ordinal, Keep(row.data), Keep(row.old),
                   Keep(row.sql_types), Keep(changed_columns)});
}

void CanalBatch::Flush(RecordOutput& output) {
  if (held_.empty()) return;
  std::ranges::sort(held_, {}, [](const Held& h) { return std::pair(h.partition, h.ordinal); });
  const std::size_t max_bytes = output.MaxRecordBytes(record_.topic);
  const Held* first = held_.data();
  const std::size_t envelope_size = layout_->envelope_size() + metadata_.binlog_bytes();
  std::size_t size = envelope_size;
  for (const Held& held : held_) {
    const CanalRow row{held.data.In(texts_), held.old.In(texts_), held.sql_types.In(texts_)};
    // Flink looks for a column in all of "old", and would give the rows that lack it a null.
    const bool joins = held.partition == first->partition && rows_.size() < most_rows_ &&
                       size + row.size() <= max_bytes &&
                       held.changed_columns.In(texts_) == first->changed_columns.In(texts_);
    if (!joins && !rows_.empty()) {
      Send(*first, output);
      first = &held;
      size = envelope_size;
    }
    rows_.push_back(row);
    size += row.size();
  }
  Send(*first, output);
  held_.clear();
  Recycle(texts_);
}

Extent CanalBatch::Keep(std::string_view text) {
  texts_ += text;
  return {texts_.size() - text.size(), text.size()};
}

void CanalBatch::Send(const Held& first, RecordOutput& output) {
  metadata_.id = ++last_id_;
  if (metadata_.operation == Operation::kTruncate) rows_.clear();
  layout_->WriteMany(message_, rows_, metadata_);
  record_.value = message_;
  record_.partition = first.partition;
  record_.position.ordinal = first.ordinal;
  output.Write(record_);
  rows_.clear();
  Recycle(message_);
}

}  // namespace vastcdc
