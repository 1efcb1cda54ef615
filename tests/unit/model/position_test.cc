#include "worker/model/position.h"

#include <tuple>

#include "tests/unit/support/testing.h"

namespace vastcdc {
namespace {

TEST(PositionTest, IsFortyHexDigits) {
  const Position::Text text = Position{0xA, 0x16B374D848, 0xFF}.ToText();
  EXPECT_EQ(std::string(text.begin(), text.end()), "0000000a00000016b374d84800000000000000ff");
}

RC_GTEST_PROP(PositionTest, TextOrderIsStreamOrder, (bool same_generation, bool same_commit)) {
  using Fields = std::tuple<std::uint32_t, std::uint64_t, std::uint64_t>;
  const auto a = *rc::gen::arbitrary<Fields>();
  auto b = *rc::gen::arbitrary<Fields>();
  if (same_generation) std::get<0>(b) = std::get<0>(a);
  if (same_commit) std::get<1>(b) = std::get<1>(a);
  const auto text = [](const Fields& fields) {
    return Position{std::get<0>(fields), std::get<1>(fields), std::get<2>(fields)}.ToText();
  };
  RC_ASSERT((text(a) < text(b)) == (a < b));
}

}  // namespace
}  // namespace vastcdc
