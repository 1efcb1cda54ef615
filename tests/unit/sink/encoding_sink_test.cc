#include "worker/sink/encoding_sink.h"

#include "tests/unit/support/testing.h"
#include "worker/format/canal/canal_format.h"
#include "worker/sink/causes.h"

namespace vastcdc {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

struct FakeSink : RecordSink {
  std::optional<Progress> Recover() override { return std::nullopt; }
  std::size_t Open(const std::string& topic, const Pipeline& /*owner*/) override {
    opened.push_back(topic);
    return limit;
  }
  void Write(const Record& record) override {
    const Position& at = record.position;
    places.push_back(
        fmt::format("{} {}:{}:{}", record.topic, at.generation, at.sequence, at.ordinal));
    on_write();
    values.emplace_back(record.value);
    sizes.push_back(record.value.size() + record.key.value_or("").size());
  }
  void Mark(const Progress& /*progress*/) override {}
  std::optional<Progress> Durable(Sink::Wait /*wait*/) override { return std::nullopt; }
  [[nodiscard]] bool busy() const override { return false; }
  [[nodiscard]] bool atomic() const override { return false; }

  std::function<void()> on_write = [] {};
  std::size_t limit = 100'000;
  std::vector<std::string> opened;
  std::vector<std::string> places;
  std::vector<std::string> values;
  std::vector<std::size_t> sizes;
};

class EncodingSinkTest : public testing::Test {
 protected:
  using enum TableSnapshot::Phase;

  EncodingSinkTest() { Use(MakeCanalFormat({.time_zone = "UTC"})); }

  static std::shared_ptr<const TableSchema> Schema(const char* table, const char* column = "id") {
    return std::make_shared<const TableSchema>(
        TableSchema{{"s", table}, {{column, {TypeKind::kText}}}, {0}});
  }

  void Insert(const std::shared_ptr<const TableSchema>& schema, const std::string& id,
              RowError row_error = RowError::kNone) {
    const Value value{Value::State::kText, id};
    transaction_.Add(schema, {.after = {&value, 1}, .row_error = row_error});
  }

  void Use(std::unique_ptr<Format> format) {
    sink_.reset();
    format_ = std::move(format);
    auto records = std::make_unique<FakeSink>();
    out_ = records.get();
    sink_.emplace(std::move(records), TopicOwners(), tracker_, WaitContext{stop_.get_token()});
    is_added_ = false;
  }

  void SetSnapshot(TableId table, std::optional<TableSnapshot::Phase> phase) {
    tracked_.state.snapshots.erase(table);
    if (phase) tracked_.state.snapshots[table] = {*phase};
  }

  void Write(std::uint64_t end) {
    std::vector<Subscription> revised{Subscription(pipeline_, {}).With(SharedTables(tracked_))};
    for (const Pipeline& other : others_) {
      revised.push_back(
          Subscription(other, {}).With(SharedTables({.fingerprints = {{a_->id, {}}}})));
    }
    std::vector<Recipient> all;
    for (const Subscription& each : revised) {
      if (!is_added_) sink_->Add(each.pipeline(), *format_);
      all.push_back({&each});
    }
    is_added_ = true;
    Batch batch{.end = {end, "0/64"}, .changes = &transaction_, .origin = origin_};
    if (origin_ == Origin::kStream) batch.info = {.committed_at = WallTime(5s)};
    written_ = sink_->Write(batch, {9, end, first_ordinal_}, all);
  }

  // The reason if it fails.
  std::string Deliver(std::uint64_t end = 100) {
    std::string reason = ReasonOf([&] { Write(end); });
    transaction_.Clear();
    return reason;
  }

  // Its topics are named after it and the table.
  void AddSubscription(const std::string& name, TableRule rule = {}) {
    rule.match = TablePattern::Parse("s.a").value();
    others_.push_back(
        {.tables = {.selection = {{rule.match}}, .rules = {rule}},
         .kafka = {.topic = name + ".{table}"},
         .subscription = {.name = name, .top = std::make_shared<const TablesSpec>()}});
  }

  Pipeline pipeline_{.kafka = {.topic = "{table}", .dead_letter_topic = "dead"}};
  std::vector<Pipeline> others_;
  bool is_added_ = false;
  TrackedTables tracked_;
  std::unique_ptr<Format> format_;
  StatusTracker tracker_{""};
  std::stop_source stop_;
  FakeSink* out_ = nullptr;
  std::optional<EncodingSink> sink_;
  Origin origin_ = Origin::kStream;
  std::uint64_t first_ordinal_ = 0;
  Sink::Written written_;
  Transaction transaction_{{.file_bytes = 1 << 20, .folder = TempDirectory()}};
  std::shared_ptr<const TableSchema> a_ = Schema("a");
};

TEST_F(EncodingSinkTest, NumbersTheChangesOfEachTransactionAcrossTables) {
  for (const auto& schema : {a_, Schema("b"), a_}) Insert(schema, "1");
  Deliver(100);
  Insert(a_, "2");
  Deliver(200);
  EXPECT_THAT(out_->places, ElementsAre("a 9:100:0", "b 9:100:1", "a 9:100:2", "a 9:200:0"));
  EXPECT_THAT(out_->values.at(0), HasSubstr(R"("es":5000,)"));
  EXPECT_THAT(out_->opened, ElementsAre("a", "b"));
  EXPECT_EQ(tracker_.Read().rows, 4);
}

TEST_F(EncodingSinkTest, KeepsEachVersionOfATableForJustAsLongAsItIsUsed) {
  const auto altered = Schema("a", "renamed");
  Insert(a_, "1");
  Insert(altered, "2");
  Deliver();
  EXPECT_THAT(out_->values,
              ElementsAre(HasSubstr(R"({"id":"1"})"), HasSubstr(R"({"renamed":"2"})")));
  Insert(Schema("a"), "3");
  Deliver();
  EXPECT_EQ(altered.use_count(), 1);
}

TEST_F(EncodingSinkTest, BadRowKeepsItsWholeTransactionBack) {
  Insert(a_, "1");
  Insert(a_, "2", RowError::kValue);
  EXPECT_EQ(Deliver(), "BadValue");
  EXPECT_THAT(out_->places, IsEmpty());
}

TEST_F(EncodingSinkTest, MisreadRowOnlyTakesItsPosition) {
  Insert(a_, "1", RowError::kMisread);
  Insert(a_, "2");
  Deliver();
  EXPECT_THAT(out_->places, ElementsAre("a 9:100:1"));
}

TEST_F(EncodingSinkTest, RowThatGrowsTooLargeKeepsItsWholeTransactionBack) {
  Insert(a_, "1");
  // Six bytes for each, in the key and in the message.
  Insert(a_, std::string(out_->limit / 12, '\1'));
  EXPECT_EQ(Deliver(), "RecordTooLarge");
  EXPECT_THAT(out_->places, IsEmpty());
}

TEST_F(EncodingSinkTest, LimitCountsKeyAndValueToTheByte) {
  pipeline_.dead_letters = true;
  Insert(a_, std::string(500, 'x'));
  Deliver();
  out_->limit = out_->sizes.at(0);
  Insert(Schema("b"), std::string(500, 'x'));
  Deliver();
  --out_->limit;
  Insert(Schema("c"), std::string(500, 'x'));
  Deliver();
  EXPECT_THAT(out_->places, ElementsAre("a 9:100:0", "b 9:100:0", "dead 9:100:0"));
}

TEST_F(EncodingSinkTest, TransactionIsWholeOrAbsentAtEveryLimit) {
  // The tenth message is a byte longer than the first, since its id has two digits.
  for (std::size_t limit = 180; limit < 260; ++limit) {
    Use(MakeCanalFormat({.time_zone = "UTC"}));
    out_->limit = limit;
    for (int i = 0; i < 12; ++i) Insert(a_, "1");
    const std::string reason = Deliver();
    EXPECT_EQ(out_->places.size(), reason == "no error" ? 12 : 0) << limit;
    if (limit == 180 || limit == 259) {
      EXPECT_EQ(reason, limit == 180 ? "RecordTooLarge" : "no error");
    }
  }
}

TEST_F(EncodingSinkTest, DeadLettersTakeThePlacesOfBadRows) {
  pipeline_.dead_letters = true;
  Insert(a_, "1", RowError::kEncoding);
  Insert(a_, std::string(out_->limit, 'x'));
  Insert(a_, "3");
  EXPECT_EQ(Deliver(), "no error");
  EXPECT_THAT(out_->places, ElementsAre("dead 9:100:0", "dead 9:100:1", "a 9:100:2"));
  EXPECT_THAT(out_->sizes, testing::Each(testing::Le(out_->limit)));
  const WorkerReport report = tracker_.Read();
  EXPECT_EQ(report.dead_letters, 2);
  EXPECT_EQ(written_.dead_letters, 2);
  EXPECT_EQ(report.failures.at("BadText"), 1);
  EXPECT_EQ(report.failures.at("RecordTooLarge"), 1);
}

TEST_F(EncodingSinkTest, ChangesBeforeACopyAreDroppedAndKeepTheirNumbers) {
  SetSnapshot(7, kPending);
  const auto waiting = std::make_shared<const TableSchema>(
      TableSchema{{"s", "waiting"}, {{"id", {TypeKind::kText}}}, {0}, 7});
  Insert(waiting, "1", RowError::kValue);
  Insert(a_, "2");
  EXPECT_EQ(Deliver(), "no error");
  EXPECT_THAT(out_->places, ElementsAre("a 9:100:1"));
  EXPECT_EQ(written_.next_ordinal, 2);
}

TEST_F(EncodingSinkTest, KeyChangeDuringACopyIsFollowedByItsRowIfThatIsWhole) {
  SetSnapshot(7, kRunning);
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
  EXPECT_THAT(out_->values,
              ElementsAre(HasSubstr("UPDATE"), HasSubstr("DELETE"), HasSubstr("INSERT")));
  update("2", "3", Value::State::kUnchanged);
  EXPECT_EQ(out_->values.size(), 4);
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
    return out_->places.back();
  };
  SetSnapshot(7, kPending);
  EXPECT_EQ(place_after_key_change(), "a 9:100:2");
  SetSnapshot(7, kRunning);
  EXPECT_EQ(place_after_key_change(), "a 9:100:2");
  SetSnapshot(7, std::nullopt);
  EXPECT_EQ(place_after_key_change(), "a 9:100:2");
}

// An earlier release sent this update at 0, and the insert after it at 2.
TEST_F(EncodingSinkTest, KeyChangeIsADeleteAndAnInsertWithinThePositionsOfItsUpdate) {
  const Value from{Value::State::kText, "1"};
  const Value to{Value::State::kText, "2"};
  transaction_.Add(a_, {Operation::kUpdate, nullptr, {&from, 1}, {&to, 1}});
  Insert(a_, "3");
  Deliver();
  EXPECT_THAT(out_->places, ElementsAre("a 9:100:0", "a 9:100:1", "a 9:100:2"));
  EXPECT_THAT(out_->values.at(0), testing::ContainsRegex(R"("id":"1".*DELETE)"));
  EXPECT_THAT(out_->values.at(1), testing::ContainsRegex(R"("id":"2".*INSERT)"));
}

TEST_F(EncodingSinkTest, CanalsOwnUpdateIsFollowedByItsRowDuringACopy) {
  SetSnapshot(0, kRunning);
  Use(MakeCanalFormat({.kafka = {.canal = {.partition = 0}}, .time_zone = "UTC"}));
  const Value from{Value::State::kText, "1"};
  const Value to{Value::State::kText, "2"};
  transaction_.Add(a_, {Operation::kUpdate, nullptr, {&from, 1}, {&to, 1}});
  Deliver();
  EXPECT_THAT(out_->values, ElementsAre(HasSubstr("UPDATE"), HasSubstr("INSERT")));
  EXPECT_THAT(out_->places, ElementsAre("a 9:100:0", "a 9:100:1"));
}

TEST_F(EncodingSinkTest, NetEffectComesAfterAllPositionsOfTheChangesThatItReplaces) {
  Insert(a_, "1");
  transaction_.set_replaced(3);
  Deliver();
  EXPECT_THAT(out_->places, ElementsAre("a 9:100:6"));
}

TEST_F(EncodingSinkTest, RowThatIsTooLargeIsNamedByTheStartOfItsKey) {
  std::string key;
  while (key.size() < out_->limit) key += "键";
  Insert(a_, key);
  const std::string text = ErrorOf([&] { Write(100); });
  EXPECT_THAT(text, HasSubstr(R"({"id":"键键)"));
  EXPECT_THAT(text, HasSubstr("键..."));
  EXPECT_LT(text.size(), 600);
}

TEST_F(EncodingSinkTest, LongTransactionCanBeInterrupted) {
  for (int i = 0; i < 3000; ++i) Insert(a_, "1");
  out_->on_write = [&] { stop_.request_stop(); };
  EXPECT_EQ(Deliver(), "Interrupted");
  EXPECT_LT(out_->places.size(), 3000);
}

TEST_F(EncodingSinkTest, RefusalNamesTheCommitAndLeavesTheSinkUsable) {
  Insert(a_, "1", RowError::kValue);
  EXPECT_THAT(ErrorOf([&] { Write(100); }),
              HasSubstr("change 1 of the transaction that committed at 0/64"));
  transaction_.Clear();
  Insert(a_, "1");
  EXPECT_EQ(Deliver(), "no error");
}

TEST_F(EncodingSinkTest, HalfABatchCanNeverBeMarked) {
  Insert(a_, "1");
  out_->on_write = [] { throw Error(kKafkaFailed, "broken"); };
  EXPECT_EQ(Deliver(), "KafkaFailed");
  out_->on_write = [] {};
  EXPECT_EQ(ReasonOf([&] { sink_->Mark({}); }), "KafkaFailed");
  EXPECT_EQ(ReasonOf([&] { sink_->Durable(Sink::Wait::kFlush); }), "KafkaFailed");
  EXPECT_EQ(Deliver(), "KafkaFailed");
}

TEST_F(EncodingSinkTest, ChunkOfAPendingTableIsSentFromItsFirstPosition) {
  SetSnapshot(a_->id, kPending);
  origin_ = Origin::kCopy;
  first_ordinal_ = 4;
  Insert(a_, "1");
  Deliver();
  EXPECT_THAT(out_->places, ElementsAre("a 9:100:4"));
  EXPECT_THAT(out_->values.at(0), testing::Not(HasSubstr(R"("es":0,)")));
  EXPECT_EQ(written_.next_ordinal, 5);
  Deliver();
  EXPECT_EQ(written_.next_ordinal, 4) << "an empty batch takes no position";
}

TEST_F(EncodingSinkTest, TableThatWasLeftOutIsSentOnceItIsAdmitted) {
  tracked_.names[a_->id] = {.names = {a_->name}, .left_out_for = "id"};
  Insert(a_, "1");
  Deliver(100);
  tracked_.names[a_->id].left_out_for.reset();
  tracked_.fingerprints[a_->id] = {};
  Insert(a_, "2");
  Deliver(200);
  EXPECT_THAT(out_->places, ElementsAre("a 9:200:0"));
}

TEST_F(EncodingSinkTest, EachSubscriptionHasItsOwnTopicsAndSnapshots) {
  AddSubscription("other");
  Insert(a_, "1");
  Deliver(100);
  SetSnapshot(a_->id, kPending);
  Insert(a_, "2");
  Deliver(200);
  EXPECT_THAT(out_->places, ElementsAre("a 9:100:0", "other.a 9:100:0", "other.a 9:200:0"));
  EXPECT_THAT(out_->values.back(), HasSubstr(R"("id":2,)")) << "it counts its own messages";
  EXPECT_EQ(written_.next_ordinal, 1);
}

TEST_F(EncodingSinkTest, RefusalByOneSubscriptionKeepsTheBatchFromAll) {
  AddSubscription("other", {.drop_columns = {"missing"}});
  Insert(a_, "1");
  EXPECT_THAT(ErrorOf([&] { Write(100); }), HasSubstr("RuleMismatch: in the subscription other,"));
  EXPECT_THAT(out_->places, IsEmpty());
}

TEST_F(EncodingSinkTest, FilteredSubscriptionsGetTheirRowsAtThePositionsOfAll) {
  using enum Condition::Operator;
  AddSubscription("x", {.where = {{"id", kIn, {"1", "2"}}}});
  AddSubscription("y", {.where = {{"id", kIn, {"2", "3"}}}});
  AddSubscription("z", {.where = {{"id", kGt, {"2"}}}});
  SetSnapshot(a_->id, kPending);
  for (const char* id : {"0", "1", "2"}) Insert(a_, id);
  const Value from{Value::State::kText, "1"};
  const Value to{Value::State::kText, "3"};
  transaction_.Add(a_, {Operation::kUpdate, nullptr, {&from, 1}, {&to, 1}});
  Insert(a_, "4");
  Deliver();
  EXPECT_THAT(out_->places, testing::UnorderedElementsAre(
                                "x.a 9:100:1", "x.a 9:100:2", "y.a 9:100:2", "x.a 9:100:3",
                                "y.a 9:100:3", "z.a 9:100:3", "z.a 9:100:5"));
  EXPECT_THAT(out_->values, testing::Not(testing::Contains(HasSubstr("UPDATE"))));
}

TEST_F(EncodingSinkTest, RefusesATopicOfAnotherSubscription) {
  AddSubscription("other");
  others_.front().kafka.topic = "{table}";
  Insert(a_, "1");
  EXPECT_EQ(Deliver(), "TopicShared");
  EXPECT_THAT(out_->places, IsEmpty());
}

}  // namespace
}  // namespace vastcdc
