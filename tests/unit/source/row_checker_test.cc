#include "worker/source/postgres/decoding/row_checker.h"

#include "tests/unit/source/playback.h"
#include "tests/unit/source/wire.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::postgres {
namespace {

using wire::Delete;
using wire::Insert;
using wire::Update;

struct RowSetting {
  char identity = 'f';
  bool keyless = false;
  db::Oid value_type = 25;
  db::Transcoder* decoder = nullptr;
};

std::string Checked(const std::string& message, const RowSetting& setting = {}) {
  FakeCatalog catalog;
  catalog.traits.bare_blobs = true;
  if (setting.keyless) catalog.keys.clear();
  Relation relation{.message = wire::Table(1, setting.identity)};
  relation.message.columns[1].type = setting.value_type;
  relation.schema = std::make_shared<const TableSchema>(MakeSchema(relation.message, catalog));
  PgoutputDecoder decoder;
  RowChecker checker(setting.decoder);
  return Describe(checker.Check(std::get<RowMessage>(decoder.Decode(message)), relation));
}

constexpr RowSetting kKeyOnly{.identity = 'd'};

TEST(RowCheckerTest, RowOfAnotherWidthIsARowMismatch) {
  EXPECT_EQ(Checked(Insert(1, {"1"})), "insert t (1) !RowMismatch 0");
  EXPECT_EQ(Checked(Insert(1, {"1", "a", "b"})), "insert t (1,a,b) !RowMismatch 0");
  EXPECT_EQ(Checked(Update(1, {"1"}, {"1", "a"})), "update t (1) (1,a) !RowMismatch 0");
  EXPECT_EQ(Checked(Delete(1, {})), "delete t !RowMismatch 0");
}

TEST(RowCheckerTest, ValueOfAnotherTypeIsABadValueInEitherRow) {
  EXPECT_EQ(Checked(Insert(1, {"2147483648", "a"})), "insert t (2147483648,a) !BadValue 0");
  EXPECT_EQ(Checked(Update(1, {"1", "x"}, {"1", "t"}), {.value_type = 16}),
            "update t (1,x) (1,t) !BadValue 1");
}

TEST(RowCheckerTest, BytesThatAreNoTextAreBadText) {
  EXPECT_EQ(Checked(Insert(1, {"1", "\xFF"})), "insert t (1,\xFF) !BadText 1");
}

TEST(RowCheckerTest, BareBytesAreNeitherCheckedNorConverted) {
  db::Transcoder gbk("GBK", "UTF-8");
  EXPECT_EQ(Checked(Insert(1, {"1", "\xD5\xC5\xFF"}), {.value_type = 88, .decoder = &gbk}),
            "insert t (1,\xD5\xC5\xFF)");
}

TEST(RowCheckerTest, ChangeThatDoesNotNameItsRowIsKeyMissing) {
  EXPECT_EQ(Checked(Insert(1, {"NULL", "a"})), "insert t (NULL,a) !KeyMissing 0");
  EXPECT_EQ(Checked(Delete(1, {"NULL", "NULL"}), kKeyOnly), "delete t (?,?) !KeyMissing 0");
  EXPECT_EQ(Checked(Update(1, {}, {"SAME", "a"}), kKeyOnly), "update t (?,?) (=,a) !KeyMissing 0");
  EXPECT_EQ(Checked(Update(1, {}, {"1", "a"}), {.keyless = true}),
            "update t (?,?) (1,a) !KeyMissing 0");
}

TEST(RowCheckerTest, KeylessTableNeedsOnlyItsWholeOldRow) {
  EXPECT_EQ(Checked(Delete(1, {"NULL", "NULL"}), {.keyless = true}), "delete t (NULL,NULL)");
}

TEST(RowCheckerTest, NullsOfAKeyOnlyOldRowAreNoValues) {
  EXPECT_EQ(Checked(Delete(1, {"1", "NULL"}), kKeyOnly), "delete t (1,?)");
}

TEST(RowCheckerTest, UpdateWithoutAnOldRowKeptItsKey) {
  EXPECT_EQ(Checked(Update(1, {}, {"1", "a"}), kKeyOnly), "update t (1,?) (1,a)");
  EXPECT_EQ(Checked(Update(1, {}, {"1", "a"})), "update t (1,?) (1,a)");
}

TEST(RowCheckerTest, ValueOutsideTheIdentityShowsThatTheOldRowIsWhole) {
  EXPECT_EQ(Checked(Delete(1, {"1", "a"}), {.identity = 'd'}), "delete t (1,a)");
}

TEST(RowCheckerTest, UnchangedValueComesFromTheOldRowAndIsNeverNull) {
  EXPECT_EQ(Checked(Update(1, {"1", "large"}, {"2", "SAME"})), "update t (1,large) (2,large)");
  EXPECT_EQ(Checked(Update(1, {"1", "NULL"}, {"2", "SAME"}), kKeyOnly), "update t (1,?) (2,=)");
  EXPECT_EQ(Checked(Update(1, {"1", "NULL"}, {"SAME", "a"}), kKeyOnly), "update t (1,?) (1,a)");
  EXPECT_EQ(Checked(Update(1, {"1", "SAME"}, {"1", "SAME"})), "update t (1,?) (1,=)");
}

TEST(RowCheckerTest, ValueLeftOutWithNoOldOneToKeepIsARowMismatch) {
  EXPECT_EQ(Checked(Insert(1, {"1", "SAME"})), "insert t (1,=) !RowMismatch 1");
  EXPECT_EQ(Checked(Update(1, {"1", "NULL"}, {"1", "SAME"})),
            "update t (1,NULL) (1,=) !RowMismatch 1");
}

TEST(RowCheckerTest, ErrorNamesTableColumnAndPositionButNoValue) {
  FakeCatalog catalog;
  const TableSchema schema = MakeSchema(wire::Table(1), catalog);
  const std::vector<Value> row{{Value::State::kText, "1"}, {Value::State::kText, "private"}};
  const Change change{
      .schema = &schema, .after = row, .row_error = RowError::kValue, .error_column = 1};
  EXPECT_THAT(
      ErrorFor(change, {1, 0x10, 2}, "0/10").what(),
      testing::StartsWith("BadValue: in public.t, change 3 of the transaction that "
                          "committed at 0/10 has a value that does not fit the type of v."));
}

}  // namespace
}  // namespace vastcdc::postgres
