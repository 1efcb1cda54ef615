#include "worker/sink/encoding_sink.h"

#include "tests/unit/support/testing.h"
#include "worker/format/canal/canal_format.h"

namespace vastcdc {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

struct FakeSink : Sink {
  std::optional<Progress> Recover() override { return std::nullopt; }
  std::size_t Open(const std::string& topic) override {
    opened.push_back(topic);
    return limit;
  }
  void Write(const Record& record) override {
    const Position& at = record.position;
    places.push_back(fmt::format("{} {}:{}:{}", record.topic, at.generation, at.commit_end.offset(),
                                 at.ordinal));
    values.emplace_back(record.value);
    sizes.push_back(record.value.size() + record.key.value_or("").size());
  }
  void Mark(const Progress& /*progress*/) override {}
  std::optional<Progress> Poll(bool /*idle*/) override { return std::nullopt; }
  std::optional<Progress> Flush() override { return std::nullopt; }
  [[nodiscard]] bool busy() const override { return false; }

  std::size_t limit = 100'000;
  std::vector<std::string> opened;
  std::vector<std::string> places;
  std::vector<std::string> values;
  std::vector<std::size_t> sizes;
};

class EncodingSinkTest : public testing::Test {
 protected:
  static std::shared_ptr<const TableSchema> Schema(const char* table, const char* column = "id") {
    return std::make_shared<const TableSchema>(
        TableSchema{{"s", table}, {{column, {TypeKind::kText}}}, {0}});
  }

  void Insert(const std::shared_ptr<const TableSchema>& schema, const std::string& id,
              RowError row_error = RowError::kNone) {
    const Value value{Value::State::kText, id};
    transaction_.Add(schema, {.after = {&value, 1}, .row_error = row_error});
  }

  // The reason if it fails.
  std::string Deliver(std::uint64_t end = 100) {
    std::string reason = ReasonOf([&] {
      delivery_.Prepare(transaction_, {{9, Lsn(end), 0}, WallTime(5s)}, plan_);
      sent_ = delivery_.Send(transaction_);
    });
    transaction_.Clear();
    return reason;
  }

  Pipeline pipeline_{.kafka = {.topic = "{table}", .dead_letter_topic = "dead"}};
  std::unique_ptr<Format> format_ = MakeCanalFormat({.time_zone = "UTC"});
  Subscription subscription_{pipeline_, {}};
  FakeSink sink_;
  CopyPlan plan_;
  EncodingSink::Sent sent_;
  StatusTracker tracker_{""};
  std::function<void()> check_ = [] {};
  EncodingSink delivery_{pipeline_, subscription_, *format_, sink_, tracker_, [this] { check_(); }};
  Transaction transaction_{{.file_bytes = 1 << 20, .folder = TempDirectory()}};
  std::shared_ptr<const TableSchema> a_ = Schema("a");
};

TEST_F(EncodingSinkTest, NumbersTheChangesOfEachTransactionAcrossTables) {
  for (const auto& schema : {a_, Schema("b"), a_}) Insert(schema, "1");
  Deliver(100);
  Insert(a_, "2");
  Deliver(200);
  EXPECT_THAT(sink_.places, ElementsAre("a 9:100:0", "b 9:100:1", "a 9:100:2", "a 9:200:0"));
  EXPECT_THAT(sink_.values.at(0), HasSubstr(R"("es":5000,)"));
  EXPECT_THAT(sink_.opened, ElementsAre("a", "b"));
  EXPECT_EQ(tracker_.Read().rows, 4);
}

TEST_F(EncodingSinkTest, KeepsEachVersionOfATableForJustAsLongAsItIsUsed) {
  const auto altered = Schema("a", "renamed");
  Insert(a_, "1");
  Insert(altered, "2");
  Deliver();
  EXPECT_THAT(sink_.values,
              ElementsAre(HasSubstr(R"({"id":"1"})"), HasSubstr(R"({"renamed":"2"})")));
  Insert(Schema("a"), "3");
  Deliver();
  EXPECT_EQ(altered.use_count(), 1);
}

TEST_F(EncodingSinkTest, FlawedRowKeepsItsWholeTransactionBack) {
  Insert(a_, "1");
  Insert(a_, "2", RowError::kValue);
  EXPECT_EQ(Deliver(), "BadValue");
  EXPECT_THAT(sink_.places, IsEmpty());
}

TEST_F(EncodingSinkTest, FlawsThatAreExpectedAreLeftToTheCopy) {
  delivery_.ExpectFlaws({a_->id});
  Insert(a_, "1", RowError::kShape);
  Insert(a_, "2");
  Deliver();
  EXPECT_THAT(sink_.places, ElementsAre("a 9:100:1"));
}

TEST_F(EncodingSinkTest, RowThatGrowsTooLargeKeepsItsWholeTransactionBack) {
  Insert(a_, "1");
  // Six bytes for each, in the key and in the message.
  Insert(a_, std::string(sink_.limit / 12, '\1'));
  EXPECT_EQ(Deliver(), "RecordTooLarge");
  EXPECT_THAT(sink_.places, IsEmpty());
}

TEST_F(EncodingSinkTest, LimitCountsKeyAndValueToTheByte) {
  pipeline_.dead_letters = true;
  Insert(a_, std::string(500, 'x'));
  Deliver();
  sink_.limit = sink_.sizes.at(0);
  Insert(Schema("b"), std::string(500, 'x'));
  Deliver();
  --sink_.limit;
  Insert(Schema("c"), std::string(500, 'x'));
  Deliver();
  EXPECT_THAT(sink_.places, ElementsAre("a 9:100:0", "b 9:100:0", "dead 9:100:0"));
}

TEST_F(EncodingSinkTest, TransactionIsWholeOrAbsentAtEveryLimit) {
  // The tenth message is a byte longer than the first, since its id has two digits.
  for (std::size_t limit = 180; limit < 260; ++limit) {
    const auto format = MakeCanalFormat({.time_zone = "UTC"});
    FakeSink sink;
    sink.limit = limit;
    EncodingSink delivery(pipeline_, subscription_, *format, sink, tracker_, [] {});
    transaction_.Clear();
    for (int i = 0; i < 6; ++i) Insert(a_, "1");
    const std::string reason = ReasonOf([&] {
      delivery.Prepare(transaction_, {}, plan_);
      delivery.Send(transaction_);
    });
    EXPECT_EQ(sink.places.size(), reason == "no error" ? 6 : 0) << limit;
    if (limit == 180 || limit == 259) {
      EXPECT_EQ(reason, limit == 180 ? "RecordTooLarge" : "no error");
    }
  }
}

TEST_F(EncodingSinkTest, DeadLettersTakeThePlacesOfBadRows) {
  pipeline_.dead_letters = true;
  Insert(a_, "1", RowError::kEncoding);
  Insert(a_, std::string(sink_.limit, 'x'));
  Insert(a_, "3");
  EXPECT_EQ(Deliver(), "no error");
  EXPECT_THAT(sink_.places, ElementsAre("dead 9:100:0", "dead 9:100:1", "a 9:100:2"));
  EXPECT_THAT(sink_.sizes, testing::Each(testing::Le(sink_.limit)));
  const WorkerReport report = tracker_.Read();
  EXPECT_EQ(report.dead_letters, 2);
  EXPECT_EQ(report.failures.at("BadText"), 1);
  EXPECT_EQ(report.failures.at("RecordTooLarge"), 1);
}

TEST_F(EncodingSinkTest, ChangesBeforeACopyAreDroppedAndKeepTheirNumbers) {
  plan_.owed[7] = {};
  const auto waiting = std::make_shared<const TableSchema>(
      TableSchema{{"s", "waiting"}, {{"id", {TypeKind::kText}}}, {0}, 7});
  Insert(waiting, "1", RowError::kValue);
  Insert(a_, "2");
  EXPECT_EQ(Deliver(), "no error");
  EXPECT_THAT(sink_.places, ElementsAre("a 9:100:1"));
  EXPECT_EQ(sent_.next_ordinal, 2);
}

TEST_F(EncodingSinkTest, KeyChangeDuringACopyIsFollowedByItsRowOrRestartsTheCopy) {
  plan_.owed[7] = {.begun = true};
  const auto table = std::make_shared<const TableSchema>(
      TableSchema{{"s", "t"}, {{"id", {TypeKind::kText}}, {"v", {TypeKind::kText}}}, {0}, 7});
  const auto update = [&](const char* from, const char* to, Value::State state) {
    const std::vector<Value> before{{Value::State::kText, from}, {}};
    const std::vector<Value> after{{Value::State::kText, to}, {state, ""}};
    transaction_.Add(table, {Operation::kUpdate, nullptr, before, after});
    Deliver();
  };
  update("1", "1", Value::State::kText);
  update("1", "2", Value::State::kText);
  EXPECT_THAT(sink_.values,
              ElementsAre(HasSubstr("UPDATE"), HasSubstr("DELETE"), HasSubstr("INSERT")));
  EXPECT_THAT(sent_.to_copy_again, IsEmpty());
  update("2", "3", Value::State::kUnchanged);
  EXPECT_EQ(sink_.values.size(), 4);
  EXPECT_THAT(sent_.to_copy_again, ElementsAre(7));
}

TEST_F(EncodingSinkTest, PositionsDoNotDependOnHowFarACopyHasCome) {
  const auto table = std::make_shared<const TableSchema>(
      TableSchema{{"s", "t"}, {{"id", {TypeKind::kText}}}, {0}, 7});
  const Value from{Value::State::kText, "1"};
  const Value to{Value::State::kText, "2"};
  const auto place_after_key_change = [&] {
    transaction_.Add(table, {Operation::kUpdate, nullptr, {&from, 1}, {&to, 1}});
    Insert(a_, "1");
    Deliver();
    return sink_.places.back();
  };
  plan_.owed[7] = {.begun = false};
  EXPECT_EQ(place_after_key_change(), "a 9:100:2");
  plan_.owed[7] = {.begun = true};
  EXPECT_EQ(place_after_key_change(), "a 9:100:2");
  plan_.owed.clear();
  EXPECT_EQ(place_after_key_change(), "a 9:100:2");
}

// An earlier release sent this update at 0, and the insert after it at 2.
TEST_F(EncodingSinkTest, KeyChangeIsADeleteAndAnInsertWithinThePositionsOfItsUpdate) {
  const Value from{Value::State::kText, "1"};
  const Value to{Value::State::kText, "2"};
  transaction_.Add(a_, {Operation::kUpdate, nullptr, {&from, 1}, {&to, 1}});
  Insert(a_, "3");
  Deliver();
  EXPECT_THAT(sink_.places, ElementsAre("a 9:100:0", "a 9:100:1", "a 9:100:2"));
  EXPECT_THAT(sink_.values.at(0), testing::ContainsRegex(R"("id":"1".*DELETE)"));
  EXPECT_THAT(sink_.values.at(1), testing::ContainsRegex(R"("id":"2".*INSERT)"));
}

TEST_F(EncodingSinkTest, CanalsOwnUpdateIsFollowedByItsRowDuringACopy) {
  plan_.owed[0] = {.begun = true};
  const auto format = MakeCanalFormat({.kafka = {.canal = {.partition = 0}}, .time_zone = "UTC"});
  EncodingSink delivery(pipeline_, subscription_, *format, sink_, tracker_, [] {});
  const Value from{Value::State::kText, "1"};
  const Value to{Value::State::kText, "2"};
  transaction_.Add(a_, {Operation::kUpdate, nullptr, {&from, 1}, {&to, 1}});
  delivery.Prepare(transaction_, {}, plan_);
  delivery.Send(transaction_);
  EXPECT_THAT(sink_.values, ElementsAre(HasSubstr("UPDATE"), HasSubstr("INSERT")));
  EXPECT_THAT(sink_.places, ElementsAre("a 0:0:0", "a 0:0:1"));
}

TEST_F(EncodingSinkTest, NetEffectComesAfterAllPositionsOfTheChangesThatItReplaces) {
  Insert(a_, "1");
  transaction_.set_replaced(3);
  Deliver();
  EXPECT_THAT(sink_.places, ElementsAre("a 9:100:6"));
}

TEST_F(EncodingSinkTest, RowThatIsTooLargeIsNamedByTheStartOfItsKey) {
  std::string key;
  while (key.size() < sink_.limit) key += "键";
  Insert(a_, key);
  const std::string text = ErrorOf([&] { delivery_.Prepare(transaction_, {}, plan_); });
  EXPECT_THAT(text, HasSubstr(R"({"id":"键键)"));
  EXPECT_THAT(text, HasSubstr("键..."));
  EXPECT_LT(text.size(), 600);
}

TEST_F(EncodingSinkTest, LongTransactionCanBeInterrupted) {
  for (int i = 0; i < 3000; ++i) Insert(a_, "1");
  check_ = [&] {
    if (!sink_.places.empty()) throw Error(kInterrupted, "enough");
  };
  EXPECT_EQ(Deliver(), "Interrupted");
  EXPECT_LT(sink_.places.size(), 3000);
}

}  // namespace
}  // namespace vastcdc
