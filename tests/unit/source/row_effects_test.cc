#include "worker/source/postgres/schema/row_effects.h"

#include "tests/unit/support/tables.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::postgres {
namespace {

// The table 1 has two columns, and the horizon is 40.
class RowEffectsTest : public testing::Test {
 protected:
  // The scopes of the repair that leads to `now_`, which the next call starts from.
  Repair Effect() {
    Repair repair = FindRepair(1, std::exchange(before_, now_), now_, &today_, blindness_, 40);
    cause_ = std::exchange(repair.cause, "");
    return repair;
  }

  TableStorage before_{
      .parts = {{1, {.file = 1, .toast = 7}}}, .last_column = 2, .name_version = 5};
  TableStorage now_ = before_;
  TableSchema today_ =
      KeyedTable({NumberedColumn(1, "id"), NumberedColumn(2, "v"), NumberedColumn(3, "added")});
  Blindness blindness_;
  std::string cause_;
};

TEST_F(RowEffectsTest, MaintenanceCallsForNothing) {
  blindness_ = {.unlogged_table = true, .exchanged_table = true, .other_name = true};
  EXPECT_EQ(Effect(), Repair());
  now_.parts[1].file = 2;
  EXPECT_EQ(Effect(), Repair()) << "VACUUM FULL";
  now_.parts[1].toast = 8;
  ++now_.column_versions;
  EXPECT_EQ(Effect(), Repair()) << "a wider column";
}

TEST_F(RowEffectsTest, ANewFileMayBeATruncateThatIsNotSent) {
  blindness_.truncate = true;
  now_.parts[1].file = 2;
  EXPECT_EQ(Effect(), Repair{.removed = true});
}

TEST_F(RowEffectsTest, ARewriteMayHideAnUnloggedLoad) {
  now_.parts[1] = {.file = 2, .toast = 8};
  EXPECT_EQ(Effect(), Repair());
  blindness_.unlogged_table = true;
  now_.parts[1] = {.file = 3, .toast = 9};
  EXPECT_EQ(Effect(), (Repair{.added = {40}, .removed = true}));
}

TEST_F(RowEffectsTest, AnExchangedFileBringsRowsOfAnyAge) {
  blindness_.exchanged_table = true;
  now_.parts[1] = {.file = 2, .toast = 8};
  EXPECT_EQ(Effect(), (Repair{.added = {.parts = {1}}, .removed = true}));
  now_.parts[1] = {.file = 3, .toast = 9};
  ++now_.column_versions;
  EXPECT_EQ(Effect(), (Repair{.added = {.parts = {1}}, .changed = {40}, .removed = true}));
}

TEST_F(RowEffectsTest, ARewriteOfAColumnChangesRowsAndOneOfTheKeyReplacesThem) {
  now_.parts[1] = {.file = 2, .toast = 8};
  ++now_.column_versions;
  EXPECT_EQ(Effect(), Repair{.changed = {40}});
  now_.parts[1] = {.file = 3, .toast = 9};
  ++now_.column_versions;
  ++now_.key_index;
  EXPECT_EQ(Effect(), (Repair{.added = {40}, .changed = {40}, .removed = true}));
}

TEST_F(RowEffectsTest, ANewColumnMattersOnlyWithADefault) {
  const TableStorage first = before_;
  now_.last_column = 3;
  EXPECT_EQ(Effect(), Repair());
  before_ = first;
  ++now_.filled_columns;
  EXPECT_EQ(Effect(), Repair{.changed = {.columns = {"added"}}});
  EXPECT_EQ(FindRepair(1, first, now_, nullptr, {}, 40).changed, RowScope::All());
}

TEST_F(RowEffectsTest, ANewFileMayHaveTakenTheMarkOfADefaultAway) {
  now_.last_column = 3;
  now_.parts[1].file = 2;
  EXPECT_EQ(Effect(), Repair{.changed = {.columns = {"added"}}});
}

TEST_F(RowEffectsTest, OnlyAnAttachedPartitionBringsRows) {
  now_.parts[10] = {.file = 10};
  EXPECT_EQ(Effect(), Repair());
  now_.parts[11] = {.file = 11, .attached_by = 9, .had_own_life = true};
  EXPECT_EQ(Effect(), Repair{.added = {.parts = {11}}});
  now_.parts[11].attached_by = 12;
  EXPECT_EQ(Effect(), (Repair{.added = {.parts = {11}}, .removed = true})) << "it was away";
}

TEST_F(RowEffectsTest, APartitionThatIsTruncatedOrGoneRemovesRows) {
  now_.parts[10] = before_.parts[10] = {.file = 10, .name = "p", .bounds = "FOR VALUES IN (1)"};
  now_.parts[10].file = 11;
  EXPECT_EQ(Effect(), Repair{.removed = true});
  now_.parts.erase(10);
  EXPECT_EQ(Effect(), Repair{.removed = true});
  EXPECT_EQ(cause_, "has lost the partition \"p\" (FOR VALUES IN (1))");
  ++now_.dropped_parts;
  EXPECT_EQ(Effect(), Repair{.removed = true}) << "one came and went between two polls";
}

TEST_F(RowEffectsTest, AnAlteredCompositeTypeChangesAllRows) {
  now_.nested_types[20] = 1;
  EXPECT_EQ(Effect(), Repair());
  now_.nested_types[20] = 2;
  EXPECT_EQ(Effect(), Repair{.changed = RowScope::All()});
}

TEST_F(RowEffectsTest, ANameThatWasTouchedAndIsTheSameMayHaveBeenAnother) {
  ++now_.name_version;
  EXPECT_EQ(Effect(), Repair());
  blindness_.other_name = true;
  ++now_.name_version;
  EXPECT_EQ(Effect(), Repair::Of(Repair::Trigger::kLoss, 40, ""));
  ++now_.name_version;
  ++now_.name;
  EXPECT_EQ(Effect(), Repair());
}

}  // namespace
}  // namespace vastcdc::postgres
