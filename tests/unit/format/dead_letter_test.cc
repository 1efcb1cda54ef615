#include "worker/format/dead_letter.h"

#include "tests/unit/support/testing.h"

namespace vastcdc {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

class DeadLetterTest : public testing::Test {
 protected:
  static Value Raw(std::string_view text) { return {Value::State::kText, text}; }

  Record Encode(Operation operation, const std::vector<Value>& before,
                const std::vector<Value>& after, std::size_t limit = 10'000) {
    const Error why({"BadValue", Recovery::kNeedsPerson, "Repair it."}, "\"v\" is bad");
    return encoder_.Encode(schema_.name, {operation, &schema_, before, after}, {1, 2, 3}, why,
                           limit);
  }

  TableSchema schema_{{"shop", "orders"}, {{"id"}, {"v"}}, {0}};
  DeadLetterEncoder encoder_{"dead"};
};

TEST_F(DeadLetterTest, HasReasonPositionKeyAndRows) {
  const Record record = Encode(Operation::kUpdate, {Raw("1"), {}}, {Raw("2"), Raw("a\n")});
  EXPECT_EQ(record.value,
            R"({"reason":"BadValue","position":"0000000100000000000000020000000000000003",)"
            R"("schema":"shop","table":"orders","operation":"UPDATE","key":{"id":"2"},)"
            R"("message":"\"v\" is bad. Repair it.","before":{"id":"1","v":null},)"
            R"("after":{"id":"2","v":"a\n"}})");
  EXPECT_EQ(record.topic, "dead");
  EXPECT_EQ(record.key, std::nullopt);
  EXPECT_EQ(record.partition, 0);
  EXPECT_EQ(record.position.ordinal, 3);
}

TEST_F(DeadLetterTest, KeepsBytesThatAreNoTextAsHex) {
  EXPECT_THAT(Encode(Operation::kInsert, {}, {Raw("1"), Raw("\xD5\xC5")}).value,
              EndsWith(R"("before":null,"after":{"id":"1","v":{"hex":"d5c5"}}})"));
}

TEST_F(DeadLetterTest, LeavesOutWhatWasNotLogged) {
  const Record record = Encode(Operation::kDelete, {Raw("1"), {Value::State::kAbsent}}, {});
  EXPECT_THAT(record.value, HasSubstr(R"("operation":"DELETE","key":{"id":"1"})"));
  EXPECT_THAT(record.value, EndsWith(R"("before":{"id":"1"},"after":null})"));
}

TEST_F(DeadLetterTest, NumbersTheValuesOfARowThatDoesNotFit) {
  const Record record = Encode(Operation::kInsert, {}, {Raw("a"), Raw("b"), Raw("c")});
  EXPECT_THAT(record.value, HasSubstr(R"("key":null)"));
  EXPECT_THAT(record.value, EndsWith(R"("after":{"1":"a","2":"b","3":"c"}})"));
}

TEST_F(DeadLetterTest, DropsTheRowsAndThenTheKeyToFit) {
  const std::string large(1000, 'x');
  EXPECT_THAT(Encode(Operation::kInsert, {}, {Raw("1"), Raw(large)}, 1000).value,
              EndsWith(R"("key":{"id":"1"},"message":"\"v\" is bad. Repair it."})"));
  EXPECT_THAT(Encode(Operation::kInsert, {}, {Raw(large), {}}, 1000).value,
              EndsWith(R"("operation":"INSERT","message":"\"v\" is bad. Repair it."})"));
  for (std::size_t limit = 140; limit < 300; ++limit) {
    EXPECT_LE(Encode(Operation::kInsert, {}, {Raw("1"), Raw("a")}, limit).value.size(), limit);
  }
}

}  // namespace
}  // namespace vastcdc
