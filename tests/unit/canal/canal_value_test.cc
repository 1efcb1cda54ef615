#include "worker/format/canal/canal_value.h"

#include <bit>
#include <cmath>
#include <nlohmann/json.hpp>
#include <random>

#include "tests/unit/support/testing.h"
#include "worker/format/canal/canal_type.h"
#include "worker/format/number_text.h"
#include "worker/model/value_text.h"

namespace vastcdc {
namespace {

using enum TypeKind;

// The string that a consumer reads. Throws if the JSON or its UTF-8 is not valid.
std::string Rendered(const ColumnType& type, std::string_view text,
                     const std::string& zone = "+08:00") {
  std::string json;
  AppendCanalValue(json, type, text, TimeZone(zone));
  return nlohmann::json::parse(json).get<std::string>();
}

struct TypeCase {
  ColumnType type;
  std::string mysql_type;
  int sql_type;
  std::vector<std::pair<std::string, std::string>> changed;  // The server's text, and ours.
  std::vector<std::string> kept;
};

std::vector<TypeCase> NumberCases() {
  return {
      {{kBoolean}, "tinyint(1)", -6, {{"t", "1"}, {"f", "0"}}},
      {{kInt8}, "tinyint", -6, {}, {"-128"}},
      {{kInt16}, "smallint", 5, {}, {"-32768"}},
      {{kInt32}, "int", 4, {}, {"0"}},
      {{kInt64}, "bigint", -5, {}, {"9007199254740993"}},
      {{kObjectId}, "bigint", -5, {}, {"4294967295"}},
      {{kUint8}, "tinyint unsigned", 5, {}, {"255"}},
      {{kUint16}, "smallint unsigned", 4, {}, {"65535"}},
      {{kUint32}, "int unsigned", -5, {}, {"4294967295"}},
      {{kUint64}, "bigint unsigned", 3, {}, {"18446744073709551615"}},
      {{.kind = kDecimal, .precision = 10, .scale = 2},
       "decimal(10,2)",
       3,
       {{".50", "0.50"}, {"-.5", "-0.50"}, {"12", "12.00"}},
       {"12.50", "1.234", "NaN"}},
      {{kDecimal}, "decimal(65,30)", 3, {{".5", "0.5"}}, {"0.000", "100", "-Infinity"}},
      {{.kind = kDecimal, .precision = 5, .scale = -2}, "decimal(7,0)", 3, {}, {"1234500"}},
      {{.kind = kDecimal, .precision = 2, .scale = 5}, "decimal(5,5)", 3, {}, {"0.00012"}},
      {{kMoney},
       "decimal(19,2)",
       3,
       {{"-$1,234.50", "-1234.50"},
        {"$0.00", "0.00"},
        {"-$92,233,720,368,547,758.08", "-92233720368547758.08"}}},
      {{.kind = kMoney, .scale = 0}, "decimal(19,0)", 3, {{"$12.34", "1234"}, {"$0.00", "0"}}},
      {{.kind = kMoney, .scale = 3}, "decimal(19,3)", 3, {{"-$0.05", "-0.005"}}},
      {{kFloat32},
       "float",
       7,
       {{".100000001", "0.1"}, {"1e-45", "1.4E-45"}, {"3.40282347e+38", "3.4028235E38"}},
       {"NaN"}},
      {{kFloat64},
       "double",
       8,
       {{"0", "0.0"},
        {"-0", "-0.0"},
        {"1200", "1200.0"},
        {"9999999", "9999999.0"},
        {"10000000", "1.0E7"},
        {"0.00099", "9.9E-4"},
        {"1.00000000000000005e+300", "1.0E300"},
        {"-1.49999999999999993e-07", "-1.5E-7"},
        {"5e-324", "4.9E-324"}},
       {"0.001", "123.456", "Infinity", "-Infinity"}},
      {{.kind = kBits, .length = 64},
       "bit(64)",
       -7,
       {{"101", "5"}, {"", "0"}, {std::string(64, '1'), "18446744073709551615"}}},
      {{.kind = kBits, .length = 65}, "longtext", 2005, {}, {"0101"}},
      {{kBits}, "longtext", 2005, {}, {"0101", ""}},
  };
}

std::vector<TypeCase> TimeCases() {
  return {
      {{kYear}, "year", 12, {}, {"0000", "2024"}},
      {{kDate}, "date", 91, {}, {"2024-03-01", "0044-03-15 BC", "10000-01-01", "infinity"}},
      {{kTime},
       "time",
       92,
       {{"16:00:00.12", "16:00:00.120000"}},
       {"16:00:00", "24:00:00", "-838:59:59"}},
      {{.kind = kTime, .precision = 3},
       "time(3)",
       92,
       {{"16:00:00", "16:00:00.000"}, {"16:00:00.12", "16:00:00.120"}},
       {"16:00:00.1234"}},
      {{kTimeWithZone},
       "time",
       92,
       {{"16:00:00+00", "00:00:00"},
        {"24:00:00+08", "24:00:00"},
        {"01:00:00+14", "19:00:00"},
        {"00:00:00.5-05:30:15", "13:30:15.500000"}}},
      {{kTimestamp},
       "datetime",
       93,
       {{"0001-01-01 00:00:00.1", "0001-01-01 00:00:00.100000"}},
       {"2024-03-01 16:00:00", "0044-03-15 00:00:00.1 BC", "10000-01-01 00:00:00.1", "-infinity",
        "0000-00-00 00:00:00"}},
      {{.kind = kTimestamp, .precision = 0}, "datetime", 93, {}, {"2024-03-01 16:00:00"}},
      {{.kind = kTimestampWithZone, .precision = 3},
       "timestamp(3)",
       93,
       {{"2024-02-28 16:00:00.1+00", "2024-02-29 00:00:00.100"},
        {"1969-12-31 10:00:00-03:30", "1969-12-31 21:30:00.000"},
        {"9999-12-31 15:59:59+00", "9999-12-31 23:59:59.000"}},
       {"9999-12-31 16:00:00+00", "0044-03-15 00:00:00+00 BC", "infinity"}},
      {{kInterval}, "varchar(64)", 12, {}, {"1 year 2 mons 3 days 04:05:06.5"}},
  };
}

std::vector<TypeCase> TextCases() {
  return {
      {{.kind = kChar, .length = 5}, "char(5)", 1, {{" ab  ", " ab"}, {"     ", ""}}, {"a\t"}},
      {{kChar}, "longtext", 2005, {{"ab ", "ab"}}},
      {{.kind = kVarchar, .length = 12}, "varchar(12)", 12, {}, {"", "ab ", "北京😀"}},
      {{kVarchar}, "longtext", 2005, {}, {"null"}},
      {{kText}, "longtext", 2005, {}, {"\"\\\n\x01\x7f"}},
      {{kHexBytes},
       "longblob",
       2004,
       {{"\\x00225ce9ff", std::string(1, '\0') + "\"\\éÿ"}, {"41E9", "Aé"}, {"\\x", ""}}},
      {{kBareBytes}, "longblob", 2004, {{"\xe9\n", "é\n"}}, {"\\x41"}},
      {{kJson}, "json", 12, {}, {R"({"a": [1, null]})"}},
      {{.kind = kEnum, .labels = {"sad", "it's"}},
       "enum('sad','it''s')",
       4,
       {{"sad", "1"}, {"it's", "2"}, {"", "0"}}},
      {{.kind = kText, .labels = {"a", "b", "c"}},
       "set('a','b','c')",
       -7,
       {{"a,c", "5"}, {"b", "2"}, {"", "0"}}},
      {{kUuid}, "char(36)", 1, {}, {"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"}},
      {{kNetworkAddress}, "varchar(64)", 12, {}, {"192.0.2.1/24"}},
      {{kOther}, "longtext", 2005, {}, {R"({"a,b","NULL",NULL})"}},
  };
}

// With the kept texts added to the changed ones.
std::vector<TypeCase> AllCases() {
  std::vector<TypeCase> all;
  for (const auto& group : {NumberCases(), TimeCases(), TextCases()}) {
    all.insert(all.end(), group.begin(), group.end());
  }
  for (TypeCase& each : all) {
    for (const std::string& text : each.kept) each.changed.emplace_back(text, text);
  }
  return all;
}

TEST(CanalValueTest, WritesEachTypeAsMysqlWould) {
  for (const TypeCase& each : AllCases()) {
    SCOPED_TRACE(each.mysql_type);
    EXPECT_EQ(CanalTypeOf(each.type).mysql_type, each.mysql_type);
    EXPECT_EQ(CanalTypeOf(each.type).sql_type, each.sql_type);
    for (const auto& [text, want] : each.changed) {
      EXPECT_TRUE(FitsType(each.type, text)) << text;
      EXPECT_EQ(Rendered(each.type, text), want) << text;
    }
  }
}

TEST(CanalValueTest, TimestampsFollowTheZonesRulesOfTheirDay) {
  const auto in = [](const std::string& zone, std::string_view text) {
    return Rendered({kTimestampWithZone}, text, zone);
  };
  EXPECT_EQ(in("America/New_York", "2024-03-10 06:59:59+00"), "2024-03-10 01:59:59");
  EXPECT_EQ(in("America/New_York", "2024-03-10 07:00:00+00"), "2024-03-10 03:00:00");
  EXPECT_EQ(in("America/New_York", "2500-07-01 12:00:00+00"), "2500-07-01 08:00:00");
  EXPECT_EQ(in("Asia/Shanghai", "1988-07-01 00:00:00+00"), "1988-07-01 09:00:00");
  EXPECT_EQ(in("-03:30", "2024-01-01 00:00:00+00"), "2023-12-31 20:30:00");
  EXPECT_EQ(in("-03:30", "0001-01-01 00:00:00+00"), "0001-01-01 00:00:00+00");
}

TEST(CanalValueTest, TimesOfDayUseTheZonesStandardOffset) {
  EXPECT_EQ(Rendered({kTimeWithZone}, "12:00:00+00", "America/New_York"), "07:00:00");
  EXPECT_EQ(Rendered({kTimeWithZone}, "12:00:00+00", "Australia/Sydney"), "22:00:00");
}

std::string Damage(std::string text, std::mt19937_64& random) {
  constexpr std::string_view kLikely = "0123456789-+:., eE$\"\\";
  for (auto edits = 1 + random() % 3; edits > 0; --edits) {
    const char c =
        random() % 8 == 0 ? static_cast<char>(random()) : kLikely[random() % kLikely.size()];
    const std::size_t place = random() % (text.size() + 1);
    const std::size_t removed = random() % 2;
    text.replace(place, removed, random() % 3, c);
  }
  return text;
}

// Random texts would hardly ever fit, so these are good ones with a few edits.
TEST(CanalValueTest, WhateverFitsBecomesValidJson) {
  std::mt19937_64 random(1);
  int fitted = 0;
  for (const TypeCase& each : AllCases()) {
    for (std::size_t i = 0; i < 500; ++i) {
      const std::string text = Damage(each.changed[i % each.changed.size()].first, random);
      // With no NUL behind it, so that the sanitizer sees a read past the end.
      const std::vector<char> bytes(text.begin(), text.end());
      const std::string_view exact(bytes.data(), bytes.size());
      if (!FitsType(each.type, exact)) continue;
      ++fitted;
      ASSERT_NO_THROW(Rendered(each.type, exact, "America/New_York")) << text;
    }
  }
  EXPECT_GT(fitted, 5000);
}

template <typename Float, typename Bits>
void ExpectReadBackEqual(Float number) {
  if (!std::isfinite(number)) return;
  std::string text;
  AppendJavaFloat(text, number);
  const auto read = ParseFloat<Float>(text);
  ASSERT_TRUE(read) << text;
  EXPECT_EQ(std::bit_cast<Bits>(*read), std::bit_cast<Bits>(number)) << text;
}

TEST(CanalValueTest, FloatsReadBackEqual) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 5000; ++i) {
    const std::uint64_t bits = random() >> (i % 2 == 0 ? 0 : i % 64);  // Some are subnormal.
    const double plain = static_cast<double>(bits % 100'000) * std::pow(10.0, i % 14 - 9);
    ExpectReadBackEqual<double, std::uint64_t>(std::bit_cast<double>(bits));
    ExpectReadBackEqual<double, std::uint64_t>(plain);
    ExpectReadBackEqual<float, std::uint32_t>(
        std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
  }
}

}  // namespace
}  // namespace vastcdc
