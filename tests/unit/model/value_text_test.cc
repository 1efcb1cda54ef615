#include "worker/model/value_text.h"

#include <nlohmann/json.hpp>

#include "tests/unit/support/testing.h"
#include "worker/model/json_text.h"

namespace vastcdc {
namespace {

using enum TypeKind;

TEST(FitsTypeTest, AcceptsWhatServersPrintAndRefusesDamage) {
  struct Case {
    ColumnType type;
    std::vector<std::string> fit;
    std::vector<std::string> unfit;
  };
  const std::vector<Case> cases = {
      {{kBoolean}, {"t", "f", "1", "0", "true", "false"}, {"", "2", "tt"}},
      {{kInt8}, {"-128", "255"}, {"-129", "256"}},
      {{kUint8}, {"-128", "255"}, {"-129", "256"}},
      {{kInt16}, {"-32768", "32767"}, {"32768", "", "-", "+1", " 1", "1 ", "1.0"}},
      {{kInt32}, {"-2147483648", "2147483647"}, {"2147483648"}},
      {{kInt64}, {"-9223372036854775808", "9223372036854775807"}, {"9223372036854775808"}},
      {{kUint16}, {"65535"}, {"65536", "-1"}},
      {{kUint32}, {"4294967295"}, {"4294967296", "-1"}},
      {{kUint64}, {"18446744073709551615"}, {"18446744073709551616", "-1"}},
      {{kObjectId}, {"0", "4294967295"}, {"-1"}},
      {{kYear}, {"0000", "2155"}, {"", "-1"}},
      {{kDecimal},
       {"0", "-.50", "0.000", "NaN", "Infinity", "-Infinity", std::string(131072, '9')},
       {"", ".", "-", "1e5", "1.2.3", "-NaN", "1,5"}},
      {{kMoney},
       {"$0.00", "-$1,234.50", "$92,233,720,368,547,758.07", "-$92,233,720,368,547,758.08"},
       {"", "$", "1.00", "$1", "$1.", "$1,23.00", "1.234,50 €", "$92,233,720,368,547,758.08"}},
      {{kFloat32},
       {"-0", ".100000001", "1e-45", "1.40129846e-45", "3.4028235e+38", "3.40282347e+38", "NaN"},
       {"", "1e39", "1e", "0x10", "nan(1)", "1 "}},
      {{kFloat64},
       {"5e-324", "4.94065645841246544e-324", "1.79769313486231571e+308", "-Infinity", "Inf"},
       {"1e309", "."}},
      {{kHexBytes}, {"", "\\x", "\\x0001ff", "0001FF"}, {"\\x0", "0g", "\\000", "-1"}},
      {{kBareBytes}, {"", "\xff"}, {}},
      {{.kind = kBits, .length = 3}, {"", "101"}, {"1010", "102"}},
      {{kBits}, {std::string(100, '1')}, {"x"}},
      {{kDate},
       {"2024-02-29", "2000-02-29", "0001-02-29 BC", "0005-02-29 BC", "4714-11-24 BC",
        "5874897-12-31", "0000-00-00", "infinity", "-infinity"},
       {"", "2023-02-29", "1900-02-29", "0004-02-29 BC", "2024-13-01", "2024-00-00", "24-03-01",
        "2024-3-1", "03/01/2024", "2024-03-01 00:00:00", "99999999999-01-01"}},
      {{kTime},
       {"00:00:00", "24:00:00", "23:59:59.999999", "-838:59:59"},
       {"16:00", "16:60:00", "16:00:00.", "16:00:00+08", "839:00:00", "infinity"}},
      {{kTimeWithZone},
       {"16:00:00+08", "24:00:00-15:59:59", "00:00:00.5+05:30", "04:00:00+100"},
       {"16:00:00", "16:00:00+8", "16:00:00Z", "-01:00:00+00"}},
      {{kTimestamp},
       {"2024-03-01 16:00:00.123456", "0044-03-15 00:00:00 BC", "294276-12-31 23:59:59.999999",
        "0000-00-00 00:00:00", "-infinity"},
       {"2024-03-01", "2024-03-01T16:00:00", "2024-03-01 24:00:00", "2024-03-01 16:00:00+00"}},
      {{kTimestampWithZone},
       {"2024-03-01 08:00:00.1+00", "0044-03-15 00:00:00+00 BC", "1900-01-01 08:05:43+08:05:43",
        "infinity"},
       {"2024-03-01 08:00:00", "0044-03-15 00:00:00 BC+00"}},
      {{.kind = kEnum, .labels = {"sad", ""}}, {"sad", ""}, {"Sad", "glad"}},
      {{kUuid},
       {"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "A0EEBC999C0B4EF8BB6D6BB9BD380A11"},
       {"", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a1", "g0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"}},
  };
  for (const auto& [type, fit, unfit] : cases) {
    SCOPED_TRACE(static_cast<int>(type.kind));
    for (const std::string& text : fit) EXPECT_TRUE(FitsType(type, text)) << text;
    for (const std::string& text : unfit) EXPECT_FALSE(FitsType(type, text)) << text;
  }
}

TEST(FitsTypeTest, TextMustBeUtf8) {
  for (const TypeKind kind : {kChar, kVarchar, kText, kInterval, kJson, kNetworkAddress, kOther}) {
    EXPECT_TRUE(FitsType({kind}, ""));
    EXPECT_TRUE(FitsType({kind}, "北京😀"));
    EXPECT_FALSE(FitsType({kind}, "\xb1\xb1\xbe\xa9"));
  }
}

TEST(ValueTextTest, SplitsATimestamp) {
  const auto timestamp = ParseTimestamp("0044-03-15 01:02:03.450-05:30:15 BC", Zoned::kYes);
  ASSERT_TRUE(timestamp);
  EXPECT_THAT(timestamp->date, testing::FieldsAre(-43, 3, 15));
  EXPECT_EQ(timestamp->time.seconds.count(), 3723);
  EXPECT_EQ(timestamp->time.fraction, "45");
  EXPECT_EQ(timestamp->time.offset->count(), -19815);
}

// Covers each byte at each place in a word, and in the tail after the last whole word.
TEST(JsonTextTest, EscapesAsAJsonLibraryDoes) {
  for (int code = 0; code < 0x80; ++code) {
    for (std::size_t place = 0; place < 19; ++place) {
      const std::string text =
          std::string(19, 'a').insert(place, 1, static_cast<char>(code)) + "北";
      std::string json = "kept";
      AppendJsonString(json, text);
      ASSERT_EQ(json, "kept" + nlohmann::json(text).dump());
    }
  }
}

}  // namespace
}  // namespace vastcdc
