#include "common/base/compression.h"

#include "tests/unit/support/testing.h"

namespace vastcdc {
namespace {

RC_GTEST_PROP(CompressionTest, AnyBytesRoundTrip, (const std::string& bytes)) {
  RC_ASSERT(Decompress(Compress(bytes), bytes.size()).value() == bytes);
}

TEST(CompressionTest, RefusesAFrameAboveTheLimit) {
  const std::string frame = Compress(std::string(1000, 'a'));
  EXPECT_LT(frame.size(), 30);
  EXPECT_EQ(Decompress(frame, 999), std::nullopt);
}

TEST(CompressionTest, RefusesAFrameThatIsCutShortOrGoesOn) {
  const std::string frame = Compress("some bytes");
  for (std::size_t size = 0; size < frame.size(); ++size) {
    EXPECT_EQ(Decompress(frame.substr(0, size), 100), std::nullopt) << size;
  }
  EXPECT_EQ(Decompress(frame + frame, 100), std::nullopt);
}

}  // namespace
}  // namespace vastcdc
