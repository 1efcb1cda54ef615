#include "worker/verify/topic_comparison.h"

#include <algorithm>

#include "common/base/file.h"
#include "worker/model/row_size.h"
#include "worker/model/value_text.h"

namespace vastcdc {
namespace {

constexpr std::size_t kSortMemoryBytes = 32 << 20;
constexpr std::size_t kRowsPerAuditRead = 5000;
// A row that is too large for Kafka is compared like any other up to here, since the limit may have
// been higher when it was sent.
constexpr std::size_t kLargestEncodedBadRow = 4 << 20;

std::vector<Value> KeyAlone(const std::vector<std::size_t>& key, RowView row) {
  std::vector<Value> values(row.size(), {Value::State::kAbsent, {}});
  for (const std::size_t column : key) values[column] = row[column];
  return values;
}

}  // namespace

bool HasExpired(const kafka::TopicExtent& extent) {
  return std::ranges::any_of(extent, [](const auto& entry) { return entry.second.low > 0; });
}

std::vector<std::string> HolesInHistory(const TableName& table, const std::string& topic,
                                        bool copied, bool expired) {
  std::vector<std::string> holes;
  if (!copied) {
    holes.push_back(
        fmt::format("{} was never copied, under snapshot.mode Never", table.ToString()));
  }
  if (expired) {
    holes.push_back(fmt::format("the oldest records of the topic {} have expired", topic));
  }
  return holes;
}

TopicComparison::TopicComparison(const Pipeline& pipeline, Subscription& subscription,
                                 Format& format, kafka::TopicReader& topics,
                                 verify::Purpose purpose, const std::function<void()>& check)
    : largest_record_(std::max(pipeline.kafka.max_message_bytes, kLargestEncodedBadRow)),
      subscription_(subscription),
      format_(format),
      topic_reader_(topics),
      comparison_(purpose, {{kSortMemoryBytes, pipeline.spill_limit, TempDirectory()}, check}) {}

bool TopicComparison::AddTable(std::shared_ptr<const TableSchema> schema, TableScan& scan,
                               std::optional<Window> window,
                               const std::function<bool(std::uint64_t)>& go_on) {
  Route route = subscription_.Plan(*schema);
  const TablePlan plan = route.plan();
  const std::uint32_t number = comparison_.AddTable(plan.identity);
  Table table{std::move(schema), std::move(route), std::move(window), number};
  // The rows take the way that the records took, so that the two are compared as consumers see
  // them.
  const auto encoder = format_.Prepare(plan);
  const auto reader = format_.NewDecoder({plan});
  const auto add = [&](const Change& row) {
    AddRow(table, row, *encoder, *reader);
    ++table.rows;
  };
  while (scan.Read(kRowsPerAuditRead, add) == kRowsPerAuditRead) {
    if (go_on(table.rows)) continue;
    comparison_.Discard(number);
    return false;
  }
  topics_[plan.topic];
  tables_.push_back(std::move(table));
  return true;
}

void TopicComparison::Compare(
    const std::function<void(const Table&, const verify::Difference&)>& report) {
  std::vector<TablePlan> plans;
  std::map<std::uint32_t, const Table*> by_number;
  for (const Table& table : tables_) {
    plans.push_back(table.route.plan());
    by_number[table.number] = &table;
  }
  const auto reader = format_.NewDecoder(std::move(plans));
  for (auto& entry : topics_) {
    const kafka::TopicExtent extent = topic_reader_.ExtentOf(entry.first);
    entry.second.expired = HasExpired(extent);
    topic_reader_.Read(entry.first, extent, [&](const kafka::StoredRecord& stored) {
      AddRecord(stored, *reader, entry.second);
    });
  }
  comparison_.Finish([&](const verify::Difference& difference) {
    report(*by_number.at(difference.table), difference);
  });
}

void TopicComparison::AddRow(Table& table, const Change& row, TableEncoder& encoder,
                             Decoder& reader) {
  const TableSchema& schema = *table.schema;
  const std::vector<std::size_t>& identity = table.route.plan().identity;
  const auto add = [&](const Change& shown, bool whole) {
    bool added = false;
    const auto take = [&](std::size_t /*table*/, const Change& back) {
      added = true;
      comparison_.AddRow(table.number, whole ? back.after : KeyAlone(identity, back.after));
    };
    if (reader.Read(encoder.Encode(shown, {}).front(), std::ref(take)) && added) return;
    throw Error(kInternalError, "a message for {} cannot be read back", schema.name.ToString());
  };
  if (row.row_error == RowError::kNone) {
    const Change shown = table.route.Transform(row);
    if (LeastRecordBytes(shown) <= largest_record_ && !encoder.FindUnsupported(shown)) {
      return add(shown, /*whole=*/true);
    }
  }
  // A row that cannot be sent still shows that its key is not to be deleted.
  const auto is_sound = [&](std::size_t i) {
    return row.row_error == RowError::kNone ||
           (i != row.error_column && FitsType(schema.columns[i].type, row.after[i].text));
  };
  if (!identity.empty() && std::ranges::all_of(schema.key, is_sound)) {
    std::vector<Value> key(row.after.size());
    for (const std::size_t column : schema.key) key[column] = row.after[column];
    const Change shown = table.route.Transform({.schema = &schema, .after = key});
    if (!encoder.FindUnsupported(shown)) return add(shown, /*whole=*/false);
  }
  ++table.unidentified;
}

void TopicComparison::AddRecord(const kafka::StoredRecord& stored, Decoder& reader, Topic& topic) {
  // The changes that share a record follow each other.
  Position position = stored.record.position;
  const auto take = [&](std::size_t place, const Change& change) {
    Table& table = tables_[place];
    bool concurrent = false;
    if (const auto& window = table.window) {
      // An earlier generation's LSNs may be of another history, so they are not asked.
      const auto before = window->before.find(*stored.record.partition);
      const bool late = before == window->before.end() || stored.offset >= before->second.high;
      if (late && position.commit_end > window->end) return;
      concurrent = late && position.commit_end > window->settled;
    }
    const bool added = comparison_.AddChange(table.number, change, position, concurrent);
    ++(added ? table.records : topic.foreign);
    ++position.ordinal;
  };
  if (!stored.ours || !reader.Read(stored.record, std::ref(take))) ++topic.foreign;
}

}  // namespace vastcdc
