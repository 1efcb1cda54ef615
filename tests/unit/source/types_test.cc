#include "worker/source/postgres/decoding/types.h"

#include "tests/unit/support/testing.h"

namespace vastcdc::postgres {
namespace {

TEST(BuiltInTypeTest, ReadsLengthPrecisionAndScaleFromTheModifier) {
  using enum TypeKind;
  struct Case {
    const char* name;
    std::int32_t modifier;
    ColumnType type;
  };
  const std::vector<Case> cases{
      {"numeric", 655366, {.kind = kDecimal, .precision = 10, .scale = 2}},
      {"numeric", -1, {kDecimal}},
      // numeric(5,-2), as PostgreSQL and as openGauss pack it.
      {"numeric", 0x507FE + 4, {.kind = kDecimal, .precision = 5, .scale = -2}},
      {"numeric", 0x5FFFE + 4, {.kind = kDecimal, .precision = 5, .scale = -2}},
      {"bpchar", 9, {kChar, 5}},
      {"nvarchar2", 13, {kVarchar, 9}},
      {"varchar", -1, {kVarchar}},
      {"bit", 3, {kBits, 3}},
      {"varbit", -1, {kBits}},
      {"timestamp", 0, {.kind = kTimestamp, .precision = 0}},
      {"timetz", 6, {.kind = kTimeWithZone, .precision = 6}},
      {"timestamptz", 1 << 30, {kTimestampWithZone}},
      {"interval", 0x7FFF0003, {kInterval}},
  };
  for (const Case& one : cases) {
    EXPECT_EQ(BuiltInType(one.name, one.modifier, {}), one.type) << one.name << one.modifier;
  }
}

TEST(BuiltInTypeTest, KnowsVastBasesOwnTypesByName) {
  EXPECT_EQ(BuiltInType("oradate", -1, {}).kind, TypeKind::kTimestamp);
  EXPECT_EQ(BuiltInType("uint8", -1, {}).kind, TypeKind::kUint64);
  EXPECT_EQ(BuiltInType("year", -1, {}).kind, TypeKind::kYear);
}

TEST(BuiltInTypeTest, MysqlModeChangesTinyintAndBlobs) {
  const TypeTraits mysql{.signed_tinyint = true, .bare_blobs = true};
  EXPECT_EQ(BuiltInType("int1", -1, {}).kind, TypeKind::kUint8);
  EXPECT_EQ(BuiltInType("int1", -1, mysql).kind, TypeKind::kInt8);
  for (const char* name : {"blob", "tinyblob", "varbinary"}) {
    EXPECT_EQ(BuiltInType(name, -1, {}).kind, TypeKind::kHexBytes) << name;
    EXPECT_EQ(BuiltInType(name, -1, mysql).kind, TypeKind::kBareBytes) << name;
  }
  EXPECT_EQ(BuiltInType("bytea", -1, mysql).kind, TypeKind::kHexBytes);
}

TEST(BuiltInTypeTest, ArraysAndUnknownTypesPassAsText) {
  // openGauss's int16 has 16 bytes.
  for (const char* name : {"_int4", "_blob", "_tinyblob", "int16", "tsvector", ""}) {
    EXPECT_EQ(BuiltInType(name, 20, {}), ColumnType()) << name;
  }
}

}  // namespace
}  // namespace vastcdc::postgres
