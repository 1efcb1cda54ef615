#include "worker/verify/repairs.h"

#include <thread>

#include "common/base/text.h"
#include "tests/unit/support/testing.h"
#include "worker/format/canal/canal_format.h"
#include "worker/format/debezium/debezium_format.h"
#include "worker/format/wal2json/wal2json_format.h"
#include "worker/sink/encoding_sink.h"

namespace vastcdc::verify {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;
using enum Operation;

using Row = std::vector<Value>;

Value Known(std::string_view text) { return {Value::State::kText, text}; }
Row RowOf(std::string_view id, std::string_view note) { return {Known(id), Known(note)}; }

// One topic with one partition.
struct MemoryTopic {
  struct Message {
    std::string value;
    Position position;
    bool tombstone = false;
    std::string former_table;
  };
  std::vector<Message> messages;
  std::int64_t expired = 0;
};

struct MemorySink : RecordSink {
  explicit MemorySink(MemoryTopic& into) : topic(into) {}

  std::optional<Progress> Recover() override { return std::nullopt; }
  std::size_t Open(const std::string& /*topic*/, const Pipeline& /*owner*/) override {
    return 1 << 20;
  }
  void Write(const Record& record) override {
    topic.messages.push_back({std::string(record.value), record.position, record.tombstone,
                              std::string(record.former_table)});
  }
  void Mark(const Progress& /*progress*/) override {}
  std::optional<Progress> Durable(Sink::Wait /*wait*/) override { return std::nullopt; }
  [[nodiscard]] bool busy() const override { return false; }
  [[nodiscard]] bool atomic() const override { return false; }

  MemoryTopic& topic;
};

struct MemoryReader : SinkReader {
  explicit MemoryReader(const MemoryTopic& from) : topic(from) {}

  TopicExtent ExtentOf(const std::string& /*name*/) override {
    return {{0, {topic.expired, std::ssize(topic.messages)}}};
  }
  TopicEnds EndsOf(const std::set<std::string>& /*topics*/) override { return {}; }
  void Read(const std::string& name, const TopicExtent& extent,
            const std::function<void(const StoredRecord&)>& take) override {
    for (std::int64_t offset = extent.at(0).low; offset < extent.at(0).high; ++offset) {
      const MemoryTopic::Message& message = topic.messages[offset];
      take({{.topic = name,
             .value = message.value,
             .partition = 0,
             .position = message.position,
             .tombstone = message.tombstone,
             .former_table = message.former_table},
            offset,
            /*ours=*/true});
    }
  }
  std::optional<std::string> FindOwnRecords(const std::set<std::string>& /*topics*/) override {
    return std::nullopt;
  }
  std::optional<Progress> PeekProgress() override { return std::nullopt; }

  const MemoryTopic& topic;
};

// A value "bad" has not passed the source's checks.
struct ListScan : TableScan {
  ListScan(const TableSchema& table, std::vector<Row> all) : schema(table), rows(std::move(all)) {}

  std::size_t Read(std::size_t count, const std::function<void(const Change&)>& take) override {
    std::size_t read = 0;
    for (; read < count && next < rows.size(); ++read) {
      const Row& row = rows[next++];
      Change change{.schema = &schema, .after = row};
      if (const auto bad = std::ranges::find(row, Known("bad")); bad != row.end()) {
        change.row_error = RowError::kValue;
        change.error_column = static_cast<std::uint16_t>(bad - row.begin());
      }
      take(change);
    }
    return read;
  }
  [[nodiscard]] std::string last_key() const override { return ""; }

  const TableSchema& schema;
  std::vector<Row> rows;
  std::size_t next = 0;
};

struct FormatCase {
  const char* name;
  std::unique_ptr<Format> (*make)(const Pipeline&);
  void (*configure)(KafkaSpec&) = [](KafkaSpec&) {};
};

class RepairsTest : public testing::TestWithParam<FormatCase> {
 protected:
  static constexpr TableId kTable = 7;

  RepairsTest() {
    pipeline_.kafka.debezium.placeholder = "?";
    GetParam().configure(pipeline_.kafka);
    format_ = GetParam().make(pipeline_);
  }

  void UseRule(TableRule rule) {
    rule.match = TablePattern::Parse("s.t").value();
    pipeline_.tables.rules = {std::move(rule)};
  }

  [[nodiscard]] Subscription subscription() const {
    const auto secrets = [](const SecretRef&) { return std::string(32, 'k'); };
    return Subscription(pipeline_, secrets).With(SharedTables(tracked_));
  }

  void Send(const Transaction& changes, Origin origin, std::string_view former_table = "") {
    const Subscription only = subscription();
    EncodingSink sink(std::make_unique<MemorySink>(topic_), {}, tracker_, {});
    sink.Add(pipeline_, *format_);
    ++end_;
    sink.Write({.end = {end_}, .changes = &changes, .origin = origin, .former_table = former_table},
               {generation_, end_, 0}, std::array{Recipient{&only}});
  }

  void Stream(Operation operation, const Row& before, const Row& after) {
    Transaction changes({});
    changes.Add(schema_, {operation, nullptr, before, after});
    Send(changes, Origin::kStream);
  }

  std::unique_ptr<snapshot::RepairFinder> NewFinder() {
    return NewRepairFinder(pipeline_, subscription(), *format_,
                           std::make_unique<MemoryReader>(topic_), {});
  }

  snapshot::Repairs Find(std::vector<Row> rows, std::optional<Position> until = std::nullopt) {
    const auto finder = NewFinder();
    ListScan scan(*schema_, std::move(rows));
    EXPECT_TRUE(finder->AddTable(schema_, scan, [](std::uint64_t) { return true; }));
    return finder->Compare(until.value_or(Position{generation_, end_ + 1, 0}));
  }

  // Each as its operation's first letter and its id, without the quotes that some formats add.
  static std::vector<std::string> Describe(const snapshot::Repairs& repairs) {
    std::vector<std::string> lines;
    for (Transaction::Cursor cursor(repairs.changes); const Change* repair = cursor.Next();) {
      std::string& line = lines.emplace_back(1, "IUD"[static_cast<std::size_t>(repair->operation)]);
      line += (repair->after.empty() ? repair->before : repair->after)[0].text;
      std::erase(line, '"');
    }
    return lines;
  }

  Pipeline pipeline_{.tables = {.mask_key = SecretRef()},
                     .kafka = {.topic = "t", .max_message_bytes = 1 << 20},
                     .time_zone = "Asia/Kathmandu"};
  std::unique_ptr<const Format> format_;
  std::shared_ptr<const TableSchema> schema_ = std::make_shared<TableSchema>(TableSchema{
      {"s", "t"}, {{"id", {TypeKind::kInt32}}, {"note", {TypeKind::kText}}}, {0}, kTable});
  TrackedTables tracked_{.fingerprints = {{kTable, {}}}};
  StatusTracker tracker_{""};
  MemoryTopic topic_;
  std::uint32_t generation_ = 1;
  std::uint64_t end_ = 0;
};

TEST_P(RepairsTest, TheTopicEqualsTheTableOnceTheRepairsAreSent) {
  for (const char* id : {"1", "2", "3"}) Stream(kInsert, {}, RowOf(id, "old"));
  const std::vector rows{RowOf("1", "old"), RowOf("2", "new"), RowOf("4", "new")};
  const snapshot::Repairs repairs = Find(rows);
  EXPECT_THAT(Describe(repairs), ElementsAre("U2", "D3", "I4"));
  EXPECT_THAT(repairs.tables.at(kTable), testing::FieldsAre(3, 0, 0, false, false, ""));
  Send(repairs.changes, Origin::kRepair);
  const snapshot::Repairs again = Find(rows);
  EXPECT_THAT(Describe(again), IsEmpty());
  EXPECT_THAT(again.tables.at(kTable), testing::FieldsAre(3, 0, 0, false, false, ""));
}

TEST_P(RepairsTest, RecordsAfterTheScanAreLeftOutButNotThoseOfEarlierGenerations) {
  end_ = 100;
  Stream(kInsert, {}, RowOf("1", "a"));
  ++generation_;
  end_ = 0;
  Stream(kInsert, {}, RowOf("2", "a"));
  Stream(kInsert, {}, RowOf("3", "a"));
  EXPECT_THAT(Describe(Find({}, Position{generation_, end_, 0})), ElementsAre("D1", "D2"));
}

TEST_P(RepairsTest, WhatTheRuleLeavesOutIsOnlyCounted) {
  UseRule({.operations = {TableRule::Operation::kInsert}});
  Stream(kInsert, {}, RowOf("1", "a"));
  const snapshot::Repairs repairs = Find({RowOf("2", "a")});
  EXPECT_THAT(Describe(repairs), ElementsAre("I2"));
  EXPECT_EQ(repairs.tables.at(kTable).withheld, 1);
}

TEST_P(RepairsTest, ARowThatCannotBeSentIsNotDeleted) {
  for (const char* id : {"1", "2"}) Stream(kInsert, {}, RowOf(id, "a"));
  const snapshot::Repairs known = Find({RowOf("1", "bad")});
  EXPECT_THAT(Describe(known), ElementsAre("D2"));
  EXPECT_EQ(known.tables.at(kTable).unsendable, 1);
  const snapshot::Repairs unknown = Find({RowOf("bad", "a")});
  EXPECT_THAT(Describe(unknown), IsEmpty()) << "it may be either of the two";
  EXPECT_EQ(unknown.tables.at(kTable).unsendable, 3);
}

TEST_P(RepairsTest, InsertsFollowDeletesWhereRowsShareARecordKey) {
  UseRule({.key = {"note"}});
  Stream(kInsert, {}, RowOf("2", "shared"));
  EXPECT_THAT(Describe(Find({RowOf("1", "shared")})), ElementsAre("D2", "I1"));
}

TEST_P(RepairsTest, RowsThatTheRemainingRecordsDoNotConfirmAreSent) {
  Stream(kInsert, {}, RowOf("1", "a"));
  Stream(kInsert, {}, RowOf("2", "a"));
  topic_.expired = std::ssize(topic_.messages);
  Stream(kInsert, {}, RowOf("3", "a"));
  Stream(kInsert, {}, RowOf("4", "a"));
  const snapshot::Repairs repairs = Find({RowOf("1", "a"), RowOf("3", "a")});
  EXPECT_THAT(Describe(repairs), ElementsAre("I1", "D4"));
  EXPECT_TRUE(repairs.tables.at(kTable).rows_unknown) << "no record names the row 2";
}

TEST_P(RepairsTest, WithoutATopicToReadEveryRowIsSent) {
  const auto finder = NewRepairFinder(pipeline_, subscription(), *format_, nullptr, {});
  ListScan scan(*schema_, {RowOf("1", "a")});
  ASSERT_TRUE(finder->AddTable(schema_, scan, {}));
  EXPECT_THAT(Describe(finder->Compare({generation_, 1, 0})), ElementsAre("I1"));
}

TEST_P(RepairsTest, AFormerTableLosesOnlyTheRowsFromBeforeItsBoundary) {
  Stream(kInsert, {}, RowOf("1", "a"));
  const Position::Text boundary = Position{generation_, ++end_, 0}.ToText();
  Stream(kInsert, {}, RowOf("2", "a"));
  tracked_.state.snapshots[kTable] = {
      .phase = TableSnapshot::Phase::kRunning,
      .kind = TableSnapshot::Kind::kResync,
      .repair = Repair{.removed = true, .former = FormerTable{{boundary.begin(), boundary.end()}}}};
  const snapshot::Repairs repairs = Find({});
  EXPECT_THAT(Describe(repairs), ElementsAre("D1"));
  Send(repairs.changes, Origin::kRepair, {boundary.data(), boundary.size()});
  EXPECT_THAT(Describe(Find({})), IsEmpty());
}

TEST_P(RepairsTest, ATableThatWasNotReadToItsEndGetsNoRepairs) {
  Stream(kInsert, {}, RowOf("1", "a"));
  const auto finder = NewFinder();
  ListScan scan(*schema_, std::vector(6000, RowOf("2", "a")));
  EXPECT_FALSE(finder->AddTable(schema_, scan, [](std::uint64_t) { return false; }));
  const snapshot::Repairs repairs = finder->Compare({generation_, end_ + 1, 0});
  EXPECT_THAT(Describe(repairs), IsEmpty());
  EXPECT_THAT(repairs.tables, IsEmpty());
}

class RowFormatterTest : public RepairsTest {
 protected:
  RowFormatterTest() {
    using enum TypeKind;
    schema_ = std::make_shared<TableSchema>(
        TableSchema{{"s", "t"},
                    {{"id", {.kind = kDecimal, .precision = 10, .scale = 2}},
                     {"name", {kText}},
                     {"at", {kTimestampWithZone}},
                     {"ratio", {kFloat64}},
                     {"bytes", {kHexBytes}},
                     {"flag", {kBoolean}},
                     {"secret", {kText}},
                     {"none", {kText}},
                     {"dropped", {kText}},
                     {"list", {.kind = kOther, .element = {{kText}}}}},
                    {0, 1, 2},
                    kTable});
    UseRule({.drop_columns = {"dropped"}, .masks = {{"secret", TableRule::Mask::kHash}}});
  }

  static Row Sample(std::string_view id, std::string_view name) {
    return {Known(id),
            Known(name),
            Known("2024-03-01 08:00:00.12+00"),
            Known("1e+21"),
            Known("\\x00ff"),
            Known("t"),
            Known("hidden"),
            {},
            Known("gone"),
            Known(R"({"a b",NULL})")};
  }

  static std::vector<std::string> TextsOf(RowView row) {
    std::vector<std::string> texts;
    for (const Value& value : row)
      texts.push_back(fmt::format("{}:{}", static_cast<int>(value.state), value.text));
    return texts;
  }
};

TEST_P(RowFormatterTest, ValuesHaveTheBytesThatTheyHaveInARepair) {
  const Row in_topic = Sample("1.50", "a\"\\\x1f\n");
  const Row in_table = Sample("-2.00", "键😀");
  Stream(kInsert, {}, in_topic);
  const snapshot::Repairs repairs = Find({in_table});
  const auto formatter = NewRowFormatter(subscription(), *format_, schema_);
  const Change* formatted = formatter->Format({kUpdate, schema_.get(), in_topic, in_table});
  ASSERT_NE(formatted, nullptr);
  EXPECT_EQ(formatted->after.size(), formatter->plan().schema->columns.size());
  std::vector<std::vector<std::string>> rows;
  for (Transaction::Cursor cursor(repairs.changes); const Change* repair = cursor.Next();) {
    rows.push_back(TextsOf(repair->operation == kDelete ? repair->before : repair->after));
  }
  EXPECT_THAT(rows, UnorderedElementsAre(TextsOf(formatted->before), TextsOf(formatted->after)));
  EXPECT_THAT(Join(TextsOf(formatted->after), " "), testing::Not(HasSubstr("hidden")));
}

TEST_P(RowFormatterTest, AKeyThatCameByAnUpdateHasThoseBytesToo) {
  const Row first = Sample("1.50", "a");
  const Row second = Sample("1.50", "键😀\x1f");
  Stream(kInsert, {}, first);
  Stream(kUpdate, first, second);
  const snapshot::Repairs repairs = Find({});
  ASSERT_EQ(repairs.changes.size(), 1);
  const auto formatter = NewRowFormatter(subscription(), *format_, schema_);
  EXPECT_EQ(TextsOf(formatter->Format({kDelete, schema_.get(), second})->before),
            TextsOf(Transaction::Cursor(repairs.changes).Next()->before));
}

TEST_P(RowFormatterTest, UnknownValuesStaySoAndBadRowsHaveNoForm) {
  Row before = Sample("1.50", "a");
  Row after = before;
  before[3] = {Value::State::kAbsent, {}};
  after[4] = {Value::State::kUnchanged, {}};
  const auto formatter = NewRowFormatter(subscription(), *format_, schema_);
  const Change* formatted = formatter->Format({kUpdate, schema_.get(), before, after});
  ASSERT_NE(formatted, nullptr);
  EXPECT_EQ(formatted->before[3], before[3]);
  EXPECT_EQ(formatted->after[4], after[4]);
  EXPECT_EQ(formatted->after[3].state, Value::State::kFormatted);
  EXPECT_EQ(formatter->Format({kInsert, schema_.get(), {}, after, RowError::kValue}), nullptr);
}

TEST_P(RowFormatterTest, ThreadsCanShareAFormatAndAPreparedTable) {
  Route route = subscription().Plan(*schema_);
  const auto table = format_->Prepare(route.plan());
  const Row row = Sample("1.50", "键😀");
  const Change change = route.Transform({.schema = schema_.get(), .after = row});
  const std::string expected(format_->NewEncoder()->Encode(*table, change, {}).front().value);
  const auto encode = [&] {
    const auto encoder = format_->NewEncoder();
    for (int i = 0; i < 500; ++i)
      ASSERT_EQ(encoder->Encode(*table, change, {}).front().value, expected);
  };
  const std::jthread other(encode);
  encode();
}

auto AllFormats() {
  return testing::Values(FormatCase{"Canal", MakeCanalFormat},
                         FormatCase{"CanalProtobuf", MakeCanalFormat,
                                    [](KafkaSpec& kafka) { kafka.canal.flat = false; }},
                         FormatCase{"Debezium", MakeDebeziumFormat},
                         FormatCase{"DebeziumSchemas", MakeDebeziumFormat,
                                    [](KafkaSpec& kafka) { kafka.debezium.schemas = true; }},
                         FormatCase{"Wal2json1", MakeWal2jsonFormat,
                                    [](KafkaSpec& kafka) { kafka.wal2json.format_version = 1; }},
                         FormatCase{"Wal2json2", MakeWal2jsonFormat,
                                    [](KafkaSpec& kafka) { kafka.wal2json.format_version = 2; }});
}

std::string NameOfCase(const testing::TestParamInfo<FormatCase>& info) { return info.param.name; }

INSTANTIATE_TEST_SUITE_P(Formats, RepairsTest, AllFormats(), NameOfCase);
INSTANTIATE_TEST_SUITE_P(Formats, RowFormatterTest, AllFormats(), NameOfCase);

}  // namespace
}  // namespace vastcdc::verify
