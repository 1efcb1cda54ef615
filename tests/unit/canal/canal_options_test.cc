#include <nlohmann/json.hpp>

#include "common/base/text.h"
#include "common/spec/manifest.h"
#include "common/spec/names.h"
#include "tests/unit/support/read_back.h"
#include "tests/unit/support/testing.h"
#include "worker/format/canal/canal_column.h"
#include "worker/format/canal/canal_format.h"
#include "worker/format/canal/canal_partition.h"

namespace vastcdc {
namespace {

// `canal` is the inside of a YAML map.
Pipeline WithCanal(const std::string& canal, const std::string& tables = "") {
  return ParseManifest(fmt::format(R"({{apiVersion: vastcdc.io/v1, kind: CdcPipeline,
    metadata: {{name: p}}, spec: {{source: {{host: h, database: d, user: u}},
    tables: {{include: ['*.*'], {}}}, kafka: {{brokers: [k], topic: the.rest, canal: {{{}}}}}}}}})",
                                   tables, canal),
                       "file");
}

TEST(CanalSpecTest, RefusesWhatContradictsItselfOrCannotMatch) {
  const std::pair<const char*, const char*> cases[] = {
      {"partition: 1, partitionHash: a.b", "partition: contradicts partitionHash"},
      {"partitionsNum: 2", "partitionsNum: has no effect without partitionHash"},
      {"dynamicTopicPartitionNum: 'a:1'", "has no effect without partitionHash"},
      {"databaseHash: false", "databaseHash: has no effect"},
      {"keepTopicDots: true", "has no effect without dynamicTopic"},
      {"rowsPerMessage: 2", "without a key to choose its partition by"},
      {"partitionHash: ',;'", "has no rule"},
      {"partitionHash: '(?!x).*:id'", "'(?!x).*:id' is not a regex that RE2 takes"},
      {"partitionHash: 'a.b:id, a.c:id'", "has a space beside its pattern"},
      {R"(partitionHash: 'a\.t\d{1,2}:id')", "is half of a regex"},
      {"dynamicTopic: 'a b:c'", "needs a topic of letters"},
      {"dynamicTopic: 't:'", "has no pattern"},
      {"partitionHash: a.b, dynamicTopicPartitionNum: 't:0'", "a number from 1 to 10000"},
      {"types: [{match: a.b, column: c, mysqlType: itn}]", "is not a known type"},
      {"types: [{match: a.b, column: c, mysqlType: 'enum(a)'}]", "as MySQL spells it"},
      {"types: [{match: a.b, column: c, mysqlType: 'time(7)'}]", "as MySQL spells it"},
      {"types: [{match: a, column: c, mysqlType: int}]", "match: must be schema.table"}};
  for (const auto& item : cases) {
    EXPECT_THAT(ErrorOf([&] { return WithCanal(item.first); }), testing::HasSubstr(item.second));
  }
}

TEST(CanalSpecTest, DynamicTopicTriesTablesThenDatabases) {
  const std::string rules = R"(database: {public: Shop}, dynamicTopic: 'db.x:sh.*,shop\.O.*;crm')";
  const Pipeline pipeline = WithCanal(rules, "rules: [{match: '*.own', topic: a.b}]");
  EXPECT_EQ(TopicFor(pipeline, {"public", "Orders"}), "shop_orders");
  EXPECT_EQ(TopicFor(pipeline, {"public", "users"}), "db_x");
  EXPECT_EQ(TopicFor(pipeline, {"CRM", "users"}), "crm");
  EXPECT_EQ(TopicFor(pipeline, {"other", "users"}), "the_rest");
  EXPECT_EQ(TopicFor(pipeline, {"public", "own"}), "a.b");
  EXPECT_EQ(TopicFor(WithCanal(rules + ", keepTopicDots: true"), {"shop", "o$"}), "shop.o_");
  EXPECT_TRUE(ShareTopicOnPurpose(pipeline, {"crm", "a"}, {"crm", "b"}));
  EXPECT_TRUE(ShareTopicOnPurpose(pipeline, {"public", "Orders"}, {"public", "orders"}));
  EXPECT_FALSE(ShareTopicOnPurpose(pipeline, {"public", "orders"}, {"Shop", "orders"}));
  Pipeline named = WithCanal(rules);
  named.kafka.topic = "{namespace}.{pipeline}";
  EXPECT_FALSE(TopicsNameThePipeline(named));
}

TEST(CanalColumnTest, GivesSomeValuesAnotherSqlType) {
  const CanalType number = DeclaredCanalType("INT(10) UNSIGNED", 4);
  for (const char* value : {R"("2147483647")", R"("999")", R"("-2147483648")", "null", ""}) {
    EXPECT_EQ(number.SqlTypeOf(value), 4) << value;
  }
  EXPECT_EQ(number.SqlTypeOf(R"("2147483648")"), -5);
  EXPECT_EQ(DeclaredCanalType("json", 12).SqlTypeOf("null"), 1111);
  EXPECT_EQ(DeclaredCanalType("json", 12).SqlTypeOf(R"("null")"), 12);
  EXPECT_FALSE(DeclaredCanalType("enum('unsigned')", 4).varies());
  EXPECT_FALSE(DeclaredCanalType("int unsigned", -5).varies());
}

TEST(CanalColumnTest, PrintsAValueAsTheGivenTypeWould) {
  using enum TypeKind;
  struct Case {
    ColumnType source;
    std::string given;
    int sql_type;
    std::string text;
    std::string printed;
  };
  const ColumnType mood{.kind = kEnum, .labels = {"sad", "glad"}};
  const Case cases[] = {
      {{kInt32}, "INT(11) unsigned", 4, "100", "100"},
      {{kInt32}, "decimal(10, 2)", 3, "7", "7.0"},
      {{kDecimal}, "decimal(30,12)", 3, "10.1", "10.100000000"},
      {{kDecimal}, "decimal(10,2)", 3, "1.0001", "1.0001"},
      {{kHexBytes}, "binary(4)", 2004, "\\x41004200", "A\\u0000B"},
      {{kJson},
       "json",
       12,
       "[0.00000015, 100000000000000000000, 1e400, 2.00, 7]",
       "[1.5E-7, 1.0E20, 1e400, 2.0, 7]"},
      {{kJson}, "json", 12, "0.12345678901234567891", "0.12345678901234567891"},
      {{kJson}, "longtext", 2005, "1e20", "1e20"},
      {{kDecimal}, "decimal(10,2)", 3, "1.5000", "1.50"},
      {{kDecimal}, "decimal(10,2)", 3, "1.5010", "1.501"},
      {{kDecimal}, "bigint(20)", -5, "10.00", "10"},
      {{kDecimal}, "double", 8, "10000000", "1.0E7"},
      {{kFloat64}, "decimal(10,2)", 3, "1.5e+20", "1.5e+20"},
      {{kBoolean}, "bit(1)", -7, "t", "1"},
      {{kBits}, "bit(8)", -7, "101", "5"},
      {mood, "varchar(8)", 12, "glad", "glad"},
      {mood, "enum('glad','sad')", 4, "glad", "1"},
      {{kText}, "enum('a,b)','it''s')", 4, "it's", "2"},
      {{kText}, "enum('a')", 4, "other", "other"},
      {{kText}, "set('a','b','c')", -7, "a,c", "5"},
      {{kText}, "set('a')", -7, "", "0"},
      {{kText}, "set('a')", -7, "a,z", "a,z"},
      {{kText}, "char(4)", 1, "a ", "a"},
      {{kText}, "varbinary(4)", 2004, "é", "Ã©"},
      {{kTime}, "time(3)", 92, "16:00:00", "16:00:00.000"},
      {{kTimestamp}, "datetime", 93, "2024-03-01 16:00:00.9", "2024-03-01 16:00:00"},
      {{kTimestamp}, "datetime(2)", 93, "2024-03-01 16:00:00.129", "2024-03-01 16:00:00.12"},
      {{kTimestamp}, "datetime", 93, "0044-03-15 00:00:00.5 BC", "0044-03-15 00:00:00.5 BC"},
      {{kTimestamp}, "date", 91, "2024-03-01 00:00:00", "2024-03-01"},
      {{kTimestamp}, "date", 91, "0044-03-15 00:00:00 BC", "0044-03-15 00:00:00 BC"},
      {{kDate}, "datetime(1)", 93, "2024-03-01", "2024-03-01 00:00:00.0"},
      {{kDate}, "datetime", 93, "infinity", "infinity"}};
  for (const Case& item : cases) {
    const CanalColumn column(item.source, MysqlType::Parse(item.given).value());
    std::string out = "[";
    column.AppendValue(out, item.text, TimeZone("UTC"));
    EXPECT_EQ(out, "[\"" + item.printed + '"') << item.given;
    EXPECT_EQ(column.type().sql_type, item.sql_type) << item.given;
  }
}

// Sends changes of shop.orders(id, a, b) as EncodingSink does.
class CanalOptionsTest : public testing::Test, public RecordOutput {
 public:
  using Texts = std::vector<std::string>;
  struct Sent {
    int partition;
    std::uint64_t ordinal;
    std::string value;
  };

  void Use(const std::string& canal, const std::string& tables = "") {
    encoder_.reset();
    sent_.clear();
    context_ = {};
    format_ = MakeCanalFormat(WithCanal(canal, tables));
    table_ = format_->Prepare(plan_);
    encoder_ = format_->NewEncoder();
  }

  void Send(Operation operation, const Texts& before, const Texts& after) {
    const auto row = [](const Texts& texts) {
      std::vector<Value> values;
      for (const std::string& text : texts) {
        values.push_back({text == "?" ? Value::State::kAbsent : Value::State::kText, text});
      }
      return values;
    };
    const std::vector<Value> old_row = row(before);
    const std::vector<Value> new_row = row(after);
    const Change change{operation, plan_.schema.get(), old_row, new_row};
    encoder_->Emit(*table_, encoder_->Encode(*table_, change, context_), change, context_, *this);
    ++context_.position.ordinal;
  }
  void Insert(const std::string& id, const std::string& a = "") {
    Send(Operation::kInsert, {}, {id, a, ""});
  }

  // Each record as partition@ordinal and the ids that a decoder finds in it.
  std::string Finish() {
    encoder_->Finish(context_, *this);
    const auto decoder = format_->NewDecoder({plan_});
    std::string text;
    for (const Sent& sent : sent_) {
      text += fmt::format("{}{}@{}", text.empty() ? "" : " ", sent.partition, sent.ordinal);
      const auto changes = ReadBack(*decoder, sent.value);
      for (const KeptChange& kept : changes.value()) {
        const std::vector<Value>& row = kept.after.empty() ? kept.before : kept.after;
        text += row.empty() ? ":-" : ":" + nlohmann::json::parse(row[0].text).get<std::string>();
      }
    }
    return text;
  }

  std::size_t MaxRecordBytes(std::string_view /*topic*/) override { return max_bytes_; }
  void Write(const Record& record) override {
    EXPECT_LE(record.size(), max_bytes_);
    EXPECT_EQ(record.binary, !record.value.starts_with('{'));
    sent_.push_back(
        {record.partition.value_or(-1), record.position.ordinal, std::string(record.value)});
  }

  const TablePlan plan_{
      std::make_shared<const TableSchema>(TableSchema{
          {"shop", "orders"},
          {{"id", {TypeKind::kText}}, {"a", {TypeKind::kText}}, {"b", {TypeKind::kText}}},
          {0}}),
      "topic",
      {0},
      {"public", "orders"}};
  std::size_t max_bytes_ = 1'000'000;
  ChangeContext context_;
  std::vector<Sent> sent_;
  std::unique_ptr<Format> format_;
  std::unique_ptr<const PreparedTable> table_;
  std::unique_ptr<Encoder> encoder_;
};

// With this, the digit 0 goes to partition 0, 1 to 1, 2 to 0 and so on.
std::string ByParity(const std::string& column, bool flat, int rows = 3) {
  return fmt::format(
      "partitionHash: 'shop.orders:{}', partitionsNum: 2, databaseHash: false, flatMessage: {}, "
      "rowsPerMessage: {}",
      column, flat, rows);
}

TEST_F(CanalOptionsTest, PartitionsAreCanals) {
  EXPECT_EQ(JavaHash("😀"), 1772899);
  const std::tuple<const char*, const char*, int> cases[] = {
      {R"('.*\..*:$pk$')", "1001", 0},
      {"'SHOP.orders:id', databaseHash: false", "1001", 2},
      {"'shop.orders:id^a^none', databaseHash: false", "7", 2},
      {"'shop.orders:$PK$'", "polygenelubricants", 4},
      {"'shop.orders:$pk$', databaseHash: false", "polygenelubricants", 2},
      {"'shop.other:id,shop.*'", "1", 3},
      {"'shop.*', dynamicTopicPartitionNum: 'other:9,top.*:5'", "1", 1},
      {"'other.*:id'", "1", 0}};
  for (const auto& [rules, id, partition] : cases) {
    Use(fmt::format("partitionsNum: 6, partitionHash: {}", rules));
    Insert(id, "北京");
    Send(Operation::kTruncate, {}, {});
    EXPECT_EQ(Finish(), fmt::format("{}@0:{} 0@1:-", partition, id)) << rules;
  }
}

TEST_F(CanalOptionsTest, AHashedColumnMustBeInEveryOldRow) {
  const auto use = [&](const char* column) {
    return ReasonOf([&] { Use(ByParity(column, true), "replicaIdentity: KeyOnly"); });
  };
  EXPECT_EQ(use("id"), "no error");
  EXPECT_EQ(use("a"), "HashedColumnNotLogged");
}

TEST_F(CanalOptionsTest, TheFirstTypeThatFitsIsShown) {
  Use("types: [{match: shop.*, column: a, mysqlType: int}, {match: 'public.*', column: A, "
      "mysqlType: point, sqlType: -2}, {match: '*.*', column: a, mysqlType: int}]");
  Insert("1");
  const auto message = nlohmann::json::parse(sent_.at(0).value);
  EXPECT_EQ(message["mysqlType"]["a"], "point");
  EXPECT_EQ(message["sqlType"]["a"], -2);
}

TEST_F(CanalOptionsTest, RowsShareARecordWithinTheirPartitionAndRun) {
  for (const bool flat : {false, true}) {
    Use(ByParity("id", flat));
    for (const char* id : {"1", "2", "3", "5", "7"}) Insert(id);
    context_.origin = Origin::kCopy;
    Insert("9");
    Send(Operation::kDelete, {"1", "", ""}, {});
    Send(Operation::kTruncate, {}, {});
    Send(Operation::kTruncate, {}, {});
    EXPECT_EQ(Finish(), "0@1:2 1@0:1:3:5 1@4:7 1@5:9 1@6:1 0@7:- 0@8:-");
  }
  EXPECT_EQ(nlohmann::json::parse(sent_.back().value)["id"], sent_.size());
}

TEST_F(CanalOptionsTest, UpdatesShareARecordOnlyIfTheyChangeTheSameColumnsAndMoveNoRow) {
  for (const bool flat : {false, true}) {
    Use(ByParity("a", flat));
    Send(Operation::kUpdate, {"1", "0", "x"}, {"1", "0", "y"});
    Send(Operation::kUpdate, {"2", "0", "x"}, {"2", "0", "z"});
    Send(Operation::kUpdate, {"3", "0", "x"}, {"3", "0", "x"});
    for (const char* id : {"4", "5"}) Send(Operation::kUpdate, {id, "0", ""}, {id, "1", ""});
    for (const char* id : {"6", "7"}) Send(Operation::kUpdate, {"0", "0", ""}, {id, "0", ""});
    EXPECT_EQ(Finish(), "0@0:1:2 0@2:3 1@3:4 1@4:5 0@5:6 0@6:7");
  }
}

RC_GTEST_FIXTURE_PROP(CanalOptionsTest, RecordsFitAndAreDividedAlikeAtAnyTime, (bool flat)) {
  max_bytes_ = *rc::gen::inRange<std::size_t>(700, 1500);
  const auto sizes = *rc::gen::container<std::vector<int>>(rc::gen::inRange(0, 150));
  const auto send_at = [&](WallTime time) {
    Use(ByParity("id", flat, 100));
    context_.sent_at = context_.source.committed_at = time;
    for (const int size : sizes) Insert(std::to_string(size), std::string(size, '"'));
    return Finish();
  };
  const std::string records = send_at(WallTime());
  RC_ASSERT(std::ranges::count(records, ':') == std::ssize(sizes));
  RC_ASSERT(send_at(WallTime::max()) == records);
}

TEST_F(CanalOptionsTest, ALongRunIsNotHeldWhole) {
  Use(ByParity("id", true, 10'000));
  for (int n = 0; n < 100; ++n) Insert("1", std::string(100'000, 'x'));
  EXPECT_FALSE(sent_.empty());
}

RC_GTEST_FIXTURE_PROP(CanalOptionsTest, APacketThatIsReadBackEncodesToTheSameBytes, ()) {
  const std::string text = *rc::gen::container<std::string>(rc::gen::inRange<char>(0, 127)) + "键";
  Use(ByParity("a", false, 1));
  Send(Operation::kUpdate, {"1", "old", "?"}, {"1", text, "?"});
  RC_ASSERT(Contains(sent_.at(0).value, text));
  const auto decoder = format_->NewDecoder({plan_});
  const KeptChange kept = ReadBack(*decoder, sent_[0].value).value().at(0);
  RC_ASSERT(!kept.after[2].known());
  const Record again = encoder_->Encode(*table_, kept.change(), {}).front();
  RC_ASSERT(again.value == sent_[0].value);
  RC_ASSERT(again.partition.value() == sent_[0].partition);
}

RC_GTEST_FIXTURE_PROP(CanalOptionsTest, ADamagedPacketKeepsTheTablesWidth, (char byte)) {
  Use("flatMessage: false");
  Send(Operation::kUpdate, {"1", "a", "b"}, {"2", "c", "d"});
  const auto decoder = format_->NewDecoder({plan_});
  std::string packet = sent_.at(0).value;
  const std::size_t at = *rc::gen::inRange<std::size_t>(0, packet.size());
  RC_ASSERT(!ReadBack(*decoder, packet.substr(0, at)));
  packet[at] = byte;
  for (const KeptChange& kept : ReadBack(*decoder, packet).value_or(std::vector<KeptChange>())) {
    RC_ASSERT(kept.operation == Operation::kTruncate ||
              std::max(kept.before.size(), kept.after.size()) == 3U);
  }
}

}  // namespace
}  // namespace vastcdc
