#include <nlohmann/json.hpp>

#include "tests/unit/support/read_back.h"
#include "tests/unit/support/testing.h"
#include "tests/unit/support/values.h"
#include "worker/format/wal2json/wal2json_format.h"

namespace vastcdc {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct Kept : RecordOutput {
  std::size_t MaxRecordBytes(std::string_view /*topic*/) override { return max_bytes; }
  void Write(const Record& record) override {
    values.emplace_back(record.value);
    ordinals.push_back(record.position.ordinal);
  }

  std::size_t max_bytes = 1000;
  std::vector<std::string> values;
  std::vector<std::uint64_t> ordinals;
};

class Wal2jsonTest : public testing::Test {
 protected:
  void Use(const Wal2jsonSpec& options, ColumnType type = {.kind = TypeKind::kText}) {
    format_ = MakeWal2jsonFormat({.kafka = {.max_message_bytes = 100'000, .wal2json = options},
                                  .time_zone = "Asia/Kathmandu"});
    const TableSchema schema{
        {"店", "t\""}, {{"id", {TypeKind::kInt32}}, {"v", std::move(type)}}, {0}};
    plan_ = {std::make_shared<const TableSchema>(schema), "topic", {0}};
    table_ = format_->Prepare(plan_);
    encoder_ = format_->NewEncoder();
  }

  std::string Encode(const Change& change) {
    return std::string(encoder_->Encode(*table_, change, {}).front().value);
  }

  std::string Update(std::string_view text) {
    const std::vector<Value> before{Text("1"), Text("old")};
    const std::vector<Value> after{Text("2"), Text(text)};
    return Encode({Operation::kUpdate, plan_.schema.get(), before, after});
  }

  std::string ValueOf(TypeKind kind, std::string_view text) {
    Use({}, {.kind = kind});
    const std::vector<Value> row{Text("1"), Text(text)};
    return nlohmann::json::parse(Encode({.after = row}))["columns"][1]["value"].dump();
  }

  void SendInserts(int count) {
    const std::vector<Value> row{Text("1"), {}};
    ChangeContext context;
    for (int i = 0; i < count; ++i, context.position.ordinal += format_->stride()) {
      encoder_->Emit(*table_, encoder_->Encode(*table_, {.after = row}, context), {.after = row},
                     context, kept_);
    }
    encoder_->Finish(context, kept_);
  }

  std::unique_ptr<Format> format_;
  TablePlan plan_;
  std::unique_ptr<const PreparedTable> table_;
  std::unique_ptr<Encoder> encoder_;
  Kept kept_;
};

TEST_F(Wal2jsonTest, WhatOnlyOpenGaussPrintsIsStillJson) {
  EXPECT_EQ(ValueOf(TypeKind::kDecimal, "-.5"), "-0.5");
  EXPECT_EQ(ValueOf(TypeKind::kFloat64, ".25"), "0.25");
  EXPECT_EQ(ValueOf(TypeKind::kBoolean, "1"), "true");
  EXPECT_EQ(ValueOf(TypeKind::kHexBytes, "00FF"), R"("00FF")");
  EXPECT_EQ(ValueOf(TypeKind::kBareBytes, "\xff"), R"("ff")");
}

TEST_F(Wal2jsonTest, WhatJsonHasNoNumberForIsAString) {
  EXPECT_EQ(ValueOf(TypeKind::kDecimal, "NaN"), R"("NaN")");
  EXPECT_EQ(ValueOf(TypeKind::kFloat64, "-Infinity"), R"("-Infinity")");
}

TEST_F(Wal2jsonTest, InstantsAreShownInTheZone) {
  EXPECT_EQ(ValueOf(TypeKind::kTimestampWithZone, "2024-02-29 23:00:00.5+00"),
            R"("2024-03-01 04:45:00.5+05:45")");
  EXPECT_EQ(ValueOf(TypeKind::kTimestampWithZone, "9999-12-31 23:00:00+00"),
            R"("9999-12-31 23:00:00+00")");
}

TEST_F(Wal2jsonTest, FramesHavePositionsOfTheirOwnAndNeedAChange) {
  Use({.include_transaction = true});
  SendInserts(0);
  SendInserts(2);
  EXPECT_THAT(kept_.values, ElementsAre(R"({"action":"B"})", HasSubstr("\"I\""), HasSubstr("\"I\""),
                                        R"({"action":"C"})"));
  EXPECT_THAT(kept_.ordinals, ElementsAre(0, 1, 3, 4));
}

RC_GTEST_FIXTURE_PROP(Wal2jsonTest, VersionOneSplitsWhatDoesNotFit, ()) {
  Use({.format_version = 1});
  kept_.max_bytes = *rc::gen::inRange<std::size_t>(150, 1000);
  const int count = *rc::gen::inRange(0, 20);
  SendInserts(count);
  std::uint64_t rows = 0;
  for (std::size_t i = 0; i < kept_.values.size(); ++i) {
    RC_ASSERT(kept_.values[i].size() <= kept_.max_bytes);
    RC_ASSERT(kept_.ordinals[i] == rows);
    rows += nlohmann::json::parse(kept_.values[i])["change"].size();
  }
  RC_ASSERT(rows == static_cast<std::uint64_t>(count));
}

RC_GTEST_FIXTURE_PROP(Wal2jsonTest, WhatIsReadBackEncodesToTheSameBytes, (bool first)) {
  Use({.format_version = first ? 1 : 2, .include_pk = true});
  const std::string message =
      Update(*rc::gen::container<std::string>(rc::gen::inRange<char>(0, 127)) + "键");
  const auto decoder = format_->NewDecoder({plan_});
  RC_ASSERT(Encode(ReadBack(*decoder, message).value().at(0).change()) == message);
}

RC_GTEST_FIXTURE_PROP(Wal2jsonTest, DamagedMessageKeepsTheTablesWidth, (bool first, char byte)) {
  Use({.format_version = first ? 1 : 2});
  std::string message = Update("v");
  const auto decoder = format_->NewDecoder({plan_});
  const std::size_t place = *rc::gen::inRange<std::size_t>(0, message.size());
  RC_ASSERT_FALSE(ReadBack(*decoder, message.substr(0, place / 2)).has_value());
  message[place] = byte;
  for (const KeptChange& kept : ReadBack(*decoder, message).value_or(std::vector<KeptChange>())) {
    RC_ASSERT(kept.before.size() + kept.after.size() == (kept.operation == Operation::kUpdate ? 4U
                                                         : kept.operation == Operation::kTruncate
                                                             ? 0U
                                                             : 2U));
  }
}

TEST_F(Wal2jsonTest, TheCommitsTimeIsRightInEachZone) {
  Use({});
  const std::vector<Value> row{Text("1"), {}};
  const ChangeContext context{.source = {.committed_at = WallTime(1'772'407'800'500ms)}};
  for (const auto& [zone, text] : {std::pair{"UTC", "2026-03-01 23:30:00.5+00"},
                                   {"Asia/Kathmandu", "2026-03-02 05:15:00.5+05:45"}}) {
    const auto format =
        MakeWal2jsonFormat({.kafka = {.wal2json = {.include_timestamp = true}}, .time_zone = zone});
    const auto table = format->Prepare(plan_);
    const auto encoder = format->NewEncoder();
    const Record record = encoder->Encode(*table, {.after = row}, context).front();
    EXPECT_EQ(nlohmann::json::parse(record.value)["timestamp"], text);
  }
}

}  // namespace
}  // namespace vastcdc
