#include "worker/source/mysql/decoding/binary_json.h"

#include <bit>
#include <cmath>
#include <random>

#include "tests/unit/mysql/binlog_bytes.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::mysql {
namespace {

using testing::HasSubstr;

std::string JsonOf(std::string_view bytes) {
  std::string text;
  AppendBinaryJson(text, bytes);
  return text;
}

std::string JsonOfDouble(double number) {
  return JsonOf("\x0B" + Little(std::bit_cast<std::uint64_t>(number), 8));
}

// Arrays within arrays, in which all entries of one lead to the same next one.
std::string NestedArrays(int depth, std::size_t entries) {
  std::string bytes = Unhex("0000 0400");
  for (int i = 1; i < depth; ++i) {
    const std::size_t head = 4 + 3 * entries;
    std::string outer = Little(entries, 2) + Little(head + bytes.size(), 2);
    for (std::size_t entry = 0; entry < entries; ++entry) outer += "\x02" + Little(head, 2);
    bytes.insert(0, outer);
  }
  return "\x02" + bytes;
}

TEST(MysqlBinaryJsonTest, PrintsEachTypeAsTheServerDoes) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "null"},
      {"04 02", "false"},
      {"05 ffff", "-1"},
      {"08 ffffffff", "4294967295"},
      {"09 0000000000000080", "-9223372036854775808"},
      {"0a ffffffffffffffff", "18446744073709551615"},
      {"0c 02 220a", R"("\"\n")"},
      {"0f f6 04 0402 8c32", "12.50"},
      {"0f 0a 08 0000000000bab219", R"("2024-02-29")"},
      {"0f 0b 08 ffffffffffffffff", R"("-00:00:00.000001")"},
      {"0f 0c 08 0500000100bab219", R"("2024-02-29 00:00:01.000005")"},
      {"0f fc 01 61", R"("base64:type252:YQ==")"},
      // Only the large forms have 32-bit numbers inline.
      {"02 0200 0e00 040100 070a00 70110100", "[true, 70000]"},
      {"03 01000000 0d000000 0770110100", "[70000]"},
      {"00 0100 1000 0b000100 020c00 61 00000400", R"({"a": []})"},
      {"01 01000000 14000000 130000000100 05feff0000 61", R"({"a": -2})"}};
  for (const auto& [hex, text] : cases) {
    EXPECT_EQ(JsonOf(Unhex(hex)), text);
    ExpectDamageIsSurvived(Unhex(hex), JsonOf);
  }
  EXPECT_EQ(JsonOf(Unhex("0c c801") + std::string(200, 'x')).size(), 202U);
}

TEST(MysqlBinaryJsonTest, ADoubleKeepsItsValue) {
  const std::pair<double, const char*> cases[] = {
      {0, "0.0"}, {-100, "-100.0"}, {1e-7, "0.0000001"}, {1e15, "1e15"}, {-1.5e-300, "-1.5e-300"}};
  for (const auto& [number, text] : cases) EXPECT_EQ(JsonOfDouble(number), text);
  std::mt19937_64 random(1);
  for (int i = 0; i < 500; ++i) {
    const int exponent = static_cast<int>(random() % 160) - 140;
    const double number = std::ldexp(static_cast<double>(random()), exponent);
    ASSERT_EQ(std::stod(JsonOfDouble(number)), number);
  }
  EXPECT_THAT(ErrorOf([] { JsonOfDouble(HUGE_VAL); }), HasSubstr("not finite"));
}

TEST(MysqlBinaryJsonTest, BoundsItsWork) {
  EXPECT_EQ(JsonOf(NestedArrays(100, 1)), std::string(100, '[') + std::string(100, ']'));
  EXPECT_THAT(ErrorOf([] { JsonOf(NestedArrays(200, 1)); }), HasSubstr("too deeply"));
  EXPECT_THAT(ErrorOf([] { JsonOf(NestedArrays(60, 2)); }), HasSubstr("overlap"));
}

}  // namespace
}  // namespace vastcdc::mysql
