#include "common/base/checklist.h"

#include "tests/unit/support/testing.h"

namespace vastcdc {
namespace {

constexpr Cause kFirstKind{"First", Recovery::kNeedsPerson, "Fix it."};
constexpr Cause kSecondKind{"Second", Recovery::kRetry, "Wait."};

TEST(ChecklistTest, OnlyFailuresAreThrown) {
  Checklist list;
  list.Pass("a", "fine");
  list.Skip("b", "unseen");
  list.Warn("c", {kFirstKind, "odd"});
  EXPECT_EQ(ErrorOf([&] { list.ThrowIfFailed(); }), "no error");
}

TEST(ChecklistTest, TheFirstFailureTellsOfTheOthersWithTheirFixes) {
  Checklist list;
  list.Fail("a", {kFirstKind, "a is wrong", {{Fix::Place::kSql, "FIX a;"}}});
  EXPECT_FALSE(list.Guard("b", [] { throw Error(kSecondKind, "b is away"); }));
  EXPECT_EQ(ErrorOf([&] { list.ThrowIfFailed(); }),
            "First: a is wrong: FIX a;\nAlso Second: b is away. Fix it.");
}

TEST(ChecklistTest, AThousandFailuresStayShortEnoughForAStatus) {
  Checklist list;
  for (int i = 0; i < 1000; ++i) list.Fail("table", {kFirstKind, "it is wrong"});
  const std::string error = ErrorOf([&] { list.ThrowIfFailed(); });
  EXPECT_LT(error.size(), 1000U);
  EXPECT_THAT(error, ::testing::HasSubstr("lists 980 more"));
}

TEST(ChecklistTest, AnInterruptionEndsTheChecks) {
  Checklist list;
  EXPECT_THROW(list.Guard("a", [] { throw Error(kInterrupted, "stopping"); }), Error);
}

}  // namespace
}  // namespace vastcdc
