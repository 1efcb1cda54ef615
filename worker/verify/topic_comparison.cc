#include "worker/verify/topic_comparison.h"

#include <algorithm>

#include "common/base/file.h"
#include "worker/model/row_size.h"
#include "worker/model/value_text.h"
#include "worker/sink/causes.h"
#include "worker/verify/row_scopes.h"

namespace vastcdc::verify {
namespace {

constexpr std::size_t kSortMemoryBytes = 32 << 20;
constexpr std::size_t kRowsPerRead = 5000;
// A row that is too large for Kafka is compared like any other up to here, since the limit may have
// been higher when it was sent.
constexpr std::size_t kLargestEncodedBadRow = 4 << 20;

std::vector<Value> KeyAlone(const std::vector<std::size_t>& key, RowView row) {
  std::vector<Value> values(row.size(), {Value::State::kAbsent, {}});
  for (const std::size_t column : key) values[column] = row[column];
  return values;
}

// What a change that is no former table's delete means for the rows of one with this boundary.
std::optional<Change> ForFormerTable(const Position& boundary, const Position& at,
                                     const Change& change) {
  const auto batch_of = [](const Position& one) { return std::pair(one.generation, one.sequence); };
  if (batch_of(at) < batch_of(boundary) || change.operation == Operation::kTruncate) return change;
  // That batch can have changes from after the DDL, which have deleted nothing under the old key.
  if (batch_of(at) > batch_of(boundary) || change.after.empty()) return std::nullopt;
  return Change{.schema = change.schema, .after = change.after};
}

}  // namespace

TopicComparison::TopicComparison(const Pipeline& pipeline, Subscription subscription,
                                 const Format& format, SinkReader* topics, Purpose purpose,
                                 WaitContext wait)
    : largest_record_(std::max(pipeline.kafka.max_message_bytes, kLargestEncodedBadRow)),
      subscription_(std::move(subscription)),
      format_(format),
      topic_reader_(topics),
      purpose_(purpose),
      comparison_(purpose,
                  {{kSortMemoryBytes, pipeline.spill_limit, TempDirectory()}, std::move(wait)},
                  purpose == Purpose::kResync && format.updates_by_column()) {}

bool TopicComparison::AddTable(std::shared_ptr<const TableSchema> schema, TableScan& scan,
                               std::optional<Window> window,
                               const std::function<bool(std::uint64_t)>& go_on) {
  Route route = subscription_.Plan(*schema);
  const TablePlan plan = route.plan();
  const std::uint32_t number = comparison_.AddTable(plan.identity);
  const RowScopes scopes(subscription_, *schema, route);
  const std::optional<FormerTable>& former = scopes.repair().former;
  Table table{std::move(schema),    std::move(route),
              std::move(window),    former ? Position::Parse(former->boundary) : std::nullopt,
              scopes.new_columns(), number};
  RoundTrip round_trip(format_, plan);
  std::uint64_t rows_read = 0;
  const auto add = [&](const Change& row) {
    ++rows_read;
    const std::optional<Change> narrowed = table.route.filter().Narrow(row);
    if (!narrowed) return;
    Change judged = row;
    judged.row_error = narrowed->row_error;  // It cannot be sent if nobody can tell whose it is.
    AddRow(table, judged, scopes.Of(row.after, scan.origin()), round_trip);
    ++table.rows;
  };
  while (scan.Read(kRowsPerRead, add) == kRowsPerRead) {
    if (go_on(rows_read)) continue;
    comparison_.Discard(number);
    return false;
  }
  topics_[plan.topic];
  tables_.push_back(std::move(table));
  return true;
}

void TopicComparison::Compare(const std::optional<Position>& until,
                              const std::function<void(const Table&, const Difference&)>& report) {
  std::vector<TablePlan> plans;
  std::map<std::uint32_t, const Table*> by_number;
  for (const Table& table : tables_) {
    plans.push_back(table.route.plan());
    by_number[table.number] = &table;
  }
  const auto decoder = format_.NewDecoder(std::move(plans));
  for (auto& [name, topic] : topics_) ReadTopic(name, topic, until, *decoder);
  comparison_.Finish(
      [&](const Difference& difference) { report(*by_number.at(difference.table), difference); });
}

bool TopicComparison::LacksRecords(const Table& table) const {
  // The records of a table without a key are in one partition, so those after a TRUNCATE are there.
  const TablePlan& plan = table.route.plan();
  return (topics_.at(plan.topic).expired || subscription_.WasRenamed(table.schema->id)) &&
         !(plan.schema->key.empty() && comparison_.WasTruncated(table.number));
}

void TopicComparison::ReadTopic(const std::string& name, Topic& topic,
                                const std::optional<Position>& until, Decoder& decoder) try {
  topic.expired = true;
  if (topic_reader_ == nullptr) return;
  const TopicExtent extent = topic_reader_->ExtentOf(name);
  topic_reader_->Read(name, extent, [&](const StoredRecord& stored) {
    const Position& at = stored.record.position;
    if (until && at.generation == until->generation && at >= *until) return;
    AddRecord(stored, decoder, topic);
  });
  // Asked again, since records can expire during the read.
  topic.expired = std::ranges::any_of(topic_reader_->ExtentOf(name),
                                      [](const auto& one) { return one.second.low > 0; });
} catch (const Error& error) {
  if (purpose_ != Purpose::kResync || error.cause() != kKafkaPermissionDenied) throw;
  topic.denial = error;
}

void TopicComparison::AddRow(Table& table, const Change& row, InScope scope,
                             RoundTrip& round_trip) {
  const TableSchema& schema = *table.schema;
  const std::vector<std::size_t>& identity = table.route.plan().identity;
  if (row.row_error == RowError::kNone) {
    const Change shown = table.route.Transform(row);
    const auto add = [&](RowView values) {
      comparison_.AddRow(table.number, values, scope, table.new_columns);
    };
    if (LeastRecordBytes(shown) <= largest_record_ && round_trip.Run(shown.after, add)) return;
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
    const auto add = [&](RowView values) {
      comparison_.AddRow(table.number, KeyAlone(identity, values), scope);
    };
    if (round_trip.Run(shown.after, add)) return;
  }
  ++table.unidentified;
}

bool TopicComparison::AddChange(Table& table, const Record& record, const Change& change,
                                const Position& position, bool concurrent) {
  const std::optional<Position> former = Position::Parse(record.former_table);
  if (former && former != table.boundary) {
    if (!table.boundary || *former < *table.boundary) {
      comparison_.NoteFormerTable(table.number, *former, table.boundary ? Position() : position);
    }
    return true;
  }
  const std::optional<Change> meant =
      table.boundary && !former ? ForFormerTable(*table.boundary, position, change) : change;
  return !meant || comparison_.AddChange(table.number, *meant, position, concurrent);
}

void TopicComparison::AddRecord(const StoredRecord& stored, Decoder& decoder, Topic& topic) {
  // The changes that share a record follow each other.
  Position position = stored.record.position;
  const auto take = [&](std::size_t place, const Change& change) {
    Table& table = tables_[place];
    bool concurrent = false;
    if (const auto& window = table.window) {
      // An earlier generation's offsets may be of another history, so they are not asked.
      const auto before = window->before.find(*stored.record.partition);
      const bool late = before == window->before.end() || stored.offset >= before->second.high;
      if (late && position.sequence > window->end.sequence) return;
      concurrent = late && position.sequence > window->settled.sequence;
    }
    ++(AddChange(table, stored.record, change, position, concurrent) ? table.records
                                                                     : topic.foreign);
    ++position.ordinal;
  };
  if (!stored.ours || !decoder.Read(stored.record, std::ref(take))) ++topic.foreign;
}

}  // namespace vastcdc::verify
