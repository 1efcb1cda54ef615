#include "common/kube/encoding.h"

#include "common/base/text.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::kube {
namespace {

TEST(KubeTimeTest, WritesWholeSecondsOrSixDigits) {
  const WallTime time(1709210096s + 70us);
  EXPECT_EQ(FormatTime(time), "2024-02-29T12:34:56Z");
  EXPECT_EQ(FormatMicroTime(time), "2024-02-29T12:34:56.000070Z");
}

TEST(KubeTimeTest, ReadsAnyOffsetAndAFractionOfAnyLength) {
  EXPECT_EQ(ParseTime("1970-01-01T08:00:01+08:00"), WallTime(1s));
  EXPECT_EQ(ParseTime("1970-01-01T00:00:01Z"), WallTime(1s));
  EXPECT_EQ(ParseTime("1970-01-01T00:00:01.5Z"), WallTime(1500ms));
  EXPECT_EQ(ParseTime("1970-01-01T00:00:00.123456789Z"), WallTime(123456us));
}

TEST(KubeTimeTest, RefusesWhatIsNotATime) {
  for (const char* text :
       {"", "Z", "2024-02-29Z", "2023-02-29T00:00:00Z", "2024-13-01T00:00:00Z",
        "2024-01-01T24:00:00Z", "2024-01-01T00:60:00Z", "2024-01-01 00:00:00Z",
        "2024-01-01T00:00:00", "999999999-01-01T00:00:00Z", "2024-01-01T00:00:00.Z",
        "2024-01-01T00:00:00,5Z", "2024-01-01T00:00:00.-5Z"}) {
    EXPECT_FALSE(ParseTime(text)) << text;
  }
}

RC_GTEST_PROP(KubeTimeTest, ReadsWhatItWrites, (std::uint32_t seconds, std::uint32_t micros)) {
  const WallTime whole{std::chrono::seconds(seconds)};
  const WallTime time = whole + std::chrono::microseconds(micros % 1000000);
  RC_ASSERT(ParseTime(FormatMicroTime(time)) == time);
  RC_ASSERT(ParseTime(FormatTime(time)) == whole);
}

RC_GTEST_PROP(KubeUrlTest, EscapesEveryDelimiterAndLosesNothing, (const std::string& text)) {
  const std::string encoded = UrlEncode(text);
  RC_ASSERT(encoded.find_first_of("/?&=#+ ,\r\n") == std::string::npos);
  std::string decoded;
  for (std::size_t i = 0; i < encoded.size(); i += encoded[i] == '%' ? 3 : 1) {
    decoded += encoded[i] == '%' ? FromHex(encoded.substr(i + 1, 2)).value() : encoded.substr(i, 1);
  }
  RC_ASSERT(decoded == text);
}

}  // namespace
}  // namespace vastcdc::kube
