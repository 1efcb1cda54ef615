#include "worker/pipeline/audit.h"

#include <algorithm>

#include "common/base/file.h"
#include "worker/model/value_text.h"

namespace vastcdc {
namespace {

constexpr std::size_t kSortMemoryBytes = 32 << 20;
constexpr std::size_t kRowsPerAuditRead = 5000;

std::vector<Value> KeyAlone(const TableSchema& schema, RowView row) {
  std::vector<Value> values(row.size(), {Value::State::kAbsent, {}});
  for (const std::size_t column : schema.key) values[column] = row[column];
  return values;
}

}  // namespace

bool HasExpired(const kafka::TopicExtent& extent) {
  return std::ranges::any_of(extent, [](const auto& entry) { return entry.second.low > 0; });
}

Audit::Audit(const Pipeline& pipeline, Format& format, kafka::TopicReader& topics,
             compare::Purpose purpose, const std::function<void()>& check)
    : router_(pipeline),
      format_(format),
      topic_reader_(topics),
      comparison_(purpose, {{kSortMemoryBytes, pipeline.spill_limit, TempDirectory()}, check}) {}

bool Audit::AddTable(std::shared_ptr<const TableSchema> schema, TableScan& scan,
                     std::optional<Window> window,
                     const std::function<bool(std::uint64_t)>& go_on) {
  const std::uint32_t number = comparison_.AddTable(schema->key);
  Table table{router_.Plan(std::move(schema)), std::move(window), number};
  // The rows take the way that the records took, so that the two are compared as consumers see
  // them.
  const auto encoder = format_.Prepare(table.plan);
  const auto reader = format_.MakeReader({table.plan});
  const auto add = [&](const Change& row) {
    AddRow(table, row, *encoder, *reader);
    ++table.rows;
  };
  while (scan.Read(kRowsPerAuditRead, add) == kRowsPerAuditRead) {
    if (go_on(table.rows)) continue;
    comparison_.Discard(number);
    return false;
  }
  topics_[table.plan.topic];
  tables_.push_back(std::move(table));
  return true;
}

void Audit::Compare(const std::function<void(const Table&, const compare::Difference&)>& report) {
  std::vector<TablePlan> plans;
  std::map<std::uint32_t, const Table*> by_number;
  for (const Table& table : tables_) {
    plans.push_back(table.plan);
    by_number[table.number] = &table;
  }
  const auto reader = format_.MakeReader(std::move(plans));
  for (auto& entry : topics_) {
    const kafka::TopicExtent extent = topic_reader_.ExtentOf(entry.first);
    entry.second.expired = HasExpired(extent);
    topic_reader_.Read(entry.first, extent, [&](const kafka::StoredRecord& stored) {
      AddRecord(stored, *reader, entry.second);
    });
  }
  comparison_.Finish([&](const compare::Difference& difference) {
    report(*by_number.at(difference.table), difference);
  });
}

void Audit::AddRow(Table& table, const Change& row, TableEncoder& encoder, RecordReader& reader) {
  const TableSchema& schema = *table.plan.schema;
  const auto formatted = [&](const Change& change) {
    const ReadBack back = reader.Read(encoder.Encode(change, {}));
    if (back.kind == ReadBack::Kind::kChange) return back.change.after;
    throw Error(kInternalError, "a message for {} cannot be read back", schema.name.ToString());
  };
  if (row.flaw == Flaw::kNone) return comparison_.AddRow(table.number, formatted(row));
  // A row that cannot be sent still shows that its key is not to be deleted.
  const auto is_sound = [&](std::size_t i) {
    return i != row.flawed_column && FitsType(schema.columns[i].type, row.after[i].text);
  };
  if (schema.key.empty() || !std::ranges::all_of(schema.key, is_sound)) {
    ++table.unidentified;
    return;
  }
  const std::vector<Value> key = KeyAlone(schema, row.after);
  comparison_.AddRow(table.number, formatted({.schema = &schema, .after = key}));
}

void Audit::AddRecord(const kafka::StoredRecord& stored, RecordReader& reader, Topic& topic) {
  const ReadBack back = stored.ours ? reader.Read(stored.record) : ReadBack();
  if (back.kind == ReadBack::Kind::kUnreadable) ++topic.foreign;
  if (back.kind != ReadBack::Kind::kChange) return;
  Table& table = tables_[back.table];
  const Position& position = stored.record.position;
  bool in_flux = false;
  if (const auto& window = table.window) {
    // An earlier generation's LSNs may be of another history, so they are not asked.
    const auto before = window->before.find(*stored.record.partition);
    const bool late = before == window->before.end() || stored.offset >= before->second.high;
    if (late && position.commit_end > window->end) return;
    in_flux = late && position.commit_end > window->settled;
  }
  const bool added = comparison_.AddChange(table.number, back.change, position, in_flux);
  ++(added ? table.records : topic.foreign);
}

}  // namespace vastcdc
