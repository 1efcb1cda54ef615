#include "worker/format/canal/canal_format.h"

#include "tests/unit/support/testing.h"
#include "tests/unit/support/values.h"

namespace vastcdc {
namespace {

using enum Operation;
using enum TypeKind;
using testing::HasSubstr;
using testing::StartsWith;

constexpr Value kNull{Value::State::kNull};
constexpr Value kUnchanged{Value::State::kUnchanged};
constexpr Value kAbsent{Value::State::kAbsent};

TableSchema Orders() {
  return {{"shop", "orders"},
          {{"id", {kInt64}}, {"qty", {kInt32}}, {"note", {.kind = kVarchar, .length = 50}}},
          {0}};
}

class CanalFormatTest : public testing::Test {
 protected:
  CanalFormatTest() { Use(Orders()); }

  void Use(TableSchema schema) {
    schema_ = std::make_shared<const TableSchema>(std::move(schema));
    table_ = format_->Prepare({schema_, "topic"});
  }

  Record Encode(Operation operation, const std::vector<Value>& before,
                const std::vector<Value>& after) {
    return encoder_
        ->Encode(*table_, {operation, schema_.get(), before, after},
                 {.position = {1, 2, 3},
                  .source = {.committed_at = WallTime(1'709'280'000'123'999us)},
                  .sent_at = WallTime(1'709'280'000'137'000us)})
        .front();
  }

 private:
  std::unique_ptr<Format> format_ = MakeCanalFormat({.time_zone = "UTC"});
  std::shared_ptr<const TableSchema> schema_;
  std::unique_ptr<const PreparedTable> table_;
  std::unique_ptr<Encoder> encoder_ = format_->NewEncoder();
};

TEST_F(CanalFormatTest, Insert) {
  const Record record = Encode(kInsert, {}, {Text("1001"), Text("3"), kNull});
  EXPECT_EQ(record.value,
            R"j({"data":[{"id":"1001","qty":"3","note":null}],"database":"shop",)j"
            R"j("es":1709280000123,"gtid":"","id":1,"isDdl":false,)j"
            R"j("mysqlType":{"id":"bigint","qty":"int","note":"varchar(50)"},"old":null,)j"
            R"j("pkNames":["id"],"sql":"","sqlType":{"id":-5,"qty":4,"note":12},)j"
            R"j("table":"orders","ts":1709280000137,"type":"INSERT"})j");
  EXPECT_EQ(record.topic, "topic");
  EXPECT_EQ(record.key, R"({"id":"1001"})");
  EXPECT_EQ(record.partition, std::nullopt);
  EXPECT_EQ(record.position.ToText(), (Position{1, 2, 3}.ToText()));
}

TEST_F(CanalFormatTest, UpdateListsTheChangedColumns) {
  EXPECT_EQ(Encode(kUpdate, {Text("1"), Text("2"), kNull}, {Text("1"), kNull, Text("null")}).value,
            R"j({"data":[{"id":"1","qty":null,"note":"null"}],"database":"shop",)j"
            R"j("es":1709280000123,"gtid":"","id":1,"isDdl":false,)j"
            R"j("mysqlType":{"id":"bigint","qty":"int","note":"varchar(50)"},)j"
            R"j("old":[{"qty":"2","note":null}],)j"
            R"j("pkNames":["id"],"sql":"","sqlType":{"id":-5,"qty":4,"note":12},)j"
            R"j("table":"orders","ts":1709280000137,"type":"UPDATE"})j");
}

TEST_F(CanalFormatTest, DeleteSendsTheOldRow) {
  const Record record = Encode(kDelete, {Text("7"), Text("2"), Text("")}, {});
  EXPECT_THAT(record.value, StartsWith(R"({"data":[{"id":"7","qty":"2","note":""}],)"));
  EXPECT_THAT(record.value, HasSubstr(R"("old":null,)"));
  EXPECT_THAT(record.value, testing::EndsWith(R"("type":"DELETE"})"));
  EXPECT_EQ(record.key, R"({"id":"7"})");
}

TEST_F(CanalFormatTest, TruncateGoesToPartitionZero) {
  const Record record = Encode(kTruncate, {}, {});
  EXPECT_EQ(record.value,
            R"({"data":null,"database":"shop","es":1709280000123,"gtid":"","id":1,"isDdl":true,)"
            R"("mysqlType":null,"old":null,"pkNames":null,"sql":"TRUNCATE TABLE `orders`",)"
            R"("sqlType":null,"table":"orders","ts":1709280000137,"type":"TRUNCATE"})");
  EXPECT_EQ(record.key, std::nullopt);
  EXPECT_EQ(record.partition, 0);
}

TEST_F(CanalFormatTest, AChangedKeyIsOneUpdateUnderTheNewKey) {
  const Record record = Encode(kUpdate, {Text("1"), kNull, kNull}, {Text("2"), kNull, kNull});
  EXPECT_THAT(record.value, HasSubstr(R"("old":[{"id":"1"}],)"));
  EXPECT_EQ(record.key, R"({"id":"2"})");
}

TEST_F(CanalFormatTest, UnknownValuesAreLeftOutAndNeverNull) {
  const Record update =
      Encode(kUpdate, {Text("1"), kAbsent, Text("large")}, {Text("1"), Text("3"), kUnchanged});
  EXPECT_THAT(update.value, StartsWith(R"({"data":[{"id":"1","qty":"3"}],)"));
  EXPECT_THAT(update.value, HasSubstr(R"("old":[{}],)"));
  EXPECT_THAT(Encode(kDelete, {Text("1"), kAbsent, kAbsent}, {}).value,
              StartsWith(R"({"data":[{"id":"1"}],)"));
}

TEST_F(CanalFormatTest, OldComparesValuesAsRendered) {
  Use({{"s", "t"}, {{"a", {kTimeWithZone}}, {"b", {kInt32}}, {"c", {kChar}}}, {}});
  EXPECT_THAT(Encode(kUpdate, {Text("16:00:00+08"), Text("1"), Text("x ")},
                     {Text("08:00:00+00"), Text("2"), Text("x")})
                  .value,
              HasSubstr(R"("old":[{"b":"1"}],)"));
}

TEST_F(CanalFormatTest, TheKeyIsInKeyOrderAndPkNamesInColumnOrder) {
  Use({{"s", "t"}, {{"v", {kText}}, {"a", {kBoolean}}, {"b", {kChar}}}, {2, 1}});
  const Record record = Encode(kDelete, {kAbsent, Text("t"), Text("{ ")}, {});
  EXPECT_EQ(record.key, R"({"b":"{","a":"1"})");
  EXPECT_THAT(record.value, StartsWith(R"({"data":[{"a":"1","b":"{"}],)"));
  EXPECT_THAT(record.value, HasSubstr(R"("pkNames":["a","b"],)"));
}

TEST_F(CanalFormatTest, AKeylessTableGoesToPartitionZero) {
  Use({{"s", "t"}, {}, {}});
  const Record record = Encode(kInsert, {}, {});
  EXPECT_THAT(record.value, StartsWith(R"({"data":[{}],)"));
  EXPECT_THAT(record.value, HasSubstr(R"("mysqlType":{},"old":null,"pkNames":null,)"));
  EXPECT_EQ(record.key, std::nullopt);
  EXPECT_EQ(record.partition, 0);
}

TEST_F(CanalFormatTest, NamesAreEscaped) {
  Use({{"a\\b", "订\"`单"}, {{"x\n", {kInt32}}}, {0}});
  const Record record = Encode(kInsert, {}, {Text("1")});
  EXPECT_THAT(record.value, StartsWith(R"({"data":[{"x\n":"1"}],"database":"a\\b",)"));
  EXPECT_THAT(record.value, HasSubstr(R"("pkNames":["x\n"],"sql":"","sqlType":{"x\n":4},)"));
  EXPECT_THAT(Encode(kTruncate, {}, {}).value,
              HasSubstr(R"("sql":"TRUNCATE TABLE `订\"``单`","sqlType":null,"table":"订\"`单")"));
}

TEST_F(CanalFormatTest, TablesShareTheBufferAndMeasuringUsesNoId) {
  const char* const buffer = &Encode(kInsert, {}, {Text("1"), Text("1"), kNull}).value.front();
  Use({{"s", "t"}, {}, {}});
  const Record second = Encode(kInsert, {}, {});
  EXPECT_THAT(second.value, HasSubstr(R"("gtid":"","id":1,)"));
  EXPECT_TRUE(&second.value.front() == buffer);
}

TEST(CanalTimeZoneTest, TakesNamesAndOffsetsButNoPaths) {
  for (const char* name : {"UTC", "Asia/Shanghai", "America/Port-au-Prince", "Etc/GMT+8", "+08:00",
                           "-03:30", "+00:00", "+18:00"}) {
    EXPECT_EQ(ReasonOf([&] { return MakeCanalFormat({.time_zone = name}); }), "no error") << name;
  }
  for (const char* name : {"", "Mars/Olympus", "Asia", "localtime", "/usr/share/zoneinfo/UTC",
                           "Asia/../UTC", "file:UTC", "+8", "+08:60", "+18:01", "+-8:00"}) {
    EXPECT_EQ(ReasonOf([&] { return MakeCanalFormat({.time_zone = name}); }), "UnknownTimeZone")
        << name;
  }
}

}  // namespace
}  // namespace vastcdc
