#include "worker/model/sorter.h"

#include <algorithm>

#include "tests/unit/support/testing.h"

namespace vastcdc {
namespace {

std::vector<std::string> SortedBy(const SpoolLimits& limits,
                                  const std::vector<std::string>& items) {
  Sorter sorter(limits, {});
  for (const std::string& item : items) sorter.Add(item);
  std::vector<std::string> sorted;
  sorter.Drain([&](std::string_view item) { sorted.emplace_back(item); });
  return sorted;
}

RC_GTEST_PROP(SorterTest, SortsInAnyMemory, (std::vector<std::string> items)) {
  const auto memory = *rc::gen::inRange<std::size_t>(1, 2000);
  const std::vector<std::string> sorted = SortedBy({memory, 1 << 20, TempDirectory()}, items);
  std::ranges::sort(items);
  RC_ASSERT(sorted == items);
}

TEST(SorterTest, MergesMoreRunsThanItKeepsOpenAndKeepsToItsLimit) {
  std::vector<std::string> items(600);
  for (std::size_t i = 0; i < items.size(); ++i) {
    items[i] = std::to_string(i * 7919 % 600) + std::string(500, 'x');
  }
  const std::vector<std::string> sorted = SortedBy({600, 1 << 20, TempDirectory()}, items);
  EXPECT_EQ(ReasonOf([&] { SortedBy({600, 100'000, TempDirectory()}, items); }),
            "ComparisonTooLarge");
  std::ranges::sort(items);
  EXPECT_EQ(sorted, items);
}

}  // namespace
}  // namespace vastcdc
