#include "tests/unit/support/read_back.h"
#include "tests/unit/support/testing.h"
#include "worker/format/canal/canal_format.h"

namespace vastcdc {
namespace {

class CanalDecoderTest : public testing::Test {
 protected:
  static TablePlan PlanOf(const std::vector<std::string>& names) {
    TableSchema schema{.name = {"店", "t\""}, .key = {0}};
    for (const std::string& name : names) schema.columns.push_back({name, {TypeKind::kText}});
    return {std::make_shared<const TableSchema>(schema), "topic"};
  }

  std::string Update(std::string_view text) {
    const std::vector<Value> before{{Value::State::kText, "1"}, {}, {Value::State::kAbsent, {}}};
    const std::vector<Value> after{
        {Value::State::kText, "2"}, {Value::State::kText, text}, {Value::State::kUnchanged, {}}};
    return Encode({Operation::kUpdate, plan_.schema.get(), before, after});
  }

  static std::string Encode(const Change& change) {
    const auto format = MakeCanalFormat({.time_zone = "UTC"});
    const auto table = format->Prepare(PlanOf({"id", "a\\b", "large"}));
    return std::string(format->NewEncoder()->Encode(*table, change, {}).front().value);
  }

  TablePlan plan_ = PlanOf({"id", "a\\b", "large"});
  std::unique_ptr<Decoder> decoder_ = MakeCanalFormat({.time_zone = "UTC"})->NewDecoder({plan_});
};

RC_GTEST_FIXTURE_PROP(CanalDecoderTest, WhatIsReadBackEncodesToTheSameBytes, ()) {
  const std::string message =
      Update(*rc::gen::container<std::string>(rc::gen::inRange<char>(0, 127)) + "键");
  RC_ASSERT(Encode(ReadBack(*decoder_, message).value().at(0).change()) == message);
}

TEST_F(CanalDecoderTest, TellsAValueThatWasLeftOutFromAColumnThatCameLater) {
  const auto decoder =
      MakeCanalFormat({.time_zone = "UTC"})->NewDecoder({PlanOf({"id", "later", "large"})});
  const std::string message = Update("dropped since");
  const auto read = ReadBack(*decoder, message);
  const Change change = read.value().at(0).change();
  EXPECT_THAT(std::vector(change.after.begin(), change.after.end()),
              testing::ElementsAre(Value{Value::State::kFormatted, "\"2\""}, Value(),
                                   Value{Value::State::kAbsent, {}}));
  EXPECT_EQ(change.before[0].text, "\"1\"");
}

TEST_F(CanalDecoderTest, MessageThatIsCutShortOrNotOursIsNoChange) {
  const std::string message = Update("v");
  for (std::size_t size = 0; size < message.size(); ++size) {
    const std::string_view part = std::string_view(message).substr(0, size);
    EXPECT_FALSE(ReadBack(*decoder_, part));
  }
  EXPECT_TRUE(ReadBack(*decoder_, message, "other").value().empty());
}

RC_GTEST_FIXTURE_PROP(CanalDecoderTest, DamagedMessageKeepsTheTablesWidth, (char byte)) {
  std::string message = Update("v");
  message[*rc::gen::inRange<std::size_t>(0, message.size())] = byte;
  for (const KeptChange& kept : ReadBack(*decoder_, message).value_or(std::vector<KeptChange>())) {
    RC_ASSERT(kept.after.size() == 3U);
  }
}

}  // namespace
}  // namespace vastcdc
