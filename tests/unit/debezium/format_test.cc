#include <nlohmann/json.hpp>

#include "tests/unit/support/read_back.h"
#include "tests/unit/support/testing.h"
#include "worker/format/debezium/debezium_format.h"

namespace vastcdc {
namespace {

using enum Operation;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Optional;
using testing::SizeIs;

constexpr Value kLeftAlone{Value::State::kUnchanged};
constexpr Value kNotLogged{Value::State::kAbsent};

Value Given(std::string_view text) { return {Value::State::kText, text}; }

class DebeziumFormatTest : public testing::Test, public RecordOutput {
 public:
  std::size_t MaxRecordBytes(std::string_view /*topic*/) override { return 1'000'000; }
  void Write(const Record& record) override {
    ordinals.push_back(record.position.ordinal);
    keys.emplace_back(record.key.value_or("null"));
    values.emplace_back(record.value);
  }

  void Use(DebeziumSpec options, std::vector<std::size_t> key = {0}) {
    options.prefix = "p";
    options.placeholder = "?";
    table.key = std::move(key);
    const TablePlan plan{std::make_shared<const TableSchema>(table), "topic", {0}};
    format = MakeDebeziumFormat({.kafka = {.debezium = options}});
    prepared = format->Prepare(plan);
    encoder = format->NewEncoder();
    decoder = format->NewDecoder({plan});
  }

  void Send(Operation operation, const std::vector<Value>& before,
            const std::vector<Value>& after) {
    const Change change{operation, &table, before, after};
    // Measuring a change must not count it.
    EXPECT_FALSE(encoder->Encode(*prepared, change, context).empty());
    encoder->Emit(*prepared, encoder->Encode(*prepared, change, context), change, context, *this);
    context.position.ordinal += format->stride();
  }

  [[nodiscard]] nlohmann::json Event(std::size_t place) const {
    return nlohmann::json::parse(values.at(place));
  }

  TableSchema table{{"shop", "orders"},
                    {{"id", {TypeKind::kDecimal}}, {"note", {TypeKind::kText}}}};
  ChangeContext context;
  std::unique_ptr<Format> format;
  std::unique_ptr<const PreparedTable> prepared;
  std::unique_ptr<Encoder> encoder;
  std::unique_ptr<Decoder> decoder;
  std::vector<std::uint64_t> ordinals;
  std::vector<std::string> keys;
  std::vector<std::string> values;
};

TEST_F(DebeziumFormatTest, EachRecordOfATransactionHasItsOwnPosition) {
  Use({.transaction_metadata = true});
  Send(kUpdate, {Given("1"), Given("a")}, {Given("2"), Given("a")});
  Send(kInsert, {}, {Given("3"), {}});
  encoder->Finish(context, *this);
  encoder->Finish(context, *this);
  ASSERT_THAT(ordinals, ElementsAre(0, 1, 2, 3, 5, 8));
  EXPECT_EQ(Event(4)["transaction"]["total_order"], 3);
  EXPECT_EQ(Event(5)["event_count"], 3);
}

TEST_F(DebeziumFormatTest, CopiedRowsAreOfNoTransaction) {
  Use({.transaction_metadata = true});
  context.origin = Origin::kCopy;
  Send(kInsert, {}, {Given("1"), {}});
  encoder->Finish(context, *this);
  ASSERT_THAT(values, SizeIs(1));
  EXPECT_EQ(Event(0)["transaction"], nullptr);
}

TEST_F(DebeziumFormatTest, AKeyThatIsWrittenAlikeHasNotChanged) {
  Use({});
  Send(kUpdate, {Given("1.0"), {}}, {Given("1.00"), {}});
  ASSERT_THAT(values, SizeIs(1));
  EXPECT_EQ(Event(0)["op"], "u");
}

TEST_F(DebeziumFormatTest, ARulesKeyThatWasNotLoggedHasNotChanged) {
  Use({}, {1});
  Send(kUpdate, {Given("1"), kNotLogged}, {Given("2"), Given("\x1f\\u00ff😀")});
  EXPECT_THAT(keys, ElementsAre(R"({"note":"\u001F\\u00ff\uD83D\uDE00"})"));
  EXPECT_NE(Event(0)["before"], nullptr) << "it names the row that has moved";
}

TEST_F(DebeziumFormatTest, AKeyOfAnUnknownTypeIsSent) {
  table.columns[0].type = {};
  Use({.unknown = DebeziumSpec::Unknown::kLeftOut});
  Send(kInsert, {}, {Given("a"), {}});
  EXPECT_THAT(keys, ElementsAre(R"({"id":"YQ=="})"));
}

TEST_F(DebeziumFormatTest, ANullStaysNullWhateverTheCatalogSaysToday) {
  table.columns[1] = {"note", {TypeKind::kText}, true, "'x'::text"};
  Use({});
  Send(kInsert, {}, {Given("1"), {}});
  EXPECT_THAT(values.at(0), HasSubstr(R"("note":null)"));
}

TEST_F(DebeziumFormatTest, WhatIsReadBackEncodesTheSame) {
  Use({.schemas = true, .key_schemas = true});
  Send(kUpdate, {Given("1.5"), Given("😀\n")}, {Given("1.5"), {}});
  const KeptChange back = ReadBack(*decoder, values.at(0)).value().at(0);
  Send(back.operation, back.before, back.after);
  EXPECT_EQ(values.at(1), values.at(0));
  EXPECT_EQ(keys.at(1), keys.at(0));
}

TEST_F(DebeziumFormatTest, ThePlaceholderIsReadAsAbsent) {
  Use({});
  Send(kUpdate, {Given("1"), kNotLogged}, {Given("1"), kLeftAlone});
  const KeptChange back = ReadBack(*decoder, values.at(0)).value().at(0);
  EXPECT_THAT(back.before, ElementsAre(kNotLogged, kNotLogged));
  EXPECT_EQ(back.after.at(1), kNotLogged);
}

TEST_F(DebeziumFormatTest, AValueThatWasLeftAloneIsNeverNull) {
  table.columns[1].type = {.element = {{TypeKind::kFloat64}}};
  const std::vector<Value> before{Given("1"), kNotLogged};
  const std::vector<Value> after{Given("1"), kLeftAlone};
  Use({.schemas = true});
  EXPECT_THAT(encoder->FindUnsupported(*prepared, {kUpdate, &table, before, after}), Optional(1));
  Use({});
  EXPECT_FALSE(encoder->FindUnsupported(*prepared, {kUpdate, &table, before, after}));
  Send(kUpdate, before, after);
  EXPECT_EQ(Event(0)["after"]["note"], "?");
}

TEST_F(DebeziumFormatTest, BitsThatWereLeftAloneHaveNoPlaceholderInASchema) {
  table.columns[1].type = {TypeKind::kBits};
  const std::vector<Value> before{Given("1"), kNotLogged};
  const std::vector<Value> after{Given("1"), kLeftAlone};
  Use({.schemas = true});
  EXPECT_THAT(encoder->FindUnsupported(*prepared, {kUpdate, &table, before, after}), Optional(1));
}

TEST_F(DebeziumFormatTest, TheDecoderRefusesWhatIsCutShortOrForeign) {
  Use({.schemas = true});
  Send(kInsert, {}, {Given("1"), Given("a")});
  const std::string_view whole = values.at(0);
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_FALSE(ReadBack(*decoder, whole.substr(0, size))) << size;
  }
  EXPECT_FALSE(ReadBack(*decoder, R"({"op":"c","source":{"schema":"shop","table":"orders"}})"));
  EXPECT_THAT(ReadBack(*decoder, whole, "another topic"), Optional(SizeIs(0)));
}

}  // namespace
}  // namespace vastcdc
