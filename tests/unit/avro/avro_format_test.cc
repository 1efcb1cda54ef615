#include "worker/format/debezium/avro_format.h"

#include "common/spec/names.h"
#include "tests/unit/support/fake_registry.h"
#include "tests/unit/support/read_back.h"
#include "tests/unit/support/testing.h"
#include "tests/unit/support/values.h"
#include "worker/format/avro/record_reader.h"
#include "worker/model/value_text.h"

namespace vastcdc {
namespace {

class AvroFormatTest : public testing::Test {
 public:
  AvroFormatTest() {
    pipeline.kafka.topic = "{table}";
    pipeline.kafka.debezium = {.prefix = "my-shop",
                               .schemas = true,
                               .key_schemas = true,
                               .placeholder = "?",
                               .avro = true};
  }

  // The first column is the key.
  TablePlan PlanOf(std::vector<Column> columns) {
    return {std::make_shared<const TableSchema>(TableSchema{{"s", "t"}, std::move(columns), {0}}),
            "topic",
            {0}};
  }

  std::string ValueOf(const PreparedTable& table, const Change& change) {
    return std::string(format->NewEncoder()->Encode(table, change, context).front().value);
  }

  // Prepare's tables get JSON, which the real Debezium has judged.
  testing::AssertionResult ReadsAsItsJson(const TablePlan& plan, const Change& change) {
    const std::string json = ValueOf(*format->Prepare(plan), change);
    const std::string read(
        reader.AsJson(ValueOf(*format->PrepareToSend(plan), change)).value_or("nothing"));
    return read == json ? testing::AssertionSuccess()
                        : testing::AssertionFailure() << read << "\n"
                                                      << json;
  }

  Pipeline pipeline;
  FakeRegistry registry;
  std::unique_ptr<Format> format;
  avro::RecordReader reader{registry.NewClient()};
  ChangeContext context{.position = {1, 5000, 0},
                        .source = {77, WallTime(1'709'280'000'123'456us)}};
  const Column id{"id", {TypeKind::kInt32}, true};

  void SetUp() override { format = MakeDebeziumAvroFormat(pipeline, registry.NewClient()); }
};

TEST_F(AvroFormatTest, AKeyHasTheSchemaAndTheBytesOfConfluentsConverter) {
  TableSchema table{
      {"s", "2024 t"},
      {{"id", {TypeKind::kInt16}, true, "nextval('s')"},
       {"价", {.kind = TypeKind::kDecimal, .precision = 6, .scale = 2}, false, "1.5"}},
      {0, 1}};
  const auto prepared =
      format->PrepareToSend({std::make_shared<const TableSchema>(table), "topic", {0}});
  EXPECT_EQ(
      registry.schemas.at(registry.subjects.at("topic-key").at(0) - 1),
      R"({"type":"record","name":"Key","namespace":"my_shop.s._2024_t","fields":[)"
      R"({"name":"id","type":{"type":"int","connect.default":0,"connect.type":"int16"},"default":0},)"
      R"({"name":"_u4ef7","type":["null",{"type":"bytes","scale":2,"precision":6,)"
      R"("connect.version":1,"connect.parameters":{"scale":"2","connect.decimal.precision":"6"},)"
      R"("connect.name":"org.apache.kafka.connect.data.Decimal","logicalType":"decimal"}],)"
      R"("default":null,"vastcdc.column":"价"}],"connect.name":"my_shop.s._2024_t.Key"})");
  // Only the value has the default of a column that can be null.
  EXPECT_NE(registry.schemas.at(registry.subjects.at("topic-value").at(0) - 1)
                .find(R"("logicalType":"decimal"},"null"],"default":"\u0000)"
                      "\u0096"),
            std::string::npos);
  const std::vector<Value> row{Text("3"), {}};
  const auto encoder = format->NewEncoder();
  EXPECT_EQ(
      ToHex(encoder->Encode(*prepared, {.schema = &table, .after = row}, context)[0].key.value()),
      "0000000002"
      "06"
      "00")
      << "NULL is the first branch";
}

TEST_F(AvroFormatTest, EachEnvelopeReadsAsItsJson) {
  const TablePlan plan = PlanOf({id, {"v", {TypeKind::kText}}, {"n", {TypeKind::kInt64}, true}});
  const std::vector<Value> old_row{Text("1"), {Value::State::kAbsent}, {Value::State::kAbsent}};
  const std::vector<Value> new_row{Text("1"), {Value::State::kUnchanged}, Text("-7")};
  const TableSchema* table = plan.schema.get();
  for (const Engine engine : {Engine::kPostgres, Engine::kMysql}) {
    pipeline.source.engine = engine;
    SetUp();
    for (const Origin origin : {Origin::kStream, Origin::kCopy, Origin::kRepair}) {
      context.origin = origin;
      context.marks.last_of_table = true;
      EXPECT_TRUE(ReadsAsItsJson(plan, {Operation::kUpdate, table, old_row, new_row}));
      EXPECT_TRUE(ReadsAsItsJson(plan, {Operation::kDelete, table, old_row}));
      EXPECT_TRUE(ReadsAsItsJson(plan, {Operation::kTruncate, table}));
      context.source.previous_commit = 4000;
      context.source.binlog = {"binlog.000002", 100, 1, "uuid:7"};
      context.source.statement = {200, 9};
    }
  }
}

// For the columns of the next test.
std::vector<std::string> RandomTexts() {
  const auto digits = [](std::size_t limit) {
    return *rc::gen::container<std::string>(*rc::gen::inRange<std::size_t>(1, limit),
                                            rc::gen::elementOf(std::string("00123456789")));
  };
  const std::string sign = *rc::gen::arbitrary<bool>() ? "-" : "";
  const int bit = *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, 62));
  const std::int64_t edge = (std::int64_t{1} << bit) + *rc::gen::element(-1, 0, 1);
  std::string text = *rc::gen::arbitrary<std::string>();
  const std::string hex = "\\x" + ToHex(text);
  std::erase_if(text, [](char c) { return static_cast<std::uint8_t>(c) >= 0x80; });
  return {sign + digits(9),
          sign + digits(20) + "." + digits(4),
          sign + std::to_string(edge),
          sign + digits(9) + "e-" + digits(2),
          sign + digits(18) + "e" + digits(3),
          text,
          hex};
}

TEST_F(AvroFormatTest, TheShortcutsWriteWhatTheJsonSays) {
  const TablePlan plan =
      PlanOf({id,
              {"a", {.kind = TypeKind::kDecimal, .precision = 30, .scale = 3}},
              {"b", {.kind = TypeKind::kDecimal, .precision = 30, .scale = 0}, true},
              {"c", {TypeKind::kFloat32}},
              {"d", {TypeKind::kFloat64}, true},
              {"e", {TypeKind::kText}, false, "'x'"},
              {"f", {TypeKind::kHexBytes}}});
  const auto as_json = format->Prepare(plan);
  const auto as_avro = format->PrepareToSend(plan);
  EXPECT_TRUE(rc::check([&] {
    const std::vector<std::string> texts = RandomTexts();
    std::vector<Value> row;
    std::ranges::transform(texts, std::back_inserter(row), Text);
    const Change insert{.schema = plan.schema.get(), .after = row};
    RC_ASSERT(std::string(reader.AsJson(ValueOf(*as_avro, insert)).value()) ==
              ValueOf(*as_json, insert));
  }));
}

TEST_F(AvroFormatTest, ARepairSendsAnOldRowOfOtherTypes) {
  const TablePlan was = PlanOf({id, {"v", {TypeKind::kInt64}}, {"w", {TypeKind::kInt32}}});
  const std::vector<Value> row{Text("1"), Text("5000000000"), Text("2")};
  const std::string record =
      ValueOf(*format->PrepareToSend(was), {.schema = was.schema.get(), .after = row});

  const TablePlan is = PlanOf({id, {"w", {TypeKind::kInt64}}, {"v", {TypeKind::kInt32}}});
  const auto decoder = format->NewDecoder({is});
  const KeptChange read = ReadBack(*decoder, record).value().at(0);
  const auto table = format->PrepareToSend(is);
  EXPECT_THAT(
      reader.AsJson(ValueOf(*table, {Operation::kDelete, is.schema.get(), read.after})).value(),
      testing::StartsWith(R"({"before":{"id":1,"w":2,"v":null},)"));
  EXPECT_EQ(ReasonOf([&] { return ValueOf(*table, read.change()); }), "UnsupportedValue")
      << "a new row gets no stand-in";
}

TEST_F(AvroFormatTest, ARecordThatIsCutShortOrOfAnUnknownSchemaIsNotRead) {
  const TablePlan plan = PlanOf({id});
  const std::vector<Value> row{Text("1")};
  std::string record =
      ValueOf(*format->PrepareToSend(plan), {.schema = plan.schema.get(), .after = row});
  const auto decoder = format->NewDecoder({plan});
  registry.requests = 0;
  EXPECT_TRUE(ReadBack(*decoder, record));
  for (std::size_t size = 0; size < record.size(); ++size) {
    EXPECT_FALSE(ReadBack(*decoder, record.substr(0, size))) << size;
  }
  record[4] = 99;
  EXPECT_FALSE(ReadBack(*decoder, record) || ReadBack(*decoder, record));
  EXPECT_EQ(registry.requests, 2);
  registry.forced = {503};
  record[4] = 98;
  EXPECT_EQ(ReasonOf([&] { return ReadBack(*decoder, record); }), "SchemaRegistryUnreachable");
}

TEST_F(AvroFormatTest, ATopicIsCommonIfTheManifestCanSendSeveralTablesToIt) {
  const auto pattern = [](const char* text) { return TablePattern::Parse(text).value(); };
  pipeline.kafka.topic = "all";
  pipeline.tables.selection.include = {pattern("s.t")};
  EXPECT_FALSE(HasCommonTopic(pipeline, {"s", "t"}));
  pipeline.tables.selection.include = {pattern("s.*")};
  EXPECT_TRUE(HasCommonTopic(pipeline, {"s", "t"}));
  pipeline.tables.rules = {{.match = pattern("s.t"), .topic = "own"}};
  EXPECT_FALSE(HasCommonTopic(pipeline, {"s", "t"}));
  pipeline.tables.rules.push_back({.match = pattern("s.u"), .topic = "own"});
  EXPECT_TRUE(HasCommonTopic(pipeline, {"s", "t"}));
}

}  // namespace
}  // namespace vastcdc
