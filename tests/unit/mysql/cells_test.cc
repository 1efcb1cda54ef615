#include "worker/source/mysql/decoding/cells.h"

#include <random>

#include "tests/unit/mysql/binlog_bytes.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::mysql {
namespace {

std::string PackDigits(const std::string& digits) {
  const std::size_t size = digits.size() == 9 ? 4 : (digits.size() + 1) / 2;
  return digits.empty() ? "" : Big(std::stoul(digits), size);
}

// The short groups are the ones farthest from the point.
std::string PackDecimal(bool negative, const std::string& whole, const std::string& fraction) {
  std::string bytes = PackDigits(whole.substr(0, whole.size() % 9));
  const std::string rest = whole.substr(whole.size() % 9) + fraction;
  for (std::size_t at = 0; at < rest.size(); at += 9) bytes += PackDigits(rest.substr(at, 9));
  bytes[0] ^= '\x80';
  for (char& byte : bytes) byte = negative ? static_cast<char>(~byte) : byte;
  return bytes;
}

std::string TemporalText(std::uint8_t type, unsigned digits, std::string_view bytes) {
  ByteReader in(bytes, "a cell");
  std::string text;
  AppendTemporal(text, in, type, digits);
  in.ExpectEnd();
  return text;
}

TEST(MysqlCellsTest, ReadsDecimalsOfEveryShape) {
  std::mt19937 random(1);
  const auto digits = [&](unsigned count) {
    std::string text;
    while (text.size() < count) text += static_cast<char>('0' + random() % 2 * (random() % 10));
    return text;
  };
  for (unsigned precision = 1; precision <= 65; ++precision) {
    for (unsigned scale = 0; scale <= std::min(precision, 38U); ++scale) {
      const bool negative = random() % 2 == 0;
      std::string whole = digits(precision - scale);
      const std::string fraction = digits(scale);
      const std::string bytes = PackDecimal(negative, whole, fraction);
      ByteReader in(bytes, "a cell");
      std::string text = "0";
      AppendPackedDecimal(text, in, precision, scale);
      whole.erase(0, whole.find_first_not_of('0'));
      ASSERT_EQ(text, fmt::format("0{}{:0>1}{}{}", negative ? "-" : "", whole, scale > 0 ? "." : "",
                                  fraction));
      ASSERT_EQ(in.remaining(), 0U);
    }
  }
}

TEST(MysqlCellsTest, RefusesWhatIsNoDecimal) {
  for (const auto& sizes : {std::pair(2U, 0U), {0U, 0U}, {1U, 2U}, {9U, 0U}}) {
    ByteReader in("\xE4", "a hundred");
    std::string text;
    EXPECT_EQ(ReasonOf([&] { AppendPackedDecimal(text, in, sizes.first, sizes.second); }),
              "BadMessage");
  }
}

TEST(MysqlCellsTest, ReadsDatesAndTimes) {
  using namespace code;
  const std::tuple<std::uint8_t, unsigned, std::string, const char*> cases[] = {
      {kDate, 0, Little(2024 * 512 + 2 * 32 + 29, 3), "2024-02-29"},
      {kDate, 0, Little(0, 3), "0000-00-00"},
      {kTime, 0, Unhex("b46efb"), "838:59:59"},
      {kTime, 0, Unhex("4b9105"), "-838:59:59"},
      {kTime, 2, Unhex("7fffff ff"), "-00:00:00.01"},
      {kTime, 3, Unhex("7ffffe fc18"), "-00:00:01.100"},
      {kTime, 6, Unhex("7fffff ffffff"), "-00:00:00.000001"},
      {kTime, 5, Unhex("800001 00000a"), "00:00:01.00001"},
      {kDatetime, 0, Unhex("8000000000"), "0000-00-00 00:00:00"},
      {kDatetime, 1, Unhex("fef3ff7efb 5a"), "9999-12-31 23:59:59.9"},
      {kTimestamp, 0, Little(0, 4), "0000-00-00 00:00:00+00"},
      {kTimestamp, 4, Unhex("00000000 0001"), "1970-01-01 00:00:00.0001+00"},
      {kTimestamp, 0, Unhex("ffffffff"), "2106-02-07 06:28:15+00"},
      {kOldTimestamp, 0, Little(1'709'280'000, 4), "2024-03-01 08:00:00+00"},
      {kOldTime, 0, Little(0x1000000 - 8385959, 3), "-838:59:59"},
      {kOldTime, 0, Little(10203, 3), "01:02:03"},
      {kOldDatetime, 0, Little(10000102030405, 8), "1000-01-02 03:04:05"}};
  for (const auto& one : cases) {
    const auto read = std::bind_front(TemporalText, std::get<0>(one), std::get<1>(one));
    EXPECT_EQ(read(std::get<2>(one)), std::get<3>(one));
    ExpectDamageIsSurvived(std::get<2>(one), read);
  }
  EXPECT_EQ(ReasonOf([] { TemporalText(kTime, 2, Unhex("800000 64")); }), "BadMessage");
  EXPECT_EQ(ReasonOf([] { TemporalText(kTime, 7, Unhex("800000 00000000")); }), "BadMessage");
}

}  // namespace
}  // namespace vastcdc::mysql
