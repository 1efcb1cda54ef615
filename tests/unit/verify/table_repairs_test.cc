#include "worker/verify/table_repairs.h"

#include "tests/unit/support/tables.h"
#include "tests/unit/support/testing.h"
#include "tests/unit/support/values.h"

namespace vastcdc::verify {
namespace {

class TableRepairsTest : public testing::Test {
 protected:
  using Trigger = Repair::Trigger;
  using Kind = Difference::Kind;

  TableRepairsTest() { pipeline_.kafka.format = MessageFormat::kCanal; }

  [[nodiscard]] Difference Missing(InScope scope = {}, bool has_records = false) const {
    return {.in_table = row_, .has_records = has_records, .scope = scope};
  }
  [[nodiscard]] Difference Extra() const { return {.kind = Kind::kExtra, .in_topic = row_}; }
  [[nodiscard]] Difference Differing() const {
    return {.kind = Kind::kDiffering, .in_topic = row_, .in_table = row_};
  }

  // The first letter of each operation that is sent.
  std::string Sent(const std::vector<Difference>& differences) {
    tracked_.state.snapshots[1] = {.phase = TableSnapshot::Phase::kRunning,
                                   .kind = TableSnapshot::Kind::kResync,
                                   .repair = repair_};
    const Subscription subscription = Subscription(pipeline_, {}).With(SharedTables(tracked_));
    const TopicComparison::Table table{.schema = std::make_shared<TableSchema>(schema_),
                                       .route = subscription.Plan(schema_),
                                       .new_columns = new_columns_};
    TableRepairs repairs(pipeline_, subscription, table, lacks_records_);
    std::vector<Operation> taken;
    for (const Difference& difference : differences) {
      const std::optional<Change> change = repairs.Take(difference);
      if (!change) continue;
      taken.push_back(change->operation);
      old_row_.assign(change->before.begin(), change->before.end());
    }
    result_ = repairs.Result();
    std::string letters;
    for (const Operation operation : taken) {
      if (repairs.Keeps(operation)) letters += "IUD"[static_cast<std::size_t>(operation)];
    }
    return letters;
  }
  std::string SentOfEachKind() { return Sent({Missing(), Differing(), Extra()}); }

  Pipeline pipeline_{.kafka = {.topic = "t"}};
  TableSchema schema_ =
      KeyedTable({NumberedColumn(1, "id"), NumberedColumn(2, "v"), NumberedColumn(3, "added")});
  TrackedTables tracked_{.fingerprints = {{1, {}}}};
  Repair repair_{.removed = true};
  bool lacks_records_ = false;
  std::string new_columns_;
  const std::vector<Value> row_{Text("1"), Text("2"), Text("3")};
  std::vector<Value> old_row_;
  snapshot::Repairs::Table result_;
};

TEST_F(TableRepairsTest, WithTheWholeHistoryEachDifferenceIsARepair) {
  EXPECT_EQ(Sent({Missing({.added = false}), Differing(), Extra()}), "IUD");
  EXPECT_THAT(result_, testing::FieldsAre(0, 0, 0, false, false, ""));
}

TEST_F(TableRepairsTest, WithPartOfItARowWithoutRecordsIsSentOnlyIfInScope) {
  lacks_records_ = true;
  EXPECT_EQ(Sent({Missing({.added = false})}), "");
  EXPECT_EQ(Sent({Missing({.added = false}, /*has_records=*/true)}), "I");
  EXPECT_EQ(SentOfEachKind(), "IUD");
  EXPECT_TRUE(result_.rows_unknown);
}

TEST_F(TableRepairsTest, TheUpdateOfARowWithoutRecordsClaimsOnlyWhatIsKnownOfTheOldOne) {
  lacks_records_ = true;
  new_columns_ = {0, 0, 1};
  EXPECT_EQ(Sent({Missing({false, true})}), "U");
  EXPECT_EQ(old_row_, (std::vector<Value>{Text("1"), {Value::State::kAbsent, {}}, {}}));
}

TEST_F(TableRepairsTest, OldRowsThatTheTopicNeverHadAreSpared) {
  tracked_.state.changes_only[1] = 40;
  EXPECT_EQ(Sent({Missing({false, true})}), "");
  EXPECT_EQ(Sent({Missing()}), "I");
}

TEST_F(TableRepairsTest, AnArchiveNeverGetsDeletes) {
  pipeline_.snapshot.repair = {TableRule::Operation::kInsert};
  EXPECT_EQ(SentOfEachKind(), "I");
  EXPECT_THAT(result_, testing::FieldsAre(0, 2, 0, false, false, ""));
  repair_.trigger = Trigger::kLoss;
  EXPECT_EQ(SentOfEachKind(), "IU");
  repair_.trigger = Trigger::kRequest;
  EXPECT_EQ(SentOfEachKind(), "IU");
}

TEST_F(TableRepairsTest, AnEmptyListOnlyReportsDdlAndStillRepairsAGap) {
  pipeline_.snapshot.repair.clear();
  EXPECT_EQ(SentOfEachKind(), "");
  EXPECT_THAT(result_.obstacle, testing::HasSubstr("`repair` is empty"));
  Sent({});
  EXPECT_EQ(result_.obstacle, "");
  repair_.trigger = Trigger::kLoss;
  EXPECT_EQ(SentOfEachKind(), "IUD");
}

TEST_F(TableRepairsTest, WhereDdlHidesChangesAWithheldWriteIsReported) {
  tracked_.definitions = Shared(TableDefinitions{.storage = {{1, {.database_version = 7}}}});
  pipeline_.snapshot.repair = {TableRule::Operation::kInsert};
  EXPECT_EQ(Sent({Missing(), Extra()}), "I");
  EXPECT_EQ(result_.obstacle, "");
  EXPECT_EQ(SentOfEachKind(), "I");
  EXPECT_THAT(result_.obstacle, testing::HasSubstr("the server left out"));
  repair_.trigger = Trigger::kRequest;
  EXPECT_EQ(SentOfEachKind(), "IU");
  EXPECT_EQ(result_.obstacle, "");
}

class KeylessRepairsTest : public TableRepairsTest {
 protected:
  KeylessRepairsTest() { schema_.key.clear(); }
};

TEST_F(KeylessRepairsTest, ARowThatConsumersMayHaveIsNeverInserted) {
  EXPECT_EQ(Sent({Missing(), Extra()}), "ID");
  lacks_records_ = true;
  EXPECT_EQ(Sent({Missing({.added = false}), Extra()}), "D");
  EXPECT_EQ(Sent({Missing(), Extra()}), "");
  EXPECT_THAT(result_, testing::FieldsAre(0, 0, 0, true, false, ""));
}

TEST_F(KeylessRepairsTest, WithoutTruncateThatIsReported) {
  lacks_records_ = true;
  pipeline_.kafka.canal.truncate = false;
  EXPECT_EQ(Sent({Missing(), Extra()}), "");
  EXPECT_FALSE(result_.refill);
  EXPECT_THAT(result_.obstacle, testing::HasSubstr("only a TRUNCATE and a copy"));
}

TEST_F(KeylessRepairsTest, ALostTopicIsRefilledSinceConsumersKeptItsRows) {
  repair_.topic_lost = true;
  EXPECT_EQ(Sent({Missing()}), "");
  EXPECT_TRUE(result_.refill);
  Sent({});
  EXPECT_FALSE(result_.refill);
}

TEST_F(KeylessRepairsTest, SoIsOneWithAnUpdateOfARowThatItLacked) {
  EXPECT_EQ(Sent({{.kind = Kind::kUnmatchedUpdate}, Missing()}), "");
  EXPECT_TRUE(result_.refill);
}

TEST_F(KeylessRepairsTest, AChangedRowIsNotInsertedWhereItsDeleteIsWithheld) {
  repair_.changed = RowScope::All();
  pipeline_.snapshot.repair = {TableRule::Operation::kInsert, TableRule::Operation::kUpdate};
  EXPECT_EQ(Sent({Missing(), Extra()}), "");
  EXPECT_EQ(result_.withheld, 2);
  EXPECT_THAT(result_.obstacle, testing::HasSubstr("needs a DELETE and an INSERT"));
}

}  // namespace
}  // namespace vastcdc::verify
